/* What parses into tensors and their axes. */
#ifndef TK_SYNTAX_H
#define TK_SYNTAX_H

#include "../core/raw.h"

/* Does this data value start like a tensor in any notation, after Unicode white space? */
bool tk_looks_like_tensor(tk_text text);
/* As tk_tensor_from_json, but also from PostgreSQL's and NumPy's arrays. Each element is read
 * straight into `dtype`, unless that is TK_ANY_DTYPE. */
tk_status tk_tensor_from_text(tk_context *cx, tk_text text, tk_dtype dtype, tk_buffer *out);

/* As tk_input_read, but unless `type` is NULL a BLOB that is no tensor is a vector of such
 * elements, by tk_raw_view. A fit, a model, a .npy file and their kin are an error. */
tk_status tk_input_read_raw(tk_context *cx, tk_value value, const tk_raw_type *type,
                            tk_input *input);
/* That error. */
tk_status tk_fail_not_raw(tk_context *cx, tk_text bytes);

/* tk_option_axes, which with `any_case` takes names as SQL takes those of columns. */
tk_status tk_read_axes(tk_context *cx, const tk_tensor *x, tk_value value, bool any_case,
                       tk_axes *axes);

#endif

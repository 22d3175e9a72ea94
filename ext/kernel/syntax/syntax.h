/* What parses into tensors and their axes. */
#ifndef TK_SYNTAX_H
#define TK_SYNTAX_H

#include "../core/core.h"

/* tk_tensor_from_json, with each element read straight into `dtype` unless that is TK_ANY_DTYPE. */
tk_status tk_tensor_from_json_as(tk_context *cx, tk_text text, tk_dtype dtype, tk_buffer *out);

/* tk_option_axes, which with `any_case` takes names as SQL takes those of columns. */
tk_status tk_read_axes(tk_context *cx, const tk_tensor *x, tk_value value, bool any_case,
                       tk_axes *axes);

#endif

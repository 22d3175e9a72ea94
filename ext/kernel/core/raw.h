/* Headerless little-endian elements, as other programs store them. */
#ifndef TK_RAW_H
#define TK_RAW_H

#include "core.h"

/* A kind of number that they store. One that no dtype matches is widened to one that holds it. */
typedef struct tk_raw_type tk_raw_type;

/* From a type's name, in any case. A NULL value leaves *type as it was. */
tk_status tk_option_raw_type(tk_context *cx, const char *name, tk_value value,
                             const tk_raw_type **type);
const char *tk_raw_type_name(const tk_raw_type *type);
/* These two give NULL if there is no such type. `kind` is NumPy's letter, and `size` is in bytes.
 */
const tk_raw_type *tk_raw_type_named(tk_text name);
const tk_raw_type *tk_raw_type_find(char kind, size_t size);
/* NumPy's letter for a numeric dtype. */
char tk_raw_kind(tk_dtype dtype);

/* Makes *form a dense vector without names, of as many elements as `size` bytes hold. */
tk_status tk_raw_vector_form(tk_context *cx, const tk_raw_type *type, size_t size, tk_tensor *form);
/* The bytes that `count` elements take, saturated. */
size_t tk_raw_size(const tk_raw_type *type, size_t count);
/* A tensor of the shape of dense `form`, whose dtype this sets, from as many elements as that shape
 * takes. */
tk_status tk_raw_widen(tk_context *cx, const tk_raw_type *type, const char *elements,
                       tk_tensor *form, tk_buffer *out);
/* Makes *x a vector of all of `bytes`. It points into them if their type is a dtype other than
 * bool, and else into `storage`. Its NaNs may have any bits. */
tk_status tk_raw_view(tk_context *cx, const tk_raw_type *type, tk_text bytes, tk_buffer *storage,
                      tk_tensor *x);

#endif

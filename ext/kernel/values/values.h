/* What the files of this folder share. */
#ifndef TK_VALUES_H
#define TK_VALUES_H

#include "../core/core.h"

/* raw.c */

/* A kind of number that other programs store. */
typedef struct tk_raw_type tk_raw_type;

/* The type with NumPy's letter for its kind and `size` bytes, or NULL. */
const tk_raw_type *tk_raw_type_find(char kind, size_t size);
/* NumPy's letter for a numeric dtype. */
char tk_raw_kind(tk_dtype dtype);
/* A tensor of the shape of dense `form`, whose dtype this sets, from as many little-endian elements
 * as that shape takes. */
tk_status tk_raw_widen(tk_context *cx, const tk_raw_type *type, const char *elements,
                       tk_tensor *form, tk_buffer *out);

/* npy_reader.c and npy_writer.c */

/* Is `code` a code point that UTF-8 can hold? */
static inline bool tk_is_character(uint32_t code) {
  return code < 0xd800 || (code > 0xdfff && code <= 0x10ffff);
}

/* stack.c */

/* Fixes the form of the rows of an empty stack. */
tk_status tk_stack_expect(tk_context *cx, tk_stack *stack, const tk_tensor *row);
/* As tk_stack_add; `row` is NULL if it is missing. */
tk_status tk_stack_add_tensor(tk_context *cx, tk_stack *stack, const tk_tensor *row);

/* Steps to the next position of `form` in row-major order. */
static inline void tk_next_coordinates(const tk_tensor *form, int64_t *coordinates) {
  for (int axis = form->rank - 1; axis >= 0 && ++coordinates[axis] == form->shape[axis]; axis--)
    coordinates[axis] = 0;
}

/* Forgets the elements, and keeps their memory for the next ones. */
static inline void tk_builder_clear(tk_builder *builder) {
  builder->form.count = 0;
  builder->indices.size = builder->values.size = builder->text.size = 0;
}

static inline tk_status tk_require_vector(tk_context *cx, const tk_tensor *x) {
  if (x->rank != 1)
    return TK_FAIL(cx, "expected a vector, not shape %s", tk_quote_shape(x).text);
  return TK_OK;
}

/* Makes a TK_BATCH_SPARSE_FLOAT column store the NaNs of a row. A missing row is still empty. */
void tk_batch_keep_nan(tk_batch *batch);

#endif

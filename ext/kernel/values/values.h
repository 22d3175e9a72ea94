/* What the files of this folder share. */
#ifndef TK_VALUES_H
#define TK_VALUES_H

#include "../core/raw.h"

/* raw.c */

/* The elements of a value, which is read into `x`, as the type that `type` names: a numeric dtype,
 * float16, int8 or uint8. NULL keeps its own. Nothing is written if the value is missing. */
tk_status tk_value_to_raw(tk_context *cx, tk_value value, tk_value type, tk_input *x,
                          tk_buffer *out);

/* stack.c */

/* Makes it an error to round an integer, as it is when no dtype was asked for. */
void tk_stack_keep_ids(tk_stack *stack);
/* Fixes the form of the rows of an empty stack. */
tk_status tk_stack_expect(tk_context *cx, tk_stack *stack, const tk_tensor *row);
/* As tk_stack_add; `row` is NULL if it is missing. */
tk_status tk_stack_add_tensor(tk_context *cx, tk_stack *stack, const tk_tensor *row);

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

/* Rows gathered along a new first axis: stacks, and the columns of feature batches. Both keep their
 * rows in working memory, and after a failure can only be freed. */
#ifndef TKERNEL_BATCH_H
#define TKERNEL_BATCH_H

#include "tensor.h"

/* Rows agree in shape, layout and axes. Where they have names, the new axis is named "row", or the
 * first of "row2", "row3", ... that is free. A missing row is NaN, or empty if the rows are sparse.
 */
typedef struct tk_stack tk_stack;

/* With TK_ANY_DTYPE the rows' dtypes are promoted, and with TK_TEXT text stands as it is. The
 * caller frees *stack. */
TK_API tk_status tk_stack_new(tk_context *cx, tk_dtype dtype, tk_stack **stack);
TK_API tk_status tk_stack_add(tk_context *cx, tk_stack *stack, tk_value row);
/* Gives the rows so far and forgets them. Later rows must agree with them all the same. */
TK_API tk_status tk_stack_take(tk_context *cx, tk_stack *stack, tk_buffer *out);
/* Takes NULL too. */
TK_API void tk_stack_free(tk_context *cx, tk_stack *stack);

typedef enum tk_batch_kind {
  TK_BATCH_DENSE_FLOAT,  /* It is dense float32 [n, width], with NaN for what is missing. */
  TK_BATCH_SPARSE_FLOAT, /* It is sparse float32 [n, width], and stores a given 0. */
  TK_BATCH_SPARSE_INT,   /* It is sparse int64 [n, longest], packed left. */
  TK_BATCH_CARRY         /* It is dense [n], of any dtype. */
} tk_batch_kind;

typedef struct tk_batch_spec {
  tk_batch_kind kind;
  tk_text name;
  int64_t width; /* Only the two float kinds have one. */
  tk_dtype dtype;
} tk_batch_spec;

/* Reads `name`, or `name(width)` for a float kind, or `name(dtype)` for a carried column. The name
 * points into `item`. */
TK_API tk_status tk_batch_parse(tk_context *cx, tk_batch_kind kind, tk_text item,
                                tk_batch_spec *spec);

/* One column of a batch. */
typedef struct tk_batch tk_batch;

/* `spec` is from tk_batch_parse, and need not outlast the call. The caller frees *batch. */
TK_API tk_status tk_batch_new(tk_context *cx, const tk_batch_spec *spec, tk_batch **batch);
TK_API tk_status tk_batch_add(tk_context *cx, tk_batch *batch, tk_value row);
/* Gives the rows so far as a tensor, and starts the next batch. */
TK_API tk_status tk_batch_take(tk_context *cx, tk_batch *batch, tk_buffer *out);
/* Takes NULL too. */
TK_API void tk_batch_free(tk_context *cx, tk_batch *batch);

/* Sets *size, which starts as -1, to the length of the first axis that all features must share. */
TK_API tk_status tk_batch_size(tk_context *cx, const tk_tensor *feature, int64_t *size);

#endif

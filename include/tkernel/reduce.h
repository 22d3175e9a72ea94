/* Reductions of one tensor over some of its axes. */
#ifndef TKERNEL_REDUCE_H
#define TKERNEL_REDUCE_H

#include "tensor.h"

typedef enum tk_tensor_reduction {
  TK_TENSOR_SUM,
  TK_TENSOR_PROD,
  TK_TENSOR_MEAN,
  TK_TENSOR_MIN,
  TK_TENSOR_MAX,
  TK_TENSOR_ALL,
  TK_TENSOR_ANY,
  TK_TENSOR_LOGSUMEXP
} tk_tensor_reduction;

/* Reduces numeric `x` over `axes`, which are within its rank. Floats accumulate in float64 and NaN
 * spreads; integers are exact, and fail only if a final value overflows.
 *
 * Sum, mean, min and max also take a sparse tensor, whose absent entries count as zero. The result
 * then stores one entry for each group that has any. */
TK_API tk_status tk_tensor_reduce(tk_context *cx, const tk_tensor *x, tk_tensor_reduction op,
                                  const tk_axes *axes, bool keep_dims, tk_buffer *out);
/* Writes exp(x) over its sum along `axis`, which is ignored at rank 0. `x` is dense and numeric.
 * The result is float32 if `x` is, and else float64. */
TK_API tk_status tk_tensor_softmax(tk_context *cx, const tk_tensor *x, int axis, tk_buffer *out);

#endif

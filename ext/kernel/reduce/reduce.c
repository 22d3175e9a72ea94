/* Plans a reduction of one tensor, and refuses those that have no answer or no sparse one. */
#include "reducer.h"

static tk_status check_reducible(tk_context *cx, const tk_tensor *x, const tk_plan *plan,
                                 const tk_reducer *reducer) {
  tk_tensor_reduction op = reducer->op;
  bool extreme = op == TK_TENSOR_MIN || op == TK_TENSOR_MAX;
  if (!extreme && op != TK_TENSOR_SUM && op != TK_TENSOR_MEAN)
    return tk_require_dense(cx, x);
  if (reducer->group_size > 0)
    return TK_OK;
  if (extreme)
    return TK_FAIL(cx, "expected at least one element, not an empty axis of shape %s",
                   tk_quote_shape(x).text);
  if (op == TK_TENSOR_MEAN && plan->result.sparse && tk_shape_product(&plan->result) > 0)
    return TK_FAIL(cx, "over an empty axis of sparse shape %s, all of %s is NaN; see tensor_dense",
                   tk_quote_shape(x).text, tk_quote_shape(&plan->result).text);
  return TK_OK;
}

tk_status tk_tensor_reduce(tk_context *cx, const tk_tensor *x, tk_tensor_reduction op,
                           const tk_axes *axes, bool keep_dims, tk_buffer *out) {
  TK_TRY(tk_require_numeric(cx, x));
  tk_plan plan;
  tk_plan_reduction(x, axes, keep_dims, &plan);
  double group_size = 1;
  for (int i = 0; i < plan.reduced.count; i++)
    group_size *= (double)x->shape[plan.reduced.axis[i]];
  tk_reducer reducer = tk_reducer_make(op, x->dtype, group_size);
  plan.result.dtype = tk_reducer_result_dtype(&reducer);
  TK_TRY(check_reducible(cx, x, &plan, &reducer));
  return x->sparse ? tk_reduce_sparse(cx, x, &plan, &reducer, out)
                   : tk_reduce_dense(cx, x, &plan, &reducer, out);
}

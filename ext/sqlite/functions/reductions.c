/* The SQL functions that reduce or rank one tensor along its axes. */
#include "../host/host.h"

static tk_status sql_tensor_reduce(tsql_call *call) {
  const tk_tensor_reduction *op = call->function->data;
  const tk_tensor *x = tsql_tensor(call, 0);
  tk_value listed;
  tk_axes axes;
  bool keep_dims = false;
  TK_TRY(tsql_argument(call, 1, &listed));
  TK_TRY(tk_option_axes(call->cx, x, listed, &axes));
  TK_TRY(tsql_option_flag(call, 2, "keep_dims", &keep_dims));
  return tk_tensor_reduce(call->cx, x, *op, &axes, keep_dims, &call->out);
}

/* Reads the second argument. NULL leaves *axis as it was. */
static tk_status optional_axis(tsql_call *call, int *axis) {
  tk_value value;
  TK_TRY(tsql_argument(call, 1, &value));
  return value.type == TK_NULL ? TK_OK
                               : tk_option_axis(call->cx, tsql_tensor(call, 0), value, axis);
}

static tk_status arg_extreme(tsql_call *call, bool greatest) {
  int axis = -1;
  TK_TRY(optional_axis(call, &axis));
  return tk_tensor_arg_extreme(call->cx, tsql_tensor(call, 0), greatest, axis, &call->out);
}

static tk_status sql_tensor_argmax(tsql_call *call) {
  return arg_extreme(call, true);
}

static tk_status sql_tensor_argmin(tsql_call *call) {
  return arg_extreme(call, false);
}

static tk_status sql_tensor_softmax(tsql_call *call) {
  int axis = tsql_tensor(call, 0)->rank - 1;
  TK_TRY(optional_axis(call, &axis));
  return tk_tensor_softmax(call->cx, tsql_tensor(call, 0), axis, &call->out);
}

static tk_status sql_tensor_topk(tsql_call *call) {
  int64_t k = -1;
  TK_TRY(tsql_option_integer(call, 1, "k", 0, INT64_MAX, &k));
  if (k < 0)
    return TK_FAIL(call->cx, "k must be an integer, not NULL");
  return tk_tensor_topk(call->cx, tsql_tensor(call, 0), k, &call->out);
}

#define TSQL_REDUCTION(name, op)                                                                   \
  {                                                                                                \
    name, 1, 3, 1, TSQL_TENSOR, sql_tensor_reduce, .data = &(const tk_tensor_reduction) {          \
      op                                                                                           \
    }                                                                                              \
  }

const tsql_function tsql_reduction_functions[] = {
    TSQL_REDUCTION("tensor_sum", TK_TENSOR_SUM),
    TSQL_REDUCTION("tensor_prod", TK_TENSOR_PROD),
    TSQL_REDUCTION("tensor_mean", TK_TENSOR_MEAN),
    TSQL_REDUCTION("tensor_min", TK_TENSOR_MIN),
    TSQL_REDUCTION("tensor_max", TK_TENSOR_MAX),
    TSQL_REDUCTION("tensor_all", TK_TENSOR_ALL),
    TSQL_REDUCTION("tensor_any", TK_TENSOR_ANY),
    TSQL_REDUCTION("tensor_logsumexp", TK_TENSOR_LOGSUMEXP),
    {"tensor_argmax", 1, 2, 1, TSQL_TENSOR, .scalar = sql_tensor_argmax},
    {"tensor_argmin", 1, 2, 1, TSQL_TENSOR, .scalar = sql_tensor_argmin},
    {"tensor_softmax", 1, 2, 1, TSQL_TENSOR, .scalar = sql_tensor_softmax},
    {"tensor_topk", 2, 2, 1, TSQL_TENSOR, .scalar = sql_tensor_topk},
    {0},
};

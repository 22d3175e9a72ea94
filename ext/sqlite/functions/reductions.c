/* The SQL functions tensor_OP(x [, axes [, keep_dims]]) that reduce one tensor. */
#include "../extension.h"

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

#define TSQL_REDUCTION(name, op)                                                                   \
  {                                                                                                \
    name, 1, 3, 1, TSQL_TENSOR, sql_tensor_reduce, .data = &(const tk_tensor_reduction) {          \
      op                                                                                           \
    }                                                                                              \
  }

static const tsql_function reduction_functions[] = {
    TSQL_REDUCTION("tensor_sum", TK_TENSOR_SUM),
    TSQL_REDUCTION("tensor_prod", TK_TENSOR_PROD),
    TSQL_REDUCTION("tensor_mean", TK_TENSOR_MEAN),
    TSQL_REDUCTION("tensor_min", TK_TENSOR_MIN),
    TSQL_REDUCTION("tensor_max", TK_TENSOR_MAX),
    TSQL_REDUCTION("tensor_all", TK_TENSOR_ALL),
    TSQL_REDUCTION("tensor_any", TK_TENSOR_ANY),
    TSQL_REDUCTION("tensor_logsumexp", TK_TENSOR_LOGSUMEXP),
};

int tsql_register_reductions(tsql_connection *connection) {
  return TSQL_REGISTER(connection, reduction_functions);
}

/* The SQL functions that make a sparse tensor, take one apart, and change a tensor's layout. */
#include "../host/host.h"

static tk_status sparse_from_dense(tsql_call *call) {
  return tk_to_sparse(call->cx, tsql_tensor(call, 0), &call->out);
}

static tk_status sparse_from_parts(tsql_call *call) {
  tk_value indices, shape;
  TK_TRY(tsql_argument(call, 2, &shape));
  if (shape.type == TK_NULL)
    return TK_OK;
  TK_TRY(tsql_argument(call, 0, &indices));
  TK_TRY(tk_input_keep_digits(call->cx, indices, &call->inputs[0]));
  return tk_sparse_from_parts(call->cx, tsql_tensor(call, 0), tsql_tensor(call, 1), shape,
                              &call->out);
}

static tk_status sparse_to_dense(tsql_call *call) {
  tk_value fill;
  TK_TRY(tsql_argument(call, 1, &fill));
  return tk_to_dense(call->cx, tsql_tensor(call, 0), fill, &call->out);
}

static tk_status sparse_indices(tsql_call *call) {
  return tk_sparse_indices(call->cx, tsql_tensor(call, 0), &call->out);
}

static tk_status sparse_values(tsql_call *call) {
  return tk_sparse_values(call->cx, tsql_tensor(call, 0), &call->out);
}

/* The state of tsparse(shape, i, ..., value) is a pointer to the collector. */

static tk_status tsparse_start(tsql_call *call, void *state) {
  tk_value shape;
  TK_TRY(tsql_argument(call, 0, &shape));
  return tk_sparse_collector_new(call->cx, shape, call->argc - 2, state);
}

static tk_status tsparse_step(tsql_call *call, void *state) {
  tk_sparse_collector **collector = state;
  tk_value entry[TK_MAX_RANK + 1]; /* The start has checked the number of arguments. */
  int rank = call->argc - 2;
  for (int i = 0; i < rank; i++)
    TK_TRY(tsql_argument(call, i + 1, &entry[i]));
  TK_TRY(tsql_argument(call, rank + 1, &entry[rank]));
  return tk_sparse_collector_add(call->cx, *collector, entry, entry[rank]);
}

static tk_status tsparse_value(tsql_call *call, void *state) {
  tk_sparse_collector **collector = state;
  return *collector ? tk_sparse_collector_finish(call->cx, *collector, &call->out) : TK_OK;
}

static void tsparse_release(tk_context *cx, void *state) {
  tk_sparse_collector **collector = state;
  tk_sparse_collector_free(cx, *collector);
}

static const tsql_aggregate tsparse_aggregate = {
    .state_size = sizeof(tk_sparse_collector *),
    .first_option = 0,
    .options = {"shape"},
    .start = tsparse_start,
    .step = tsparse_step,
    .value = tsparse_value,
    .release = tsparse_release,
};

const tsql_function tsql_sparse_functions[] = {
    {"tensor_sparse", 1, 1, 1, TSQL_TENSOR, .scalar = sparse_from_dense},
    {"tensor_sparse", 3, 3, 2, TSQL_TENSOR, .scalar = sparse_from_parts},
    {"tensor_dense", 1, 2, 1, TSQL_TENSOR, .scalar = sparse_to_dense},
    {"tensor_indices", 1, 1, 1, TSQL_TENSOR, .scalar = sparse_indices},
    {"tensor_values", 1, 1, 1, TSQL_TENSOR, .scalar = sparse_values},
    {"tsparse", 3, TSQL_MANY, 0, TSQL_TENSOR, .aggregate = &tsparse_aggregate},
    {0},
};

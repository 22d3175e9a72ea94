/* The SQL functions that stack rows into a batch, and hand a batch to a trainer. */
#include "../extension.h"

static tk_status batches_csr(tsql_call *call) {
  tk_value part;
  TK_TRY(tsql_argument(call, 1, &part));
  return tk_tensor_to_csr(call->cx, tsql_tensor(call, 0), part, &call->out);
}

static tk_status batches_libsvm(tsql_call *call) {
  tk_value label, base;
  TK_TRY(tsql_argument(call, 1, &label));
  TK_TRY(tsql_argument(call, 2, &base));
  return tk_tensor_to_libsvm(call->cx, tsql_tensor(call, 0), label, base, &call->out);
}

static tk_status batches_size(tsql_call *call) {
  if (call->argc == 0)
    return TK_FAIL(call->cx, "expected at least one feature");
  tk_input *feature = &call->inputs[0];
  int64_t size = -1;
  bool missing = false;
  for (int i = 0; i < call->argc; i++) {
    TK_TRY(tsql_input(call, i, feature));
    if (feature->missing)
      missing = true;
    else
      TK_TRY(tk_batch_size(call->cx, &feature->tensor, &size));
  }
  if (!missing)
    sqlite3_result_int64(call->sql, size);
  return TK_OK;
}

/* tstack(x [, dtype]). Its state is a pointer to the stack. */

static tk_status tstack_start(tsql_call *call, void *state) {
  tk_dtype dtype = TK_ANY_DTYPE;
  TK_TRY(tsql_option_dtype(call, 1, &dtype));
  return tk_stack_new(call->cx, dtype, state);
}

static tk_status tstack_step(tsql_call *call, void *state) {
  tk_stack **stack = state;
  tk_value row;
  TK_TRY(tsql_argument(call, 0, &row));
  return tk_stack_add(call->cx, *stack, row);
}

static tk_status tstack_value(tsql_call *call, void *state) {
  tk_stack **stack = state;
  return *stack ? tk_stack_take(call->cx, *stack, &call->out) : TK_OK;
}

static void tstack_release(tk_context *cx, void *state) {
  tk_stack **stack = state;
  tk_stack_free(cx, *stack);
}

static const tsql_aggregate tstack_aggregate = {
    .state_size = sizeof(tk_stack *),
    .first_option = 1,
    .options = {"dtype"},
    .start = tstack_start,
    .step = tstack_step,
    .value = tstack_value,
    .release = tstack_release,
};

static const tsql_function batches_functions[] = {
    {"tstack", 1, 2, 0, TSQL_TENSOR, .aggregate = &tstack_aggregate},
    {"tensor_csr", 2, 2, 1, TSQL_TENSOR, .scalar = batches_csr},
    {"tensor_libsvm", 1, 3, 1, TSQL_TEXT, .scalar = batches_libsvm},
    {"tensor_batch_size", 0, TSQL_MANY, 0, TSQL_NOTHING, .scalar = batches_size},
};

int tsql_register_batches(tsql_connection *connection) {
  return TSQL_REGISTER(connection, batches_functions);
}

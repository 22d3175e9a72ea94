/* The state of tstack(x [, dtype]) is a pointer to the stack. */
#include "../host/host.h"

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

const tsql_function tsql_stack_functions[] = {
    {"tstack", 1, 2, 0, TSQL_TENSOR, .aggregate = &tstack_aggregate},
    {0},
};

/* Registers functions from their rows, and runs each call of a scalar one. */
#include <string.h>

#include "host.h"

/* Newer hosts can insist on it for a function that sets a subtype; older ones ignore it. */
#ifndef SQLITE_RESULT_SUBTYPE
#define SQLITE_RESULT_SUBTYPE 0x001000000
#endif

tk_status tsql_input(tsql_call *call, int position, tk_input *input) {
  tk_value value;
  TK_TRY(tsql_argument(call, position, &value));
  return tk_input_read(call->cx, value, input);
}

tk_status tsql_option_integer(tsql_call *call, int position, const char *name, int64_t least,
                              int64_t most, int64_t *integer) {
  tk_value value;
  TK_TRY(tsql_argument(call, position, &value));
  return tk_option_integer(call->cx, name, value, least, most, integer);
}

tk_status tsql_option_flag(tsql_call *call, int position, const char *name, bool *flag) {
  tk_value value;
  TK_TRY(tsql_argument(call, position, &value));
  return tk_option_flag(call->cx, name, value, flag);
}

tk_status tsql_option_dtype(tsql_call *call, int position, tk_dtype *dtype) {
  tk_value value;
  TK_TRY(tsql_argument(call, position, &value));
  return tk_option_dtype(call->cx, value, dtype);
}

tk_status tsql_check_argument_count(const tsql_call *call) {
  int least = call->function->least;
  if (call->argc >= least)
    return TK_OK;
  return TK_FAIL(call->cx, "expected at least %d argument%s, not %d", least, least == 1 ? "" : "s",
                 call->argc);
}

void tsql_finish_call(tsql_call *call, tk_status status) {
  tk_buffer *out = &call->out;
  tk_buffer *spare = &tsql_connection_of(call->cx)->spare_result;
  tsql_result kind = call->function->result;
  /* Text may be empty. A tensor is not, so the buffer for one may start with spare memory. */
  bool written = kind == TSQL_TENSOR ? out->size > 0 : kind != TSQL_NOTHING && out->bytes;
  if (status != TK_OK)
    tsql_result_error(call->sql, call->function->name, call->cx, status);
  else if (written)
    tsql_result_buffer(call->sql, kind, out);
  if (!spare->bytes && out->capacity <= TSQL_LARGEST_COPIED_RESULT)
    *spare = (tk_buffer){.bytes = out->bytes, .capacity = out->capacity};
  else if (out->bytes)
    tk_buffer_free(call->cx, out);
}

static tk_status run_scalar(tsql_call *call) {
  bool missing = false;
  TK_TRY(tsql_check_argument_count(call));
  for (int i = 0; i < call->function->tensors; i++) {
    TK_TRY(tsql_input(call, i, &call->inputs[i]));
    missing |= call->inputs[i].missing;
  }
  return missing ? TK_OK : call->function->scalar(call);
}

static void call_scalar(sqlite3_context *sql, int argc, sqlite3_value **argv) {
  const tsql_binding *binding = sqlite3_user_data(sql);
  tk_context context;
  tk_input inputs[TSQL_CALL_INPUTS];
  tsql_call call = {&context, &binding->function, sql, argc, argv, {0}, inputs};
  tsql_context_init(&context, binding->connection);
  context.memory_limit = SIZE_MAX; /* The length limit bounds the work on one value. */
  for (int i = 0; i < TSQL_CALL_INPUTS; i++)
    inputs[i].storage = (tk_buffer){0};
  if (binding->function.result == TSQL_TENSOR) {
    call.out = binding->connection->spare_result;
    binding->connection->spare_result = (tk_buffer){0};
  }
  tsql_finish_call(&call, run_scalar(&call));
  for (int i = 0; i < TSQL_CALL_INPUTS; i++)
    if (inputs[i].storage.bytes)
      tk_input_free(call.cx, &inputs[i]);
}

static void destroy_function_data(const tsql_function *function) {
  if (function->destroy)
    function->destroy((void *)function->data);
}

static void release_binding(void *held) {
  tsql_binding *binding = held;
  if (--binding->holders > 0)
    return;
  destroy_function_data(&binding->function);
  tsql_connection_release(binding->connection);
  sqlite3_free(binding);
}

/* SQLite calls release_binding if this fails, too. */
static int register_arity(tsql_binding *binding, int arguments) {
  const tsql_function *function = &binding->function;
  const tsql_aggregate *aggregate = function->aggregate;
  sqlite3 *db = binding->connection->db;
  /* A result depends on the arguments alone, so it is safe in an untrusted schema. */
  int flags = function->own_flags ? function->flags : SQLITE_DETERMINISTIC | SQLITE_INNOCUOUS;
  flags |= SQLITE_UTF8 | (function->result == TSQL_JSON ? SQLITE_RESULT_SUBTYPE : 0);
  binding->holders++;
  if (!aggregate)
    return sqlite3_create_function_v2(db, binding->name, arguments, flags, binding, call_scalar,
                                      NULL, NULL, release_binding);
  return sqlite3_create_window_function(
      db, binding->name, arguments, flags, binding,
      aggregate->quick_step ? aggregate->quick_step : tsql_aggregate_step, tsql_aggregate_final,
      aggregate->inverse ? tsql_aggregate_value : NULL,
      aggregate->inverse ? tsql_aggregate_inverse : NULL, release_binding);
}

int tsql_register(tsql_connection *connection, const tsql_function *function) {
  size_t name_size = strlen(function->name) + 1;
  tsql_binding *binding = sqlite3_malloc64(sizeof *binding + name_size);
  if (!binding) {
    destroy_function_data(function);
    return SQLITE_NOMEM;
  }
  binding->function = *function;
  binding->function.name = memcpy(binding->name, function->name, name_size);
  binding->connection = connection;
  binding->holders = 1;
  connection->holders++;
  int code = function->most == TSQL_MANY ? register_arity(binding, -1) : SQLITE_OK;
  for (int count = function->least; code == SQLITE_OK && count <= function->most; count++)
    code = register_arity(binding, count);
  release_binding(binding);
  return code;
}

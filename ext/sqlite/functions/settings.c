/* tensor_memory_limit: the connection's one setting. */
#include "../extension.h"

static tk_status memory_limit(tsql_call *call) {
  tsql_connection *connection = tsql_connection_of(call->cx);
  int64_t bytes = (int64_t)connection->memory_limit;
  TK_TRY(tsql_option_integer(call, 0, "bytes", 1, INT64_MAX, &bytes));
  connection->memory_limit = (size_t)bytes;
  sqlite3_result_int64(call->sql, bytes);
  return TK_OK;
}

int tsql_register_settings(tsql_connection *connection) {
  /* Direct only, so that a database file cannot lift the limit that bounds it. */
  static const tsql_function function = {
      "tensor_memory_limit",     0, 1, .scalar = memory_limit, .own_flags = true,
      .flags = SQLITE_DIRECTONLY};
  return tsql_register(connection, &function);
}

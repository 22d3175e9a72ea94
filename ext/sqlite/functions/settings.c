/* tensor_memory_limit: the connection's one setting. */
#include "../extension.h"

/* SQLITE_DIRECTONLY is not enough: older hosts ignore it in a CHECK constraint, and in a generated
 * column or an index that they parsed before the extension was loaded. */
static bool a_running_statement_names_the_limit(sqlite3 *db) {
  for (sqlite3_stmt *statement = NULL; (statement = sqlite3_next_stmt(db, statement));) {
    const char *sql = sqlite3_stmt_busy(statement) ? sqlite3_sql(statement) : NULL;
    if (sql && sqlite3_strlike("%tensor!_memory!_limit%", sql, '!') == 0)
      return true;
  }
  return false;
}

static tk_status memory_limit(tsql_call *call) {
  tsql_connection *connection = tsql_connection_of(call->cx);
  /* A table's own statement names whatever columns a file chooses. */
  if (connection->reading || !a_running_statement_names_the_limit(connection->db))
    return TK_FAIL(call->cx, "unsafe use: only a direct statement that names it may call it");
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

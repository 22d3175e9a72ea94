/* The connection's settings, and tensor_source_plan, which shows their effect. */
#include "../reader/pages.h"

static bool a_running_statement_names(sqlite3 *db, const char *function) {
  char pattern[40];
  sqlite3_snprintf(sizeof pattern, pattern, "%%%s%%", function);
  for (sqlite3_stmt *statement = NULL; (statement = sqlite3_next_stmt(db, statement));) {
    const char *sql = sqlite3_stmt_busy(statement) ? sqlite3_sql(statement) : NULL;
    if (sql && sqlite3_strlike(pattern, sql, 0) == 0)
      return true;
  }
  return false;
}

/* SQLITE_DIRECTONLY is not enough: older hosts ignore it in a CHECK constraint, and in a generated
 * column or an index that they parsed before the extension was loaded. A table's own statement does
 * not count, since it names whatever columns a file chooses. */
static tk_status check_direct_call(const tsql_call *call) {
  const tsql_connection *connection = tsql_connection_of(call->cx);
  if (connection->reading || !a_running_statement_names(connection->db, call->function->name))
    return TK_FAIL(call->cx, "unsafe use: only a direct statement that names it may call it");
  return TK_OK;
}

static tk_status memory_limit(tsql_call *call) {
  tsql_connection *connection = tsql_connection_of(call->cx);
  TK_TRY(check_direct_call(call));
  int64_t bytes = (int64_t)connection->memory_limit;
  TK_TRY(tsql_option_integer(call, 0, "bytes", 1, INT64_MAX, &bytes));
  /* A 32-bit process cannot hold more in any case. */
  connection->memory_limit = (uint64_t)bytes < SIZE_MAX ? (size_t)bytes : SIZE_MAX;
  sqlite3_result_int64(call->sql, (int64_t)connection->memory_limit);
  return TK_OK;
}

static tk_status page_reader_setting(tsql_call *call) {
  tsql_connection *connection = tsql_connection_of(call->cx);
  TK_TRY(check_direct_call(call));
  TK_TRY(tsql_option_flag(call, 0, "the setting", &connection->reads_pages));
  sqlite3_result_int(call->sql, connection->reads_pages);
  return TK_OK;
}

static tk_status find_obstacle(tk_context *cx, tk_value text, tsql_source *source,
                               const char **obstacle) {
  tsql_page_scan scan;
  TK_TRY(tsql_source_describe(cx, "source", text, source));
  TK_TRY(tsql_source_open(cx, source));
  for (int column = 0; column < tsql_source_column_count(source); column++)
    TK_TRY(tsql_source_pick(source, column));
  tk_status status = tsql_page_scan_open(cx, source, false, &scan, obstacle);
  tsql_page_scan_close(&scan);
  return status;
}

static tk_status source_plan(tsql_call *call) {
  tsql_source source = {0};
  const char *obstacle = NULL;
  tk_value text;
  TK_TRY(check_direct_call(call));
  TK_TRY(tsql_argument(call, 0, &text));
  if (text.type == TK_NULL)
    return TK_OK;
  tsql_watch watch;
  TK_TRY(tsql_watch_schema(call->cx, &watch));
  tk_status status = find_obstacle(call->cx, text, &source, &obstacle);
  tsql_source_close(&source);
  TK_TRY(tsql_end_watch(call->cx, &watch, status));
  TK_TRY(tk_buffer_append_string(call->cx, &call->out, obstacle ? "sql: " : "pages"));
  return tk_buffer_append_string(call->cx, &call->out, obstacle ? obstacle : "");
}

/* These are direct only, so a database file can neither change its bounds nor run a query. */
const tsql_function tsql_setting_functions[] = {
    {"tensor_memory_limit", 0, 1, .scalar = memory_limit, .own_flags = true,
     .flags = SQLITE_DIRECTONLY},
    {"tensor_page_reader", 0, 1, .scalar = page_reader_setting, .own_flags = true,
     .flags = SQLITE_DIRECTONLY},
    {"tensor_source_plan", 1, 1, .result = TSQL_TEXT, .scalar = source_plan, .own_flags = true,
     .flags = SQLITE_DIRECTONLY},
    {0},
};

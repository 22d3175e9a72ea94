/* Knows what else is running on the connection: the sources that are being read, so that none
 * leads back to itself, and the statements around us. */
#include <string.h>

#include "source.h"

/* Each level holds a few kilobytes of the stack, ours and SQLite's. */
enum { DEEPEST_SOURCE = 32 };

static bool is_same_source(const tsql_source *a, const tsql_source *b) {
  return a->owner == b->owner && strcmp(a->text, b->text) == 0 &&
         a->parameters.size == b->parameters.size &&
         (a->parameters.size == 0 ||
          memcmp(a->parameters.bytes, b->parameters.bytes, a->parameters.size) == 0);
}

tk_status tsql_enter_source(tk_context *cx, const tsql_source *source, tsql_reading *reading) {
  tsql_connection *connection = tsql_connection_of(cx);
  int depth = 0;
  for (const tsql_reading *outer = connection->reading; outer; outer = outer->outer, depth++)
    if (is_same_source(outer->source, source))
      return TK_FAIL(cx, "it is recursive: it leads back to this table");
  if (depth == DEEPEST_SOURCE)
    return TK_FAIL(cx, "sources are recursive, or nested more than %d deep", DEEPEST_SOURCE);
  *reading = (tsql_reading){.source = source, .outer = connection->reading};
  connection->reading = reading;
  return TK_OK;
}

void tsql_leave_source(tk_context *cx, const tsql_reading *reading) {
  tsql_connection_of(cx)->reading = reading->outer;
}

/* A statement with RETURNING has made all of its changes by the time that it has a row. */
sqlite3_stmt *tsql_running_writer(sqlite3 *db) {
  sqlite3_stmt *other = NULL;
  while ((other = sqlite3_next_stmt(db, other)))
    if (sqlite3_stmt_busy(other) && !sqlite3_stmt_readonly(other) && sqlite3_data_count(other) == 0)
      break;
  return other;
}

bool tsql_is_creating_table(sqlite3 *db) {
  const char *sql = sqlite3_sql(tsql_running_writer(db));
  if (!sql)
    return false;
  sql = tsql_skip_empty_statements(sql);
  return tsql_take_word(&sql, "create") && tsql_take_word(&sql, "virtual");
}

/* SQLite adds to a statement's count of instructions when its sqlite3_step returns. */
uint64_t tsql_step_clock(sqlite3 *db) {
  uint64_t steps = 0;
  for (sqlite3_stmt *other = NULL; (other = sqlite3_next_stmt(db, other));)
    if (sqlite3_stmt_busy(other))
      steps += (unsigned)sqlite3_stmt_status(other, SQLITE_STMTSTATUS_VM_STEP, 0);
  return steps;
}

/* A statement checks the schemas that it uses when it starts, so only one of ours can find another
 * out of date. With that schema SQLite also frees that of temp, which the statement may point into.
 * Few readers do, so they go on unwatched if an authorizer hides that schema. */
tk_status tsql_watch_schema(tk_context *cx, sqlite3_stmt **watch) {
  *watch = NULL;
  if (sqlite3_txn_state(tsql_db(cx), "temp") == SQLITE_TXN_NONE)
    return TK_OK;
  tk_status status = tsql_prepare(cx, watch, "SELECT 1 FROM temp.sqlite_master LIMIT 0");
  bool is_denied = tsql_error_code(cx, status) == SQLITE_AUTH;
  return is_denied && !tsql_running_writer(tsql_db(cx)) ? TK_OK : status;
}

/* Any writer may point into the freed schema. A reader does where it checks the type of a STRICT
 * table's virtual column. */
static tk_status refuse_freed_schema(tk_context *cx) {
  int is_in_use = tsql_running_writer(tsql_db(cx)) != NULL;
  if (!is_in_use)
    TK_TRY(tsql_query_integer(
        cx,
        "SELECT count(*) FROM temp.sqlite_master AS t WHERE CASE WHEN rootpage > 0 AND "
        "instr(lower(sql), 'strict') THEN EXISTS (SELECT 1 FROM pragma_table_xinfo(t.name, 'temp') "
        "WHERE hidden = 2) END",
        &is_in_use));
  return is_in_use ? TK_FAIL(cx, "the database's schema has changed; run the statement again")
                   : TK_OK;
}

tk_status tsql_end_watch(tk_context *cx, sqlite3_stmt *watch, tk_status status) {
  if (watch && status == TK_OK) {
    int code = sqlite3_step(watch);
    if (code == SQLITE_SCHEMA || sqlite3_stmt_status(watch, SQLITE_STMTSTATUS_REPREPARE, 0) > 0)
      status = refuse_freed_schema(cx);
    else
      status = tsql_check(cx, code);
  }
  sqlite3_finalize(watch);
  return status;
}

/* Knows what else is running on the connection: the sources that are being read, so that none
 * leads back to itself, and the statements around us. */
#include <string.h>

#include "program.h"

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
  int depth = connection->postponed_depth;
  for (const tsql_reading *outer = connection->reading; outer; outer = outer->outer, depth++)
    if (is_same_source(outer->source, source))
      return TK_FAIL(cx, "it is recursive: it leads back to this table");
  if (depth >= DEEPEST_SOURCE)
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
 * If an authorizer hides that schema, it is taken to have been freed. */
tk_status tsql_watch_schema(tk_context *cx, tsql_watch *watch) {
  *watch = (tsql_watch){.is_needed = sqlite3_txn_state(tsql_db(cx), "temp") != SQLITE_TXN_NONE};
  if (!watch->is_needed)
    return TK_OK;
  tk_status status =
      tsql_prepare(cx, &watch->statement, "SELECT 1 FROM temp.sqlite_master LIMIT 0");
  bool is_denied = tsql_error_code(cx, status) == SQLITE_AUTH;
  return is_denied && !tsql_running_writer(tsql_db(cx)) ? TK_OK : status;
}

/* Some PRAGMAs act when they are prepared, and neither they nor an EXPLAIN read our tables. */
sqlite3_stmt *tsql_next_running(sqlite3 *db, sqlite3_stmt *after) {
  while ((after = sqlite3_next_stmt(db, after))) {
    const char *sql = sqlite3_stmt_busy(after) ? sqlite3_sql(after) : NULL;
    if (!sql || sqlite3_stmt_isexplain(after))
      continue;
    sql = tsql_skip_empty_statements(sql);
    if (!tsql_take_word(&sql, "pragma"))
      break;
  }
  return after;
}

/* Any writer may point into the freed schema. A reader does where it checks the type of a STRICT
 * table's virtual column, and one whose program cannot be seen may. */
static tk_status refuse_users_of_schema(tk_context *cx) {
  sqlite3 *db = tsql_db(cx);
  bool is_in_use = tsql_running_writer(db) != NULL;
  for (sqlite3_stmt *other = NULL; !is_in_use && (other = tsql_next_running(db, other));) {
    tsql_program program;
    if (!sqlite3_stmt_readonly(other))
      continue;
    TK_TRY(tsql_unless_refused(cx, tsql_program_read(cx, sqlite3_sql(other), &program)));
    is_in_use = program.count == 0 || tsql_program_find(&program, TSQL_OP_TypeCheck);
    tsql_program_free(&program);
  }
  return is_in_use ? TK_FAIL(cx, "the database's schema has changed; run the statement again")
                   : TK_OK;
}

/* An EXPLAIN connects our tables again, and each would ask the question that is being answered. */
static tk_status refuse_freed_schema(tk_context *cx) {
  tsql_connection *connection = tsql_connection_of(cx);
  if (connection->checks_schema_users)
    return TK_OK;
  connection->checks_schema_users = true;
  tk_status status = refuse_users_of_schema(cx);
  connection->checks_schema_users = false;
  return status;
}

static tk_status check_watch(tk_context *cx, sqlite3_stmt *watch) {
  if (!watch) {
    tk_status status = refuse_freed_schema(cx);
    return status != TK_INVALID ? status
                                : TK_FAIL(cx, "this statement is safe only if the authorizer lets "
                                              "temp.sqlite_master be read");
  }
  int code = sqlite3_step(watch);
  bool was_reloaded =
      code == SQLITE_SCHEMA || sqlite3_stmt_status(watch, SQLITE_STMTSTATUS_REPREPARE, 0) > 0;
  return was_reloaded ? refuse_freed_schema(cx) : tsql_check(cx, code);
}

tk_status tsql_end_watch(tk_context *cx, const tsql_watch *watch, tk_status status) {
  if (watch->is_needed && status == TK_OK)
    status = check_watch(cx, watch->statement);
  sqlite3_finalize(watch->statement);
  return status;
}

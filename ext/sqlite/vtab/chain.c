/* Connects a chain of tables, each the source of the one before, on a small stack.
 *
 * A table prepares its source to learn its columns, and SQLite connects the next table from inside
 * that call, with a parser on the stack for each. So a table too far down is postponed: the tables
 * above it give up, the first of them has it connected, and then starts again. */
#include "table.h"

enum { MOST_NESTED_CONNECTS = 6 };

static tk_status connect_postponed(tk_context *cx) {
  tsql_connection *connection = tsql_connection_of(cx);
  char *name = connection->postponed;
  sqlite3_stmt *statement;
  connection->postponed = NULL;
  connection->postponed_depth += MOST_NESTED_CONNECTS;
  tk_status status = tsql_prepare(cx, &statement, "SELECT 1 FROM %s", name);
  connection->postponed_depth -= MOST_NESTED_CONNECTS;
  sqlite3_finalize(statement);
  sqlite3_free(name);
  return status;
}

tk_status tsql_connect_in_chain(tk_context *cx, tsql_table *table, tsql_connector attempt,
                                char **sql) {
  tsql_connection *connection = table->connection;
  if (connection->connecting == MOST_NESTED_CONNECTS && !connection->postponed) {
    connection->postponed = sqlite3_mprintf("\"%w\".\"%w\"", table->schema, table->name);
    if (!connection->postponed)
      return TK_NO_MEMORY;
  }
  while (!connection->postponed) {
    connection->connecting++;
    tk_status status = attempt(cx, table, sql);
    connection->connecting--;
    if (!connection->postponed)
      return status;
    if (connection->connecting == 0)
      TK_TRY(connect_postponed(cx));
  }
  return TK_FAIL(cx, "its source must be connected first");
}

/* Knows what else is running on the connection: the sources that are being read, so that none
 * leads back to itself, and the statements that write. */
#include <string.h>

#include "source.h"

/* Each level holds a few kilobytes of the stack, ours and SQLite's. */
enum { DEEPEST_SOURCE = 32 };

tk_status tsql_enter_source(tk_context *cx, const tsql_source *source, tsql_reading *reading) {
  tsql_connection *connection = tsql_connection_of(cx);
  int depth = 0;
  for (const tsql_reading *outer = connection->reading; outer; outer = outer->outer, depth++)
    if (outer->source->owner == source->owner && strcmp(outer->source->text, source->text) == 0)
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

bool tsql_is_writing(sqlite3 *db) {
  for (sqlite3_stmt *other = NULL; (other = sqlite3_next_stmt(db, other));)
    if (sqlite3_stmt_busy(other) && !sqlite3_stmt_readonly(other))
      return true;
  return false;
}

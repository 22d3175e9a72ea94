/* The cursor of every table: SQLite's methods over a view of a snapshot. */
#include "cursor.h"

typedef struct tsql_cursor {
  sqlite3_vtab_cursor base;
  tsql_view view;
  uint64_t opened_at; /* by tsql_step_clock */
  bool failed;
} tsql_cursor;

static tsql_table *cursor_table(const tsql_cursor *cursor) {
  return (tsql_table *)cursor->base.pVtab;
}

static int cursor_code(tsql_cursor *cursor, tk_status status) {
  tsql_snapshot *snapshot = cursor->view.snapshot;
  if (status == TK_OK)
    return SQLITE_OK;
  cursor->view.number = 0;
  cursor->failed = true;
  if (!snapshot)
    return SQLITE_NOMEM;
  snapshot->writer = NULL; /* no other cursor may take it up */
  return tsql_table_error(cursor_table(cursor), &snapshot->context, status);
}

int tsql_cursor_open(sqlite3_vtab *vtab, sqlite3_vtab_cursor **opened) {
  tsql_table *table = (tsql_table *)vtab;
  tsql_cursor *cursor = sqlite3_malloc(sizeof *cursor);
  if (!cursor)
    return SQLITE_NOMEM;
  *cursor = (tsql_cursor){.opened_at = tsql_step_clock(table->connection->db)};
  table->unused_cursor = cursor;
  *opened = &cursor->base;
  return SQLITE_OK;
}

/* Older hosts open a new cursor each time that they run a subquery, and then at once close the old
 * one. The new one takes over its rows and their index. */
int tsql_cursor_close(sqlite3_vtab_cursor *base) {
  tsql_cursor *cursor = (tsql_cursor *)base;
  tsql_table *table = cursor_table(cursor);
  tsql_cursor *heir = table->unused_cursor;
  tsql_snapshot *snapshot = cursor->view.snapshot;
  table->unused_cursor = NULL;
  if (heir && snapshot && !cursor->failed &&
      heir->opened_at == tsql_step_clock(table->connection->db)) {
    heir->view = cursor->view;
    if (snapshot->streaming == &cursor->view)
      snapshot->streaming = &heir->view;
  } else {
    tsql_view_close(&cursor->view);
  }
  sqlite3_free(cursor);
  return SQLITE_OK;
}

static tk_status start_pass(tsql_cursor *cursor, const tsql_plan *plan, sqlite3_value **argv) {
  tsql_table *table = cursor_table(cursor);
  tsql_view *view = &cursor->view;
  tk_value arguments[TSQL_TABLE_OPTIONS] = {{0}};
  for (int option = 0; option < TSQL_TABLE_OPTIONS; option++)
    if (plan->arguments >> option & 1)
      TK_TRY(tsql_read_value(*argv++, &arguments[option]));
  if (!view->snapshot ||
      (table->called && !tsql_snapshot_has_arguments(view->snapshot, arguments))) {
    tsql_view_close(view);
    TK_TRY(tsql_snapshot_hold(table, arguments, &view->snapshot));
  }
  if (table->called && !(plan->arguments & 1U << TSQL_SOURCE_OPTION))
    return TK_FAIL(&view->snapshot->context, "the first argument must be a source");
  if (table->called && arguments[TSQL_SOURCE_OPTION].type == TK_NULL)
    return TK_OK;
  if (table->called && table->kind->needs_second_argument && !(plan->arguments & 1U << 1))
    return TK_FAIL(&view->snapshot->context, "the argument %s is required",
                   table->kind->options[1]);
  return tsql_view_seek(view, plan, argv);
}

int tsql_cursor_filter(sqlite3_vtab_cursor *base, int number, const char *keys, int argc,
                       sqlite3_value **argv) {
  tsql_cursor *cursor = (tsql_cursor *)base;
  tsql_plan plan;
  (void)argc;
  cursor_table(cursor)->unused_cursor = NULL;
  tsql_read_plan(number, keys, &plan);
  return cursor_code(cursor, start_pass(cursor, &plan, argv));
}

int tsql_cursor_next(sqlite3_vtab_cursor *base) {
  tsql_cursor *cursor = (tsql_cursor *)base;
  return cursor_code(cursor, tsql_view_next(&cursor->view));
}

int tsql_cursor_eof(sqlite3_vtab_cursor *base) {
  return ((tsql_cursor *)base)->view.number == 0;
}

int tsql_cursor_column(sqlite3_vtab_cursor *base, sqlite3_context *sql, int position) {
  tsql_cursor *cursor = (tsql_cursor *)base;
  tsql_view *view = &cursor->view;
  const tsql_column *column = &cursor_table(cursor)->columns[position];
  tk_value value;
  const tk_value *result = &value;
  if (column->origin == TSQL_FROM_ROW && view->row &&
      column->index < view->snapshot->stream.width) {
    result = &view->row[column->index]; /* nearly every call */
  } else {
    tk_status status = tsql_view_value(view, position, &value);
    if (status != TK_OK)
      return cursor_code(cursor, status);
  }
  tsql_result_value(sql, result);
  if (column->is_json && result->type == TK_STRING)
    sqlite3_result_subtype(sql, TSQL_JSON_SUBTYPE);
  return SQLITE_OK;
}

int tsql_cursor_rowid(sqlite3_vtab_cursor *base, sqlite3_int64 *rowid) {
  *rowid = ((tsql_cursor *)base)->view.number;
  return SQLITE_OK;
}

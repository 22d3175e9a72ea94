/* The cursor of every table: SQLite's methods over a position in a row cache. */
#include "cursor.h"

typedef struct tsql_cursor {
  sqlite3_vtab_cursor base;
  tsql_position position;
  uint64_t opened_at; /* This is a reading of tsql_step_clock. */
  bool failed;
} tsql_cursor;

static tsql_table *cursor_table(const tsql_cursor *cursor) {
  return (tsql_table *)cursor->base.pVtab;
}

static int cursor_code(tsql_cursor *cursor, tk_status status) {
  tsql_row_cache *cache = cursor->position.cache;
  if (status == TK_OK)
    return SQLITE_OK;
  cursor->position.number = 0;
  cursor->failed = true;
  if (!cache)
    return SQLITE_NOMEM;
  cache->writer = NULL; /* No other cursor may take it up. */
  return tsql_table_error(cursor_table(cursor), &cache->context, status);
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
  tsql_row_cache *cache = cursor->position.cache;
  table->unused_cursor = NULL;
  if (heir && cache && !cursor->failed &&
      heir->opened_at == tsql_step_clock(table->connection->db)) {
    heir->position = cursor->position;
    if (cache->streaming == &cursor->position)
      cache->streaming = &heir->position;
  } else {
    tsql_position_close(&cursor->position);
  }
  sqlite3_free(cursor);
  return SQLITE_OK;
}

int tsql_cursor_filter(sqlite3_vtab_cursor *base, int number, const char *plan, int argc,
                       sqlite3_value **argv) {
  tsql_cursor *cursor = (tsql_cursor *)base;
  tsql_table *table = cursor_table(cursor);
  (void)number, (void)argc;
  table->unused_cursor = NULL;
  return cursor_code(cursor, tsql_start_pass(&cursor->position, table, (void *)plan, argv));
}

int tsql_cursor_next(sqlite3_vtab_cursor *base) {
  tsql_cursor *cursor = (tsql_cursor *)base;
  return cursor_code(cursor, tsql_position_next(&cursor->position));
}

int tsql_cursor_eof(sqlite3_vtab_cursor *base) {
  return ((tsql_cursor *)base)->position.number == 0;
}

int tsql_cursor_column(sqlite3_vtab_cursor *base, sqlite3_context *sql, int column_number) {
  tsql_cursor *cursor = (tsql_cursor *)base;
  tsql_position *position = &cursor->position;
  const tsql_column *column = &cursor_table(cursor)->columns[column_number];
  tk_value value;
  const tk_value *result = &value;
  if (column->origin == TSQL_FROM_ROW && position->row &&
      column->index < position->cache->stream.width) {
    result = &position->row[column->index]; /* Nearly every call ends here. */
  } else {
    tk_status status = tsql_position_value(position, column_number, &value);
    if (status != TK_OK)
      return cursor_code(cursor, status);
  }
  if (column->is_shared)
    tsql_result_shared_text(sql, result->text);
  else
    tsql_result_value(sql, result);
  if (column->is_json && result->type == TK_STRING)
    sqlite3_result_subtype(sql, TSQL_JSON_SUBTYPE);
  return SQLITE_OK;
}

int tsql_cursor_rowid(sqlite3_vtab_cursor *base, sqlite3_int64 *rowid) {
  tsql_cursor *cursor = (tsql_cursor *)base;
  tk_value value = tk_null();
  tk_status status = tsql_position_value(&cursor->position, -1, &value);
  tsql_row_cache *cache = cursor->position.cache;
  bool is_renumbered = tsql_row_cache_is_filtered(cache) && cache->stream.rowid_at < 0;
  if (status == TK_OK && (value.type != TK_INTEGER || is_renumbered))
    status = TK_FAIL(&cache->context, "the source's rowid cannot be read");
  *rowid = value.integer;
  return cursor_code(cursor, status);
}

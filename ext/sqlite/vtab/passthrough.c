/* The columns that a created table passes through from its source. They are declared once, when the
 * table is connected, and found again by name for each query. */
#include <limits.h>

#include "table.h"

tk_status tsql_pick_source_columns(tsql_stream *stream) {
  const tsql_table *table = stream->table;
  tsql_source *source = &stream->source;
  assert(source->width == 0);
  stream->passes_columns = true;
  if (table->called || stream->declaring || table->source_was_absent) {
    for (int column = 0; column < tsql_source_column_count(source); column++)
      TK_TRY(tsql_source_pick(source, column));
    return TK_OK;
  }
  for (int column = 0; column < table->column_count; column++)
    if (table->columns[column].source_name)
      TK_TRY(tsql_source_pick_named(stream->cx, source, "the source has changed",
                                    tk_text_of(table->columns[column].source_name)));
  return TK_OK;
}

tk_status tsql_pass_rowid(tsql_stream *stream) {
  tsql_source *source = &stream->source;
  if (stream->declaring || !source->rowid_name)
    return TK_OK;
  /* A statement can select no more columns than a table can have. */
  bool fits = source->width < sqlite3_limit(tsql_db(stream->cx), SQLITE_LIMIT_COLUMN, -1);
  stream->rowid_at = fits ? source->width : INT_MAX;
  return fits ? tsql_source_pick(source, TSQL_ROWID) : TK_OK;
}

static bool name_is_listed(const char *name, const char *const *names) {
  while (*names && sqlite3_stricmp(*names, name) != 0)
    names++;
  return *names != NULL;
}

static bool name_is_declared(const tsql_table *table, const char *name) {
  for (int i = 0; i < table->column_count; i++)
    if (sqlite3_stricmp(table->columns[i].name, name) == 0)
      return true;
  return false;
}

/* *name is for sqlite3_free, also after a failure. */
static tk_status find_free_name(const tsql_table *table, const tsql_stream *stream,
                                const char *const *ours, char **name) {
  for (bool taken = *name && name_is_listed(*name, ours); taken;) {
    int column;
    *name = sqlite3_mprintf("%z_", *name);
    if (!*name)
      break;
    TK_TRY(tsql_source_find(stream->cx, &stream->source, NULL, tk_text_of(*name), &column));
    taken = column >= 0 || name_is_listed(*name, ours) || name_is_declared(table, *name);
  }
  return *name ? TK_OK : TK_NO_MEMORY;
}

/* Makes the last declared column stand for one of the source's. */
static tk_status note_source_column(tsql_table *table, const char *name, const char *collation) {
  tsql_column *column = &table->columns[table->column_count - 1];
  column->source_name = sqlite3_mprintf("%s", name);
  if (collation) {
    column->collation = sqlite3_mprintf("%s", collation);
    sqlite3_str_appendf(table->declaration, " COLLATE \"%w\"", collation);
  }
  return column->source_name && (column->collation || !collation) ? TK_OK : TK_NO_MEMORY;
}

tk_status tsql_declare_source_columns(tsql_table *table, const tsql_stream *stream, int count,
                                      const char *const *ours) {
  for (int column = 0; column < count; column++) {
    const char *own = tsql_source_column_name(&stream->source, column);
    char *name = sqlite3_mprintf("%s", own);
    tk_status status = find_free_name(table, stream, ours, &name);
    if (status == TK_OK)
      status = tsql_declare_like_picked(table, stream, tk_text_of(name), column, column);
    sqlite3_free(name);
    TK_TRY(status);
    TK_TRY(note_source_column(table, own, tsql_source_picked_collation(&stream->source, column)));
  }
  return TK_OK;
}

tk_status tsql_declare_hidden_as_free(tsql_table *table, const char *name, tsql_origin origin,
                                      int index) {
  char *free_name = sqlite3_mprintf("%s", name);
  while (free_name && name_is_declared(table, free_name))
    free_name = sqlite3_mprintf("%z_", free_name);
  tk_status status =
      free_name ? tsql_declare_hidden(table, free_name, origin, index) : TK_NO_MEMORY;
  sqlite3_free(free_name);
  return status;
}

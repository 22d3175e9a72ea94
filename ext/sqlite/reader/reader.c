/* Chooses the reader of a source, and says where an error was. */
#include "pages.h"

tk_phrase tsql_name_row(const tsql_source *source, int64_t number, tk_value rowid) {
  tk_phrase name;
  bool by_rowid = source->filter.condition && rowid.type == TK_INTEGER;
  const char *format = by_rowid                   ? "rowid %lld"
                       : source->filter.condition ? "row %lld of those that pass the filter"
                                                  : "row %lld";
  sqlite3_snprintf(sizeof name.text, name.text, format,
                   (long long)(by_rowid ? rowid.integer : number));
  return name;
}

tk_status tsql_blame(tk_context *cx, const tsql_source *source, const tk_chunk *chunk,
                     tk_place place, tk_status status) {
  if (status != TK_INVALID)
    return status;
  assert(place.row < chunk->count && place.column < source->width);
  tk_value rowid = tk_null();
  for (int i = 0; i < source->width && i < chunk->width; i++)
    if (source->picked[i] == TSQL_ROWID)
      rowid = tk_chunk_value(chunk, i, place.row);
  tk_phrase row = tsql_name_row(source, chunk->first_row + (int64_t)place.row + 1, rowid);
  if (place.column < 0)
    return TK_AT(cx, status, "%s", row.text);
  const char *name = tsql_source_column_name(source, source->picked[place.column]);
  if (!name)
    return TK_NO_MEMORY;
  return TK_AT(cx, status, "%s, column %s", row.text, tk_quote_text(tk_text_of(name)).text);
}

tk_status tsql_reader_deliver(const tsql_reader *reader, const tk_chunk *chunk) {
  tk_place place = {.column = -1};
  tk_status status = reader->add(reader->cx, reader->state, chunk, &place);
  return tsql_blame(reader->cx, reader->source, chunk, place, status);
}

static tk_status read_with_either(tsql_reader *reader, tsql_reading *reading, size_t most_rows,
                                  bool *ended) {
  tsql_progress progress = {0};
  bool reads_pages = false;
  if (!reader->pages && !reader->sql && !reader->source->filter.condition)
    TK_TRY(tsql_page_reader_open(reader, &reader->pages));
  if (reader->pages)
    TK_TRY(tsql_page_reader_resume(reader->pages, &reads_pages, &progress));
  if (reads_pages)
    return tsql_page_reader_read(reader->pages, ended);
  if (!reader->sql)
    TK_TRY(tsql_sql_reader_open(reader, progress, &reader->sql));
  reading->reader = reader->sql;
  tk_status status = tsql_sql_reader_read(reader->sql, most_rows, ended);
  /* It is closed only now, so that its read transaction passes to the SQL reader without a gap. */
  tsql_page_reader_close(reader->pages);
  reader->pages = NULL;
  return status;
}

tk_status tsql_reader_read(tsql_reader *reader, size_t most_rows, bool *ended) {
  tk_context *cx = reader->cx;
  tsql_reading reading;
  tk_status status = tsql_enter_source(cx, reader->source, &reading);
  if (status != TK_OK)
    return TK_AT(cx, status, "source %s", tk_quote_text(tk_text_of(reader->source->text)).text);
  status = read_with_either(reader, &reading, most_rows, ended);
  bool is_parked = status == TK_OK && *ended && reader->source->filter.condition &&
                   tsql_sql_reader_park(reader->sql, &reader->steps);
  /* Closing ends its read transaction, and gives back its memory. */
  if (status != TK_OK || (*ended && !is_parked))
    tsql_reader_close(reader);
  tsql_leave_source(cx, &reading);
  return status;
}

tk_status tsql_reader_rewind(tsql_reader *reader) {
  return reader->sql ? tsql_sql_reader_rewind(reader->sql) : TK_OK;
}

void tsql_reader_close(tsql_reader *reader) {
  tsql_page_reader_close(reader->pages);
  tsql_sql_reader_close(reader->sql);
  reader->pages = NULL;
  reader->sql = NULL;
}

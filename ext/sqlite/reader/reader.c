/* Chooses the reader of a source, and says where an error was. */
#include "reader.h"

tk_status tsql_blame(tk_context *cx, const tsql_source *source, const tk_chunk *chunk,
                     tk_place place, tk_status status) {
  if (status != TK_INVALID)
    return status;
  assert(place.row < chunk->count && place.column < source->width);
  long long row = (long long)chunk->first_row + (long long)place.row + 1;
  if (place.column < 0)
    return TK_AT(cx, status, "row %lld", row);
  const char *name = tsql_source_column_name(source, source->picked[place.column]);
  if (!name)
    return TK_NO_MEMORY;
  return TK_AT(cx, status, "row %lld, column %s", row, tk_quote_text(tk_text_of(name)).text);
}

tk_status tsql_reader_deliver(const tsql_reader *reader, const tk_chunk *chunk) {
  tk_place place = {.column = -1};
  tk_status status = reader->add(reader->cx, reader->state, chunk, &place);
  return tsql_blame(reader->cx, reader->source, chunk, place, status);
}

tk_status tsql_reader_read(tsql_reader *reader, size_t most_rows, bool *ended) {
  tk_context *cx = reader->cx;
  tsql_reading reading;
  tk_status status = tsql_enter_source(cx, reader->source, &reading);
  if (status != TK_OK)
    return TK_AT(cx, status, "source %s", tk_quote_text(tk_text_of(reader->source->text)).text);
  if (!reader->sql)
    status = tsql_sql_reader_open(reader, (tsql_progress){0}, &reader->sql);
  reading.reader = reader->sql;
  if (status == TK_OK)
    status = tsql_sql_reader_read(reader->sql, most_rows, ended);
  tsql_leave_source(cx, &reading);
  return status;
}

void tsql_reader_close(tsql_reader *reader) {
  tsql_sql_reader_close(reader->sql);
  *reader = (tsql_reader){0};
}

/* One run of a kind of table, and the sources that it reads. */
#include "table.h"

static bool table_is_stored(const tsql_table *table) {
  return !table->called && sqlite3_stricmp(table->schema, "temp") != 0;
}

tk_status tsql_open_source(const tsql_stream *stream, int option, tsql_source *source) {
  const tsql_table *table = stream->table;
  tk_value text = stream->options[option];
  if (text.type != TK_STRING || strlen(text.text.bytes) != text.text.size)
    return TK_FAIL(stream->cx, "%s must be a name or a query, not %s", table->kind->options[option],
                   tk_quote(text).text);
  *source = (tsql_source){.owner = &table->base,
                          .text = text.text.bytes,
                          .stored_schema = table_is_stored(table) ? table->schema : NULL,
                          .absent = stream->declaring && table->source_was_absent};
  return source->absent ? TK_OK : tsql_source_open(stream->cx, source);
}

tk_status tsql_stream_open(tk_context *cx, const tsql_table *table, const tsql_kept_value *options,
                           bool declaring, tsql_stream *stream) {
  *stream = (tsql_stream){.cx = cx, .table = table, .declaring = declaring, .most_rows = SIZE_MAX};
  for (int option = 0; option < TSQL_TABLE_OPTIONS; option++)
    stream->options[option] = options[option].value;
  TK_TRY(tsql_open_source(stream, TSQL_SOURCE_OPTION, &stream->source));
  int helpers = declaring ? 0 : sqlite3_limit(tsql_db(cx), SQLITE_LIMIT_WORKER_THREADS, -1);
  TK_TRY(tk_workers_new(cx, helpers, &stream->workers));
  stream->state = tk_new(cx, table->kind->state_size);
  if (!stream->state)
    return TK_NO_MEMORY;
  stream->reader = (tsql_reader){.cx = cx,
                                 .source = &stream->source,
                                 .add = table->kind->add,
                                 .state = stream->state,
                                 .lazy = !table->kind->blocking,
                                 .workers = stream->workers};
  return table->kind->open(stream);
}

void tsql_stream_close(tsql_stream *stream) {
  tsql_reader_close(&stream->reader);
  if (stream->state)
    stream->table->kind->release(stream->cx, stream->state);
  tk_delete(stream->cx, stream->state);
  tk_workers_free(stream->cx, stream->workers);
  tsql_source_close(&stream->source);
  *stream = (tsql_stream){0};
}

tk_status tsql_scan(const tsql_stream *stream, const tsql_source *source, tk_sink add,
                    void *state) {
  tsql_reader reader = {
      .cx = stream->cx, .source = source, .add = add, .state = state, .workers = stream->workers};
  tk_status status = tsql_reader_read(&reader, SIZE_MAX, &(bool){false});
  tsql_reader_close(&reader);
  return status;
}

typedef struct lone_row {
  tsql_kept_value *value;
  bool found;
} lone_row;

static tk_status keep_lone_row(tk_context *cx, void *state, const tk_chunk *chunk,
                               tk_place *place) {
  lone_row *lone = state;
  if (lone->found || chunk->count > 1) {
    place->row = !lone->found;
    return TK_FAIL(cx, "expected one row, but there are more");
  }
  lone->found = true;
  return tsql_keep_value(lone->value, tk_chunk_value(chunk, 0, 0));
}

static tk_status read_lone_value(const tsql_stream *stream, int option, tsql_source *source,
                                 tsql_kept_value *value) {
  lone_row lone = {value, false};
  int column;
  TK_TRY(tsql_open_source(stream, option, source));
  if (source->absent)
    return TK_OK;
  TK_TRY(tsql_source_match(stream->cx, source, tk_text_of(stream->table->kind->options[option]),
                           true, &column));
  TK_TRY(tsql_source_pick(source, column));
  TK_TRY(tsql_scan(stream, source, keep_lone_row, &lone));
  return lone.found ? TK_OK : TK_FAIL(stream->cx, "expected one row, but there is none");
}

tk_status tsql_read_named_value(const tsql_stream *stream, int option, tsql_kept_value *value) {
  tsql_source source = {0};
  tk_status status = read_lone_value(stream, option, &source, value);
  tsql_source_close(&source);
  return TK_AT(stream->cx, status, "%s %s", stream->table->kind->options[option],
               tk_quote(stream->options[option]).text);
}

/* One run of a kind of table, and the sources that it reads. */
#include "table.h"

#define TSQL_RECONNECT_ADVICE "open the database again, or create the table again"

static bool table_is_stored(const tsql_table *table) {
  return !table->called && sqlite3_stricmp(table->schema, "temp") != 0;
}

tk_status tsql_open_source(const tsql_stream *stream, const char *option, tsql_source *source) {
  const tsql_table *table = stream->table;
  *source = (tsql_source){.owner = &table->base,
                          .stored_schema = table_is_stored(table) ? table->schema : NULL,
                          .absent = stream->declaring && table->source_was_absent};
  TK_TRY(
      tsql_source_describe(stream->cx, option, tk_options_value(stream->options, option), source));
  bool opens = !source->absent || (source == &stream->source && table->source_had_columns);
  return opens ? tsql_source_open(stream->cx, source) : TK_OK;
}

static bool is_as_declared(const tsql_source *source, const tsql_column *column) {
  const char *collation = tsql_source_picked_collation(source, column->typed_by);
  return tsql_affinity_of(tsql_source_picked_type(source, column->typed_by)) == column->affinity &&
         (!column->source_name || sqlite3_stricmp(collation, column->collation) == 0);
}

/* SQLite compares a column's values by the type and the collation that it had when the table was
 * connected. */
static tk_status check_declared_types(tsql_stream *stream) {
  const tsql_table *table = stream->table;
  for (const tsql_column *column = table->columns; column < table->columns + table->column_count;
       column++) {
    if (column->typed_by < 0)
      continue;
    TK_TRY(tsql_source_find_types(stream->cx, &stream->source));
    if (!is_as_declared(&stream->source, column))
      return TK_FAIL(
          stream->cx,
          "the source has changed the type of column %s, or its collation; " TSQL_RECONNECT_ADVICE,
          tk_quote_text(tk_text_of(column->name)).text);
  }
  return TK_OK;
}

tk_status tsql_stream_open(tk_context *cx, const tsql_table *table,
                           const tsql_kept_value *arguments, bool declaring, tsql_stream *stream) {
  *stream = (tsql_stream){
      .cx = cx, .table = table, .rowid_at = -1, .declaring = declaring, .most_rows = SIZE_MAX};
  stream->arguments.declared = table->kind->options;
  stream->options = table->called ? &stream->arguments : &table->options;
  for (int option = 0; table->called && option < table->kind->arguments; option++)
    TK_TRY(tk_options_set(cx, &stream->arguments, option, arguments[option].value));
  TK_TRY(tsql_open_source(stream, "source", &stream->source));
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
  TK_TRY(table->kind->open(stream));
  if (declaring)
    return TK_OK;
  /* This check comes last, so that a fault that is still there is the one reported. */
  if (table->source_was_absent && stream->passes_columns)
    return TK_FAIL(cx, "the source was missing, changed or recursive when this table was "
                       "opened; " TSQL_RECONNECT_ADVICE);
  return check_declared_types(stream);
}

tk_status tsql_stream_restart(tsql_stream *stream, tsql_filter *filter) {
  const tsql_table_kind *kind = stream->table->kind;
  if (!tsql_filters_have_same_condition(filter, &stream->source.filter))
    tsql_reader_close(&stream->reader);
  tsql_filter_free(&stream->source.filter);
  stream->source.filter = *filter;
  *filter = (tsql_filter){0};
  if (kind->order_need != TSQL_ORDER_OF_RESULTS) {
    kind->release(stream->cx, stream->state);
    memset(stream->state, 0, kind->state_size);
    stream->source.width = 0;
    TK_TRY(kind->open(stream));
  }
  return tsql_reader_rewind(&stream->reader);
}

void tsql_stream_close(tsql_stream *stream) {
  tsql_reader_close(&stream->reader);
  if (stream->state)
    stream->table->kind->release(stream->cx, stream->state);
  tk_delete(stream->cx, stream->state);
  tk_workers_free(stream->cx, stream->workers);
  tsql_source_close(&stream->source);
  tk_options_free(stream->cx, &stream->arguments);
  *stream = (tsql_stream){0};
}

tk_status tsql_scan(const tsql_stream *stream, const tsql_source *source, tk_sink add,
                    void *state) {
  tsql_reader reader = {.cx = stream->cx,
                        .source = source,
                        .add = add,
                        .state = state,
                        .takes_long_chunks = stream->reader.takes_long_chunks,
                        .workers = stream->workers};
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

static tk_status read_lone_value(const tsql_stream *stream, const char *option, tsql_source *source,
                                 tsql_kept_value *value) {
  lone_row lone = {value, false};
  int column;
  TK_TRY(tsql_open_source(stream, option, source));
  if (source->absent)
    return TK_OK;
  TK_TRY(tsql_source_match(stream->cx, source, tk_text_of(option), true, &column));
  TK_TRY(tsql_source_pick(source, column));
  TK_TRY(tsql_scan(stream, source, keep_lone_row, &lone));
  return lone.found ? TK_OK : TK_FAIL(stream->cx, "expected one row, but there is none");
}

tk_status tsql_read_named_value(const tsql_stream *stream, const char *option,
                                tsql_kept_value *value) {
  tsql_source source = {0};
  tk_status status = read_lone_value(stream, option, &source, value);
  tsql_source_close(&source);
  return TK_AT(stream->cx, status, "%s %s", option,
               tk_quote(tk_options_value(stream->options, option)).text);
}

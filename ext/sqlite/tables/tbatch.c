/* tbatch: a row of tensors for each run of source rows. It holds one batch at a time. */
#include "../../kernel/values/values.h"
#include "../vtab/table.h"

/* The four lists of columns are the options from this position on, in the order of tk_batch_kind.
 */
enum { BATCH_FIRST_LIST = 4, BATCH_LISTS = 4 };
enum { BATCH_INDEX_AT, BATCH_SIZE_AT, BATCH_COLUMNS_AT };

typedef struct batch_column {
  tk_text name;
  tk_batch *rows;
  tk_buffer tensor;
} batch_column;

typedef struct batch_state {
  tsql_stream *stream;
  const tk_chunk *chunk; /* It is NULL once all its rows are taken. */
  size_t taken;
  int64_t size;
  bool drop_remainder, keep_nan;
  tsql_names lists[BATCH_LISTS];
  batch_column *columns;
  int column_count;
  int64_t waiting, given;
  bool ended;
} batch_state;

static tk_status open_batch_column(tsql_stream *stream, tk_batch_kind kind, tk_text item) {
  batch_state *state = stream->state;
  const char *option = stream->table->kind->options[BATCH_FIRST_LIST + kind].name;
  tk_batch_spec spec;
  tk_status status = tk_batch_parse(stream->cx, kind, item, &spec);
  TK_TRY(TK_AT(stream->cx, status, "%s", option));
  TK_TRY(tsql_source_pick_named(stream->cx, &stream->source, option, spec.name));
  batch_column *column = &state->columns[state->column_count++];
  *column = (batch_column){.name = spec.name};
  TK_TRY(tk_batch_new(stream->cx, &spec, &column->rows));
  if (state->keep_nan && kind == TK_BATCH_SPARSE_FLOAT)
    tk_batch_keep_nan(column->rows);
  return TK_OK;
}

static tk_status batch_open(tsql_stream *stream) {
  batch_state *state = stream->state;
  int count = 0;
  state->stream = stream;
  state->size = tk_options_integer(stream->options, "size");
  state->drop_remainder = tk_options_flag(stream->options, "drop_remainder");
  state->keep_nan = tk_options_flag(stream->options, "keep_nan");
  for (int list = 0; list < BATCH_LISTS; list++) {
    TK_TRY(tsql_option_names(stream, stream->table->kind->options[BATCH_FIRST_LIST + list].name,
                             &state->lists[list]));
    count += state->lists[list].count;
  }
  if (count == state->lists[TK_BATCH_CARRY].count)
    return TK_FAIL(stream->cx,
                   "no feature is listed; give dense_float, sparse_float or sparse_int a column");
  state->columns = sqlite3_malloc64((size_t)count * sizeof *state->columns);
  if (!state->columns)
    return TK_NO_MEMORY;
  for (int list = 0; list < BATCH_LISTS; list++)
    for (int i = 0; i < state->lists[list].count; i++)
      TK_TRY(open_batch_column(stream, (tk_batch_kind)list, state->lists[list].names[i]));
  stream->width = BATCH_COLUMNS_AT + count;
  return TK_OK;
}

static tk_status batch_declare(tsql_table *table, const tsql_stream *stream) {
  const batch_state *state = stream->state;
  TK_TRY(tsql_declare(table, tk_text_of("batch_index"), "INTEGER", TSQL_FROM_ROW, BATCH_INDEX_AT));
  TK_TRY(tsql_declare(table, tk_text_of("batch_size"), "INTEGER", TSQL_FROM_ROW, BATCH_SIZE_AT));
  for (int i = 0; i < state->column_count; i++)
    TK_TRY(
        tsql_declare(table, state->columns[i].name, "BLOB", TSQL_FROM_ROW, BATCH_COLUMNS_AT + i));
  return TK_OK;
}

static tk_status batch_add(tk_context *cx, void *sink, const tk_chunk *chunk, tk_place *place) {
  batch_state *state = sink;
  (void)cx, (void)place;
  state->chunk = chunk;
  state->taken = 0;
  return TK_OK;
}

/* Takes no row beyond the batch, so that a bad one there does not fail a query that stops first. */
static tk_status fill_batch(tk_context *cx, batch_state *state) {
  for (; state->chunk && state->waiting < state->size; state->waiting++) {
    const tk_chunk *chunk = state->chunk;
    for (tk_place at = {state->taken, 0}; at.column < state->column_count; at.column++) {
      tk_status status = tk_batch_add(cx, state->columns[at.column].rows,
                                      tk_chunk_value(chunk, at.column, at.row));
      if (status != TK_OK)
        return tsql_blame(cx, &state->stream->source, chunk, at, status);
    }
    if (++state->taken == chunk->count)
      state->chunk = NULL;
  }
  int64_t lacking = state->size - state->waiting;
  state->stream->most_rows = lacking < TK_CHUNK_ROWS ? (size_t)lacking : TK_CHUNK_ROWS;
  return TK_OK;
}

static tk_status batch_end(tk_context *cx, void *sink) {
  (void)cx;
  ((batch_state *)sink)->ended = true;
  return TK_OK;
}

static tk_status batch_next(tk_context *cx, void *sink, tk_value *row, int64_t *number) {
  batch_state *state = sink;
  *number = 0;
  TK_TRY(fill_batch(cx, state));
  if (state->waiting == 0 ||
      (state->waiting < state->size && (!state->ended || state->drop_remainder)))
    return TK_OK;
  for (int i = 0; i < state->column_count; i++) {
    batch_column *column = &state->columns[i];
    tk_status status = tk_batch_take(cx, column->rows, &column->tensor);
    TK_TRY(TK_AT(cx, status, "batch %lld, column %s", (long long)state->given,
                 tk_quote_text(column->name).text));
    row[BATCH_COLUMNS_AT + i] = tk_blob(tk_buffer_text(&column->tensor));
  }
  row[BATCH_INDEX_AT] = tk_integer(state->given);
  row[BATCH_SIZE_AT] = tk_integer(state->waiting);
  state->waiting = 0;
  *number = ++state->given;
  return TK_OK;
}

static void batch_release(tk_context *cx, void *sink) {
  batch_state *state = sink;
  for (int i = 0; i < state->column_count; i++) {
    tk_batch_free(cx, state->columns[i].rows);
    tk_buffer_free(cx, &state->columns[i].tensor);
  }
  sqlite3_free(state->columns);
  for (int list = 0; list < BATCH_LISTS; list++)
    tsql_names_free(&state->lists[list]);
}

const tsql_table_kind tsql_tbatch = {
    .name = "tbatch",
    .options = TSQL_OPTIONS(TK_INTEGER_OPTION("size", 1, INT64_MAX, 1024),
                            TK_FLAG_OPTION("drop_remainder", false),
                            TK_FLAG_OPTION("keep_nan", true), TK_OPTION("dense_float"),
                            TK_OPTION("sparse_float"), TK_OPTION("sparse_int"), TK_OPTION("carry")),
    .state_size = sizeof(batch_state),
    .open = batch_open,
    .declare = batch_declare,
    .add = batch_add,
    .end = batch_end,
    .next = batch_next,
    .release = batch_release,
};

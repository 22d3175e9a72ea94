/* tdedup: one row of each key, or of each group of near vectors, unchanged and in the source's
 * order. */
#include "../../kernel/rows/rows.h"
#include "../../kernel/similarity/near.h"
#include "../vtab/table.h"

typedef struct dedup_state {
  tk_dedup *dedup;
  tk_near_dedup *by_cosine; /* It stands in its place, with the option near. */
  tsql_names key_names;
  int *key;
  int key_width;
} dedup_state;

static tk_status pick_dedup_columns(tsql_stream *stream) {
  const tsql_table *table = stream->table;
  tsql_source *source = &stream->source;
  int count = tsql_source_column_count(source);
  if (table->called && count != 1)
    return TK_FAIL(stream->cx,
                   "expected a source of 1 column, not %d; for whole rows use CREATE VIRTUAL TABLE "
                   "name USING tdedup(source)",
                   count);
  return tsql_pick_source_columns(stream);
}

/* The rowid comes after the source's columns, and is no part of the key. */
static tk_status pick_dedup_rowid(tsql_stream *stream) {
  tk_value name = tk_options_value(stream->options, "source_rowid");
  int column;
  if (name.type == TK_NULL)
    return TK_OK;
  TK_TRY(tsql_source_find(stream->cx, &stream->source, NULL, name.text, &column));
  if (name.text.size == 0 || column >= 0 || tk_text_same_word(name.text, tk_text_of("rowid")))
    return TK_FAIL(stream->cx, "source_rowid must name a new column, not %s", tk_quote(name).text);
  tk_status status = tsql_source_pick_rowid(stream->cx, &stream->source);
  return TK_AT(stream->cx, status, "source_rowid");
}

/* A whole row includes the columns that the source has gained since the table was connected. */
static tk_status pick_gained_columns(tsql_source *source, dedup_state *state, int *key_width) {
  int declared = *key_width, count = tsql_source_column_count(source);
  if (state->key_names.count > 0 || declared == 0 || declared == count)
    return TK_OK;
  for (int column = 0; column < count; column++) {
    int at = 0;
    while (at < declared && source->picked[at] != column)
      at++;
    if (at < declared)
      continue;
    state->key[(*key_width)++] = source->width;
    TK_TRY(tsql_source_pick(source, column));
  }
  return TK_OK;
}

/* Finds the key's columns among those of a row. */
static tk_status choose_dedup_key(tsql_stream *stream, dedup_state *state, int *key_width) {
  const tsql_source *source = &stream->source;
  const tsql_names *names = &state->key_names;
  TK_TRY(tsql_option_names(stream, "key", &state->key_names));
  if (tk_options_has(stream->options, "key") && names->count == 0)
    return TK_FAIL(stream->cx, "key must name a column, not %s",
                   tk_quote(tk_options_value(stream->options, "key")).text);
  state->key =
      sqlite3_malloc64((size_t)(tsql_source_column_count(source) + 1) * sizeof *state->key);
  if (!state->key)
    return TK_NO_MEMORY;
  bool whole_row = names->count == 0 && !tk_options_has(stream->options, "near");
  for (int at = 0; whole_row && at < source->width; at++)
    state->key[(*key_width)++] = at;
  for (int i = 0; i < names->count; i++) {
    int column;
    TK_TRY(tsql_source_find(stream->cx, source, "key", names->names[i], &column));
    for (int at = 0; at < source->width; at++)
      if (source->picked[at] == column)
        state->key[(*key_width)++] = at;
  }
  return TK_OK;
}

/* The time is no part of the key, or only rows of the same time would ever be compared. */
static tk_status choose_dedup_time(tsql_stream *stream, tk_dedup_options *options) {
  tk_context *cx = stream->cx;
  dedup_state *state = stream->state;
  tk_value name = tk_options_value(stream->options, "time"),
           within = tk_options_value(stream->options, "within");
  if (name.type == TK_NULL && within.type == TK_NULL)
    return TK_OK;
  if (name.type == TK_NULL || within.type == TK_NULL)
    return TK_FAIL(cx, "the options time and within need each other");
  if (options->window || options->keep_last || tk_options_has(stream->options, "near"))
    return TK_FAIL(cx, "time cannot be used with %s",
                   options->window      ? "window"
                   : options->keep_last ? "keep=last"
                                        : "near");
  /* The option has been checked. It is read again so that an integer stays exact. */
  TK_TRY(tk_read_number(cx, within, &options->within));
  int column, key_width = 0;
  TK_TRY(tsql_source_find(cx, &stream->source, "time", name.text, &column));
  while (options->time < options->width && stream->source.picked[options->time] != column)
    options->time++;
  for (int i = 0; i < options->key_width; i++)
    if (state->key[i] != options->time)
      state->key[key_width++] = state->key[i];
  if (state->key_names.count > 0 && key_width < options->key_width)
    return TK_FAIL(cx, "time %s is also in the key", tk_quote(name).text);
  options->key_width = key_width;
  return TK_OK;
}

static tk_status open_near_dedup(tsql_stream *stream, tk_dedup_options rows) {
  tk_context *cx = stream->cx;
  tk_near_options options = {rows, .cosine = tk_options_real(stream->options, "cosine"),
                             .workers = stream->workers};
  if (rows.keep_last)
    return TK_FAIL(cx, "keep=last cannot be used with near");
  TK_TRY(tk_option_raw_type(cx, "raw", tk_options_value(stream->options, "raw"), &options.raw));
  int column;
  TK_TRY(tsql_source_find(cx, &stream->source, "near",
                          tk_options_value(stream->options, "near").text, &column));
  while (options.column < rows.width && stream->source.picked[options.column] != column)
    options.column++;
  return tk_near_dedup_new(cx, &options, &((dedup_state *)stream->state)->by_cosine);
}

static tk_status dedup_open(tsql_stream *stream) {
  dedup_state *state = stream->state;
  tk_dedup_options options = {.window = tk_options_integer(stream->options, "window"),
                              .keep_last = tk_options_word(stream->options, "keep") == 1};
  if (options.keep_last && options.window)
    return TK_FAIL(stream->cx, "keep=last cannot be used with window");
  TK_TRY(pick_dedup_columns(stream));
  TK_TRY(choose_dedup_key(stream, state, &options.key_width));
  TK_TRY(pick_dedup_rowid(stream));
  TK_TRY(pick_gained_columns(&stream->source, state, &options.key_width));
  TK_TRY(tsql_pass_rowid(stream));
  options.key = state->key;
  options.width = stream->width = stream->source.width;
  TK_TRY(choose_dedup_time(stream, &options));
  state->key_width = options.key_width;
  if (tk_options_has(stream->options, "near"))
    return open_near_dedup(stream, options);
  const char *of_near = tk_options_has(stream->options, "cosine") ? "cosine" : "raw";
  if (tk_options_has(stream->options, of_near))
    return TK_FAIL(stream->cx, "the option %s needs the option near", of_near);
  options.workers = stream->workers;
  stream->reader.takes_long_chunks = tk_dedup_gains_from_long_chunks(&options);
  return tk_dedup_new(stream->cx, &options, &state->dedup);
}

static tk_status dedup_declare(tsql_table *table, const tsql_stream *stream) {
  if (!stream || !stream->source.is_open) {
    TK_TRY(tsql_declare(table, tk_text_of("value"), NULL, TSQL_FROM_ROW, 0));
    return stream ? TK_OK : tsql_declare_arguments(table);
  }
  tk_value rowid = tk_options_value(stream->options, "source_rowid");
  int count = stream->width - (rowid.type != TK_NULL);
  TK_TRY(tsql_declare_source_columns(table, stream, count, (const char *const[]){NULL}));
  return rowid.type == TK_NULL ? TK_OK
                               : tsql_declare(table, rowid.text, "INTEGER", TSQL_FROM_ROW, count);
}

static tk_status dedup_add(tk_context *cx, void *sink, const tk_chunk *chunk, tk_place *place) {
  dedup_state *state = sink;
  return state->dedup ? tk_dedup_add_chunk(cx, state->dedup, chunk, place)
                      : tk_near_dedup_add(cx, state->by_cosine, chunk, place);
}

static tk_status dedup_end(tk_context *cx, void *sink) {
  dedup_state *state = sink;
  return state->dedup ? tk_dedup_end(cx, state->dedup) : TK_OK;
}

static tk_status dedup_next(tk_context *cx, void *sink, tk_value *row, int64_t *number) {
  dedup_state *state = sink;
  if (state->dedup)
    return tk_dedup_next(cx, state->dedup, row, number);
  *number = tk_near_dedup_next(state->by_cosine, row);
  return TK_OK;
}

/* A window counts the rows of other keys too. */
static int dedup_filtered_pick(const tsql_stream *stream, int at) {
  const dedup_state *state = stream->state;
  for (int i = 0; i < state->key_width; i++)
    if (state->key[i] == at)
      return tk_options_integer(stream->options, "window") ? -1 : at;
  return -1;
}

static void dedup_release(tk_context *cx, void *sink) {
  dedup_state *state = sink;
  tk_dedup_free(cx, state->dedup);
  tk_near_dedup_free(cx, state->by_cosine);
  tsql_names_free(&state->key_names);
  sqlite3_free(state->key);
}

const tsql_table_kind tsql_tdedup = {
    .name = "tdedup",
    .options = TSQL_OPTIONS(
        TK_OPTION("key"), TK_INTEGER_OPTION("window", 1, INT64_MAX, 0),
        TK_WORD_OPTION("keep", TK_WORDS("first", "last"), 0), TK_OPTION("source_rowid"),
        TK_OPTION("near"), TK_REAL_OPTION("cosine", -1, 1, TK_CLOSED_RANGE, 0.95), TK_OPTION("raw"),
        TK_OPTION("time"), TK_REAL_OPTION("within", 0, INFINITY, TK_WITHOUT_LEAST, 0)),
    .arguments = 1,
    .state_size = sizeof(dedup_state),
    .open = dedup_open,
    .declare = dedup_declare,
    .add = dedup_add,
    .end = dedup_end,
    .next = dedup_next,
    .filtered_pick = dedup_filtered_pick,
    .release = dedup_release,
};

/* tvocab: the distinct values of a source, ranked, with their counts. */
#include "../../kernel/rows/rows.h"
#include "../vtab/table.h"

enum { VOCAB_ID_AT, VOCAB_VALUE_AT, VOCAB_COUNT_AT, VOCAB_WIDTH };

typedef struct vocab_state {
  tk_vocab *vocab;
  int64_t given;
} vocab_state;

static tk_status pick_vocab_columns(tsql_stream *stream) {
  tsql_source *source = &stream->source;
  tk_value value = tk_options_value(stream->options, "value");
  tk_value weight = tk_options_value(stream->options, "weight");
  if (value.type != TK_NULL) {
    TK_TRY(tsql_source_pick_named(stream->cx, source, "value", value.text));
    return weight.type == TK_NULL
               ? TK_OK
               : tsql_source_pick_named(stream->cx, source, "weight", weight.text);
  }
  if (weight.type != TK_NULL)
    return TK_FAIL(stream->cx, "the option weight needs the option value");
  int count = tsql_source_column_count(source);
  if (count > 2)
    return TK_FAIL(stream->cx,
                   "expected a source of 1 or 2 columns (value, weight), not %d; choose them with "
                   "a query, or with the options value and weight",
                   count);
  for (int column = 0; column < count; column++)
    TK_TRY(tsql_source_pick(source, column));
  return TK_OK;
}

static tk_status vocab_open(tsql_stream *stream) {
  vocab_state *state = stream->state;
  TK_TRY(pick_vocab_columns(stream));
  tk_vocab_options options = {.top_k = tk_options_integer(stream->options, "top_k"),
                              .frequency_threshold =
                                  tk_options_integer(stream->options, "frequency_threshold"),
                              .weighted = stream->source.width == 2};
  options.workers = stream->workers;
  stream->reader.takes_long_chunks = true;
  stream->width = VOCAB_WIDTH;
  return tk_vocab_new(stream->cx, &options, &state->vocab);
}

static tk_status vocab_declare(tsql_table *table, const tsql_stream *stream) {
  TK_TRY(tsql_declare(table, tk_text_of("id"), "INTEGER", TSQL_FROM_ROW, VOCAB_ID_AT));
  TK_TRY(tsql_declare_like_picked(table, stream, tk_text_of("value"), 0, VOCAB_VALUE_AT));
  TK_TRY(tsql_declare(table, tk_text_of("count"), NULL, TSQL_FROM_ROW, VOCAB_COUNT_AT));
  return stream ? TK_OK : tsql_declare_arguments(table);
}

/* Counted whole like any other BLOB, a sketch would pass for one value. */
static tk_status refuse_sketches(tk_context *cx, const tk_chunk *chunk, tk_place *place) {
  const tk_column *values = &chunk->columns[0];
  if ((values->type != TK_BLOB && values->type != TK_MIXED) ||
      !memchr(values->types, TK_BLOB, chunk->count))
    return TK_OK;
  for (*place = (tk_place){0}; place->row < chunk->count; place->row++) {
    tk_value value = tk_column_value(values, place->row);
    if (tk_is_sketch(&value))
      return TK_FAIL(cx, "expected a value, not a sketch; tcounts and tuniques read those");
  }
  return TK_OK;
}

static tk_status vocab_add(tk_context *cx, void *sink, const tk_chunk *chunk, tk_place *place) {
  TK_TRY(refuse_sketches(cx, chunk, place));
  return tk_vocab_add_chunk(cx, ((vocab_state *)sink)->vocab, chunk, place);
}

static tk_status vocab_end(tk_context *cx, void *sink) {
  vocab_state *state = sink;
  state->given = 0;
  return tk_vocab_rewind(cx, state->vocab);
}

static tk_status vocab_next(tk_context *cx, void *sink, tk_value *row, int64_t *number) {
  vocab_state *state = sink;
  bool found;
  TK_TRY(tk_vocab_next(cx, state->vocab, &row[VOCAB_VALUE_AT], &row[VOCAB_COUNT_AT], &found));
  row[VOCAB_ID_AT] = tk_integer(state->given);
  *number = found ? ++state->given : 0;
  return TK_OK;
}

static void vocab_release(tk_context *cx, void *sink) {
  tk_vocab_free(cx, ((vocab_state *)sink)->vocab);
}

const tsql_table_kind tsql_tvocab = {
    .name = "tvocab",
    .options = TSQL_OPTIONS(TK_VOCAB_OPTIONS, TK_OPTION("value"), TK_OPTION("weight")),
    .arguments = 3,
    .state_size = sizeof(vocab_state),
    .open = vocab_open,
    .declare = vocab_declare,
    .add = vocab_add,
    .end = vocab_end,
    .next = vocab_next,
    .blocking = true,
    .release = vocab_release,
};

/* tapply: a fit applied to each row of a source. The fit is opened once for a query, and a row's
 * features are computed only if the query asks for them. */
#include "fitting.h"

enum { APPLY_FEATURES, APPLY_LABEL };
/* In a row, these follow the picked columns. */
enum { APPLY_POSITION_AT, APPLY_TRAINING_ROW_AT, APPLY_EXTRA_WIDTH };

typedef struct apply_state {
  tsql_kept_value fit;
  tk_encoder encoder;
  tsql_fit_places places;
  bool by_folds;
  int picked;
  const tk_chunk *chunk; /* NULL once its rows are given */
  size_t next;
  int64_t labeled_rows;
} apply_state;

static tk_status open_apply_fit(tsql_stream *stream, apply_state *state, bool training) {
  const tk_encoder *encoder = &state->encoder;
  TK_TRY(tk_encoder_open(stream->cx, &state->encoder, state->fit.value.text, tsql_tokenizers()));
  TK_TRY(tsql_pick_fit_columns(stream, encoder, &state->places));
  state->by_folds = training && encoder->uses_folds;
  if (state->by_folds && state->places.label < 0)
    return TK_FAIL(stream->cx, "training=1 needs the label, but the source has no column %s",
                   tk_quote_text(encoder->label.name).text);
  return TK_OK;
}

static tk_status apply_open(tsql_stream *stream) {
  apply_state *state = stream->state;
  TK_TRY(tsql_read_blob_option(stream, "fit", "a fit from tfit", &state->fit));
  TK_TRY(stream->table->called ? tsql_source_pick(&stream->source, 0)
                               : tsql_pick_source_columns(stream));
  if (!stream->declaring)
    TK_TRY(open_apply_fit(stream, state, tk_options_flag(stream->options, "training")));
  state->picked = stream->source.width;
  stream->width = state->picked + APPLY_EXTRA_WIDTH;
  return TK_OK;
}

static tk_status apply_declare(tsql_table *table, const tsql_stream *stream) {
  TK_TRY(stream ? tsql_declare_source_columns(table, stream, stream->source.width,
                                              (const char *const[]){"features", NULL})
                : tsql_declare(table, tk_text_of("key"), NULL, TSQL_FROM_ROW, 0));
  TK_TRY(tsql_declare(table, tk_text_of("features"), "BLOB", TSQL_COMPUTED, APPLY_FEATURES));
  if (stream)
    return TK_OK;
  TK_TRY(tsql_declare_arguments(table));
  return tsql_declare_hidden(table, "label", TSQL_COMPUTED, APPLY_LABEL);
}

static tk_status apply_add(tk_context *cx, void *user, const tk_chunk *chunk, tk_place *place) {
  apply_state *state = user;
  (void)cx, (void)place;
  state->chunk = chunk;
  state->next = 0;
  return TK_OK;
}

/* A fold goes by a row's place, so other rows than the fit's would see their own labels. */
static tk_status fail_other_rows(tk_context *cx, const apply_state *state, const char *how_many) {
  return TK_FAIL(cx,
                 "training=1 needs the %" PRIu64 " labeled rows that were fitted, in their order, "
                 "but the source has %s",
                 state->encoder.fit.header->rows, how_many);
}

static tk_status apply_end(tk_context *cx, void *user) {
  const apply_state *state = user;
  if (state->by_folds && (uint64_t)state->labeled_rows < state->encoder.fit.header->rows)
    return fail_other_rows(cx, state, tk_quote(tk_integer(state->labeled_rows)).text);
  return TK_OK;
}

static tk_status apply_next(tk_context *cx, void *user, tk_value *row, int64_t *number) {
  apply_state *state = user;
  int64_t training_row = TK_NOT_TRAINING;
  *number = 0;
  if (state->chunk && state->next == state->chunk->count)
    state->chunk = NULL;
  if (!state->chunk)
    return TK_OK;
  tk_chunk_row(state->chunk, state->next++, state->picked, row);
  if (state->by_folds &&
      tsql_picked_label(cx, &state->encoder, &state->places, row).type != TK_NULL)
    training_row = state->labeled_rows++;
  if ((uint64_t)state->labeled_rows > state->encoder.fit.header->rows)
    return fail_other_rows(cx, state, "more");
  *number = state->chunk->first_row + (int64_t)state->next;
  row[state->picked + APPLY_POSITION_AT] = tk_integer(*number);
  row[state->picked + APPLY_TRAINING_ROW_AT] = tk_integer(training_row);
  return TK_OK;
}

static tk_status apply_compute(const tsql_stream *stream, int which, const tk_value *row,
                               tk_buffer *scratch, tk_value *value) {
  apply_state *state = stream->state;
  const tk_value *extra = row + state->picked;
  if (which == APPLY_LABEL) {
    *value = tsql_picked_label(stream->cx, &state->encoder, &state->places, row);
    return TK_OK;
  }
  state->encoder.training_row = extra[APPLY_TRAINING_ROW_AT].integer;
  tk_status status = tsql_encode_picked(stream->cx, &state->encoder, &state->places, row);
  TK_TRY(TK_AT(stream->cx, status, "row %" PRId64, extra[APPLY_POSITION_AT].integer));
  TK_TRY(tk_encoder_write(stream->cx, &state->encoder, scratch));
  *value = tk_blob(tk_buffer_text(scratch));
  return TK_OK;
}

static void apply_release(tk_context *cx, void *user) {
  apply_state *state = user;
  tk_encoder_close(cx, &state->encoder);
  tsql_fit_places_free(&state->places);
  tsql_kept_value_free(&state->fit);
}

const tsql_table_kind tsql_tapply = {
    .name = "tapply",
    .options = TSQL_OPTIONS(TK_OPTION("fit"), TK_FLAG_OPTION("training", false)),
    .arguments = 3,
    .state_size = sizeof(apply_state),
    .open = apply_open,
    .declare = apply_declare,
    .add = apply_add,
    .end = apply_end,
    .next = apply_next,
    .compute = apply_compute,
    .release = apply_release,
};

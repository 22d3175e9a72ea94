/* tapply: a fit applied to each row of a source. The fit is opened once for a query, and a row's
 * features are computed only if the query asks for them. */
#include "../../../kernel/features/folds.h"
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
  const tk_chunk *chunk; /* It is NULL once its rows are given. */
  size_t next;
  tk_fitted_rows fitted;
  tk_array row;
} apply_state;

/* Sets *training_row to the row's place among the fitted ones, if it has a label. */
static tk_status count_fitted_row(tk_context *cx, apply_state *state, const tk_value *row,
                                  int64_t *training_row) {
  tk_value label = tsql_picked_label(cx, &state->encoder, &state->places, row);
  if (label.type == TK_NULL)
    return TK_OK;
  *training_row = state->fitted.count;
  return tk_fitted_rows_add(cx, &state->fitted, &state->encoder,
                            tsql_picked_inputs(&state->encoder, &state->places, row), &label);
}

static tk_status count_fitted_chunk(tk_context *cx, void *user, const tk_chunk *chunk,
                                    tk_place *place) {
  apply_state *state = user;
  TK_TRY(tk_array_grow(cx, &state->row, (size_t)chunk->width * sizeof(tk_value)));
  for (place->row = 0; place->row < chunk->count; place->row++) {
    tk_chunk_row(chunk, place->row, chunk->width, state->row.data);
    TK_TRY(count_fitted_row(cx, state, state->row.data, &(int64_t){0}));
  }
  return TK_OK;
}

/* A query may stop at any row, so the source is checked before the first is given. It is checked
 * again as its rows are given, since one with random() differs each time. */
static tk_status check_fitted_rows(tsql_stream *stream, apply_state *state) {
  TK_TRY(tsql_scan(stream, &stream->source, count_fitted_chunk, state));
  TK_TRY(tk_fitted_rows_check(stream->cx, &state->fitted, &state->encoder));
  state->fitted = (tk_fitted_rows){0};
  return TK_OK;
}

static tk_status open_apply_fit(tsql_stream *stream, apply_state *state) {
  const tk_encoder *encoder = &state->encoder;
  TK_TRY(tk_encoder_open(stream->cx, &state->encoder, state->fit.value.text, tsql_tokenizers()));
  TK_TRY(tsql_pick_fit_columns(stream, encoder, &state->places));
  state->by_folds = encoder->uses_folds && tk_options_flag(stream->options, "training");
  if (state->by_folds && state->places.label < 0)
    return TK_FAIL(stream->cx, "training=1 needs the label, but the source has no column %s",
                   tk_quote_text(encoder->label.name).text);
  if (!encoder->uses_folds || state->places.label < 0 || encoder->fit.rules->deals_in_turn)
    return TK_OK;
  if (!tk_options_has(stream->options, "training"))
    return TK_FAIL(
        stream->cx,
        "the fit has a target column and the source has its label, so give training: 1 "
        "for the rows that were fitted, which must not see their own labels, or 0 for other rows");
  return state->by_folds ? check_fitted_rows(stream, state) : TK_OK;
}

static tk_status apply_open(tsql_stream *stream) {
  apply_state *state = stream->state;
  TK_TRY(tsql_read_blob_option(stream, "fit", "a fit from tfit", &state->fit));
  TK_TRY(stream->table->called ? tsql_source_pick(&stream->source, 0)
                               : tsql_pick_source_columns(stream));
  TK_TRY(tsql_pass_rowid(stream));
  if (!stream->declaring)
    TK_TRY(open_apply_fit(stream, state));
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

static tk_status apply_end(tk_context *cx, void *user) {
  const apply_state *state = user;
  return state->by_folds ? tk_fitted_rows_check(cx, &state->fitted, &state->encoder) : TK_OK;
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
  if (state->by_folds)
    TK_TRY(count_fitted_row(cx, state, row, &training_row));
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
  tk_status status = tk_encode_row(stream->cx, &state->encoder,
                                   tsql_picked_inputs(&state->encoder, &state->places, row));
  if (status != TK_OK) {
    bool has_rowid = stream->rowid_at >= 0 && stream->rowid_at < state->picked;
    return TK_AT(stream->cx, status, "%s",
                 tsql_name_row(&stream->source, extra[APPLY_POSITION_AT].integer,
                               has_rowid ? row[stream->rowid_at] : tk_null())
                     .text);
  }
  TK_TRY(tk_encoder_write(stream->cx, &state->encoder, scratch));
  *value = tk_blob(tk_buffer_text(scratch));
  return TK_OK;
}

/* A fold goes by a row's place among all the fitted rows. */
static int apply_filtered_pick(const tsql_stream *stream, int at) {
  const apply_state *state = stream->state;
  return at < state->picked && !tk_options_flag(stream->options, "training") ? at : -1;
}

static void apply_release(tk_context *cx, void *user) {
  apply_state *state = user;
  tk_encoder_close(cx, &state->encoder);
  tk_array_free(cx, &state->row);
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
    .filtered_pick = apply_filtered_pick,
    .order_need = TSQL_ORDER_OF_RESULTS,
    .release = apply_release,
};

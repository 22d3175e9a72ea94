/* tpredict: scores a source a batch at a time.
 *
 * A row carries its margins and its features after the columns that it passes through. Each answer
 * is made from those when it is asked for, so a row that was kept for a join can give them too. A
 * row that cannot be scored carries its error instead, and fails only a query that asks about it.
 */
#include "../../../kernel/models/labels.h"
#include "../../../kernel/syntax/json.h"
#include "fitting.h"

/* The first four are BLOBs. In place of the margins there may be an error's text, or NULL if the
 * row has no vector. The positions are NULL if it is dense. The label is as the source has it. */
enum {
  PREDICT_MARGINS,
  PREDICT_POSITIONS,
  PREDICT_VALUES,
  PREDICT_UNSEEN,
  PREDICT_LABEL,
  PREDICT_CARRIED
};
/* These are computed, beside each tk_answer. */
enum { PREDICT_READ_LABEL = -1, PREDICT_UNSEEN_NAMES = -2 };

/* These are in the order of tk_answer. */
static const char *const predict_columns[] = {"prediction", "predicted_margin", "predicted_class",
                                              "explanation", NULL};

typedef enum { PREDICT_SCORED, PREDICT_NO_VECTOR, PREDICT_INVALID } predict_outcome;

typedef struct predict_state {
  tsql_stream *stream;
  tsql_kept_value model;
  int passed; /* So many columns come before the carried ones. */
  tsql_fit_places fit_places;
  tk_array named_places;
  const int *places; /* A chunk has the inputs, or the vector, at these places. */
  size_t place_count;
  tk_array values; /* This is room for the values at those places. */

  const tk_chunk *chunk;           /* It is NULL once all its rows are given. */
  size_t next_row;                 /* It counts in the chunk. */
  size_t batch_start, batch_end;   /* These count in the chunk too. */
  size_t next_scored;              /* It counts in the batch, which has only the scored rows. */
  uint8_t outcomes[TK_CHUNK_ROWS]; /* Each row from batch_start on has a predict_outcome. */
  tk_array unseen; /* It lists each scored row's unseen inputs in turn, by position. */
  uint32_t unseen_ends[TK_CHUNK_ROWS];
  char error[TK_MESSAGE_SIZE];
  tk_label_reader labels;
  tk_predictor predictor;
} predict_state;

static tk_status pick_named_inputs(tsql_stream *stream, predict_state *state) {
  const tk_predictor *predictor = &state->predictor;
  bool named = tk_predictor_has_names(predictor);
  state->place_count = named ? predictor->input_count : 1;
  TK_TRY(tk_array_grow(stream->cx, &state->named_places, state->place_count * sizeof(int)));
  int *places = state->named_places.data;
  state->places = places;
  for (size_t i = 0; i < state->place_count; i++) {
    int column = tsql_source_column_count(&stream->source) - 1;
    tk_value name;
    TK_TRY(tk_predictor_input_name(stream->cx, predictor, i, &name));
    if (named)
      TK_TRY(tsql_source_match(stream->cx, &stream->source, name.text, true, &column));
    TK_TRY(tsql_pick_once(&stream->source, column, &places[i]));
  }
  return TK_OK;
}

static tk_status open_predict_model(tsql_stream *stream, predict_state *state) {
  tk_context *cx = stream->cx;
  tk_value model = state->model.value;
  TK_TRY(tk_predictor_open(cx, &state->predictor, model.text, tsql_tokenizers()));
  TK_TRY(tk_model_verify(cx, model.text));
  if (state->predictor.has_fit) {
    TK_TRY(tsql_pick_fit_columns(stream, &state->predictor.encoder, &state->fit_places));
    state->places = state->fit_places.inputs;
    state->place_count = state->predictor.input_count;
  } else {
    TK_TRY(pick_named_inputs(stream, state));
  }
  return tk_array_grow(cx, &state->values, state->place_count * sizeof(tk_value));
}

static tk_status predict_open(tsql_stream *stream) {
  predict_state *state = stream->state;
  bool called = stream->table->called;
  state->stream = stream;
  state->fit_places.label = -1;
  TK_TRY(
      tsql_read_blob_option(stream, "model", "a model from tensor_model or ttrain", &state->model));
  TK_TRY(called ? tsql_source_pick(&stream->source, 0) : tsql_pick_source_columns(stream));
  TK_TRY(tsql_pass_rowid(stream));
  state->passed = stream->source.width;
  stream->width = state->passed + PREDICT_CARRIED;
  return stream->declaring ? TK_OK : open_predict_model(stream, state);
}

static tk_status predict_declare(tsql_table *table, const tsql_stream *stream) {
  if (stream)
    TK_TRY(tsql_declare_source_columns(table, stream, ((predict_state *)stream->state)->passed,
                                       predict_columns));
  else
    TK_TRY(tsql_declare(table, tk_text_of("key"), NULL, TSQL_FROM_ROW, 0));
  TK_TRY(tsql_declare(table, tk_text_of(predict_columns[TK_ANSWER_PREDICTION]), NULL, TSQL_COMPUTED,
                      TK_ANSWER_PREDICTION));
  if (!stream)
    TK_TRY(tsql_declare_arguments(table));
  TK_TRY(tsql_declare_hidden_as_free(table, "label", TSQL_COMPUTED, PREDICT_READ_LABEL));
  for (int answer = TK_ANSWER_MARGIN; predict_columns[answer]; answer++)
    TK_TRY(tsql_declare_hidden(table, predict_columns[answer], TSQL_COMPUTED, answer));
  TK_TRY(tsql_declare_hidden_as_free(table, "unseen", TSQL_COMPUTED, PREDICT_UNSEEN_NAMES));
  tsql_mark_json(table);
  return TK_OK;
}

static tk_status predict_add(tk_context *cx, void *sink, const tk_chunk *chunk, tk_place *place) {
  predict_state *state = sink;
  (void)cx, (void)place;
  state->chunk = chunk;
  state->next_row = state->batch_end = 0;
  return TK_OK;
}

static tk_status add_predict_row(tk_context *cx, predict_state *state, size_t row) {
  tk_value *values = state->values.data;
  for (size_t i = 0; i < state->place_count; i++)
    values[i] = tk_chunk_value(state->chunk, state->places[i], row);
  if (tk_predictor_has_names(&state->predictor))
    return tk_predictor_add_values(cx, &state->predictor, values);
  tk_status status = tk_predictor_add_arguments(cx, &state->predictor, values, 1);
  if (status != TK_INVALID || values->type == TK_BLOB)
    return status;
  return TK_AT(cx, status, "the model has no names, so the source's last column is its vector");
}

static bool predict_batch_is_full(const predict_state *state, size_t budget) {
  const tk_feature_batch *batch = &state->predictor.batch;
  size_t margins = batch->count * state->predictor.model.header.outputs * sizeof(double);
  return state->batch_end - state->batch_start == TK_CHUNK_ROWS ||
         batch->values.size + batch->positions.size + state->unseen.size + 2 * margins > budget;
}

static tk_status keep_unseen_inputs(tk_context *cx, predict_state *state) {
  const tk_array *inputs = tk_predictor_unseen(&state->predictor);
  if (inputs->size)
    TK_TRY(tk_array_append(cx, &state->unseen, inputs->data, inputs->size));
  state->unseen_ends[state->predictor.batch.count - 1] = (uint32_t)state->unseen.size;
  return TK_OK;
}

static tk_status score_predict_batch(tk_context *cx, predict_state *state) {
  enum { MOST_BATCH_BYTES = 4 << 20 };
  tk_predictor *predictor = &state->predictor;
  tk_feature_batch *batch = &predictor->batch;
  size_t budget = tk_min_size(cx->memory_limit / 8, MOST_BATCH_BYTES);
  tk_feature_batch_cut(batch, 0);
  state->batch_start = state->batch_end;
  state->next_scored = state->unseen.size = 0;
  while (state->batch_end < state->chunk->count && !predict_batch_is_full(state, budget)) {
    size_t before = batch->count;
    tk_status status = add_predict_row(cx, state, state->batch_end);
    predict_outcome outcome = batch->count > before ? PREDICT_SCORED : PREDICT_NO_VECTOR;
    if (status == TK_INVALID) {
      outcome = PREDICT_INVALID;
      tk_feature_batch_cut(batch, before);
    } else {
      TK_TRY(status);
    }
    if (outcome == PREDICT_SCORED)
      TK_TRY(keep_unseen_inputs(cx, state));
    state->outcomes[state->batch_end++ - state->batch_start] = (uint8_t)outcome;
  }
  return tk_scorer_run(cx, &predictor->scorer, &predictor->model, batch, state->stream->workers);
}

static tk_value predict_blob(const void *bytes, size_t size) {
  return bytes ? tk_blob((tk_text){bytes, size}) : tk_null();
}

static void carry_scored_row(predict_state *state, tk_value *carried) {
  const tk_predictor *predictor = &state->predictor;
  size_t outputs = predictor->model.header.outputs;
  size_t row = state->next_scored++;
  tk_features features = tk_feature_batch_row(&predictor->batch, row);
  carried[PREDICT_MARGINS] = predict_blob(
      (const double *)predictor->scorer.margins.data + row * outputs, outputs * sizeof(double));
  carried[PREDICT_POSITIONS] = predict_blob(features.positions, features.count * sizeof(uint32_t));
  carried[PREDICT_VALUES] = predict_blob(features.values, features.count * sizeof(double));
  uint32_t start = row ? state->unseen_ends[row - 1] : 0, end = state->unseen_ends[row];
  if (end > start)
    carried[PREDICT_UNSEEN] = predict_blob((const char *)state->unseen.data + start, end - start);
}

/* A batch keeps no messages, so the row is read again for its own. */
static tk_status carry_predict_error(tk_context *cx, predict_state *state, size_t row,
                                     tk_value *carried) {
  size_t scored = state->predictor.batch.count;
  tk_status status = add_predict_row(cx, state, row);
  tk_feature_batch_cut(&state->predictor.batch, scored);
  if (status != TK_INVALID)
    return status;
  (void)tsql_blame(cx, &state->stream->source, state->chunk, (tk_place){row, -1}, status);
  memcpy(state->error, cx->message, sizeof state->error);
  carried[PREDICT_MARGINS] = tk_string(tk_text_of(state->error));
  return TK_OK;
}

static tk_status predict_next(tk_context *cx, void *sink, tk_value *row, int64_t *number) {
  predict_state *state = sink;
  const tk_chunk *chunk = state->chunk;
  *number = 0;
  if (!chunk)
    return TK_OK;
  if (state->next_row == state->batch_end)
    TK_TRY(score_predict_batch(cx, state));
  size_t at = state->next_row++;
  tk_chunk_row(chunk, at, state->passed, row);
  tk_value *carried = row + state->passed;
  for (int i = 0; i < PREDICT_CARRIED; i++)
    carried[i] = tk_null();
  if (state->fit_places.label >= 0)
    carried[PREDICT_LABEL] = tk_chunk_value(chunk, state->fit_places.label, at);
  if (state->outcomes[at - state->batch_start] == PREDICT_SCORED)
    carry_scored_row(state, carried);
  else if (state->outcomes[at - state->batch_start] == PREDICT_INVALID)
    TK_TRY(carry_predict_error(cx, state, at, carried));
  *number = chunk->first_row + (int64_t)at + 1;
  if (state->next_row == chunk->count)
    state->chunk = NULL;
  return TK_OK;
}

static tk_status name_unseen_inputs(tk_context *cx, const tk_predictor *predictor, tk_value inputs,
                                    tk_buffer *out, tk_value *names) {
  if (inputs.type == TK_NULL)
    return TK_OK;
  for (size_t i = 0; i < inputs.text.size / sizeof(uint32_t); i++) {
    tk_value name;
    TK_TRY(tk_predictor_input_name(cx, predictor, ((const tk_u32 *)inputs.text.bytes)[i], &name));
    TK_TRY(tk_buffer_append_string(cx, out, i ? "," : "["));
    TK_TRY(tk_json_append_value(cx, out, name));
  }
  TK_TRY(tk_buffer_append_string(cx, out, "]"));
  *names = tk_string(tk_buffer_text(out));
  return TK_OK;
}

static tk_status predict_compute(const tsql_stream *stream, int answer, const tk_value *row,
                                 tk_buffer *scratch, tk_value *value) {
  predict_state *state = stream->state;
  const tk_value *carried = row + state->passed;
  tk_value margins = carried[PREDICT_MARGINS];
  if (answer == PREDICT_READ_LABEL)
    return carried[PREDICT_LABEL].type == TK_NULL
               ? TK_OK
               : tk_read_model_label(stream->cx, &state->labels, &state->predictor,
                                     &carried[PREDICT_LABEL], value, &(int64_t){0});
  if (margins.type == TK_NULL)
    return TK_OK;
  if (margins.type == TK_STRING)
    return TK_FAIL(stream->cx, "%.*s", (int)margins.text.size, margins.text.bytes);
  if (answer == PREDICT_UNSEEN_NAMES)
    return name_unseen_inputs(stream->cx, &state->predictor, carried[PREDICT_UNSEEN], scratch,
                              value);
  tk_text values = carried[PREDICT_VALUES].text;
  tk_scored_row scored = {{values.size / sizeof(double), NULL, (const tk_f64 *)values.bytes},
                          (const tk_f64 *)margins.text.bytes};
  if (carried[PREDICT_POSITIONS].type != TK_NULL)
    scored.features.positions = (const tk_u32 *)carried[PREDICT_POSITIONS].text.bytes;
  return tk_predictor_answer(stream->cx, &state->predictor, (tk_answer)answer, &scored, scratch,
                             value);
}

static int predict_filtered_pick(const tsql_stream *stream, int at) {
  return at < ((const predict_state *)stream->state)->passed ? at : -1;
}

static void predict_release(tk_context *cx, void *sink) {
  predict_state *state = sink;
  tk_predictor_close(cx, &state->predictor);
  tsql_fit_places_free(&state->fit_places);
  tk_array_free(cx, &state->named_places);
  tk_array_free(cx, &state->values);
  tk_array_free(cx, &state->unseen);
  tk_label_reader_free(cx, &state->labels);
  tsql_kept_value_free(&state->model);
}

const tsql_table_kind tsql_tpredict = {
    .name = "tpredict",
    .options = TSQL_OPTIONS(TK_OPTION("model")),
    .arguments = 2,
    .state_size = sizeof(predict_state),
    .open = predict_open,
    .declare = predict_declare,
    .add = predict_add,
    .next = predict_next,
    .compute = predict_compute,
    .filtered_pick = predict_filtered_pick,
    .order_need = TSQL_ORDER_OF_RESULTS,
    .release = predict_release,
};

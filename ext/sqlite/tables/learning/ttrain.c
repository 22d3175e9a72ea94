/* ttrain: a model of a source, as a table of one row. */
#include "../../../kernel/training/train.h"
#include "fitting.h"

enum {
  TRAIN_MODEL_AT,
  TRAIN_ROWS_AT,
  TRAIN_ITERATIONS_AT,
  TRAIN_LOSS_AT,
  TRAIN_CV_LOSS_AT,
  TRAIN_WIDTH
};

typedef struct train_state {
  tk_training_options options;
  tk_spec spec;
  tk_buffer expanded; /* This is the spec's text, without its star. */
  tsql_star star;
  tsql_replay replay;
  tk_trained trained;
  bool given;
} train_state;

static tk_status train_open(tsql_stream *stream) {
  train_state *state = stream->state;
  tk_value spec = tk_options_value(stream->options, "spec");
  stream->width = TRAIN_WIDTH;
  if (spec.type != TK_STRING)
    return TK_FAIL(stream->cx, "expected a spec such as 'price label, *', not %s",
                   tk_quote(spec).text);
  TK_TRY(tk_training_spec_parse(stream->cx, spec.text, &state->spec));
  return tk_training_options_read(stream->cx, tk_options_value(stream->options, "options"),
                                  state->spec.has_star, &state->options);
}

static tk_status train_declare(tsql_table *table, const tsql_stream *stream) {
  static const char *const columns[TRAIN_WIDTH][2] = {{"model", "BLOB"},
                                                      {"rows", "INTEGER"},
                                                      {"iterations", "INTEGER"},
                                                      {"loss", "REAL"},
                                                      {"cv_loss", "REAL"}};
  (void)stream;
  for (int i = 0; i < TRAIN_WIDTH; i++)
    TK_TRY(tsql_declare(table, tk_text_of(columns[i][0]), columns[i][1], TSQL_FROM_ROW, i));
  return tsql_declare_arguments(table);
}

/* Picks a column for each item of the spec, once its star is written out, and then those that the
 * options name. The star leaves out the weight and the group, but a time may well tell something.
 */
static tk_status pick_training_columns(tsql_stream *stream, train_state *state) {
  tk_context *cx = stream->cx;
  int named[TK_OPTION_COLUMNS];
  for (int i = 0; i < TK_OPTION_COLUMNS; i++) {
    tk_value name = state->options.columns[i];
    named[i] = -1;
    tk_status status = name.type == TK_NULL
                           ? TK_OK
                           : tsql_source_match(cx, &stream->source, name.text, true, &named[i]);
    TK_TRY(TK_AT(cx, status, "%s", tk_option_column_names[i]));
  }
  bool classes = state->options.problem == TK_CLASSIFICATION;
  state->star = (tsql_star){.left_out = {named[TK_WEIGHT_COLUMN], named[TK_GROUP_COLUMN]},
                            .label_purpose = classes ? TK_LABEL_CLASSES : TK_LABEL_TRAINED};
  TK_TRY(tsql_expand_spec(stream, &state->spec, &state->star, &state->expanded));
  tk_spec_free(cx, &state->spec);
  state->spec = (tk_spec){0};
  TK_TRY(tk_spec_parse(cx, tk_buffer_text(&state->expanded), &state->spec));
  TK_TRY(tsql_pick_spec_columns(stream, &state->spec, false));
  for (int i = 0; i < TK_OPTION_COLUMNS; i++)
    if (named[i] >= 0)
      TK_TRY(tsql_source_pick(&stream->source, named[i]));
  return TK_OK;
}

static tk_status scan_training_source(void *user, tk_sink add, void *state) {
  const tsql_stream *stream = user;
  train_state *train = stream->state;
  return tsql_scan_data(stream, &train->star, &train->replay, add, state);
}

static tk_status train_run(tsql_stream *stream) {
  train_state *state = stream->state;
  tk_fitter_options fitting = {.tokenizers = tsql_tokenizers(), .workers = stream->workers};
  bool has_star = state->spec.has_star;
  TK_TRY(pick_training_columns(stream, state));
  fitting.needs_record = has_star && tsql_inputs_are_reordered(&stream->source, &state->spec);
  return tk_train(stream->cx, &state->spec, &state->options, &fitting,
                  (tk_training_source){scan_training_source, stream}, &state->trained);
}

static tk_status train_end(tk_context *cx, void *sink) {
  (void)cx;
  ((train_state *)sink)->given = false;
  return TK_OK;
}

static tk_status train_next(tk_context *cx, void *sink, tk_value *row, int64_t *number) {
  train_state *state = sink;
  const tk_trained *trained = &state->trained;
  (void)cx;
  row[TRAIN_MODEL_AT] = tk_blob(tk_buffer_text(&trained->model));
  row[TRAIN_ROWS_AT] = tk_integer(trained->rows);
  row[TRAIN_ITERATIONS_AT] = tk_integer(trained->iterations);
  row[TRAIN_LOSS_AT] = tk_real(trained->loss);
  row[TRAIN_CV_LOSS_AT] = isnan(trained->cv_loss) ? tk_null() : tk_real(trained->cv_loss);
  *number = !state->given;
  state->given = true;
  return TK_OK;
}

static void train_release(tk_context *cx, void *sink) {
  train_state *state = sink;
  tk_options_free(cx, &state->options.given);
  tk_spec_free(cx, &state->spec);
  tsql_replay_free(cx, &state->replay);
  tk_buffer_free(cx, &state->expanded);
  tk_buffer_free(cx, &state->trained.model);
}

const tsql_table_kind tsql_ttrain = {
    .name = "ttrain",
    .options = TSQL_OPTIONS(TK_OPTION("spec"), TK_OPTION("options")),
    .arguments = 3,
    .called_only = true,
    .state_size = sizeof(train_state),
    .open = train_open,
    .declare = train_declare,
    .run = train_run,
    .end = train_end,
    .next = train_next,
    .blocking = true,
    .release = train_release,
};

/* tevaluate and timportance: two reports on a model, each from one pass over a labeled source. */
#include "../../../kernel/training/judging/judge.h"
#include "fitting.h"

typedef struct report_state {
  const tk_report_kind *kind;
  void *report; /* It is the kind's state. */
  tsql_fit_places places;
  tk_row_store *rows;
  tk_judge judge;
} report_state;

static tk_status open_report(tsql_stream *stream, const tk_report_kind *kind) {
  report_state *state = stream->state;
  tk_judge *judge = &state->judge;
  tsql_kept_value model = {0}; /* The called form borrows its argument. */
  stream->width = kind->width;
  state->kind = kind;
  TK_TRY(tsql_read_blob_option(stream, "model", "a model from tensor_model or ttrain", &model));
  TK_TRY(tk_judge_open(stream->cx, judge, model.value.text, tsql_tokenizers()));
  /* To tpredict the label is optional, so its absence is made an error here. */
  TK_TRY(tsql_source_match(stream->cx, &stream->source, judge->predictor.encoder.label.name, true,
                           &(int){0}));
  TK_TRY(tsql_pick_fit_columns(stream, &judge->predictor.encoder, &state->places));
  judge->workers = stream->workers;
  judge->input_places = state->places.inputs;
  judge->label_place = state->places.label;
  state->report = tk_new(stream->cx, kind->state_size);
  if (!state->report)
    return TK_NO_MEMORY;
  TK_TRY(kind->start(stream->cx, state->report, judge));
  return tk_row_store_new(stream->cx, kind->width, &state->rows);
}

static void release_report_work(tk_context *cx, report_state *state) {
  if (state->report)
    state->kind->release(cx, state->report);
  tk_delete(cx, state->report);
  state->report = NULL;
}

static tk_status report_run(tsql_stream *stream) {
  report_state *state = stream->state;
  TK_TRY(tsql_scan(stream, &stream->source, state->kind->add, state->report));
  TK_TRY(tk_judge_check_labels(stream->cx, &state->judge));
  TK_TRY(state->kind->finish(stream->cx, state->report, state->rows));
  release_report_work(stream->cx, state);
  return TK_OK;
}

static tk_status report_end(tk_context *cx, void *state) {
  (void)cx;
  tk_row_store_rewind(((report_state *)state)->rows);
  return TK_OK;
}

static tk_status report_next(tk_context *cx, void *state, tk_value *row, int64_t *number) {
  return tk_row_store_next(cx, ((report_state *)state)->rows, row, number);
}

static void report_release(tk_context *cx, void *user) {
  report_state *state = user;
  release_report_work(cx, state);
  tk_row_store_free(cx, state->rows);
  tsql_fit_places_free(&state->places);
  tk_judge_close(cx, &state->judge);
}

static tk_status evaluate_open(tsql_stream *stream) {
  return open_report(stream, &tk_evaluation_report);
}

static tk_status evaluate_declare(tsql_table *table, const tsql_stream *stream) {
  (void)stream;
  TK_TRY(tsql_declare(table, tk_text_of("metric"), "TEXT", TSQL_FROM_ROW, 0));
  TK_TRY(tsql_declare(table, tk_text_of("class"), NULL, TSQL_FROM_ROW, 1));
  TK_TRY(tsql_declare(table, tk_text_of("value"), NULL, TSQL_FROM_ROW, 2));
  TK_TRY(tsql_declare(table, tk_text_of("baseline"), "REAL", TSQL_FROM_ROW, 3));
  return tsql_declare_arguments(table);
}

static tk_status importance_open(tsql_stream *stream) {
  return open_report(stream, &tk_importance_report);
}

static tk_status importance_declare(tsql_table *table, const tsql_stream *stream) {
  (void)stream;
  TK_TRY(tsql_declare(table, tk_text_of("name"), "TEXT", TSQL_FROM_ROW, 0));
  TK_TRY(tsql_declare(table, tk_text_of("importance"), "REAL", TSQL_FROM_ROW, 1));
  return tsql_declare_arguments(table);
}

#define REPORT_TABLE(table_name, prefix)                                                           \
  {                                                                                                \
    .name = (table_name), .options = TSQL_OPTIONS(TK_OPTION("model")), .arguments = 2,             \
    .called_only = true, .state_size = sizeof(report_state), .open = prefix##_open,                \
    .declare = prefix##_declare, .run = report_run, .end = report_end, .next = report_next,        \
    .blocking = true, .release = report_release,                                                   \
  }

const tsql_table_kind tsql_tevaluate = REPORT_TABLE("tevaluate", evaluate);
const tsql_table_kind tsql_timportance = REPORT_TABLE("timportance", importance);

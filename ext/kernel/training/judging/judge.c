/* Reads labeled rows, and gives a verdict on each: see judge.h. */
#include "judge.h"

#include "../../features/kind.h"

enum { MOST_JUDGED_BYTES = 4 << 20 };

/* A classifier whose link gives only a class or a score gets the link that gives probabilities. */
static void link_to_probabilities(tk_judge *judge) {
  tk_model_header *header = &judge->predictor.model.header;
  judge->gives_probabilities = header->link == TK_LINK_LOGISTIC ||
                               header->link == TK_LINK_SOFTMAX || header->link == TK_LINK_ARGMAX;
  if (header->link != TK_LINK_LOGISTIC) {
    header->link = header->outputs > 1 ? TK_LINK_SOFTMAX : TK_LINK_LOGISTIC;
    header->scale = 1;
  }
}

tk_status tk_judge_open(tk_context *cx, tk_judge *judge, tk_text model, tk_tokenizers tokenizers) {
  tk_predictor *predictor = &judge->predictor;
  TK_TRY(tk_predictor_open(cx, predictor, model, tokenizers));
  TK_TRY(tk_model_verify(cx, model));
  if (!predictor->has_fit || !predictor->encoder.label.kind)
    return TK_FAIL(cx,
                   "the model %s, so nothing says which column is the right answer; give "
                   "tensor_model a fit whose spec has a label",
                   predictor->has_fit ? "has a fit without a label" : "has no fit");
  if (tk_judge_classes(judge) > 0)
    link_to_probabilities(judge);
  else if (tk_prediction_size(&predictor->model) > 1)
    return TK_FAIL(cx, "the model predicts %zu numbers for each row, but a label is one",
                   tk_prediction_size(&predictor->model));
  return tk_array_grow(cx, &judge->values, predictor->input_count * sizeof(tk_value));
}

void tk_judge_close(tk_context *cx, tk_judge *judge) {
  tk_predictor_close(cx, &judge->predictor);
  tk_label_reader_free(cx, &judge->labels);
  tk_array_free(cx, &judge->values);
  tk_array_free(cx, &judge->cases);
  tk_buffer_free(cx, &judge->prediction);
}

static tk_status read_judged_label(tk_context *cx, tk_judge *judge, tk_value written,
                                   tk_value *label, double *truth) {
  int64_t class_number;
  TK_TRY(
      tk_read_model_label(cx, &judge->labels, &judge->predictor, &written, label, &class_number));
  if (label->type == TK_NULL)
    return TK_OK;
  judge->rows++;
  if (label->type == TK_BLOB)
    return TK_FAIL(cx, "a label is a number or a category, not %s", tk_quote(written).text);
  if (tk_judge_classes(judge) > 0) {
    *truth = (double)class_number;
    if (class_number < 0 && judge->unknown_rows++ == 0)
      judge->first_unknown = tk_quote(*label);
    return TK_OK;
  }
  if (label->type == TK_STRING || !isfinite(tk_number_real(*label)))
    return TK_FAIL(cx, "the model is a regression, whose label is a finite number, not %s",
                   tk_quote(written).text);
  *truth = tk_number_real(*label);
  return TK_OK;
}

tk_status tk_judge_read_row(tk_context *cx, tk_judge *judge, const tk_chunk *chunk, tk_place *place,
                            tk_value *label, double *truth) {
  place->column = judge->label_place;
  TK_TRY(
      read_judged_label(cx, judge, tk_chunk_value(chunk, place->column, place->row), label, truth));
  place->column = -1; /* The predictor names the column itself. */
  if (label->type == TK_NULL)
    return tk_tick(cx, 16);
  tk_value *values = judge->values.data;
  for (size_t i = 0; i < judge->predictor.input_count; i++)
    values[i] = tk_chunk_value(chunk, judge->input_places[i], place->row);
  return tk_predictor_add_values(cx, &judge->predictor, values);
}

tk_status tk_judge_check_labels(tk_context *cx, const tk_judge *judge) {
  tk_value first, second;
  if (judge->rows == 0 || judge->unknown_rows < judge->rows)
    return TK_OK;
  TK_TRY(tk_model_class(cx, &judge->predictor.model, 0, &first));
  TK_TRY(tk_model_class(cx, &judge->predictor.model, 1, &second));
  return TK_FAIL(cx,
                 "column %s has none of the model's classes: it has %s, and the model has %s%s%s%s",
                 tk_quote_text(judge->predictor.encoder.label.name).text, judge->first_unknown.text,
                 tk_quote(first).text, tk_judge_classes(judge) > 2 ? ", " : " and ",
                 tk_quote(second).text, tk_judge_classes(judge) > 2 ? " and more" : "");
}

tk_status tk_judge_add_case(tk_context *cx, tk_judge *judge, tk_case added,
                            tk_verdict_visitor visit, void *user) {
  const tk_feature_batch *batch = &judge->predictor.batch;
  TK_TRY(tk_array_grow(cx, &judge->cases, batch->count * sizeof added));
  ((tk_case *)judge->cases.data)[batch->count - 1] = added;
  size_t margins = batch->count * judge->predictor.model.header.outputs * sizeof(double);
  size_t bytes = batch->values.size + batch->positions.size + 2 * margins;
  bool full = batch->count == TK_CHUNK_ROWS ||
              bytes > tk_min_size(cx->memory_limit / 16, MOST_JUDGED_BYTES);
  return full ? tk_judge_flush(cx, judge, visit, user) : TK_OK;
}

/* The probabilities of a model that takes each class against the rest need not sum to 1. */
static double chance_of_class(const double *probabilities, size_t outputs, double truth) {
  double sum = 0;
  if (truth < 0)
    return 0;
  if (outputs == 1)
    return truth > 0 ? probabilities[0] : 1 - probabilities[0];
  for (size_t i = 0; i < outputs; i++)
    sum += probabilities[i];
  return sum > 0 ? probabilities[(size_t)truth] / sum : 0;
}

static tk_status reach_verdict(tk_context *cx, tk_judge *judge, const double *margins, double truth,
                               tk_verdict *verdict) {
  tk_predictor *predictor = &judge->predictor;
  size_t outputs = predictor->model.header.outputs;
  TK_TRY(tk_predictor_answer(cx, predictor, TK_ANSWER_PREDICTION,
                             &(tk_scored_row){.margins = margins}, &judge->prediction,
                             &(tk_value){TK_NULL, {0}}));
  const double *numbers = predictor->prediction.data;
  *verdict = (tk_verdict){.prediction = numbers[0]};
  if (tk_judge_classes(judge) == 0)
    return isfinite(numbers[0]) ? TK_OK : TK_FAIL(cx, "a prediction is not finite");
  verdict->prediction = chance_of_class(numbers, outputs, 1);
  verdict->chance = chance_of_class(numbers, outputs, truth);
  verdict->likeliest = tk_likeliest_position(&predictor->model, margins);
  return TK_OK;
}

tk_status tk_judge_flush(tk_context *cx, tk_judge *judge, tk_verdict_visitor visit, void *user) {
  tk_predictor *predictor = &judge->predictor;
  size_t outputs = predictor->model.header.outputs;
  if (predictor->batch.count == 0)
    return TK_OK;
  TK_TRY(
      tk_scorer_run(cx, &predictor->scorer, &predictor->model, &predictor->batch, judge->workers));
  for (size_t row = 0; row < predictor->batch.count; row++) {
    tk_case judged = ((const tk_case *)judge->cases.data)[row];
    tk_verdict verdict;
    judge->last_tag = judged.tag;
    TK_TRY(reach_verdict(cx, judge, (const double *)predictor->scorer.margins.data + row * outputs,
                         judged.truth, &verdict));
    TK_TRY(visit(cx, user, judged, &verdict));
    TK_TRY(tk_tick(cx, 32 * outputs));
  }
  tk_feature_batch_cut(&predictor->batch, 0);
  return TK_OK;
}

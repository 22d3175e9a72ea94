/* A model's metrics on a source, each beside what the best constant answer scores. They are
 * tmetric's own, and the counts of each class give the rest. */
#include "../../analyzers/moments.h"
#include "../../base/total.h"
#include "../../keys/tally.h"
#include "../metrics.h"
#include "judge.h"

/* A regression has the first three, and a classifier the others as far as they apply. */
static const char *const evaluated_names[] = {"rmse", "mae", "r2", "logloss", "auc"};
enum { EVALUATED_RMSE, EVALUATED_MAE, EVALUATED_R2, EVALUATED_LOGLOSS, EVALUATED_AUC, EVALUATED };

typedef struct class_outcomes {
  int64_t support, predicted, right;
} class_outcomes;

typedef struct evaluation {
  tk_judge *judge;
  tk_metric_tally *metrics[EVALUATED];
  tk_array outcomes; /* It holds the class_outcomes of each of the model's classes. */
  tk_tally labels;   /* It counts a regression's labels, or the classes that the model lacks. */
  tk_moments moments;

  tk_row_store *rows;
  int64_t row_count;
  /* These are found by a walk over the labels. */
  int64_t walked, most_support;
  tk_exact deviations;
  tk_total entropy;
} evaluation;

static tk_status start_evaluation(tk_context *cx, void *state, tk_judge *judge) {
  evaluation *e = state;
  e->judge = judge;
  for (int i = 0; i < EVALUATED; i++)
    TK_TRY(tk_metric_new(cx, tk_string(tk_text_of(evaluated_names[i])), &e->metrics[i]));
  return tk_array_resize(cx, &e->outcomes, tk_judge_classes(e->judge), sizeof(class_outcomes));
}

static tk_status evaluate_case(tk_context *cx, void *user, tk_case judged,
                               const tk_verdict *verdict) {
  evaluation *e = user;
  size_t classes = tk_judge_classes(e->judge);
  tk_value prediction = tk_real(verdict->prediction);
  if (classes == 0) {
    for (int i = EVALUATED_RMSE; i <= EVALUATED_R2; i++)
      TK_TRY(tk_metric_add(cx, e->metrics[i], tk_real(judged.truth), prediction));
    return TK_OK;
  }
  class_outcomes *outcomes = e->outcomes.data;
  outcomes[verdict->likeliest].predicted++;
  if (judged.truth >= 0) {
    outcomes[(size_t)judged.truth].support++;
    outcomes[(size_t)judged.truth].right += (size_t)judged.truth == verdict->likeliest;
  }
  if (classes == 2)
    TK_TRY(tk_metric_add(cx, e->metrics[EVALUATED_AUC], tk_integer(judged.truth == 1), prediction));
  if (!e->judge->gives_probabilities)
    return TK_OK;
  return tk_metric_add(cx, e->metrics[EVALUATED_LOGLOSS], tk_integer(1), tk_real(verdict->chance));
}

static tk_status count_evaluated_label(tk_context *cx, evaluation *e, tk_value label,
                                       double truth) {
  /* The batch and the tally of auc need memory too. */
  static const tk_tally_kind kind = {sizeof(int64_t), tk_merge_counts, .sharers = 2};
  if (tk_judge_classes(e->judge) == 0)
    tk_moments_add(&e->moments, label = tk_real(truth));
  else if (truth >= 0)
    return TK_OK;
  TK_TRY(tk_key_add_value(cx, &e->labels.batch, &label, true));
  return tk_tally_add(cx, &e->labels, &kind, &(int64_t){1});
}

static tk_status add_evaluated_chunk(tk_context *cx, void *state, const tk_chunk *chunk,
                                     tk_place *place) {
  evaluation *e = state;
  tk_status status = TK_OK;
  for (place->row = 0; status == TK_OK && place->row < chunk->count; place->row++) {
    tk_value label;
    tk_case row = {.tag = (int64_t)place->row};
    TK_TRY(tk_judge_read_row(cx, e->judge, chunk, place, &label, &row.truth));
    if (label.type == TK_NULL)
      continue;
    TK_TRY(count_evaluated_label(cx, e, label, row.truth));
    status = tk_judge_add_case(cx, e->judge, row, evaluate_case, e);
  }
  /* No case outlasts its chunk, so that an error can name its row. */
  if (status == TK_OK)
    status = tk_judge_flush(cx, e->judge, evaluate_case, e);
  *place = (tk_place){tk_min_size((size_t)e->judge->last_tag, chunk->count - 1), -1};
  return status;
}

static tk_value real_or_null(double real) {
  return isnan(real) ? tk_null() : tk_real(real);
}

static tk_status report_metric(tk_context *cx, evaluation *e, const char *metric, tk_value class,
                               tk_value value, double baseline) {
  tk_value row[] = {tk_string(tk_text_of(metric)), class, value,
                    value.type == TK_NULL ? tk_null() : real_or_null(baseline)};
  TK_TRY(tk_tick(cx, 64));
  return tk_row_store_add(cx, e->rows, row, ++e->row_count);
}

static tk_status report_tallied_metric(tk_context *cx, evaluation *e, int metric, double baseline) {
  double value;
  TK_TRY(tk_metric_finish(cx, e->metrics[metric], &value));
  return report_metric(cx, e, evaluated_names[metric], tk_null(), real_or_null(value), baseline);
}

/* The distances from the median sum to the upper half of the labels less the lower half. */
static tk_status add_label_deviations(tk_context *cx, void *user, tk_text key,
                                      const void *payload) {
  evaluation *e = user;
  int64_t half = e->judge->rows / 2, upper_start = e->judge->rows - half;
  int64_t start = e->walked, end = e->walked += *(const int64_t *)payload;
  int64_t lower = (end < half ? end : half) - (start < half ? start : half);
  int64_t upper =
      (end > upper_start ? end : upper_start) - (start > upper_start ? start : upper_start);
  tk_value label = tk_key_take_value(&key, true, NULL);
  tk_exact_add_product(&e->deviations, tk_term_of(&label), tk_term_of_integer(upper - lower));
  return tk_tick(cx, 32);
}

static tk_status report_regression(tk_context *cx, evaluation *e) {
  double variance = tk_moments_variance(&e->moments);
  TK_TRY(tk_tally_each(cx, &e->labels, true, add_label_deviations, e));
  double deviations = tk_leading_real(tk_exact_leading(&e->deviations));
  TK_TRY(report_tallied_metric(cx, e, EVALUATED_RMSE, sqrt(variance)));
  TK_TRY(report_tallied_metric(cx, e, EVALUATED_MAE, deviations / (double)e->judge->rows));
  return report_tallied_metric(cx, e, EVALUATED_R2, variance == 0);
}

static tk_status weigh_class(tk_context *cx, void *user, tk_text key, const void *payload) {
  evaluation *e = user;
  int64_t support = *(const int64_t *)payload;
  double share = (double)support / (double)e->judge->rows;
  e->most_support = support > e->most_support ? support : e->most_support;
  if (support > 0)
    tk_total_add(&e->entropy, tk_real(-share * log(share)));
  return tk_tick(cx, key.size + 32);
}

/* As in scikit-learn, a share of nothing is 0. */
static double share_or_zero(int64_t part, int64_t whole) {
  return whole > 0 ? (double)part / (double)whole : 0;
}

/* For these the best constant answer is the class itself. */
static tk_status report_class(tk_context *cx, evaluation *e, tk_value class, class_outcomes seen) {
  int64_t rows = e->judge->rows;
  TK_TRY(report_metric(cx, e, "support", class, tk_integer(seen.support), NAN));
  TK_TRY(report_metric(cx, e, "precision", class,
                       tk_real(share_or_zero(seen.right, seen.predicted)),
                       share_or_zero(seen.support, rows)));
  TK_TRY(report_metric(cx, e, "recall", class, tk_real(share_or_zero(seen.right, seen.support)),
                       seen.support > 0));
  return report_metric(cx, e, "f1", class,
                       tk_real(share_or_zero(2 * seen.right, seen.support + seen.predicted)),
                       share_or_zero(2 * seen.support, seen.support + rows));
}

static tk_status report_unknown_class(tk_context *cx, void *user, tk_text key,
                                      const void *payload) {
  return report_class(cx, user, tk_key_take_value(&key, true, NULL),
                      (class_outcomes){.support = *(const int64_t *)payload});
}

static tk_status report_classifier(tk_context *cx, evaluation *e) {
  const class_outcomes *outcomes = e->outcomes.data;
  size_t classes = tk_judge_classes(e->judge);
  double rows = (double)e->judge->rows;
  int64_t right = 0;
  for (size_t i = 0; i < classes; i++) {
    right += outcomes[i].right;
    TK_TRY(weigh_class(cx, e, tk_text_of(""), &outcomes[i].support));
  }
  TK_TRY(tk_tally_each(cx, &e->labels, true, weigh_class, e));
  TK_TRY(report_metric(cx, e, "accuracy", tk_null(), real_or_null((double)right / rows),
                       (double)e->most_support / rows));
  TK_TRY(report_tallied_metric(cx, e, EVALUATED_LOGLOSS, tk_total_quotient(&e->entropy, 1)));
  if (classes == 2)
    TK_TRY(report_tallied_metric(cx, e, EVALUATED_AUC, 0.5));
  for (size_t i = 0; i < classes; i++) {
    tk_value class;
    TK_TRY(tk_model_class(cx, &e->judge->predictor.model, i, &class));
    TK_TRY(report_class(cx, e, class, outcomes[i]));
  }
  return tk_tally_each(cx, &e->labels, true, report_unknown_class, e);
}

static tk_status finish_evaluation(tk_context *cx, void *state, tk_row_store *rows) {
  evaluation *e = state;
  e->rows = rows;
  TK_TRY(report_metric(cx, e, "rows", tk_null(), tk_integer(e->judge->rows), NAN));
  return tk_judge_classes(e->judge) > 0 ? report_classifier(cx, e) : report_regression(cx, e);
}

static void release_evaluation(tk_context *cx, void *state) {
  evaluation *e = state;
  for (int i = 0; i < EVALUATED; i++)
    tk_metric_free(cx, e->metrics[i]);
  tk_array_free(cx, &e->outcomes);
  tk_tally_free(cx, &e->labels);
}

const tk_report_kind tk_evaluation_report = {.width = 4,
                                             .state_size = sizeof(evaluation),
                                             .start = start_evaluation,
                                             .add = add_evaluated_chunk,
                                             .finish = finish_evaluation,
                                             .release = release_evaluation};

/* Most metrics are a mean of one term for each row. The two that judge a ranking need the rows in
 * the order of their predictions, and count each distinct one's classes in a key table, which
 * spills. */
#include "metrics.h"

#include <float.h>

#include "../analyzers/moments.h"
#include "../base/total.h"
#include "../keys/tally.h"
#include "accuracy.h"

/* From METRIC_LOGLOSS on, y is 0 or 1. */
typedef enum {
  METRIC_RMSE,
  METRIC_MAE,
  METRIC_R2,
  METRIC_ACCURACY,
  METRIC_LOGLOSS,
  METRIC_AUC,
  METRIC_AVERAGE_PRECISION
} metric_kind;

static const char *const metric_names[] = {
    "rmse", "mae", "r2", "accuracy", "logloss", "auc", "average_precision", NULL};

typedef struct class_counts {
  int64_t of[2];
} class_counts;

struct tk_metric_tally {
  metric_kind kind;
  tk_total terms;
  tk_moments labels; /* for r2 */
  tk_tally predictions;
  tk_accuracy accuracy;
};

static void merge_class_counts(void *payload, const void *later) {
  class_counts *counts = payload;
  counts->of[0] += ((const class_counts *)later)->of[0];
  counts->of[1] += ((const class_counts *)later)->of[1];
}

tk_status tk_metric_new(tk_context *cx, tk_value name, tk_metric_tally **metric) {
  int kind = 0;
  *metric = NULL;
  TK_TRY(tk_option_word(cx, "name", name.type == TK_NULL ? tk_string(tk_text_of("")) : name,
                        metric_names, &kind));
  tk_metric_tally *made = *metric = tk_new(cx, sizeof *made);
  if (!made)
    return TK_NO_MEMORY;
  made->kind = (metric_kind)kind;
  return TK_OK;
}

void tk_metric_free(tk_context *cx, tk_metric_tally *metric) {
  if (!metric)
    return;
  tk_tally_free(cx, &metric->predictions);
  tk_accuracy_free(cx, &metric->accuracy);
  tk_delete(cx, metric);
}

double tk_log_loss(double chance) {
  return -log(fmin(fmax(chance, DBL_EPSILON), 1 - DBL_EPSILON));
}

static tk_status add_binary_row(tk_context *cx, tk_metric_tally *metric, bool positive,
                                tk_value prediction) {
  if (metric->kind != METRIC_LOGLOSS) {
    static const tk_tally_kind kind = {sizeof(class_counts), merge_class_counts,
                                       .descending = true};
    TK_TRY(tk_key_add_value(cx, &metric->predictions.batch, &prediction, true));
    return tk_tally_add(cx, &metric->predictions, &kind, &(class_counts){{!positive, positive}});
  }
  double p = tk_number_real(prediction);
  if (p < 0 || p > 1)
    return TK_FAIL(cx, "logloss takes a probability, not %s", tk_quote(prediction).text);
  tk_total_add(&metric->terms, tk_real(tk_log_loss(positive ? p : 1 - p)));
  return TK_OK;
}

static tk_status fail_for_class_label(tk_context *cx, const tk_metric_tally *metric, tk_value y) {
  return TK_FAIL(cx,
                 "%s takes a y of 0 or 1, not %s; compare it with the second class, as in "
                 "y = 'yes'",
                 metric_names[metric->kind], tk_quote(y).text);
}

tk_status tk_metric_add(tk_context *cx, tk_metric_tally *metric, tk_value y, tk_value prediction) {
  bool binary = metric->kind >= METRIC_LOGLOSS;
  tk_value truth, guess;
  if (metric->kind == METRIC_ACCURACY)
    return tk_accuracy_add(cx, &metric->accuracy, y, prediction);
  tk_status status = tk_read_data_number(cx, y, &truth);
  if (status != TK_OK)
    return binary ? fail_for_class_label(cx, metric, y) : TK_AT(cx, status, "y");
  status = tk_read_data_number(cx, prediction, &guess);
  TK_TRY(TK_AT(cx, status, "prediction"));
  if (truth.type == TK_NULL || guess.type == TK_NULL)
    return TK_OK;
  double real = tk_number_real(truth), error = real - tk_number_real(guess);
  if (binary)
    return real == 0 || real == 1 ? add_binary_row(cx, metric, real == 1, guess)
                                  : fail_for_class_label(cx, metric, y);
  if (isinf(real) || isinf(tk_number_real(guess)))
    return TK_FAIL(cx, "%s takes finite numbers, not %s", metric_names[metric->kind],
                   tk_quote(isinf(real) ? truth : guess).text);
  if (metric->kind == METRIC_R2)
    tk_moments_add(&metric->labels, truth);
  tk_total_add(&metric->terms, tk_real(metric->kind == METRIC_MAE ? fabs(error) : error * error));
  return TK_OK;
}

typedef struct ranking_walk {
  tk_metric_tally *metric;
  double negatives, positives;
} ranking_walk;

/* From the highest prediction down. For auc each negative row counts the positive ones above it,
 * and half of those that tie; for average precision each positive one counts the precision so far.
 */
static tk_status judge_prediction(tk_context *cx, void *user, tk_text key, const void *payload) {
  ranking_walk *walk = user;
  const class_counts *counts = payload;
  double negative = (double)counts->of[0], positive = (double)counts->of[1];
  walk->negatives += negative;
  walk->positives += positive;
  double term = walk->metric->kind == METRIC_AUC
                    ? negative * (walk->positives - positive / 2)
                    : positive * walk->positives / (walk->positives + walk->negatives);
  tk_total_add(&walk->metric->terms, tk_real(term));
  return tk_tick(cx, key.size);
}

static tk_status judge_ranking(tk_context *cx, tk_metric_tally *metric, double *result) {
  ranking_walk walk = {.metric = metric};
  bool auc = metric->kind == METRIC_AUC;
  TK_TRY(tk_tally_each(cx, &metric->predictions, true, judge_prediction, &walk));
  double most = auc ? walk.positives * walk.negatives : walk.positives;
  if (most > 0)
    *result = tk_total_quotient(&metric->terms, most);
  else if (!auc && walk.negatives > 0)
    *result = 0;
  return TK_OK;
}

/* For a constant y, scikit-learn gives 1 if the predictions are perfect and otherwise 0. */
static double r2_of(const tk_metric_tally *metric, double mean_square) {
  double variance = tk_moments_variance(&metric->labels);
  if (metric->terms.count < 2)
    return NAN;
  return variance > 0 ? 1 - mean_square / variance : mean_square == 0;
}

tk_status tk_metric_finish(tk_context *cx, tk_metric_tally *metric, double *result) {
  *result = NAN;
  if (metric->kind == METRIC_ACCURACY)
    return tk_accuracy_finish(cx, &metric->accuracy, result);
  if (metric->kind > METRIC_LOGLOSS)
    return judge_ranking(cx, metric, result);
  if (metric->terms.count == 0)
    return TK_OK;
  double mean = tk_total_quotient(&metric->terms, (double)metric->terms.count);
  *result = metric->kind == METRIC_RMSE ? sqrt(mean)
            : metric->kind == METRIC_R2 ? r2_of(metric, mean)
                                        : mean;
  return TK_OK;
}

/* Each loss has two forms. That for one row keeps every digit, as Newton's method needs. That for
 * many rows gives only the derivatives, in loops that can be vectorized. */
#include "objective.h"

#include "../base/vector.h"
#include "../features/numeric.h"
#include "exponential.h"

/* This and the next keep their precision when a row is nearly certain, and the loss nearly 0. */
static double logistic_loss(double target, double *margin, double *curvature) {
  double sign = target > 0 ? 1 : -1, agreement = sign * *margin;
  double small = tk_decay(agreement), likelier = 1 / (1 + small);
  *margin = -sign * (agreement > 0 ? small * likelier : likelier);
  *curvature = small * likelier * likelier;
  return tk_signed_log1p(small) - (agreement < 0 ? agreement : 0);
}

static double softmax_loss(size_t classes, size_t target, double *margins, double *probabilities) {
  size_t likeliest = 0;
  for (size_t k = 1; k < classes; k++)
    likeliest = margins[k] > margins[likeliest] ? k : likeliest;
  double others = 0, wrong = 0;
  for (size_t k = 0; k < classes; k++) {
    probabilities[k] = tk_decay(margins[k] - margins[likeliest]);
    others += k == likeliest ? 0 : probabilities[k];
  }
  double loss = tk_signed_log1p(others) + (margins[likeliest] - margins[target]);
  for (size_t k = 0; k < classes; k++) {
    margins[k] = probabilities[k] /= 1 + others;
    wrong += k == target ? 0 : probabilities[k];
  }
  margins[target] = -wrong;
  return loss;
}

/* At an error of 0, any slope between the two sides' would do. */
TK_INLINE double pinball_slope(double quantile, double error) {
  return error > 0 ? 1 - quantile : error < 0 ? -quantile : 0;
}

double tk_row_loss(const tk_objective *objective, double target, double *margins,
                   double *curvature) {
  if (objective->loss == TK_LOGISTIC_LOSS)
    return logistic_loss(target, margins, curvature);
  if (objective->loss == TK_SOFTMAX_LOSS)
    return softmax_loss(objective->outputs, (size_t)target, margins, curvature);
  bool squared = objective->loss == TK_SQUARED_LOSS;
  double error = *margins - target;
  *margins = squared ? error : pinball_slope(objective->quantile, error);
  *curvature = 1;
  return squared ? error * error / 2 : error * *margins;
}

TK_INLINE void find_logistic_slopes(tk_slopes rows, float *restrict gradients,
                                    float *restrict curvatures) {
  for (size_t i = 0; i < rows.count; i++) {
    double small = tk_decay(rows.margins[i]), likelier = 1 / (1 + small);
    double chance = 0.5 + copysign(likelier - 0.5, rows.margins[i]);
    gradients[i] = (float)(chance - rows.targets[i]) * rows.weights[i];
    curvatures[i] = (float)(small * likelier * likelier) * rows.weights[i];
  }
}

/* All the classes move at once, so the curvature is raised by Friedman's factor. */
TK_INLINE void find_softmax_slopes(tk_slopes rows, size_t classes) {
  double peaks[TK_MOST_SLOPE_ROWS];
  float sums[TK_MOST_SLOPE_ROWS] = {0}, factor = (float)classes / (float)(classes - 1);
  memcpy(peaks, rows.margins, rows.count * sizeof *peaks);
  for (size_t k = 1; k < classes; k++)
    for (size_t i = 0, at = k * rows.stride; i < rows.count; i++)
      peaks[i] = rows.margins[at + i] > peaks[i] ? rows.margins[at + i] : peaks[i];
  for (size_t k = 0; k < classes; k++)
    for (size_t i = 0, at = k * rows.stride; i < rows.count; i++)
      sums[i] += rows.gradients[at + i] = (float)tk_decay(rows.margins[at + i] - peaks[i]);
  for (size_t k = 0; k < classes; k++) {
    float *restrict gradients = rows.gradients + k * rows.stride;
    float *restrict curvatures = rows.curvatures + k * rows.stride;
    for (size_t i = 0; i < rows.count; i++) {
      float chance = gradients[i] / sums[i];
      gradients[i] = (chance - (float)((int32_t)rows.targets[i] == (int32_t)k)) * rows.weights[i];
      curvatures[i] = factor * chance * (1 - chance) * rows.weights[i];
    }
  }
}

TK_INLINE void find_slopes_loop(const tk_objective *objective, const tk_slopes *given) {
  tk_slopes rows = *given;
  if (objective->loss == TK_LOGISTIC_LOSS)
    find_logistic_slopes(rows, rows.gradients, rows.curvatures);
  else if (objective->loss == TK_SOFTMAX_LOSS)
    find_softmax_slopes(rows, objective->outputs);
  else if (objective->loss == TK_SQUARED_LOSS)
    for (size_t i = 0; i < rows.count; i++)
      rows.gradients[i] = (float)(rows.margins[i] - rows.targets[i]) * rows.weights[i];
  else
    for (size_t i = 0; i < rows.count; i++)
      rows.gradients[i] =
          (float)pinball_slope(objective->quantile, rows.margins[i] - rows.targets[i]) *
          rows.weights[i];
  if (!tk_objective_classifies(objective))
    memcpy(rows.curvatures, rows.weights, rows.count * sizeof *rows.weights);
}
TK_VECTORIZE(find_slopes, (const tk_objective *objective, const tk_slopes *rows), (objective, rows))

void tk_find_slopes(const tk_context *cx, const tk_objective *objective, const tk_slopes *rows) {
  assert(rows->count <= TK_MOST_SLOPE_ROWS);
  find_slopes(cx, objective, rows);
}

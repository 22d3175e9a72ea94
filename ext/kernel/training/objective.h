/* What every learner minimizes: the loss of a row, given its target and its margins. */
#ifndef TK_TRAINING_OBJECTIVE_H
#define TK_TRAINING_OBJECTIVE_H

#include "../base/basics.h"

typedef enum {
  TK_SQUARED_LOSS, /* This is half the squared error, so that one penalty serves all. */
  TK_LOGISTIC_LOSS,
  TK_SOFTMAX_LOSS,
  TK_PINBALL_LOSS /* It has no curvature, so only trees take it. */
} tk_loss;

typedef struct tk_objective {
  tk_loss loss;
  size_t outputs; /* Softmax has a margin for each class, and the others have one. */
  double quantile;
} tk_objective;

/* A sum of weighted losses, and of the weights. */
typedef struct tk_weighted_loss {
  double loss, weight;
} tk_weighted_loss;

static inline bool tk_objective_classifies(const tk_objective *objective) {
  return objective->loss == TK_LOGISTIC_LOSS || objective->loss == TK_SOFTMAX_LOSS;
}

/* Gives the loss of one row. `margins` become its derivatives by them. `curvature` gets what the
 * second derivatives need: that of the one margin, or for softmax the probabilities. */
double tk_row_loss(const tk_objective *objective, double target, double *margins,
                   double *curvature);

enum { TK_MOST_SLOPE_ROWS = 512 };

/* Some rows, with their weighted first and second derivatives by each margin. The last three have
 * a line for each output, and those lines are `stride` numbers apart. */
typedef struct tk_slopes {
  size_t count, stride;
  const double *targets;
  const float *weights;
  const double *margins;
  float *gradients, *curvatures;
} tk_slopes;

/* Sets the derivatives of up to TK_MOST_SLOPE_ROWS rows. It only reads `cx`. */
void tk_find_slopes(const tk_context *cx, const tk_objective *objective, const tk_slopes *rows);

#endif

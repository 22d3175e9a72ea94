/* What training minimizes: the rows' weighted losses plus l2 times half the squared weights, with
 * its first and second derivatives.
 *
 * A vector of weights has `outputs` of them for each column of the matrix, side by side. */
#ifndef TK_TRAINING_OBJECTIVE_H
#define TK_TRAINING_OBJECTIVE_H

#include "matrix.h"

/* The first is half the squared error, so that one penalty serves all three. */
typedef enum { TK_SQUARED_LOSS, TK_LOGISTIC_LOSS, TK_SOFTMAX_LOSS } tk_loss;

/* The loss of one row. `margins` become its derivatives by them. `curvature` gets what the second
 * derivatives need: that of the one margin, or for softmax the probabilities. */
double tk_row_loss(tk_loss loss, size_t outputs, double target, double *margins, double *curvature);

/* Set the first four members, and zero the rest. */
typedef struct tk_objective {
  const tk_matrix *matrix;
  tk_loss loss;
  size_t outputs;
  double l2;

  double total_loss;  /* without the penalty, where it was last evaluated */
  tk_tape curvatures; /* of each row there */
  tk_array scratch;
} tk_objective;

static inline size_t tk_objective_size(const tk_objective *objective) {
  return tk_multiply_sizes(objective->matrix->features + 1, objective->outputs);
}

tk_status tk_objective_evaluate(tk_context *cx, tk_objective *objective, const double *weights,
                                double *value, double *gradient);

/* The two below are about the weights that were last evaluated. */

/* The Hessian times a vector. */
tk_status tk_objective_multiply(tk_context *cx, tk_objective *objective, const double *vector,
                                double *product);
/* The Hessian's whole diagonal, and for each output a square over the leading columns, of which
 * only the upper triangle is set, and without the penalty. */
tk_status tk_objective_blocks(tk_context *cx, tk_objective *objective, double *diagonal,
                              double *blocks);
void tk_objective_free(tk_context *cx, tk_objective *objective);

#endif

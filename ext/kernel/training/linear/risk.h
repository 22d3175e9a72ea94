/* The risk is what the solver minimizes: the rows' weighted losses plus l2 times half the squared
 * weights, with its first and second derivatives.
 *
 * A vector of weights has `outputs` of them for each column of the matrix, side by side. */
#ifndef TK_LINEAR_RISK_H
#define TK_LINEAR_RISK_H

#include "matrix.h"

/* Gives the margins of an arranged matrix's row. */
void tk_linear_margins(const tk_training_example *row, size_t outputs, const double *weights,
                       double *margins);

/* Set the first four members, and zero the rest. */
typedef struct tk_risk {
  const tk_matrix *matrix;
  tk_objective objective;
  int trial; /* Only the rows that train it count, unless it is TK_NO_TRIAL. */
  double l2;

  double total_loss;  /* without the penalty, where it was last evaluated */
  tk_tape curvatures; /* of each row there */
  tk_array scratch;
} tk_risk;

static inline size_t tk_risk_size(const tk_risk *risk) {
  return tk_multiply_sizes(risk->matrix->features + 1, risk->objective.outputs);
}

tk_status tk_risk_evaluate(tk_context *cx, tk_risk *risk, const double *weights, double *value,
                           double *gradient);

/* The two below are about the weights that were last evaluated. */

/* The Hessian times a vector. */
tk_status tk_risk_multiply(tk_context *cx, tk_risk *risk, const double *vector, double *product);
/* The Hessian's whole diagonal, and for each output a square over the leading columns, of which
 * only the upper triangle is set, and without the penalty. */
tk_status tk_risk_blocks(tk_context *cx, tk_risk *risk, double *diagonal, double *blocks);
void tk_risk_free(tk_context *cx, tk_risk *risk);

#endif

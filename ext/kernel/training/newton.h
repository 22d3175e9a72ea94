/* Finds the linear model with the least objective. */
#ifndef TK_TRAINING_NEWTON_H
#define TK_TRAINING_NEWTON_H

#include "objective.h"

/* Set the first three members, and zero the rest. Free `numbers` even if solving fails. */
typedef struct tk_solution {
  tk_loss loss;
  size_t outputs;
  double l2;

  double *coefficients; /* a row of the features' for each output */
  double *intercepts;
  double total_loss; /* weighted, and without the penalty */
  int iterations;
  tk_array numbers;
} tk_solution;

/* Reaches the optimum or fails. The matrix has a row, and is arranged. */
tk_status tk_solve(tk_context *cx, const tk_matrix *matrix, tk_solution *solution);

#endif

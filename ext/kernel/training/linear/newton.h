/* Finds the linear model with the least risk. */
#ifndef TK_LINEAR_NEWTON_H
#define TK_LINEAR_NEWTON_H

#include "../learner.h"
#include "preconditioner.h"

/* Start it as {0}, and free it even if starting fails. */
typedef struct tk_solver {
  tk_risk risk;
  tk_preconditioner preconditioner;
  double work_since_built; /* This counts the products, and is negative before the first build. */
  size_t size;
  double value;
  double *weights, *gradient, *step;
  double *residual, *direction, *scratch; /* These are for the conjugate gradients. */
  tk_array vectors;
  int iterations;
} tk_solver;

/* The matrix has a row, and is arranged. The weights start as 0. */
tk_status tk_solver_start(tk_context *cx, tk_solver *solver, const tk_matrix *matrix,
                          tk_objective objective);
/* Reaches the optimum or fails. */
tk_status tk_solver_minimize(tk_context *cx, tk_solver *solver, double l2);
/* Moves on from the present weights, until a step promises less than `tolerance` of the risk or
 * some dozens have been taken. `l2` is above 0. */
tk_status tk_solver_approach(tk_context *cx, tk_solver *solver, double l2, int trial,
                             double tolerance);
/* Sets the intercepts, the weights, the means and the iterations. */
tk_status tk_solver_write(tk_context *cx, const tk_solver *solver, tk_learned *learned);
void tk_solver_free(tk_context *cx, tk_solver *solver);

#endif

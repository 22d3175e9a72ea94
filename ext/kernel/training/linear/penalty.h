/* Chooses a linear model's penalty on held-out rows. */
#ifndef TK_LINEAR_PENALTY_H
#define TK_LINEAR_PENALTY_H

#include "newton.h"

/* Start it as {0}, and free it even after a failure. */
typedef struct tk_tuned_linear {
  tk_solver solver; /* In the end it has the weights for all the rows. */
  uint8_t trials;   /* These are the trials that were run. */
  tk_array vectors; /* Each has its latest weights and those of the best penalty. */
  tk_array margins; /* It has room for two rows' margins. */
} tk_tuned_linear;

/* Arranges the matrix of the examples, runs some or all of `trials`, and solves for all the rows.
 */
tk_status tk_tune_linear(tk_context *cx, tk_matrix *matrix, const tk_training_set *examples,
                         uint8_t trials, tk_tuned_linear *tuned);
/* Gives an arranged row's margins, until the next call. With `in_trial` they are from the trial
 * that it judges, or else from the first. */
const double *tk_tuned_margins(tk_tuned_linear *tuned, const tk_training_example *row,
                               bool in_trial);
void tk_tuned_linear_free(tk_context *cx, tk_tuned_linear *tuned);

#endif

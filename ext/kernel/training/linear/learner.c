/* model=linear: the exact optimum for the penalty that was asked for. */
#include "newton.h"

static tk_status solve_linear_model(tk_context *cx, tk_training_set *examples, double l2,
                                    tk_matrix *matrix, tk_solver *solver) {
  TK_TRY(tk_matrix_read(cx, matrix, examples));
  TK_TRY(tk_matrix_arrange(cx, matrix, tk_preconditioner_side(cx, examples->objective.outputs),
                           examples->class_weights));
  TK_TRY(tk_solver_start(cx, solver, matrix, examples->objective));
  return tk_solver_minimize(cx, solver, l2);
}

static tk_status learn_linear_model(tk_context *cx, tk_training_set *examples,
                                    const tk_options *options, tk_workers *workers,
                                    tk_learned *learned) {
  tk_matrix matrix = {0};
  tk_solver solver = {0};
  (void)workers;
  tk_status status =
      solve_linear_model(cx, examples, tk_options_real(options, "l2"), &matrix, &solver);
  if (status == TK_OK)
    status = tk_solver_write(cx, &solver, learned);
  learned->loss = (tk_weighted_loss){solver.risk.total_loss, matrix.total_weight};
  tk_solver_free(cx, &solver);
  tk_matrix_free(cx, &matrix);
  return status;
}

const tk_model_learner tk_linear_learner = {
    .name = "linear", .options = TK_WORDS("l2"), .learn = learn_linear_model};

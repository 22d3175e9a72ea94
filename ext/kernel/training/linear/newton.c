/* Newton's method, with each step found by preconditioned conjugate gradients.
 *
 * With up to some hundreds of features the preconditioner is the Hessian itself, and a step takes
 * one product. With more, no matrix of all the features is ever made. It stops by the Newton
 * decrement, the fall in the risk that a full step promises. Unlike the size of the gradient,
 * that does not depend on the scales of the features. */
#include "newton.h"

enum {
  MOST_NEWTON_STEPS = 300,
  MOST_CONJUGATE_STEPS = 1000,
  MOST_STEP_HALVINGS = 100,
  MOST_ROUGH_STEPS = 40
};

/* Decrements, as shares of the risk. Below the first, rounding could hide a fall from the line
 * search, and none is needed. Below the second, the risk has no digit left to change. */
#define SMALL_DECREMENT 1e-10
#define NEGLIGIBLE_DECREMENT 1e-16
/* Below this, curvatures could underflow, and the start would pass for the optimum. */
#define LEAST_TOTAL_WEIGHT 1e-100

enum { NEWTON_VECTORS = 6 };

static double newton_dot(const tk_solver *solver, const double *a, const double *b) {
  double sum = 0;
  for (size_t i = 0; i < solver->size; i++)
    sum += a[i] * b[i];
  return sum;
}

/* An old preconditioner still works, with more products. A new one is built once those have cost as
 * much as it would. */
static tk_status refresh_preconditioner(tk_context *cx, tk_solver *solver, bool ages) {
  const tk_matrix *matrix = solver->risk.matrix;
  double side = (double)matrix->leading_columns;
  if (solver->work_since_built >= 0 &&
      (!ages || solver->work_since_built < matrix->leading_pairs + side * side * side / 6))
    return TK_OK;
  solver->work_since_built = 0;
  return tk_preconditioner_build(cx, &solver->preconditioner, &solver->risk);
}

/* Solves Hessian × step = -gradient, until the residual's square has shrunk by `tolerance` or is
 * down to `noise`. Past that it would chase rounding along directions in which nothing changes. */
static tk_status find_newton_step(tk_context *cx, tk_solver *solver, double tolerance, double noise,
                                  bool *solved) {
  double *residual = solver->residual, *direction = solver->direction, *scratch = solver->scratch;
  double side = (double)solver->risk.matrix->leading_columns;
  for (size_t i = 0; i < solver->size; i++) {
    solver->step[i] = 0;
    residual[i] = -solver->gradient[i];
  }
  tk_preconditioner_apply(&solver->preconditioner, &solver->risk, residual, direction);
  double square = newton_dot(solver, residual, direction), goal = fmax(tolerance * square, noise);
  for (int steps = 0; square > goal && steps < MOST_CONJUGATE_STEPS; steps++) {
    TK_TRY(tk_risk_multiply(cx, &solver->risk, direction, scratch));
    TK_TRY(tk_tick(cx, 8 * solver->size + (size_t)(side * side) * solver->risk.objective.outputs));
    solver->work_since_built += 4 * solver->risk.matrix->entries + side * side;
    double curvature = newton_dot(solver, direction, scratch);
    if (!(curvature > 0)) { /* flat, as far as rounding shows */
      if (steps == 0)
        memcpy(solver->step, direction, solver->size * sizeof *direction);
      square = goal;
      break;
    }
    double length = square / curvature;
    for (size_t i = 0; i < solver->size; i++) {
      solver->step[i] += length * direction[i];
      residual[i] -= length * scratch[i];
    }
    tk_preconditioner_apply(&solver->preconditioner, &solver->risk, residual, scratch);
    double next = newton_dot(solver, residual, scratch);
    for (size_t i = 0; i < solver->size; i++)
      direction[i] = scratch[i] + next / square * direction[i];
    square = next;
  }
  *solved = square <= goal;
  return TK_OK;
}

/* Halves the step until the risk falls by a fair part of what it promises. */
static tk_status take_newton_step(tk_context *cx, tk_solver *solver, double decrement,
                                  double slack) {
  double *start = memcpy(solver->scratch, solver->weights, solver->size * sizeof *start);
  double before = solver->value;
  for (int halvings = 0; halvings < MOST_STEP_HALVINGS; halvings++) {
    double length = ldexp(1, -halvings);
    for (size_t i = 0; i < solver->size; i++)
      solver->weights[i] = start[i] + length * solver->step[i];
    TK_TRY(tk_risk_evaluate(cx, &solver->risk, solver->weights, &solver->value, solver->gradient));
    if (solver->value <= before - 1e-4 * length * decrement + slack)
      return TK_OK;
  }
  return TK_FAIL(cx, "training did not converge: no step lowers the loss; try a larger l2");
}

/* An outlier that is nearly certain of its class can hold nearly all of a weight's curvature. Steps
 * then promise next to nothing, however far the optimum is, until that curvature has faded. It
 * fades by a factor of e in a step, where near an optimum it stays. Before the step, the curvature
 * along it was the decrement. */
static tk_status check_curvature_fades(tk_context *cx, tk_solver *solver, double decrement,
                                       bool *fades) {
  TK_TRY(tk_risk_multiply(cx, &solver->risk, solver->step, solver->scratch));
  *fades = newton_dot(solver, solver->step, solver->scratch) < 0.9 * decrement;
  return TK_OK;
}

static tk_status fail_as_separable(tk_context *cx) {
  return TK_FAIL(cx, "training did not converge: the features tell some rows' classes for certain, "
                     "so the weights grow without end; set l2 above 0");
}

static tk_status fail_as_overflowed(tk_context *cx) {
  return TK_FAIL(cx, "training overflowed: the labels, the weights or l2 are too large");
}

tk_status tk_solver_minimize(tk_context *cx, tk_solver *solver, double l2) {
  tk_risk *risk = &solver->risk;
  risk->l2 = l2;
  TK_TRY(tk_risk_evaluate(cx, risk, solver->weights, &solver->value, solver->gradient));
  bool squared = risk->objective.loss == TK_SQUARED_LOSS, may_diverge = !squared && risk->l2 == 0;
  double first_value = solver->value, last_decrement = INFINITY;
  bool was_small = false, fades = false;
  for (; solver->iterations < MOST_NEWTON_STEPS; solver->iterations++) {
    /* A perfect regression has an risk of 0, which is nothing to measure against. */
    double scale = solver->value + (squared ? 1e-8 * first_value : 0);
    double tolerance = squared ? 1e-8 : fmax(fmin(last_decrement / scale, 1e-2), 1e-6);
    double negligible = fades ? 0 : NEGLIGIBLE_DECREMENT * scale;
    bool solved;
    TK_TRY(refresh_preconditioner(cx, solver, !squared));
    TK_TRY(find_newton_step(cx, solver, tolerance, negligible / 10, &solved));
    double decrement = -newton_dot(solver, solver->gradient, solver->step);
    if (!isfinite(decrement + scale))
      return fail_as_overflowed(cx);
    /* Near an optimum each decrement is far below the last, until rounding is all that is left. */
    bool small = decrement <= SMALL_DECREMENT * scale;
    bool stalled = solved && small && decrement > last_decrement / 4;
    if (may_diverge && (stalled || solver->value < SMALL_DECREMENT * first_value))
      return fail_as_separable(cx);
    if ((stalled && was_small && !fades) || (solved && decrement <= negligible))
      return TK_OK;
    TK_TRY(take_newton_step(cx, solver, decrement, small ? SMALL_DECREMENT * scale : 0));
    fades = false;
    if (small && !squared && !may_diverge)
      TK_TRY(check_curvature_fades(cx, solver, decrement, &fades));
    was_small = small;
    last_decrement = decrement;
  }
  return TK_FAIL(cx, "training did not converge in %d iterations; try a larger l2",
                 MOST_NEWTON_STEPS);
}

/* The last step is so short that it needs no search. */
tk_status tk_solver_approach(tk_context *cx, tk_solver *solver, double l2, int trial,
                             double tolerance) {
  tk_risk *risk = &solver->risk;
  risk->l2 = l2;
  risk->trial = trial;
  TK_TRY(tk_risk_evaluate(cx, risk, solver->weights, &solver->value, solver->gradient));
  for (solver->iterations = 1; solver->iterations < MOST_ROUGH_STEPS; solver->iterations++) {
    double enough = tolerance * (solver->value + 1e-12 * risk->matrix->total_weight);
    TK_TRY(refresh_preconditioner(cx, solver, true));
    TK_TRY(find_newton_step(cx, solver, 1e-2, enough / 100, &(bool){false}));
    double decrement = -newton_dot(solver, solver->gradient, solver->step);
    if (!isfinite(decrement + enough))
      return fail_as_overflowed(cx);
    if (decrement <= enough) {
      for (size_t i = 0; i < solver->size; i++)
        solver->weights[i] += solver->step[i];
      break;
    }
    TK_TRY(take_newton_step(cx, solver, decrement, 0));
  }
  return TK_OK;
}

/* From the matrix's columns back to the features' positions, and their values before centering. */
tk_status tk_solver_write(tk_context *cx, const tk_solver *solver, tk_learned *learned) {
  const tk_matrix *matrix = solver->risk.matrix;
  const tk_matrix_feature *about = matrix->about.data;
  size_t outputs = solver->risk.objective.outputs, features = matrix->features;
  TK_TRY(tk_array_set_capacity(cx, &learned->intercepts, outputs * sizeof(double)));
  TK_TRY(tk_array_set_capacity(cx, &learned->weights, outputs * features * sizeof(double)));
  TK_TRY(tk_array_set_capacity(cx, &learned->means, features * sizeof(double)));
  double *intercepts = learned->intercepts.data, *weights = learned->weights.data;
  for (size_t k = 0; k < outputs; k++) {
    intercepts[k] = solver->weights[k];
    for (size_t i = 0; i < features; i++) {
      weights[k * features + i] = solver->weights[about[i].column * outputs + k];
      intercepts[k] -= weights[k * features + i] * about[i].center;
    }
  }
  for (size_t i = 0; i < features; i++)
    ((double *)learned->means.data)[i] = about[i].mean;
  learned->iterations = solver->iterations;
  return TK_OK;
}

tk_status tk_solver_start(tk_context *cx, tk_solver *solver, const tk_matrix *matrix,
                          tk_objective objective) {
  solver->risk = (tk_risk){.matrix = matrix, .objective = objective, .trial = TK_NO_TRIAL};
  solver->work_since_built = -1;
  size_t size = solver->size = tk_risk_size(&solver->risk);
  size_t bytes = tk_multiply_sizes(size, NEWTON_VECTORS * sizeof(double));
  /* Under a low limit the tapes' buffers have passed it already, and a small model still trains. */
  if (bytes > tk_memory_allowance(cx, 0))
    return tk_fail_memory_limit(cx);
  if (matrix->total_weight < LEAST_TOTAL_WEIGHT)
    return TK_FAIL(cx, "the weights of the rows are too small; scale them up, and l2 with them");
  TK_TRY(tk_array_set_capacity(cx, &solver->vectors, bytes));
  memset(solver->vectors.data, 0, bytes);
  double **vectors[NEWTON_VECTORS] = {&solver->weights,  &solver->gradient,  &solver->step,
                                      &solver->residual, &solver->direction, &solver->scratch};
  for (size_t i = 0; i < NEWTON_VECTORS; i++)
    *vectors[i] = (double *)solver->vectors.data + i * size;
  return TK_OK;
}

void tk_solver_free(tk_context *cx, tk_solver *solver) {
  tk_risk_free(cx, &solver->risk);
  tk_preconditioner_free(cx, &solver->preconditioner);
  tk_array_free(cx, &solver->vectors);
}

/* The held-out loss is close to convex in the penalty's logarithm. So the search walks downhill
 * from a middling penalty, and each solution starts from its neighbour's. */
#include "penalty.h"

/* Penalties are in units of a row's mean weight. */
#define FIRST_PENALTY 16.0
#define LEAST_PENALTY 1e-4
#define GREATEST_PENALTY 1e5
#define PENALTY_STEP 4.0
/* A held-out loss must fall by this share for the walk to go on. */
#define LEAST_PENALTY_GAIN 5e-4
#define TRIAL_TOLERANCE 1e-2
#define FINAL_TOLERANCE 1e-5

enum { LATEST_WEIGHTS, BEST_WEIGHTS, WEIGHTS_OF_A_TRIAL, LARGEST_TUNING_SIDE = 128 };

/* `trial_bit` is one of those that are run. */
static double *weights_of_trial(const tk_tuned_linear *tuned, unsigned trial_bit, size_t which) {
  size_t earlier = tk_trial_count(tuned->trials & (trial_bit - 1));
  return (double *)tuned->vectors.data +
         (earlier * WEIGHTS_OF_A_TRIAL + which) * tuned->solver.size;
}

static void copy_trial_weights(const tk_tuned_linear *tuned, size_t from, size_t to) {
  for (unsigned bit = 1; bit <= tuned->trials; bit *= 2)
    if (tuned->trials & bit)
      memcpy(weights_of_trial(tuned, bit, to), weights_of_trial(tuned, bit, from),
             tuned->solver.size * sizeof(double));
}

typedef struct penalty_judge {
  const tk_tuned_linear *tuned;
  double loss;
} penalty_judge;

static tk_status judge_penalty_by_row(tk_context *cx, void *user, const tk_training_example *row) {
  penalty_judge *judge = user;
  const tk_objective *objective = &judge->tuned->solver.risk.objective;
  double *margins = judge->tuned->margins.data;
  (void)cx;
  if (!(row->roles.judges & judge->tuned->trials))
    return TK_OK;
  tk_linear_margins(row, objective->outputs,
                    weights_of_trial(judge->tuned, row->roles.judges, LATEST_WEIGHTS), margins);
  judge->loss +=
      row->weight * tk_row_loss(objective, row->target, margins, margins + objective->outputs);
  return TK_OK;
}

static tk_status try_penalty(tk_context *cx, tk_tuned_linear *tuned, double l2, double *loss) {
  tk_solver *solver = &tuned->solver;
  penalty_judge judge = {tuned, 0};
  for (int trial = 0; trial < TK_TRIALS; trial++) {
    if (!(tuned->trials >> trial & 1))
      continue;
    double *weights = weights_of_trial(tuned, 1U << trial, LATEST_WEIGHTS);
    memcpy(solver->weights, weights, solver->size * sizeof *weights);
    TK_TRY(tk_solver_approach(cx, solver, l2, trial, TRIAL_TOLERANCE));
    memcpy(weights, solver->weights, solver->size * sizeof *weights);
  }
  TK_TRY(tk_matrix_each(cx, solver->risk.matrix, TK_NO_TRIAL, solver->risk.objective.outputs,
                        judge_penalty_by_row, &judge));
  *loss = judge.loss;
  return TK_OK;
}

static tk_status walk_penalties(tk_context *cx, tk_tuned_linear *tuned, double unit,
                                double *penalty) {
  double least, loss;
  *penalty = FIRST_PENALTY;
  TK_TRY(try_penalty(cx, tuned, *penalty * unit, &least));
  copy_trial_weights(tuned, LATEST_WEIGHTS, BEST_WEIGHTS);
  for (int upward = 0; upward <= 1 && *penalty == FIRST_PENALTY; upward++) {
    copy_trial_weights(tuned, BEST_WEIGHTS, LATEST_WEIGHTS);
    while (*penalty > LEAST_PENALTY && *penalty < GREATEST_PENALTY) {
      double next = upward ? *penalty * PENALTY_STEP : *penalty / PENALTY_STEP;
      TK_TRY(try_penalty(cx, tuned, next * unit, &loss));
      if (!(loss < least))
        break;
      copy_trial_weights(tuned, LATEST_WEIGHTS, BEST_WEIGHTS);
      *penalty = next;
      if (loss > least * (1 - LEAST_PENALTY_GAIN))
        break;
      least = loss;
    }
  }
  return TK_OK;
}

tk_status tk_tune_linear(tk_context *cx, tk_matrix *matrix, const tk_training_set *examples,
                         uint8_t trials, tk_tuned_linear *tuned) {
  tk_solver *solver = &tuned->solver;
  size_t outputs = examples->objective.outputs;
  double penalty = 1;
  /* A penalty conditions the problem well, so a small preconditioner is the quickest. */
  size_t side = tk_min_size(tk_preconditioner_side(cx, outputs), LARGEST_TUNING_SIDE);
  TK_TRY(tk_matrix_arrange(cx, matrix, side, examples->class_weights));
  TK_TRY(tk_solver_start(cx, solver, matrix, examples->objective));
  TK_TRY(tk_array_grow(cx, &tuned->margins, 2 * outputs * sizeof(double)));
  size_t trial_bytes = WEIGHTS_OF_A_TRIAL * solver->size * sizeof(double);
  while (tk_trial_count(trials) > tk_max_size(cx->memory_limit / 8 / trial_bytes, 1))
    trials &= (uint8_t)(trials - 1);
  tuned->trials = trials;
  if (trials) {
    TK_TRY(tk_array_set_capacity(cx, &tuned->vectors, tk_trial_count(trials) * trial_bytes));
    memset(tuned->vectors.data, 0, tuned->vectors.capacity);
    TK_TRY(walk_penalties(cx, tuned, examples->mean_weight, &penalty));
    memcpy(solver->weights, weights_of_trial(tuned, 1, BEST_WEIGHTS),
           solver->size * sizeof(double));
  }
  return tk_solver_approach(cx, solver, penalty * examples->mean_weight, TK_NO_TRIAL,
                            FINAL_TOLERANCE);
}

const double *tk_tuned_margins(tk_tuned_linear *tuned, const tk_training_example *row,
                               bool in_trial) {
  unsigned trial_bit = row->roles.judges & tuned->trials ? row->roles.judges : 1;
  const double *weights = in_trial && tuned->trials
                              ? weights_of_trial(tuned, trial_bit, BEST_WEIGHTS)
                              : tuned->solver.weights;
  tk_linear_margins(row, tuned->solver.risk.objective.outputs, weights, tuned->margins.data);
  return tuned->margins.data;
}

void tk_tuned_linear_free(tk_context *cx, tk_tuned_linear *tuned) {
  tk_solver_free(cx, &tuned->solver);
  tk_array_free(cx, &tuned->vectors);
  tk_array_free(cx, &tuned->margins);
}

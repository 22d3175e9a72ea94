/* The solver of ttrain. The objective is convex, so a solution is the optimum if its gradient is
 * zero, and that is worked out here from the dense rows. */
#include <setjmp.h>
#include <stdarg.h>

#include "../../ext/kernel/training/exponential.h"
#include "../../ext/kernel/training/linear/newton.h"

#include <cmocka.h>

enum { ROWS = 400, FEATURES = 24, DENSE_FEATURES = 4, CLASSES = 3 };

typedef struct problem {
  tk_loss loss;
  size_t outputs;
  double x[ROWS][FEATURES], y[ROWS], weights[ROWS];
} problem;

static double uniform(uint64_t *state) {
  *state = *state * 6364136223846793005U + 1442695040888963407U;
  return ldexp((double)(*state >> 11), -53);
}

/* The features' scales run from 1e-9 to 1e9, and the first is far from zero. */
static void make_problem(problem *made, tk_loss loss, uint64_t state) {
  made->loss = loss;
  made->outputs = loss == TK_SOFTMAX_LOSS ? CLASSES : 1;
  for (size_t row = 0; row < ROWS; row++) {
    double score = 8 * (uniform(&state) - 0.5);
    for (int i = 0; i < FEATURES; i++) {
      double value = i < DENSE_FEATURES || uniform(&state) < 0.3 ? uniform(&state) - 0.5 : 0;
      score += i % 2 ? value : -value;
      made->x[row][i] = i == 0 ? 1e3 + value : value * pow(1e3, i % 7 - 3);
    }
    made->y[row] = loss == TK_SQUARED_LOSS ? score : (score > 0) + (made->outputs > 1 && score > 2);
    made->weights[row] = 0.5 + uniform(&state);
  }
}

typedef struct solution_found {
  double l2;
  double intercepts[CLASSES], coefficients[CLASSES * FEATURES];
  int64_t iterations;
} solution_found;

static tk_status each_problem_row(tk_context *cx, tk_training_set *examples, int64_t wanted,
                                  tk_example_visitor visit, void *user) {
  const problem *given = examples->source;
  assert_true(wanted == TK_EVERY_EXAMPLE);
  for (size_t row = 0; row < ROWS; row++) {
    double values[FEATURES];
    uint32_t positions[FEATURES];
    tk_training_example example = {given->y[row], given->weights[row], .values = values,
                                   .columns = positions};
    for (uint32_t i = 0; i < FEATURES; i++)
      if (given->x[row][i] != 0) {
        values[example.count] = given->x[row][i];
        positions[example.count++] = i;
      }
    TK_TRY(visit(cx, user, &example));
  }
  return TK_OK;
}

static tk_status solve(tk_context *cx, problem *given, size_t most_leading,
                       solution_found *solution) {
  tk_encoder encoder = {.fit.header = &(tk_fit_header){.width = FEATURES}};
  tk_training_set examples = {
      {given->loss, given->outputs, 0}, &encoder, each_problem_row, .source = given};
  tk_matrix matrix = {0};
  tk_solver solver = {0};
  tk_learned learned = {0};
  assert_int_equal(tk_matrix_read(cx, &matrix, &examples), TK_OK);
  assert_int_equal(tk_matrix_arrange(cx, &matrix, most_leading, NULL), TK_OK);
  assert_int_equal(tk_solver_start(cx, &solver, &matrix, examples.objective), TK_OK);
  tk_status status = tk_solver_minimize(cx, &solver, solution->l2);
  assert_int_equal(tk_solver_write(cx, &solver, &learned), TK_OK);
  memcpy(solution->intercepts, learned.intercepts.data, given->outputs * sizeof(double));
  memcpy(solution->coefficients, learned.weights.data, given->outputs * FEATURES * sizeof(double));
  solution->iterations = learned.iterations;
  tk_learned_free(cx, &learned);
  tk_solver_free(cx, &solver);
  tk_matrix_free(cx, &matrix);
  return status;
}

/* The prediction less the truth, for one output. */
static double residual(const problem *given, const solution_found *solution, size_t row, size_t k) {
  double margins[CLASSES] = {0}, odds = 0;
  for (size_t output = 0; output < given->outputs; output++) {
    margins[output] = solution->intercepts[output];
    for (size_t i = 0; i < FEATURES; i++)
      margins[output] += solution->coefficients[output * FEATURES + i] * given->x[row][i];
    odds += exp(margins[output]);
  }
  if (given->loss == TK_SOFTMAX_LOSS)
    return exp(margins[k]) / odds - (given->y[row] == (double)k);
  return (given->loss == TK_LOGISTIC_LOSS ? odds / (1 + odds) : *margins) - given->y[row];
}

/* Each derivative must vanish beside the terms that it is the sum of. The last is the intercept's.
 */
static void assert_optimal(const problem *given, const solution_found *solution) {
  for (size_t k = 0; k < given->outputs; k++) {
    double sums[FEATURES + 1] = {0}, sizes[FEATURES + 1] = {0};
    for (size_t row = 0; row < ROWS; row++) {
      double error = given->weights[row] * residual(given, solution, row, k);
      for (size_t i = 0; i <= FEATURES; i++) {
        double term = error * (i < FEATURES ? given->x[row][i] : 1);
        sums[i] += term;
        sizes[i] += fabs(term);
      }
    }
    for (size_t i = 0; i < FEATURES; i++)
      sums[i] += solution->l2 * solution->coefficients[k * FEATURES + i];
    for (size_t i = 0; i <= FEATURES; i++)
      assert_true(fabs(sums[i]) < 1e-6 * sizes[i]);
  }
}

static void the_gradient_vanishes_for_each_loss_and_preconditioner(void **unused) {
  static const double penalties[] = {0, 1e-3, 1, 1e6};
  static const size_t leading[] = {1, 8, 512};
  static problem given;
  tk_context cx;
  (void)unused;
  tk_context_init(&cx, tk_libc_host());
  for (int loss = TK_SQUARED_LOSS; loss <= TK_SOFTMAX_LOSS; loss++)
    for (size_t i = 0; i < TK_COUNT_OF(penalties) * TK_COUNT_OF(leading); i++) {
      make_problem(&given, (tk_loss)loss, i);
      solution_found solution = {.l2 = penalties[i % TK_COUNT_OF(penalties)]};
      assert_int_equal(solve(&cx, &given, leading[i / TK_COUNT_OF(penalties)], &solution), TK_OK);
      assert_optimal(&given, &solution);
      assert_in_range(solution.iterations, 1, 15);
    }
}

static void classes_that_a_feature_separates_need_a_penalty(void **unused) {
  static problem given;
  tk_context cx;
  (void)unused;
  tk_context_init(&cx, tk_libc_host());
  for (int loss = TK_LOGISTIC_LOSS; loss <= TK_SOFTMAX_LOSS; loss++)
    for (int l2 = 0; l2 <= 1; l2++) {
      make_problem(&given, (tk_loss)loss, 1);
      for (size_t row = 0; row < ROWS; row++)
        given.x[row][FEATURES - 1] = given.y[row] == 1 && row % 10 == 0;
      solution_found solution = {.l2 = l2};
      assert_int_equal(solve(&cx, &given, 512, &solution) == TK_OK, l2);
      if (l2)
        assert_optimal(&given, &solution);
    }
}

static void the_exponential_agrees_with_the_systems(void **unused) {
  uint64_t state = 0;
  (void)unused;
  for (int i = 0; i < 20000; i++) {
    double x = ldexp(707 * uniform(&state), -(i % 40)), expected = exp(-x);
    assert_true(fabs(tk_decay(i % 2 ? x : -x) - expected) <= 0x1p-51 * expected);
  }
  assert_true(tk_decay(0) == 1 && tk_decay(708) == 0 && tk_decay(1e300) == 0);
  assert_true(tk_decay(INFINITY) == 0);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(the_gradient_vanishes_for_each_loss_and_preconditioner),
      cmocka_unit_test(the_exponential_agrees_with_the_systems),
      cmocka_unit_test(classes_that_a_feature_separates_need_a_penalty),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}

/* Each block keeps the Hessian above its diagonal and gets the Cholesky factor on and below it, so
 * a factoring that fails can start again with a larger diagonal. The diagonal is always raised a
 * little: one-hot columns make the Hessian singular when l2 is 0, and its inverse would magnify the
 * gradient's rounding. That slows the solver at worst, and never moves its answer. */
#include "preconditioner.h"

enum { LARGEST_BLOCK_SIDE = 512, SMALLEST_BLOCK_SIDE = 8, MOST_BLOCK_BYTES = 32 << 20 };

size_t tk_preconditioner_side(const tk_context *cx, size_t outputs) {
  size_t numbers = tk_min_size(cx->memory_limit / 8, MOST_BLOCK_BYTES) / sizeof(double) / outputs;
  size_t side = (size_t)sqrt((double)numbers);
  return tk_min_size(tk_max_size(side, SMALLEST_BLOCK_SIDE), LARGEST_BLOCK_SIDE);
}

/* `diagonal` has a number every `stride`. False if rounding has left no positive pivot. */
static bool factor_block(double *block, size_t side, const double *diagonal, size_t stride,
                         double boost) {
  for (size_t i = 0; i < side; i++) {
    double *line = block + i * side;
    double pivot = diagonal[i * stride] * (1 + boost);
    for (size_t j = 0; j < i; j++) {
      const double *earlier = block + j * side;
      double entry = earlier[i];
      for (size_t k = 0; k < j; k++)
        entry -= line[k] * earlier[k];
      line[j] = entry / earlier[j];
      pivot -= line[j] * line[j];
    }
    if (!(pivot > diagonal[i * stride] * boost / 2))
      return false;
    line[i] = sqrt(pivot);
  }
  return true;
}

static tk_status factor_with_least_boost(tk_context *cx, double *block, size_t side,
                                         const double *diagonal, size_t stride) {
  static const double boosts[] = {1e-9, 1e-6, 1e-3, 1};
  for (size_t i = 0; i < TK_COUNT_OF(boosts); i++) {
    TK_TRY(tk_tick(cx, side * side * side / 6));
    if (factor_block(block, side, diagonal, stride, boosts[i]))
      return TK_OK;
  }
  return TK_FAIL(cx, "training overflowed: the weights of the rows or l2 are too large");
}

tk_status tk_preconditioner_build(tk_context *cx, tk_preconditioner *preconditioner,
                                  tk_risk *risk) {
  size_t outputs = risk->objective.outputs, side = risk->matrix->leading_columns;
  size_t size = tk_risk_size(risk);
  TK_TRY(tk_array_grow(cx, &preconditioner->diagonal, size * sizeof(double)));
  TK_TRY(tk_array_grow(cx, &preconditioner->blocks, outputs * side * side * sizeof(double)));
  TK_TRY(tk_array_grow(cx, &preconditioner->line, side * sizeof(double)));
  double *diagonal = preconditioner->diagonal.data, *blocks = preconditioner->blocks.data;
  TK_TRY(tk_risk_blocks(cx, risk, diagonal, blocks));
  /* A weight that nothing depends on has no gradient either, so any number will do. */
  for (size_t i = 0; i < size; i++)
    diagonal[i] = diagonal[i] < 1e-280 ? 1 : diagonal[i];
  for (size_t k = 0; k < outputs; k++)
    TK_TRY(factor_with_least_boost(cx, blocks + k * side * side, side, diagonal + k, outputs));
  return TK_OK;
}

static void solve_with_factor(const double *block, size_t side, double *x) {
  for (size_t i = 0; i < side; i++) {
    const double *line = block + i * side;
    double rest = x[i];
    for (size_t j = 0; j < i; j++)
      rest -= line[j] * x[j];
    x[i] = rest / line[i];
  }
  for (size_t i = side; i-- > 0;) {
    const double *line = block + i * side;
    double solved = x[i] /= line[i];
    for (size_t j = 0; j < i; j++)
      x[j] -= line[j] * solved;
  }
}

/* Softmax does not change when a column's weights all move together, and the penalty is least when
 * they sum to 0. Keeping to such vectors removes the one direction that the blocks get wrong. */
static void center_across_outputs(double *vector, size_t size, size_t outputs) {
  for (double *column = vector; outputs > 1 && column < vector + size; column += outputs) {
    double sum = 0;
    for (size_t k = 0; k < outputs; k++)
      sum += column[k];
    for (size_t k = 0; k < outputs; k++)
      column[k] -= sum / (double)outputs;
  }
}

void tk_preconditioner_apply(const tk_preconditioner *preconditioner, const tk_risk *risk,
                             const double *vector, double *result) {
  size_t outputs = risk->objective.outputs, side = risk->matrix->leading_columns;
  size_t size = tk_risk_size(risk);
  const double *diagonal = preconditioner->diagonal.data, *blocks = preconditioner->blocks.data;
  double *line = preconditioner->line.data;
  memcpy(result, vector, size * sizeof *result);
  center_across_outputs(result, size, outputs);
  for (size_t k = 0; k < outputs; k++) {
    for (size_t i = 0; i < side; i++)
      line[i] = result[i * outputs + k];
    solve_with_factor(blocks + k * side * side, side, line);
    for (size_t i = 0; i < side; i++)
      result[i * outputs + k] = line[i];
  }
  for (size_t i = side * outputs; i < size; i++)
    result[i] /= diagonal[i];
  center_across_outputs(result, size, outputs);
}

void tk_preconditioner_free(tk_context *cx, tk_preconditioner *preconditioner) {
  tk_array_free(cx, &preconditioner->diagonal);
  tk_array_free(cx, &preconditioner->blocks);
  tk_array_free(cx, &preconditioner->line);
}

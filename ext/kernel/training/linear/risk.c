/* Each function is one pass over the rows. Evaluating notes each row's curvature on a tape, so the
 * many products with the Hessian that follow need no exponential. */
#include "risk.h"

#include "../../base/total.h"

TK_INLINE void row_times_vector(const tk_training_example *row, size_t outputs,
                                const double *vector, double *restrict products) {
  if (outputs == 1) {
    double sum = 0;
    for (size_t i = 0; i < row->count; i++)
      sum += row->values[i] * vector[row->columns[i]];
    *products = sum;
    return;
  }
  memset(products, 0, outputs * sizeof *products);
  for (size_t i = 0; i < row->count; i++) {
    const double *weights = vector + row->columns[i] * outputs;
    double value = row->values[i];
    for (size_t k = 0; k < outputs; k++)
      products[k] += value * weights[k];
  }
}

void tk_linear_margins(const tk_training_example *row, size_t outputs, const double *weights,
                       double *margins) {
  row_times_vector(row, outputs, weights, margins);
}

TK_INLINE void add_row_times(const tk_training_example *row, size_t outputs, const double *factors,
                             double *restrict vector) {
  if (outputs == 1) {
    double factor = row->weight * *factors;
    for (size_t i = 0; i < row->count; i++)
      vector[row->columns[i]] += factor * row->values[i];
    return;
  }
  for (size_t i = 0; i < row->count; i++) {
    double *sums = vector + row->columns[i] * outputs;
    double value = row->weight * row->values[i];
    for (size_t k = 0; k < outputs; k++)
      sums[k] += value * factors[k];
  }
}

typedef struct risk_pass {
  tk_risk *risk;
  const double *vector;
  double *sums, *blocks;
  double *margins, *curvature; /* of the present row */
  double loss, loss_error;
  tk_tape_reader curvatures;
} risk_pass;

/* The sums start as the penalty's part: l2 times the vector, or times 1 if there is none. */
static tk_status run_risk_pass(tk_context *cx, risk_pass *pass, size_t steps,
                               tk_example_visitor visit) {
  tk_risk *risk = pass->risk;
  size_t outputs = risk->objective.outputs;
  TK_TRY(tk_array_grow(cx, &risk->scratch, 2 * outputs * sizeof(double)));
  pass->margins = risk->scratch.data;
  pass->curvature = pass->margins + outputs;
  pass->curvatures.block = TK_TAPE_BLOCK;
  for (size_t i = 0, size = tk_risk_size(risk); i < size; i++)
    pass->sums[i] = i < outputs ? 0 : risk->l2 * (pass->vector ? pass->vector[i] : 1);
  tk_status status = tk_matrix_each(cx, risk->matrix, risk->trial, steps * outputs, visit, pass);
  tk_array_free(cx, &pass->curvatures.window);
  return status;
}

static tk_status evaluate_row(tk_context *cx, void *user, const tk_training_example *row) {
  risk_pass *pass = user;
  tk_risk *risk = pass->risk;
  size_t outputs = risk->objective.outputs;
  char *noted;
  row_times_vector(row, outputs, pass->vector, pass->margins);
  double loss = tk_row_loss(&risk->objective, row->target, pass->margins, pass->curvature);
  pass->loss = tk_two_sum(pass->loss, row->weight * loss, &pass->loss_error);
  add_row_times(row, outputs, pass->margins, pass->sums);
  TK_TRY(tk_training_tape_extend(cx, &risk->curvatures, outputs * sizeof(double), &noted));
  for (size_t k = 0; k < outputs; k++)
    ((tk_f64 *)noted)[k] = pass->curvature[k];
  return TK_OK;
}

tk_status tk_risk_evaluate(tk_context *cx, tk_risk *risk, const double *weights, double *value,
                           double *gradient) {
  risk_pass pass = {.risk = risk, .vector = weights};
  pass.sums = gradient;
  tk_tape_clear(cx, &risk->curvatures);
  TK_TRY(run_risk_pass(cx, &pass, 4, evaluate_row));
  double squares = 0;
  for (size_t i = risk->objective.outputs, size = tk_risk_size(risk); i < size; i++)
    squares += weights[i] * weights[i];
  risk->total_loss = pass.loss + pass.loss_error;
  *value = risk->total_loss + risk->l2 * squares / 2;
  return TK_OK;
}

TK_INLINE tk_status read_curvature(tk_context *cx, risk_pass *pass, const tk_f64 **curvature) {
  const char *bytes;
  TK_TRY(tk_tape_read(cx, &pass->risk->curvatures, &pass->curvatures,
                      pass->risk->objective.outputs * sizeof(double), &bytes));
  *curvature = (const tk_f64 *)bytes;
  return TK_OK;
}

/* The Hessian of softmax by the margins is diag(p) - p pᵀ. It ignores a common shift of them, so
 * they are taken relative to the likeliest class, whose term would otherwise cancel. */
static void multiply_by_softmax_curvature(size_t classes, const tk_f64 *p, double *margins) {
  size_t likeliest = 0;
  for (size_t k = 1; k < classes; k++)
    likeliest = p[k] > p[likeliest] ? k : likeliest;
  double origin = margins[likeliest], mean = 0;
  for (size_t k = 0; k < classes; k++)
    mean += p[k] * (margins[k] - origin);
  for (size_t k = 0; k < classes; k++)
    margins[k] = p[k] * (margins[k] - origin - mean);
}

static tk_status multiply_row(tk_context *cx, void *user, const tk_training_example *row) {
  risk_pass *pass = user;
  size_t outputs = pass->risk->objective.outputs;
  const tk_f64 *curvature;
  TK_TRY(read_curvature(cx, pass, &curvature));
  row_times_vector(row, outputs, pass->vector, pass->margins);
  if (outputs == 1)
    *pass->margins *= *curvature;
  else
    multiply_by_softmax_curvature(outputs, curvature, pass->margins);
  add_row_times(row, outputs, pass->margins, pass->sums);
  return TK_OK;
}

tk_status tk_risk_multiply(tk_context *cx, tk_risk *risk, const double *vector, double *product) {
  risk_pass pass = {.risk = risk, .vector = vector};
  pass.sums = product;
  return run_risk_pass(cx, &pass, 2, multiply_row);
}

/* A dense row's columns are its entries' own numbers, which lets the inner loop be vectorized. */
static void add_outer_product(const tk_training_example *row, double factor, size_t side,
                              double *restrict block) {
  for (size_t i = 0; i < row->leading; i++) {
    double *line = block + row->columns[i] * side;
    double scaled = factor * row->values[i];
    if (row->leading == side)
      for (size_t j = i; j < side; j++)
        line[j] += scaled * row->values[j];
    else
      for (size_t j = i; j < row->leading; j++)
        line[row->columns[j]] += scaled * row->values[j];
  }
}

/* p (1 - p), where 1 - p is summed from the other classes if subtracting would lose it. */
static double softmax_own_curvature(size_t classes, const tk_f64 *p, size_t k) {
  if (p[k] <= 0.5)
    return p[k] * (1 - p[k]);
  double others = 0;
  for (size_t other = 0; other < classes; other++)
    others += other == k ? 0 : p[other];
  return p[k] * others;
}

static tk_status add_row_to_blocks(tk_context *cx, void *user, const tk_training_example *row) {
  risk_pass *pass = user;
  size_t outputs = pass->risk->objective.outputs, side = pass->risk->matrix->leading_columns;
  const tk_f64 *curvature;
  TK_TRY(read_curvature(cx, pass, &curvature));
  for (size_t k = 0; k < outputs; k++) {
    double factor =
        row->weight * (outputs == 1 ? *curvature : softmax_own_curvature(outputs, curvature, k));
    add_outer_product(row, factor, side, pass->blocks + k * side * side);
    for (size_t i = row->leading; i < row->count; i++)
      pass->sums[row->columns[i] * outputs + k] += factor * row->values[i] * row->values[i];
  }
  return tk_tick(cx, outputs * row->leading * row->leading / 2);
}

tk_status tk_risk_blocks(tk_context *cx, tk_risk *risk, double *diagonal, double *blocks) {
  size_t outputs = risk->objective.outputs, side = risk->matrix->leading_columns;
  risk_pass pass = {.risk = risk, .sums = diagonal, .blocks = blocks};
  memset(blocks, 0, outputs * side * side * sizeof *blocks);
  TK_TRY(run_risk_pass(cx, &pass, 2, add_row_to_blocks));
  for (size_t k = 0; k < outputs; k++)
    for (size_t i = 0; i < side; i++)
      diagonal[i * outputs + k] += blocks[(k * side + i) * side + i];
  return TK_OK;
}

void tk_risk_free(tk_context *cx, tk_risk *risk) {
  tk_tape_free(cx, &risk->curvatures);
  tk_array_free(cx, &risk->scratch);
}

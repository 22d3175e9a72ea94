/* See booster.h. A leaf's value comes from its rows' own gradients, not from the rounded sums. */
#include "booster.h"

#include "../../features/numeric.h"

/* A classifier's curvature vanishes where it is certain, so Newton's step could be any size. */
#define LONGEST_LOG_ODDS_STEP 10.0
/* This is p (1 - p) for a classifier that is right about four times in five. */
#define USUAL_CURVATURE 0.15
/* These are shares of a leaf's quantile, and of its mean residual. */
#define NEARLY_TIED 0.9
#define LAST_OF_THE_WAY 0.2

size_t tk_boosting_row_bytes(const tk_objective *objective, size_t boosters) {
  return TK_GROWER_ROW_BYTES + objective->outputs * 2 * sizeof(float) +
         (objective->loss == TK_PINBALL_LOSS ? sizeof(tk_residual) : 0) +
         boosters * (sizeof(uint32_t) + objective->outputs * sizeof(double));
}

tk_status tk_boosting_start(tk_context *cx, tk_boosting *boosting, const tk_binned *binned,
                            size_t leaves, tk_workers *workers) {
  size_t outputs = binned->objective.outputs;
  boosting->grower = (tk_grower){.binned = binned, .workers = workers};
  TK_TRY(tk_grower_start(cx, &boosting->grower, leaves));
  TK_TRY(tk_array_resize(cx, &boosting->gradients, binned->rows, outputs * sizeof(float)));
  TK_TRY(tk_array_resize(cx, &boosting->curvatures, binned->rows, outputs * sizeof(float)));
  TK_TRY(tk_array_resize(cx, &boosting->block_totals, binned->rows / TK_SLOPE_BLOCK + 1,
                         2 * outputs * sizeof(double)));
  if (binned->objective.loss == TK_PINBALL_LOSS)
    TK_TRY(tk_array_resize(cx, &boosting->residuals, binned->rows, sizeof(tk_residual)));
  return tk_array_resize(cx, &boosting->scratch, 2 * outputs, sizeof(double));
}

void tk_boosting_free(tk_context *cx, tk_boosting *boosting) {
  tk_grower_free(cx, &boosting->grower);
  tk_array_free(cx, &boosting->gradients);
  tk_array_free(cx, &boosting->curvatures);
  tk_array_free(cx, &boosting->block_totals);
  tk_array_free(cx, &boosting->residuals);
  tk_array_free(cx, &boosting->scratch);
}

/* `residuals` has room for the rows. */
static double quantile_of_rows(const tk_binned *binned, const double *margins, tk_row_span span,
                               tk_residual *residuals) {
  const double *targets = binned->targets.data;
  const float *weights = binned->weights.data;
  for (size_t i = 0; i < span.count; i++)
    residuals[i] =
        (tk_residual){targets[span.rows[i]] - margins[span.rows[i]], weights[span.rows[i]]};
  return span.count ? tk_residual_quantile(residuals, span.count, binned->objective.quantile) : 0;
}

/* A class that these rows lack counts for a little, since it may occur among others. */
static double log_of_class_weight(double weight) {
  return tk_signed_log1p(fmax(weight, 0x1p-10) * 0x1p20 - 1);
}

/* The margins are 0. */
static void find_best_constants(const tk_boosting *boosting, const tk_booster *booster) {
  const tk_binned *binned = boosting->grower.binned;
  const tk_objective *objective = &binned->objective;
  const double *targets = binned->targets.data;
  const float *weights = binned->weights.data;
  tk_row_span span = {booster->rows.data, booster->training};
  double *intercepts = booster->intercepts.data, *totals = boosting->scratch.data;
  memset(totals, 0, boosting->scratch.size);
  for (const uint32_t *row = span.rows; row < span.rows + span.count; row++)
    if (tk_objective_classifies(objective)) {
      totals[(size_t)targets[*row]] += weights[*row];
    } else {
      totals[0] += weights[*row];
      totals[1] += weights[*row] * targets[*row];
    }
  if (objective->loss == TK_PINBALL_LOSS)
    *intercepts = quantile_of_rows(binned, booster->margins.data, span, boosting->residuals.data);
  else if (objective->loss == TK_SQUARED_LOSS)
    *intercepts = totals[0] > 0 ? totals[1] / totals[0] : 0;
  else if (objective->loss == TK_LOGISTIC_LOSS)
    *intercepts = log_of_class_weight(totals[1]) - log_of_class_weight(totals[0]);
  else
    for (size_t k = 0; k < objective->outputs; k++)
      intercepts[k] = log_of_class_weight(totals[k]) - log_of_class_weight((double)span.count);
}

static void list_booster_rows(const tk_binned *binned, int trial, tk_booster *booster) {
  const tk_roles *roles = binned->roles.data;
  uint32_t *rows = booster->rows.data;
  for (uint32_t row = 0; row < binned->rows; row++)
    if (trial == TK_NO_TRIAL || roles[row].trains >> trial & 1)
      rows[booster->training++] = row;
  for (uint32_t row = 0; row < binned->rows && trial != TK_NO_TRIAL; row++)
    if (roles[row].judges >> trial & 1)
      rows[booster->training + booster->held_out++] = row;
}

tk_status tk_booster_start(tk_context *cx, tk_boosting *boosting, const tk_recipe *recipe,
                           int trial, const double *margins, tk_booster *booster) {
  const tk_binned *binned = boosting->grower.binned;
  size_t outputs = binned->objective.outputs;
  booster->recipe = *recipe;
  booster->random = tk_random_bits(&(uint64_t){recipe->seed}) + (uint64_t)trial;
  TK_TRY(tk_array_resize(cx, &booster->rows, binned->rows, sizeof(uint32_t)));
  TK_TRY(tk_array_resize(cx, &booster->margins, binned->rows, outputs * sizeof(double)));
  TK_TRY(tk_array_resize(cx, &booster->intercepts, outputs, sizeof(double)));
  list_booster_rows(binned, trial, booster);
  if (margins) {
    memcpy(booster->margins.data, margins, booster->margins.size);
  } else {
    find_best_constants(boosting, booster);
    double *line = booster->margins.data;
    for (size_t k = 0; k < outputs; k++, line += binned->rows)
      for (size_t row = 0; row < binned->rows; row++)
        line[row] = ((const double *)booster->intercepts.data)[k];
  }
  return tk_tick(cx, booster->margins.size);
}

void tk_booster_free(tk_context *cx, tk_booster *booster) {
  tk_array_free(cx, &booster->rows);
  tk_array_free(cx, &booster->margins);
  tk_array_free(cx, &booster->intercepts);
  *booster = (tk_booster){0};
}

/* It has one output's lines. */
typedef struct leaf_job {
  const tk_boosting *boosting;
  const tk_recipe *recipe;
  const float *gradients, *curvatures;
  double *margins;
} leaf_job;

static void add_to_margins(double *margins, tk_row_span span, double value) {
#pragma GCC unroll 4
  for (size_t i = 0; i < span.count; i++)
    margins[span.rows[i]] += value;
}

/* Splits see only the residuals' signs. Where the quantile is about the residual nearest to 0, as
 * when labels tie, shares of it would never change a sign. So the last of that way is gone at once,
 * which carries no row past its label. */
static double leaf_quantile_step(const tk_residual *residuals, size_t count, double quantile,
                                 double rate) {
  double nearest = INFINITY, total = 0;
  for (size_t i = 0; i < count; i++) {
    double ahead = quantile < 0 ? -residuals[i].value : residuals[i].value;
    nearest = ahead < nearest ? ahead : nearest;
    total += ahead;
  }
  bool stalls = nearest > fmax(rate, NEARLY_TIED) * fabs(quantile) &&
                nearest * (double)count < LAST_OF_THE_WAY * total;
  return stalls ? copysign(nearest, quantile) : rate * quantile;
}

static void settle_leaf(void *user, size_t number, int worker) {
  const leaf_job *job = user;
  const tk_grower *grower = &job->boosting->grower;
  const tk_binned *binned = grower->binned;
  const tk_leaf *leaf = (const tk_leaf *)grower->leaves.data + number;
  const float *weights = binned->weights.data;
  tk_row_span span = leaf->training;
  double gradient = 0, curvature = 0, cover = 0, rate = job->recipe->rate;
  (void)worker;
  const uint32_t *prefetching = span.rows + tk_rows_to_prefetch(binned, span);
  for (const uint32_t *row = span.rows; row < span.rows + span.count; row++) {
    if (row < prefetching) {
      __builtin_prefetch(job->gradients + row[TK_ROWS_AHEAD]);
      __builtin_prefetch(job->curvatures + row[TK_ROWS_AHEAD]);
      __builtin_prefetch(weights + row[TK_ROWS_AHEAD]);
    }
    gradient += job->gradients[*row];
    curvature += job->curvatures[*row];
    cover += weights[*row];
  }
  double value = -rate * gradient / fmax(curvature + job->recipe->shape.l2, 1e-30);
  if (tk_objective_classifies(&binned->objective))
    value = fmin(fmax(value, -LONGEST_LOG_ODDS_STEP), LONGEST_LOG_ODDS_STEP);
  if (binned->objective.loss == TK_PINBALL_LOSS) {
    tk_residual *residuals = (tk_residual *)job->boosting->residuals.data +
                             (span.rows - (const uint32_t *)grower->order.data);
    value = leaf_quantile_step(residuals, span.count,
                               quantile_of_rows(binned, job->margins, span, residuals), rate);
  }
  add_to_margins(job->margins, span, value);
  add_to_margins(job->margins, leaf->held_out, value);
  ((tk_grown_node *)grower->nodes.data)[leaf->node] = (tk_grown_node){value, .cover = (float)cover};
}

static tk_status keep_grown_tree(tk_context *cx, const tk_grower *grower, tk_forest *forest,
                                 double weight) {
  tk_grown_node *nodes = grower->nodes.data;
  size_t count = 2 * grower->leaf_count - 1;
  for (size_t i = count; i-- > 0;)
    if (nodes[i].left)
      nodes[i].cover = nodes[nodes[i].left].cover + nodes[nodes[i].left + 1].cover;
  return tk_forest_add(cx, forest, nodes, count, weight);
}

tk_status tk_booster_round(tk_context *cx, tk_boosting *boosting, tk_booster *booster,
                           tk_forest *forest, double weight) {
  tk_grower *grower = &boosting->grower;
  size_t rows = grower->binned->rows;
  TK_TRY(tk_boosting_find_slopes(cx, boosting, booster->margins.data));
  for (size_t k = 0; k < grower->binned->objective.outputs; k++) {
    tk_recipe recipe = booster->recipe;
    if (recipe.l2_follows_curvature && tk_objective_classifies(&grower->binned->objective))
      recipe.shape.l2 *= tk_boosting_curvature(boosting, k) / (double)rows / USUAL_CURVATURE;
    tk_tree_task task = {.shape = &recipe.shape,
                         .rows = booster->rows.data,
                         .training = booster->training,
                         .held_out = booster->held_out,
                         .random = tk_random_bits(&booster->random)};
    leaf_job job = {boosting, &recipe, (const float *)boosting->gradients.data + k * rows,
                    (const float *)boosting->curvatures.data + k * rows,
                    (double *)booster->margins.data + k * rows};
    TK_TRY(tk_boosting_pack_slopes(cx, boosting, k, &task));
    TK_TRY(tk_grow_tree(cx, grower, &task));
    tk_workers_run(tk_grower_workers(grower, 2 * rows), grower->leaf_count, settle_leaf, &job);
    TK_TRY(tk_tick(cx, 2 * rows));
    if (forest)
      TK_TRY(keep_grown_tree(cx, grower, forest, weight));
  }
  return TK_OK;
}

tk_status tk_add_margin_losses(tk_context *cx, tk_boosting *boosting, const double *margins,
                               tk_row_span span, tk_weighted_loss *sum) {
  const tk_binned *binned = boosting->grower.binned;
  size_t outputs = binned->objective.outputs;
  double *own = boosting->scratch.data;
  for (size_t i = 0; i < span.count; i++) {
    size_t row = span.rows ? span.rows[i] : i;
    double weight = ((const float *)binned->weights.data)[row];
    for (size_t k = 0; k < outputs; k++)
      own[k] = margins[k * binned->rows + row];
    sum->weight += weight;
    sum->loss +=
        weight * tk_row_loss(&binned->objective, ((const double *)binned->targets.data)[row], own,
                             own + outputs);
    TK_TRY(tk_tick(cx, 16 * outputs));
  }
  return TK_OK;
}

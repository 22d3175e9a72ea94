/* Gradient boosting: each round adds a tree for every output, which takes a step toward the least
 * loss from the margins of the trees before it.
 *
 * Margins have a line for each output, with a double for every binned row. */
#ifndef TK_TREES_BOOSTER_H
#define TK_TREES_BOOSTER_H

#include "grower.h"

typedef struct tk_recipe {
  tk_tree_shape shape;
  /* A classifier's curvature fades as it grows certain, and a fixed l2 would then stall it. With
   * this, the shape's l2 holds for a usual curvature, and fades along with the rows' mean. */
  bool l2_follows_curvature;
  double rate;
  uint64_t seed;
} tk_recipe;

/* The memory that all the boosters of some rows share. Start it as {0}. */
typedef struct tk_boosting {
  tk_grower grower;
  tk_array gradients, curvatures; /* These are floats, laid out as margins are. */
  tk_array block_totals;
  tk_array residuals; /* Only the pinball loss needs them. */
  tk_array scratch;   /* It has room for two rows' margins. */
} tk_boosting;

/* One sequence of trees. Start it as {0}. */
typedef struct tk_booster {
  tk_recipe recipe;
  tk_array rows; /* The training rows come first, and then those that are held out. */
  size_t training, held_out;
  tk_array margins;
  tk_array intercepts; /* They are 0 if it started from margins that it was given. */
  uint64_t random;
} tk_booster;

/* A leaf of a quantile needs rows on both sides of it. A small table still needs some splits. */
static inline size_t tk_default_min_rows(const tk_objective *objective, size_t rows) {
  double tail = fmin(objective->quantile, 1 - objective->quantile);
  double wanted = objective->loss == TK_PINBALL_LOSS ? fmax(20, 4 / tail) : 10;
  return (size_t)fmax(fmin(wanted, (double)rows / 10), 1);
}

/* booster.c */

/* Gives the bytes for each row that boosting takes, beside those of the bins. */
size_t tk_boosting_row_bytes(const tk_objective *objective, size_t boosters);
tk_status tk_boosting_start(tk_context *cx, tk_boosting *boosting, const tk_binned *binned,
                            size_t leaves, tk_workers *workers);
void tk_boosting_free(tk_context *cx, tk_boosting *boosting);

/* Starts on a trial's rows, or on all. If `margins` is NULL it starts from the best constant. */
tk_status tk_booster_start(tk_context *cx, tk_boosting *boosting, const tk_recipe *recipe,
                           int trial, const double *margins, tk_booster *booster);
/* Adds the round's trees to `forest` with this weight, unless that is NULL. */
tk_status tk_booster_round(tk_context *cx, tk_boosting *boosting, tk_booster *booster,
                           tk_forest *forest, double weight);
void tk_booster_free(tk_context *cx, tk_booster *booster);

/* Adds the losses of some rows to *sum. A span without rows stands for the first so many. */
tk_status tk_add_margin_losses(tk_context *cx, tk_boosting *boosting, const double *margins,
                               tk_row_span span, tk_weighted_loss *sum);

/* slopes.c */

enum { TK_SLOPE_BLOCK = 16 * TK_MOST_SLOPE_ROWS };

/* Sets the gradients and curvatures of every row. */
tk_status tk_boosting_find_slopes(tk_context *cx, tk_boosting *boosting, const double *margins);
/* Gives the sum of one output's curvatures. */
double tk_boosting_curvature(const tk_boosting *boosting, size_t output);
/* Turns those of one output into the grower's sums, and tells the task how. */
tk_status tk_boosting_pack_slopes(tk_context *cx, tk_boosting *boosting, size_t output,
                                  tk_tree_task *task);

/* quantile.c */

typedef struct tk_residual {
  double value, weight;
} tk_residual;

/* Gives the least value with at least that share of the weight at or below it. There is at least
 * one residual, and their order changes. */
double tk_residual_quantile(tk_residual *residuals, size_t count, double share);

/* stopping.c */

/* Finds the number of rounds after which the held-out rows have the least loss. */
typedef struct tk_stopping {
  uint8_t trials; /* Each that has its bit set gets a booster, and they advance together. */
  const double *start;
  int64_t most_rounds;
  double *margins; /* Unless it is NULL, it gets the held-out rows' after the best round. */
  int64_t rounds;  /* This is the result, which may be 0. */
} tk_stopping;

tk_status tk_find_rounds(tk_context *cx, tk_boosting *boosting, const tk_recipe *recipe,
                         tk_stopping *stopping);

#endif

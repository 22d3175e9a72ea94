/* The arithmetic of the six statistics: vector loops that fold values into the cells of their
 * positions. Dense and sparse rows both come through here.
 *
 * A position has up to four cells of 8 bytes, which start as zeros. The first is the total weight
 * of its values, as a double. The others are:
 *
 *   sum and mean of integers   the low and the high half of a 128-bit sum
 *   sum and mean of reals      the sum, and what its roundings lost
 *   minimum and maximum        the best merit so far
 *   variance                   an origin, half the first value; then, for halved distances from
 *                              it, Welford's mean and sum of squared deviations
 */
#ifndef TK_FOLD_H
#define TK_FOLD_H

#include "instance.h"

enum { TK_MAX_CELLS = 4 };

/* The cells of consecutive positions. Cell c of position i is at[c * stride + i]. */
typedef struct tk_cells {
  tk_u64 *at;
  size_t stride;
} tk_cells;

/* What the cells mean. Start it as {statistic}. */
typedef struct tk_fold {
  tk_statistic statistic;
  bool real;   /* sums and merits are of reals, not of integers */
  bool uneven; /* some value has been NaN */
  double rows; /* of tk_fold_whole_row: a weight that all positions have, beside their own */
} tk_fold;

/* Of two integers or two ordinals, the better has the greater merit. No merit is below 0. */
TK_INLINE uint64_t tk_merit_flip(tk_statistic statistic) {
  return (uint64_t)(statistic == TK_STATISTIC_MIN ? INT64_MAX : INT64_MIN);
}

size_t tk_fold_cell_count(tk_statistic statistic);

/* Folds in `count` elements, at most TK_SLAB, from `start` on. */
tk_status tk_fold_slab(tk_context *cx, tk_fold *fold, tk_cells cells, const tk_tensor *row,
                       size_t start, size_t count, double weight);
/* A shortcut for the commonest row: dense, unweighted, float32, without a NaN. It reads the row in
 * place and counts it once, not at each position. False if it does not apply. */
bool tk_fold_whole_row(const tk_context *cx, tk_fold *fold, tk_cells cells, const tk_tensor *row);

/* These two take the first position of `cells`. */

/* Rewrites the cells of integers as those of reals. */
void tk_fold_promote(const tk_fold *fold, tk_cells cells);
/* The statistic, or NULL if the position has no value. */
tk_status tk_fold_value(tk_context *cx, const tk_fold *fold, tk_cells cells, tk_value *value);

static inline bool tk_fold_has_value(const tk_fold *fold, tk_cells cells) {
  return fold->rows > 0 || cells.at[0] != 0;
}

/* Raises *best to the greatest merit among `count` reals or integers. */
void tk_slab_improve(const tk_context *cx, const tk_slab *slab, size_t count,
                     tk_statistic statistic, bool real, uint64_t *best);

/* Condenses `count` reals, or their squares, into parts with just the same sum. False if that would
 * have rounded, or one is infinite. It pads the slab with zeros. */
enum { TK_CONDENSED_PARTS = 8 };
bool tk_slab_condense(const tk_context *cx, tk_slab *slab, size_t count, bool squares,
                      double *parts);

#endif

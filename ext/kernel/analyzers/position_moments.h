/* What one statistic keeps for each position. Dense and sparse rows both come through here.
 *
 * The sums are exact even for a plain aggregate, because SQLite does not say whether a state
 * belongs to a window until the first row leaves it. A row that leaves is added again with the
 * opposite sign, and nothing of it remains. */
#ifndef TK_POSITION_MOMENTS_H
#define TK_POSITION_MOMENTS_H

#include "position_sums.h"

/* Very large and very small values are summed apart and scaled, so that no sum or square of them
 * overflows or underflows. */
typedef enum { TK_BAND_ORDINARY, TK_BAND_LARGE, TK_BAND_SMALL, TK_BANDS } tk_band;

/* Where each set of sums starts in tk_position_moments.sums. The first three have all the bands. */
typedef enum {
  TK_SUMS_OF_WEIGHTS = 0,
  TK_SUMS_OF_VALUES = TK_BANDS, /* of the finite ones, times their weights */
  TK_SUMS_OF_SQUARES = 2 * TK_BANDS,
  TK_SUMS_OF_INFINITIES = 3 * TK_BANDS, /* the counts of positive ones, then of negative ones */
  TK_SUMS_KEPT = TK_SUMS_OF_INFINITIES + 2
} tk_kept_sums;

/* Plain sums of dense float32 rows. A double has 29 bits more than a float32, so they are exact
 * for as long as `bound` is within 2^52 times `unit`. Before it passes that they move on to the
 * layers. */
typedef struct tk_staged_sums {
  tk_array sums;
  double bound; /* on their magnitudes; 0 if they are all 0 */
  double unit;  /* a power of 2 that divides them all */
} tk_staged_sums;

/* Start it as {statistic}. */
typedef struct tk_position_moments {
  tk_statistic statistic;
  int64_t whole_rows; /* a weight that every position has, beside its own */
  tk_position_sums sums[TK_SUMS_KEPT];
  tk_staged_sums staged;
  /* For a minimum or a maximum: each position's best integer or ordinal so far, as a uint64_t that
   * is greater for a better one, so that it can start as 0. */
  tk_array best;
  bool best_is_real;
} tk_position_moments;

/* How a row changes a statistic. */
typedef struct tk_row_change {
  double weight; /* positive and finite */
  int sign;      /* -1 takes the row out */
} tk_row_change;

/* position_moments.c */

tk_status tk_position_moments_add_dense(tk_context *cx, tk_position_moments *moments,
                                        const tk_tensor *row, tk_row_change change);
/* Adds the entries of a sparse row from `start` on, one to each position of the span. */
tk_status tk_position_moments_add_entries(tk_context *cx, tk_position_moments *moments,
                                          const tk_span *span, const tk_tensor *row, size_t start,
                                          tk_row_change change);
/* Moves the staged sums to the layers. Reading and merging need that first. */
tk_status tk_position_moments_settle(tk_context *cx, tk_position_moments *moments);
/* Adds the positions `from` of `other` to the positions `to`; whole_rows is the caller's to add. */
tk_status tk_position_moments_merge(tk_context *cx, tk_position_moments *moments, const tk_span *to,
                                    const tk_position_moments *other, const tk_span *from);
void tk_position_moments_free(tk_context *cx, tk_position_moments *moments);

/* The values of a band are kept divided by 2 to this power. */
static inline int tk_band_exponent(int band) {
  return band == TK_BAND_LARGE ? 700 : band == TK_BAND_SMALL ? -700 : 0;
}

/* position_values.c */

/* `scratch` starts as {0}, and serves many calls. */
typedef struct tk_position_scratch {
  tk_exact sum, squares;
} tk_position_scratch;

/* The total weight of a position's values, which is 0 if it has none. */
double tk_position_weight(const tk_position_moments *moments, size_t position,
                          tk_position_scratch *scratch);
/* The statistic, or NULL if the position has no value. `integers` says that all the values are. */
tk_status tk_position_value(tk_context *cx, const tk_position_moments *moments, size_t position,
                            bool integers, tk_position_scratch *scratch, tk_value *value);

/* position_extremes.c */

static inline bool tk_seeks_extreme(tk_statistic statistic) {
  return statistic == TK_STATISTIC_MIN || statistic == TK_STATISTIC_MAX;
}

/* Offers the elements of `row` from `start` on to the positions of the span. */
tk_status tk_position_extremes_add(tk_context *cx, tk_position_moments *moments,
                                   const tk_span *span, const tk_tensor *row, size_t start);
tk_status tk_position_extremes_merge(tk_context *cx, tk_position_moments *moments,
                                     const tk_span *to, const tk_position_moments *other,
                                     const tk_span *from);
/* Of a position that has a value. */
tk_value tk_position_extreme(const tk_position_moments *moments, size_t position);

#endif

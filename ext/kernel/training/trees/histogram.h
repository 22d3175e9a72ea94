/* Histograms of a leaf's rows, and the search in them for its best split.
 *
 * A row's gradient, its curvature and a count of 1 are integers in one 64-bit word, so that adding
 * it to a slot is one addition, and a sum does not depend on the order of its rows. Once filled, a
 * feature's slot holds the sum of its own bin and of all above it. Such histograms still subtract,
 * so only the smaller child of a split is ever filled. */
#ifndef TK_TREES_HISTOGRAM_H
#define TK_TREES_HISTOGRAM_H

#include "bins.h"

/* From the low bits up, it has the count, the curvature and the signed gradient. A count may wrap
 * in a large leaf. It then looks too small, once in thousands of splits, but never too large. */
typedef uint64_t tk_sums;

typedef struct tk_sums_layout {
  unsigned curvature_shift, gradient_shift;
} tk_sums_layout;

/* Some row numbers, in ascending order. */
typedef struct tk_row_span {
  uint32_t *rows;
  size_t count;
} tk_row_span;

enum { TK_COLUMNS_ABREAST = 8, TK_ROWS_AHEAD = 32 };

/* Rows that lie far apart in a large table each miss the cache. For those, it gives how many have
 * a row TK_ROWS_AHEAD further on to prefetch. */
static inline size_t tk_rows_to_prefetch(const tk_binned *binned, tk_row_span span) {
  bool scattered = binned->rows >= 1 << 18 && span.count < binned->rows / 4;
  return scattered && span.count > TK_ROWS_AHEAD ? span.count - TK_ROWS_AHEAD : 0;
}

/* histogram.c */

/* Sets the slots of the sparse column, or of up to TK_COLUMNS_ABREAST others, and takes them off
 * those of `parent` unless that is NULL. `sums` has a word for every row. */
void tk_fill_histogram(const tk_binned *binned, const uint32_t *columns, size_t column_count,
                       tk_row_span span, const tk_sums *sums, tk_sums *histogram, tk_sums *parent);

/* search.c */

/* The rows of this slot and of the feature's higher ones go right. */
typedef struct tk_leaf_split {
  double gain; /* It is 0 if there is no split. */
  uint32_t feature, slot;
  bool missing_right;
  tk_sums right;
} tk_leaf_split;

typedef struct tk_split_search {
  const tk_context *cx; /* It is only read. */
  const tk_binned *binned;
  const tk_sums *histogram;
  tk_sums total;
  tk_sums_layout layout;
  uint64_t min_rows;
  double l2;           /* It is in units of the curvature, and above 0. */
  double sparse_share; /* This is the chance that a sparse feature is tried. */
  uint32_t thresholds; /* A feature is tried at no more than this many, evenly spaced. */
  double noise;        /* A feature's gain is raised by a random share of itself, up to this. */
  uint64_t random;
} tk_split_search;

/* Replaces *best with the column's best split, if that gains more. */
void tk_search_column(const tk_split_search *search, size_t column, tk_leaf_split *best);
/* Moves a split to the middle of the bins around it that the leaf has no row in. */
void tk_center_split(const tk_binned *binned, const tk_sums *histogram, tk_leaf_split *split);

#endif

/* The training rows with each value replaced by its bin, which is all that growing a tree reads.
 *
 * A histogram has a slot for each bin of each feature. A *column* is a byte for each row, which
 * picks one of the column's slots. It holds one dense feature, or up to 255 categories of one input
 * that never has two in a row. Its byte is 0 for a missing number, or for none of the categories.
 * The other features are sparse. They share one last column, which lists each row's slots instead,
 * and they have no slot for the rows that lack them. */
#ifndef TK_TREES_BINS_H
#define TK_TREES_BINS_H

#include "../examples.h"

enum { TK_MOST_DENSE_BINS = 255, TK_MOST_SPARSE_BINS = 32 };

typedef enum { TK_DENSE_COLUMN, TK_CATEGORY_COLUMN, TK_SPARSE_COLUMN } tk_binned_form;

typedef struct tk_binned_feature {
  uint32_t position, column;
  uint32_t first_slot, bins; /* These leave out the slot of the missing numbers. */
} tk_binned_feature;

typedef struct tk_binned_column {
  tk_binned_form form;
  uint32_t first_slot, slots;
  uint32_t first_feature, features;
} tk_binned_column;

/* What one pass over the examples tells of their features. Start it as {0}. */
typedef struct tk_census {
  tk_array counts; /* A sparse fit has an int64 for each feature, the rows that store it. */
  tk_array forms;  /* It has a tk_binned_form for each input. */
} tk_census;

/* The sizes that the rows would have once they are binned. */
typedef struct tk_binned_size {
  size_t row_bytes, slots, features;
} tk_binned_size;

/* Start it as {0}. */
typedef struct tk_binned {
  tk_objective objective;
  size_t rows, column_count, byte_columns, slots;
  tk_array features, columns;
  tk_array thresholds; /* It has a float for each slot, which every value of that bin is above. */
  tk_array bytes;      /* They go column by column. */
  /* These list the sparse entries twice, as uint32: each row's slots, and each slot's rows. A list
   * starts where its entry in the `starts` says, and ends where the next one does. */
  tk_array row_starts, row_slots, slot_starts, slot_rows;
  tk_array targets; /* These are doubles. */
  tk_array weights; /* These are floats, whose mean is about 1. */
  tk_array roles;
} tk_binned;

/* What to bin. A sparse feature that under `min_rows` rows store is left out. */
typedef struct tk_binning {
  int64_t rows, min_rows;
  size_t bins;
} tk_binning;

/* census.c */

tk_status tk_census_take(tk_context *cx, tk_training_set *examples, tk_census *census);
void tk_census_free(tk_context *cx, tk_census *census);
tk_binned_size tk_census_size(const tk_census *census, const tk_training_set *examples,
                              tk_binning binning);
/* Lists the features and the columns. Each feature has the most bins that it may get. */
tk_status tk_census_lay_out(tk_context *cx, const tk_census *census,
                            const tk_training_set *examples, tk_binning binning, tk_binned *binned);
/* Gives the number of examples that store a feature. */
int64_t tk_census_count(const tk_census *census, const tk_training_set *examples, size_t position);

/* thresholds.c */

/* Sets the thresholds and the slots, and drops the columns that have one value. `feature_of` has a
 * uint32 for each position, which is 1 more than the number of its feature, or else 0. */
tk_status tk_choose_thresholds(tk_context *cx, const tk_census *census, tk_training_set *examples,
                               const uint32_t *feature_of, tk_binned *binned);

/* bins.c */

/* Free `binned` even if this fails. */
tk_status tk_bin_examples(tk_context *cx, const tk_census *census, tk_training_set *examples,
                          tk_binning binning, tk_binned *binned);
void tk_binned_free(tk_context *cx, tk_binned *binned);

static inline size_t tk_binned_feature_count(const tk_binned *binned) {
  return binned->features.size / sizeof(tk_binned_feature);
}

static inline tk_binned_feature *tk_binned_feature_at(const tk_binned *binned, size_t feature) {
  return (tk_binned_feature *)binned->features.data + feature;
}

static inline tk_binned_column *tk_binned_column_at(const tk_binned *binned, size_t column) {
  return (tk_binned_column *)binned->columns.data + column;
}

static inline uint8_t *tk_binned_bytes(const tk_binned *binned, size_t column) {
  return (uint8_t *)binned->bytes.data + column * binned->rows;
}

#endif

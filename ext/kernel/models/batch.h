/* Rows of features, as a model is to see them. */
#ifndef TK_MODEL_BATCH_H
#define TK_MODEL_BATCH_H

#include "stored.h"

/* LightGBM's zero. */
#define TK_NEARLY_ZERO ((double)1e-35F)

/* One row. The values of an XGBoost model's rows have been rounded to float32. */
typedef struct tk_features {
  size_t count;
  const tk_u32 *positions; /* ascending; NULL if the row is dense */
  const tk_f64 *values;
} tk_features;

/* What an entry that a sparse row lacks stands for. */
TK_INLINE double tk_absent_feature(bool single) {
  return single ? (double)NAN : 0;
}

/* Any `feature` is safe. */
TK_INLINE double tk_feature_value(const tk_features *row, uint32_t feature, bool single) {
  if (!row->positions)
    return __builtin_expect(feature < row->count, 1) ? row->values[feature]
                                                     : tk_absent_feature(single);
  size_t at = 0;
  for (size_t span = row->count; span > 1; span -= span / 2)
    at += row->positions[at + span / 2] <= feature ? span / 2 : 0;
  return row->count && row->positions[at] == feature ? row->values[at] : tk_absent_feature(single);
}

/* Start it as {0}. */
typedef struct tk_feature_batch {
  size_t count;
  tk_array spans, positions, values;
} tk_feature_batch;

/* Adds a dense row, whose values the caller writes and passes to tk_round_features. */
tk_status tk_feature_batch_add_dense(tk_context *cx, tk_feature_batch *batch, const tk_model *model,
                                     double **values);
/* Makes the values of a dense row what the model's library would take them for. */
void tk_round_features(const tk_model *model, double *values);

/* Where the entries of a new sparse row go. */
typedef struct tk_entry_slots {
  uint32_t *positions; /* NULL if the row is kept dense */
  double *values;
} tk_entry_slots;

/* Adds a sparse row of `count` entries, which the caller sets in order of position. */
tk_status tk_feature_batch_add_sparse(tk_context *cx, tk_feature_batch *batch,
                                      const tk_model *model, size_t count, tk_entry_slots *slots);

TK_INLINE void tk_set_entry(tk_entry_slots slots, size_t entry, int64_t position, double value) {
  if (slots.positions)
    slots.positions[entry] = (uint32_t)position;
  slots.values[slots.positions ? entry : (size_t)position] = value;
}

/* Adds a numeric vector of the model's width. */
tk_status tk_feature_batch_add(tk_context *cx, tk_feature_batch *batch, const tk_model *model,
                               const tk_tensor *vector);
/* It lasts until the batch changes. */
tk_features tk_feature_batch_row(const tk_feature_batch *batch, size_t row);
/* Drops the rows after the first `count`. */
void tk_feature_batch_cut(tk_feature_batch *batch, size_t count);
void tk_feature_batch_free(tk_context *cx, tk_feature_batch *batch);

#endif

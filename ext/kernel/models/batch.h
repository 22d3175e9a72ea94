/* Rows of features, as a model is to see them. */
#ifndef TK_MODEL_BATCH_H
#define TK_MODEL_BATCH_H

#include "stored.h"

/* LightGBM's zero. */
#define TK_NEARLY_ZERO ((double)1e-35F)

/* One row. The values of an XGBoost model's rows have been rounded to float32. */
typedef struct tk_features {
  size_t count;
  const uint32_t *positions; /* ascending; NULL if the row is dense */
  const double *values;
} tk_features;

/* What an entry that a sparse row lacks stands for. */
TK_INLINE double tk_absent_feature(bool single) {
  return single ? (double)NAN : 0;
}

/* Any `feature` is safe. */
TK_INLINE double tk_feature_value(const tk_features *row, uint32_t feature, bool single) {
  if (!row->positions)
    return feature < row->count ? row->values[feature] : tk_absent_feature(single);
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

/* Adds `count` dense rows, whose values the caller writes and passes to tk_round_features. */
tk_status tk_feature_batch_add_dense(tk_context *cx, tk_feature_batch *batch, const tk_model *model,
                                     size_t count, double **values);
/* Makes the values of dense rows what the model's library would take them for. */
void tk_round_features(const tk_model *model, double *values, size_t count);
/* Adds a numeric vector of the model's width. */
tk_status tk_feature_batch_add(tk_context *cx, tk_feature_batch *batch, const tk_model *model,
                               const tk_tensor *vector);
/* Both last until the batch changes. A slice is only for reading. */
tk_feature_batch tk_feature_batch_slice(const tk_feature_batch *batch, size_t first, size_t count);
tk_features tk_feature_batch_row(const tk_feature_batch *batch, size_t row);
void tk_feature_batch_clear(tk_feature_batch *batch);
void tk_feature_batch_free(tk_context *cx, tk_feature_batch *batch);

#endif

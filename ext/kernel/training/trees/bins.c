/* Puts each value of the examples in its bin: see bins.h. */
#include "bins.h"

typedef struct binning_pass {
  const tk_training_set *examples;
  tk_binned *binned;
  tk_array feature_of;
  size_t row;
} binning_pass;

static tk_status index_binned_features(tk_context *cx, binning_pass *pass) {
  pass->feature_of.size = 0;
  TK_TRY(tk_array_resize(cx, &pass->feature_of, tk_training_set_width(pass->examples),
                         sizeof(uint32_t)));
  for (uint32_t i = 0; i < tk_binned_feature_count(pass->binned); i++)
    ((uint32_t *)pass->feature_of.data)[tk_binned_feature_at(pass->binned, i)->position] = i + 1;
  return TK_OK;
}

/* It has no branch that depends on the value, so the searches of a row overlap. */
TK_INLINE uint32_t slot_of_value(const tk_binned *binned, const tk_binned_feature *feature,
                                 float value) {
  const float *thresholds = binned->thresholds.data;
  uint32_t slot = feature->first_slot;
  for (uint32_t span = feature->bins; span > 1; span -= span / 2)
    slot += span / 2 & -(uint32_t)(value > thresholds[slot + span / 2]);
  return slot;
}

static tk_status bin_example(tk_context *cx, void *user, const tk_training_example *example) {
  binning_pass *pass = user;
  tk_binned *binned = pass->binned;
  const double *factors = pass->examples->class_weights;
  const uint32_t *feature_of = pass->feature_of.data;
  size_t row = pass->row++;
  double weight = example->weight * (factors ? factors[(size_t)example->target] : 1);
  assert(row < binned->rows);
  ((double *)binned->targets.data)[row] = example->target;
  ((float *)binned->weights.data)[row] = (float)(weight / pass->examples->mean_weight);
  ((tk_roles *)binned->roles.data)[row] = example->roles;
  for (size_t i = 0; i < example->count; i++) {
    float value = (float)example->values[i];
    if (!feature_of[example->columns[i]] || isnan(value))
      continue;
    const tk_binned_feature *feature =
        tk_binned_feature_at(binned, feature_of[example->columns[i]] - 1);
    uint32_t slot = slot_of_value(binned, feature, value);
    if (feature->column < binned->byte_columns)
      tk_binned_bytes(binned, feature->column)[row] =
          (uint8_t)(slot - tk_binned_column_at(binned, feature->column)->first_slot);
    else if (value > 0)
      TK_TRY(tk_array_append(cx, &binned->row_slots, &slot, sizeof slot));
  }
  if (binned->row_starts.data)
    ((uint32_t *)binned->row_starts.data)[row + 1] =
        (uint32_t)(binned->row_slots.size / sizeof(uint32_t));
  return tk_tick(cx, 4 * example->count);
}

/* This is a counting sort. Each slot's count is kept two places on, so that the running sums are
 * one place on, and filling the lists moves them to where they belong. */
static tk_status list_rows_by_slot(tk_context *cx, tk_binned *binned) {
  const uint32_t *row_starts = binned->row_starts.data, *slots = binned->row_slots.data;
  size_t entries = row_starts[binned->rows];
  TK_TRY(tk_array_resize(cx, &binned->slot_starts, binned->slots + 2, sizeof(uint32_t)));
  TK_TRY(tk_array_resize(cx, &binned->slot_rows, entries, sizeof(uint32_t)));
  uint32_t *starts = binned->slot_starts.data, *rows = binned->slot_rows.data;
  for (size_t i = 0; i < entries; i++)
    starts[slots[i] + 2]++;
  for (size_t slot = 0; slot < binned->slots; slot++)
    starts[slot + 2] += starts[slot + 1];
  for (uint32_t row = 0; row < binned->rows; row++) {
    for (size_t i = row_starts[row]; i < row_starts[row + 1]; i++)
      rows[starts[slots[i] + 1]++] = row;
    TK_TRY(tk_tick(cx, 4 * (size_t)(row_starts[row + 1] - row_starts[row])));
  }
  return TK_OK;
}

static tk_status fill_bins(tk_context *cx, const tk_census *census, tk_training_set *examples,
                           tk_binning binning, binning_pass *pass) {
  tk_binned *binned = pass->binned;
  size_t rows = binned->rows = tk_size_of_count(binning.rows);
  binned->objective = examples->objective;
  TK_TRY(tk_census_lay_out(cx, census, examples, binning, binned));
  TK_TRY(index_binned_features(cx, pass));
  TK_TRY(tk_choose_thresholds(cx, census, examples, pass->feature_of.data, binned));
  TK_TRY(index_binned_features(cx, pass));
  bool sparse = binned->column_count > binned->byte_columns;
  TK_TRY(tk_array_resize(cx, &binned->targets, rows, sizeof(double)));
  TK_TRY(tk_array_resize(cx, &binned->weights, rows, sizeof(float)));
  TK_TRY(tk_array_resize(cx, &binned->roles, rows, sizeof(tk_roles)));
  TK_TRY(tk_array_resize(cx, &binned->bytes, rows, binned->byte_columns));
  if (sparse)
    TK_TRY(tk_array_resize(cx, &binned->row_starts, rows + 1, sizeof(uint32_t)));
  TK_TRY(examples->each(cx, examples, binning.rows, bin_example, pass));
  return sparse ? list_rows_by_slot(cx, binned) : TK_OK;
}

tk_status tk_bin_examples(tk_context *cx, const tk_census *census, tk_training_set *examples,
                          tk_binning binning, tk_binned *binned) {
  binning_pass pass = {.examples = examples, .binned = binned};
  tk_status status = fill_bins(cx, census, examples, binning, &pass);
  tk_array_free(cx, &pass.feature_of);
  return status;
}

void tk_binned_free(tk_context *cx, tk_binned *binned) {
  tk_array *arrays[] = {&binned->features,  &binned->columns,     &binned->thresholds,
                        &binned->bytes,     &binned->row_starts,  &binned->row_slots,
                        &binned->slot_rows, &binned->slot_starts, &binned->targets,
                        &binned->weights,   &binned->roles};
  for (size_t i = 0; i < TK_COUNT_OF(arrays); i++)
    tk_array_free(cx, arrays[i]);
}

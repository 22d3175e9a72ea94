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

enum { SEARCHES_ABREAST = 32 };

/* A search for a value's bin has narrowed to `span` slots from `slot`. */
typedef struct bin_search {
  const tk_binned_feature *feature;
  uint32_t slot, span;
  float value;
} bin_search;

/* The searches advance together and without a branch, so that their waits for memory overlap. */
static void finish_bin_searches(const float *thresholds, bin_search *searches, size_t count) {
  for (uint32_t unfinished = 1; unfinished;) {
    unfinished = 0;
    for (bin_search *each = searches; each < searches + count; each++) {
      uint32_t half = each->span / 2;
      each->slot += half & -(uint32_t)(each->value > thresholds[each->slot + half]);
      each->span -= half;
      unfinished |= each->span - 1;
    }
  }
}

static tk_status store_found_bins(tk_context *cx, tk_binned *binned, size_t row,
                                  bin_search *searches, size_t count) {
  finish_bin_searches(binned->thresholds.data, searches, count);
  for (const bin_search *each = searches; each < searches + count; each++) {
    uint32_t column = each->feature->column;
    if (column < binned->byte_columns)
      tk_binned_bytes(binned, column)[row] =
          (uint8_t)(each->slot - tk_binned_column_at(binned, column)->first_slot);
    else if (each->value > 0)
      TK_TRY(tk_array_append(cx, &binned->row_slots, &each->slot, sizeof each->slot));
  }
  return TK_OK;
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
  for (size_t i = 0; i < example->count;) {
    bin_search searches[SEARCHES_ABREAST];
    size_t count = 0;
    for (; i < example->count && count < SEARCHES_ABREAST; i++) {
      uint32_t number = feature_of[example->columns[i]];
      if (!number || isnan(example->values[i]))
        continue;
      const tk_binned_feature *feature = tk_binned_feature_at(binned, number - 1);
      searches[count++] =
          (bin_search){feature, feature->first_slot, feature->bins, (float)example->values[i]};
    }
    TK_TRY(store_found_bins(cx, binned, row, searches, count));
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

/* A column that repeats the one before it, as a number's logarithm does, offers no other split. */
static void drop_repeated_columns(tk_binned *binned) {
  size_t kept = 0, byte_columns = binned->byte_columns;
  for (size_t c = 0; c < binned->column_count; c++) {
    tk_binned_column column = *tk_binned_column_at(binned, c);
    if (kept > 0 && column.form == TK_DENSE_COLUMN &&
        tk_binned_column_at(binned, kept - 1)->form == TK_DENSE_COLUMN &&
        memcmp(tk_binned_bytes(binned, c), tk_binned_bytes(binned, kept - 1), binned->rows) == 0) {
      binned->byte_columns--;
      continue;
    }
    if (kept < c && c < byte_columns)
      memcpy(tk_binned_bytes(binned, kept), tk_binned_bytes(binned, c), binned->rows);
    for (size_t i = 0; i < column.features; i++)
      tk_binned_feature_at(binned, column.first_feature + i)->column = (uint32_t)kept;
    *tk_binned_column_at(binned, kept++) = column;
  }
  binned->column_count = kept;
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
  drop_repeated_columns(binned);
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

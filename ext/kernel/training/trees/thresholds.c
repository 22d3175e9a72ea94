/* Cuts each feature into bins of about as many rows, judging by a sample of the examples. A feature
 * with no more values than bins gets a bin for each value. */
#include "bins.h"

#include "../../base/sort.h"

enum { MOST_SAMPLED_ROWS = 32768, FEWEST_SAMPLED_ROWS = 64 };

/* A feature's place among the sampled values. */
typedef struct value_span {
  size_t first, count, room;
  bool has_missing;
} value_span;

typedef struct value_sample {
  const uint32_t *feature_of;
  tk_array spans, values, order;
} value_sample;

static tk_status sample_example_values(tk_context *cx, void *user,
                                       const tk_training_example *example) {
  const value_sample *sample = user;
  (void)cx;
  for (size_t i = 0; i < example->count; i++) {
    uint32_t feature = sample->feature_of[example->columns[i]];
    if (!feature)
      continue;
    value_span *span = (value_span *)sample->spans.data + feature - 1;
    if (isnan(example->values[i]))
      span->has_missing = true;
    else if (span->count < span->room)
      ((float *)sample->values.data)[span->first + span->count++] = (float)example->values[i];
  }
  return TK_OK;
}

/* A feature of one bin needs no values, unless it is dense and may be missing. */
static int64_t values_to_sample_from(const tk_census *census, const tk_training_set *examples,
                                     const tk_binned *binned, size_t number) {
  const tk_binned_feature *feature = tk_binned_feature_at(binned, number);
  return feature->bins > 1 ? tk_census_count(census, examples, feature->position) : 0;
}

static tk_status sample_values(tk_context *cx, const tk_census *census, tk_training_set *examples,
                               const tk_binned *binned, value_sample *sample) {
  size_t features = tk_binned_feature_count(binned), total = 0;
  double rows = (double)examples->rows, row_bytes = 2 * sizeof(tk_sort_item);
  for (size_t i = 0; i < features; i++)
    row_bytes += (double)values_to_sample_from(census, examples, binned, i) * sizeof(float) / rows;
  double affordable = fmax((double)cx->memory_limit / 8 / row_bytes, FEWEST_SAMPLED_ROWS);
  int64_t wanted = (int64_t)fmin(fmin(rows, MOST_SAMPLED_ROWS), affordable);
  TK_TRY(tk_array_resize(cx, &sample->spans, features, sizeof(value_span)));
  for (size_t i = 0; i < features; i++) {
    double count = (double)values_to_sample_from(census, examples, binned, i);
    size_t room = (size_t)fmin(fmin(count, (double)wanted), count * (double)wanted / rows + 16);
    ((value_span *)sample->spans.data)[i] = (value_span){.first = total, .room = room};
    total = tk_add_sizes(total, room);
  }
  TK_TRY(tk_array_reserve(cx, &sample->values, tk_multiply_sizes(total, sizeof(float))));
  TK_TRY(tk_array_reserve(cx, &sample->order, 2 * (size_t)wanted * sizeof(tk_sort_item)));
  return examples->each(cx, examples, wanted, sample_example_values, sample);
}

/* Adding 0 makes the two zeros one value. */
static bool load_sampled_values(const void *values, tk_sort_item *items, size_t count,
                                size_t depth) {
  for (size_t i = 0; i < count && depth == 0; i++) {
    float value = ((const float *)values)[items[i].position] + 0.0F;
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    items[i].word = bits >> 31 ? ~bits : bits | 0x80000000U;
  }
  return depth == 0;
}

static float threshold_between(float lower, float upper) {
  float middle = lower / 2 + upper / 2;
  return middle >= lower && middle < upper ? middle : lower;
}

static size_t end_of_equal_values(const tk_sort_item *order, size_t start, size_t count) {
  size_t end = start;
  while (end < count && order[end].word == order[start].word)
    end++;
  return end;
}

/* Sets all but the first of the thresholds, and gives the number of bins. A value that is common
 * enough to fill a bin gets one to itself. */
static uint32_t cut_sorted_values(const float *values, const tk_sort_item *order, size_t count,
                                  size_t most_bins, float *thresholds) {
  size_t distinct = 0, bin_start = 0, bins = 1;
  for (size_t at = 0; at < count; at = end_of_equal_values(order, at, count))
    distinct++;
  for (size_t at = 0, end; at < count && bins < most_bins; at = end, distinct--) {
    size_t share = (count - bin_start) / (most_bins - bins + 1);
    end = end_of_equal_values(order, at, count);
    if (at == 0 || (distinct > most_bins - bins && at - bin_start + (end - at) / 2 < share))
      continue;
    thresholds[bins++] =
        threshold_between(values[order[at - 1].position], values[order[at].position]);
    bin_start = at;
  }
  return (uint32_t)bins;
}

static tk_status cut_feature(tk_context *cx, const value_sample *sample, const value_span *span,
                             tk_binned_feature *feature, tk_binned *binned) {
  const float *values = (const float *)sample->values.data + span->first;
  feature->first_slot = (uint32_t)binned->slots;
  TK_TRY(tk_array_resize(cx, &binned->thresholds, binned->slots + feature->bins, sizeof(float)));
  float *thresholds = (float *)binned->thresholds.data + binned->slots;
  TK_TRY(tk_sort(cx, sample->order.data, span->count, load_sampled_values, values));
  thresholds[0] = 0; /* This tells a stored entry from an absent one. */
  feature->bins =
      cut_sorted_values(values, sample->order.data, span->count, feature->bins, thresholds);
  binned->slots += feature->bins;
  return tk_tick(cx, 4 * span->count + 16);
}

/* The features and columns that are kept move down over those that are not. */
static tk_status cut_features(tk_context *cx, const value_sample *sample, tk_binned *binned) {
  const value_span *spans = sample->spans.data;
  uint32_t features = 0, columns = 0;
  for (size_t c = 0; c < binned->column_count; c++) {
    tk_binned_column column = *tk_binned_column_at(binned, c);
    uint32_t first = column.first_feature;
    column.first_slot = (uint32_t)binned->slots;
    column.first_feature = features;
    binned->slots += column.form != TK_SPARSE_COLUMN;
    for (uint32_t i = 0; i < column.features; i++) {
      tk_binned_feature *feature = tk_binned_feature_at(binned, features + i);
      *feature = *tk_binned_feature_at(binned, first + i);
      feature->column = columns;
      TK_TRY(cut_feature(cx, sample, &spans[first + i], feature, binned));
    }
    column.slots = (uint32_t)binned->slots - column.first_slot;
    if (column.form == TK_DENSE_COLUMN && column.slots == 2 && !spans[first].has_missing) {
      binned->slots = column.first_slot;
      binned->byte_columns--;
      continue;
    }
    features += column.features;
    *tk_binned_column_at(binned, columns++) = column;
  }
  binned->column_count = columns;
  binned->features.size = features * sizeof(tk_binned_feature);
  return TK_OK;
}

tk_status tk_choose_thresholds(tk_context *cx, const tk_census *census, tk_training_set *examples,
                               const uint32_t *feature_of, tk_binned *binned) {
  value_sample sample = {.feature_of = feature_of};
  tk_status status = sample_values(cx, census, examples, binned, &sample);
  if (status == TK_OK)
    status = cut_features(cx, &sample, binned);
  tk_array_free(cx, &sample.spans);
  tk_array_free(cx, &sample.values);
  tk_array_free(cx, &sample.order);
  return status;
}

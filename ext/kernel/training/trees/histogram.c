/* See histogram.h. */
#include "histogram.h"

/* Each row adds to several columns at once, so that no addition waits for the one before it. */
TK_INLINE void fill_byte_columns(const tk_binned *binned, const uint32_t *columns, size_t width,
                                 tk_row_span span, const tk_sums *restrict sums,
                                 tk_sums *restrict histogram) {
  const uint8_t *bytes[TK_COLUMNS_ABREAST];
  tk_sums *slots[TK_COLUMNS_ABREAST];
  for (size_t c = 0; c < width; c++) {
    bytes[c] = tk_binned_bytes(binned, columns[c]);
    slots[c] = histogram + tk_binned_column_at(binned, columns[c])->first_slot;
  }
  for (const uint32_t *row = span.rows; row < span.rows + span.count; row++) {
    size_t at = *row;
    tk_sums sum = sums[at];
#pragma GCC unroll 8
    for (size_t c = 0; c < width; c++)
      slots[c][bytes[c][at]] += sum;
  }
}

static void fill_sparse_column(const tk_binned *binned, tk_row_span span,
                               const tk_sums *restrict sums, tk_sums *restrict histogram) {
  const uint32_t *starts = binned->row_starts.data, *slots = binned->row_slots.data;
  for (const uint32_t *row = span.rows; row < span.rows + span.count; row++)
    for (size_t i = starts[*row]; i < starts[*row + 1]; i++)
      histogram[slots[i]] += sums[*row];
}

static void accumulate_column(const tk_binned *binned, const tk_binned_column *column,
                              tk_sums *restrict histogram, tk_sums *restrict parent) {
  for (size_t i = 0; i < column->features && column->form != TK_CATEGORY_COLUMN; i++) {
    const tk_binned_feature *feature = tk_binned_feature_at(binned, column->first_feature + i);
    tk_sums above = 0, *slots = histogram + feature->first_slot;
#pragma GCC unroll 4
    for (size_t bin = feature->bins; bin-- > 0;)
      slots[bin] = above += slots[bin];
  }
  for (size_t slot = column->first_slot, end = slot + column->slots; parent && slot < end; slot++)
    parent[slot] -= histogram[slot];
}

void tk_fill_histogram(const tk_binned *binned, const uint32_t *columns, size_t column_count,
                       tk_row_span span, const tk_sums *sums, tk_sums *histogram, tk_sums *parent) {
  for (size_t c = 0; c < column_count; c++) {
    const tk_binned_column *column = tk_binned_column_at(binned, columns[c]);
    memset(histogram + column->first_slot, 0, column->slots * sizeof *histogram);
  }
#define FILL_ABREAST(width)                                                                        \
  case width:                                                                                      \
    fill_byte_columns(binned, columns, width, span, sums, histogram);                              \
    break
  switch (*columns < binned->byte_columns ? column_count : 0) {
    FILL_ABREAST(1);
    FILL_ABREAST(2);
    FILL_ABREAST(3);
    FILL_ABREAST(4);
    FILL_ABREAST(5);
    FILL_ABREAST(6);
    FILL_ABREAST(7);
    FILL_ABREAST(8);
  default:
    fill_sparse_column(binned, span, sums, histogram);
  }
#undef FILL_ABREAST
  for (size_t c = 0; c < column_count; c++)
    accumulate_column(binned, tk_binned_column_at(binned, columns[c]), histogram, parent);
}

/* What a search needs for every threshold, where the compiler can keep it in registers. */
typedef struct split_judge {
  tk_sums total, count_mask, curvature_mask, min_rows;
  unsigned curvature_shift, gradient_shift;
  double l2, unsplit;
} split_judge;

TK_INLINE double gradient_of_sums(const split_judge *judge, tk_sums sums) {
  return (double)((int64_t)sums >> judge->gradient_shift);
}

TK_INLINE double damped_curvature_of_sums(const split_judge *judge, tk_sums sums) {
  return (double)(int64_t)(sums >> judge->curvature_shift & judge->curvature_mask) + judge->l2;
}

static split_judge judge_of_search(const tk_split_search *search) {
  tk_sums_layout layout = search->layout;
  split_judge judge = {.total = search->total,
                       .count_mask = ((tk_sums)1 << layout.curvature_shift) - 1,
                       .curvature_mask =
                           ((tk_sums)1 << (layout.gradient_shift - layout.curvature_shift)) - 1,
                       .min_rows = search->min_rows,
                       .curvature_shift = layout.curvature_shift,
                       .gradient_shift = layout.gradient_shift,
                       .l2 = search->l2};
  double gradient = gradient_of_sums(&judge, judge.total);
  judge.unsplit = gradient * gradient / damped_curvature_of_sums(&judge, judge.total);
  return judge;
}

TK_INLINE void try_split(const split_judge *judge, tk_sums right, uint32_t slot, bool missing_right,
                         tk_leaf_split *best) {
  tk_sums left = judge->total - right;
  if ((right & judge->count_mask) < judge->min_rows || (left & judge->count_mask) < judge->min_rows)
    return;
  double left_gradient = gradient_of_sums(judge, left);
  double right_gradient = gradient_of_sums(judge, right);
  double left_curvature = damped_curvature_of_sums(judge, left);
  double right_curvature = damped_curvature_of_sums(judge, right);
  double gain = (left_gradient * left_gradient * right_curvature +
                 right_gradient * right_gradient * left_curvature) /
                    (left_curvature * right_curvature) -
                judge->unsplit;
  if (gain > best->gain)
    *best = (tk_leaf_split){gain, 0, slot, missing_right, right};
}

/* Gives the first slot from `start` to `end` whose sums equal `sums`, or else differ from them, as
 * `equal` says. The slots after it do too. */
TK_INLINE uint32_t first_slot_where(const tk_sums *histogram, uint32_t start, uint32_t end,
                                    tk_sums sums, bool equal) {
  for (uint32_t span = end - start + 1; span > 1; span -= span / 2)
    start += span / 2 & -(uint32_t)((histogram[start + span / 2 - 1] == sums) != equal);
  return start;
}

/* The first slot parts the rows that have a value from those that have none. */
TK_INLINE tk_leaf_split search_feature(const tk_split_search *search, const split_judge *judge,
                                       const tk_binned_feature *feature, tk_sums missing,
                                       uint64_t random) {
  const tk_sums *histogram = search->histogram;
  uint32_t slot = feature->first_slot, end = slot + feature->bins, step = 1;
  tk_leaf_split best = {0};
  try_split(judge, histogram[slot++], feature->first_slot, false, &best);
  if (feature->bins > 8) {
    slot = first_slot_where(histogram, slot, end, histogram[feature->first_slot], false);
    end = first_slot_where(histogram, slot, end, 0, true);
  }
  if (end - slot > search->thresholds) {
    step = (end - slot - 1) / search->thresholds + 1;
    slot += (uint32_t)((random >> 32) * step >> 32);
  }
  for (; slot < end; slot += step) {
    try_split(judge, histogram[slot], slot, false, &best);
    if (missing)
      try_split(judge, histogram[slot] + missing, slot, true, &best);
  }
  return best;
}

void tk_search_column(const tk_split_search *search, size_t column_number, tk_leaf_split *best) {
  const tk_binned_column *column = tk_binned_column_at(search->binned, column_number);
  const tk_binned_feature *features = search->binned->features.data;
  split_judge judge = judge_of_search(search);
  tk_sums missing = column->form == TK_DENSE_COLUMN ? search->histogram[column->first_slot] : 0;
  double share = column->form == TK_SPARSE_COLUMN ? search->sparse_share : 1;
  for (uint32_t i = column->first_feature; i < column->first_feature + column->features; i++) {
    if (column->form != TK_DENSE_COLUMN &&
        (search->histogram[features[i].first_slot] & judge.count_mask) < judge.min_rows)
      continue;
    uint64_t random = tk_random_bits(&(uint64_t){search->random + i});
    if ((double)(random & 0xffff) >= share * 0x10000)
      continue;
    tk_leaf_split split = search_feature(search, &judge, &features[i], missing, random);
    split.feature = i;
    split.gain *= 1 + search->noise * (double)(random >> 16 & 0xffff) / 0x10000;
    if (split.gain > best->gain)
      *best = split;
  }
}

void tk_center_split(const tk_binned *binned, const tk_sums *histogram, tk_leaf_split *split) {
  const tk_binned_feature *feature = tk_binned_feature_at(binned, split->feature);
  tk_sums above = histogram[split->slot];
  uint32_t first = first_slot_where(histogram, feature->first_slot, split->slot, above, true);
  uint32_t end =
      first_slot_where(histogram, split->slot, feature->first_slot + feature->bins, above, false);
  /* A split of the missing values from the others takes no notice of their size. */
  split->slot = first == feature->first_slot ? first : first + (end - first - 1) / 2;
}

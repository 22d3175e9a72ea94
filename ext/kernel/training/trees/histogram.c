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
  const uint32_t *prefetching = span.rows + tk_rows_to_prefetch(binned, span);
  for (const uint32_t *row = span.rows; row < span.rows + span.count; row++) {
    size_t at = *row;
    if (row < prefetching) {
      __builtin_prefetch(sums + row[TK_ROWS_AHEAD]);
#pragma GCC unroll 8
      for (size_t c = 0; c < width; c++)
        __builtin_prefetch(bytes[c] + row[TK_ROWS_AHEAD]);
    }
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

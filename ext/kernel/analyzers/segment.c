/* Reads the elements of a row into segments. */
#include "segment.h"

#include "../base/total.h"
#include "../base/vector.h"

/* One comparison tests two elements, one from each half. */
TK_INLINE void find_row_nan_loop(bool single, const void *values, size_t count, bool *found) {
  size_t half = count / 2, steps = count - half;
  if (single) {
    const tk_f32 *x = values;
    int32_t any = 0;
    for (size_t i = 0; i < steps; i++)
      any |= -(int32_t)isunordered(x[i], x[half + i]);
    *found = any != 0;
  } else {
    const tk_f64 *x = values;
    int64_t any = 0;
    for (size_t i = 0; i < steps; i++)
      any |= -(int64_t)isunordered(x[i], x[half + i]);
    *found = any != 0;
  }
}
TK_VECTORIZE(find_row_nan, (bool single, const void *values, size_t count, bool *found),
             (single, values, count, found))

bool tk_has_nan(const tk_context *cx, tk_dtype dtype, const void *values, size_t count) {
  bool found;
  find_row_nan(cx, dtype == TK_FLOAT32, values, count, &found);
  return found;
}

size_t tk_drop_nans(tk_f64 *to, const tk_f64 *from, size_t count) {
  size_t kept = 0;
  for (size_t i = 0; i < count; i++) {
    double value = from[i];
    to[kept] = value;
    kept += isnan(value) ? 0 : 1;
  }
  return kept;
}

static const void *segment_source(const tk_tensor *row, size_t start) {
  return (const char *)row->values + start * tk_dtype_size(row->dtype);
}

void tk_read_with_residues(const tk_context *cx, const tk_tensor *row, size_t start, size_t count,
                           double *values, double *residues) {
  memset(residues, 0, count * sizeof *residues);
  if (row->dtype != TK_INT64) {
    tk_widen(cx, row->dtype, segment_source(row, start), TK_FLOAT64, values, count);
    return;
  }
  const tk_i64 *integers = segment_source(row, start);
  for (size_t i = 0; i < count; i++) {
    int64_t low = integers[i] & 2047; /* both parts are exact as doubles */
    values[i] = tk_two_sum((double)(integers[i] - low), (double)low, &residues[i]);
  }
}

tk_status tk_segment_read_ordinals(tk_context *cx, const tk_tensor *row, size_t start, bool real,
                                   tk_segment *segment, size_t *count) {
  tk_dtype dtype = real ? TK_FLOAT64 : TK_INT64;
  size_t read = *count = tk_min_size(row->count - start, TK_SEGMENT);
  if (row->count == 1 && row->dtype == dtype) { /* a plain number */
    memcpy(segment, row->values, sizeof(int64_t));
    *count = real && isnan(segment->reals[0]) ? 0 : 1;
  } else {
    tk_widen(cx, row->dtype, segment_source(row, start), dtype, segment, read);
    if (real && tk_has_nan(cx, TK_FLOAT64, segment, read))
      *count = tk_drop_nans(segment->reals, segment->reals, read);
  }
  for (size_t i = 0, end = real ? *count : 0; i < end; i++)
    segment->integers[i] = tk_ordinal_of(segment->reals[i] + 0.0);
  return tk_tick(cx, read);
}

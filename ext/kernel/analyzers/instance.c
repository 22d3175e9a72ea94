/* Reads the elements of a row. */
#include "instance.h"

#include "../base/total.h"
#include "../base/vector.h"
#include "../core/core.h"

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

tk_status tk_slab_read(tk_context *cx, const tk_tensor *row, size_t start, bool real, tk_slab *slab,
                       size_t *count) {
  size_t read = *count = tk_min_size(row->count - start, TK_SLAB);
  TK_TRY(tk_convert(cx, row, start, read, real ? TK_FLOAT64 : TK_INT64, slab));
  if (real && tk_has_nan(cx, TK_FLOAT64, slab, read)) {
    size_t kept = 0;
    for (size_t i = 0; i < read; i++) {
      double value = slab->reals[i];
      slab->reals[kept] = value;
      kept += isnan(value) ? 0 : 1;
    }
    *count = kept;
  }
  return tk_tick(cx, read);
}

tk_status tk_slab_read_ordinals(tk_context *cx, const tk_tensor *row, size_t start, bool real,
                                tk_slab *slab, size_t *count) {
  if (row->count == 1 && row->dtype == (real ? TK_FLOAT64 : TK_INT64)) { /* a plain number */
    memcpy(slab, row->values, sizeof(int64_t));
    *count = real && isnan(slab->reals[0]) ? 0 : 1;
  } else {
    TK_TRY(tk_slab_read(cx, row, start, real, slab, count));
  }
  for (size_t i = 0, end = real ? *count : 0; i < end; i++)
    slab->integers[i] = tk_ordinal_of(slab->reals[i] + 0.0);
  return TK_OK;
}

tk_status tk_read_with_rests(tk_context *cx, const tk_tensor *row, size_t start, size_t count,
                             double *values, double *rests) {
  memset(rests, 0, count * sizeof *rests);
  if (row->dtype != TK_INT64)
    return tk_convert(cx, row, start, count, TK_FLOAT64, values);
  const tk_i64 *integers = (const tk_i64 *)row->values + start;
  for (size_t i = 0; i < count; i++) {
    int64_t low = integers[i] & 2047; /* both parts are exact as doubles */
    values[i] = tk_two_sum((double)(integers[i] - low), (double)low, &rests[i]);
  }
  return TK_OK;
}

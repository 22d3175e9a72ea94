/* Exact quantiles, by radix selection in place. Each pass splits a range of values 256 ways and
 * goes on only into the parts that hold a boundary. So no order or repetition of the values can
 * make it take more than eight passes. */
#include "analyzer.h"
#include "segment.h"

enum { QUANTILE_PARTS = 256, QUANTILE_SHORT_RANGE = 32, QUANTILE_TICK = 4096 };

struct tk_quantiles {
  uint64_t buckets;
  tk_array values; /* int64_t: integers, or the ordinals of reals */
  bool real;
  bool selected; /* each boundary is at its sorted position */
};

tk_status tk_quantiles_new(tk_context *cx, int64_t buckets, tk_quantiles **quantiles) {
  *quantiles = NULL;
  TK_TRY(tk_option_integer(cx, "num_buckets", tk_integer(buckets), 1, TK_MAX_BUCKETS, &buckets));
  *quantiles = tk_new(cx, sizeof **quantiles);
  if (!*quantiles)
    return TK_NO_MEMORY;
  (*quantiles)->buckets = (uint64_t)buckets;
  return TK_OK;
}

void tk_quantiles_free(tk_context *cx, tk_quantiles *quantiles) {
  if (!quantiles)
    return;
  tk_array_free(cx, &quantiles->values);
  tk_delete(cx, quantiles);
}

size_t tk_quantiles_count(const tk_quantiles *quantiles) {
  return quantiles->values.size / sizeof(int64_t);
}

/* Rounding keeps the order, so each boundary is still the nearest double to the true one. */
static tk_status promote_quantiles(tk_context *cx, tk_quantiles *quantiles) {
  int64_t *values = quantiles->values.data;
  for (size_t i = 0, count = tk_quantiles_count(quantiles); i < count; i++) {
    values[i] = tk_ordinal_of((double)values[i]);
    TK_TRY(tk_tick(cx, 1));
  }
  quantiles->real = true;
  return TK_OK;
}

tk_status tk_quantiles_add(tk_context *cx, tk_quantiles *quantiles, const tk_tensor *row) {
  TK_TRY(tk_require_numeric(cx, row));
  bool real = quantiles->real || tk_dtype_is_float(row->dtype);
  quantiles->selected = false;
  for (size_t start = 0; start < row->count; start += TK_SEGMENT) {
    tk_segment segment;
    size_t count;
    TK_TRY(tk_segment_read_ordinals(cx, row, start, real, &segment, &count));
    if (count > 0 && real && !quantiles->real)
      TK_TRY(promote_quantiles(cx, quantiles));
    TK_TRY(tk_array_append(cx, &quantiles->values, segment.integers, count * sizeof(int64_t)));
  }
  return TK_OK;
}

tk_status tk_quantiles_merge(tk_context *cx, tk_quantiles *quantiles, const tk_quantiles *other) {
  tk_tensor integers = {
      .dtype = TK_INT64, .count = tk_quantiles_count(other), .values = other->values.data};
  if (!other->real)
    return tk_quantiles_add(cx, quantiles, &integers);
  if (!quantiles->real)
    TK_TRY(promote_quantiles(cx, quantiles));
  quantiles->selected = false;
  return tk_array_append(cx, &quantiles->values, other->values.data, other->values.size);
}

static size_t boundary_position(const tk_quantiles *quantiles, uint64_t i) {
  return (size_t)(i * tk_quantiles_count(quantiles) / quantiles->buckets);
}

static bool range_holds_boundary(const tk_quantiles *quantiles, size_t begin, size_t end) {
  uint64_t count = tk_quantiles_count(quantiles);
  uint64_t first = (begin * quantiles->buckets + count - 1) / count;
  return boundary_position(quantiles, first ? first : 1) < end;
}

static void sort_short_range(int64_t *values, size_t count) {
  for (size_t i = 1; i < count; i++) {
    int64_t value = values[i];
    size_t at = i;
    for (; at > 0 && values[at - 1] > value; at--)
      values[at] = values[at - 1];
    values[at] = value;
  }
}

/* Equal slices of the span of some values. */
typedef struct quantile_split {
  int64_t least;
  int shift;
  size_t ends[QUANTILE_PARTS];
} quantile_split;

static size_t quantile_part(int64_t value, int64_t least, int shift) {
  return (size_t)(((uint64_t)value - (uint64_t)least) >> shift);
}

static tk_status plan_quantile_split(tk_context *cx, const int64_t *values, size_t count,
                                     quantile_split *split) {
  int64_t least = values[0], most = values[0];
  for (size_t i = 1; i < count; i++) {
    least = values[i] < least ? values[i] : least;
    most = values[i] > most ? values[i] : most;
  }
  uint64_t span = (uint64_t)most - (uint64_t)least;
  int shift = span < QUANTILE_PARTS ? 0 : 56 - __builtin_clzll(span);
  *split = (quantile_split){least, shift, {0}};
  for (size_t start = 0; start < count; start += QUANTILE_TICK) {
    size_t end = tk_min_size(count, start + QUANTILE_TICK);
    for (size_t i = start; i < end; i++)
      split->ends[quantile_part(values[i], least, shift)]++;
    TK_TRY(tk_tick(cx, end - start));
  }
  for (size_t part = 1; part < QUANTILE_PARTS; part++)
    split->ends[part] += split->ends[part - 1];
  return TK_OK;
}

/* Every swap puts one value in its part for good. The value that comes back waits for the next
 * sweep, so that swaps do not depend on each other and their cache misses overlap. */
static tk_status split_quantile_range(tk_context *cx, int64_t *values, size_t count,
                                      const quantile_split *split) {
  size_t next[QUANTILE_PARTS] = {0};
  memcpy(next + 1, split->ends, sizeof next - sizeof next[0]);
  int64_t least = split->least;
  int shift = split->shift;
  for (size_t placed = 0; placed < count;) {
    for (size_t part = 0; part < QUANTILE_PARTS; part++) {
      size_t begin = next[part], end = tk_min_size(split->ends[part], begin + QUANTILE_TICK);
      for (size_t i = begin; i < end; i++) {
        int64_t value = values[i];
        size_t to = next[quantile_part(value, least, shift)]++;
        values[i] = values[to];
        values[to] = value;
      }
      placed += end - begin;
      TK_TRY(tk_tick(cx, end - begin));
    }
  }
  return TK_OK;
}

/* NOLINTNEXTLINE(misc-no-recursion): each level takes 8 bits off the span */
static tk_status select_boundaries(tk_context *cx, const tk_quantiles *quantiles, size_t begin,
                                   size_t end) {
  int64_t *values = (int64_t *)quantiles->values.data + begin;
  size_t count = end - begin;
  if (count < 2 || !range_holds_boundary(quantiles, begin, end))
    return TK_OK;
  if (count <= QUANTILE_SHORT_RANGE) {
    sort_short_range(values, count);
    return TK_OK;
  }
  quantile_split split;
  TK_TRY(plan_quantile_split(cx, values, count, &split));
  if (split.ends[0] == count)
    return TK_OK; /* all are equal */
  TK_TRY(split_quantile_range(cx, values, count, &split));
  for (size_t part = 0, start = 0; split.shift > 0 && part < QUANTILE_PARTS; part++) {
    TK_TRY(select_boundaries(cx, quantiles, begin + start, begin + split.ends[part]));
    start = split.ends[part];
  }
  return TK_OK;
}

static tk_value quantile_number(const tk_quantiles *quantiles, int64_t value) {
  return quantiles->real ? tk_real(tk_ordinal_real(value)) : tk_integer(value);
}

tk_status tk_quantiles_boundary(tk_context *cx, tk_quantiles *quantiles, int64_t i,
                                tk_value *boundary) {
  *boundary = tk_null();
  if (i < 1 || (uint64_t)i >= quantiles->buckets)
    return TK_FAIL(cx, "%" PRIu64 " buckets have no boundary %" PRId64, quantiles->buckets, i);
  if (tk_quantiles_count(quantiles) == 0)
    return TK_OK;
  if (!quantiles->selected)
    TK_TRY(select_boundaries(cx, quantiles, 0, tk_quantiles_count(quantiles)));
  quantiles->selected = true;
  const int64_t *values = quantiles->values.data;
  *boundary = quantile_number(quantiles, values[boundary_position(quantiles, (uint64_t)i)]);
  return tk_tick(cx, 64); /* for the caller's loop */
}

tk_status tk_quantiles_least(tk_context *cx, const tk_quantiles *quantiles, tk_value *least,
                             tk_value *next) {
  const int64_t *values = quantiles->values.data;
  size_t count = tk_quantiles_count(quantiles);
  *least = *next = tk_null();
  if (count == 0)
    return TK_OK;
  int64_t first = values[0], second = first; /* equal until two values have been seen */
  for (size_t i = 1; i < count; i++) {
    if (values[i] < first) {
      second = first;
      first = values[i];
    } else if (values[i] > first && (second == first || values[i] < second)) {
      second = values[i];
    }
    TK_TRY(tk_tick(cx, 1));
  }
  *least = quantile_number(quantiles, first);
  if (second != first)
    *next = quantile_number(quantiles, second);
  return TK_OK;
}

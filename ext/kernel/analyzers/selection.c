/* Radix selection in place. Each pass splits a range of values 256 ways and goes on only into the
 * parts that hold a wanted rank. So no order or repetition of the values can make it take more than
 * eight passes. */
#include "selection.h"

enum { QUANTILE_PARTS = 256, QUANTILE_SHORT_RANGE = 32, QUANTILE_TICK = 4096 };

typedef struct selection {
  int64_t *values;
  size_t count;
  /* It wants the boundaries between this many buckets, or if that is 0 these ascending ranks. */
  uint64_t buckets;
  const int64_t *ranks;
  size_t rank_count;
} selection;

static bool range_is_wanted(const selection *wanted, size_t begin, size_t end) {
  if (wanted->buckets > 0) {
    uint64_t first = (begin * wanted->buckets + wanted->count - 1) / wanted->count;
    return (first ? first : 1) * wanted->count / wanted->buckets < end;
  }
  size_t low = 0;
  for (size_t high = wanted->rank_count; low < high;) {
    size_t middle = low + (high - low) / 2;
    if ((size_t)wanted->ranks[middle] < begin)
      low = middle + 1;
    else
      high = middle;
  }
  return low < wanted->rank_count && (size_t)wanted->ranks[low] < end;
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
static tk_status select_in_range(tk_context *cx, const selection *wanted, size_t begin,
                                 size_t end) {
  size_t count = end - begin;
  if (count < 2 || !range_is_wanted(wanted, begin, end))
    return TK_OK;
  int64_t *values = wanted->values + begin;
  if (count <= QUANTILE_SHORT_RANGE) {
    sort_short_range(values, count);
    return TK_OK;
  }
  quantile_split split;
  TK_TRY(plan_quantile_split(cx, values, count, &split));
  if (split.ends[0] == count)
    return TK_OK; /* The values are all equal. */
  TK_TRY(split_quantile_range(cx, values, count, &split));
  for (size_t part = 0, start = 0; split.shift > 0 && part < QUANTILE_PARTS; part++) {
    TK_TRY(select_in_range(cx, wanted, begin + start, begin + split.ends[part]));
    start = split.ends[part];
  }
  return TK_OK;
}

tk_status tk_select_boundaries(tk_context *cx, int64_t *values, size_t count, int64_t buckets) {
  return select_in_range(cx, &(selection){values, count, (uint64_t)buckets, NULL, 0}, 0, count);
}

tk_status tk_select_ranks(tk_context *cx, int64_t *values, size_t count, int64_t *ranks,
                          size_t rank_count) {
  /* With a bucket for each of them, selecting sorts the ranks. */
  TK_TRY(tk_select_boundaries(cx, ranks, rank_count, (int64_t)rank_count));
  return select_in_range(cx, &(selection){values, count, 0, ranks, rank_count}, 0, count);
}

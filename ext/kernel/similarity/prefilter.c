/* The bounds are those of blocked.c, but without a center. So a large offset makes them loose,
 * which costs only time. */
#include "prefilter.h"

enum { CACHE_LINE_FLOATS = 16 };

typedef struct rough_sums {
  float product, squares;
} rough_sums;

/* Within these nothing overflows in float32, and what underflows is lost in the rounding. */
static bool squares_suit_float32(double squares) {
  return squares > 0x1p-60 && squares < 0x1p60;
}

tk_status tk_prefilter_start(tk_context *cx, tk_prefilter *prefilter, const tk_search *search) {
  size_t count = search->query_count, length = search->longest_query;
  prefilter->suits = count < TK_LEAST_QUERIES_TO_PREPARE && search->sparse_queries == 0 &&
                     tk_blocked_search_suits(cx, length);
  for (size_t i = 0; prefilter->suits && i < count; i++)
    prefilter->suits = squares_suit_float32(search->queries[i].squares);
  if (!prefilter->suits)
    return TK_OK;
  TK_TRY(tk_array_grow(cx, &prefilter->queries, count * length * sizeof(float)));
  float *rounded = prefilter->queries.data;
  for (size_t i = 0; i < count; i++)
    for (size_t j = 0; j < length; j++)
      *rounded++ = (float)tk_point_value(&search->queries[i], j);
  return TK_OK;
}

/* The processor's own prefetching stops at the end of each page, and so after a row or two. */
TK_INLINE void prefilter_sums_loop(const float *query, const tk_f32 *row, size_t length,
                                   const tk_f32 *upcoming, rough_sums *sums) {
  tk_f32x8 products[TK_ROUGH_LANES / 8] = {{0}}, squares[TK_ROUGH_LANES / 8] = {{0}};
  size_t at = 0;
  for (; at + TK_ROUGH_LANES <= length; at += TK_ROUGH_LANES) {
    __builtin_prefetch(upcoming + at);
    __builtin_prefetch(upcoming + at + CACHE_LINE_FLOATS);
#pragma GCC unroll 4
    for (size_t part = 0; part < TK_ROUGH_LANES / 8; part++) {
      tk_f32x8 y = ((const tk_f32x8 *)(row + at))[part];
      products[part] += y * ((const tk_f32x8 *)(query + at))[part];
      squares[part] += y * y;
    }
  }
  rough_sums total = {tk_add_rough_lanes(products), tk_add_rough_lanes(squares)};
  for (; at < length; at++) {
    total.product += row[at] * query[at];
    total.squares += row[at] * row[at];
  }
  *sums = total;
}
TK_VECTORIZE(prefilter_sums,
             (const float *query, const tk_f32 *row, size_t length, const tk_f32 *upcoming,
              rough_sums *sums),
             (query, row, length, upcoming, sums))

static bool rough_sums_may_reach(tk_metric metric, const tk_point *query, rough_sums sums,
                                 double floor) {
  if (!squares_suit_float32(sums.squares))
    return true;
  double error = tk_float32_error(query->count), lengths = sqrt(query->squares * sums.squares);
  double product = sums.product + error * lengths;
  if (metric == TK_DISTANCE)
    return (query->squares + sums.squares) * (1 - error) - 2 * product <= floor * floor;
  return metric == TK_DOT ? product >= floor : product >= (floor - error) * lengths;
}

bool tk_prefilter_rules_out(const tk_context *cx, const tk_prefilter *prefilter,
                            const tk_search *search, const tk_point *row, tk_text upcoming) {
  if (!prefilter->suits || !row->single || row->indices)
    return false;
  const void *ahead = upcoming.size >= tk_point_bytes(row) ? upcoming.bytes : row->values;
  for (size_t i = 0; i < search->query_count; i++) {
    rough_sums sums;
    prefilter_sums(cx, (const float *)prefilter->queries.data + i * row->count, row->values,
                   row->count, ahead, &sums);
    if (rough_sums_may_reach(search->options.metric, &search->queries[i], sums,
                             tk_search_list(search, i)->floor))
      return false;
  }
  return true;
}

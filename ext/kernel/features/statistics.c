/* The statistics of a numeric column: see statistics.h. */
#include "statistics.h"

#include "../base/total.h"
#include "kind.h"

/* Exact moments take two kilobytes a position, so longer vectors use the analyzers. */
enum { MOST_EXACT_POSITIONS = 8 };

static tk_moments *exact_moments_at(const tk_statistics *statistics, size_t position) {
  return statistics->moments.size ? (tk_moments *)statistics->moments.data + position : NULL;
}

tk_status tk_statistics_expect_width(tk_context *cx, tk_statistics *statistics, size_t width) {
  assert(width > 0);
  if (statistics->width == width)
    return TK_OK;
  if (statistics->width)
    return TK_FAIL(cx, "expected shape [%zu], not [%zu]", statistics->width, width);
  TK_TRY(tk_array_resize_short(cx, &statistics->summaries, width, sizeof(tk_summary)));
  if (statistics->keeps_moments && width <= MOST_EXACT_POSITIONS)
    TK_TRY(tk_array_resize_short(cx, &statistics->moments, width, sizeof(tk_moments)));
  for (size_t i = 0; i < width; i++) {
    tk_summary_at(statistics, i)->ordinals = (tk_bounds){INT64_MAX, INT64_MIN};
    if (statistics->moments.size)
      exact_moments_at(statistics, i)->skips_bounds = true;
  }
  statistics->width = width;
  return TK_OK;
}

TK_INLINE void count_in_summary(tk_summary *summary, int64_t count, tk_bounds ordinals) {
  summary->count += count;
  if (ordinals.least < summary->ordinals.least)
    summary->ordinals.least = ordinals.least;
  if (ordinals.greatest > summary->ordinals.greatest)
    summary->ordinals.greatest = ordinals.greatest;
}

TK_INLINE tk_bounds ordinals_of_one(double x) {
  return (tk_bounds){tk_ordinal_of(x), tk_ordinal_of(x)};
}

/* Chan's update. `other` is not empty. */
static void merge_summaries(tk_summary *summary, const tk_summary *other) {
  double all = (double)(summary->count + other->count);
  double own = (double)summary->count / all, others = (double)other->count / all;
  double gap = summary->count ? other->mean - summary->mean : 0;
  summary->mean = summary->count ? summary->mean + gap * others : other->mean;
  summary->variance = summary->variance * own + other->variance * others + gap * own * gap * others;
  count_in_summary(summary, other->count, other->ordinals);
}

TK_INLINE tk_status count_distinct_value(tk_context *cx, tk_statistics *statistics, size_t position,
                                         tk_value number, int64_t times) {
  static const tk_tally_kind counts = {.payload_size = sizeof times, .merge = tk_merge_counts};
  tk_value place = tk_integer((int64_t)position);
  int64_t whole;
  if (number.type == TK_REAL && tk_is_whole(number.real, &whole))
    number = tk_integer(whole);
  TK_TRY(tk_key_add_value(cx, &statistics->values.batch, &place, false));
  TK_TRY(tk_key_add_value(cx, &statistics->values.batch, &number, true));
  return tk_tally_add(cx, &statistics->values, &counts, &times);
}

static tk_status analyze_long_row(tk_context *cx, tk_statistics *statistics, const double *row) {
  tk_tensor vector = {.dtype = TK_FLOAT64,
                      .rank = 1,
                      .count = statistics->width,
                      .values = row,
                      .shape = {(int64_t)statistics->width}};
  if (!statistics->mean) {
    TK_TRY(tk_analyzer_new(cx, TK_STATISTIC_MEAN, true, &statistics->mean));
    TK_TRY(tk_analyzer_new(cx, TK_STATISTIC_VARIANCE, true, &statistics->variance));
  }
  TK_TRY(tk_analyzer_add(cx, statistics->mean, &vector, NULL));
  return tk_analyzer_add(cx, statistics->variance, &vector, NULL);
}

tk_status tk_statistics_add_row(tk_context *cx, tk_statistics *statistics, const double *row) {
  for (size_t i = 0; i < statistics->width; i++) {
    if (isnan(row[i]))
      continue;
    count_in_summary(tk_summary_at(statistics, i), 1, ordinals_of_one(row[i]));
    if (statistics->moments.size)
      tk_moments_add(exact_moments_at(statistics, i), tk_real(row[i]));
    if (statistics->keeps_values)
      TK_TRY(count_distinct_value(cx, statistics, i, tk_real(row[i]), 1));
  }
  if (statistics->keeps_moments && !statistics->moments.size)
    TK_TRY(analyze_long_row(cx, statistics, row));
  return tk_tick(cx, 8 * statistics->width);
}

tk_status tk_statistics_add(tk_context *cx, tk_statistics *statistics, size_t position,
                            tk_value number, int64_t times) {
  double x = tk_number_real(number);
  tk_summary *summary = tk_summary_at(statistics, position);
  assert(times > 0 && !isnan(x) && !statistics->mean);
  if (statistics->keeps_moments && !statistics->moments.size)
    merge_summaries(summary, &(tk_summary){times, ordinals_of_one(x), x, 0});
  else
    count_in_summary(summary, times, ordinals_of_one(x));
  if (statistics->moments.size)
    tk_moments_add_repeated(exact_moments_at(statistics, position), tk_real(x), times);
  return statistics->keeps_values ? count_distinct_value(cx, statistics, position, number, times)
                                  : TK_OK;
}

/* Moves an analyzer's result to the field at `offset` of each summary. */
static tk_status settle_analyzer(tk_context *cx, tk_statistics *statistics, tk_analyzer **analyzer,
                                 size_t offset, tk_buffer *scratch) {
  tk_value result;
  tk_tensor vector = {0};
  TK_TRY(tk_analyzer_result(cx, *analyzer, true, scratch, &result));
  if (result.type == TK_BLOB)
    TK_TRY(tk_tensor_decode(cx, result.text, &vector));
  for (size_t i = 0; i < vector.count; i++)
    if (tk_summary_at(statistics, i)->count)
      *(tk_f64 *)((char *)tk_summary_at(statistics, i) + offset) =
          tk_tensor_element(&vector, i).real;
  tk_analyzer_free(cx, *analyzer);
  *analyzer = NULL;
  return TK_OK;
}

tk_status tk_statistics_settle(tk_context *cx, tk_statistics *statistics) {
  for (size_t i = 0; statistics->moments.size && i < statistics->width; i++) {
    tk_summary_at(statistics, i)->mean = tk_moments_mean(exact_moments_at(statistics, i));
    tk_summary_at(statistics, i)->variance = tk_moments_variance(exact_moments_at(statistics, i));
  }
  if (!statistics->mean)
    return TK_OK;
  tk_buffer scratch = {0};
  tk_status status =
      settle_analyzer(cx, statistics, &statistics->mean, offsetof(tk_summary, mean), &scratch);
  if (status == TK_OK)
    status = settle_analyzer(cx, statistics, &statistics->variance, offsetof(tk_summary, variance),
                             &scratch);
  tk_buffer_free(cx, &scratch);
  return status;
}

typedef struct ranked_visit {
  tk_ranked_visitor visit;
  void *user;
  tk_ranked_number ranked;
} ranked_visit;

static tk_status visit_ranked_number(tk_context *cx, void *user, tk_text key, const void *count) {
  ranked_visit *visit = user;
  tk_ranked_number *ranked = &visit->ranked;
  size_t position = (size_t)tk_key_take_value(&key, false, NULL).integer;
  ranked->rank = position == ranked->position ? ranked->rank + ranked->count : 0;
  ranked->position = position;
  ranked->number = tk_key_take_value(&key, true, NULL);
  ranked->count = *(const int64_t *)count;
  return visit->visit(cx, visit->user, ranked);
}

tk_status tk_statistics_each_value(tk_context *cx, tk_statistics *statistics,
                                   tk_ranked_visitor visit, void *user) {
  assert(statistics->keeps_values);
  return tk_tally_each(cx, &statistics->values, true, visit_ranked_number,
                       &(ranked_visit){.visit = visit, .user = user});
}

typedef struct quartile_search {
  const tk_statistics *statistics;
  tk_quartiles *quartiles;
  double previous;
} quartile_search;

/* From the nearer end, as NumPy's percentile does. Halving first cannot overflow. */
static double interpolate_quarters(double low, double high, int64_t quarters) {
  double step = high / 4 - low / 4;
  if (low == high || quarters == 2)
    return low == high ? low : isinf(low + high) ? low / 2 + high / 2 : (low + high) / 2;
  return quarters == 1 ? low + step : high - step;
}

static tk_status find_quartiles(tk_context *cx, void *user, const tk_ranked_number *ranked) {
  quartile_search *search = user;
  tk_quartiles *found = &search->quartiles[ranked->position];
  double *const quartiles[] = {&found->first, &found->median, &found->third};
  double x = tk_number_real(ranked->number);
  for (int64_t i = 0; i < 3; i++) {
    int64_t place = (tk_summary_at(search->statistics, ranked->position)->count - 1) * (i + 1);
    int64_t low = place / 4, high = (place + 3) / 4;
    if (high >= ranked->rank && high < ranked->rank + ranked->count)
      *quartiles[i] = low < ranked->rank ? interpolate_quarters(search->previous, x, place % 4) : x;
  }
  search->previous = x;
  return tk_tick(cx, 8);
}

tk_status tk_statistics_quartiles(tk_context *cx, tk_statistics *statistics, tk_array *quartiles) {
  TK_TRY(tk_array_resize_short(cx, quartiles, statistics->width, sizeof(tk_quartiles)));
  return tk_statistics_each_value(cx, statistics, find_quartiles,
                                  &(quartile_search){statistics, quartiles->data, 0});
}

static tk_status write_ranked_number(tk_context *cx, void *out, const tk_ranked_number *ranked) {
  TK_TRY(tk_part_append_count(cx, out, 2 * ranked->count + (ranked->number.type == TK_REAL)));
  return tk_buffer_append(cx, out, &ranked->number.integer, sizeof(int64_t));
}

static tk_status write_position_part(tk_context *cx, const tk_statistics *statistics,
                                     size_t position, tk_buffer *out) {
  const tk_summary *summary = tk_summary_at(statistics, position);
  const double numbers[] = {tk_ordinal_real(summary->ordinals.least),
                            tk_ordinal_real(summary->ordinals.greatest), summary->mean,
                            summary->variance};
  bool rounded = statistics->keeps_moments && !statistics->moments.size;
  TK_TRY(tk_part_append_count(cx, out, summary->count));
  if (!summary->count)
    return TK_OK;
  TK_TRY(tk_buffer_append(cx, out, numbers, (rounded ? 4 : 2) * sizeof(double)));
  return statistics->moments.size
             ? tk_moments_store(cx, exact_moments_at(statistics, position), out)
             : TK_OK;
}

tk_status tk_statistics_write_part(tk_context *cx, tk_statistics *statistics, tk_buffer *out) {
  TK_TRY(tk_statistics_settle(cx, statistics));
  TK_TRY(tk_part_append_count(cx, out, (int64_t)statistics->width));
  TK_TRY(tk_part_append_count(cx, out, statistics->has_reals | statistics->origins << 1));
  for (size_t i = 0; i < statistics->width; i++)
    TK_TRY(write_position_part(cx, statistics, i, out));
  return statistics->keeps_values && statistics->width
             ? tk_statistics_each_value(cx, statistics, write_ranked_number, out)
             : TK_OK;
}

static tk_status read_position_part(tk_context *cx, tk_statistics *statistics, size_t position,
                                    tk_text *rest, int64_t count) {
  bool rounded = statistics->keeps_moments && !statistics->moments.size;
  const tk_f64 *numbers = tk_text_take(rest, (rounded ? 4 : 2) * sizeof(double));
  tk_summary *summary = tk_summary_at(statistics, position);
  tk_moments *moments = exact_moments_at(statistics, position);
  if (!numbers || !(numbers[0] <= numbers[1]) || (rounded && numbers[3] < 0))
    return TK_FAIL_DAMAGED_PART(cx, "statistics");
  merge_summaries(summary, &(tk_summary){count,
                                         {tk_ordinal_of(numbers[0]), tk_ordinal_of(numbers[1])},
                                         rounded ? numbers[2] : 0,
                                         rounded ? numbers[3] : 0});
  if (moments && (tk_moments_load(cx, rest, moments) != TK_OK || moments->count != summary->count))
    return TK_FAIL_DAMAGED_PART(cx, "statistics");
  return TK_OK;
}

static tk_status read_position_values(tk_context *cx, tk_statistics *statistics, size_t position,
                                      tk_text *rest, int64_t left) {
  for (int64_t tagged; left > 0; left -= tagged / 2) {
    TK_TRY(tk_part_take_count(cx, rest, 2 * left + 1, &tagged));
    const tk_i64 *bits = tk_text_take(rest, sizeof *bits);
    tk_value number = tk_integer(bits ? *bits : 0);
    number.type = tagged % 2 ? TK_REAL : TK_INTEGER;
    if (!bits || tagged < 2 || tk_is_nan_value(number))
      return TK_FAIL_DAMAGED_PART(cx, "values");
    TK_TRY(count_distinct_value(cx, statistics, position, number, tagged / 2));
    TK_TRY(tk_tick(cx, 32));
  }
  return TK_OK;
}

static tk_status read_positions_part(tk_context *cx, tk_statistics *statistics, tk_text *rest,
                                     int64_t rows, tk_array *scratch) {
  TK_TRY(tk_array_resize_short(cx, scratch, statistics->width, sizeof(int64_t)));
  int64_t *counts = scratch->data;
  for (size_t i = 0; i < statistics->width; i++) {
    TK_TRY(tk_part_take_count(cx, rest, rows, &counts[i]));
    if (counts[i])
      TK_TRY(read_position_part(cx, statistics, i, rest, counts[i]));
    TK_TRY(tk_tick(cx, 32));
  }
  for (size_t i = 0; statistics->keeps_values && i < statistics->width; i++)
    TK_TRY(read_position_values(cx, statistics, i, rest, counts[i]));
  return TK_OK;
}

tk_status tk_statistics_read_part(tk_context *cx, tk_statistics *statistics, tk_text *rest,
                                  int64_t rows) {
  int64_t width, flags;
  TK_TRY(tk_part_take_count(cx, rest, (int64_t)rest->size, &width));
  TK_TRY(tk_part_take_count(cx, rest, 7, &flags));
  if (!width)
    return TK_OK;
  statistics->has_reals |= flags & 1;
  statistics->origins |= (uint8_t)(flags >> 1);
  TK_TRY(tk_statistics_expect_width(cx, statistics, (size_t)width));
  tk_array scratch = {0};
  tk_status status = read_positions_part(cx, statistics, rest, rows, &scratch);
  tk_array_free(cx, &scratch);
  return status;
}

void tk_statistics_free(tk_context *cx, tk_statistics *statistics) {
  tk_array_free(cx, &statistics->summaries);
  tk_array_free(cx, &statistics->moments);
  tk_analyzer_free(cx, statistics->mean);
  tk_analyzer_free(cx, statistics->variance);
  tk_tally_free(cx, &statistics->values);
}

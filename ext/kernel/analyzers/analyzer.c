/* The six statistics. A result that is one number comes from exact moments of all the elements. One
 * for each position is left to positions.c, except that rows of rank 0 have only one position, and
 * so use the moments too. */
#include "analyzer.h"

#include "positions.h"

enum { ELEMENTS_BETWEEN_TICKS = 1 << 16 };

struct tk_analyzer {
  tk_statistic statistic;
  tk_positions *positions; /* NULL unless per position */
  /* NULL until a row has a weight. It is the sum of each value's weight less 1, so that a value
   * without one has only to be counted. */
  tk_exact *extra_weight;
  tk_moments moments; /* its sum is of the values times their weights */
};

static void start_moments(tk_moments *moments, tk_statistic statistic) {
  moments->skips_bounds = !tk_seeks_extreme(statistic);
  moments->skips_sum = tk_seeks_extreme(statistic) || statistic == TK_STATISTIC_SIZE;
  moments->skips_squares = statistic != TK_STATISTIC_VARIANCE;
}

tk_status tk_analyzer_new(tk_context *cx, tk_statistic statistic, bool per_position,
                          tk_analyzer **analyzer) {
  *analyzer = NULL;
  tk_analyzer *made = tk_new(cx, sizeof *made);
  if (!made)
    return TK_NO_MEMORY;
  made->statistic = statistic;
  start_moments(&made->moments, statistic);
  if (per_position) {
    made->positions = tk_new(cx, sizeof *made->positions);
    if (!made->positions) {
      tk_delete(cx, made);
      return TK_NO_MEMORY;
    }
    made->positions->moments.statistic = statistic;
  }
  *analyzer = made;
  return TK_OK;
}

void tk_analyzer_free(tk_context *cx, tk_analyzer *analyzer) {
  if (!analyzer)
    return;
  if (analyzer->positions)
    tk_positions_free(cx, analyzer->positions);
  tk_delete(cx, analyzer->positions);
  tk_delete(cx, analyzer->extra_weight);
  tk_delete(cx, analyzer);
}

static tk_status add_all_elements(tk_context *cx, tk_moments *moments, const tk_tensor *row) {
  for (size_t start = 0; start < row->count; start += ELEMENTS_BETWEEN_TICKS) {
    size_t count = tk_min_size(row->count - start, ELEMENTS_BETWEEN_TICKS);
    tk_moments_add_elements(cx, moments, row->dtype,
                            (const char *)row->values + start * tk_dtype_size(row->dtype), count);
    TK_TRY(tk_tick(cx, 2 * count));
  }
  return TK_OK;
}

/* Records that `count` values have `weight`. A negative count takes them out. */
static tk_status add_extra_weight(tk_context *cx, tk_analyzer *analyzer, tk_term weight,
                                  int64_t count) {
  if (!analyzer->extra_weight)
    analyzer->extra_weight = tk_new(cx, sizeof *analyzer->extra_weight);
  if (!analyzer->extra_weight)
    return TK_NO_MEMORY;
  tk_exact_add_product(analyzer->extra_weight, weight, tk_term_of_integer(count));
  tk_exact_add(analyzer->extra_weight, tk_term_of_integer(-count));
  return TK_OK;
}

static tk_status change_by_number(tk_context *cx, tk_analyzer *analyzer, tk_value number,
                                  const tk_value *weight, int sign) {
  tk_moments *moments = &analyzer->moments;
  if (!weight) {
    tk_moments_add_repeated(moments, number, sign);
    return TK_OK;
  }
  if (tk_is_nan_value(number))
    return TK_OK;
  if (isfinite(tk_number_real(number))) {
    tk_term term = tk_term_of(&number);
    term.negative ^= sign < 0;
    tk_exact_add_product(&moments->sum, term, tk_term_of(weight));
    number.integer = 0; /* of either type, since it has only to be counted now */
  }
  tk_moments_add_repeated(moments, number, sign);
  return add_extra_weight(cx, analyzer, tk_term_of(weight), sign);
}

static tk_status change_by_sums(tk_context *cx, tk_analyzer *analyzer, tk_moments *row,
                                const tk_value *weight, int sign) {
  if (weight) {
    tk_term factor = tk_term_of(weight);
    TK_TRY(add_extra_weight(cx, analyzer, factor, sign * row->count));
    factor.negative = sign < 0;
    tk_exact_add_multiple(&analyzer->moments.sum, &row->sum, factor);
    tk_exact_clear(&row->sum);
  }
  (sign < 0 ? tk_moments_subtract : tk_moments_merge)(&analyzer->moments, row);
  return TK_OK;
}

/* A row that leaves or has a weight is first summed alone. */
static tk_status change_by_tensor(tk_context *cx, tk_analyzer *analyzer, const tk_tensor *row,
                                  const tk_value *weight, int sign) {
  tk_moments alone = {0};
  start_moments(&alone, analyzer->statistic);
  TK_TRY(add_all_elements(cx, &alone, row));
  return change_by_sums(cx, analyzer, &alone, weight, sign);
}

static tk_status check_analyzer_change(tk_context *cx, const tk_analyzer *analyzer,
                                       const tk_value *weight, int sign) {
  if (sign < 0 && tk_seeks_extreme(analyzer->statistic))
    return TK_FAIL(cx, "a minimum or a maximum cannot drop rows");
  if (weight && analyzer->statistic != TK_STATISTIC_MEAN)
    return TK_FAIL(cx, "only a mean takes a weight");
  return weight ? tk_check_weight(cx, *weight) : TK_OK;
}

tk_status tk_analyzer_change_by_moments(tk_context *cx, tk_analyzer *analyzer, tk_moments *moments,
                                        const tk_value *weight, int sign) {
  TK_TRY(check_analyzer_change(cx, analyzer, weight, sign));
  if (analyzer->positions)
    return TK_FAIL(cx, "a sketch has no positions, so reduce_instance_dims must be 1");
  if (sign > 0 && moments->count > INT64_MAX / 2 - analyzer->moments.count)
    return TK_FAIL(cx, "the sketches stand for more than %" PRId64 " values", INT64_MAX / 2);
  if (weight && tk_number_real(*weight) == 0)
    return TK_OK;
  return change_by_sums(cx, analyzer, moments, weight, sign);
}

static tk_status change_analyzer(tk_context *cx, tk_analyzer *analyzer, const tk_tensor *row,
                                 const tk_value *weight, int sign) {
  if (row->dtype == TK_TEXT)
    return tk_require_numeric(cx, row);
  TK_TRY(check_analyzer_change(cx, analyzer, weight, sign));
  tk_row_change change = {weight ? tk_number_real(*weight) : 1, sign};
  if (analyzer->positions)
    TK_TRY(tk_positions_change(cx, analyzer->positions, row, change));
  if (change.weight == 0 || (analyzer->positions && row->rank > 0))
    return TK_OK;
  if (row->rank == 0)
    return change_by_number(cx, analyzer, tk_tensor_element(row, 0), weight, sign);
  return weight || sign < 0 ? change_by_tensor(cx, analyzer, row, weight, sign)
                            : add_all_elements(cx, &analyzer->moments, row);
}

tk_status tk_analyzer_add(tk_context *cx, tk_analyzer *analyzer, const tk_tensor *row,
                          const tk_value *weight) {
  return change_analyzer(cx, analyzer, row, weight, 1);
}

tk_status tk_analyzer_add_number(tk_context *cx, tk_analyzer *analyzer, const tk_value *number) {
  static const tk_tensor real = {.dtype = TK_FLOAT64, .count = 1};
  static const tk_tensor integer = {.dtype = TK_INT64, .count = 1};
  if (analyzer->positions)
    TK_TRY(tk_positions_change(cx, analyzer->positions, number->type == TK_REAL ? &real : &integer,
                               (tk_row_change){1, 1}));
  tk_moments_add_number(&analyzer->moments, number->type == TK_REAL, number->integer);
  return TK_OK;
}

tk_status tk_analyzer_remove(tk_context *cx, tk_analyzer *analyzer, const tk_tensor *row,
                             const tk_value *weight) {
  return change_analyzer(cx, analyzer, row, weight, -1);
}

static double analyzer_mean(tk_analyzer *analyzer) {
  const tk_moments *moments = &analyzer->moments;
  tk_exact *weight = analyzer->extra_weight;
  if (!weight || moments->infinities[0] > 0 || moments->infinities[1] > 0)
    return tk_moments_mean(moments);
  tk_exact_add(weight, tk_term_of_integer(moments->count));
  double mean = tk_leading_quotient(tk_exact_leading(&moments->sum), tk_exact_leading(weight));
  tk_exact_add(weight, tk_term_of_integer(-moments->count));
  return mean;
}

tk_status tk_analyzer_result(tk_context *cx, tk_analyzer *analyzer, bool wide, tk_buffer *out,
                             tk_value *result) {
  const tk_moments *moments = &analyzer->moments;
  tk_statistic statistic = analyzer->statistic;
  *result = statistic == TK_STATISTIC_SIZE ? tk_integer(moments->count) : tk_null();
  if (analyzer->positions && analyzer->positions->shared.form.rank > 0) {
    TK_TRY(tk_positions_result(cx, analyzer->positions, wide, out));
    if (out->size > 0)
      *result = tk_blob(tk_buffer_text(out));
    return TK_OK;
  }
  if (moments->count == 0 || statistic == TK_STATISTIC_SIZE)
    return TK_OK;
  if (statistic == TK_STATISTIC_SUM)
    TK_TRY(tk_moments_sum(cx, moments, result));
  else if (tk_seeks_extreme(statistic))
    *result = statistic == TK_STATISTIC_MIN ? tk_moments_min(moments) : tk_moments_max(moments);
  else
    *result = tk_real(statistic == TK_STATISTIC_MEAN ? analyzer_mean(analyzer)
                                                     : tk_moments_variance(moments));
  if (tk_is_nan_value(*result))
    *result = tk_null();
  return TK_OK;
}

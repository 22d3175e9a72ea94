/* Reads one position's statistic from its exact sums. The result depends on their values alone, not
 * on how those lie in layers and bands, so the order of the rows and the rows that have left play
 * no part. Most sums have two layers at most, and round without a tk_exact. */
#include "moments.h"
#include "position_moments.h"

static void collect_bands(const tk_position_moments *moments, int set, size_t position,
                          tk_exact *total) {
  int factors = set == TK_SUMS_OF_SQUARES ? 2 : 1;
  tk_exact_clear(total);
  for (int band = 0; band < TK_BANDS; band++)
    tk_position_sums_collect(&moments->sums[set + band], position, factors * tk_band_exponent(band),
                             total);
}

static bool round_quickly(const tk_position_moments *moments, int set, size_t position,
                          double *sum) {
  const tk_position_sums *bands = &moments->sums[set];
  return tk_position_sums_unused(&bands[TK_BAND_LARGE]) &&
         tk_position_sums_unused(&bands[TK_BAND_SMALL]) &&
         tk_position_sums_round(&bands[TK_BAND_ORDINARY], position, sum);
}

double tk_position_weight(const tk_position_moments *moments, size_t position,
                          tk_position_scratch *scratch) {
  double own;
  /* With a single layer the position's own weight is exact, and the addition rounds once. */
  bool exact = moments->sums[TK_SUMS_OF_WEIGHTS].layers.size <= sizeof(tk_array);
  if ((exact || moments->whole_rows == 0) &&
      round_quickly(moments, TK_SUMS_OF_WEIGHTS, position, &own))
    return own + (double)moments->whole_rows;
  collect_bands(moments, TK_SUMS_OF_WEIGHTS, position, &scratch->sum);
  tk_exact_add(&scratch->sum, tk_term_of_integer(moments->whole_rows));
  return tk_leading_real(tk_exact_leading(&scratch->sum));
}

static double position_infinity(const tk_position_moments *moments, size_t position) {
  double positive, negative;
  tk_position_sums_round(&moments->sums[TK_SUMS_OF_INFINITIES], position, &positive);
  tk_position_sums_round(&moments->sums[TK_SUMS_OF_INFINITIES + 1], position, &negative);
  return tk_sum_of_infinities(positive > 0, negative > 0);
}

static tk_leading position_sum(const tk_position_moments *moments, size_t position,
                               tk_position_scratch *scratch) {
  collect_bands(moments, TK_SUMS_OF_VALUES, position, &scratch->sum);
  return tk_exact_leading(&scratch->sum);
}

/* The rounded sum over `weight`, unless only the sum is out of range. */
static double position_quotient(const tk_position_moments *moments, size_t position, double weight,
                                tk_position_scratch *scratch) {
  double sum;
  if (round_quickly(moments, TK_SUMS_OF_VALUES, position, &sum))
    return sum / weight;
  tk_leading exact = position_sum(moments, position, scratch);
  if (isfinite(sum = tk_leading_real(exact)))
    return sum / weight;
  tk_term term = tk_term_of_real(weight);
  tk_leading divisor = tk_leading_of_product(term.magnitude, 1);
  divisor.exponent += term.exponent;
  return tk_leading_quotient(exact, divisor);
}

static tk_status position_integer_sum(tk_context *cx, const tk_position_moments *moments,
                                      size_t position, tk_position_scratch *scratch,
                                      tk_value *value) {
  double sum;
  bool small = round_quickly(moments, TK_SUMS_OF_VALUES, position, &sum) && fabs(sum) < 0x1p53;
  *value = tk_integer(small ? (int64_t)sum : 0);
  return small ? TK_OK
               : tk_leading_integer(cx, position_sum(moments, position, scratch), &value->integer);
}

static double position_variance(const tk_position_moments *moments, size_t position, double count,
                                tk_position_scratch *scratch) {
  collect_bands(moments, TK_SUMS_OF_VALUES, position, &scratch->sum);
  collect_bands(moments, TK_SUMS_OF_SQUARES, position, &scratch->squares);
  return tk_exact_variance(&scratch->sum, &scratch->squares, (uint64_t)count);
}

tk_status tk_position_value(tk_context *cx, const tk_position_moments *moments, size_t position,
                            bool integers, tk_position_scratch *scratch, tk_value *value) {
  assert(moments->staged.bound == 0);
  tk_statistic statistic = moments->statistic;
  double weight = tk_position_weight(moments, position, scratch);
  double infinity = position_infinity(moments, position);
  if (isinf(weight))
    return TK_FAIL(cx, "overflow in the sum of the weights");
  if (weight == 0)
    *value = tk_null();
  else if (statistic == TK_STATISTIC_SIZE)
    *value = tk_integer((int64_t)weight);
  else if (tk_seeks_extreme(statistic))
    *value = tk_position_extreme(moments, position);
  else if (statistic == TK_STATISTIC_VARIANCE)
    *value = tk_real(infinity != 0 ? (double)NAN
                                   : position_variance(moments, position, weight, scratch));
  else if (infinity != 0)
    *value = tk_real(infinity);
  else if (statistic == TK_STATISTIC_MEAN)
    *value = tk_real(position_quotient(moments, position, weight, scratch));
  else if (!integers)
    *value = tk_real(position_quotient(moments, position, 1, scratch));
  else
    return position_integer_sum(cx, moments, position, scratch, value);
  return TK_OK;
}

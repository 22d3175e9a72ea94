/* Adds numbers to moments, merges and stores those, and reads their statistics.
 *
 * An exact addition costs several nanoseconds. So a block of numbers is first condensed, in vector
 * lanes, to a few terms with the same sum. Only if that would round does it go one by one. */
#include "moments.h"

#include "../base/vector.h"
#include "segment.h"

enum { CONDENSED_TERMS = 8, SHORTEST_CONDENSED = 16, MOMENTS_BLOCK = 1024 };

TK_INLINE void widen_bounds(tk_bounds *bounds, bool first, tk_bounds other) {
  if (first || other.least < bounds->least)
    bounds->least = other.least;
  if (first || other.greatest > bounds->greatest)
    bounds->greatest = other.greatest;
}

/* Counts `times` numbers of one type, which lie within `bounds`. */
TK_INLINE void count_numbers(tk_moments *moments, bool real, int64_t times, tk_bounds bounds) {
  if (!moments->skips_bounds && times > 0)
    widen_bounds(real ? &moments->real_bounds : &moments->integer_bounds,
                 real ? moments->reals == 0 : moments->count == moments->reals, bounds);
  moments->count += times;
  moments->reals += real ? times : 0;
}

/* Counts a number, and says whether it is finite. */
TK_INLINE bool count_number(tk_moments *moments, tk_value number, int64_t times) {
  bool real = number.type == TK_REAL, finite = !real || isfinite(number.real);
  if (!finite && isnan(number.real))
    return false;
  int64_t ordinal = real ? tk_ordinal_of(number.real) : number.integer;
  count_numbers(moments, real, times, (tk_bounds){ordinal, ordinal});
  if (!finite)
    moments->infinities[number.real < 0] += times;
  return finite;
}

void tk_moments_add_number(tk_moments *moments, bool real, int64_t bits) {
  tk_value number = {real ? TK_REAL : TK_INTEGER, {bits}};
  if (!count_number(moments, number, 1))
    return;
  tk_term term = tk_term_of(&number);
  if (!moments->skips_sum)
    tk_exact_add(&moments->sum, term);
  if (!moments->skips_squares)
    tk_exact_add_product(&moments->squares, term, term);
}

void tk_moments_add_repeated(tk_moments *moments, tk_value number, int64_t times) {
  if (!count_number(moments, number, times))
    return;
  tk_term term = tk_term_of(&number), factor = tk_term_of_integer(times);
  if (!moments->skips_sum)
    tk_exact_add_product(&moments->sum, term, factor);
  if (moments->skips_squares)
    return;
  tk_wide square = tk_wide_multiply_unsigned(term.magnitude, term.magnitude);
  int exponent = 2 * term.exponent;
  tk_exact_add_product(&moments->squares, (tk_term){square.low, exponent, false}, factor);
  tk_exact_add_product(&moments->squares, (tk_term){(uint64_t)square.high, exponent + 64, false},
                       factor);
}

/* Each of four lanes keeps a sum and the sum of that one's rounding errors, whose own errors must
 * be 0. A NaN or an infinity makes them NaN. `count` is a multiple of 4. */
TK_INLINE void condense_reals_loop(const tk_f64 *values, size_t count, bool squares, double *terms,
                                   bool *exact) {
  tk_f64x4 high = {0}, low = {0};
  tk_i64x4 lost = {0};
  for (size_t i = 0; i < count; i += 4) {
    tk_f64x4 x = *(const tk_f64x4 *)(values + i);
    if (squares)
      x *= x;
    tk_f64x4 sum = high + x, part = sum - high, error = (high - (sum - part)) + (x - part);
    high = sum;
    sum = low + error;
    lost |= (sum - low != error) | (sum - error != low);
    low = sum;
  }
  *(tk_f64x4 *)terms = high;
  *(tk_f64x4 *)(terms + 4) = low;
  *exact = (lost[0] | lost[1] | lost[2] | lost[3]) == 0;
}
TK_VECTORIZE(condense_reals,
             (const tk_f64 *values, size_t count, bool squares, double *terms, bool *exact),
             (values, count, squares, terms, exact))

TK_INLINE void find_bounds_loop(const tk_i64 *values, size_t count, bool real, tk_bounds *bounds) {
  int64_t least = INT64_MAX, greatest = INT64_MIN, mirror = real ? INT64_MAX : 0;
  for (size_t i = 0; i < count; i++) {
    int64_t ordinal = values[i] ^ (mirror & values[i] >> 63);
    least = ordinal < least ? ordinal : least;
    greatest = ordinal > greatest ? ordinal : greatest;
  }
  *bounds = (tk_bounds){least, greatest};
}
TK_VECTORIZE(find_bounds, (const tk_i64 *values, size_t count, bool real, tk_bounds *bounds),
             (values, count, real, bounds))

/* False, with nothing added, if the block must go one by one. `narrow` says that the values were
 * float32, whose squares are exact as doubles. */
static bool add_condensed_reals(const tk_context *cx, tk_moments *moments, const tk_f64 *values,
                                size_t count, bool narrow) {
  double terms[2][CONDENSED_TERMS] = {0};
  bool exact = narrow || moments->skips_squares;
  if (exact && !moments->skips_sum)
    condense_reals(cx, values, count, false, terms[0], &exact);
  if (exact && !moments->skips_squares)
    condense_reals(cx, values, count, true, terms[1], &exact);
  tk_bounds bounds = {0};
  if (exact && (!moments->skips_bounds || moments->skips_sum))
    find_bounds(cx, (const tk_i64 *)values, count, true, &bounds);
  if (!exact || !isfinite(tk_ordinal_real(bounds.least)) ||
      !isfinite(tk_ordinal_real(bounds.greatest)))
    return false;
  count_numbers(moments, true, (int64_t)count, bounds);
  for (size_t i = 0; i < CONDENSED_TERMS; i++) {
    tk_exact_add(&moments->sum, tk_term_of_real(terms[0][i]));
    if (!moments->skips_squares)
      tk_exact_add(&moments->squares, tk_term_of_real(terms[1][i]));
  }
  return true;
}

static void add_real_block(const tk_context *cx, tk_moments *moments, const tk_f64 *values,
                           size_t count, bool narrow) {
  size_t in_lanes = count < SHORTEST_CONDENSED ? 0 : count - count % 4, done = 0;
  if (in_lanes > 0 && add_condensed_reals(cx, moments, values, in_lanes, narrow)) {
    done = in_lanes;
  } else if (in_lanes > 0 && tk_has_nan(cx, TK_FLOAT64, values, count)) {
    double present[MOMENTS_BLOCK];
    add_real_block(cx, moments, present, tk_drop_nans(present, values, count), narrow);
    return;
  }
  for (; done < count; done++)
    tk_moments_add(moments, tk_real(values[done]));
}

/* The upper and lower halves are summed apart, so that neither overflows within a block. */
TK_INLINE void sum_halves_loop(const tk_i64 *values, size_t count, uint64_t *halves) {
  uint64_t lower = 0, upper = 0;
  for (size_t i = 0; i < count; i++) {
    uint64_t raised = (uint64_t)values[i] ^ (uint64_t)INT64_MIN; /* plus 2^63 */
    lower += raised & UINT32_MAX;
    upper += raised >> 32;
  }
  halves[0] = lower;
  halves[1] = upper;
}
TK_VECTORIZE(sum_halves, (const tk_i64 *values, size_t count, uint64_t *halves),
             (values, count, halves))

static void add_integer_block(const tk_context *cx, tk_moments *moments, const tk_i64 *values,
                              size_t count) {
  tk_bounds bounds = {0};
  if (!moments->skips_bounds)
    find_bounds(cx, values, count, false, &bounds);
  count_numbers(moments, false, (int64_t)count, bounds);
  if (!moments->skips_sum) {
    uint64_t halves[2];
    sum_halves(cx, values, count, halves);
    tk_exact_add(&moments->sum, (tk_term){halves[0], 0, false});
    tk_exact_add(&moments->sum, (tk_term){halves[1], 32, false});
    tk_exact_add(&moments->sum, (tk_term){count, 63, true});
  }
  for (size_t i = 0; !moments->skips_squares && i < count; i++) {
    tk_term term = tk_term_of_integer(values[i]);
    tk_exact_add_product(&moments->squares, term, term);
  }
}

void tk_moments_add_elements(const tk_context *cx, tk_moments *moments, tk_dtype dtype,
                             const void *values, size_t count) {
  assert(dtype != TK_TEXT);
  bool real = tk_dtype_is_float(dtype);
  for (size_t start = 0; start < count; start += MOMENTS_BLOCK) {
    _Alignas(32) int64_t widened[MOMENTS_BLOCK];
    size_t size = tk_min_size(count - start, MOMENTS_BLOCK);
    const void *block = (const char *)values + start * tk_dtype_size(dtype);
    if (tk_dtype_size(dtype) < sizeof *widened) {
      tk_widen(cx, dtype, block, real ? TK_FLOAT64 : TK_INT64, widened, size);
      block = widened;
    }
    if (real)
      add_real_block(cx, moments, block, size, dtype == TK_FLOAT32);
    else
      add_integer_block(cx, moments, block, size);
  }
}

static void combine_moments(tk_moments *moments, const tk_moments *other, int64_t sign) {
  count_numbers(moments, false, sign * (other->count - other->reals), other->integer_bounds);
  count_numbers(moments, true, sign * other->reals, other->real_bounds);
  moments->infinities[0] += sign * other->infinities[0];
  moments->infinities[1] += sign * other->infinities[1];
  tk_exact_add_multiple(&moments->sum, &other->sum, tk_term_of_integer(sign));
  tk_exact_add_multiple(&moments->squares, &other->squares, tk_term_of_integer(sign));
}

void tk_moments_merge(tk_moments *moments, const tk_moments *other) {
  combine_moments(moments, other, 1);
}

void tk_moments_subtract(tk_moments *moments, const tk_moments *other) {
  combine_moments(moments, other, -1);
}

tk_status tk_moments_store(tk_context *cx, const tk_moments *moments, tk_buffer *out) {
  const int64_t counts[] = {moments->count, moments->reals, moments->infinities[0],
                            moments->infinities[1]};
  const tk_bounds none = {0};
  const tk_bounds bounds[] = {moments->count > moments->reals ? moments->integer_bounds : none,
                              moments->reals > 0 ? moments->real_bounds : none};
  TK_TRY(tk_buffer_append(cx, out, counts, sizeof counts));
  TK_TRY(tk_buffer_append(cx, out, bounds, sizeof bounds));
  TK_TRY(tk_exact_store(cx, &moments->sum, out));
  return tk_exact_store(cx, &moments->squares, out);
}

static bool moments_are_possible(const tk_moments *moments) {
  const tk_bounds *reals = &moments->real_bounds;
  return moments->infinities[0] >= 0 && moments->infinities[1] >= 0 &&
         moments->infinities[0] <= moments->reals && moments->reals <= moments->count &&
         moments->infinities[1] <= moments->reals - moments->infinities[0] &&
         moments->integer_bounds.least <= moments->integer_bounds.greatest &&
         tk_ordinal_real(reals->least) <= tk_ordinal_real(reals->greatest);
}

tk_status tk_moments_load(tk_context *cx, tk_text *rest, tk_moments *moments) {
  const tk_i64 *words = tk_text_take(rest, 8 * sizeof *words);
  if (!words)
    return TK_FAIL(cx, "stored statistics are cut short");
  tk_moments stored = {.count = words[0],
                       .reals = words[1],
                       .infinities = {words[2], words[3]},
                       .integer_bounds = {words[4], words[5]},
                       .real_bounds = {words[6], words[7]}};
  TK_TRY(tk_exact_load(cx, rest, false, &stored.sum));
  TK_TRY(tk_exact_load(cx, rest, true, &stored.squares));
  if (!moments_are_possible(&stored) || stored.count > INT64_MAX / 2 - moments->count)
    return TK_FAIL(cx, "stored statistics have impossible counts or bounds");
  tk_moments_merge(moments, &stored);
  return TK_OK;
}

static double infinite_part(const tk_moments *moments) {
  return tk_sum_of_infinities(moments->infinities[0] > 0, moments->infinities[1] > 0);
}

tk_status tk_moments_sum(tk_context *cx, const tk_moments *moments, tk_value *sum) {
  assert(!moments->skips_sum);
  tk_leading finite = tk_exact_leading(&moments->sum);
  if (moments->reals > 0) {
    *sum = tk_real(infinite_part(moments) != 0 ? infinite_part(moments) : tk_leading_real(finite));
    return TK_OK;
  }
  *sum = tk_integer(0);
  return tk_leading_integer(cx, finite, &sum->integer);
}

double tk_moments_mean(const tk_moments *moments) {
  assert(!moments->skips_sum);
  if (moments->count == 0 || infinite_part(moments) != 0)
    return moments->count ? infinite_part(moments) : (double)NAN;
  return tk_leading_quotient(tk_exact_leading(&moments->sum),
                             tk_leading_of_product((uint64_t)moments->count, 1));
}

double tk_moments_variance(const tk_moments *moments) {
  assert(!moments->skips_sum && !moments->skips_squares);
  if (moments->count == 0 || infinite_part(moments) != 0)
    return NAN;
  return tk_exact_variance(&moments->sum, &moments->squares, (uint64_t)moments->count);
}

static tk_value moments_bound(const tk_moments *moments, bool greatest) {
  assert(!moments->skips_bounds);
  tk_bounds integers = moments->integer_bounds, all = moments->real_bounds;
  if (moments->reals == 0)
    return moments->count ? tk_integer(greatest ? integers.greatest : integers.least) : tk_null();
  if (moments->count > moments->reals)
    widen_bounds(&all, false,
                 (tk_bounds){tk_ordinal_of((double)integers.least),
                             tk_ordinal_of((double)integers.greatest)});
  return tk_real(tk_ordinal_real(greatest ? all.greatest : all.least));
}

tk_value tk_moments_min(const tk_moments *moments) {
  return moments_bound(moments, false);
}

tk_value tk_moments_max(const tk_moments *moments) {
  return moments_bound(moments, true);
}

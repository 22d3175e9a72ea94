/* The six statistics. Per position they are left to positions.c. A result that is one number comes
 * from a pool of counts and exact sums: it is rounded once, the order of the rows plays no part,
 * and a row can be taken out again. */
#include "exact.h"
#include "positions.h"

struct tk_analyzer {
  tk_statistic statistic;
  bool only_sums;          /* a number has only to be added and counted */
  tk_positions *positions; /* NULL unless per position */

  int64_t count, reals;             /* values in the pool, and how many of them are REALs */
  int64_t infinities[2];            /* positive, negative */
  uint64_t best_integer, best_real; /* merits */
  /* Only those that the statistic needs. The first is of the finite values, times their weights.
   * The second is of their squares for a variance. For a mean it is of each weight less 1, so that
   * an unweighted value has only to be counted. */
  tk_exact sums[];
};

/* How a row enters the pool. */
typedef struct pool_change {
  const tk_value *weight;
  bool leaving;
} pool_change;

static bool seeks_extreme(const tk_analyzer *analyzer) {
  return analyzer->statistic == TK_STATISTIC_MIN || analyzer->statistic == TK_STATISTIC_MAX;
}

tk_status tk_analyzer_new(tk_context *cx, tk_statistic statistic, bool per_position,
                          tk_analyzer **analyzer) {
  size_t sums = statistic == TK_STATISTIC_MEAN || statistic == TK_STATISTIC_VARIANCE
                    ? 2
                    : statistic == TK_STATISTIC_SUM;
  *analyzer = NULL;
  tk_analyzer *made = tk_new(cx, sizeof *made + sums * sizeof(tk_exact));
  if (!made)
    return TK_NO_MEMORY;
  made->statistic = statistic;
  made->only_sums =
      !per_position && (statistic == TK_STATISTIC_SUM || statistic == TK_STATISTIC_MEAN);
  if (per_position) {
    made->positions = tk_new(cx, sizeof *made->positions);
    if (!made->positions) {
      tk_delete(cx, made);
      return TK_NO_MEMORY;
    }
    made->positions->fold.statistic = statistic;
  }
  *analyzer = made;
  return TK_OK;
}

void tk_analyzer_free(tk_context *cx, tk_analyzer *analyzer) {
  if (!analyzer)
    return;
  if (analyzer->positions) {
    tk_positions_free(cx, analyzer->positions);
    tk_delete(cx, analyzer->positions);
  }
  tk_delete(cx, analyzer);
}

TK_INLINE void pool_count(tk_analyzer *analyzer, size_t count, bool real, pool_change change) {
  int64_t step = change.leaving ? -(int64_t)count : (int64_t)count;
  analyzer->count += step;
  analyzer->reals += real ? step : 0;
  if (change.weight) {
    tk_exact_add_product(&analyzer->sums[1], tk_term_of(change.weight), tk_term_of_integer(step));
    tk_exact_add(&analyzer->sums[1], tk_term_of_integer(-step));
  }
}

TK_INLINE void pool_term(tk_exact *sum, tk_term term, pool_change change) {
  term.negative ^= change.leaving;
  if (change.weight)
    tk_exact_add_product(sum, term, tk_term_of(change.weight));
  else
    tk_exact_add(sum, term);
}

/* All but counting it. `number` is not NaN. */
TK_INLINE void pool_value(tk_analyzer *analyzer, const tk_value *number, pool_change change) {
  bool real = number->type == TK_REAL;
  if (analyzer->statistic == TK_STATISTIC_SIZE)
    return;
  if (seeks_extreme(analyzer)) {
    uint64_t *best = real ? &analyzer->best_real : &analyzer->best_integer;
    int64_t ordinal = real ? tk_ordinal_of(number->real) : number->integer;
    uint64_t merit = (uint64_t)ordinal ^ tk_merit_flip(analyzer->statistic);
    if (merit > *best)
      *best = merit;
  } else if (real && isinf(number->real)) {
    analyzer->infinities[number->real < 0] += change.leaving ? -1 : 1;
  } else {
    tk_term term = tk_term_of(number);
    pool_term(&analyzer->sums[0], term, change);
    if (analyzer->statistic == TK_STATISTIC_VARIANCE) {
      tk_term other = {term.magnitude, term.exponent, term.negative != change.leaving};
      tk_exact_add_product(&analyzer->sums[1], term, other);
    }
  }
}

TK_INLINE void pool_number(tk_analyzer *analyzer, const tk_value *number, pool_change change) {
  if (number->type == TK_REAL && isnan(number->real))
    return;
  pool_count(analyzer, 1, number->type == TK_REAL, change);
  pool_value(analyzer, number, change);
}

/* Pools a slab of reals as a few terms with the same sum. False if it must go one by one. */
static bool pool_condensed(const tk_context *cx, tk_analyzer *analyzer, tk_slab *slab, size_t count,
                           tk_dtype dtype, pool_change change) {
  double parts[2][TK_CONDENSED_PARTS];
  size_t sums = analyzer->statistic == TK_STATISTIC_VARIANCE ? 2 : 1;
  /* The square of a float32 is exact as a double. */
  if (count <= (size_t)2 * TK_CONDENSED_PARTS || (sums == 2 && dtype != TK_FLOAT32))
    return false;
  for (size_t sum = 0; sum < sums; sum++)
    if (!tk_slab_condense(cx, slab, count, sum == 1, parts[sum]))
      return false;
  for (size_t sum = 0; sum < sums; sum++)
    for (size_t i = 0; i < TK_CONDENSED_PARTS; i++)
      pool_term(&analyzer->sums[sum], tk_term_of_real(parts[sum][i]), change);
  return true;
}

static tk_status pool_elements(tk_context *cx, tk_analyzer *analyzer, const tk_tensor *row,
                               pool_change change) {
  bool floats = tk_dtype_is_float(row->dtype);
  /* Narrow integers are exact as doubles, and so can be condensed. */
  bool condense = row->dtype != TK_INT64 && !seeks_extreme(analyzer), real = floats || condense;
  for (size_t start = 0; start < row->count; start += TK_SLAB) {
    tk_slab slab;
    size_t count;
    TK_TRY(tk_slab_read(cx, row, start, real, &slab, &count));
    pool_count(analyzer, count, floats, change);
    if (analyzer->statistic == TK_STATISTIC_SIZE ||
        (condense && pool_condensed(cx, analyzer, &slab, count, row->dtype, change)))
      continue;
    if (seeks_extreme(analyzer)) {
      tk_slab_improve(cx, &slab, count, analyzer->statistic, real,
                      real ? &analyzer->best_real : &analyzer->best_integer);
      continue;
    }
    tk_value number = {.type = real ? TK_REAL : TK_INTEGER};
    for (size_t i = 0; i < count; i++) {
      number.integer = slab.integers[i]; /* or the bits of a real */
      pool_value(analyzer, &number, change);
    }
  }
  return TK_OK;
}

static tk_status check_row_weight(tk_context *cx, const tk_analyzer *analyzer,
                                  const tk_value *weight) {
  if (analyzer->statistic != TK_STATISTIC_MEAN)
    return TK_FAIL(cx, "only a mean takes a weight");
  return tk_check_weight(cx, *weight);
}

static tk_status change_analyzer(tk_context *cx, tk_analyzer *analyzer, const tk_tensor *row,
                                 pool_change change) {
  if (row->dtype == TK_TEXT)
    return tk_require_numeric(cx, row);
  if (change.weight)
    TK_TRY(check_row_weight(cx, analyzer, change.weight));
  if (analyzer->positions)
    TK_TRY(tk_row_form_check(cx, &analyzer->positions->shared, row));
  double weight = change.weight ? tk_number_real(*change.weight) : 1;
  if (weight == 0)
    return TK_OK;
  if (row->rank > 0)
    return analyzer->positions ? tk_positions_add(cx, analyzer->positions, row, weight)
                               : pool_elements(cx, analyzer, row, change);
  tk_value number = tk_tensor_element(row, 0);
  pool_number(analyzer, &number, change);
  return TK_OK;
}

tk_status tk_analyzer_add(tk_context *cx, tk_analyzer *analyzer, const tk_tensor *row,
                          const tk_value *weight) {
  return change_analyzer(cx, analyzer, row, (pool_change){weight, false});
}

/* Out of line, so that its caller saves no registers. */
__attribute__((noinline)) static tk_status pool_any_number(tk_context *cx, tk_analyzer *analyzer,
                                                           const tk_value *number) {
  static const tk_tensor rank_0 = {.dtype = TK_FLOAT64, .count = 1};
  pool_number(analyzer, number, (pool_change){NULL, false});
  return analyzer->positions ? tk_row_form_check(cx, &analyzer->positions->shared, &rank_0) : TK_OK;
}

tk_status tk_analyzer_add_number(tk_context *cx, tk_analyzer *analyzer, const tk_value *number) {
  bool real = number->type == TK_REAL;
  if (!analyzer->only_sums || !tk_exact_add_quickly(analyzer->sums, number))
    return pool_any_number(cx, analyzer, number);
  pool_count(analyzer, 1, real, (pool_change){NULL, false});
  return TK_OK;
}

tk_status tk_analyzer_remove(tk_context *cx, tk_analyzer *analyzer, const tk_tensor *row,
                             const tk_value *weight) {
  if (analyzer->positions || seeks_extreme(analyzer))
    return TK_FAIL(cx, "a minimum, a maximum or a statistic per position cannot drop rows");
  return change_analyzer(cx, analyzer, row, (pool_change){weight, true});
}

static tk_value pooled_extreme(const tk_analyzer *analyzer) {
  uint64_t flip = tk_merit_flip(analyzer->statistic), best = analyzer->best_real;
  int64_t integer = (int64_t)(analyzer->best_integer ^ flip);
  if (analyzer->reals == 0)
    return tk_integer(integer);
  uint64_t promoted = (uint64_t)tk_ordinal_of((double)integer) ^ flip;
  if (analyzer->count > analyzer->reals && promoted > best)
    best = promoted;
  return tk_real(tk_ordinal_real((int64_t)(best ^ flip)));
}

static tk_leading pooled_weight(tk_analyzer *analyzer) {
  tk_exact *excess = &analyzer->sums[1];
  if (excess->end == 0)
    return tk_leading_of((uint64_t)analyzer->count);
  tk_exact_add(excess, tk_term_of_integer(analyzer->count));
  tk_leading weight = tk_exact_leading(excess);
  tk_exact_add(excess, tk_term_of_integer(-analyzer->count));
  return weight;
}

/* A sum, a mean or a variance of one value or more. */
static tk_status pooled_moment(tk_context *cx, tk_analyzer *analyzer, tk_value *result) {
  bool positive = analyzer->infinities[0] > 0, negative = analyzer->infinities[1] > 0;
  const tk_exact *sums = analyzer->sums;
  if (positive || negative) {
    if (positive != negative && analyzer->statistic != TK_STATISTIC_VARIANCE)
      *result = tk_real(positive ? INFINITY : -INFINITY);
  } else if (analyzer->statistic == TK_STATISTIC_VARIANCE) {
    uint64_t count = (uint64_t)analyzer->count;
    *result = tk_real(tk_leading_quotient(tk_exact_spread(&sums[0], &sums[1], count),
                                          tk_leading_of((tk_uint128)count * count)));
  } else if (analyzer->statistic == TK_STATISTIC_MEAN) {
    *result = tk_real(tk_leading_quotient(tk_exact_leading(sums), pooled_weight(analyzer)));
  } else if (analyzer->reals > 0) {
    *result = tk_real(tk_leading_real(tk_exact_leading(sums)));
  } else {
    *result = tk_integer(0);
    if (!tk_leading_integer(tk_exact_leading(sums), &result->integer))
      return TK_FAIL_SUM_OVERFLOW(cx, tk_leading_real(tk_exact_leading(sums)));
  }
  return TK_OK;
}

tk_status tk_analyzer_result(tk_context *cx, tk_analyzer *analyzer, bool wide, tk_buffer *out,
                             tk_value *result) {
  *result = analyzer->statistic == TK_STATISTIC_SIZE ? tk_integer(analyzer->count) : tk_null();
  if (analyzer->positions && analyzer->positions->shared.form.rank > 0) {
    TK_TRY(tk_positions_result(cx, analyzer->positions, wide, out));
    if (out->size > 0)
      *result = tk_blob(tk_buffer_text(out));
    return TK_OK;
  }
  if (analyzer->count == 0 || analyzer->statistic == TK_STATISTIC_SIZE)
    return TK_OK;
  if (!seeks_extreme(analyzer))
    return pooled_moment(cx, analyzer, result);
  *result = pooled_extreme(analyzer);
  return TK_OK;
}

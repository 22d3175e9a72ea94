/* The analyzers' vector loops. None of them branches on a value: a NaN goes in as a 0 of weight 0.
 */
#include "fold.h"

#include "../base/total.h"
#include "../base/vector.h"
#include "../core/core.h"

/* A slab of a row, ready to fold. */
typedef struct fold_input {
  tk_slab values, rests, weights;
  size_t count;
} fold_input;

size_t tk_fold_cell_count(tk_statistic statistic) {
  static const size_t counts[] = {
      [TK_STATISTIC_SUM] = 3,  [TK_STATISTIC_MIN] = 2,      [TK_STATISTIC_MAX] = 2,
      [TK_STATISTIC_MEAN] = 3, [TK_STATISTIC_VARIANCE] = 4, [TK_STATISTIC_SIZE] = 1};
  return counts[statistic];
}

TK_INLINE tk_u64 *cell_bits(tk_cells cells, size_t cell) {
  return cells.at + cell * cells.stride;
}

TK_INLINE tk_f64 *cell_reals(tk_cells cells, size_t cell) {
  return (tk_f64 *)cell_bits(cells, cell);
}

TK_INLINE void fold_integer_sums(const fold_input *in, tk_u64 *restrict low,
                                 tk_u64 *restrict high) {
  for (size_t i = 0, count = in->count; i < count; i++) {
    uint64_t bits = (uint64_t)in->values.integers[i], sum = low[i] + bits;
    low[i] = sum;
    high[i] += (uint64_t)(sum < bits) - (bits >> 63);
  }
}

TK_INLINE void fold_real_sums(const fold_input *in, double weight, tk_f64 *restrict sums,
                              tk_f64 *restrict errors) {
  for (size_t i = 0, count = in->count; i < count; i++) {
    double error = errors[i] + weight * in->rests.reals[i];
    sums[i] = tk_two_sum(sums[i], weight * in->values.reals[i], &error);
    errors[i] = error;
  }
}

TK_INLINE uint64_t merit_of_bits(int64_t bits, tk_statistic statistic, bool real) {
  int64_t mirror = real ? INT64_MAX : 0; /* makes a negative real's bits its ordinal */
  return (uint64_t)(bits ^ (mirror & bits >> 63)) ^ tk_merit_flip(statistic);
}

TK_INLINE void fold_extremes(const fold_input *in, tk_statistic statistic, bool real,
                             tk_u64 *restrict best) {
  for (size_t i = 0, count = in->count; i < count; i++) {
    uint64_t merit = merit_of_bits(in->values.integers[i], statistic, real);
    merit &= 0 - (uint64_t)(in->weights.integers[i] != 0);
    best[i] = merit > best[i] ? merit : best[i];
  }
}

/* Halved, so that no difference of finite values overflows. */
TK_INLINE double halved_distance(double value, double origin) {
  return 0.5 * value - origin;
}

/* `weight` is 1 or 0, and `share` is 1 over the new count. */
TK_INLINE void welford_step(double distance, double weight, double share, tk_f64 *mean,
                            tk_f64 *squares) {
  double deviation = (distance - *mean) * weight, moved = *mean + deviation * share;
  *mean = moved;
  *squares += deviation * (distance - moved);
}

TK_INLINE void fold_spreads(const fold_input *in, double rows, const tk_f64 *restrict counts,
                            tk_f64 *restrict origins, tk_f64 *restrict means,
                            tk_f64 *restrict squares) {
  for (size_t i = 0, count = in->count; i < count; i++) {
    double seen = counts[i] + rows, value = in->values.reals[i], origin = origins[i];
    origin += 0.5 * (seen == 0 ? value : 0);
    origins[i] = origin;
    welford_step(halved_distance(value, origin) + 0.5 * in->rests.reals[i], in->weights.reals[i],
                 1 / (seen + 1), &means[i], &squares[i]);
  }
}

TK_INLINE void fold_weights(const fold_input *in, tk_f64 *restrict totals) {
  for (size_t i = 0, count = in->count; i < count; i++)
    totals[i] += in->weights.reals[i];
}

TK_INLINE void fold_slab_loop(const tk_fold *fold, tk_cells cells, fold_input *in, double weight,
                              bool has_nan) {
  size_t count = in->count;
  for (size_t i = 0; i < count; i++)
    in->weights.reals[i] = weight;
  for (size_t i = 0; has_nan && i < count; i++) {
    int64_t mask = -(int64_t)((in->values.integers[i] & INT64_MAX) <= 0x7ff0000000000000);
    in->values.integers[i] &= mask;
    in->weights.integers[i] &= mask;
  }
  switch (fold->statistic) {
  case TK_STATISTIC_SUM:
  case TK_STATISTIC_MEAN:
    if (fold->real)
      fold_real_sums(in, weight, cell_reals(cells, 1), cell_reals(cells, 2));
    else
      fold_integer_sums(in, cell_bits(cells, 1), cell_bits(cells, 2));
    break;
  case TK_STATISTIC_MIN:
  case TK_STATISTIC_MAX:
    fold_extremes(in, fold->statistic, fold->real, cell_bits(cells, 1));
    break;
  case TK_STATISTIC_VARIANCE:
    fold_spreads(in, fold->rows, cell_reals(cells, 0), cell_reals(cells, 1), cell_reals(cells, 2),
                 cell_reals(cells, 3));
    break;
  case TK_STATISTIC_SIZE:
    break;
  }
  fold_weights(in, cell_reals(cells, 0));
}
TK_VECTORIZE(fold_slab,
             (const tk_fold *fold, tk_cells cells, fold_input *in, double weight, bool has_nan),
             (fold, cells, in, weight, has_nan))

tk_status tk_fold_slab(tk_context *cx, tk_fold *fold, tk_cells cells, const tk_tensor *row,
                       size_t start, size_t count, double weight) {
  fold_input in;
  in.count = count;
  if (fold->real)
    TK_TRY(tk_read_with_rests(cx, row, start, count, in.values.reals, in.rests.reals));
  else
    TK_TRY(tk_convert(cx, row, start, count, TK_INT64, in.values.integers));
  bool has_nan = fold->real && tk_has_nan(cx, TK_FLOAT64, in.values.reals, count);
  fold->uneven |= has_nan;
  fold_slab(cx, fold, cells, &in, weight, has_nan);
  return tk_tick(cx, count);
}

/* A double has 29 bits more than a float32, so these sums go without compensation. */
TK_INLINE void sum_singles_loop(const tk_f32 *restrict x, size_t count, tk_f64 *restrict sums) {
#pragma GCC unroll 2
  for (size_t i = 0; i < count; i++)
    sums[i] += x[i];
}
TK_VECTORIZE(sum_singles, (const tk_f32 *x, size_t count, tk_f64 *sums), (x, count, sums))

TK_INLINE void spread_singles_loop(const tk_f32 *restrict x, size_t count, double share,
                                   const tk_f64 *restrict origins, tk_f64 *restrict means,
                                   tk_f64 *restrict squares) {
  for (size_t i = 0; i < count; i++)
    welford_step(halved_distance(x[i], origins[i]), 1, share, &means[i], &squares[i]);
}
TK_VECTORIZE(spread_singles,
             (const tk_f32 *x, size_t count, double share, const tk_f64 *origins, tk_f64 *means,
              tk_f64 *squares),
             (x, count, share, origins, means, squares))

bool tk_fold_whole_row(const tk_context *cx, tk_fold *fold, tk_cells cells, const tk_tensor *row) {
  tk_statistic statistic = fold->statistic;
  double seen = cell_reals(cells, 0)[0] + fold->rows;
  bool applies = statistic == TK_STATISTIC_VARIANCE
                     ? seen > 0 && !fold->uneven /* all have an origin, and the same count */
                     : statistic != TK_STATISTIC_MIN && statistic != TK_STATISTIC_MAX;
  if (!applies || row->dtype != TK_FLOAT32 || tk_has_nan(cx, TK_FLOAT32, row->values, row->count))
    return false;
  if (statistic == TK_STATISTIC_VARIANCE)
    spread_singles(cx, row->values, row->count, 1 / (seen + 1), cell_reals(cells, 1),
                   cell_reals(cells, 2), cell_reals(cells, 3));
  else if (statistic != TK_STATISTIC_SIZE)
    sum_singles(cx, row->values, row->count, cell_reals(cells, 1));
  fold->rows++;
  return true;
}

static tk_int128 cell_integer_sum(tk_cells cells) {
  return (tk_int128)(int64_t)*cell_bits(cells, 2) * ((tk_int128)1 << 64) + *cell_bits(cells, 1);
}

static double cell_real_sum(const tk_fold *fold, tk_cells cells) {
  if (!fold->real)
    return (double)cell_integer_sum(cells);
  double sum = *cell_reals(cells, 1), error = *cell_reals(cells, 2);
  return isfinite(error) ? sum + error : sum;
}

void tk_fold_promote(const tk_fold *fold, tk_cells cells) {
  if (!tk_fold_has_value(fold, cells))
    return;
  if (fold->statistic == TK_STATISTIC_SUM || fold->statistic == TK_STATISTIC_MEAN) {
    tk_int128 sum = cell_integer_sum(cells);
    *cell_reals(cells, 1) = (double)sum;
    *cell_reals(cells, 2) = (double)(sum - (tk_int128)(double)sum);
  } else if (fold->statistic == TK_STATISTIC_MIN || fold->statistic == TK_STATISTIC_MAX) {
    uint64_t flip = tk_merit_flip(fold->statistic);
    int64_t best = (int64_t)(*cell_bits(cells, 1) ^ flip);
    *cell_bits(cells, 1) = (uint64_t)tk_ordinal_of((double)best) ^ flip;
  }
}

static tk_status cell_sum_value(tk_context *cx, const tk_fold *fold, tk_cells cells,
                                tk_value *value) {
  if (fold->real) {
    *value = tk_real(cell_real_sum(fold, cells));
    return TK_OK;
  }
  tk_int128 sum = cell_integer_sum(cells);
  if (sum < INT64_MIN || sum > INT64_MAX)
    return TK_FAIL_SUM_OVERFLOW(cx, (double)sum);
  *value = tk_integer((int64_t)sum);
  return TK_OK;
}

tk_status tk_fold_value(tk_context *cx, const tk_fold *fold, tk_cells cells, tk_value *value) {
  double weight = *cell_reals(cells, 0) + fold->rows;
  *value = tk_null();
  if (!tk_fold_has_value(fold, cells))
    return TK_OK;
  switch (fold->statistic) {
  case TK_STATISTIC_SUM:
    return cell_sum_value(cx, fold, cells, value);
  case TK_STATISTIC_MIN:
  case TK_STATISTIC_MAX: {
    int64_t best = (int64_t)(*cell_bits(cells, 1) ^ tk_merit_flip(fold->statistic));
    *value = fold->real ? tk_real(tk_ordinal_real(best)) : tk_integer(best);
    break;
  }
  case TK_STATISTIC_MEAN:
    if (isinf(weight))
      return TK_FAIL(cx, "overflow in the sum of the weights");
    *value = tk_real(cell_real_sum(fold, cells) / weight);
    break;
  case TK_STATISTIC_VARIANCE:
    *value = tk_real(*cell_reals(cells, 3) / weight * 4);
    break;
  case TK_STATISTIC_SIZE:
    *value = tk_integer((int64_t)weight);
    break;
  }
  return TK_OK;
}

TK_INLINE void improve_by_slab_loop(const tk_slab *slab, size_t count, tk_statistic statistic,
                                    bool real, uint64_t *best) {
  uint64_t most = *best;
  for (size_t i = 0; i < count; i++) {
    uint64_t merit = merit_of_bits(slab->integers[i], statistic, real);
    most = merit > most ? merit : most;
  }
  *best = most;
}
TK_VECTORIZE(improve_by_slab,
             (const tk_slab *slab, size_t count, tk_statistic statistic, bool real, uint64_t *best),
             (slab, count, statistic, real, best))

void tk_slab_improve(const tk_context *cx, const tk_slab *slab, size_t count,
                     tk_statistic statistic, bool real, uint64_t *best) {
  improve_by_slab(cx, slab, count, statistic, real, best);
}

/* Each of four lanes keeps a sum and the sum of that one's errors, whose own errors must be 0. */
TK_INLINE void condense_slab_loop(const tk_slab *slab, size_t count, bool squares, double *parts,
                                  bool *exact) {
  tk_f64x4 high = {0}, low = {0};
  tk_i64x4 lost = {0};
  for (size_t i = 0; i < count; i += 4) {
    tk_f64x4 x = *(const tk_f64x4 *)&slab->reals[i];
    if (squares)
      x *= x;
    tk_f64x4 sum = high + x, part = sum - high, error = (high - (sum - part)) + (x - part);
    high = sum;
    sum = low + error;
    part = sum - low;
    lost |= (tk_i64x4)((low - (sum - part)) + (error - part));
    low = sum;
  }
  *(tk_f64x4 *)parts = high;
  *(tk_f64x4 *)(parts + 4) = low;
  *exact = ((lost[0] | lost[1] | lost[2] | lost[3]) & INT64_MAX) == 0;
}
TK_VECTORIZE(condense_slab,
             (const tk_slab *slab, size_t count, bool squares, double *parts, bool *exact),
             (slab, count, squares, parts, exact))

bool tk_slab_condense(const tk_context *cx, tk_slab *slab, size_t count, bool squares,
                      double *parts) {
  while (count % 4)
    slab->reals[count++] = 0;
  bool exact;
  condense_slab(cx, slab, count, squares, parts, &exact);
  return exact;
}

/* Adds rows to the sums of their positions. No loop over ordinary values branches on one: a NaN
 * goes in as a 0 of weight 0, and only a segment with an unusual value is sorted into bands. */
#include "position_moments.h"

#include "../base/vector.h"

#define LEAST_ORDINARY 0x1p-400
#define GREATEST_ORDINARY 0x1p400

/* A segment on its way into one set of sums. */
typedef struct segment_addition {
  tk_position_moments *moments;
  const tk_span *span;
  double sign;
  bool narrow; /* the values have at most 26 bits, so their squares are exact as doubles */
} segment_addition;

TK_INLINE void find_unusual_loop(const double *values, size_t count, bool *found) {
  int64_t any = 0;
  for (size_t i = 0; i < count; i++) {
    double magnitude = fabs(values[i]);
    any |= -(int64_t)((!(magnitude <= GREATEST_ORDINARY)) |
                      ((magnitude < LEAST_ORDINARY) & (magnitude > 0)));
  }
  *found = any != 0;
}
TK_VECTORIZE(find_unusual, (const double *values, size_t count, bool *found),
             (values, count, found))

static tk_band band_of(double value) {
  if (fabs(value) > GREATEST_ORDINARY)
    return TK_BAND_LARGE;
  return fabs(value) < LEAST_ORDINARY ? TK_BAND_SMALL : TK_BAND_ORDINARY;
}

TK_INLINE void multiply_segment_loop(double *restrict products, const double *a, const double *b,
                                     double factor, size_t count) {
  for (size_t i = 0; i < count; i++)
    products[i] = factor * a[i] * (b ? b[i] : 1);
}
TK_VECTORIZE(multiply_segment,
             (double *products, const double *a, const double *b, double factor, size_t count),
             (products, a, b, factor, count))

/* The first 26 bits of `x`. What they leave has at most 26 too. */
TK_INLINE double upper_half(double x) {
  double spread = x * (0x1p27 + 1);
  return spread - (spread - x);
}

/* Dekker's method: what rounding took from each product, from products of halves that are exact. */
TK_INLINE void product_errors_loop(double *restrict errors, const double *a, const double *b,
                                   double factor, size_t count) {
  for (size_t i = 0; i < count; i++) {
    double a_upper = upper_half(a[i]), a_lower = a[i] - a_upper;
    double b_upper = upper_half(b[i]), b_lower = b[i] - b_upper;
    errors[i] = factor * (a_upper * b_upper - a[i] * b[i] + a_upper * b_lower + a_lower * b_upper +
                          a_lower * b_lower);
  }
}
TK_VECTORIZE(product_errors,
             (double *errors, const double *a, const double *b, double factor, size_t count),
             (errors, a, b, factor, count))

/* Adds `times` (1 or 2) each a * b to the squares. */
static tk_status add_segment_products(tk_context *cx, const segment_addition *job, int band,
                                      const double *a, const double *b, double times) {
  tk_position_sums *squares = &job->moments->sums[TK_SUMS_OF_SQUARES + band];
  tk_segment terms;
  multiply_segment(cx, terms.reals, a, b, times * job->sign, job->span->count);
  TK_TRY(tk_position_sums_add(cx, squares, job->span, terms.reals));
  if (job->narrow)
    return TK_OK;
  product_errors(cx, terms.reals, a, b, times * job->sign, job->span->count);
  return tk_position_sums_add(cx, squares, job->span, terms.reals);
}

/* `values` are finite, ordinary once scaled, and used up. */
static tk_status add_band(tk_context *cx, const segment_addition *job, int set, int band,
                          double *values, bool with_squares) {
  if (with_squares)
    TK_TRY(add_segment_products(cx, job, band, values, values, 1));
  for (size_t i = 0; job->sign < 0 && i < job->span->count; i++)
    values[i] = -values[i];
  return tk_position_sums_add(cx, &job->moments->sums[set + band], job->span, values);
}

static tk_status add_unusual_segment(tk_context *cx, const segment_addition *job, int set,
                                     const double *values, bool with_squares) {
  size_t count = job->span->count;
  for (int part = 0; part < TK_BANDS + 2; part++) {
    bool infinities = part >= TK_BANDS, any = false;
    double infinity = part == TK_BANDS ? INFINITY : -INFINITY;
    double scale = ldexp(1, -tk_band_exponent(part));
    tk_segment terms;
    for (size_t i = 0; i < count; i++) {
      double x = values[i];
      terms.reals[i] = infinities                               ? x == infinity
                       : isfinite(x) && (int)band_of(x) == part ? x * scale
                                                                : 0;
      any |= terms.reals[i] != 0;
    }
    if (any && infinities)
      TK_TRY(add_band(cx, job, TK_SUMS_OF_INFINITIES, part - TK_BANDS, terms.reals, false));
    else if (any)
      TK_TRY(add_band(cx, job, set, part, terms.reals, with_squares));
  }
  return TK_OK;
}

/* Adds any doubles to a set of sums, and uses them up. */
static tk_status add_segment(tk_context *cx, const segment_addition *job, int set, double *values,
                             bool with_squares) {
  bool unusual;
  find_unusual(cx, values, job->span->count, &unusual);
  return unusual ? add_unusual_segment(cx, job, set, values, with_squares)
                 : add_band(cx, job, set, TK_BAND_ORDINARY, values, with_squares);
}

/* A row that is counted in whole_rows has only to take back the positions of its NaNs. */
static tk_status add_segment_weights(tk_context *cx, const segment_addition *job,
                                     const double *values, double weight, bool whole_row) {
  size_t count = job->span->count;
  if (whole_row && !tk_has_nan(cx, TK_FLOAT64, values, count))
    return TK_OK;
  tk_segment weights;
  for (size_t i = 0; i < count; i++)
    weights.reals[i] = (isnan(values[i]) ? 0 : weight) - whole_row;
  return add_segment(cx, job, TK_SUMS_OF_WEIGHTS, weights.reals, false);
}

static bool any_residue(const double *residues, size_t count) {
  bool any = false;
  for (size_t i = 0; i < count; i++)
    any |= residues[i] != 0;
  return any;
}

static tk_status add_row_segment(tk_context *cx, tk_position_moments *moments, const tk_span *span,
                                 const tk_tensor *row, size_t start, tk_row_change change) {
  segment_addition job = {moments, span, change.sign, row->dtype == TK_FLOAT32};
  bool with_squares = moments->statistic == TK_STATISTIC_VARIANCE;
  tk_segment values, residues;
  tk_read_with_residues(cx, row, start, span->count, values.reals, residues.reals);
  if (tk_seeks_extreme(moments->statistic))
    TK_TRY(tk_position_extremes_add(cx, moments, span, row, start));
  bool whole_row = !row->sparse && change.weight == 1;
  TK_TRY(add_segment_weights(cx, &job, values.reals, change.weight, whole_row));
  if (tk_seeks_extreme(moments->statistic) || moments->statistic == TK_STATISTIC_SIZE)
    return tk_tick(cx, span->count);
  for (size_t i = 0; change.weight != 1 && i < span->count; i++) {
    values.reals[i] *= change.weight;
    residues.reals[i] = isfinite(values.reals[i]) ? residues.reals[i] * change.weight : 0;
  }
  if (row->dtype == TK_INT64 && any_residue(residues.reals, span->count)) {
    if (with_squares)
      TK_TRY(add_segment_products(cx, &job, TK_BAND_ORDINARY, values.reals, residues.reals, 2));
    TK_TRY(add_segment(cx, &job, TK_SUMS_OF_VALUES, residues.reals, with_squares));
  }
  return add_segment(cx, &job, TK_SUMS_OF_VALUES, values.reals, with_squares);
}

tk_status tk_position_moments_add_entries(tk_context *cx, tk_position_moments *moments,
                                          const tk_span *span, const tk_tensor *row, size_t start,
                                          tk_row_change change) {
  assert(row->sparse);
  return add_row_segment(cx, moments, span, row, start, change);
}

static tk_span dense_span(size_t start, size_t positions) {
  return (tk_span){start, tk_min_size(positions - start, TK_SEGMENT), NULL, positions};
}

tk_status tk_position_moments_settle(tk_context *cx, tk_position_moments *moments) {
  tk_staged_sums *staged = &moments->staged;
  size_t positions = staged->bound > 0 ? staged->sums.size / sizeof(double) : 0;
  staged->bound = 0;
  for (size_t start = 0; start < positions; start += TK_SEGMENT) {
    tk_span span = dense_span(start, positions);
    TK_TRY(tk_position_sums_add(cx, &moments->sums[TK_SUMS_OF_VALUES], &span,
                                (double *)staged->sums.data + start));
  }
  return TK_OK;
}

/* The bits of the greatest magnitude, and 1 less than those of the least that is not 0. */
TK_INLINE void measure_singles_loop(const tk_u32 *bits, size_t count, uint32_t *range) {
  uint32_t least = UINT32_MAX, greatest = 0;
#pragma GCC unroll 2
  for (size_t i = 0; i < count; i++) {
    uint32_t magnitude = bits[i] & INT32_MAX;
    least = magnitude - 1 < least ? magnitude - 1 : least;
    greatest = magnitude > greatest ? magnitude : greatest;
  }
  range[0] = least;
  range[1] = greatest;
}
TK_VECTORIZE(measure_singles, (const tk_u32 *bits, size_t count, uint32_t *range),
             (bits, count, range))

TK_INLINE void stage_singles_loop(double *restrict sums, const tk_f32 *restrict x, size_t count) {
#pragma GCC unroll 2
  for (size_t i = 0; i < count; i++)
    sums[i] += x[i];
}
TK_VECTORIZE(stage_singles, (double *sums, const tk_f32 *x, size_t count), (sums, x, count))

/* The shortcut for the commonest row, an embedding. It does not take one that has a NaN or an
 * infinity. */
static tk_status stage_row(tk_context *cx, tk_position_moments *moments, const tk_tensor *row,
                           bool *taken) {
  tk_staged_sums *staged = &moments->staged;
  uint32_t range[2];
  float greatest;
  measure_singles(cx, row->values, row->count, range);
  memcpy(&greatest, &range[1], sizeof greatest);
  *taken = isfinite(greatest);
  if (!*taken || greatest == 0)
    return TK_OK;
  /* The last place of a float32 is worth at least 2^(its exponent field - 150). */
  uint64_t unit_bits = (uint64_t)((range[0] >> 23) - 150 + 1023) << 52;
  double unit;
  memcpy(&unit, &unit_bits, sizeof unit);
  if (staged->bound > 0 && staged->unit < unit)
    unit = staged->unit;
  if (staged->bound + greatest > unit * 0x1p52)
    TK_TRY(tk_position_moments_settle(cx, moments));
  if (staged->sums.size == 0)
    TK_TRY(tk_array_resize(cx, &staged->sums, row->count, sizeof(double)));
  stage_singles(cx, staged->sums.data, row->values, row->count);
  staged->bound += greatest;
  staged->unit = unit;
  return tk_tick(cx, row->count);
}

static tk_status add_staged_squares(tk_context *cx, tk_position_moments *moments,
                                    const tk_span *span, const tk_tensor *row) {
  tk_segment values;
  tk_widen(cx, TK_FLOAT32, (const tk_f32 *)row->values + span->start, TK_FLOAT64, &values,
           span->count);
  return add_segment_products(cx, &(segment_addition){moments, span, 1, true}, TK_BAND_ORDINARY,
                              values.reals, values.reals, 1);
}

tk_status tk_position_moments_add_dense(tk_context *cx, tk_position_moments *moments,
                                        const tk_tensor *row, tk_row_change change) {
  tk_statistic statistic = moments->statistic;
  bool staged = false;
  if (row->dtype == TK_FLOAT32 && change.weight == 1 && change.sign > 0 &&
      !tk_seeks_extreme(statistic) && statistic != TK_STATISTIC_SIZE)
    TK_TRY(stage_row(cx, moments, row, &staged));
  size_t left = staged && statistic != TK_STATISTIC_VARIANCE ? 0 : row->count;
  for (size_t start = 0; start < left; start += TK_SEGMENT) {
    tk_span span = dense_span(start, row->count);
    TK_TRY(staged ? add_staged_squares(cx, moments, &span, row)
                  : add_row_segment(cx, moments, &span, row, start, change));
  }
  moments->whole_rows += change.weight == 1 ? change.sign : 0;
  return TK_OK;
}

tk_status tk_position_moments_merge(tk_context *cx, tk_position_moments *moments, const tk_span *to,
                                    const tk_position_moments *other, const tk_span *from) {
  assert(moments->statistic == other->statistic && other->staged.bound == 0);
  if (tk_seeks_extreme(moments->statistic))
    TK_TRY(tk_position_extremes_merge(cx, moments, to, other, from));
  for (int set = 0; set < TK_SUMS_KEPT; set++)
    TK_TRY(tk_position_sums_merge(cx, &moments->sums[set], to, &other->sums[set], from));
  return TK_OK;
}

void tk_position_moments_free(tk_context *cx, tk_position_moments *moments) {
  for (int set = 0; set < TK_SUMS_KEPT; set++)
    tk_position_sums_free(cx, &moments->sums[set]);
  tk_array_free(cx, &moments->staged.sums);
  tk_array_free(cx, &moments->best);
  *moments = (tk_position_moments){.statistic = moments->statistic};
}

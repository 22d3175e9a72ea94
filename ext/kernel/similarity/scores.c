/* The dot product, the cosine and the distance. The quick way sums the elements as they are. If
 * squares overflowed or underflowed on that way, the sum is taken again with the elements scaled
 * by a power of two, which changes none of their digits. */
#include "../base/vector.h"
#include "points.h"

enum { DISTANCE_LANES = 16 };

/* What is summed over the pairs of elements. */
typedef enum { PAIR_PRODUCTS, PAIR_SQUARED_DIFFERENCES } pair_term;

TK_INLINE double pair_term_of(pair_term term, double a, double b) {
  return term == PAIR_PRODUCTS ? a * b : (a - b) * (a - b);
}

TK_INLINE double add_score_lanes(const double *lanes) {
  double fourths[4];
  for (size_t i = 0; i < 4; i++)
    fourths[i] = (lanes[i] + lanes[i + 4]) + (lanes[i + 8] + lanes[i + 12]);
  return (fourths[0] + fourths[1]) + (fourths[2] + fourths[3]);
}

TK_INLINE double sum_dense_as(pair_term term, const void *a, bool a_single, const void *b,
                              bool b_single, size_t count) {
  tk_f64x4 sums[DISTANCE_LANES / 4] = {{0}};
  double lanes[DISTANCE_LANES];
  size_t at = 0;
  for (; at + DISTANCE_LANES <= count; at += DISTANCE_LANES) {
#pragma GCC unroll 4
    for (size_t part = 0; part < DISTANCE_LANES / 4; part++) {
      size_t i = at + 4 * part;
      tk_f64x4 x = {tk_real_at(a, i, a_single), tk_real_at(a, i + 1, a_single),
                    tk_real_at(a, i + 2, a_single), tk_real_at(a, i + 3, a_single)};
      tk_f64x4 y = {tk_real_at(b, i, b_single), tk_real_at(b, i + 1, b_single),
                    tk_real_at(b, i + 2, b_single), tk_real_at(b, i + 3, b_single)};
      sums[part] += term == PAIR_PRODUCTS ? x * y : (x - y) * (x - y);
    }
  }
#pragma GCC unroll 4
  for (size_t part = 0; part < DISTANCE_LANES / 4; part++)
    *(tk_f64x4 *)(lanes + 4 * part) = sums[part];
  for (size_t lane = 0; at < count; at++, lane++)
    lanes[lane] += pair_term_of(term, tk_real_at(a, at, a_single), tk_real_at(b, at, b_single));
  return add_score_lanes(lanes);
}

TK_INLINE double sum_dense_terms(pair_term term, const tk_point *a, const tk_point *b) {
  if (a->single && b->single)
    return sum_dense_as(term, a->values, true, b->values, true, a->count);
  if (!a->single && !b->single)
    return sum_dense_as(term, a->values, false, b->values, false, a->count);
  return sum_dense_as(term, (a->single ? a : b)->values, true, (a->single ? b : a)->values, false,
                      a->count);
}

TK_INLINE void sum_dense_loop(pair_term term, const tk_point *a, const tk_point *b, double *sum) {
  if (term == PAIR_SQUARED_DIFFERENCES)
    *sum = sum_dense_terms(PAIR_SQUARED_DIFFERENCES, a, b);
  else if (a == b)
    *sum = sum_dense_terms(PAIR_PRODUCTS, a, a);
  else
    *sum = sum_dense_terms(PAIR_PRODUCTS, a, b);
}
TK_VECTORIZE(sum_dense, (pair_term term, const tk_point *a, const tk_point *b, double *sum),
             (term, a, b, sum))

/* Visits each position that either of two points stores. */
typedef struct pair_walk {
  const tk_point *a, *b;
  size_t in_a, in_b;
  int64_t index;
  double x, y; /* Each is 0 where its entry is absent. */
  bool shared;
} pair_walk;

TK_INLINE int64_t point_index(const tk_point *point, size_t at) {
  return at == point->count ? INT64_MAX : point->indices ? point->indices[at] : (int64_t)at;
}

TK_INLINE bool walk_pair(pair_walk *walk) {
  int64_t i = point_index(walk->a, walk->in_a), j = point_index(walk->b, walk->in_b);
  walk->index = i < j ? i : j;
  if (walk->index == INT64_MAX)
    return false;
  walk->shared = i == j;
  walk->x = i <= j ? tk_point_value(walk->a, walk->in_a++) : 0;
  walk->y = j <= i ? tk_point_value(walk->b, walk->in_b++) : 0;
  return true;
}

static double sum_scaled(pair_term term, const tk_point *a, double a_scale, const tk_point *b,
                         double b_scale) {
  double lanes[DISTANCE_LANES] = {0};
  for (pair_walk walk = {.a = a, .b = b}; walk_pair(&walk);)
    if (walk.shared || term != PAIR_PRODUCTS)
      lanes[walk.index % DISTANCE_LANES] += pair_term_of(term, walk.x * a_scale, walk.y * b_scale);
  return add_score_lanes(lanes);
}

static double sum_sparse_products(const tk_point *sparse, const tk_point *other) {
  double lanes[DISTANCE_LANES] = {0};
  for (size_t i = 0, j = 0; i < sparse->count && j < other->count;) {
    int64_t index = sparse->indices[i], others = other->indices ? other->indices[j] : index;
    if (index == others)
      lanes[(uint64_t)index % DISTANCE_LANES] +=
          tk_point_value(sparse, i) * tk_point_value(other, other->indices ? j : (size_t)index);
    i += index <= others;
    j += others <= index;
  }
  return add_score_lanes(lanes);
}

static double sum_pairs(const tk_context *cx, pair_term term, const tk_point *a,
                        const tk_point *b) {
  double sum;
  if (!a->indices && !b->indices)
    sum_dense(cx, term, a, b, &sum);
  else if (term == PAIR_PRODUCTS)
    sum = a->indices ? sum_sparse_products(a, b) : sum_sparse_products(b, a);
  else
    sum = sum_scaled(term, a, 1, b, 1);
  return sum;
}

void tk_point_measure(const tk_context *cx, tk_point *point) {
  point->squares = sum_pairs(cx, PAIR_PRODUCTS, point, point);
}

/* A power of two that brings the finite magnitude `most` near 1. */
static double scale_toward_one(double most) {
  int exponent;
  frexp(most, &exponent);
  return ldexp(1, exponent > 1000 ? -1000 : exponent < -1000 ? 1000 : -exponent);
}

/* The sum of squares of the point times *scale, which is safe unless it is 0, infinite or NaN. */
static double scaled_squares(const tk_point *point, double *scale) {
  double most = 0;
  *scale = 1;
  if (tk_squares_are_safe(point->squares))
    return point->squares;
  for (size_t i = 0; i < point->count; i++)
    most = fmax(most, fabs(tk_point_value(point, i)));
  if (most == 0 || isinf(most))
    return point->squares;
  *scale = scale_toward_one(most);
  return sum_scaled(PAIR_PRODUCTS, point, *scale, point, *scale);
}

static double cosine_of(const tk_context *cx, const tk_point *a, const tk_point *b) {
  double a_scale, b_scale;
  double squares = scaled_squares(a, &a_scale) * scaled_squares(b, &b_scale);
  if (!isfinite(squares))
    return (double)NAN;
  if (squares == 0)
    return 0;
  double product = a_scale == 1 && b_scale == 1 ? sum_pairs(cx, PAIR_PRODUCTS, a, b)
                                                : sum_scaled(PAIR_PRODUCTS, a, a_scale, b, b_scale);
  /* With one root of both, a vector's cosine with itself is exactly 1. */
  double cosine = product / sqrt(squares);
  return cosine > 1 ? 1 : cosine < -1 ? -1 : cosine;
}

double tk_squared_distance(const tk_context *cx, const tk_point *a, const tk_point *b) {
  return sum_pairs(cx, PAIR_SQUARED_DIFFERENCES, a, b);
}

static double distance_of(const tk_context *cx, const tk_point *a, const tk_point *b) {
  double squares = tk_squared_distance(cx, a, b), most = 0, lanes[DISTANCE_LANES] = {0};
  /* The differences of float32 values cannot leave the range when they are squared. */
  if (tk_squares_are_safe(squares) || isnan(squares) || (a->single && b->single))
    return sqrt(squares);
  for (pair_walk walk = {.a = a, .b = b}; walk_pair(&walk);)
    most = fmax(most, fabs(walk.x - walk.y));
  if (most == 0 || isinf(most))
    return most;
  double scale = scale_toward_one(most);
  for (pair_walk walk = {.a = a, .b = b}; walk_pair(&walk);) {
    double difference = (walk.x - walk.y) * scale;
    lanes[walk.index % DISTANCE_LANES] += difference * difference;
  }
  return sqrt(add_score_lanes(lanes)) / scale;
}

double tk_score(const tk_context *cx, tk_metric metric, const tk_point *a, const tk_point *b) {
  if (metric == TK_DOT)
    return sum_pairs(cx, PAIR_PRODUCTS, a, b);
  return metric == TK_COSINE ? cosine_of(cx, a, b) : distance_of(cx, a, b);
}

bool tk_points_overlap(const tk_point *a, const tk_point *b) {
  for (pair_walk walk = {.a = a, .b = b}; walk_pair(&walk);)
    if (walk.shared)
      return true;
  return false;
}

TK_INLINE void add_point_loop(const tk_point *point, double *restrict sums) {
  const void *values = point->values;
  size_t count = point->count;
  if (point->indices)
    for (size_t i = 0; i < count; i++)
      sums[point->indices[i]] += tk_point_value(point, i);
  else if (point->single)
    for (size_t i = 0; i < count; i++)
      sums[i] += tk_real_at(values, i, true);
  else
    for (size_t i = 0; i < count; i++)
      sums[i] += tk_real_at(values, i, false);
}
TK_VECTORIZE(add_point, (const tk_point *point, double *sums), (point, sums))

void tk_point_add_to(const tk_context *cx, const tk_point *point, double *sums) {
  add_point(cx, point, sums);
}

void tk_point_normalize(const tk_point *point, void *values) {
  double scale, length = sqrt(scaled_squares(point, &scale));
  length = length == 0 ? 1 : length;
  if (point->single)
    for (size_t i = 0; i < point->count; i++)
      ((tk_f32 *)values)[i] = (float)(((const tk_f32 *)point->values)[i] * scale / length);
  else
    for (size_t i = 0; i < point->count; i++)
      ((tk_f64 *)values)[i] = ((const tk_f64 *)point->values)[i] * scale / length;
}

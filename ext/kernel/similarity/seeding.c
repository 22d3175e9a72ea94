/* Greedy k-means++, after Arthur and Vassilvitskii. For each centroid a few candidates are drawn,
 * each point with a chance in proportion to its squared distance from the centroids so far, and
 * the one that lowers the sum of those most is taken. */
#include "../base/random.h"
#include "../base/vector.h"
#include "kmeans.h"

enum { MOST_CANDIDATES = 24, SEEDING_TASK_POINTS = 64 };

typedef struct seeding {
  const tk_context *cx;
  tk_kmeans *kmeans;
  uint64_t random;
  size_t count;                     /* There are this many candidates. */
  tk_point exact[MOST_CANDIDATES];  /* They are dense float64. */
  bool has_single[MOST_CANDIDATES]; /* A float32 holds that candidate too. */
  tk_array doubles, singles;        /* They are [count, length]. */
  /* They are [points, count]: the squared distances if that candidate were taken. */
  tk_array trials;
  size_t first; /* The block starts at this point. */
} seeding;

/* A squared distance in float32, which is close enough for a chance and several times as quick.
 * Its lanes are fixed, so every processor gives the same bits. */
TK_INLINE void sum_rough_squares_loop(const tk_f32 *a, const float *b, size_t count, double *sum) {
  tk_f32x8 lanes[TK_ROUGH_LANES / 8] = {{0}};
  size_t at = 0;
  for (; at + TK_ROUGH_LANES <= count; at += TK_ROUGH_LANES) {
#pragma GCC unroll 4
    for (size_t part = 0; part < TK_ROUGH_LANES / 8; part++) {
      tk_f32x8 difference = ((const tk_f32x8 *)(a + at))[part] - ((const tk_f32x8 *)(b + at))[part];
      lanes[part] += difference * difference;
    }
  }
  float rest = tk_add_rough_lanes(lanes);
  for (; at < count; at++)
    rest += (a[at] - b[at]) * (a[at] - b[at]);
  *sum = rest;
}
TK_VECTORIZE(sum_rough_squares, (const tk_f32 *a, const float *b, size_t count, double *sum),
             (a, b, count, sum))

static double squares_from_candidate(const seeding *state, size_t candidate,
                                     const tk_point *point) {
  if (state->has_single[candidate] && point->single && !point->indices) {
    double rough;
    sum_rough_squares(state->cx, point->values,
                      (const float *)state->singles.data + candidate * point->count, point->count,
                      &rough);
    if (rough > 0x1p-80 && isfinite(rough))
      return rough;
  }
  double distance = tk_distance_from_dense(state->cx, &state->exact[candidate], point);
  return distance * distance;
}

static void try_candidates_on_points(void *user, size_t task, int worker) {
  const seeding *state = user;
  const tk_point_block *block = &state->kmeans->block;
  size_t end = tk_min_size((task + 1) * SEEDING_TASK_POINTS, block->count);
  (void)worker;
  for (size_t i = task * SEEDING_TASK_POINTS; i < end; i++) {
    double present = ((const double *)state->kmeans->distances.data)[state->first + i];
    double *trials = (double *)state->trials.data + (state->first + i) * state->count;
    for (size_t candidate = 0; candidate < state->count; candidate++) {
      double squares = squares_from_candidate(state, candidate, &block->points[i]);
      trials[candidate] = squares < present ? squares : present;
    }
  }
}

static tk_status set_candidate(tk_context *cx, seeding *state, size_t candidate, size_t index) {
  size_t length = state->kmeans->length;
  double *row = (double *)state->doubles.data + candidate * length;
  tk_point point;
  TK_TRY(tk_kmeans_fetch(cx, state->kmeans, index, &point, row));
  state->exact[candidate] = (tk_point){row, .count = length, .squares = point.squares};
  state->has_single[candidate] = point.single && !point.indices;
  if (state->has_single[candidate]) {
    TK_TRY(tk_array_resize(cx, &state->singles, state->doubles.size / sizeof *row, sizeof(float)));
    memcpy((float *)state->singles.data + candidate * length, point.values, length * sizeof(float));
  }
  return TK_OK;
}

/* Makes the best candidate the centroid of `cluster`, and gives the new sum of squared distances.
 */
static tk_status take_best_candidate(tk_context *cx, seeding *state, size_t cluster, double *sum) {
  tk_kmeans *kmeans = state->kmeans;
  const tk_point_block *block = &kmeans->block;
  state->first = 0;
  for (uint64_t at = 0; at < tk_tape_size(&kmeans->store.tape); at = block->end) {
    TK_TRY(tk_kmeans_load(cx, kmeans, at));
    size_t usual = (size_t)(block->end - at) / block->count / 16;
    TK_TRY(tk_run_tasks(cx, kmeans->workers, (block->count - 1) / SEEDING_TASK_POINTS + 1,
                        tk_multiply_sizes(SEEDING_TASK_POINTS * state->count, usual),
                        try_candidates_on_points, state));
    state->first += block->count;
  }
  const double *trials = state->trials.data;
  double sums[MOST_CANDIDATES] = {0};
  size_t best = 0;
  for (size_t i = 0; i < state->first; i++)
    for (size_t candidate = 0; candidate < state->count; candidate++)
      sums[candidate] += trials[i * state->count + candidate];
  for (size_t candidate = 1; candidate < state->count; candidate++)
    best = sums[candidate] < sums[best] ? candidate : best;
  for (size_t i = 0; i < state->first; i++)
    ((double *)kmeans->distances.data)[i] = trials[i * state->count + best];
  memcpy((double *)kmeans->values.data + cluster * kmeans->length, state->exact[best].values,
         kmeans->length * sizeof(double));
  *sum = sums[best];
  return TK_OK;
}

/* The last point, if every point is a centroid already. */
static size_t draw_point(seeding *state, double sum) {
  const double *distances = state->kmeans->distances.data;
  double target = tk_random_fraction(&state->random) * sum, passed = distances[0];
  size_t index = 0;
  while (passed <= target && index + 1 < state->kmeans->store.count)
    passed += distances[++index];
  return index;
}

/* 2 + ln(clusters), rounded down, without relying on the last bit of a library's logarithm. */
static size_t count_candidates(size_t clusters) {
  size_t count = 2;
  double power = 2.718281828459045;
  for (; power <= (double)clusters && count < MOST_CANDIDATES; count++)
    power *= 2.718281828459045;
  return count;
}

static tk_status choose_seeds(tk_context *cx, seeding *state) {
  tk_kmeans *kmeans = state->kmeans;
  size_t points = 0, candidates = count_candidates(kmeans->clusters);
  for (uint64_t at = 0; at < tk_tape_size(&kmeans->store.tape); at = kmeans->block.end) {
    TK_TRY(tk_kmeans_load(cx, kmeans, at));
    for (size_t i = 0; i < kmeans->block.count; i++, points++) {
      ((uint64_t *)kmeans->offsets.data)[points] = (uint64_t)kmeans->block.points[i].number;
      ((double *)kmeans->distances.data)[points] = (double)INFINITY;
    }
  }
  TK_TRY(tk_array_resize(cx, &state->doubles, kmeans->length, candidates * sizeof(double)));
  TK_TRY(tk_array_resize(cx, &state->trials, points, candidates * sizeof(double)));
  double sum;
  state->count = 1;
  TK_TRY(
      set_candidate(cx, state, 0, (size_t)(tk_random_fraction(&state->random) * (double)points)));
  TK_TRY(take_best_candidate(cx, state, 0, &sum));
  state->count = candidates;
  for (size_t cluster = 1; cluster < kmeans->clusters; cluster++) {
    for (size_t candidate = 0; candidate < candidates; candidate++)
      TK_TRY(set_candidate(cx, state, candidate, draw_point(state, sum)));
    TK_TRY(take_best_candidate(cx, state, cluster, &sum));
  }
  return TK_OK;
}

tk_status tk_kmeans_seed(tk_context *cx, tk_kmeans *kmeans) {
  seeding state = {cx, kmeans, .random = kmeans->seed};
  tk_status status = choose_seeds(cx, &state);
  tk_array_free(cx, &state.doubles);
  tk_array_free(cx, &state.singles);
  tk_array_free(cx, &state.trials);
  return status;
}

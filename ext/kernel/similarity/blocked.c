/* Many dense queries against many dense rows. The blocked product, in float32, gives each pair an
 * upper bound on its closeness, and only a pair whose bound reaches the query's floor is scored.
 *
 * The product is of *proxies*, the points rounded to float32. For a distance a center is taken
 * off first, so that a large offset costs no precision, and then -d²/2 = x·y - x·x/2 - y·y/2. A
 * cosine is 1 - d²/2 for the points scaled to length 1, and goes the same way.
 *
 * A float32 dot product of n terms, in any order, fused or not, is off by at most about
 * n·2^-24·|x|·|y|. The bound allows twice that, for sixteen more terms, which also covers the
 * rounding of the proxies, of the bound itself and of the exact score. A point too large or too
 * small for this reasoning gets an infinite bound, and so is always scored. */
#include <float.h>

#include "../algebra/product.h"
#include "../base/vector.h"
#include "search.h"

enum {
  LONGEST_BLOCKED = 1 << 20, /* Beyond it the error is no longer about linear in n. */
  PACKED_BYTES = 4 << 20,    /* This much of the rows is packed at once. */
  PACKED_ROWS = 8192,
  BLOCKED_STRIP_BYTES = 192 << 10, /* A task keeps this much of the rows in its cache. */
  BLOCKED_STRIP_ROWS = 256,
  BLOCKED_TASK_BYTES = 144 << 10, /* It keeps this much of the queries there too. */
  BLOCKED_TASK_QUERIES = 96,
  CENTER_SAMPLE = 32
};

/* The bound on a pair is its product, plus the product of its radii, plus both biases. */
typedef struct proxy_error {
  float radius, bias;
} proxy_error;

typedef struct blocked_search {
  const tk_context *cx;
  const tk_search *search;
  tk_metric metric;
  const tk_point *rows;
  size_t row_count, length, strip_rows, task_queries;
  double *center;                 /* It has `length` numbers. */
  float *panels, *radii, *biases; /* These are the rows'. */
  float *proxies;                 /* They are [workers, task_queries, length]. */
} blocked_search;

/* What a point is multiplied by before it is centered; 0 if it can have no proxy. */
static double proxy_scale(tk_metric metric, const tk_point *point) {
  if (metric == TK_COSINE)
    return tk_squares_are_safe(point->squares) ? 1 / sqrt(point->squares) : 0;
  return point->squares <= 0x1p240 ? 1 : 0;
}

TK_INLINE void round_centered_as(const void *values, bool single, size_t length, double scale,
                                 const double *restrict center, float *restrict proxy) {
  for (size_t i = 0; i < length; i++)
    proxy[i] = (float)(tk_real_at(values, i, single) * scale - center[i]);
}

TK_INLINE void round_centered_loop(const tk_point *point, double scale, const double *center,
                                   float *proxy) {
  if (point->single)
    round_centered_as(point->values, true, point->count, scale, center, proxy);
  else
    round_centered_as(point->values, false, point->count, scale, center, proxy);
}
TK_VECTORIZE(round_centered,
             (const tk_point *point, double scale, const double *center, float *proxy),
             (point, scale, center, proxy))

static proxy_error make_proxy(const blocked_search *job, const tk_point *point, float *proxy) {
  double scale = proxy_scale(job->metric, point), error = tk_float32_error(job->length);
  tk_point rounded = {proxy, .count = job->length, .single = true, .squares = (double)INFINITY};
  if (scale > 0) {
    round_centered(job->cx, point, scale, job->center, proxy);
    tk_point_measure(job->cx, &rounded);
  }
  if (rounded.squares > 0x1p100) {
    memset(proxy, 0, job->length * sizeof *proxy);
    return (proxy_error){0, INFINITY};
  }
  /* The least radius covers what underflows. */
  return (proxy_error){(float)(sqrt(error * rounded.squares) + 0x1p-50),
                       job->metric == TK_DOT ? 0 : (float)((error - 1) * rounded.squares / 2)};
}

/* Any center gives right answers. One near the points gives tight bounds. */
static void choose_center(const blocked_search *job) {
  size_t count = job->metric == TK_DOT ? 0 : tk_min_size(job->row_count, CENTER_SAMPLE);
  memset(job->center, 0, job->length * sizeof *job->center);
  for (const tk_point *row = job->rows; row < job->rows + count; row++) {
    double share = proxy_scale(job->metric, row) / (double)count;
    for (size_t i = 0; share > 0 && i < job->length; i++)
      job->center[i] += share * tk_point_value(row, i);
  }
}

static void pack_proxy_panel(void *user, size_t panel, int worker) {
  const blocked_search *job = user;
  float *proxy = job->proxies + (size_t)worker * job->task_queries * job->length;
  float *packed = job->panels + panel * job->length * TK_PANEL_FLOATS;
  for (size_t j = 0, row = panel * TK_PANEL_FLOATS; j < TK_PANEL_FLOATS; j++, row++) {
    /* The last row fills up its panel; nothing looks at those columns. */
    proxy_error error = make_proxy(job, &job->rows[tk_min_size(row, job->row_count - 1)], proxy);
    job->radii[row] = error.radius;
    job->biases[row] = error.bias;
    for (size_t i = 0; i < job->length; i++)
      packed[i * TK_PANEL_FLOATS + j] = proxy[i];
  }
}

/* A query's floor, in the terms of the bounds. */
static float bound_threshold(const blocked_search *job, size_t query) {
  double floor = tk_search_list(job->search, query)->floor;
  if (job->metric == TK_DISTANCE)
    floor = -floor * floor / 2;
  else if (job->metric == TK_COSINE) /* The lengths that it is divided by are rounded too. */
    floor -= 1 + (double)(job->length + 16) * 0x1p-50;
  return floor > FLT_MAX ? FLT_MAX : floor < -FLT_MAX ? -INFINITY : (float)floor;
}

/* Turns a query's products into bounds, and counts those that reach the threshold. */
TK_INLINE void bound_products_loop(float *restrict bounds, size_t count, proxy_error query,
                                   const float *restrict radii, const float *restrict biases,
                                   float threshold, unsigned *passed) {
  unsigned passing = 0;
  for (size_t j = 0; j < count; j++) {
    bounds[j] = bounds[j] + query.radius * radii[j] + biases[j] + query.bias;
    passing += bounds[j] >= threshold;
  }
  *passed = passing;
}
TK_VECTORIZE(bound_products,
             (float *bounds, size_t count, proxy_error query, const float *radii,
              const float *biases, float threshold, unsigned *passed),
             (bounds, count, query, radii, biases, threshold, passed))

static void consider_strip(const blocked_search *job, size_t query, proxy_error error, size_t first,
                           size_t count, float *bounds) {
  float threshold = bound_threshold(job, query);
  unsigned passed;
  bound_products(job->cx, bounds, count, error, job->radii + first, job->biases + first, threshold,
                 &passed);
  if (passed == 0)
    return;
  /* The likeliest row goes first. Where one match is wanted, it usually rules out all the rest. */
  size_t best = 0;
  for (size_t j = 1; j < count; j++)
    best = bounds[j] > bounds[best] ? j : best;
  tk_search_consider(job->cx, job->search, query, &job->rows[first + best]);
  threshold = bound_threshold(job, query);
  for (size_t j = 0; passed > 1 && j < count; j++) {
    if (bounds[j] >= threshold && j != best) {
      tk_search_consider(job->cx, job->search, query, &job->rows[first + j]);
      threshold = bound_threshold(job, query);
    }
  }
}

static void search_task_queries(void *user, size_t task, int worker) {
  const blocked_search *job = user;
  size_t first = task * job->task_queries, length = job->length;
  size_t count = tk_min_size(job->task_queries, job->search->query_count - first);
  float *proxies = job->proxies + (size_t)worker * job->task_queries * length;
  float bounds[TK_TILE_ROWS][BLOCKED_STRIP_ROWS];
  proxy_error errors[BLOCKED_TASK_QUERIES];
  for (size_t i = 0; i < count; i++)
    errors[i] = make_proxy(job, &job->search->queries[first + i], proxies + i * length);
  for (size_t row = 0; row < job->row_count; row += job->strip_rows) {
    size_t rows = tk_min_size(job->strip_rows, job->row_count - row);
    size_t columns = tk_round_up(rows, TK_PANEL_FLOATS);
    tk_product product = {.step = 1,
                          .depth = length,
                          .panels = job->panels + row * length,
                          .panel_count = columns / TK_PANEL_FLOATS,
                          .sums = bounds,
                          .stride = BLOCKED_STRIP_ROWS};
    for (size_t at = 0; at < count; at += TK_TILE_ROWS) {
      for (size_t i = 0; i < TK_TILE_ROWS; i++) {
        product.rows[i] = proxies + tk_min_size(at + i, count - 1) * length;
        memset(bounds[i], 0, columns * sizeof(float));
      }
      tk_product_estimate(job->cx, &product);
      for (size_t i = 0; i < TK_TILE_ROWS && at + i < count; i++)
        consider_strip(job, first + at + i, errors[at + i], row, rows, bounds[i]);
    }
  }
}

bool tk_blocked_search_suits(const tk_context *cx, size_t length) {
  return length > 0 && length <= LONGEST_BLOCKED &&
         length * TK_PANEL_BYTES <= tk_max_size(tk_block_budget(cx), TK_TAPE_BLOCK);
}

/* How many proxies fit `bytes`: a multiple of `least`, up to `most`. */
static size_t proxies_within(size_t bytes, size_t length, size_t least, size_t most) {
  return tk_min_size(tk_max_size(bytes / (length * sizeof(float)) / least, 1) * least, most);
}

tk_status tk_search_blocked(tk_context *cx, tk_search *search, const tk_point *rows,
                            size_t *count) {
  size_t length = rows->count, budget = tk_block_budget(cx);
  size_t workers = (size_t)tk_workers_count(search->workers);
  *count = tk_min_size(*count, proxies_within(tk_min_size(budget, PACKED_BYTES), length,
                                              TK_PANEL_FLOATS, PACKED_ROWS));
  blocked_search job = {cx, search, search->options.metric, rows, *count, .length = length};
  job.strip_rows = proxies_within(BLOCKED_STRIP_BYTES, length, TK_PANEL_FLOATS, BLOCKED_STRIP_ROWS);
  job.task_queries =
      proxies_within(tk_min_size(budget / workers, BLOCKED_TASK_BYTES), length, TK_TILE_ROWS,
                     tk_min_size(search->query_count, BLOCKED_TASK_QUERIES));
  size_t columns = tk_round_up(*count, TK_PANEL_FLOATS);
  void *prepared, *scratch;
  TK_TRY(tk_reserve_aligned(cx, &search->prepared,
                            columns * (length + 2) * sizeof(float) + length * sizeof(double),
                            &prepared));
  TK_TRY(tk_reserve_aligned(cx, &search->scratch,
                            workers * job.task_queries * length * sizeof(float), &scratch));
  job.panels = prepared;
  job.radii = job.panels + columns * length;
  job.biases = job.radii + columns;
  job.center = (void *)(job.biases + columns);
  job.proxies = scratch;
  choose_center(&job);
  TK_TRY(tk_run_tasks(cx, search->workers, columns / TK_PANEL_FLOATS, TK_PANEL_FLOATS * length,
                      pack_proxy_panel, &job));
  return tk_run_tasks(
      cx, search->workers, (search->query_count + job.task_queries - 1) / job.task_queries,
      job.task_queries * (columns + 16) * (length / 32 + 1), search_task_queries, &job);
}

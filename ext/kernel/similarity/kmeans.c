/* Lloyd's iterations. Helpers find each point's centroid, and the caller's thread adds the points
 * up in their order, so the sums do not depend on the threads. */
#include "kmeans.h"

enum { KMEANS_BLOCK_BYTES = 576 << 10, ASSIGNMENT_TASK_POINTS = 32 };

double tk_distance_from_dense(const tk_context *cx, const tk_point *dense, const tk_point *point) {
  double stored = 0, covered = 0;
  if (!point->indices || !tk_squares_are_safe(dense->squares))
    return tk_score(cx, TK_DISTANCE, dense, point);
  for (size_t i = 0; i < point->count; i++) {
    double facing = tk_point_value(dense, (size_t)point->indices[i]);
    double difference = tk_point_value(point, i) - facing;
    stored += difference * difference;
    covered += facing * facing;
  }
  /* The rest of the dense point is found by subtraction, unless that has cancelled its digits. */
  double squares = stored + (dense->squares - covered);
  return squares > dense->squares * 0x1p-16 ? sqrt(squares)
                                            : tk_score(cx, TK_DISTANCE, dense, point);
}

size_t tk_nearest_centroid(const tk_context *cx, const tk_centroids *centroids,
                           const tk_point *point, double *distance) {
  size_t nearest = 0;
  for (size_t i = 0; i < centroids->count; i++) {
    tk_point centroid = tk_centroid_point(centroids, i);
    double away = tk_distance_from_dense(cx, &centroid, point);
    if (i == 0 || away < *distance) {
      nearest = i;
      *distance = away;
    }
  }
  return nearest;
}

tk_status tk_kmeans_load(tk_context *cx, tk_kmeans *kmeans, uint64_t offset) {
  uint64_t usual = tk_tape_size(&kmeans->store.tape) / kmeans->store.count;
  size_t most = tk_max_size((size_t)(KMEANS_BLOCK_BYTES / usual), 96);
  return tk_point_block_load(cx, &kmeans->store, offset,
                             most * (size_t)tk_workers_count(kmeans->workers), &kmeans->block);
}

tk_status tk_kmeans_fetch(tk_context *cx, tk_kmeans *kmeans, size_t index, tk_point *point,
                          double *row) {
  uint64_t link;
  kmeans->reader.at = ((const uint64_t *)kmeans->offsets.data)[index];
  TK_TRY(tk_point_store_read(cx, &kmeans->store, &kmeans->reader, point, &link));
  memset(row, 0, kmeans->length * sizeof *row);
  tk_point_add_to(cx, point, row);
  return tk_tick(cx, kmeans->length);
}

typedef struct lloyd {
  const tk_context *cx;
  tk_kmeans *kmeans;
  tk_search search;
  tk_array centroid_points, sums;
  tk_array labels; /* Each point has its cluster here. */
  tk_array found;  /* So has each point of the block here. */
  double *block_distances;
  bool changed;
  bool perfect; /* Every point lies on its centroid. */
} lloyd;

static tk_status measure_centroids(tk_context *cx, lloyd *state) {
  tk_kmeans *kmeans = state->kmeans;
  tk_point *points = state->centroid_points.data;
  for (size_t i = 0; i < kmeans->clusters; i++) {
    points[i] = tk_centroid_point(&kmeans->centroids, i);
    tk_point_measure(cx, &points[i]);
    ((double *)kmeans->squares.data)[i] = points[i].squares;
  }
  return tk_tick(cx, kmeans->clusters * kmeans->length);
}

static void assign_points_directly(void *user, size_t task, int worker) {
  const lloyd *state = user;
  const tk_point_block *block = &state->kmeans->block;
  size_t end = tk_min_size((task + 1) * ASSIGNMENT_TASK_POINTS, block->count);
  (void)worker;
  for (size_t i = task * ASSIGNMENT_TASK_POINTS; i < end; i++)
    ((uint32_t *)state->found.data)[i] = (uint32_t)tk_nearest_centroid(
        state->cx, &state->kmeans->centroids, &block->points[i], &state->block_distances[i]);
}

/* For dense points both ways give the same answer. */
static tk_status assign_block(tk_context *cx, lloyd *state) {
  const tk_kmeans *kmeans = state->kmeans;
  tk_search *search = &state->search;
  size_t count = kmeans->block.count;
  TK_TRY(tk_array_grow(cx, &state->found, count * sizeof(uint32_t)));
  TK_TRY(tk_search_start(cx, search, kmeans->block.points, count));
  if (search->sparse_queries) {
    size_t steps =
        tk_multiply_sizes(ASSIGNMENT_TASK_POINTS * kmeans->clusters, search->longest_query + 8);
    return tk_run_tasks(cx, kmeans->workers, (count - 1) / ASSIGNMENT_TASK_POINTS + 1, steps,
                        assign_points_directly, state);
  }
  TK_TRY(tk_search_add(cx, search, state->centroid_points.data, kmeans->clusters));
  for (size_t i = 0; i < count; i++) {
    assert(tk_search_list(search, i)->count == 1);
    ((uint32_t *)state->found.data)[i] = (uint32_t)tk_search_matches(search, i)->number;
    state->block_distances[i] = tk_match_score(search, tk_search_matches(search, i));
  }
  return TK_OK;
}

/* Gives each point to its nearest centroid, and sums the clusters. */
static tk_status assign_points(tk_context *cx, lloyd *state) {
  tk_kmeans *kmeans = state->kmeans;
  const tk_point_block *block = &kmeans->block;
  uint64_t *counts = memset(kmeans->counts.data, 0, kmeans->counts.size);
  double *sums = memset(state->sums.data, 0, state->sums.size);
  uint32_t *label = state->labels.data;
  TK_TRY(measure_centroids(cx, state));
  state->block_distances = kmeans->distances.data;
  state->changed = false;
  state->perfect = true;
  kmeans->inertia = 0;
  for (uint64_t at = 0; at < tk_tape_size(&kmeans->store.tape); at = block->end) {
    TK_TRY(tk_kmeans_load(cx, kmeans, at));
    TK_TRY(assign_block(cx, state));
    for (size_t i = 0; i < block->count; i++, label++, state->block_distances++) {
      uint32_t cluster = ((const uint32_t *)state->found.data)[i];
      state->changed |= *label != cluster;
      state->perfect &= *state->block_distances == 0;
      *label = cluster;
      counts[cluster]++;
      tk_point_add_to(cx, &block->points[i], sums + cluster * kmeans->length);
      kmeans->inertia += *state->block_distances *= *state->block_distances;
    }
  }
  return TK_OK;
}

/* An empty cluster starts again at the point that is farthest from its centroid. */
static tk_status restart_cluster(tk_context *cx, tk_kmeans *kmeans, double *centroid) {
  double *distances = kmeans->distances.data;
  size_t farthest = 0, count = (size_t)kmeans->store.count;
  for (size_t i = 1; i < count; i++)
    farthest = distances[i] > distances[farthest] ? i : farthest;
  if (distances[farthest] > 0)
    TK_TRY(tk_kmeans_fetch(cx, kmeans, farthest, &(tk_point){0}, centroid));
  distances[farthest] = 0;
  return tk_tick(cx, count);
}

static tk_status move_centroids(tk_context *cx, const lloyd *state) {
  tk_kmeans *kmeans = state->kmeans;
  for (size_t cluster = 0; cluster < kmeans->clusters; cluster++) {
    double *centroid = (double *)kmeans->values.data + cluster * kmeans->length;
    const double *sum = (const double *)state->sums.data + cluster * kmeans->length;
    uint64_t count = ((const uint64_t *)kmeans->counts.data)[cluster];
    if (count == 0)
      TK_TRY(restart_cluster(cx, kmeans, centroid));
    for (size_t i = 0; count && i < kmeans->length; i++)
      centroid[i] = sum[i] / (double)count;
  }
  return TK_OK;
}

static bool load_cluster_sizes(const void *keys, tk_sort_item *items, size_t count, size_t depth) {
  for (size_t i = 0; depth == 0 && i < count; i++)
    items[i].word = ~((const uint64_t *)keys)[i];
  return depth == 0;
}

static tk_status order_clusters(tk_context *cx, lloyd *state) {
  tk_kmeans *kmeans = state->kmeans;
  size_t clusters = kmeans->clusters, length = kmeans->length;
  TK_TRY(tk_array_grow(cx, &state->found, clusters * 2 * sizeof(tk_sort_item)));
  tk_sort_item *order = state->found.data;
  uint64_t *counts = kmeans->counts.data;
  const double *unordered = memcpy(state->sums.data, kmeans->values.data, kmeans->values.size);
  TK_TRY(tk_sort(cx, order, clusters, load_cluster_sizes, counts));
  for (size_t i = 0; i < clusters; i++) {
    memcpy((double *)kmeans->values.data + i * length, unordered + order[i].position * length,
           length * sizeof(double));
    counts[i] = clusters > 1 ? ~order[i].word : counts[i];
  }
  return measure_centroids(cx, state);
}

static tk_status iterate_lloyd(tk_context *cx, lloyd *state) {
  tk_kmeans *kmeans = state->kmeans;
  size_t clusters = kmeans->clusters, count = tk_size_of_count(kmeans->store.count);
  size_t cells = tk_multiply_sizes(clusters, kmeans->length);
  TK_TRY(tk_array_resize(cx, &kmeans->values, cells, sizeof(double)));
  TK_TRY(tk_array_resize(cx, &kmeans->squares, clusters, sizeof(double)));
  TK_TRY(tk_array_resize(cx, &kmeans->counts, clusters, sizeof(uint64_t)));
  TK_TRY(tk_array_resize(cx, &kmeans->offsets, count, sizeof(uint64_t)));
  TK_TRY(tk_array_resize(cx, &kmeans->distances, count, sizeof(double)));
  kmeans->centroids =
      (tk_centroids){clusters, kmeans->length, kmeans->values.data, kmeans->squares.data};
  TK_TRY(tk_kmeans_seed(cx, kmeans));
  TK_TRY(tk_array_resize(cx, &state->sums, cells, sizeof(double)));
  TK_TRY(tk_array_resize(cx, &state->centroid_points, clusters, sizeof(tk_point)));
  TK_TRY(tk_array_resize(cx, &state->labels, count, sizeof(uint32_t)));
  TK_TRY(assign_points(cx, state));
  state->changed = true;
  /* The mean of equal points may round away from them, and an empty cluster would then take them
   * over in every iteration. So a perfect fit is left as it is. */
  for (int64_t done = 0; done < kmeans->iterations && state->changed && !state->perfect; done++) {
    TK_TRY(move_centroids(cx, state));
    TK_TRY(assign_points(cx, state));
  }
  return order_clusters(cx, state);
}

tk_status tk_kmeans_run(tk_context *cx, tk_kmeans *kmeans) {
  lloyd state = {cx, kmeans, .search = {{TK_DISTANCE, .k = 1}, .workers = kmeans->workers}};
  assert(kmeans->length > 0 && kmeans->clusters > 0 && kmeans->clusters <= kmeans->store.count);
  kmeans->block.count = 0;
  tk_status status = iterate_lloyd(cx, &state);
  tk_search_free(cx, &state.search);
  tk_array_free(cx, &state.centroid_points);
  tk_array_free(cx, &state.sums);
  tk_array_free(cx, &state.labels);
  tk_array_free(cx, &state.found);
  return status;
}

void tk_kmeans_free(tk_context *cx, tk_kmeans *kmeans) {
  tk_tape_free(cx, &kmeans->store.tape);
  tk_array_free(cx, &kmeans->counts);
  tk_array_free(cx, &kmeans->values);
  tk_array_free(cx, &kmeans->squares);
  tk_array_free(cx, &kmeans->offsets);
  tk_array_free(cx, &kmeans->distances);
  tk_point_block_free(cx, &kmeans->block);
  tk_array_free(cx, &kmeans->reader.window);
}

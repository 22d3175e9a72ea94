/* k-means: Lloyd's iterations from a greedy k-means++ start. The result depends only on the points,
 * their order and the seed. */
#ifndef TK_KMEANS_H
#define TK_KMEANS_H

#include "search.h"

/* A view of dense centroids. */
typedef struct tk_centroids {
  size_t count, length;
  const tk_f64 *values;  /* They are [count, length]. */
  const tk_f64 *squares; /* Each has one, as tk_point_measure gives it. */
} tk_centroids;

static inline tk_point tk_centroid_point(const tk_centroids *centroids, size_t number) {
  return (tk_point){centroids->values + number * centroids->length, .count = centroids->length,
                    .squares = centroids->squares[number], .number = (int64_t)number};
}

/* Set the members up to `workers`, zero the rest, and add to the store points of this length, each
 * numbered with the size of the tape before it. There are at least as many as clusters. */
typedef struct tk_kmeans {
  size_t clusters, length;
  uint64_t seed;
  int64_t iterations;
  tk_workers *workers;
  tk_point_store store;

  /* The result, with the largest cluster first. */
  tk_centroids centroids;
  tk_array counts; /* Each is a uint64_t. */
  double inertia;

  tk_array values, squares; /* These are the centroids'. */
  tk_array offsets;         /* Each point is here on the tape. */
  tk_array distances;       /* Each point has its squared distance from its centroid. */
  tk_point_block block;
  tk_tape_reader reader;
} tk_kmeans;

/* kmeans.c */

tk_status tk_kmeans_run(tk_context *cx, tk_kmeans *kmeans);
void tk_kmeans_free(tk_context *cx, tk_kmeans *kmeans);
/* The first of the nearest, and its distance. Safe on a helper thread. */
size_t tk_nearest_centroid(const tk_context *cx, const tk_centroids *centroids,
                           const tk_point *point, double *distance);
/* The distance from a dense point, which for a sparse `point` costs only what that stores. */
double tk_distance_from_dense(const tk_context *cx, const tk_point *dense, const tk_point *point);
/* Loads the points from `offset` on, as many as stay in the cache. */
tk_status tk_kmeans_load(tk_context *cx, tk_kmeans *kmeans, uint64_t offset);
/* Views point number `index` until the next call, and writes it densely to `row`. */
tk_status tk_kmeans_fetch(tk_context *cx, tk_kmeans *kmeans, size_t index, tk_point *point,
                          double *row);

/* seeding.c */

/* Fills `offsets`, and chooses the first `values`. */
tk_status tk_kmeans_seed(tk_context *cx, tk_kmeans *kmeans);

#endif

/* Each block of vectors is centered on its own mean, and then merged as Chan, Golub and LeVeque
 * describe. No sum ever holds an offset, so none can cancel the variance. */
#include <float.h>

#include "../algebra/eigen.h"
#include "../algebra/product.h"
#include "../base/vector.h"
#include "pca.h"
#include "search.h"

enum { SCATTER_BLOCK = 127 };

tk_status tk_scatter_start(tk_context *cx, tk_scatter *scatter, size_t length) {
  /* The sums have whole tiles, and the panels have one row more than the block. */
  size_t stride = tk_add_sizes(length, TK_PANEL_DOUBLES - 1) / TK_PANEL_DOUBLES * TK_PANEL_DOUBLES;
  size_t rows = tk_add_sizes(length, TK_TILE_ROWS + 2 * SCATTER_BLOCK + 4);
  TK_TRY(tk_array_resize(cx, &scatter->memory,
                         tk_add_sizes(tk_multiply_sizes(rows, stride), TK_PANEL_DOUBLES),
                         sizeof(double)));
  scatter->length = length;
  scatter->stride = stride;
  scatter->mean = tk_align_to_panel(scatter->memory.data);
  scatter->shift = scatter->mean + stride;
  scatter->block = scatter->shift + stride;
  scatter->panels = scatter->block + SCATTER_BLOCK * stride;
  scatter->sums = scatter->panels + (SCATTER_BLOCK + 1) * stride;
  return TK_OK;
}

/* Takes the mean off `count` rows, and leaves it in `mean`. It is found as a distance from the
 * first row, so that a constant column becomes exactly 0. */
TK_INLINE void center_block_loop(double *restrict block, size_t count, size_t stride,
                                 double *restrict mean) {
  memset(mean, 0, stride * sizeof *mean);
  for (size_t row = 1; row < count; row++)
    for (size_t i = 0; i < stride; i++)
      mean[i] += block[row * stride + i] - block[i];
  for (size_t i = 0; i < stride; i++)
    mean[i] = block[i] + mean[i] / (double)count;
  for (size_t row = 0; row < count; row++)
    for (size_t i = 0; i < stride; i++)
      block[row * stride + i] -= mean[i];
}
TK_VECTORIZE(center_block, (double *block, size_t count, size_t stride, double *mean),
             (block, count, stride, mean))

/* Takes in `count` vectors whose mean is in `shift`, which becomes the vector whose outer product
 * the sums gain because the two means differ. */
static void merge_scatter_mean(tk_scatter *scatter, uint64_t count) {
  double share = (double)count / ((double)scatter->count + (double)count);
  double weight = sqrt((double)scatter->count * share);
  for (size_t i = 0; i < scatter->length; i++) {
    double difference = scatter->shift[i] - scatter->mean[i];
    scatter->mean[i] += difference * share;
    scatter->shift[i] = difference * weight;
  }
  scatter->count += count;
}

typedef struct scatter_product {
  const tk_context *cx;
  const tk_scatter *scatter;
  size_t depth;
} scatter_product;

/* The panels serve as the left matrix too. The longest rows of the triangle go first. */
static void add_scatter_tile(void *user, size_t task, int worker) {
  const scatter_product *job = user;
  const tk_scatter *scatter = job->scatter;
  size_t first = ((scatter->length - 1) / TK_TILE_ROWS - task) * TK_TILE_ROWS;
  size_t last = tk_min_size(first + TK_TILE_ROWS, scatter->length) - 1;
  tk_product product = {.step = TK_PANEL_DOUBLES,
                        .depth = job->depth,
                        .panels = scatter->panels,
                        .panel_count = last / TK_PANEL_DOUBLES + 1,
                        .sums = scatter->sums + first * scatter->stride,
                        .stride = scatter->stride,
                        .has_exact_terms = !scatter->has_doubles};
  (void)worker;
  for (size_t i = 0; i < TK_TILE_ROWS; i++) {
    size_t column = tk_min_size(first + i, last), lane = column % TK_PANEL_DOUBLES;
    product.rows[i] = scatter->panels + (column - lane) * job->depth + lane;
  }
  tk_product_add(job->cx, &product);
}

/* Rounds to 26 bits, by Veltkamp's splitting. That is finer than the float32 which a deviation came
 * from, and makes the product of two exact. */
TK_INLINE void shorten_deviations_loop(double *restrict values, size_t count) {
  for (size_t i = 0; i < count; i++) {
    double spread = values[i] * (0x1p27 + 1);
    values[i] = spread - (spread - values[i]);
  }
}
TK_VECTORIZE(shorten_deviations, (double *values, size_t count), (values, count))

/* Adds the outer products of the block's first `count` rows, and of the shift. */
static tk_status add_scatter_products(tk_context *cx, tk_scatter *scatter, size_t count,
                                      tk_workers *workers) {
  scatter_product job = {cx, scatter, count + 1};
  for (size_t row = 0; row <= count; row++) {
    double *deviations = row < count ? scatter->block + row * scatter->stride : scatter->shift;
    if (!scatter->has_doubles)
      shorten_deviations(cx, deviations, scatter->length);
    tk_pack_row(deviations, scatter->length, row, job.depth, scatter->panels);
  }
  return tk_run_tasks(cx, workers, (scatter->length + TK_TILE_ROWS - 1) / TK_TILE_ROWS,
                      job.depth * scatter->length / 2, add_scatter_tile, &job);
}

tk_status tk_scatter_settle(tk_context *cx, tk_scatter *scatter, tk_workers *workers) {
  size_t count = scatter->waiting;
  if (count == 0)
    return TK_OK;
  scatter->waiting = 0;
  center_block(cx, scatter->block, count, scatter->stride, scatter->shift);
  merge_scatter_mean(scatter, count);
  return add_scatter_products(cx, scatter, count, workers);
}

tk_status tk_scatter_add(tk_context *cx, tk_scatter *scatter, const tk_point *point,
                         tk_workers *workers) {
  double *row = scatter->block + scatter->waiting++ * scatter->stride;
  assert(!point->indices && point->count == scatter->length);
  scatter->has_doubles |= !point->single;
  memset(row, 0, scatter->stride * sizeof *row);
  tk_point_add_to(cx, point, row);
  return scatter->waiting == SCATTER_BLOCK ? tk_scatter_settle(cx, scatter, workers) : TK_OK;
}

tk_status tk_scatter_merge(tk_context *cx, tk_scatter *scatter, uint64_t count, const tk_f64 *mean,
                           const tk_f64 *triangle) {
  assert(count > 0);
  scatter->has_doubles = true;
  for (size_t i = 0; i < scatter->length; i++) {
    scatter->shift[i] = mean[i];
    for (size_t j = 0; j <= i; j++)
      scatter->sums[i * scatter->stride + j] += *triangle++;
  }
  merge_scatter_mean(scatter, count);
  return add_scatter_products(cx, scatter, 0, NULL);
}

/* Makes the first entry of the greatest magnitude positive. */
static void choose_component_sign(double *component, size_t length) {
  double greatest = 0;
  for (size_t i = 0; i < length; i++)
    greatest = fabs(component[i]) > fabs(greatest) ? component[i] : greatest;
  for (size_t i = 0; i < length; i++)
    component[i] = (greatest < 0 ? -component[i] : component[i]) + 0.0;
}

tk_status tk_scatter_solve(tk_context *cx, tk_scatter *scatter, size_t count) {
  size_t length = scatter->length;
  assert(scatter->count >= 2 && scatter->waiting == 0 && count <= length);
  TK_TRY(tk_array_resize(cx, &scatter->solution, count * (length + 1), sizeof(double)));
  double *variances = scatter->variances = scatter->solution.data;
  scatter->components = variances + count;
  for (size_t i = 0; i < length; i++) {
    double *row = scatter->sums + i * scatter->stride;
    for (size_t j = 0; j <= i; j++) {
      row[j] /= (double)(scatter->count - 1);
      if (!isfinite(row[j]) || !isfinite(scatter->mean[j]))
        return TK_FAIL(cx, "the variance is too large for float64");
    }
  }
  TK_TRY(tk_symmetric_eigen(cx, scatter->sums, length, scatter->stride, count, variances,
                            scatter->components));
  for (size_t i = 0; i < count; i++) {
    choose_component_sign(scatter->components + i * length, length);
    if (variances[i] <= 4 * DBL_EPSILON * variances[0])
      variances[i] = 0;
  }
  return TK_OK;
}

void tk_scatter_free(tk_context *cx, tk_scatter *scatter) {
  tk_array_free(cx, &scatter->memory);
  tk_array_free(cx, &scatter->solution);
}

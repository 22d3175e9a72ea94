/* Principal components: the eigenvectors of the covariance of a stream of dense vectors. */
#ifndef TK_PCA_H
#define TK_PCA_H

#include "../base/workers.h"
#include "points.h"

/* The mean of some vectors, and the sums of the products of their deviations from it. Start it as
 * {0}. Vectors wait in blocks of a fixed number, so the bits depend only on their order. */
typedef struct tk_scatter {
  size_t length, stride;
  uint64_t count; /* It leaves out those that wait. */
  size_t waiting;
  bool has_doubles; /* Not all of them were float32. */
  double *mean;     /* It has `length` numbers. */
  double *sums;     /* They are the lower triangle of [length, stride]. */
  double *block, *panels, *shift;
  double *components, *variances; /* Once it is solved, they are [count, length] and [count]. */
  tk_array memory, solution;
} tk_scatter;

/* Call it once, before any vector. */
tk_status tk_scatter_start(tk_context *cx, tk_scatter *scatter, size_t length);
/* The point is dense, and of that length. */
tk_status tk_scatter_add(tk_context *cx, tk_scatter *scatter, const tk_point *point,
                         tk_workers *workers);
/* Brings `count`, `mean` and `sums` up to date. */
tk_status tk_scatter_settle(tk_context *cx, tk_scatter *scatter, tk_workers *workers);
/* Adds another's `count` vectors, given their mean and their triangle row after row. */
tk_status tk_scatter_merge(tk_context *cx, tk_scatter *scatter, uint64_t count, const tk_f64 *mean,
                           const tk_f64 *triangle);
/* Sets the `count` leading `components` and their `variances`, which are 0 where rounding alone may
 * have made them. The scatter is settled and has at least two vectors, and its sums are used up. */
tk_status tk_scatter_solve(tk_context *cx, tk_scatter *scatter, size_t count);
void tk_scatter_free(tk_context *cx, tk_scatter *scatter);

#endif

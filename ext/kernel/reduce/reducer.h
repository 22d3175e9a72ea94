/* Folding elements into cells, one cell for each group, which dense and sparse reductions share. */
#ifndef TK_REDUCER_H
#define TK_REDUCER_H

#include "../core/core.h"

/* The most bytes that a cell takes. Cells need no alignment. */
enum { TK_REDUCER_CELL_SIZE = 16 };

typedef struct tk_reducer {
  tk_tensor_reduction op;
  tk_dtype dtype; /* The elements have this dtype. */
  size_t cell_size;
  double group_size; /* It is the product of the reduced axes, which can be far past int64. */
} tk_reducer;

/* Elements that go to `width` cells in a row: `depth` of them to each. */
typedef struct tk_reducer_block {
  size_t width, depth;
  size_t stride;           /* The rows are this far apart or, with `runs`, the cells' runs are. */
  bool runs;               /* Each cell's elements are adjacent. Otherwise each row's are. */
  const uint32_t *targets; /* If set, the width is 1 and element i goes to cell targets[i]. */
} tk_reducer_block;

/* reducer.c */

tk_reducer tk_reducer_make(tk_tensor_reduction op, tk_dtype dtype, double group_size);
tk_dtype tk_reducer_result_dtype(const tk_reducer *reducer);
/* Makes them the cells of empty groups. */
void tk_reducer_start(const tk_reducer *reducer, void *cells, size_t count);
tk_status tk_reducer_add(tk_context *cx, const tk_reducer *reducer, void *cells, const void *values,
                         tk_reducer_block block);
/* Writes each cell's result. */
tk_status tk_reducer_finish(tk_context *cx, const tk_reducer *reducer, const void *cells,
                            size_t count, void *results);

/* dense.c and sparse.c. The plan's result has the reducer's result dtype. */

tk_status tk_reduce_dense(tk_context *cx, const tk_tensor *x, const tk_plan *plan,
                          const tk_reducer *reducer, tk_buffer *out);
tk_status tk_reduce_sparse(tk_context *cx, const tk_tensor *x, const tk_plan *plan,
                           const tk_reducer *reducer, tk_buffer *out);

#endif

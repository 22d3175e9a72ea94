/* Folding elements into cells, one cell for each group, which dense and sparse reductions share. */
#ifndef TK_FOLD_H
#define TK_FOLD_H

#include "../core/core.h"

/* The most bytes that a cell takes. Cells need no alignment. */
enum { TK_FOLD_CELL_SIZE = 16 };

typedef struct tk_fold {
  tk_tensor_reduction op;
  tk_dtype dtype; /* of the elements */
  size_t cell_size;
  double group_size; /* the product of the reduced axes, which can be far past int64 */
} tk_fold;

/* Elements that go to `width` cells in a row: `depth` of them to each. */
typedef struct tk_fold_block {
  size_t width, depth;
  size_t stride;           /* between rows; or, with `runs`, between the cells' runs */
  bool runs;               /* each cell's elements are adjacent; else each row's are */
  const uint32_t *targets; /* if set, the width is 1 and element i goes to cell targets[i] */
} tk_fold_block;

/* fold.c */

tk_fold tk_fold_make(tk_tensor_reduction op, tk_dtype dtype, double group_size);
tk_dtype tk_fold_result_dtype(const tk_fold *fold);
/* Makes them the cells of empty groups. */
void tk_fold_start(const tk_fold *fold, void *cells, size_t count);
tk_status tk_fold_add(tk_context *cx, const tk_fold *fold, void *cells, const void *values,
                      tk_fold_block block);
/* Writes each cell's result. */
tk_status tk_fold_finish(tk_context *cx, const tk_fold *fold, const void *cells, size_t count,
                         void *results);

/* dense.c and sparse.c. The plan's result has the fold's result dtype. */

tk_status tk_reduce_dense(tk_context *cx, const tk_tensor *x, const tk_plan *plan,
                          const tk_fold *fold, tk_buffer *out);
tk_status tk_reduce_sparse(tk_context *cx, const tk_tensor *x, const tk_plan *plan,
                           const tk_fold *fold, tk_buffer *out);

#endif

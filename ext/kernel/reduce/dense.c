/* Reduces a dense tensor in one pass and no working memory: a tile of neighbouring groups at a
 * time, whose cells stay in the nearest cache. */
#include "reducer.h"

enum { DENSE_TILE_BYTES = 16384 };

/* Nested loops over the operand, the innermost first. There is always one. */
typedef struct {
  int count;
  size_t size[TK_MAX_RANK], stride[TK_MAX_RANK];
} dense_loops;

/* Axes of size 1 need no loop, and adjacent axes share one. */
static dense_loops make_dense_loops(const tk_tensor *x, const tk_axes *axes) {
  dense_loops loops = {.count = 1, .size = {1}};
  for (int i = axes->count - 1; i >= 0; i--) {
    size_t size = (size_t)x->shape[axes->axis[i]], stride = 1;
    for (int later = axes->axis[i] + 1; later < x->rank; later++)
      stride *= (size_t)x->shape[later];
    int last = loops.count - 1;
    if (size == 1 || loops.size[last] * loops.stride[last] == stride) {
      loops.size[last] *= size;
      continue;
    }
    if (loops.size[last] > 1)
      last = loops.count++;
    loops.size[last] = size;
    loops.stride[last] = stride;
  }
  return loops;
}

/* Steps all but the innermost loop, which `positions` counts. False after their last turn. */
static bool step_dense_loops(const dense_loops *loops, size_t *positions, size_t *offset) {
  for (int i = 1; i < loops->count; i++) {
    *offset += loops->stride[i];
    if (++positions[i] < loops->size[i])
      return true;
    *offset -= loops->size[i] * loops->stride[i];
    positions[i] = 0;
  }
  return false;
}

/* Folds the `width` groups that start at element `offset`, and lie `stride` apart. */
static tk_status fold_dense_tile(tk_context *cx, const tk_tensor *x, const tk_reducer *reducer,
                                 const dense_loops *reduced, size_t offset, size_t stride,
                                 size_t width, void *cells) {
  tk_reducer_block block = {.width = width, .depth = reduced->size[0]};
  block.runs = reduced->stride[0] == 1;
  block.stride = block.runs ? stride : reduced->stride[0];
  size_t positions[TK_MAX_RANK] = {0};
  do {
    const char *values = (const char *)x->values + offset * tk_dtype_size(x->dtype);
    TK_TRY(tk_reducer_add(cx, reducer, cells, values, block));
  } while (step_dense_loops(reduced, positions, &offset));
  return TK_OK;
}

tk_status tk_reduce_dense(tk_context *cx, const tk_tensor *x, const tk_plan *plan,
                          const tk_reducer *reducer, tk_buffer *out) {
  tk_slots slots;
  TK_TRY(tk_tensor_allocate(cx, &plan->result, out, &slots));
  dense_loops groups = {.count = 1, .size = {slots.count}}, reduced = {0};
  if (x->count > 0) {
    groups = make_dense_loops(x, &plan->group);
    reduced = make_dense_loops(x, &plan->reduced);
  }
  _Alignas(32) char cells[DENSE_TILE_BYTES];
  char *results = slots.values;
  size_t tile = sizeof cells / reducer->cell_size, positions[TK_MAX_RANK] = {0}, offset = 0;
  do {
    for (size_t start = 0; start < groups.size[0]; start += tile) {
      size_t width = tk_min_size(groups.size[0] - start, tile), stride = groups.stride[0];
      tk_reducer_start(reducer, cells, width);
      if (x->count > 0)
        TK_TRY(fold_dense_tile(cx, x, reducer, &reduced, offset + start * stride, stride, width,
                               cells));
      TK_TRY(tk_reducer_finish(cx, reducer, cells, width, results));
      results += width * tk_dtype_size(plan->result.dtype);
    }
  } while (step_dense_loops(&groups, positions, &offset));
  return TK_OK;
}

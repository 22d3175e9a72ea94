/* A box of integer coordinates, whose points are numbered in row-major order. Where the groups of a
 * reduction fill much of a box, each has its accumulator at its number in a flat array: there is
 * nothing to hash, and nothing to sort afterwards. */
#ifndef TK_BOX_H
#define TK_BOX_H

#include "basics.h"

typedef struct tk_box {
  int rank;
  int64_t least[TK_MAX_RANK];
  uint64_t extent[TK_MAX_RANK];
} tk_box;

/* How many points it has, saturated. */
static inline size_t tk_box_size(const tk_box *box) {
  size_t size = 1;
  for (int axis = 0; axis < box->rank; axis++)
    size = tk_multiply_sizes(size,
                             box->extent[axis] < SIZE_MAX ? (size_t)box->extent[axis] : SIZE_MAX);
  return size;
}

/* Numbers `count` points, of which point i has axes[a][i * stride] on axis a. Stops at the first
 * that is outside, and gives how many came before it. The box has under 2^32 points. */
TK_INLINE size_t tk_box_number_points(const tk_box *box, const tk_i64 *const *axes, size_t stride,
                                      size_t count, uint32_t *restrict numbers) {
  assert(box->rank >= 0 && tk_box_size(box) <= UINT32_MAX);
  if (box->rank == 0)
    memset(numbers, 0, count * sizeof *numbers);
  for (int axis = 0; axis < box->rank; axis++) {
    const tk_i64 *coordinates = axes[axis];
    uint64_t least = (uint64_t)box->least[axis], extent = box->extent[axis];
    size_t i = 0;
    for (uint64_t offset;
         i < count && (offset = (uint64_t)coordinates[i * stride] - least) < extent; i++)
      numbers[i] = (axis ? numbers[i] * (uint32_t)extent : 0) + (uint32_t)offset;
    count = i;
  }
  return count;
}

/* Moves to the point with the next number. The first point is box->least. */
TK_INLINE void tk_box_next_point(const tk_box *box, int64_t *point) {
  for (int axis = box->rank - 1; axis >= 0; axis--) {
    if ((uint64_t)(++point[axis] - box->least[axis]) < box->extent[axis])
      return;
    point[axis] = box->least[axis];
  }
}

#endif

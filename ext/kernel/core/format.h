/* The stored bytes of a tensor: measuring a shape, and making room for a new tensor. */
#ifndef TK_FORMAT_H
#define TK_FORMAT_H

#include "../base/basics.h"

/* The product of the shape, saturated; 0 if any axis is empty. */
size_t tk_shape_product(const tk_tensor *x);
bool tk_same_shape(const tk_tensor *a, const tk_tensor *b);

/* String `position` of those that lie one after another in `bytes`, up to their `ends`. */
static inline tk_text tk_stored_string(const tk_u32 *ends, const char *bytes, size_t position) {
  size_t start = position ? ends[position - 1] : 0;
  return (tk_text){bytes + start, ends[position] - start};
}

/* Where the elements of a new tensor go. */
typedef struct tk_slots {
  size_t count;
  int64_t *indices;
  void *values; /* They are aligned. */
} tk_slots;

/* Writes the header and axes of `form`, and leaves its elements for the caller to fill. The count
 * is form->count if it is sparse, else the shape's. Text goes after the slots, by tk_buffer_append.
 * Every stored NaN must be the same NaN: call tk_unify_nans on floats that may hold one. */
tk_status tk_tensor_allocate(tk_context *cx, const tk_tensor *form, tk_buffer *out,
                             tk_slots *slots);
/* Copies `count` elements, giving each NaN the one bit pattern. `to` may equal `from`. */
void tk_unify_nans(const tk_context *cx, tk_dtype dtype, void *to, const void *from, size_t count);

/* Steps to the next position of `form` in row-major order. */
static inline void tk_next_coordinates(const tk_tensor *form, int64_t *coordinates) {
  for (int axis = form->rank - 1; axis >= 0 && ++coordinates[axis] == form->shape[axis]; axis--)
    coordinates[axis] = 0;
}

/* Do these bytes claim to be a tensor with named axes? It reads only their header. */
bool tk_is_named_tensor(tk_text bytes);

#endif

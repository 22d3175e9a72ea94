/* Sorts the entries of a sparse tensor by their coordinates. */
#include "core.h"

/* Coordinates packed into as few words as their axes' sizes allow. */
typedef struct packed_coordinates {
  const tk_tensor *x;
  const tk_axes *by;
  int bits[TK_MAX_RANK];
  int word_starts[TK_MAX_RANK + 1]; /* These are positions in `by`. */
  size_t words;
} packed_coordinates;

static bool load_coordinate_word(const void *keys, tk_sort_item *items, size_t count,
                                 size_t depth) {
  const packed_coordinates *packed = keys;
  if (depth >= packed->words)
    return false;
  for (size_t i = 0; i < count; i++) {
    const tk_i64 *entry = packed->x->indices + items[i].position * (size_t)packed->x->rank;
    uint64_t word = 0;
    for (int at = packed->word_starts[depth]; at < packed->word_starts[depth + 1]; at++)
      word = word << packed->bits[at] | (uint64_t)entry[packed->by->axis[at]];
    items[i].word = word;
  }
  return true;
}

tk_status tk_sort_entries(tk_context *cx, const tk_tensor *x, const tk_axes *by, tk_array *order) {
  packed_coordinates packed = {.x = x, .by = by};
  int free_bits = -1;
  for (int at = 0; at < by->count; at++) {
    assert(by->axis[at] < x->rank);
    int64_t size = x->shape[by->axis[at]];
    packed.bits[at] = size > 1 ? 64 - __builtin_clzll((uint64_t)size - 1) : 0;
    if (packed.bits[at] > free_bits) {
      packed.word_starts[packed.words++] = at;
      free_bits = 64;
    }
    free_bits -= packed.bits[at];
  }
  packed.word_starts[packed.words] = by->count;
  TK_TRY(tk_array_reserve(cx, order, tk_multiply_sizes(x->count, 2 * sizeof(tk_sort_item))));
  order->size = x->count * sizeof(tk_sort_item);
  return tk_sort(cx, order->data, x->count, load_coordinate_word, &packed);
}

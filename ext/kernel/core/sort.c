/* The kernel's one sort: stable, by radix, most significant bits first. Keys come a 64-bit word at
 * a time, so its cost follows the bits that tell them apart, and no order of input is slow. */
#include "core.h"

enum { INSERTION_SORT_MOST = 24, DIGIT_BITS = 8 };

typedef struct radix_sort {
  tk_context *cx;
  tk_word_loader load;
  const void *keys;
} radix_sort;

/* Leaves `items` sorted at `to`, which may be `items`. */
static void insertion_sort(const tk_sort_item *items, tk_sort_item *to, size_t count) {
  for (size_t i = 0; i < count; i++) {
    tk_sort_item item = items[i];
    size_t at = i;
    for (; at > 0 && to[at - 1].word > item.word; at--)
      to[at] = to[at - 1];
    to[at] = item;
  }
}

/* The bits in which the words differ; 0 if they are in order already. */
static uint64_t unsorted_bits(const tk_sort_item *items, size_t count) {
  uint64_t bits = 0;
  bool sorted = true;
  for (size_t i = 1; i < count; i++) {
    bits |= items[i].word ^ items[0].word;
    sorted &= items[i - 1].word <= items[i].word;
  }
  return sorted ? 0 : bits;
}

/* Sorts `items` by word, passing them to and from `other`. They end at `home`, one of the two. */
static tk_status sort_by_word(tk_context *cx, tk_sort_item *items, tk_sort_item *other,
                              tk_sort_item *home, size_t count) {
  uint64_t bits = count > INSERTION_SORT_MOST ? unsorted_bits(items, count) : 0;
  if (bits == 0) {
    insertion_sort(items, home, count);
    return TK_OK;
  }
  TK_TRY(tk_tick(cx, 4 * count));
  /* A small range takes a narrow digit, or most of its buckets would be empty. */
  int width = (int)tk_min_size(DIGIT_BITS, (size_t)(62 - __builtin_clzll(count)));
  int top = 64 - __builtin_clzll(bits);
  int shift = top > width ? top - width : 0;
  size_t mask = ((size_t)1 << width) - 1;
  uint32_t starts[(1 << DIGIT_BITS) + 1];
  memset(starts, 0, (mask + 2) * sizeof starts[0]);
  for (size_t i = 0; i < count; i++)
    starts[(items[i].word >> shift & mask) + 1]++;
  for (size_t digit = 1; digit <= mask; digit++)
    starts[digit] += starts[digit - 1];
  for (size_t i = 0; i < count; i++)
    other[starts[items[i].word >> shift & mask]++] = items[i];
  /* Each start has now moved to its bucket's end. */
  for (size_t digit = 0, start = 0; digit <= mask; start = starts[digit++])
    if (starts[digit] > start)
      TK_TRY(sort_by_word(cx, other + start, items + start, home + start, starts[digit] - start));
  return TK_OK;
}

static tk_status sort_from_depth(const radix_sort *sort, tk_sort_item *items, tk_sort_item *scratch,
                                 size_t count, size_t depth) {
  while (count > 1 && sort->load(sort->keys, items, count, depth++)) {
    TK_TRY(tk_tick(sort->cx, 4 * count));
    TK_TRY(sort_by_word(sort->cx, items, scratch, items, count));
    /* A tie of more than half is left to this loop, which keeps the recursion shallow. */
    size_t large_start = 0;
    size_t large_count = 0;
    for (size_t start = 0, end = 0; start < count; start = end) {
      while (end < count && items[end].word == items[start].word)
        end++;
      if (end - start > count / 2) {
        large_start = start;
        large_count = end - start;
      } else if (end - start > 1) {
        TK_TRY(sort_from_depth(sort, items + start, scratch, end - start, depth));
      }
    }
    items += large_start;
    count = large_count;
  }
  return TK_OK;
}

tk_status tk_sort(tk_context *cx, tk_sort_item *items, size_t count, tk_word_loader load,
                  const void *keys) {
  for (size_t i = 0; i < count; i++)
    items[i].position = (uint32_t)i;
  return sort_from_depth(&(radix_sort){cx, load, keys}, items, items + count, count, 0);
}

/* Coordinates packed into as few words as their axes' sizes allow. */
typedef struct packed_coordinates {
  const tk_tensor *x;
  const tk_axes *by;
  int bits[TK_MAX_RANK];
  int word_starts[TK_MAX_RANK + 1]; /* positions in `by` */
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

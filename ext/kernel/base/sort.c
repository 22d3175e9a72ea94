/* The kernel's one sort: stable, by radix, most significant bits first. Keys come a 64-bit word at
 * a time, so its cost follows the bits that tell them apart, and no order of input is slow. */
#include "sort.h"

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
  TK_TRY(tk_tick_unless_task(cx, 4 * count));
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
    TK_TRY(tk_tick_unless_task(sort->cx, 4 * count));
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
  assert(count <= UINT32_MAX);
  for (size_t i = 0; i < count; i++)
    items[i].position = (uint32_t)i;
  return sort_from_depth(&(radix_sort){cx, load, keys}, items, items + count, count, 0);
}

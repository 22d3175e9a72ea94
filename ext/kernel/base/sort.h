/* The kernel's one sort. */
#ifndef TK_SORT_H
#define TK_SORT_H

#include "basics.h"

typedef struct __attribute__((packed, aligned(4))) tk_sort_item {
  uint64_t word;
  uint32_t position;
} tk_sort_item;

/* Sets each item's word to word number `depth` of the key at its position. False if these keys,
 * which are equal so far, have no such word. */
typedef bool (*tk_word_loader)(const void *keys, tk_sort_item *items, size_t count, size_t depth);

/* A stable radix sort of positions 0 to count - 1 by keys of any length. `items` has room for
 * 2 * count; the order is left in the first half. Sorted input costs one pass. A task passes
 * no context. */
tk_status tk_sort(tk_context *cx, tk_sort_item *items, size_t count, tk_word_loader load,
                  const void *keys);

#endif

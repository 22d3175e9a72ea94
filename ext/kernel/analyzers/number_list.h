/* All the numbers of some rows, in 8 bytes of working memory each, for exact quantiles. */
#ifndef TK_NUMBER_LIST_H
#define TK_NUMBER_LIST_H

#include "../base/memory.h"

/* Start it as {0}, and free its array. */
typedef struct tk_number_list {
  tk_array ordinals; /* These int64_t are integers, or once `real` the ordinals of reals. */
  bool real;
} tk_number_list;

/* Adds the stored elements of a numeric tensor, except NaN. */
tk_status tk_number_list_add(tk_context *cx, tk_number_list *numbers, const tk_tensor *row);

static inline size_t tk_number_list_count(const tk_number_list *numbers) {
  return numbers->ordinals.size / sizeof(int64_t);
}

/* It is an INTEGER if every number is one. */
static inline tk_value tk_number_list_at(const tk_number_list *numbers, size_t position) {
  int64_t ordinal = ((const int64_t *)numbers->ordinals.data)[position];
  return numbers->real ? tk_real(tk_ordinal_real(ordinal)) : tk_integer(ordinal);
}

#endif

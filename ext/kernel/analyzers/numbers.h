/* All the numbers of some rows, in 8 bytes of working memory each, for exact quantiles. */
#ifndef TK_NUMBERS_H
#define TK_NUMBERS_H

#include "../base/memory.h"

/* Start it as {0}, and free its array. */
typedef struct tk_numbers {
  tk_array ordinals; /* These int64_t are integers, or once `real` the ordinals of reals. */
  bool real;
} tk_numbers;

/* Adds the stored elements of a numeric tensor, except NaN. */
tk_status tk_numbers_add(tk_context *cx, tk_numbers *numbers, const tk_tensor *row);

static inline size_t tk_numbers_count(const tk_numbers *numbers) {
  return numbers->ordinals.size / sizeof(int64_t);
}

/* It is an INTEGER if every number is one. */
static inline tk_value tk_numbers_at(const tk_numbers *numbers, size_t position) {
  int64_t ordinal = ((const int64_t *)numbers->ordinals.data)[position];
  return numbers->real ? tk_real(tk_ordinal_real(ordinal)) : tk_integer(ordinal);
}

#endif

/* Puts the wanted ones among some integers where sorting would, with none greater before them and
 * none less after them. A rank is a position in sorted order, counted from 0. */
#ifndef TK_SELECTION_H
#define TK_SELECTION_H

#include "../base/basics.h"

/* This is floor(i * count / buckets), without overflow. */
static inline int64_t tk_boundary_rank(int64_t count, int64_t buckets, int64_t i) {
  return count / buckets * i + count % buckets * i / buckets;
}

/* Selects the ranks of boundaries 1 to buckets - 1. */
tk_status tk_select_boundaries(tk_context *cx, int64_t *values, size_t count, int64_t buckets);
/* It sorts `ranks` too. */
tk_status tk_select_ranks(tk_context *cx, int64_t *values, size_t count, int64_t *ranks,
                          size_t rank_count);

#endif

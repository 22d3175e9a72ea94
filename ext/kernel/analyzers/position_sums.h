/* An exact sum for each of many positions, in a few doubles each where a tk_exact takes a kilobyte.
 *
 * A sum is spread over layers. A term is added to the first layer, what that addition rounds away
 * is added to the second, and so on until nothing is left. Each layer is an array over all the
 * positions, so the additions run in vector lanes, and it exists only once some position needs it.
 * Common data needs one to three. */
#ifndef TK_POSITION_SUMS_H
#define TK_POSITION_SUMS_H

#include "../base/exact.h"
#include "segment.h"

/* Up to TK_SEGMENT distinct positions: those of `list`, or if that is NULL, those from `start` on.
 */
typedef struct tk_span {
  size_t start, count;
  const uint32_t *list;
  size_t positions; /* how many there are in all, so far */
} tk_span;

static inline size_t tk_span_position(const tk_span *span, size_t i) {
  return span->list ? span->list[i] : span->start + i;
}

/* Start it as {0}. */
typedef struct tk_position_sums {
  tk_array layers; /* of tk_arrays of doubles; a position past the end of one has 0 there */
} tk_position_sums;

static inline bool tk_position_sums_unused(const tk_position_sums *sums) {
  return sums->layers.size == 0;
}

/* Adds one term to each position of the span, and leaves `terms` as zeros. The terms are below
 * 2^900, so that no sum of them overflows. */
tk_status tk_position_sums_add(tk_context *cx, tk_position_sums *sums, const tk_span *span,
                               double *terms);
/* Adds the sums at the positions `from` of `other` to those at the positions `to`. */
tk_status tk_position_sums_merge(tk_context *cx, tk_position_sums *sums, const tk_span *to,
                                 const tk_position_sums *other, const tk_span *from);
/* Adds one position's sum, times 2^exponent, to `total`. */
void tk_position_sums_collect(const tk_position_sums *sums, size_t position, int exponent,
                              tk_exact *total);
/* The double nearest to one position's sum. False if that takes tk_position_sums_collect. */
bool tk_position_sums_round(const tk_position_sums *sums, size_t position, double *sum);
void tk_position_sums_free(tk_context *cx, tk_position_sums *sums);

#endif

/* What the shape operations share: copying elements, gathering them, and telling values apart. */
#ifndef TK_MOVES_H
#define TK_MOVES_H

#include "../core/core.h"
#include "../keys/keys.h"

/* copier.c */

/* Fills a new tensor, in order, with elements of others. Text makes the buffer move, so the copier
 * keeps offsets into it. */
typedef struct tk_copier {
  tk_tensor form; /* Its count is of the elements so far. */
  tk_buffer *out;
  size_t indices_at, values_at, text_at;
} tk_copier;

/* As tk_tensor_allocate. */
tk_status tk_copier_start(tk_context *cx, const tk_tensor *form, tk_buffer *out, tk_copier *copier);
/* Adds `count` stored elements of `x`, `step` apart. With a step of 1 the dtype may widen. */
tk_status tk_copier_add(tk_context *cx, tk_copier *copier, const tk_tensor *x, size_t start,
                        size_t step, size_t count);
/* Adds one stored element of `x` to a sparse tensor, at `coordinates`. */
tk_status tk_copier_add_entry(tk_context *cx, tk_copier *copier, const tk_tensor *x,
                              size_t position, const tk_i64 *coordinates);
/* Sparse entries may have come in any order that a stable sort on the first `unsorted_axes` axes
 * puts right. */
tk_status tk_copier_finish(tk_context *cx, tk_copier *copier, int unsorted_axes);

/* gather.c */

/* The positions that are kept of one axis: `count` from `start` on, or those of a list. */
typedef struct tk_pick {
  int64_t start, count;
  const int64_t *list;
} tk_pick;

typedef struct tk_gather {
  tk_pick picks[TK_MAX_RANK]; /* Each axis of the operand has one, and at most one has a list. */
  tk_axes kept; /* These are the result's axes. Each of the others has one position picked. */
} tk_gather;

/* The gather that changes nothing. */
void tk_gather_init(tk_gather *gather, const tk_tensor *x);
tk_status tk_gather_run(tk_context *cx, const tk_gather *gather, const tk_tensor *x,
                        tk_buffer *out);

/* distinct.c */

/* Numbers values from 0 as they first appear. Start it as {0}. */
typedef struct tk_numbering {
  tk_keys keys;
  tk_key_batch batch;
} tk_numbering;

/* The numbers of at most TK_BATCH_KEYS values, none of them NaN. */
tk_status tk_number_values(tk_context *cx, tk_numbering *numbering, const tk_value *values,
                           size_t count, size_t *numbers);
/* Starts a numbering with the labels of `axis`, so that each one's number is its position. Fails if
 * one is repeated. */
tk_status tk_number_labels(tk_context *cx, tk_numbering *numbering, const tk_tensor *x, int axis);
void tk_numbering_free(tk_context *cx, tk_numbering *numbering);
/* Fails if `axis` has a label twice. */
tk_status tk_check_distinct_labels(tk_context *cx, const tk_tensor *x, int axis);

/* names.c */

static inline bool tk_axis_has_labels(const tk_tensor *x, int axis) {
  return x->named && x->axes[axis].labels.bytes;
}

/* select.c */

/* Makes *x a view of its transpose, which goes to `storage` unless it is *x already. */
tk_status tk_transpose_view(tk_context *cx, tk_tensor *x, const tk_axes *order, tk_buffer *storage);

#endif

/* The entries of a sparse tensor: checking their coordinates, and putting them in order. */
#ifndef TK_ENTRIES_H
#define TK_ENTRIES_H

#include "../base/memory.h"
#include "../base/sort.h"

/* Fails unless `coordinate` is within `axis` of `form`. */
tk_status tk_check_coordinate(tk_context *cx, const tk_tensor *form, int axis, int64_t coordinate);
/* An integer, a whole REAL or text that spells one, within `axis` of `form`. */
tk_status tk_read_coordinate(tk_context *cx, const tk_tensor *form, int axis, tk_value value,
                             int64_t *coordinate);
/* A sparse tensor from `entries`, whose indices are unchecked, in any order and may repeat: repeats
 * are summed (bools are or-ed; text is an error). At rank 0 the result is dense. */
tk_status tk_assemble_sparse(tk_context *cx, const tk_tensor *entries, tk_buffer *out);

typedef struct tk_assembly {
  bool skips_nan;
  bool holds_value; /* It means what it does in a tk_array. */
} tk_assembly;

/* The same from indices [n, rank], values [n] and the rank and shape of `form`. */
tk_status tk_assemble_sparse_parts(tk_context *cx, const tk_tensor *indices,
                                   const tk_tensor *values, const tk_tensor *form, tk_assembly how,
                                   tk_buffer *out);

/* Orders the entries of sparse `x` by their coordinates on `by`, stably. `order` then holds
 * x->count tk_sort_items; only their positions mean anything. */
tk_status tk_sort_entries(tk_context *cx, const tk_tensor *x, const tk_axes *by, tk_array *order);

#endif

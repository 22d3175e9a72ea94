/* Naming a tensor's axes, and picking, reordering and joining its elements.
 *
 * Unless a function says otherwise it takes any dtype and either layout, and keeps both, with the
 * names and labels of the axes that remain. An `axis` is within the rank, as tk_option_axis gives
 * it. A negative position counts from the end. */
#ifndef TKERNEL_ARRANGE_H
#define TKERNEL_ARRANGE_H

#include "tensor.h"

/* `json` has a name or {"name": [labels]} for each axis; "[]" removes them. */
TK_API tk_status tk_tensor_set_axes(tk_context *cx, const tk_tensor *x, tk_text json,
                                    tk_buffer *out);
/* Gives the JSON that tk_tensor_set_axes reads. */
TK_API tk_status tk_json_append_axes(tk_context *cx, tk_buffer *out, const tk_tensor *x);
TK_API tk_status tk_tensor_rename(tk_context *cx, const tk_tensor *x, int axis, tk_text name,
                                  tk_buffer *out);

/* Drops the first `count` axes, each at its position. */
TK_API tk_status tk_tensor_at(tk_context *cx, const tk_tensor *x, const tk_value *positions,
                              int count, tk_buffer *out);
/* Drops `axis` at a label, or at a position if it has no labels. */
TK_API tk_status tk_tensor_select(tk_context *cx, const tk_tensor *x, int axis, tk_value label,
                                  tk_buffer *out);
/* Keeps `axis` at a list of them (see tk_list_each). Positions may repeat; labels may not. */
TK_API tk_status tk_tensor_take(tk_context *cx, const tk_tensor *x, int axis, tk_value labels,
                                tk_buffer *out);
/* Keeps the first axis where `keep`, a numeric vector of its size, is not zero. */
TK_API tk_status tk_tensor_mask(tk_context *cx, const tk_tensor *x, const tk_tensor *keep,
                                tk_buffer *out);
/* Keeps the positions from `start` up to `stop`, both clamped to the axis. */
TK_API tk_status tk_tensor_slice(tk_context *cx, const tk_tensor *x, int axis, int64_t start,
                                 int64_t stop, tk_buffer *out);
/* `order` must list every axis; NULL reverses them. */
TK_API tk_status tk_tensor_transpose(tk_context *cx, const tk_tensor *x, const tk_axes *order,
                                     tk_buffer *out);

/* `x` is dense. `shape` is a list in which one size may be -1. The result has no names. */
TK_API tk_status tk_tensor_reshape(tk_context *cx, const tk_tensor *x, tk_value shape,
                                   tk_buffer *out);
/* Joins one or more parts along `axis` of the first, matching named axes by name. Dtypes are
 * promoted, and the result is sparse if any part is. */
TK_API tk_status tk_tensor_concat(tk_context *cx, const tk_tensor *parts, size_t count, int axis,
                                  tk_buffer *out);
/* The operands are numeric, of rank 1 or 2; named ones contract the one name that they share. `b`
 * may be sparse only if `a` is, and the result has the layout of `b`. */
TK_API tk_status tk_tensor_matmul(tk_context *cx, const tk_tensor *a, const tk_tensor *b,
                                  tk_buffer *out);
/* Of dense `x`, writes a vector of each element's first occurrence; all NaNs are one element. */
TK_API tk_status tk_tensor_unique(tk_context *cx, const tk_tensor *x, tk_buffer *out);
/* Writes numeric `x` with `value`, of rank 0, in place of each NaN. */
TK_API tk_status tk_tensor_fill(tk_context *cx, const tk_tensor *x, const tk_tensor *value,
                                tk_buffer *out);

/* These two take numbers, and give dense int64 positions. A tie goes to the first position. */

/* Finds where the greatest or the least element is along `axis`, or with an `axis` of -1, among all
 * in row-major order. A NaN beats any number, and an absent entry is zero. */
TK_API tk_status tk_tensor_arg_extreme(tk_context *cx, const tk_tensor *x, bool greatest, int axis,
                                       tk_buffer *out);
/* Finds where the `k` (0 or more) greatest are along the last axis, greatest first and NaN last. A
 * sparse `x` must be a vector, and only its stored entries count. */
TK_API tk_status tk_tensor_topk(tk_context *cx, const tk_tensor *x, int64_t k, tk_buffer *out);

#endif

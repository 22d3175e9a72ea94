/* How the analyzers take a row: a segment of elements at a time, widened to 64 bits, so that one
 * loop serves every dtype and its data stays in the nearest cache. */
#ifndef TK_SEGMENT_H
#define TK_SEGMENT_H

#include "../core/core.h"

enum { TK_SEGMENT = 256 };

typedef union tk_segment {
  _Alignas(32) double reals[TK_SEGMENT];
  int64_t integers[TK_SEGMENT];
} tk_segment;

/* Among `count` float32 or float64 elements. */
bool tk_has_nan(const tk_context *cx, tk_dtype dtype, const void *values, size_t count);
/* Copies the values that are not NaN, and gives their number. `to` may equal `from`. */
size_t tk_drop_nans(tk_f64 *to, const tk_f64 *from, size_t count);

/* Reads `count` elements as doubles, NaNs too. residues[i] is what an int64 lost in rounding. */
void tk_read_with_residues(const tk_context *cx, const tk_tensor *row, size_t start, size_t count,
                           double *values, double *residues);

/* Reads up to TK_SEGMENT elements from `start` on: as integers, or as the ordinals of reals, with
 * one for both zeros. It leaves out the NaNs, and *count is how many remain. It ticks. */
tk_status tk_segment_read_ordinals(tk_context *cx, const tk_tensor *row, size_t start, bool real,
                                   tk_segment *segment, size_t *count);

#endif

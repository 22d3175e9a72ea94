/* How the analyzers take a row: a slab of elements at a time, widened to 64 bits, so that one loop
 * serves every dtype and its data stays in the nearest cache. */
#ifndef TK_SLAB_H
#define TK_SLAB_H

#include "../core/core.h"

enum { TK_SLAB = 256 };

typedef union tk_slab {
  _Alignas(32) double reals[TK_SLAB];
  int64_t integers[TK_SLAB];
} tk_slab;

/* Among `count` float32 or float64 elements. */
bool tk_has_nan(const tk_context *cx, tk_dtype dtype, const void *values, size_t count);
/* Copies the values that are not NaN, and gives their number. `to` may equal `from`. */
size_t tk_drop_nans(tk_f64 *to, const tk_f64 *from, size_t count);

/* Reads `count` elements as doubles, NaNs too. residues[i] is what an int64 lost in rounding. */
void tk_read_with_residues(const tk_context *cx, const tk_tensor *row, size_t start, size_t count,
                           double *values, double *residues);

/* Reads up to TK_SLAB elements from `start` on: as integers, or as the ordinals of reals, with one
 * for both zeros. It leaves out the NaNs, and *count is how many remain. It ticks. */
tk_status tk_slab_read_ordinals(tk_context *cx, const tk_tensor *row, size_t start, bool real,
                                tk_slab *slab, size_t *count);

#endif

/* How every analyzer takes a row: a slab of elements at a time, widened to 64 bits. */
#ifndef TK_INSTANCE_H
#define TK_INSTANCE_H

#include "../core/core.h"

enum { TK_SLAB = 256 };

typedef union tk_slab {
  _Alignas(32) double reals[TK_SLAB];
  int64_t integers[TK_SLAB];
} tk_slab;

/* Among `count` float32 or float64 elements. */
bool tk_has_nan(const tk_context *cx, tk_dtype dtype, const void *values, size_t count);

/* Reads up to TK_SLAB elements from `start` on, as reals or as integers, and leaves out the NaNs.
 * *count is how many remain. It ticks. */
tk_status tk_slab_read(tk_context *cx, const tk_tensor *row, size_t start, bool real, tk_slab *slab,
                       size_t *count);

/* Reads `count` elements as doubles, NaNs too. rests[i] is what an int64 lost in rounding. */
tk_status tk_read_with_rests(tk_context *cx, const tk_tensor *row, size_t start, size_t count,
                             double *values, double *rests);

/* An integer that sorts as `real` does, so that one loop orders both kinds of number. -0.0 comes
 * just before 0.0. */
TK_INLINE int64_t tk_ordinal_of(double real) {
  int64_t bits;
  memcpy(&bits, &real, sizeof bits);
  return bits < 0 ? bits ^ INT64_MAX : bits;
}

TK_INLINE double tk_ordinal_real(int64_t ordinal) {
  int64_t bits = ordinal < 0 ? ordinal ^ INT64_MAX : ordinal;
  double real;
  memcpy(&real, &bits, sizeof real);
  return real;
}

/* As tk_slab_read, but reals become their ordinals, with one for both zeros. */
tk_status tk_slab_read_ordinals(tk_context *cx, const tk_tensor *row, size_t start, bool real,
                                tk_slab *slab, size_t *count);

#endif

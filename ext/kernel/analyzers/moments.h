/* The count, sum, sum of squares, minimum and maximum of some numbers, all exact. A statistic is
 * rounded only when it is read, so it has the same bits in whatever order the numbers came and
 * however they were divided, and a number can be taken out again. Nothing here allocates or polls,
 * but storing. */
#ifndef TK_MOMENTS_H
#define TK_MOMENTS_H

#include "../base/exact.h"

/* The least and the greatest of some integers, or of the ordinals of some reals. */
typedef struct tk_bounds {
  int64_t least, greatest;
} tk_bounds;

/* Start it as {0}, with any of the three settings to save the work for what is not needed. */
typedef struct tk_moments {
  bool skips_sum, skips_squares, skips_bounds;
  int64_t count, reals;  /* the numbers, and how many of them are REALs */
  int64_t infinities[2]; /* positive, negative */
  /* Each means something only if there are such numbers, and none has been taken out. */
  tk_bounds integer_bounds, real_bounds;
  tk_exact sum, squares; /* of the finite numbers */
} tk_moments;

/* `bits` are those of an int64 or of a double. Here and below a NaN is skipped. */
void tk_moments_add_number(tk_moments *moments, bool real, int64_t bits);

/* `number` is an INTEGER or a REAL. */
static inline void tk_moments_add(tk_moments *moments, tk_value number) {
  tk_moments_add_number(moments, number.type == TK_REAL, number.integer);
}

/* Negative `times` take the number out. */
void tk_moments_add_repeated(tk_moments *moments, tk_value number, int64_t times);
/* `count` elements of a numeric dtype, at any address. */
void tk_moments_add_elements(const tk_context *cx, tk_moments *moments, tk_dtype dtype,
                             const void *values, size_t count);

/* Adds all the numbers of `other`, or takes them out. */
void tk_moments_merge(tk_moments *moments, const tk_moments *other);
void tk_moments_subtract(tk_moments *moments, const tk_moments *other);

/* Appends the four counts and the four bounds as int64s, with 0 for bounds that mean nothing, and
 * then the two sums. The same numbers give the same bytes. */
tk_status tk_moments_store(tk_context *cx, const tk_moments *moments, tk_buffer *out);
/* Takes such bytes off the front of `rest`, checks them, and merges them into `moments`. */
tk_status tk_moments_load(tk_context *cx, tk_text *rest, tk_moments *moments);

/* An INTEGER if every number is one, and then an error if it overflows; else a REAL. */
tk_status tk_moments_sum(tk_context *cx, const tk_moments *moments, tk_value *sum);
/* These are NaN if there is no number, or if infinities leave them undefined. */
double tk_moments_mean(const tk_moments *moments);
double tk_moments_variance(const tk_moments *moments);
/* INTEGERs if every number is one, else REALs, and NULL if there is none. */
tk_value tk_moments_min(const tk_moments *moments);
tk_value tk_moments_max(const tk_moments *moments);

/* The sum of some positive and some negative infinities, which is 0 if there are none. */
static inline double tk_sum_of_infinities(bool positive, bool negative) {
  if (positive == negative)
    return positive ? (double)NAN : 0;
  return positive ? (double)INFINITY : -(double)INFINITY;
}

#endif

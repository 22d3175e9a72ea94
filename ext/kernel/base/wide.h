/* Integers of 128 bits, for sums and products of int64s that must not wrap. They are pairs of words
 * because 32-bit compilers have no such type, and every platform should run the same code. */
#ifndef TK_WIDE_H
#define TK_WIDE_H

#include "basics.h"

/* high * 2^64 + low. It may lie at any address. Arithmetic wraps at 128 bits. */
typedef struct __attribute__((packed, may_alias)) tk_wide {
  uint64_t low;
  int64_t high;
} tk_wide;

TK_INLINE tk_wide tk_wide_of(int64_t integer) {
  return (tk_wide){(uint64_t)integer, integer >> 63};
}

TK_INLINE tk_wide tk_wide_add(tk_wide a, tk_wide b) {
  uint64_t low = a.low + b.low;
  return (tk_wide){low, (int64_t)((uint64_t)a.high + (uint64_t)b.high + (low < b.low))};
}

TK_INLINE tk_wide tk_wide_negate(tk_wide a) {
  return (tk_wide){0 - a.low, (int64_t)(~(uint64_t)a.high + (a.low == 0))};
}

/* The high word of the product is to be read as unsigned. */
TK_INLINE tk_wide tk_wide_multiply_unsigned(uint64_t a, uint64_t b) {
  uint64_t a_low = a & UINT32_MAX, a_high = a >> 32, b_low = b & UINT32_MAX, b_high = b >> 32;
  uint64_t first = a_high * b_low + (a_low * b_low >> 32);
  uint64_t second = a_low * b_high + (first & UINT32_MAX);
  return (tk_wide){a * b, (int64_t)(a_high * b_high + (first >> 32) + (second >> 32))};
}

TK_INLINE tk_wide tk_wide_multiply(int64_t a, int64_t b) {
  tk_wide product = tk_wide_multiply_unsigned((uint64_t)a, (uint64_t)b);
  /* A negative factor was read as itself plus 2^64. */
  uint64_t excess = (uint64_t)(a >> 63 & b) + (uint64_t)(b >> 63 & a);
  product.high = (int64_t)((uint64_t)product.high - excess);
  return product;
}

/* Is it within int64? Then *integer is that number. */
TK_INLINE bool tk_wide_fits(tk_wide a, int64_t *integer) {
  *integer = (int64_t)a.low;
  return a.high == *integer >> 63;
}

/* The nearest double, with ties to even. */
double tk_wide_real(tk_wide a);
/* That double, and in *residue the nearest double to what it leaves out. */
double tk_wide_split(tk_wide a, double *residue);
/* The quotient of an unsigned `dividend`. It must fit 64 bits, and the divisor's top bit is set. */
uint64_t tk_wide_divide(tk_wide dividend, uint64_t divisor, uint64_t *remainder);
/* The result of an integer sum, or the error that it does not fit int64. */
tk_status tk_wide_sum_result(tk_context *cx, tk_wide sum, int64_t *integer);
/* That error, for a sum of about `sum`. */
tk_status tk_fail_sum_overflow(tk_context *cx, double sum);

#endif

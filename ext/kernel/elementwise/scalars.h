/* The scalar functions behind the table of operations, where C has no operator and libm no function
 * that is good enough. Those on integers report a missing result in *faults. */
#ifndef TK_SCALARS_H
#define TK_SCALARS_H

#include "operation.h"

/* gamma.c */
double tk_lgamma(double x);
double tk_digamma(double x);

/* These two test sign bits, which the compiler can vectorise and its builtins not. */
TK_INLINE int64_t tk_checked_add(int64_t a, int64_t b, unsigned *faults) {
  int64_t sum = (int64_t)((uint64_t)a + (uint64_t)b);
  *faults |= (unsigned)((uint64_t)((a ^ sum) & (b ^ sum)) >> 63) * TK_FAULT_OVERFLOW;
  return sum;
}

TK_INLINE int64_t tk_checked_sub(int64_t a, int64_t b, unsigned *faults) {
  int64_t difference = (int64_t)((uint64_t)a - (uint64_t)b);
  *faults |= (unsigned)((uint64_t)((a ^ b) & (a ^ difference)) >> 63) * TK_FAULT_OVERFLOW;
  return difference;
}

TK_INLINE int64_t tk_checked_mul(int64_t a, int64_t b, unsigned *faults) {
  int64_t product;
  *faults |= __builtin_mul_overflow(a, b, &product) ? TK_FAULT_OVERFLOW : 0;
  return product;
}

TK_INLINE int64_t tk_checked_square(int64_t a, unsigned *faults) {
  return tk_checked_mul(a, a, faults);
}

static inline int64_t tk_checked_mod(int64_t a, int64_t b, unsigned *faults) {
  if (b == 0)
    *faults |= TK_FAULT_ZERO_DIVISOR;
  if (b == 0 || b == -1) /* INT64_MIN % -1 traps */
    return 0;
  int64_t rest = a % b;
  return rest != 0 && (rest < 0) != (b < 0) ? rest + b : rest;
}

static inline int64_t tk_checked_pow(int64_t base, int64_t exponent, unsigned *faults) {
  if (exponent < 0)
    *faults |= TK_FAULT_NEGATIVE_POWER;
  int64_t power = 1;
  for (; exponent > 0; exponent /= 2) {
    if (exponent % 2)
      power = tk_checked_mul(power, base, faults);
    if (exponent > 1)
      base = tk_checked_square(base, faults);
  }
  return power;
}

static inline double tk_floored_mod(double a, double b) {
  double rest = fmod(a, b);
  if (rest == 0)
    return copysign(0, b);
  return (rest < 0) != (b < 0) ? rest + b : rest;
}

/* The exponential never overflows, so the smallest results keep their digits. */
static inline double tk_sigmoid(double x) {
  double small = exp(-fabs(x));
  return (x < 0 ? small : 1) / (1 + small);
}

/* glibc's erfc on doubles comes too close to 4 ULP. */
#define TK_ERFC(x) _Generic(x, float : erfc, double : erfcl)(x)

/* tanh without a branch or a call, so that it vectorises; SLEEF's is slower than NumPy's.
 *
 * Split |x| into k ln(2)/2 + h, with k whole and 0 <= h <= ln(2)/2. Lambert's continued fraction
 * gives tanh h = odd / even. By the addition formula tanh |x| = (w + odd) / (w + even), where
 * w = (2^k - 1)(even + odd) / 2. Every term is positive, so nothing cancels.
 *
 * Adding `shift` rounds k into the low bits of a float, from where it moves to the exponent. The
 * last line looks at `ratio` whatever the size, or the compiler would put the work behind a branch.
 */
TK_INLINE double tk_tanh_float64(double x) {
  const double shift = 0x1.8p52, size = fabs(x);
  double shifted = (size * 0x1.71547652b82fep1 - 0.5) + shift, k = shifted - shift, half_power;
  uint64_t bits;
  memcpy(&bits, &shifted, sizeof bits);
  bits = (bits + 1022) << 52;
  memcpy(&half_power, &bits, sizeof bits);
  double h = size - k * 0x1.62e42fefa39efp-2, z = h * h;
  double odd = h + h * z * (17325.0 / 135135 + z * (378.0 / 135135 + z * (1.0 / 135135)));
  double even = 1 + z * (62370.0 / 135135 + z * (3150.0 / 135135 + z * (28.0 / 135135)));
  double w = (half_power - 0.5) * (even + odd), ratio = (w + odd) / (w + even);
  return copysign(((size > 20) | (ratio > 1)) ? 1 : ratio, x);
}

/* Here k is the nearest whole number, which halves h and so shortens the fraction. A little
 * cancels, but every float32 stays within 4 ULP. */
TK_INLINE float tk_tanh_float32(float x) {
  const float shift = 0x1.8p23F, size = fabsf(x);
  float shifted = size * 0x1.715476p1F + shift, k = shifted - shift, half_power;
  uint32_t bits;
  memcpy(&bits, &shifted, sizeof bits);
  bits = (bits + 126) << 23;
  memcpy(&half_power, &bits, sizeof bits);
  float h = size - k * 0x1.62e43p-2F, z = h * h;
  float odd = h + h * (1.0F / 15) * z, even = 1 + z * (6.0F / 15);
  float w = (half_power - 0.5F) * (even + odd), ratio = (w + odd) / (w + even);
  return copysignf(((size > 10) | (ratio > 1)) ? 1 : ratio, x);
}

#define TK_TANH(x) _Generic(x, float : tk_tanh_float32, double : tk_tanh_float64)(x)

#endif

/* The operations on 128-bit integers that no inner loop needs: rounding and division. */
#include "wide.h"

/* Rounds a magnitude, and sets *rounded to the result as an integer. */
static double round_wide_magnitude(tk_wide magnitude, tk_wide *rounded) {
  uint64_t high = (uint64_t)magnitude.high, top = magnitude.low;
  int dropped = high ? 64 - __builtin_clzll(high) : 0;
  if (high) {
    /* A double keeps 53 of these 64 bits, so the last one can stand for all that follow it. */
    bool more = magnitude.low << (64 - dropped) != 0;
    top = high << (64 - dropped) | magnitude.low >> (dropped - 1) >> 1 | more;
  }
  double real = ldexp((double)top, dropped), upper = floor(real * 0x1p-64);
  *rounded = (tk_wide){(uint64_t)(real - upper * 0x1p64), (int64_t)(uint64_t)upper};
  return real;
}

static double round_wide(tk_wide a, tk_wide *rounded) {
  if (a.high >= 0)
    return round_wide_magnitude(a, rounded);
  double magnitude = round_wide_magnitude(tk_wide_negate(a), rounded);
  *rounded = tk_wide_negate(*rounded);
  return -magnitude;
}

double tk_wide_real(tk_wide a) {
  int64_t integer;
  tk_wide rounded;
  return tk_wide_fits(a, &integer) ? (double)integer : round_wide(a, &rounded);
}

double tk_wide_split(tk_wide a, double *residue) {
  tk_wide rounded;
  double real = round_wide(a, &rounded);
  *residue = tk_wide_real(tk_wide_add(a, tk_wide_negate(rounded)));
  return real;
}

/* One step of long division in base 2^32: divides *rest * 2^32 + digit, and leaves the remainder in
 * *rest. The guess from the divisor's upper half is at most 2 too great. */
static uint64_t divide_by_halves(uint64_t *rest, uint64_t digit, uint64_t divisor) {
  uint64_t upper = divisor >> 32, lower = divisor & UINT32_MAX;
  uint64_t guess = *rest / upper, left = *rest % upper;
  while (left <= UINT32_MAX && (guess > UINT32_MAX || guess * lower > (left << 32 | digit))) {
    guess--;
    left += upper;
  }
  *rest = (*rest << 32 | digit) - guess * divisor;
  return guess;
}

uint64_t tk_wide_divide(tk_wide dividend, uint64_t divisor, uint64_t *remainder) {
  assert(divisor >> 63 && (uint64_t)dividend.high < divisor);
  *remainder = (uint64_t)dividend.high;
  uint64_t upper = divide_by_halves(remainder, dividend.low >> 32, divisor);
  return upper << 32 | divide_by_halves(remainder, dividend.low & UINT32_MAX, divisor);
}

tk_status tk_fail_sum_overflow(tk_context *cx, double sum) {
  return TK_FAIL(cx, "integer overflow: a sum of about %s does not fit int64",
                 tk_format_real(sum, false).text);
}

tk_status tk_wide_sum_result(tk_context *cx, tk_wide sum, int64_t *integer) {
  return tk_wide_fits(sum, integer) ? TK_OK : tk_fail_sum_overflow(cx, tk_wide_real(sum));
}

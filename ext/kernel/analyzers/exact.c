/* Reads exact sums: settles their carries, and rounds once. */
#include "exact.h"

/* A sum's magnitude in base 2^64. The last digit is not 0, and 0 has no digits. */
typedef struct exact_digits {
  unsigned begin, end;
  bool negative;
  uint64_t at[TK_EXACT_PLACES + 1];
} exact_digits;

void tk_exact_add_product(tk_exact *sum, tk_term a, tk_term b) {
  tk_uint128 product = (tk_uint128)a.magnitude * b.magnitude;
  int exponent = a.exponent + b.exponent;
  bool negative = a.negative != b.negative;
  tk_exact_add(sum, (tk_term){(uint64_t)product, exponent, negative});
  tk_exact_add(sum, (tk_term){(uint64_t)(product >> 64), exponent + 64, negative});
}

static void settle_carries(const tk_exact *sum, exact_digits *digits) {
  tk_int128 carry = 0;
  for (unsigned i = sum->begin; i < sum->end; i++) {
    carry += sum->places[i];
    digits->at[i] = (uint64_t)carry;
    carry >>= 64;
  }
  digits->at[sum->end] = (uint64_t)carry;
  digits->begin = sum->begin;
  digits->end = sum->end + 1;
  digits->negative = carry < 0;
  if (digits->negative) {
    bool all_zero = true;
    for (unsigned i = digits->begin; i < digits->end; i++) {
      digits->at[i] = ~digits->at[i] + all_zero;
      all_zero = all_zero && digits->at[i] == 0;
    }
  }
  while (digits->end > digits->begin && digits->at[digits->end - 1] == 0)
    digits->end--;
}

static tk_term digit_term(const exact_digits *digits, unsigned place, bool negative) {
  return (tk_term){digits->at[place], (int)place * 64 - TK_EXACT_BIAS, negative};
}

tk_leading tk_leading_of(tk_uint128 count) {
  if (count == 0)
    return (tk_leading){0};
  uint64_t high = (uint64_t)(count >> 64);
  int zeros = high ? __builtin_clzll(high) : 64 + __builtin_clzll((uint64_t)count);
  return (tk_leading){.bits = count << zeros, .exponent = -zeros};
}

static uint64_t take_top_digit(exact_digits *digits) {
  return digits->end > digits->begin ? digits->at[--digits->end] : 0;
}

tk_leading tk_exact_leading(const tk_exact *sum) {
  exact_digits digits;
  settle_carries(sum, &digits);
  int exponent = ((int)digits.end - 2) * 64 - TK_EXACT_BIAS;
  uint64_t first = take_top_digit(&digits);
  if (first == 0)
    return (tk_leading){0};
  int zeros = __builtin_clzll(first);
  tk_uint128 top = ((tk_uint128)first << 64 | take_top_digit(&digits)) << zeros;
  tk_uint128 third = (tk_uint128)take_top_digit(&digits) << zeros;
  uint64_t later = (uint64_t)third;
  for (unsigned i = digits.begin; i < digits.end; i++)
    later |= digits.at[i];
  return (tk_leading){top | third >> 64, exponent - zeros, digits.negative, later != 0};
}

tk_leading tk_exact_spread(const tk_exact *sum, const tk_exact *squares, uint64_t count) {
  tk_exact spread = {0};
  exact_digits digits;
  settle_carries(squares, &digits);
  for (unsigned i = digits.begin; i < digits.end; i++)
    tk_exact_add_product(&spread, digit_term(&digits, i, false), (tk_term){count, 0, false});
  settle_carries(sum, &digits);
  for (unsigned i = digits.begin; i < digits.end; i++)
    for (unsigned j = digits.begin; j < digits.end; j++)
      tk_exact_add_product(&spread, digit_term(&digits, i, true), digit_term(&digits, j, false));
  return tk_exact_leading(&spread);
}

bool tk_leading_integer(tk_leading x, int64_t *integer) {
  if (x.bits != 0 && x.exponent > -64)
    return false;
  tk_int128 magnitude = x.bits ? (tk_int128)(x.bits >> -x.exponent) : 0;
  tk_int128 value = x.negative ? -magnitude : magnitude;
  *integer = (int64_t)value;
  return value >= INT64_MIN && value <= INT64_MAX;
}

/* Rounds bits * 2^exponent, plus a little if `more`. There are 63 or 64 bits. */
static double round_to_double(uint64_t bits, int exponent, bool more, bool negative) {
  int dropped = 11 - __builtin_clzll(bits);
  if (exponent + dropped < -1074)
    dropped = -1074 - exponent; /* a subnormal keeps fewer */
  double magnitude = 0;
  if (dropped <= 64) {
    uint64_t half = (uint64_t)1 << (dropped - 1), kept = bits >> (dropped - 1) >> 1;
    bool up = (bits & half) && (more || (bits & (half - 1)) || (kept & 1));
    magnitude = ldexp((double)(int64_t)(kept + up), exponent + dropped);
  }
  return negative ? -magnitude : magnitude;
}

double tk_leading_real(tk_leading x) {
  if (x.bits == 0)
    return 0;
  bool more = x.more || (uint64_t)x.bits != 0;
  return round_to_double((uint64_t)(x.bits >> 64), x.exponent + 64, more, x.negative);
}

double tk_leading_quotient(tk_leading x, tk_leading divisor) {
  if (x.bits == 0)
    return 0;
  /* Halving makes the quotient fit in 64 bits. */
  uint64_t by = (uint64_t)(divisor.bits >> 64), quotient = (uint64_t)((x.bits >> 1) / by);
  bool more = x.more || (tk_uint128)quotient * by * 2 != x.bits;
  return round_to_double(quotient, x.exponent + 1 - (divisor.exponent + 64), more, x.negative);
}

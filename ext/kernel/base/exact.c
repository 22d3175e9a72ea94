/* Reads, merges and stores exact sums. Each of those first settles the carries that adding left,
 * which gives the one way to write the value. A result is then rounded once. */
#include "exact.h"

#include "text.h"

/* A sum's magnitude in base 2^64. The first and last digits are not 0, and 0 has no digits. */
typedef struct exact_digits {
  unsigned begin, end;
  bool negative;
  uint64_t at[TK_EXACT_PLACES + 1];
} exact_digits;

void tk_exact_add_product(tk_exact *sum, tk_term a, tk_term b) {
  tk_wide product = tk_wide_multiply_unsigned(a.magnitude, b.magnitude);
  int exponent = a.exponent + b.exponent;
  bool negative = a.negative != b.negative;
  tk_exact_add(sum, (tk_term){product.low, exponent, negative});
  tk_exact_add(sum, (tk_term){(uint64_t)product.high, exponent + 64, negative});
}

static void settle_carries(const tk_exact *sum, exact_digits *digits) {
  int64_t carry = 0;
  for (unsigned i = sum->begin; i < sum->end; i++) {
    tk_wide place = tk_wide_add(sum->places[i], tk_wide_of(carry));
    digits->at[i] = place.low;
    carry = place.high;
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
  while (digits->begin < digits->end && digits->at[digits->begin] == 0)
    digits->begin++;
}

static tk_term digit_term(uint64_t digit, unsigned place, bool negative) {
  return (tk_term){digit, (int)place * 64 - TK_EXACT_BIAS, negative};
}

void tk_exact_add_multiple(tk_exact *sum, const tk_exact *other, tk_term factor) {
  exact_digits digits;
  settle_carries(other, &digits);
  for (unsigned i = digits.begin; i < digits.end; i++)
    tk_exact_add_product(sum, digit_term(digits.at[i], i, digits.negative), factor);
}

bool tk_exact_is_whole(const tk_exact *sum) {
  exact_digits digits;
  settle_carries(sum, &digits);
  return digits.begin == digits.end || digits.begin >= TK_EXACT_BIAS / 64;
}

void tk_exact_clear(tk_exact *sum) {
  memset(sum->places + sum->begin, 0, (sum->end - sum->begin) * sizeof sum->places[0]);
  sum->begin = sum->end = 0;
}

tk_status tk_exact_store(tk_context *cx, const tk_exact *sum, tk_buffer *out) {
  exact_digits digits;
  settle_carries(sum, &digits);
  unsigned count = digits.end - digits.begin;
  const uint8_t header[] = {digits.negative, (uint8_t)(count ? digits.begin : 0), (uint8_t)count};
  TK_TRY(tk_buffer_append(cx, out, header, sizeof header));
  return tk_buffer_append(cx, out, digits.at + digits.begin, count * sizeof(uint64_t));
}

tk_status tk_exact_load(tk_context *cx, tk_text *rest, bool of_products, tk_exact *sum) {
  /* A number's bits lie from 2^-1074 to 2^1023, and a count adds at most one place. */
  const unsigned units = TK_EXACT_BIAS / 64, factors = of_products ? 2 : 1;
  const unsigned first = units - 17 * factors, end = units + 16 * factors + 1;
  const uint8_t *header = tk_text_take(rest, 3);
  const tk_u64 *digits = header ? tk_text_take(rest, header[2] * sizeof *digits) : NULL;
  if (!digits)
    return TK_FAIL(cx, "a stored sum is cut short");
  unsigned begin = header[1], count = header[2];
  if (header[0] > 1 || (count > 0 && (begin < first || begin + count > end)))
    return TK_FAIL(cx, "a stored sum is out of range");
  for (unsigned i = 0; i < count; i++)
    tk_exact_add(sum, digit_term(digits[i], begin + i, header[0]));
  return TK_OK;
}

/* The top 64 bits of high * 2^64 + low after a shift left by 0 to 63. */
static uint64_t shift_pair_left(uint64_t high, uint64_t low, int shift) {
  return high << shift | low >> 1 >> (63 - shift);
}

/* `words` are a number's first three, and `exponent` is that of the second. */
static tk_leading leading_of_words(const uint64_t *words, int exponent) {
  if (words[0] == 0)
    return (tk_leading){0};
  int zeros = __builtin_clzll(words[0]);
  return (tk_leading){shift_pair_left(words[0], words[1], zeros),
                      shift_pair_left(words[1], words[2], zeros), exponent - zeros, false,
                      words[2] << zeros != 0};
}

tk_leading tk_leading_of_product(uint64_t a, uint64_t b) {
  tk_wide product = tk_wide_multiply_unsigned(a, b);
  const uint64_t words[] = {(uint64_t)product.high, product.low, 0, 0};
  return product.high ? leading_of_words(words, 0) : leading_of_words(words + 1, -64);
}

tk_leading tk_exact_leading(const tk_exact *sum) {
  exact_digits digits;
  settle_carries(sum, &digits);
  unsigned count = digits.end - digits.begin;
  uint64_t words[3] = {0};
  for (unsigned i = 0; i < 3 && i < count; i++)
    words[i] = digits.at[digits.end - 1 - i];
  tk_leading leading = leading_of_words(words, ((int)digits.end - 2) * 64 - TK_EXACT_BIAS);
  leading.negative = digits.negative;
  leading.more |= count > 3;
  return leading;
}

double tk_exact_variance(const tk_exact *sum, const tk_exact *squares, uint64_t count) {
  tk_exact spread = {0}; /* It becomes count * squares - sum^2. */
  tk_exact_add_multiple(&spread, squares, (tk_term){count, 0, false});
  exact_digits digits;
  settle_carries(sum, &digits);
  for (unsigned i = digits.begin; i < digits.end; i++)
    for (unsigned j = digits.begin; j < digits.end; j++)
      tk_exact_add_product(&spread, digit_term(digits.at[i], i, true),
                           digit_term(digits.at[j], j, false));
  tk_leading leading = tk_exact_leading(&spread);
  /* Only sums that were damaged in storage can give less than 0. */
  return leading.negative ? 0 : tk_leading_quotient(leading, tk_leading_of_product(count, count));
}

tk_status tk_leading_integer(tk_context *cx, tk_leading x, int64_t *integer) {
  int shift = x.high ? -64 - x.exponent : 0;
  assert(shift < 64);
  uint64_t magnitude = shift < 0 ? UINT64_MAX : x.high >> shift;
  if (magnitude > (uint64_t)INT64_MAX + x.negative)
    return tk_fail_sum_overflow(cx, tk_leading_real(x));
  *integer = (int64_t)(x.negative ? 0 - magnitude : magnitude);
  return TK_OK;
}

/* Rounds bits * 2^exponent, plus a little if `more`. There are 63 or 64 bits. */
static double round_to_double(uint64_t bits, int exponent, bool more, bool negative) {
  assert(bits >> 62);
  int dropped = 11 - __builtin_clzll(bits);
  if (exponent + dropped < -1074)
    dropped = -1074 - exponent; /* A subnormal keeps fewer bits. */
  double magnitude = 0;
  if (dropped <= 64) {
    uint64_t half = (uint64_t)1 << (dropped - 1), kept = bits >> (dropped - 1) >> 1;
    bool up = (bits & half) && (more || (bits & (half - 1)) || (kept & 1));
    magnitude = ldexp((double)(int64_t)(kept + up), exponent + dropped);
  }
  return negative ? -magnitude : magnitude;
}

double tk_leading_real(tk_leading x) {
  return x.high ? round_to_double(x.high, x.exponent + 64, x.more || x.low, x.negative) : 0;
}

double tk_leading_quotient(tk_leading x, tk_leading divisor) {
  if (x.high == 0)
    return 0;
  /* Halving makes the quotient fit in 64 bits. */
  tk_wide half = {shift_pair_left(x.high, x.low, 63), (int64_t)(x.high >> 1)};
  uint64_t remainder, quotient = tk_wide_divide(half, divisor.high, &remainder);
  bool more = x.more || remainder || (x.low & 1);
  return round_to_double(quotient, x.exponent + 1 - (divisor.exponent + 64), more, x.negative);
}

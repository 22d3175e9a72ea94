/* Writes numbers as text, the same in every locale.
 *
 * A float gets the fewest digits that read back as itself, and of those the nearest. All the reals
 * that round to it form an interval. That is scaled by a power of ten until it holds some integers,
 * and then last digits are dropped for as long as it holds one. The scaling is exact, so it needs
 * no table of approximate powers: one multiplication serves from about 1e-11 to 1e17, and other
 * magnitudes take a slower one of many words. */
#include "exact.h"
#include "number.h"

/* The greatest powers of 5 within 64 and 32 bits, and the 32-bit words that scaling can fill. */
enum { FIVES_IN_64_BITS = 27, FIVES_IN_32_BITS = 13, SCALING_WORDS = 32 };

static uint64_t power_of_five(int exponent) {
  uint64_t power = 1;
  for (uint64_t factor = 5; exponent > 0; exponent >>= 1, factor *= factor)
    power *= exponent & 1 ? factor : 1;
  return power;
}

/* A product, rounded down. */
typedef struct scaled_floor {
  uint64_t floor;
  bool inexact;
} scaled_floor;

/* The least word comes first. */
typedef struct long_integer {
  size_t count;
  uint32_t words[SCALING_WORDS];
} long_integer;

static void multiply_long_integer(long_integer *x, uint64_t factor) {
  uint64_t carry = 0;
  for (size_t i = 0; i < x->count; i++, carry >>= 32) {
    carry += x->words[i] * factor;
    x->words[i] = (uint32_t)carry;
  }
  if (carry) {
    assert(x->count < SCALING_WORDS);
    x->words[x->count++] = (uint32_t)carry;
  }
}

/* True if that leaves a remainder. */
static bool divide_long_integer(long_integer *x, uint64_t divisor) {
  uint64_t remainder = 0;
  for (size_t i = x->count; i-- > 0; remainder %= divisor) {
    remainder = remainder << 32 | x->words[i];
    x->words[i] = (uint32_t)(remainder / divisor);
  }
  x->count -= x->count > 2 && x->words[x->count - 1] == 0;
  return remainder != 0;
}

static int at_most(int most, int value) {
  return value < most ? value : most;
}

/* value * 2^twos * 5^fives, which is known to fit 64 bits. */
static scaled_floor scale_in_words(uint64_t value, int twos, int fives) {
  long_integer x = {2, {(uint32_t)value, (uint32_t)(value >> 32)}};
  bool inexact = false;
  for (int left = fives; left > 0; left -= FIVES_IN_32_BITS)
    multiply_long_integer(&x, power_of_five(at_most(FIVES_IN_32_BITS, left)));
  for (int left = twos; left > 0; left -= 32)
    multiply_long_integer(&x, (uint64_t)1 << at_most(32, left));
  for (int left = -fives; left > 0; left -= FIVES_IN_32_BITS)
    inexact |= divide_long_integer(&x, power_of_five(at_most(FIVES_IN_32_BITS, left)));
  for (int left = -twos; left > 0; left -= 32)
    inexact |= divide_long_integer(&x, (uint64_t)1 << at_most(32, left));
  return (scaled_floor){(uint64_t)x.words[1] << 32 | x.words[0], inexact};
}

/* Multiplies three values by 2^twos * 5^fives. */
TK_INLINE void scale_interval(const uint64_t *values, int twos, int fives, scaled_floor *scaled) {
  bool quick = fives >= 0 && fives <= FIVES_IN_64_BITS && twos < 0 && twos > -64;
  uint64_t power = quick ? power_of_five(fives) : 0;
#pragma GCC unroll 3
  for (int i = 0; i < 3; i++) {
    if (!quick) {
      scaled[i] = scale_in_words(values[i], twos, fives);
      continue;
    }
    tk_wide product = tk_wide_multiply_unsigned(values[i], power);
    scaled[i].floor = (uint64_t)product.high << (64 + twos) | product.low >> -twos;
    scaled[i].inexact = product.low << (64 + twos) != 0;
  }
}

/* digits * 10^exponent */
typedef struct short_decimal {
  uint64_t digits;
  int exponent;
} short_decimal;

/* The integers from `least` to `most`, times `unit`, read back as the float. */
typedef struct digit_candidates {
  uint64_t least, most, unit;
  int exponent;
} digit_candidates;

TK_INLINE bool drop_last_digits(digit_candidates *candidates, uint64_t power, int digits) {
  uint64_t least = (candidates->least + power - 1) / power, most = candidates->most / power;
  if (least > most)
    return false;
  *candidates =
      (digit_candidates){least, most, candidates->unit * power, candidates->exponent + digits};
  return true;
}

/* `magnitude` is positive and finite. */
static short_decimal shortest_decimal(double magnitude, bool single) {
  tk_term term = tk_term_of_real(magnitude);
  /* A float32 lacks the last 29 bits of its double, and more if it is subnormal. */
  int lacking = !single ? 0 : term.exponent >= -178 ? 29 : -149 - term.exponent;
  bool odd = term.magnitude >> lacking & 1;
  bool closer_below =
      term.magnitude == (uint64_t)1 << 52 && term.exponent > (single ? -178 : -1074);
  /* In quarters of the double's last place. Many programs read a float32 by way of a double, so
   * its text keeps clear of the ends that would then round to a neighbour. */
  uint64_t middle = 4 * term.magnitude, reach = ((uint64_t)2 << lacking) - (single && odd ? 2 : 0);
  const uint64_t interval[] = {middle - (reach >> closer_below), middle + reach, 2 * middle};
  int exponent = (term.exponent - 2) * 78913 >> 18; /* the floor of a quarter's logarithm */
  scaled_floor scaled[3];
  scale_interval(interval, term.exponent - 2 - exponent, -exponent, scaled);

  /* The ends are ties, which belong to an even float. */
  digit_candidates candidates = {scaled[0].floor + (scaled[0].inexact || odd),
                                 scaled[1].floor - (!scaled[1].inexact && odd), 1, exponent};
  assert(candidates.least > 0 && candidates.least <= candidates.most);
  while (drop_last_digits(&candidates, 10000, 4)) {
  }
  drop_last_digits(&candidates, 100, 2);
  drop_last_digits(&candidates, 10, 1);
  if (candidates.least == candidates.most)
    return (short_decimal){candidates.least, candidates.exponent};

  uint64_t halves = scaled[2].floor / candidates.unit, nearest = halves / 2;
  bool past_half = scaled[2].inexact || scaled[2].floor % candidates.unit != 0;
  nearest += (halves & 1) && (past_half || (nearest & 1));
  nearest += nearest < candidates.least;
  nearest -= nearest > candidates.most;
  return (short_decimal){nearest, candidates.exponent};
}

/* The kernel's one way from an integer to text. Gives the end of the digits. */
static char *write_digits(char *at, uint64_t value) {
  char digits[2 * TK_NUMBER_ROOM] = {0};
  char *first = digits + TK_NUMBER_ROOM;
  for (; value >= 100; value /= 100) {
    unsigned pair = (unsigned)(value % 100);
    *--first = (char)('0' + pair % 10);
    *--first = (char)('0' + pair / 10);
  }
  *--first = (char)('0' + value % 10);
  if (value >= 10)
    *--first = (char)('0' + value / 10);
  memcpy(at, first, 20); /* a fixed size is quicker than the true one */
  return at + (digits + TK_NUMBER_ROOM - first);
}

static char *write_zeros(char *at, int count) {
  for (; count > 0; count--)
    *at++ = '0';
  return at;
}

/* Plainly from 0.0001 to below 1e16, and otherwise with an exponent, as Python does. */
static char *write_decimal(char *at, short_decimal number) {
  char digits[TK_NUMBER_ROOM];
  int count = (int)(write_digits(digits, number.digits) - digits);
  int whole = count + number.exponent; /* digits before the point */
  bool plain = whole > -4 && whole <= 16;
  int point = plain ? whole : 1, written = 0;
  for (; written < point && written < count; written++)
    *at++ = digits[written];
  at = write_zeros(at, point > 0 ? point - written : 1);
  if (plain || count > 1) {
    *at++ = '.';
    at = write_zeros(at, written < count ? -point : 1);
    memcpy(at, digits + written, (size_t)(count - written));
    at += count - written;
  }
  if (plain)
    return at;
  unsigned exponent = (unsigned)(whole > 0 ? whole - 1 : 1 - whole);
  *at++ = 'e';
  *at++ = whole > 0 ? '+' : '-';
  return write_digits(write_zeros(at, exponent < 10), exponent);
}

char *tk_write_number(char *at, tk_value number, bool single) {
  bool integer = number.type != TK_REAL;
  *at = '-';
  at += integer ? number.integer < 0 : signbit(number.real) && !isnan(number.real);
  if (integer)
    return write_digits(at, tk_term_of_integer(number.integer).magnitude);
  double magnitude = single ? (double)(float)fabs(number.real) : fabs(number.real);
  if (isfinite(magnitude) && magnitude > 0)
    return write_decimal(at, shortest_decimal(magnitude, single));
  memcpy(at, isnan(magnitude) ? "nan" : magnitude == 0 ? "0.0" : "inf", 4);
  return at + 3;
}

tk_phrase tk_format_number(tk_value number, bool single) {
  tk_phrase phrase;
  *tk_write_number(phrase.text, number, single) = '\0';
  return phrase;
}

tk_phrase tk_format_real(double real, bool single) {
  return tk_format_number(tk_real(real), single);
}

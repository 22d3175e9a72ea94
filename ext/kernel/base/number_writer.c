/* Writes numbers as text, the same in every locale.
 *
 * A float gets the fewest digits that read back as itself, and of those the nearest. All the reals
 * that round to it form an interval. That is scaled by a power of ten to a width from 1 to
 * below 10. If it then holds a multiple of 10, no other number in it is as short; if not, the
 * answer is the nearest integer in it. The scaling is exact, so it needs no table of approximate
 * powers: one multiplication serves from about 1e-11 to 1e17, and other magnitudes take one of many
 * words. */
#include "exact.h"
#include "number.h"

/* The greatest powers of 5 within 64 and 32 bits, and the 32-bit words that scaling can fill. */
enum { FIVES_IN_64_BITS = 27, FIVES_IN_32_BITS = 13, SCALING_WORDS = 32 };

#define SEVEN_POWERS(x) (x), (x)*5, (x)*25, (x)*125, (x)*625, (x)*3125, (x)*15625
#define SEVEN_FIVES UINT64_C(78125)
static const uint64_t powers_of_five[FIVES_IN_64_BITS + 1] = {
    SEVEN_POWERS(UINT64_C(1)), SEVEN_POWERS(SEVEN_FIVES), SEVEN_POWERS(SEVEN_FIVES *SEVEN_FIVES),
    SEVEN_POWERS(SEVEN_FIVES *SEVEN_FIVES *SEVEN_FIVES)};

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
    multiply_long_integer(&x, powers_of_five[at_most(FIVES_IN_32_BITS, left)]);
  for (int left = twos; left > 0; left -= 32)
    multiply_long_integer(&x, (uint64_t)1 << at_most(32, left));
  for (int left = -fives; left > 0; left -= FIVES_IN_32_BITS)
    inexact |= divide_long_integer(&x, powers_of_five[at_most(FIVES_IN_32_BITS, left)]);
  for (int left = -twos; left > 0; left -= 32)
    inexact |= divide_long_integer(&x, (uint64_t)1 << at_most(32, left));
  return (scaled_floor){(uint64_t)x.words[1] << 32 | x.words[0], inexact};
}

/* The same, quickly for common magnitudes. `value` is not 0. */
TK_INLINE scaled_floor scale_exactly(uint64_t value, int twos, int fives) {
  if (fives < -FIVES_IN_64_BITS || fives > FIVES_IN_64_BITS || twos >= 0)
    return scale_in_words(value, twos, fives);
  assert(twos > -128);
  tk_wide product = tk_wide_multiply_unsigned(value, powers_of_five[fives > 0 ? fives : 0]);
  uint64_t high = (uint64_t)product.high;
  /* An odd factor leaves the number of low zero bits as it was. */
  scaled_floor scaled = {twos > -64 ? high << (64 + twos) | product.low >> -twos
                                    : high >> (-twos - 64),
                         __builtin_ctzll(value) < -twos};
  if (fives >= 0)
    return scaled;
  return (scaled_floor){scaled.floor / powers_of_five[-fives],
                        scaled.inexact || scaled.floor % powers_of_five[-fives] != 0};
}

/* digits * 10^exponent */
typedef struct short_decimal {
  uint64_t digits;
  int exponent;
} short_decimal;

TK_INLINE bool divide_out_zeros(short_decimal *number, uint64_t power, int zeros) {
  if (number->digits % power != 0)
    return false;
  *number = (short_decimal){number->digits / power, number->exponent + zeros};
  return true;
}

static short_decimal without_last_zeros(short_decimal number) {
  while (divide_out_zeros(&number, 10000, 4)) {
  }
  divide_out_zeros(&number, 100, 2);
  divide_out_zeros(&number, 10, 1);
  return number;
}

/* `magnitude` is positive and finite. */
static short_decimal shortest_decimal(double magnitude, bool single) {
  tk_term term = tk_term_of_real(magnitude);
  /* A float32 lacks the last 29 bits of its double, and more if it is subnormal. */
  int lacking = !single ? 0 : term.exponent >= -178 ? 29 : -149 - term.exponent;
  assert(lacking <= 52);
  bool odd = term.magnitude >> lacking & 1;
  bool closer_below =
      term.magnitude == (uint64_t)1 << 52 && term.exponent > (single ? -178 : -1074);
  /* In quarters of the double's last place. Many programs read a float32 by way of a double, so
   * its text keeps clear of the ends that would then round to a neighbour. */
  uint64_t middle = 4 * term.magnitude, reach = ((uint64_t)2 << lacking) - (single && odd ? 2 : 0);
  /* The floor of the width's logarithm. The constants are log10 of 2 and of 4/3, times 2^20. */
  int exponent = ((term.exponent + lacking) * 315653 - (closer_below ? 131008 : 0)) >> 20;
  int twos = term.exponent - 2 - exponent;
  scaled_floor low = scale_exactly(middle - (reach >> closer_below), twos, -exponent);
  scaled_floor high = scale_exactly(middle + reach, twos, -exponent);
  scaled_floor halves = scale_exactly(2 * middle, twos, -exponent);

  /* The ends are ties, which belong to an even float. These outcomes follow no pattern, so they
   * take no branch. */
  uint64_t least = low.floor + (low.inexact | odd), most = high.floor - (!high.inexact & odd);
  assert(least > 0 && least <= most && most - least < 10);
  uint64_t nearest = halves.floor / 2, tens = most / 10;
  nearest += halves.floor & (halves.inexact | nearest) & 1;
  nearest += nearest < least;
  nearest -= nearest > most;
  bool shorter = 10 * tens >= least;
  short_decimal number = {nearest + ((tens - nearest) & (0 - (uint64_t)shorter)),
                          exponent + shorter};
  return number.digits % 10 ? number : without_last_zeros(number);
}

#define EIGHT_DIGITS UINT64_C(100000000)
#define EIGHT_ZEROS UINT64_C(0x3030303030303030)

/* The eight digits of `value` as the bytes of a word, the first one lowest. Each step halves the
 * lanes of the word, and divides in all of them with one multiplication. */
TK_INLINE uint64_t spread_digits(uint64_t value) {
  uint64_t fours = value / 10000 | value % 10000 << 32;
  uint64_t hundreds = fours * 10486 >> 20 & UINT64_C(0x7f0000007f);
  uint64_t pairs = hundreds | (fours - 100 * hundreds) << 16;
  uint64_t tens = pairs * 103 >> 10 & UINT64_C(0xf000f000f000f);
  return tens | (pairs - 10 * tens) << 8;
}

TK_INLINE char *write_first_digits(char *at, uint64_t value) {
  uint64_t digits = spread_digits(value);
  int zeros = __builtin_ctzll(digits | (uint64_t)1 << 56) / 8;
  *(tk_u64 *)at = digits >> 8 * zeros | EIGHT_ZEROS;
  return at + 8 - zeros;
}

TK_INLINE char *write_eight_digits(char *at, uint64_t value) {
  *(tk_u64 *)at = spread_digits(value) | EIGHT_ZEROS;
  return at + 8;
}

/* The kernel's one way from an integer to text. It may change 20 bytes, and gives the digits' end.
 */
static char *write_digits(char *at, uint64_t value) {
  uint64_t upper = value / EIGHT_DIGITS;
  if (upper == 0)
    return write_first_digits(at, value);
  at = upper < EIGHT_DIGITS
           ? write_first_digits(at, upper)
           : write_eight_digits(write_first_digits(at, upper / EIGHT_DIGITS), upper % EIGHT_DIGITS);
  return write_eight_digits(at, value % EIGHT_DIGITS);
}

/* Plainly from 0.0001 to below 1e16, and otherwise with an exponent, as Python does. Each copy has
 * a fixed size, which is quicker than the true one. */
static char *write_decimal(char *at, short_decimal number) {
  enum { MOST_DIGITS = 17 };
  char digits[2 * MOST_DIGITS];
  memset(digits, '0', sizeof digits);
  int count = (int)(write_digits(digits, number.digits) - digits);
  int whole = count + number.exponent; /* This many digits come before the point. */
  bool plain = whole > -4 && whole <= 16;
  if (plain && whole <= 0) {
    memcpy(at, "0.000", 6);
    memcpy(at + 2 - whole, digits, MOST_DIGITS);
    return at + 2 - whole + count;
  }
  int point = plain ? whole : 1;
  memcpy(at, digits, MOST_DIGITS - 1);
  at[point] = '.';
  memcpy(at + point + 1, digits + point, MOST_DIGITS - 1);
  if (plain)
    return at + 1 + (count > point ? count : point + 1);
  at += count + (count > 1);
  unsigned exponent = (unsigned)(whole > 0 ? whole - 1 : 1 - whole);
  *at++ = 'e';
  *at++ = whole > 0 ? '+' : '-';
  *at = '0';
  return write_digits(at + (exponent < 10), exponent);
}

char *tk_write_number(char *at, tk_value number, bool single) {
  bool integer = number.type != TK_REAL;
  *at = '-';
  /* The sign is the same bit in both types. */
  at += (number.integer < 0) & (integer || !isnan(number.real));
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

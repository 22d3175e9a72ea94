/* Sums that never round: fixed point, wide enough for 2^63 products of any two finite numbers.
 *
 * The kernel sums in two ways. Use this one where the result must not depend on the order of the
 * terms or on how they were divided, or where a term may be taken out again. It takes a kilobyte.
 * Use the compensated tk_total of total.h, which takes 24 bytes, where each of very many groups has
 * a sum. A reduction of one tensor uses neither: like NumPy, it promises plain float64 additions.
 */
#ifndef TK_EXACT_H
#define TK_EXACT_H

#include "wide.h"

/* Place i is worth 2^(64 i - TK_EXACT_BIAS). */
enum { TK_EXACT_BIAS = 34 * 64, TK_EXACT_PLACES = 72 };

/* Start it as {0}. A place takes 64 bits of a term and has 64 to spare, so carries can wait until
 * the sum is read. Reading costs by the places in use, which are seldom more than three. */
typedef struct tk_exact {
  unsigned begin, end; /* The places between these are in use. */
  tk_wide places[TK_EXACT_PLACES];
} tk_exact;

/* magnitude * 2^exponent, with a sign. */
typedef struct tk_term {
  uint64_t magnitude;
  int exponent;
  bool negative;
} tk_term;

TK_INLINE tk_term tk_term_of_integer(int64_t integer) {
  return (tk_term){integer < 0 ? 0 - (uint64_t)integer : (uint64_t)integer, 0, integer < 0};
}

/* `real` is finite. */
TK_INLINE tk_term tk_term_of_real(double real) {
  uint64_t bits;
  memcpy(&bits, &real, sizeof bits);
  uint64_t one = (uint64_t)1 << 52, fraction = bits & (one - 1);
  int field = (int)(bits >> 52 & 0x7ff);
  if (field)
    return (tk_term){one | fraction, field - 1075, bits >> 63};
  return (tk_term){fraction, fraction ? -1074 : 0, bits >> 63};
}

/* `number` is an INTEGER or a finite REAL. */
TK_INLINE tk_term tk_term_of(const tk_value *number) {
  return number->type == TK_REAL ? tk_term_of_real(number->real)
                                 : tk_term_of_integer(number->integer);
}

TK_INLINE void tk_exact_add(tk_exact *sum, tk_term term) {
  unsigned bit = (unsigned)(term.exponent + TK_EXACT_BIAS), place = bit / 64, shift = bit % 64;
  if (__builtin_expect(place < sum->begin || place + 2 > sum->end, 0)) {
    assert(place + 2 <= TK_EXACT_PLACES);
    sum->begin = sum->end && sum->begin < place ? sum->begin : place;
    sum->end = sum->end > place + 2 ? sum->end : place + 2;
  }
  /* Signs follow no pattern, so they take no branch: a negative term is its complement plus 1. */
  uint64_t sign = 0 - (uint64_t)term.negative;
  uint64_t low = ((term.magnitude << shift) ^ sign) - sign;
  uint64_t high = (term.magnitude >> 1 >> (63 - shift) ^ sign) + (term.negative & (low == 0));
  tk_wide *places = sum->places + place;
  places[0] = tk_wide_add(places[0], (tk_wide){low, 0});
  places[1] = tk_wide_add(places[1], tk_wide_of((int64_t)high));
}

void tk_exact_add_product(tk_exact *sum, tk_term a, tk_term b);
/* Adds `factor` times another sum. One of the two is an integer, or `other` holds no products. */
void tk_exact_add_multiple(tk_exact *sum, const tk_exact *other, tk_term factor);
/* Makes it 0, at a cost that follows the places in use. */
void tk_exact_clear(tk_exact *sum);
bool tk_exact_is_whole(const tk_exact *sum);

/* Appends the value: a byte for the sign, one for the first place and one for the number of places,
 * then the magnitude's 8 bytes for each. Equal values have equal bytes. */
tk_status tk_exact_store(tk_context *cx, const tk_exact *sum, tk_buffer *out);
/* Takes a stored value off the front of `rest`, and adds it. Fails unless it could be a sum of
 * numbers or, with `of_products`, of their products. */
tk_status tk_exact_load(tk_context *cx, tk_text *rest, bool of_products, tk_exact *sum);

/* The first 128 bits of a number, which are all that rounding it needs. */
typedef struct tk_leading {
  uint64_t high, low; /* The top bit is set, unless the number is 0. */
  int exponent;       /* It is that of the last bit of `low`. */
  bool negative;
  bool more; /* Some later bit is set. */
} tk_leading;

/* Of a * b. */
tk_leading tk_leading_of_product(uint64_t a, uint64_t b);
tk_leading tk_exact_leading(const tk_exact *sum);
/* The population variance of `count` numbers, from their sum and that of their squares. */
double tk_exact_variance(const tk_exact *sum, const tk_exact *squares, uint64_t count);

/* For a whole number: the result of an integer sum, or the error that it does not fit int64. */
tk_status tk_leading_integer(tk_context *cx, tk_leading x, int64_t *integer);
/* The nearest double, with ties to even. */
double tk_leading_real(tk_leading x);
/* The same of x / divisor. The divisor is positive, and is cut to its first 64 bits. */
double tk_leading_quotient(tk_leading x, tk_leading divisor);

#endif

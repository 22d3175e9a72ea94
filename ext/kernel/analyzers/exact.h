/* Sums that never round: fixed point, wide enough for 2^63 products of any two finite numbers.
 * Adding a term and then its negative leaves the value as it was. */
#ifndef TK_EXACT_H
#define TK_EXACT_H

#include "../core/core.h"

__extension__ typedef unsigned __int128 tk_uint128;
/* The host's memory is aligned to only 8 bytes. */
typedef tk_int128 tk_exact_place __attribute__((aligned(8)));

/* Place i is worth 2^(64 i - TK_EXACT_BIAS). */
enum { TK_EXACT_BIAS = 34 * 64, TK_EXACT_PLACES = 72 };

/* Start it as {0}. A place takes 64 bits of a term and has 64 to spare, so carries can wait until
 * the sum is read. Reading costs by the places in use, which are seldom more than three. */
typedef struct tk_exact {
  unsigned begin, end;
  tk_exact_place places[TK_EXACT_PLACES];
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

TK_INLINE tk_term tk_term_of(const tk_value *number) {
  return number->type == TK_REAL ? tk_term_of_real(number->real)
                                 : tk_term_of_integer(number->integer);
}

TK_INLINE void tk_exact_add(tk_exact *sum, tk_term term) {
  unsigned bit = (unsigned)(term.exponent + TK_EXACT_BIAS), place = bit / 64, shift = bit % 64;
  if (__builtin_expect(place < sum->begin || place + 2 > sum->end, 0)) {
    sum->begin = sum->end && sum->begin < place ? sum->begin : place;
    sum->end = sum->end > place + 2 ? sum->end : place + 2;
  }
  /* Signs follow no pattern, so they take no branch. */
  tk_int128 sign = -(int64_t)term.negative;
  tk_int128 shifted = ((tk_int128)((tk_uint128)term.magnitude << shift) ^ sign) - sign;
  sum->places[place] += (uint64_t)shifted;
  sum->places[place + 1] += (int64_t)(shifted >> 64);
}

/* The short way to add an INTEGER or a REAL, for a loop over rows. False, with nothing added,
 * unless it is an ordinary number whose places are in use already. */
TK_INLINE bool tk_exact_add_quickly(tk_exact *sum, const tk_value *number) {
  int64_t value = number->integer;
  unsigned bit = TK_EXACT_BIAS;
  if (number->type == TK_REAL) {
    unsigned field = (unsigned)((uint64_t)value >> 52) & 0x7ff;
    if (field == 0 || field == 0x7ff)
      return false;
    int64_t one = (int64_t)1 << 52, sign = value >> 63;
    value = (((value & (one - 1)) | one) ^ sign) - sign;
    bit += field - 1075;
  }
  unsigned place = bit / 64, shift = bit % 64;
  if (place < sum->begin || place + 2 > sum->end)
    return false;
  tk_exact_place *places = sum->places + place;
  places[0] += (uint64_t)value << shift;
  places[1] += value >> 1 >> (63 - shift);
  return true;
}

void tk_exact_add_product(tk_exact *sum, tk_term a, tk_term b);

/* The first 128 bits of a number, which are all that rounding it needs. */
typedef struct tk_leading {
  tk_uint128 bits; /* the top one is set, unless the number is 0 */
  int exponent;    /* of the last one */
  bool negative;
  bool more; /* some later bit is set */
} tk_leading;

tk_leading tk_leading_of(tk_uint128 count);
tk_leading tk_exact_leading(const tk_exact *sum);
/* count * squares - sum^2, which is the variance times count^2. */
tk_leading tk_exact_spread(const tk_exact *sum, const tk_exact *squares, uint64_t count);

/* For a whole number. False if it does not fit. */
bool tk_leading_integer(tk_leading x, int64_t *integer);
/* The nearest double, with ties to even. */
double tk_leading_real(tk_leading x);
/* The same of x / divisor. The divisor is positive, and is cut to its first 64 bits. */
double tk_leading_quotient(tk_leading x, tk_leading divisor);

#endif

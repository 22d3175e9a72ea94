/* An exponential from the four operations alone, so that training gives the same bits on every
 * system. It has no branch, so a loop over it can be vectorized. */
#ifndef TK_TRAINING_EXPONENTIAL_H
#define TK_TRAINING_EXPONENTIAL_H

#include "../base/basics.h"

/* Gives e^-|x| to within two units in the last place, or 0 where that is below 1e-307. */
TK_INLINE double tk_decay(double x) {
  /* The first piece of ln 2 can be multiplied by any exponent exactly. */
  const double ln2_high = 0x1.62e42feep-1, ln2_low = 0x1.a39ef35793c76p-33;
  const double rounder = 0x1.8p52; /* A sum with this is whole, and shows in the low bits. */
  double negative = -fabs(x), shifted = negative * 0x1.71547652b82fep0 + rounder;
  double exponent = shifted - rounder, r = negative - exponent * ln2_high - exponent * ln2_low;
  double r2 = r * r, r4 = r2 * r2;
  double low = (1.0 / 2 + r * (1.0 / 6)) + r2 * (1.0 / 24 + r * (1.0 / 120));
  double middle = (1.0 / 720 + r * (1.0 / 5040)) + r2 * (1.0 / 40320 + r * (1.0 / 362880));
  double high =
      (1.0 / 3628800 + r * (1.0 / 39916800)) + r2 * (1.0 / 479001600 + r * (1.0 / 6227020800));
  double result = 1 + (r + r2 * (low + r4 * (middle + r4 * high))), room = 707 + negative;
  uint64_t bits, exponent_bits, room_bits;
  memcpy(&bits, &result, sizeof bits);
  memcpy(&exponent_bits, &shifted, sizeof bits);
  memcpy(&room_bits, &room, sizeof bits);
  bits = (bits + (exponent_bits << 52)) & ((room_bits >> 63) - 1);
  memcpy(&result, &bits, sizeof bits);
  return result;
}

#endif

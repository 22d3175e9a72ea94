/* A logarithm from the four operations alone, so that a fit gives the same bits on every system. */
#include "numeric.h"

double tk_signed_log1p(double x) {
  /* ln 2 in two pieces, of which the first can be multiplied by any exponent exactly. */
  const double ln2_high = 0x1.62e42feep-1, ln2_low = 0x1.a39ef35793c76p-33;
  double magnitude = fabs(x), sum = 1 + magnitude;
  if (sum == 1 || !isfinite(sum))
    return x;
  double lost = magnitude < 1 ? magnitude - (sum - 1) : 1 - (sum - magnitude);
  int exponent;
  double fraction = frexp(sum, &exponent);
  if (fraction * fraction < 0.5) {
    fraction *= 2;
    exponent--;
  }
  /* ln(1 + f) = 2 atanh(s), whose series in s * s loses five bits a term. */
  double f = fraction - 1, s = f / (2 + f), series = 0;
  for (int odd = 23; odd >= 3; odd -= 2)
    series = (series + 2.0 / odd) * (s * s);
  double small = exponent * ln2_low + lost / sum - s * (f - series);
  return copysign(exponent * ln2_high + (f + small), x);
}

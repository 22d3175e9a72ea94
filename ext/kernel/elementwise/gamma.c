/* lgamma and digamma, safe on any thread. Both subtract nearly equal terms, so they work in long
 * double. */
#include "scalars.h"

#ifdef _WIN32
/* MinGW has no lgammal_r. */
double tk_lgamma(double x) {
  return (double)lgammal(x);
}
#else
/* lgammal would write the global signgam. Strict C11 hides this one's declaration. */
long double lgammal_r(long double, int *);

double tk_lgamma(double x) {
  int sign;
  return (double)lgammal_r(x, &sign);
}
#endif

static long double digamma_of_positive(long double x) {
  /* B(2k) / 2k, the Bernoulli numbers of the asymptotic series, from k = 8 down. */
  static const long double series[] = {-3617.0L / 8160, 1.0L / 12,  -691.0L / 32760, 1.0L / 132,
                                       -1.0L / 240,     1.0L / 252, -1.0L / 120,     1.0L / 12};
  long double steps = 0, tail = 0;
  while (x < 12) { /* from here on, the first term left out is about 1e-19 */
    steps += 1 / x;
    x += 1;
  }
  long double inverse_square = 1 / (x * x);
  for (size_t i = 0; i < TK_COUNT_OF(series); i++)
    tail = (tail + series[i]) * inverse_square;
  return logl(x) - 0.5L / x - tail - steps;
}

double tk_digamma(double x) {
  const long double pi = 3.14159265358979323846264338327950288L;
  if (x == 0 || !isfinite(x))
    return x == 0 ? copysign(INFINITY, -x) : x > 0 ? x : NAN;
  if (x > 0)
    return (double)digamma_of_positive(x);
  /* The reflection formula. Taking off the whole periods first is exact. */
  double fraction = x - rint(x);
  if (fraction == 0)
    return NAN;
  return (double)(digamma_of_positive(1.0L - x) - pi / tanl(pi * fraction));
}

/* Finds a vast number among ordinary ones, such as 1e30 for "unknown". Beside it the others round
 * to one value when they are scaled, and a solver cannot tell that it has missed its optimum. */
#ifndef TK_MAGNITUDES_H
#define TK_MAGNITUDES_H

#include "../base/basics.h"

/* A band is narrower than a vast jump, so every such jump lies between two bands. */
enum { TK_MAGNITUDE_BANDS = 8, TK_BAND_BINADES = 32, TK_LEAST_BINADE = -40 };

typedef struct tk_magnitude_band {
  double least, most; /* They go by magnitude, but keep their signs. */
  int64_t rows;
} tk_magnitude_band;

/* Start it as {0}. The order of the numbers makes no difference. */
typedef struct tk_magnitudes {
  tk_magnitude_band bands[TK_MAGNITUDE_BANDS];
} tk_magnitudes;

/* What is under about 1e-12 counts as 0, since it is usually the residue of a subtraction. */
TK_INLINE void tk_magnitudes_add(tk_magnitudes *magnitudes, double x, int64_t rows) {
  int binade = (int)(tk_ordinal_of(fabs(x)) >> 52) - 1023;
  if (binade < TK_LEAST_BINADE || !isfinite(x))
    return;
  tk_magnitude_band *band = &magnitudes->bands[tk_min_size(
      (size_t)(binade - TK_LEAST_BINADE) / TK_BAND_BINADES, TK_MAGNITUDE_BANDS - 1)];
  if (band->rows == 0 || fabs(x) < fabs(band->least) || (-x == band->least && x < 0))
    band->least = x;
  if (fabs(x) > fabs(band->most) || (-x == band->most && x < 0))
    band->most = x;
  band->rows += rows;
}

/* Gives the least number that is over 1e12 times the next smaller one, or 0 if there is none. If
 * most rows are above the jump, and vary, then they are the ordinary ones. */
static inline double tk_vast_number(const tk_magnitudes *magnitudes) {
  const tk_magnitude_band *bands = magnitudes->bands, *end = bands + TK_MAGNITUDE_BANDS;
  int64_t below = 0;
  double smaller = INFINITY;
  for (const tk_magnitude_band *band = bands; band < end; band++) {
    int64_t above = 0;
    bool varies = false;
    if (band->rows == 0)
      continue;
    for (const tk_magnitude_band *upper = band; upper < end; upper++) {
      above += upper->rows;
      varies |= fabs(upper->least) != fabs(upper->most);
    }
    if (fabs(band->least) > 1e12 * smaller && (above <= below || !varies))
      return band->least;
    below += band->rows;
    smaller = fabs(band->most);
  }
  return 0;
}

#endif

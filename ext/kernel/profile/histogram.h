/* A histogram of sorted numbers, in one pass. Equal steps would put most of a skewed column in one
 * bar, so steps that double and steps that halve are counted beside them. */
#ifndef TK_PROFILE_HISTOGRAM_H
#define TK_PROFILE_HISTOGRAM_H

#include "examples.h"

enum { TK_PROFILE_BAR_COUNT = 10 };

typedef struct tk_bar {
  tk_value least, most;
  int64_t count;
} tk_bar;

typedef struct tk_bars {
  tk_bar at[TK_PROFILE_BAR_COUNT];
} tk_bars;

/* It starts as zeros. */
typedef struct tk_bar_counter {
  tk_bars equal, doubling, halving;
} tk_bar_counter;

/* The number lies in that equal step, and `share` of the way from the least to the greatest. */
void tk_count_in_bars(tk_bar_counter *counter, const tk_counted *number, int step, double share);
/* Gives the equal steps, unless one has over half of the numbers and other steps spread them more.
 */
const tk_bars *tk_clearest_bars(const tk_bar_counter *counter);

#endif

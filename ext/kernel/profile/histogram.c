#include "histogram.h"

static void add_to_bar(tk_bar *bar, const tk_counted *number) {
  if (bar->count == 0)
    bar->least = number->value;
  bar->most = number->value;
  bar->count += number->count;
}

/* Gives 0 for the upper half of the way, 1 for the quarter below that, and so on. */
static int halvings_to(double share) {
  int halvings = 0;
  for (; halvings < TK_PROFILE_BAR_COUNT - 1 && share < 0.5; halvings++)
    share *= 2;
  return halvings;
}

void tk_count_in_bars(tk_bar_counter *counter, const tk_counted *number, int step, double share) {
  add_to_bar(&counter->equal.at[step], number);
  add_to_bar(&counter->doubling.at[TK_PROFILE_BAR_COUNT - 1 - halvings_to(share)], number);
  add_to_bar(&counter->halving.at[halvings_to(1 - share)], number);
}

static int64_t tallest_bar(const tk_bars *bars) {
  int64_t tallest = 0;
  for (int i = 0; i < TK_PROFILE_BAR_COUNT; i++)
    tallest = bars->at[i].count > tallest ? bars->at[i].count : tallest;
  return tallest;
}

const tk_bars *tk_clearest_bars(const tk_bar_counter *counter) {
  const tk_bars *uneven = tallest_bar(&counter->halving) < tallest_bar(&counter->doubling)
                              ? &counter->halving
                              : &counter->doubling;
  int64_t count = 0, tallest = tallest_bar(&counter->equal);
  for (int i = 0; i < TK_PROFILE_BAR_COUNT; i++)
    count += counter->equal.at[i].count;
  return tallest > count / 2 && tallest_bar(uneven) < tallest ? uneven : &counter->equal;
}

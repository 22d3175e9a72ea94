/* The distribution of each column of numbers or dates, from one walk over its distinct values in
 * order. The count and the range are known by then, so each value finds its deciles and its bar as
 * it passes. */
#include "../analyzers/moments.h"
#include "../features/magnitudes.h"
#include "column.h"

/* The column that the walk is in. */
typedef struct sorted_walk {
  tk_profile *profile;
  tk_column_profile *column;
  int64_t count, passed; /* of the values */
  int next_decile;
  double half_bar; /* half the width of a bar, which unlike the whole cannot overflow */
  tk_counted greatest;
  tk_moments moments;
  tk_magnitudes magnitudes;
  tk_bar_counter bars;
  /* The last values that occur once. Each would displace the one before it among the commonest, so
   * they are offered only at the end. */
  tk_counted lone[TK_TOP_SHOWN];
  size_t lone_count;
  /* Of the finite values, scaled to 0…1: the sums of their powers, from the 0th. */
  double half_range, powers[4];
} sorted_walk;

/* Bars of integers have a whole width, or some would span one integer more than the others. */
static void start_distribution(sorted_walk *walk, tk_column_profile *column) {
  *walk = (sorted_walk){.profile = walk->profile, .column = column};
  walk->moments.skips_bounds = true;
  walk->count = walk->profile->rows - column->missing;
  walk->half_range = fmax(column->most / 2 - column->least / 2, 0);
  walk->half_bar = walk->half_range / TK_PROFILE_BAR_COUNT;
  column->distribution.bar_count = walk->half_bar > 0 ? TK_PROFILE_BAR_COUNT : 1;
  if (column->type == TK_COLUMN_INTEGER) {
    walk->half_bar = ceil((2 * walk->half_range + 1) / TK_PROFILE_BAR_COUNT) / 2;
    column->distribution.bar_count =
        (int)fmin(walk->half_range / walk->half_bar + 1, TK_PROFILE_BAR_COUNT);
  }
}

static void add_to_shape(sorted_walk *walk, const tk_counted *counted) {
  tk_distribution *distribution = &walk->column->distribution;
  double number = tk_number_real(counted->value), half = number / 2 - walk->column->least / 2;
  double bar = half / walk->half_bar;
  double scaled = half / walk->half_range, term = (double)counted->count;
  int last = distribution->bar_count - 1, step = bar >= last ? last : bar > 0 ? (int)bar : 0;
  distribution->bars[step] += counted->count;
  tk_count_in_bars(&walk->bars, counted, step, scaled);
  if (!isfinite(number) || walk->half_range == 0)
    return;
  for (size_t power = 0; power < TK_COUNT_OF(walk->powers); power++) {
    walk->powers[power] += term;
    term *= scaled;
  }
}

static double skewness_of(const double powers[4]) {
  double mean = powers[1] / powers[0], square = powers[2] / powers[0];
  double third = powers[3] / powers[0] - 3 * mean * square + 2 * mean * mean * mean;
  return third / pow(square - mean * mean, 1.5);
}

static tk_status end_distribution(tk_context *cx, const sorted_walk *walk) {
  if (!walk->column)
    return TK_OK;
  for (size_t i = 0; i < tk_min_size(walk->lone_count, TK_TOP_SHOWN); i++)
    TK_TRY(tk_keep_commonest(cx, &walk->column->top, TK_TOP_SHOWN, &walk->lone[i]));
  tk_distribution *distribution = &walk->column->distribution;
  distribution->max = walk->greatest.value;
  distribution->mean = tk_moments_mean(&walk->moments);
  distribution->deviation = sqrt(tk_moments_variance(&walk->moments));
  distribution->skewness = skewness_of(walk->powers);
  distribution->histogram = *tk_clearest_bars(&walk->bars);
  distribution->max_rows = walk->greatest.count;
  distribution->vast = tk_vast_number(&walk->magnitudes);
  return TK_OK;
}

/* The position in the sorted values that tquantiles takes. */
static int64_t decile_position(int decile, int64_t count) {
  return (decile + 1) * (count / 10) + (decile + 1) * (count % 10) / 10;
}

static tk_status walk_number(tk_context *cx, void *user, const tk_counted *counted) {
  sorted_walk *walk = user;
  tk_column_profile *column = tk_profile_column(walk->profile, counted->column);
  tk_distribution *distribution = &column->distribution;
  double number = tk_number_real(counted->value);
  if (!tk_type_is_ordered(column->type))
    return TK_OK;
  if (column != walk->column) {
    TK_TRY(end_distribution(cx, walk));
    start_distribution(walk, column);
    distribution->min = counted->value;
    distribution->min_rows = counted->count;
  } else {
    distribution->below_max = tk_number_real(walk->greatest.value);
    distribution->rises += counted->first_row > walk->greatest.first_row;
  }
  if (walk->passed == distribution->min_rows)
    distribution->above_min = number;
  for (; walk->next_decile < TK_DECILES &&
         decile_position(walk->next_decile, walk->count) < walk->passed + counted->count;
       walk->next_decile++) {
    distribution->deciles[walk->next_decile] = counted->value;
    distribution->below[walk->next_decile] = walk->passed;
    distribution->at[walk->next_decile] = counted->count;
  }
  walk->passed += counted->count;
  walk->greatest = *counted;
  add_to_shape(walk, counted);
  if (column->type == TK_COLUMN_DATE)
    return TK_OK;
  column->uniques++;
  tk_magnitudes_add(&walk->magnitudes, number, counted->count);
  distribution->has_fractions |= counted->value.type == TK_REAL;
  if (isinf(number))
    TK_TRY(tk_keep_earliest(cx, &distribution->infinities, 2, counted));
  if (counted->count == 1) {
    tk_moments_add(&walk->moments, counted->value);
    walk->lone[walk->lone_count++ % TK_TOP_SHOWN] = *counted;
    return TK_OK;
  }
  tk_moments_add_repeated(&walk->moments, counted->value, counted->count);
  return tk_keep_commonest(cx, &column->top, TK_TOP_SHOWN, counted);
}

static size_t own_number_count(const tk_profile *profile, int c) {
  const tk_keys *table = tk_own_table(&profile->numbers, c);
  return table && tk_type_is_ordered(tk_profile_column(profile, c)->type) ? table->count : 0;
}

/* A task passes no context. The lists of examples have their room by then, so nothing can fail. */
static tk_status walk_own_numbers(tk_context *cx, tk_profile *profile, int c) {
  sorted_walk walk = {.profile = profile};
  if (own_number_count(profile, c) == 0)
    return TK_OK;
  TK_TRY(tk_visit_own_numbers(cx, &profile->numbers, c, tk_profile_column(profile, c)->order.data,
                              walk_number, &walk));
  return end_distribution(cx, &walk);
}

static void walk_own_numbers_task(void *profile, size_t task, int worker) {
  (void)worker;
  walk_own_numbers(NULL, profile, (int)task);
}

/* The order takes the place of the index. A column whose order would not fit goes to the tally. */
static tk_status prepare_own_walk(tk_context *cx, tk_profile *profile, int c) {
  tk_column_profile *column = tk_profile_column(profile, c);
  size_t size = 2 * own_number_count(profile, c) * sizeof(tk_sort_item);
  if (size == 0)
    return TK_OK;
  tk_array_free(cx, &tk_own_table(&profile->numbers, c)->index);
  if (cx->memory_used + size > cx->memory_limit)
    return tk_column_counts_share(cx, &profile->numbers, c);
  TK_TRY(tk_examples_reserve(cx, &column->top, TK_TOP_SHOWN));
  TK_TRY(tk_examples_reserve(cx, &column->distribution.infinities, 2));
  return tk_array_set_capacity(cx, &column->order, size);
}

static tk_status walk_all_own_numbers(tk_context *cx, tk_profile *profile) {
  /* Nothing interrupts a job, and this many numbers are sorted in a fraction of a second. */
  enum { FEWEST_FOR_HELPERS = 4096, MOST_FOR_HELPERS = 1 << 23 };
  size_t count = 0;
  for (int c = 0; c < profile->width; c++)
    count += own_number_count(profile, c);
  bool helped = profile->workers && count >= FEWEST_FOR_HELPERS && count <= MOST_FOR_HELPERS;
  for (int c = 0; c < profile->width; c++) {
    TK_TRY(prepare_own_walk(cx, profile, c));
    if (!helped) {
      TK_TRY(walk_own_numbers(cx, profile, c));
      tk_array_free(cx, &tk_profile_column(profile, c)->order);
    }
  }
  if (helped)
    tk_workers_run(profile->workers, (size_t)profile->width, walk_own_numbers_task, profile);
  for (int c = 0; c < profile->width; c++) {
    tk_array_free(cx, &tk_profile_column(profile, c)->order);
    if (tk_own_table(&profile->numbers, c))
      tk_keys_free(cx, tk_own_table(&profile->numbers, c));
  }
  return TK_OK;
}

tk_status tk_summarize_numbers(tk_context *cx, tk_profile *profile) {
  sorted_walk walk = {.profile = profile};
  TK_TRY(walk_all_own_numbers(cx, profile));
  TK_TRY(tk_column_counts_each(cx, &profile->numbers, true, walk_number, &walk));
  return end_distribution(cx, &walk);
}

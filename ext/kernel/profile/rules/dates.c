/* Which format a column's dates have. */
#include "rules.h"

/* A spreadsheet's day numbers are taken for dates from 1927 to 2064. */
enum { LEAST_SERIAL = 10000, GREATEST_SERIAL = 60000, CENTURY = 100, WIDEST_SPAN_RATIO = 4 };

int tk_layout_of_number(const tk_column_profile *column, double number) {
  if (!column->sense.date || column->hints.use == TK_USE_LABEL)
    return -1;
  if (number >= 19000101 && number <= 20991231)
    return TK_DIGITS_LAYOUT;
  if (column->sense.day && number >= LEAST_SERIAL && number <= GREATEST_SERIAL)
    return TK_SERIAL_LAYOUT;
  return column->sense.day && column->hints.format.size ? TK_GIVEN_LAYOUT : -1;
}

static tk_clock clock_of_layout(const tk_layout_tally *tally) {
  if (tally->rows[TK_CLOCK_OF_12] > tally->rows[TK_CLOCK_OF_24])
    return TK_CLOCK_OF_12;
  return tally->rows[TK_CLOCK_OF_24] ? TK_CLOCK_OF_24 : TK_NO_CLOCK;
}

static int64_t rows_of_layout(const tk_layout_tally *tally) {
  tk_clock clock = clock_of_layout(tally);
  return tally->rows[TK_NO_CLOCK] + (clock ? tally->rows[clock] : 0);
}

static bool layout_has_year(const tk_layout_tally *tally, int year) {
  return tally->years[year % CENTURY / 64] >> year % CENTURY % 64 & 1;
}

/* Counts the years from the first to the last, if two digits mean `pivot` at the earliest. */
static int span_of_years(const tk_layout_tally *tally, int pivot) {
  int first = pivot, last = pivot + CENTURY - 1;
  while (first < last && !layout_has_year(tally, first))
    first++;
  while (first < last && !layout_has_year(tally, last))
    last--;
  return last - first + 1;
}

/* Gives the first year under the pivot that makes the span least. */
static int tightest_pivot(const tk_layout_tally *tally) {
  int best = TK_USUAL_PIVOT;
  for (int year = 1900; year < 1900 + CENTURY; year++)
    if (layout_has_year(tally, year) && span_of_years(tally, year) < span_of_years(tally, best))
      best = year;
  return best;
}

static int least_span(const tk_layout_tally *tally) {
  return span_of_years(tally, tightest_pivot(tally));
}

/* Read as y/m/d, the days of 31/01/19 would be 31 years, so a much wider reading is dropped. */
static unsigned without_wide_layouts(const tk_layout_tally *tallies, unsigned layouts) {
  int narrowest = CENTURY;
  for (int layout = 0; layout < TK_DATE_LAYOUTS; layout++)
    if (layouts >> layout & 1 && least_span(&tallies[layout]) < narrowest)
      narrowest = least_span(&tallies[layout]);
  for (int layout = 0; layout < TK_DATE_LAYOUTS; layout++)
    if (layouts >> layout & 1 && least_span(&tallies[layout]) > WIDEST_SPAN_RATIO * narrowest)
      layouts &= ~(1U << layout);
  return layouts;
}

/* A few times of day are slots, and so categories. Among others such as 31:07 they are lengths. */
static bool holds_times_of_day(const tk_column_profile *column) {
  enum { MOST_SLOTS = 24 };
  return column->survey.distinct_texts > MOST_SLOTS &&
         rows_of_layout(&column->survey.layouts[TK_TIME_LAYOUT]) == tk_unmarked_rows(column);
}

unsigned tk_best_layouts(const tk_column_profile *column) {
  const tk_layout_tally *tallies = column->survey.layouts;
  int64_t most = 1;
  unsigned layouts = 0;
  for (int layout = 0; layout < TK_DATE_LAYOUTS; layout++) {
    int64_t rows = rows_of_layout(&tallies[layout]);
    if (layout == TK_TIME_LAYOUT && !holds_times_of_day(column))
      continue;
    if (rows >= most)
      layouts = (rows == most ? layouts : 0) | 1U << layout;
    most = rows > most ? rows : most;
  }
  if (layouts >> TK_GIVEN_LAYOUT)
    return 1U << TK_GIVEN_LAYOUT;
  return layouts & (layouts - 1) ? without_wide_layouts(tallies, layouts) : layouts;
}

static tk_text format_of_layout(const tk_column_profile *column, int layout) {
  return layout == TK_GIVEN_LAYOUT
             ? column->hints.format
             : tk_layout_format(layout, clock_of_layout(&column->survey.layouts[layout]));
}

static bool has_short_year(tk_text format) {
  for (size_t at = 0; at + 1 < format.size; at++)
    if (format.bytes[at] == '%' && format.bytes[at + 1] == 'y')
      return true;
  return false;
}

/* Two-digit years are in doubt if another pivot would bring them closer together. The one that is
 * offered leaves as much room before them as after. */
static void judge_pivot(const tk_layout_tally *tally, tk_reading *reading) {
  if (!has_short_year(reading->format)) {
    reading->writing.pivot = 0;
  } else if (!reading->writing.pivot && !reading->doubt &&
             least_span(tally) < span_of_years(tally, TK_USUAL_PIVOT)) {
    reading->doubt = TK_DOUBT_PIVOT;
    reading->better_pivot = tightest_pivot(tally) - (CENTURY - least_span(tally)) / 2;
  }
}

tk_candidate tk_read_as_dates(const tk_column_profile *column, unsigned proven) {
  const tk_survey *survey = &column->survey;
  tk_candidate candidate = {.reading = {.mostly = TK_MOSTLY_DATES},
                            .rows = survey->iso_dates,
                            .meant = survey->date_like,
                            .distinct = survey->distinct_dates};
  tk_reading *reading = &candidate.reading;
  unsigned layouts = tk_best_layouts(column);
  reading->writing.forgives = column->hints.writing.forgives;
  if (layouts == 0)
    return candidate;
  if (layouts & proven)
    layouts &= proven;
  int layout = __builtin_ctz(layouts);
  reading->format = format_of_layout(column, layout);
  reading->writing.pivot = column->hints.writing.pivot;
  candidate.rows += rows_of_layout(&survey->layouts[layout]);
  candidate.meant = candidate.rows > candidate.meant ? candidate.rows : candidate.meant;
  if ((layouts &= layouts - 1)) {
    reading->doubt = TK_DOUBT_FORMAT;
    reading->rival = format_of_layout(column, __builtin_ctz(layouts));
  }
  judge_pivot(&survey->layouts[layout], reading);
  return candidate;
}

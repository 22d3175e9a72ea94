/* Most texts are no dates, so their shape is looked at before any layout is tried. */
#include "date_layouts.h"

#include "../base/text.h"

enum { LONGEST_WRITTEN_DATE = 48, FIRST_LAYOUT_WITH_NAME = 6, MOST_DATE_LETTERS = 24 };

#define WITH_CLOCKS(layout)                                                                        \
  { layout, layout " %H:%M:%S", layout " %I:%M:%S %p" }

tk_text tk_layout_format(int layout, tk_clock clock) {
  static const char *const formats[TK_GIVEN_LAYOUT][TK_CLOCKS] = {WITH_CLOCKS("%d/%m/%Y"),
                                                                  WITH_CLOCKS("%m/%d/%Y"),
                                                                  WITH_CLOCKS("%Y/%m/%d"),
                                                                  WITH_CLOCKS("%d/%m/%y"),
                                                                  WITH_CLOCKS("%m/%d/%y"),
                                                                  WITH_CLOCKS("%y/%m/%d"),
                                                                  WITH_CLOCKS("%d-%b-%Y"),
                                                                  WITH_CLOCKS("%d-%b-%y"),
                                                                  WITH_CLOCKS("%d %b %Y"),
                                                                  WITH_CLOCKS("%d %b %y"),
                                                                  WITH_CLOCKS("%b %d, %Y"),
                                                                  WITH_CLOCKS("%b %d %Y"),
                                                                  {"%Y-%m"},
                                                                  {"%m/%Y"},
                                                                  {"%b %Y"},
                                                                  {"%b-%Y"},
                                                                  {"%b-%y"},
                                                                  {"%Y%m%d"},
                                                                  {"serial"}};
  assert(layout < TK_GIVEN_LAYOUT && formats[layout][clock]);
  return tk_text_of(formats[layout][clock]);
}

bool tk_tally_date(tk_layout_tally *tally, tk_text text, tk_text format, tk_clock clock,
                   int64_t rows) {
  tk_date date;
  if (tk_parse_formatted_date(text, format, 0, &date) != TK_DATE_READ)
    return false;
  int year = tk_civil_time_of(date.seconds).year % 100;
  tally->rows[clock] += rows;
  tally->years[year / 64] |= UINT64_C(1) << year % 64;
  return true;
}

bool tk_tally_common_layouts(tk_layout_tally *tallies, tk_text text, tk_date_shape shape,
                             int64_t rows) {
  bool read = false;
  int count = shape.has_letters ? TK_LAYOUTS_OF_DAYS : FIRST_LAYOUT_WITH_NAME;
  for (int layout = TK_LAYOUTS_OF_DAYS; shape.may_be_month && layout < TK_COMMON_LAYOUTS; layout++)
    read |= tk_tally_date(&tallies[layout], text, tk_layout_format(layout, TK_NO_CLOCK),
                          TK_NO_CLOCK, rows);
  for (int layout = 0; shape.may_be_date && layout < count; layout++)
    read |= tk_tally_date(&tallies[layout], text, tk_layout_format(layout, shape.clock),
                          shape.clock, rows);
  return read;
}

/* The runs of digits and the letters that come before any time. */
typedef struct date_parts_seen {
  int runs, long_runs, letters;
  bool has_year, starts_with_year;
} date_parts_seen;

static date_parts_seen see_date_parts(tk_text text) {
  date_parts_seen seen = {0};
  for (size_t at = 0, end; at < text.size && seen.runs < 3; at = tk_max_size(end, at + 1)) {
    for (end = at; end < text.size && tk_is_digit(text.bytes[end]);)
      end++;
    if (end < text.size && text.bytes[end] == ':')
      break;
    bool is_year = end - at == 4 &&
                   (memcmp(text.bytes + at, "19", 2) == 0 || memcmp(text.bytes + at, "20", 2) == 0);
    seen.runs += end > at;
    seen.long_runs += end - at > 2;
    seen.letters += end == at && tk_lower_case(text.bytes[at]) >= 'a';
    seen.has_year |= is_year;
    seen.starts_with_year |= is_year && at == 0;
  }
  return seen;
}

static tk_clock clock_of_date(tk_text text) {
  if (!memchr(text.bytes, ':', text.size))
    return TK_NO_CLOCK;
  text.size -= text.bytes[text.size - 1] == '.';
  return tk_lower_case(text.bytes[text.size - 1]) == 'm' ? TK_CLOCK_OF_12 : TK_CLOCK_OF_24;
}

tk_date_shape tk_date_shape_of(tk_text text) {
  enum { SHORTEST_WRITTEN_DATE = 6 };
  tk_text rest = text;
  if (text.size < SHORTEST_WRITTEN_DATE || text.size > LONGEST_WRITTEN_DATE ||
      !(tk_is_digit(text.bytes[0]) || tk_take_month_name(&rest, &(int){0}) ||
        tk_take_weekday_name(&rest)))
    return (tk_date_shape){0};
  date_parts_seen seen = see_date_parts(text);
  bool may_be_date = seen.runs == 3 || (seen.runs == 2 && seen.letters >= 3);
  /* After a year, a word is more likely a make of car than a month. */
  return (tk_date_shape){.may_be_date = may_be_date,
                         .is_date = may_be_date && seen.has_year && seen.long_runs == 1 &&
                                    seen.letters <= (seen.starts_with_year ? 0 : MOST_DATE_LETTERS),
                         .may_be_month =
                             seen.letters ? seen.runs == 1 : seen.runs == 2 && seen.has_year,
                         .has_letters = seen.letters > 0,
                         .clock = clock_of_date(text)};
}

/* Most texts are no dates, so their shape is looked at before any layout is tried. */
#include "date_layouts.h"

#include "../base/text.h"

enum { LONGEST_WRITTEN_DATE = 48, FIRST_LAYOUT_WITH_NAME = 7, MOST_DATE_LETTERS = 24 };

#define WITH_CLOCKS(layout)                                                                        \
  { layout, layout " %H:%M:%S", layout " %I:%M:%S %p" }

tk_text tk_layout_format(int layout, tk_clock clock) {
  static const char *const formats[TK_GIVEN_LAYOUT][TK_CLOCKS] = {WITH_CLOCKS("%d/%m/%Y"),
                                                                  WITH_CLOCKS("%m/%d/%Y"),
                                                                  WITH_CLOCKS("%Y/%m/%d"),
                                                                  WITH_CLOCKS("%d/%m/%y"),
                                                                  WITH_CLOCKS("%m/%d/%y"),
                                                                  WITH_CLOCKS("%y/%m/%d"),
                                                                  WITH_CLOCKS("%Y年%m月%d日"),
                                                                  WITH_CLOCKS("%d-%b-%Y"),
                                                                  WITH_CLOCKS("%d-%b-%y"),
                                                                  WITH_CLOCKS("%d %b %Y"),
                                                                  WITH_CLOCKS("%d %b %y"),
                                                                  WITH_CLOCKS("%b %d, %Y"),
                                                                  WITH_CLOCKS("%b %d %Y"),
                                                                  WITH_CLOCKS("%d %b, %Y"),
                                                                  WITH_CLOCKS("%b-%d-%Y"),
                                                                  WITH_CLOCKS("%Y-%b-%d"),
                                                                  WITH_CLOCKS("%Y %b %d"),
                                                                  WITH_CLOCKS("%d%b%Y"),
                                                                  WITH_CLOCKS("%d%b%y"),
                                                                  {NULL, "%b %d %H:%M:%S %Y"},
                                                                  {"%Y-%m"},
                                                                  {"%m/%Y"},
                                                                  {"%b %Y"},
                                                                  {"%b-%Y"},
                                                                  {"%b-%y"},
                                                                  {NULL, "%H:%M:%S", "%I:%M:%S %p"},
                                                                  {"%Y%m%d"},
                                                                  {"serial"}};
  assert(layout < TK_GIVEN_LAYOUT);
  return tk_text_of(formats[layout][clock] ? formats[layout][clock] : "");
}

bool tk_is_time_format(tk_text format) {
  return tk_same_text(format, tk_layout_format(TK_TIME_LAYOUT, TK_CLOCK_OF_24)) ||
         tk_same_text(format, tk_layout_format(TK_TIME_LAYOUT, TK_CLOCK_OF_12));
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
  for (int layout = TK_LAYOUTS_OF_DAYS; shape.may_be_month && layout < TK_TIME_LAYOUT; layout++)
    read |= tk_tally_date(&tallies[layout], text, tk_layout_format(layout, TK_NO_CLOCK),
                          TK_NO_CLOCK, rows);
  for (int layout = 0; shape.may_be_date && layout < count; layout++)
    read |= tk_tally_date(&tallies[layout], text, tk_layout_format(layout, shape.clock),
                          shape.clock, rows);
  if (shape.may_be_time)
    (void)tk_tally_date(&tallies[TK_TIME_LAYOUT], text,
                        tk_layout_format(TK_TIME_LAYOUT, shape.clock), shape.clock, rows);
  return read;
}

/* The runs of digits and the letters that come before any time. */
typedef struct date_parts_seen {
  int runs, long_runs, letters;
  bool has_year, starts_with_year;
} date_parts_seen;

static bool is_recent_year(const char *digits) {
  return (memcmp(digits, "19", 2) == 0 || memcmp(digits, "20", 2) == 0) && tk_is_digit(digits[2]) &&
         tk_is_digit(digits[3]);
}

static date_parts_seen see_date_parts(tk_text text) {
  date_parts_seen seen = {0};
  for (size_t at = 0, end; at < text.size && seen.runs < 3; at = tk_max_size(end, at + 1)) {
    for (end = at; end < text.size && tk_is_digit(text.bytes[end]);)
      end++;
    if (end < text.size && text.bytes[end] == ':')
      break;
    bool is_year = end - at == 4 && is_recent_year(text.bytes + at);
    seen.runs += end > at;
    seen.long_runs += end - at > 2;
    seen.letters += end == at && (int8_t)tk_lower_case(text.bytes[at]) >= 'a';
    seen.has_year |= is_year;
    seen.starts_with_year |= is_year && at == 0;
  }
  return seen;
}

static tk_clock clock_of_date(tk_text text) {
  const char *colon = memchr(text.bytes, ':', text.size);
  if (!colon)
    return TK_NO_CLOCK;
  for (const char *at = colon; at + 1 < text.bytes + text.size; at++)
    if ((tk_lower_case(*at) == 'a' || tk_lower_case(*at) == 'p') &&
        (tk_lower_case(at[1]) == 'm' || at[1] == '.'))
      return TK_CLOCK_OF_12;
  return TK_CLOCK_OF_24;
}

/* The minutes have two digits, which the score 2:1 has not. */
static bool starts_with_time(tk_text text) {
  size_t colon = text.size > 1 && text.bytes[1] == ':' ? 1 : 2;
  return text.size > colon + 2 && tk_is_digit(text.bytes[0]) && text.bytes[colon] == ':' &&
         tk_is_digit(text.bytes[colon + 2]);
}

tk_date_shape tk_date_shape_of(tk_text text) {
  enum { SHORTEST_WRITTEN_DATE = 6 };
  tk_text rest = text;
  if (starts_with_time(text))
    return (tk_date_shape){.may_be_time = true, .clock = clock_of_date(text)};
  if (text.size < SHORTEST_WRITTEN_DATE || text.size > LONGEST_WRITTEN_DATE ||
      !(tk_is_digit(text.bytes[0]) || tk_take_month_name(&rest, &(int){0}) ||
        tk_take_weekday_name(&rest)))
    return (tk_date_shape){0};
  date_parts_seen seen = see_date_parts(text);
  tk_clock clock = clock_of_date(text);
  /* The year may follow the time, or touch it. */
  bool may_be_date =
      seen.runs == 3 || (seen.runs + (clock != TK_NO_CLOCK) >= 2 && seen.letters >= 3);
  if (may_be_date && seen.runs == 1 && !tk_is_digit(text.bytes[0]) &&
      text.bytes[text.size - 5] == ' ' && is_recent_year(text.bytes + text.size - 4))
    seen = (date_parts_seen){.runs = 2, .long_runs = 1, .letters = seen.letters, .has_year = true};
  /* After a year, a word is more likely a make of car than a month. */
  return (tk_date_shape){
      .may_be_date = may_be_date,
      .is_date = may_be_date && seen.runs > 1 && seen.has_year && seen.long_runs == 1 &&
                 seen.letters <= (seen.starts_with_year ? 0 : MOST_DATE_LETTERS),
      .may_be_month = seen.letters ? seen.runs == 1 : seen.runs == 2 && seen.has_year,
      .has_letters = seen.letters > 0,
      .clock = clock};
}

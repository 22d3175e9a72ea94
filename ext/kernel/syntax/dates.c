/* Reads dates. The C library is no help here: strptime follows the locale, accepts February 30, and
 * is absent on Windows. */
#include "dates.h"

#include "../core/core.h"

/* 1970-01-01, counted from 0000-01-01; and the days of the years 0 to 9999. */
enum { UNIX_EPOCH_DAY = 719528, CALENDAR_DAYS = 3652425 };

typedef struct date_fields {
  int year, month, day, hour, minute, second;
  double fraction; /* of a second */
  int offset;      /* seconds east of UTC */
} date_fields;

static int days_before_month(int year, int month) {
  static const short days[] = {0, 31, 59, 90, 120, 151, 181, 212, 243, 273, 304, 334, 365};
  bool leap = year % 4 == 0 && (year % 100 != 0 || year % 400 == 0);
  return days[month - 1] + (leap && month > 2);
}

static int days_before_year(int year) {
  return 365 * year + (year + 3) / 4 - (year + 99) / 100 + (year + 399) / 400;
}

static tk_date_reading accept_seconds(double read, double *seconds) {
  double day = floor(floor(read) / TK_SECONDS_A_DAY) + UNIX_EPOCH_DAY;
  if (!(day >= 0 && day < CALENDAR_DAYS))
    return TK_DATE_IMPOSSIBLE;
  *seconds = read;
  return TK_DATE_READ;
}

static tk_date_reading accept_date_fields(const date_fields *f, double *seconds) {
  bool midnight = f->hour == 24 && f->minute == 0 && f->second == 0 && f->fraction == 0;
  if (f->month < 1 || f->month > 12 || f->day < 1 || (f->hour > 23 && !midnight) ||
      f->minute > 59 || f->second > 60)
    return TK_DATE_IMPOSSIBLE;
  int yearday = days_before_month(f->year, f->month) + f->day;
  if (yearday > days_before_month(f->year, f->month + 1))
    return TK_DATE_IMPOSSIBLE;
  int64_t day = days_before_year(f->year) + yearday - 1 - UNIX_EPOCH_DAY;
  /* A leap second stays in its minute. */
  int time = f->hour * 3600 + f->minute * 60 + (f->second == 60 ? 59 : f->second) - f->offset;
  double whole = (double)(day * TK_SECONDS_A_DAY + time);
  /* Rounding must not carry .9999999 into the next second, and so perhaps the next year. */
  double read = whole + f->fraction;
  return accept_seconds(read < whole + 1 ? read : nextafter(read, whole), seconds);
}

tk_civil_time tk_civil_time_of(double seconds) {
  int64_t since_year_0 = (int64_t)floor(seconds) + (int64_t)UNIX_EPOCH_DAY * TK_SECONDS_A_DAY;
  assert(since_year_0 >= 0 && since_year_0 / TK_SECONDS_A_DAY < CALENDAR_DAYS);
  int day = (int)(since_year_0 / TK_SECONDS_A_DAY), time = (int)(since_year_0 % TK_SECONDS_A_DAY);
  tk_civil_time civil = {.year = (int)((int64_t)day * 400 / 146097) + 1,
                         .month = 12,
                         .hour = time / 3600,
                         .minute = time / 60 % 60,
                         .second = time % 60,
                         .weekday = (day + 5) % 7}; /* the year 0 began on a Saturday */
  while (days_before_year(civil.year) > day)
    civil.year--;
  civil.yearday = day - days_before_year(civil.year) + 1;
  while (days_before_month(civil.year, civil.month) >= civil.yearday)
    civil.month--;
  civil.day = civil.yearday - days_before_month(civil.year, civil.month);
  return civil;
}

static bool take_date_character(tk_text *rest, const char *choices) {
  return rest->size && *rest->bytes && strchr(choices, *rest->bytes) && tk_text_take(rest, 1);
}

static bool date_goes_on_with_digit(tk_text rest) {
  return rest.size && tk_is_digit(*rest.bytes);
}

static bool take_date_digits(tk_text *rest, int least, int most, int *number) {
  int count = 0;
  for (*number = 0; count < most && date_goes_on_with_digit(*rest); count++)
    *number = *number * 10 + (*(const char *)tk_text_take(rest, 1) - '0');
  return count >= least;
}

static void take_second_fraction(tk_text *rest, double *fraction) {
  int digits;
  if (rest->size < 2 || !tk_is_digit(rest->bytes[1]) || !take_date_character(rest, ".,"))
    return;
  size_t before = rest->size;
  take_date_digits(rest, 1, 9, &digits);
  double unit = 1;
  for (size_t i = rest->size; i < before; i++)
    unit *= 10;
  *fraction = digits / unit;
  while (date_goes_on_with_digit(*rest))
    tk_text_take(rest, 1);
}

/* The next pair of digits of a time or an offset, if there is one. */
static bool take_clock_field(tk_text *rest, bool *more, int *field) {
  *more = *more && (take_date_character(rest, ":") || date_goes_on_with_digit(*rest));
  return !*more || take_date_digits(rest, 2, 2, field);
}

static bool take_utc_offset(tk_text *rest, int *offset) {
  int hours, minutes = 0;
  take_date_character(rest, " ");
  if (tk_text_same_word(*rest, tk_text_of("z")) || tk_text_same_word(*rest, tk_text_of("utc")))
    return tk_text_take(rest, rest->size);
  bool west = take_date_character(rest, "-");
  if (!(west || take_date_character(rest, "+")) || !take_date_digits(rest, 2, 2, &hours) ||
      !take_clock_field(rest, &(bool){true}, &minutes) || hours > 23 || minutes > 59)
    return false;
  *offset = (west ? -60 : 60) * (hours * 60 + minutes);
  return true;
}

static bool take_iso_time(tk_text *rest, date_fields *f) {
  bool more = true;
  if (!take_date_character(rest, "Tt ") || !take_date_digits(rest, 2, 2, &f->hour) ||
      !take_clock_field(rest, &more, &f->minute) || !take_clock_field(rest, &more, &f->second))
    return false;
  if (more)
    take_second_fraction(rest, &f->fraction);
  return !rest->size || take_utc_offset(rest, &f->offset);
}

static tk_date_reading parse_iso_date(tk_text text, double *seconds, double *fraction) {
  date_fields f = {0};
  if (!take_date_digits(&text, 4, 4, &f.year))
    return TK_DATE_OTHER_SHAPE;
  bool hyphens = take_date_character(&text, "-");
  if (!take_date_digits(&text, 2, 2, &f.month) || take_date_character(&text, "-") != hyphens ||
      !take_date_digits(&text, 2, 2, &f.day))
    return TK_DATE_OTHER_SHAPE;
  /* Without hyphens only the T tells a date from any other digits. */
  if (!hyphens && !(text.size && *text.bytes == 'T'))
    return TK_DATE_OTHER_SHAPE;
  if (text.size && (!take_iso_time(&text, &f) || text.size))
    return TK_DATE_OTHER_SHAPE;
  *fraction = f.fraction;
  return accept_date_fields(&f, seconds);
}

tk_date_reading tk_parse_iso_date(tk_text text, double *seconds) {
  return parse_iso_date(text, seconds, &(double){0});
}

tk_date_reading tk_parse_iso_instant(tk_text text, int64_t *seconds, int32_t *nanoseconds) {
  double rounded = 0, fraction = 0;
  tk_date_reading reading = parse_iso_date(text, &rounded, &fraction);
  *seconds = (int64_t)floor(rounded);
  *nanoseconds = (int32_t)lround(fraction * 1e9);
  return reading;
}

/* An English month, in full or cut to three letters or more. */
static bool take_month_name(tk_text *rest, int *month) {
  static const char *const names[] = {"january",   "february", "march",    "april",
                                      "may",       "june",     "july",     "august",
                                      "september", "october",  "november", "december"};
  for (*month = 1; *month <= 12; ++*month) {
    const char *name = names[*month - 1];
    size_t same = 0;
    while (same < rest->size && name[same] && tk_lower_case(rest->bytes[same]) == name[same])
      same++;
    if (same >= 3)
      return tk_text_take(rest, same);
  }
  return false;
}

/* A field that touches another needs both of its digits, or 2024111 would have two readings. */
static bool take_date_field(tk_text *rest, char directive, bool touches, date_fields *f) {
  int least = touches ? 2 : 1;
  switch (directive) {
  case 'Y':
    return take_date_digits(rest, 4, 4, &f->year);
  case 'y':
    if (!take_date_digits(rest, 2, 2, &f->year))
      return false;
    f->year += f->year < 69 ? 2000 : 1900; /* as POSIX and Python have it */
    return true;
  case 'm':
    return take_date_digits(rest, least, 2, &f->month);
  case 'b':
    return take_month_name(rest, &f->month);
  case 'd':
    return take_date_digits(rest, least, 2, &f->day);
  case 'H':
    return take_date_digits(rest, least, 2, &f->hour);
  case 'M':
    return take_date_digits(rest, least, 2, &f->minute);
  case 'S':
    return take_date_digits(rest, least, 2, &f->second);
  default:
    return directive == '%' && take_date_character(rest, "%");
  }
}

static bool take_date_literal(tk_text *rest, char literal) {
  if (literal == '/' || literal == '-' || literal == '.')
    return take_date_character(rest, "/-.");
  if (!tk_is_space(literal))
    return take_date_character(rest, (const char[]){literal, '\0'});
  size_t before = rest->size;
  while (take_date_character(rest, " \t"))
    continue;
  return rest->size < before;
}

static bool is_digits_directive(tk_text format, size_t at) {
  return at < format.size && at + 1 < format.size && format.bytes[at] == '%' &&
         format.bytes[at + 1] != 'b' && format.bytes[at + 1] != '%';
}

static bool take_formatted_date(tk_text *rest, tk_text format, date_fields *f) {
  for (size_t at = 0; at < format.size; at++) {
    char c = format.bytes[at];
    if (c != '%' || at + 1 == format.size) {
      bool repeated_space = at > 0 && tk_is_space(c) && tk_is_space(format.bytes[at - 1]);
      if (!repeated_space && !take_date_literal(rest, c))
        return false;
      continue;
    }
    bool touches = is_digits_directive(format, at - 2) || is_digits_directive(format, at + 2);
    if (!take_date_field(rest, format.bytes[++at], touches, f))
      return false;
    if (format.bytes[at] == 'S' && !memchr(format.bytes + at, '%', format.size - at))
      take_second_fraction(rest, &f->fraction);
  }
  return !rest->size;
}

tk_date_reading tk_parse_formatted_date(tk_text text, tk_text format, double *seconds) {
  date_fields f = {.year = 1970, .month = 1, .day = 1};
  tk_value number;
  if (!tk_same_text(format, tk_text_of("%s")))
    return take_formatted_date(&text, format, &f) ? accept_date_fields(&f, seconds)
                                                  : TK_DATE_OTHER_SHAPE;
  return tk_parse_number(text, &number) && number.type != TK_NULL
             ? accept_seconds(tk_number_real(number), seconds)
             : TK_DATE_OTHER_SHAPE;
}

tk_date_reading tk_read_date(const tk_value *value, tk_text format, double *seconds) {
  tk_phrase digits;
  if (value->type == TK_BLOB)
    return TK_DATE_OTHER_SHAPE;
  if (!format.size && value->type != TK_STRING)
    return accept_seconds(tk_number_real(*value), seconds);
  tk_text text = tk_category_text(value, &digits);
  if (!format.size)
    return tk_parse_iso_date(text, seconds);
  tk_date_reading reading = tk_parse_formatted_date(text, format, seconds);
  /* After %Y the format may put the day first, and ISO's order would then be a second reading. */
  bool year_first = format.size >= 2 && memcmp(format.bytes, "%Y", 2) == 0;
  return reading == TK_DATE_OTHER_SHAPE && !year_first ? tk_parse_iso_date(text, seconds) : reading;
}

tk_status tk_check_date_format(tk_context *cx, tk_text format) {
  static const char directives[] = "YymbdHMS", fields[] = "00112345";
  unsigned seen = 0;
  if (tk_same_text(format, tk_text_of("%s")))
    return TK_OK;
  for (tk_text rest = format; rest.size;) {
    if (*(const char *)tk_text_take(&rest, 1) != '%' || take_date_character(&rest, "%"))
      continue;
    const char *directive = rest.size ? memchr(directives, *rest.bytes, strlen(directives)) : NULL;
    if (!directive)
      return TK_FAIL(cx, "format takes %%Y %%y %%m %%d %%b %%H %%M %%S, or %%s alone, not %s",
                     tk_quote_text(format).text);
    unsigned field = 1U << (fields[directive - directives] - '0');
    if (seen & field)
      return TK_FAIL(cx, "format %s gives one field twice; %%m is the month and %%M the minute",
                     tk_quote_text(format).text);
    seen |= field;
  }
  /* Adding its lowest bit clears an unbroken run of bits. */
  if ((seen + (seen & -seen)) & seen)
    return TK_FAIL(cx,
                   "format %s leaves out a field between two others; %%m is the month and %%M the "
                   "minute",
                   tk_quote_text(format).text);
  return seen ? TK_OK
              : TK_FAIL(cx, "format needs a directive such as %%Y, not %s",
                        tk_quote_text(format).text);
}

/* Reads dates. The C library is no help here: strptime follows the locale, accepts February 30, and
 * is absent on Windows. */
#include <stdio.h>

#include "date_fields.h"

/* 1970-01-01, counted from 0000-01-01; and the days of the years 0 to 9999. */
enum { UNIX_EPOCH_DAY = 719528, CALENDAR_DAYS = 3652425 };

static int days_before_month(int year, int month) {
  static const short days[] = {0, 31, 59, 90, 120, 151, 181, 212, 243, 273, 304, 334, 365};
  bool leap = year % 4 == 0 && (year % 100 != 0 || year % 400 == 0);
  return days[month - 1] + (leap && month > 2);
}

static int days_before_year(int year) {
  return 365 * year + (year + 3) / 4 - (year + 99) / 100 + (year + 399) / 400;
}

tk_date_reading tk_accept_seconds(double read, double *seconds) {
  double day = floor(floor(read) / TK_SECONDS_A_DAY) + UNIX_EPOCH_DAY;
  if (!(day >= 0 && day < CALENDAR_DAYS))
    return TK_DATE_IMPOSSIBLE;
  *seconds = read;
  return TK_DATE_READ;
}

tk_date_reading tk_accept_date_fields(const tk_date_fields *f, double *seconds) {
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
  return tk_accept_seconds(read < whole + 1 ? read : nextafter(read, whole), seconds);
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

void tk_take_second_fraction(tk_text *rest, double *fraction) {
  int digits;
  if (rest->size < 2 || !tk_is_digit(rest->bytes[1]) || !tk_take_date_character(rest, ".,"))
    return;
  size_t before = rest->size;
  tk_take_date_digits(rest, 1, 9, &digits);
  double unit = 1;
  for (size_t i = rest->size; i < before; i++)
    unit *= 10;
  *fraction = digits / unit;
  while (tk_date_goes_on_with_digit(*rest))
    tk_text_take(rest, 1);
}

/* The next pair of digits of a time or an offset, if there is one. */
static bool take_clock_field(tk_text *rest, bool *more, int *field) {
  *more = *more && (tk_take_date_character(rest, ":") || tk_date_goes_on_with_digit(*rest));
  return !*more || tk_take_date_digits(rest, 2, 2, field);
}

static bool take_utc_offset(tk_text *rest, int *offset) {
  int hours, minutes = 0;
  tk_take_date_character(rest, " ");
  if (tk_text_same_word(*rest, tk_text_of("z")) || tk_text_same_word(*rest, tk_text_of("utc")))
    return tk_text_take(rest, rest->size);
  bool west = tk_take_date_character(rest, "-");
  if (!(west || tk_take_date_character(rest, "+")) || !tk_take_date_digits(rest, 2, 2, &hours) ||
      !take_clock_field(rest, &(bool){true}, &minutes) || hours > 23 || minutes > 59)
    return false;
  *offset = (west ? -60 : 60) * (hours * 60 + minutes);
  return true;
}

static bool take_iso_time(tk_text *rest, tk_date_fields *f) {
  bool more = true;
  if (!tk_take_date_character(rest, "Tt ") || !tk_take_date_digits(rest, 2, 2, &f->hour) ||
      !take_clock_field(rest, &more, &f->minute) || !take_clock_field(rest, &more, &f->second))
    return false;
  if (more)
    tk_take_second_fraction(rest, &f->fraction);
  return !rest->size || take_utc_offset(rest, &f->offset);
}

tk_date_reading tk_parse_iso_fields(tk_text text, tk_date *date, double *fraction) {
  tk_date_fields f = {0};
  if (!tk_take_date_digits(&text, 4, 4, &f.year))
    return TK_DATE_OTHER_SHAPE;
  bool hyphens = tk_take_date_character(&text, "-");
  if (!tk_take_date_digits(&text, 2, 2, &f.month) ||
      tk_take_date_character(&text, "-") != hyphens || !tk_take_date_digits(&text, 2, 2, &f.day))
    return TK_DATE_OTHER_SHAPE;
  /* Without hyphens only the T tells a date from any other digits. */
  if (!hyphens && !(text.size && *text.bytes == 'T'))
    return TK_DATE_OTHER_SHAPE;
  date->has_time = text.size > 0;
  if (text.size && (!take_iso_time(&text, &f) || text.size))
    return TK_DATE_OTHER_SHAPE;
  *fraction = f.fraction;
  return tk_accept_date_fields(&f, &date->seconds);
}

tk_date_reading tk_parse_iso_date(tk_text text, double *seconds) {
  tk_date date;
  tk_date_reading reading = tk_parse_iso_fields(text, &date, &(double){0});
  if (reading == TK_DATE_READ)
    *seconds = date.seconds;
  return reading;
}

tk_date_reading tk_parse_iso_instant(tk_text text, int64_t *seconds, int32_t *nanoseconds) {
  tk_date rounded = {0};
  double fraction = 0;
  tk_date_reading reading = tk_parse_iso_fields(text, &rounded, &fraction);
  *seconds = (int64_t)floor(rounded.seconds);
  *nanoseconds = (int32_t)lround(fraction * 1e9);
  return reading;
}

tk_status tk_append_iso_date(tk_context *cx, tk_buffer *out, tk_date date) {
  enum { DAY_SIZE = 10, TIME_SIZE = 19, FRACTION_SIZE = 23 };
  tk_civil_time at = tk_civil_time_of(date.seconds);
  int milliseconds = (int)fmin(round((date.seconds - floor(date.seconds)) * 1000), 999);
  char text[96];
  (void)snprintf(text, sizeof text, "%04d-%02d-%02d %02d:%02d:%02d.%03d", at.year, at.month, at.day,
                 at.hour, at.minute, at.second, milliseconds);
  size_t size = date.has_time ? TIME_SIZE : DAY_SIZE;
  return tk_buffer_append(cx, out, text, milliseconds ? FRACTION_SIZE : size);
}

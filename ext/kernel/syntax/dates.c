/* Reads dates. The C library is no help here: strptime follows the locale, accepts February 30, and
 * is absent on Windows. */
#include "dates.h"

#include <stdio.h>

#include "../core/core.h"

/* 1970-01-01, counted from 0000-01-01; and the days of the years 0 to 9999. */
enum { UNIX_EPOCH_DAY = 719528, CALENDAR_DAYS = 3652425 };

typedef struct date_fields {
  int year, month, day, hour, minute, second;
  double fraction; /* of a second */
  int offset;      /* seconds east of UTC */
  int pivot;
  bool has_time;
  bool has_half_day, afternoon; /* The hour is on a clock of twelve. */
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

static tk_date_reading parse_iso_date(tk_text text, tk_date *date, double *fraction) {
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
  date->has_time = text.size > 0;
  if (text.size && (!take_iso_time(&text, &f) || text.size))
    return TK_DATE_OTHER_SHAPE;
  *fraction = f.fraction;
  return accept_date_fields(&f, &date->seconds);
}

tk_date_reading tk_parse_iso_date(tk_text text, double *seconds) {
  tk_date date;
  tk_date_reading reading = parse_iso_date(text, &date, &(double){0});
  if (reading == TK_DATE_READ)
    *seconds = date.seconds;
  return reading;
}

tk_date_reading tk_parse_iso_instant(tk_text text, int64_t *seconds, int32_t *nanoseconds) {
  tk_date rounded = {0};
  double fraction = 0;
  tk_date_reading reading = parse_iso_date(text, &rounded, &fraction);
  *seconds = (int64_t)floor(rounded.seconds);
  *nanoseconds = (int32_t)lround(fraction * 1e9);
  return reading;
}

static bool take_english_name(tk_text *rest, const char *const *names, int *number) {
  for (*number = 1; *names; names++, ++*number) {
    const char *name = *names;
    size_t same = 0;
    while (same < rest->size && name[same] && tk_lower_case(rest->bytes[same]) == name[same])
      same++;
    if (same >= 3)
      return tk_text_take(rest, same);
  }
  return false;
}

bool tk_take_month_name(tk_text *rest, int *month) {
  static const char *const names[] = {"january",  "february", "march",  "april",     "may",
                                      "june",     "july",     "august", "september", "october",
                                      "november", "december", NULL};
  return take_english_name(rest, names, month);
}

bool tk_take_weekday_name(tk_text *rest) {
  static const char *const names[] = {"monday", "tuesday",  "wednesday", "thursday",
                                      "friday", "saturday", "sunday",    NULL};
  return take_english_name(rest, names, &(int){0});
}

static bool take_date_spaces(tk_text *rest) {
  size_t before = rest->size;
  *rest = tk_text_trim_unicode(*rest);
  return rest->size < before;
}

/* Takes AM or PM, in any case and with points or without. */
static bool take_half_day(tk_text *rest, date_fields *f) {
  f->afternoon = take_date_character(rest, "Pp");
  if (!f->afternoon && !take_date_character(rest, "Aa"))
    return false;
  bool has_points = take_date_character(rest, ".");
  return f->has_half_day =
             take_date_character(rest, "Mm") && (!has_points || take_date_character(rest, "."));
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
    f->year = f->pivot + (f->year + 100 - f->pivot % 100) % 100;
    return true;
  case 'm':
    return take_date_digits(rest, least, 2, &f->month);
  case 'b':
    return tk_take_month_name(rest, &f->month);
  case 'd':
    return take_date_digits(rest, least, 2, &f->day);
  case 'H':
  case 'I':
    return f->has_time = take_date_digits(rest, least, 2, &f->hour);
  case 'M':
    return f->has_time = take_date_digits(rest, least, 2, &f->minute);
  case 'S':
    return f->has_time = take_date_digits(rest, least, 2, &f->second);
  case 'p':
    return take_half_day(rest, f);
  default:
    return directive == '%' && take_date_character(rest, "%");
  }
}

static bool format_goes_on_with(tk_text format, size_t at, const char *start) {
  size_t size = strlen(start);
  return size <= format.size - at && memcmp(format.bytes + at, start, size) == 0;
}

static bool format_starts_time(tk_text format, size_t at) {
  return format_goes_on_with(format, at, " %H") || format_goes_on_with(format, at, " %I");
}

/* A comma may come before a time, and AM or PM may touch it. */
static bool take_date_literal(tk_text *rest, tk_text format, size_t at) {
  char literal = format.bytes[at];
  if (literal == '/' || literal == '-' || literal == '.')
    return take_date_character(rest, "/-.");
  if (!tk_is_space(literal))
    return take_date_character(rest, (const char[]){literal, '\0'});
  if (format_starts_time(format, at))
    take_date_character(rest, ",");
  return take_date_spaces(rest) || (at > 0 && tk_is_space(format.bytes[at - 1])) ||
         format_goes_on_with(format, at, " %p");
}

static bool is_digits_directive(tk_text format, size_t at) {
  return at < format.size && at + 1 < format.size && format.bytes[at] == '%' &&
         !strchr("bp%", format.bytes[at + 1]);
}

/* Programs leave out a last time that is midnight, and seconds that are zero. */
static size_t omitted_format_size(tk_text rest, tk_text format, size_t at) {
  if (format_goes_on_with(format, at, ":%S") && (!rest.size || *rest.bytes != ':'))
    return strlen(":%S");
  if (rest.size || !format_starts_time(format, at))
    return 0;
  for (size_t i = at + 1; i < format.size; i++)
    if (format.bytes[i - 1] == '%' && !strchr("HIMSp", format.bytes[i]))
      return 0;
  return format.size - at;
}

static bool take_formatted_date(tk_text *rest, tk_text format, date_fields *f) {
  for (size_t at = 0; at < format.size; at++) {
    if (format.bytes[at] != '%' || at + 1 == format.size) {
      size_t omitted = omitted_format_size(*rest, format, at);
      if (omitted)
        at += omitted - 1;
      else if (!take_date_literal(rest, format, at))
        return false;
      continue;
    }
    bool touches = is_digits_directive(format, at - 2) || is_digits_directive(format, at + 2);
    if (!take_date_field(rest, format.bytes[++at], touches, f))
      return false;
    if (format.bytes[at] == 'S' && !is_digits_directive(format, at + 2))
      take_second_fraction(rest, &f->fraction);
  }
  return !rest->size;
}

/* A spreadsheet counts days from the end of 1899, and its fractions are good to a millisecond. */
static tk_date_reading parse_counted_date(tk_text text, bool in_days, tk_date *date) {
  enum { UNIX_EPOCH_SERIAL = 25569 };
  tk_value number;
  if (!tk_parse_number(text, &number) || number.type == TK_NULL)
    return TK_DATE_OTHER_SHAPE;
  double count = tk_number_real(number);
  date->has_time = !in_days || count != floor(count);
  return accept_seconds(in_days ? round((count - UNIX_EPOCH_SERIAL) * TK_SECONDS_A_DAY) : count,
                        &date->seconds);
}

/* A weekday's name before a date tells nothing more. */
static tk_text without_weekday(tk_text text) {
  tk_text rest = text;
  if (date_goes_on_with_digit(text) || !tk_take_weekday_name(&rest))
    return text;
  take_date_character(&rest, ",");
  return take_date_spaces(&rest) ? rest : text;
}

tk_date_reading tk_parse_formatted_date(tk_text text, tk_text format, int pivot, tk_date *date) {
  date_fields f = {.year = 1970, .month = 1, .day = 1, .pivot = pivot ? pivot : TK_USUAL_PIVOT};
  bool serial = tk_same_text(format, tk_text_of("serial"));
  if (serial || tk_same_text(format, tk_text_of("%s")))
    return parse_counted_date(text, serial, date);
  if (format_goes_on_with(format, 0, "%"))
    text = without_weekday(text);
  if (!take_formatted_date(&text, format, &f))
    return TK_DATE_OTHER_SHAPE;
  if (f.has_half_day && f.hour > 12)
    return TK_DATE_IMPOSSIBLE;
  if (f.has_half_day)
    f.hour = f.hour % 12 + 12 * f.afternoon;
  date->has_time = f.has_time;
  return accept_date_fields(&f, &date->seconds);
}

/* ISO's order would be a second reading of a format that puts the day between year and month. */
static bool format_rivals_iso(tk_text format) {
  return format_goes_on_with(format, 0, "%Y%d") ||
         (format_goes_on_with(format, 0, "%Y") && format.size > 3 &&
          format_goes_on_with(format, 3, "%d"));
}

tk_date_reading tk_read_date(const tk_value *value, tk_text format, int pivot, tk_date *date) {
  tk_phrase digits;
  if (value->type == TK_BLOB)
    return TK_DATE_OTHER_SHAPE;
  date->has_time = true;
  if (!format.size && value->type != TK_STRING)
    return accept_seconds(tk_number_real(*value), &date->seconds);
  tk_text text = tk_category_text(value, &digits);
  tk_date_reading reading =
      format.size ? tk_parse_formatted_date(text, format, pivot, date) : TK_DATE_OTHER_SHAPE;
  return reading == TK_DATE_OTHER_SHAPE && !format_rivals_iso(format)
             ? parse_iso_date(text, date, &(double){0})
             : reading;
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

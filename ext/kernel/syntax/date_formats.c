/* Reads dates by a format. */
#include "date_fields.h"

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
static bool take_half_day(tk_text *rest, tk_date_fields *f) {
  f->afternoon = tk_take_date_character(rest, "Pp");
  if (!f->afternoon && !tk_take_date_character(rest, "Aa"))
    return false;
  bool has_points = tk_take_date_character(rest, ".");
  return f->has_half_day = tk_take_date_character(rest, "Mm") &&
                           (!has_points || tk_take_date_character(rest, "."));
}

/* These are North America's and Europe's. Others, such as CST and IST, have several meanings. */
static bool take_zone_name(tk_text *rest, int *offset) {
  static const struct {
    const char *name;
    int hours;
  } zones[] = {{"UTC", 0},  {"GMT", 0},  {"Z", 0},    {"EST", -5}, {"EDT", -4},
               {"CDT", -5}, {"MST", -7}, {"MDT", -6}, {"PST", -8}, {"PDT", -7},
               {"CET", 1},  {"CEST", 2}, {"EET", 2},  {"EEST", 3}};
  for (size_t i = 0; i < TK_COUNT_OF(zones); i++) {
    size_t size = strlen(zones[i].name);
    if (size <= rest->size && memcmp(rest->bytes, zones[i].name, size) == 0) {
      *offset = zones[i].hours * 3600;
      return tk_text_take(rest, size);
    }
  }
  return false;
}

/* Takes a zone such as PST, +0100 or GMT+5:30, if there is one. */
static void take_time_zone(tk_text *rest, tk_date_fields *f) {
  tk_text ahead = tk_text_trim_unicode(*rest);
  int hours, minutes = 0;
  bool is_named = take_zone_name(&ahead, &f->offset);
  if (is_named)
    *rest = ahead;
  bool west = tk_take_date_character(&ahead, "-");
  if (f->offset || !(west || tk_take_date_character(&ahead, "+")) ||
      !tk_take_date_digits(&ahead, 1, 2, &hours))
    return;
  bool has_colon = tk_take_date_character(&ahead, ":");
  bool has_minutes = has_colon || tk_date_goes_on_with_digit(ahead);
  /* The end of a range, such as 9:00-11:00 or 9:00-11, is no offset. */
  if (west && !is_named && (has_colon || !has_minutes) && !f->has_seconds)
    return;
  if ((has_minutes && !tk_take_date_digits(&ahead, 2, 2, &minutes)) || hours > 14 || minutes > 59)
    return;
  f->offset = (west ? -60 : 60) * (hours * 60 + minutes);
  *rest = ahead;
}

static void take_ordinal_suffix(tk_text *rest) {
  static const char *const suffixes[] = {"st", "nd", "rd", "th", NULL};
  if (rest->size >= 2 && tk_is_one_of((tk_text){rest->bytes, 2}, suffixes))
    tk_text_take(rest, 2);
}

/* A field that touches another needs both of its digits, or 2024111 would have two readings. */
static bool take_date_field(tk_text *rest, char directive, bool touches, tk_date_fields *f) {
  int least = touches ? 2 : 1;
  switch (directive) {
  case 'Y':
    return tk_take_date_digits(rest, 4, 4, &f->year);
  case 'y':
    if (!tk_take_date_digits(rest, 2, 2, &f->year))
      return false;
    f->year = f->pivot + (f->year + 100 - f->pivot % 100) % 100;
    return true;
  case 'm':
    return tk_take_date_digits(rest, least, 2, &f->month);
  case 'b':
    return tk_take_month_name(rest, &f->month);
  case 'd':
    return tk_take_date_digits(rest, least, 2, &f->day);
  case 'H':
  case 'I':
    return f->has_time = tk_take_date_digits(rest, least, 2, &f->hour);
  case 'M':
    return f->has_time = tk_take_date_digits(rest, least, 2, &f->minute);
  case 'S':
    return f->has_time = f->has_seconds = tk_take_date_digits(rest, least, 2, &f->second);
  case 'p':
    return take_half_day(rest, f);
  default:
    return directive == '%' && tk_take_date_character(rest, "%");
  }
}

static bool format_goes_on_with(tk_text format, size_t at, const char *start) {
  size_t size = strlen(start);
  return size <= format.size - at && memcmp(format.bytes + at, start, size) == 0;
}

static bool format_starts_time(tk_text format, size_t at) {
  return format_goes_on_with(format, at, " %H") || format_goes_on_with(format, at, " %I");
}

/* Takes what may stand before a time in place of a space: a comma, a log's colon, or "at". */
static bool take_time_lead(tk_text *rest) {
  bool has_mark = tk_take_date_character(rest, ",:");
  if (format_goes_on_with(*rest, 0, " at "))
    tk_text_take(rest, strlen(" at"));
  return has_mark;
}

/* AM or PM may touch the time, and a space may follow a point. */
static bool take_date_literal(tk_text *rest, tk_text format, size_t at, bool is_exact) {
  char literal = format.bytes[at];
  if (literal == '/' || literal == '-' || literal == '.') {
    bool follows_name = at > 0 && format.bytes[at - 1] == 'b';
    bool is_spaced = !is_exact && !follows_name && format_goes_on_with(*rest, 0, ". ") &&
                     format_goes_on_with(format, at + 1, "%");
    return is_spaced ? tk_text_take(rest, 2) != NULL : tk_take_date_character(rest, "/-.");
  }
  if (!tk_is_space(literal))
    return tk_take_date_character(rest, (const char[]){literal, '\0'});
  if (is_exact) {
    size_t before = rest->size;
    while (tk_take_date_character(rest, " \t"))
      continue;
    return rest->size < before || (at > 0 && tk_is_space(format.bytes[at - 1]));
  }
  bool has_lead = format_starts_time(format, at) && take_time_lead(rest);
  return take_date_spaces(rest) || has_lead || (at > 0 && tk_is_space(format.bytes[at - 1])) ||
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

/* Takes what people add to the field that ends before `at`, unless the format may spell that. */
static void take_field_ending(tk_text *rest, tk_text format, size_t at, tk_date_fields *f) {
  char directive = format.bytes[at - 1];
  tk_text after = {format.bytes + at, format.size - at};
  if (directive == 'd' &&
      (!after.size || tk_take_date_character(&(tk_text){after.bytes, 1}, " ,/-.")))
    take_ordinal_suffix(rest);
  if (directive == 'b' && format_goes_on_with(after, 0, " "))
    tk_take_date_character(rest, ".");
  if (strchr("MSp", directive) && (!after.size || tk_same_text(after, tk_text_of(" %Y"))))
    take_time_zone(rest, f);
}

static bool take_formatted_date(tk_text *rest, tk_text format, tk_date_fields *f) {
  for (size_t at = 0; at < format.size; at++) {
    if (format.bytes[at] != '%' || at + 1 == format.size) {
      size_t omitted = f->is_exact ? 0 : omitted_format_size(*rest, format, at);
      if (omitted) {
        at += omitted - 1;
        take_field_ending(rest, format, at + 1, f);
      } else if (!take_date_literal(rest, format, at, f->is_exact)) {
        return false;
      }
      continue;
    }
    bool touches = is_digits_directive(format, at - 2) || is_digits_directive(format, at + 2);
    if (!take_date_field(rest, format.bytes[++at], touches, f))
      return false;
    if (format.bytes[at] == 'S' && (!memchr(format.bytes + at, '%', format.size - at) ||
                                    format_goes_on_with(format, at, "S %p")))
      tk_take_second_fraction(rest, &f->fraction);
    if (!f->is_exact)
      take_field_ending(rest, format, at + 1, f);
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
  return tk_accept_seconds(in_days ? round((count - UNIX_EPOCH_SERIAL) * TK_SECONDS_A_DAY) : count,
                           &date->seconds);
}

/* A weekday's name before a date tells nothing more. */
static tk_text without_weekday(tk_text text) {
  tk_text rest = text;
  if (tk_date_goes_on_with_digit(text) || !tk_take_weekday_name(&rest))
    return text;
  tk_take_date_character(&rest, ",");
  return take_date_spaces(&rest) ? rest : text;
}

static tk_date_reading parse_by_format(tk_text text, tk_text format, int pivot, bool is_exact,
                                       tk_date *date) {
  tk_date_fields f = {.year = 1970,
                      .month = 1,
                      .day = 1,
                      .pivot = pivot ? pivot : TK_USUAL_PIVOT,
                      .is_exact = is_exact};
  bool serial = tk_same_text(format, tk_text_of("serial"));
  if (serial || tk_same_text(format, tk_text_of("%s")))
    return parse_counted_date(text, serial, date);
  if (!is_exact && format_goes_on_with(format, 0, "%"))
    text = without_weekday(text);
  if (!take_formatted_date(&text, format, &f))
    return TK_DATE_OTHER_SHAPE;
  if (f.has_half_day && f.hour > 12)
    return TK_DATE_IMPOSSIBLE;
  if (f.has_half_day)
    f.hour = f.hour % 12 + 12 * f.afternoon;
  date->has_time = f.has_time;
  return tk_accept_date_fields(&f, &date->seconds);
}

tk_date_reading tk_parse_formatted_date(tk_text text, tk_text format, int pivot, tk_date *date) {
  return parse_by_format(text, format, pivot, false, date);
}

/* ISO's order would be a second reading of a format that puts the day between year and month. */
static bool format_rivals_iso(tk_text format) {
  return format_goes_on_with(format, 0, "%Y%d") ||
         (format_goes_on_with(format, 0, "%Y") && format.size > 3 &&
          format_goes_on_with(format, 3, "%d"));
}

static tk_date_reading read_date_value(const tk_value *value, tk_text format, int pivot,
                                       bool is_exact, tk_date *date) {
  tk_phrase digits;
  if (value->type == TK_BLOB)
    return TK_DATE_OTHER_SHAPE;
  date->has_time = true;
  if (!format.size && value->type != TK_STRING)
    return tk_accept_seconds(tk_number_real(*value), &date->seconds);
  tk_text text = tk_category_text(value, &digits);
  tk_date_reading reading =
      format.size ? parse_by_format(text, format, pivot, is_exact, date) : TK_DATE_OTHER_SHAPE;
  bool reads_iso = is_exact ? !format_goes_on_with(format, 0, "%Y") : !format_rivals_iso(format);
  return reading == TK_DATE_OTHER_SHAPE && reads_iso ? tk_parse_iso_fields(text, date, &(double){0})
                                                     : reading;
}

tk_date_reading tk_read_date(const tk_value *value, tk_text format, int pivot, tk_date *date) {
  return read_date_value(value, format, pivot, false, date);
}

tk_date_reading tk_read_exact_date(const tk_value *value, tk_text format, tk_date *date) {
  return read_date_value(value, format, 0, true, date);
}

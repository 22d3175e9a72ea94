/* Dates as text and as Unix seconds, in the Gregorian calendar and in UTC. */
#ifndef TK_DATES_H
#define TK_DATES_H

#include "../base/written.h"

/* Two digits of a year mean 1969 to 2068, as POSIX and Python have it. */
enum { TK_SECONDS_A_DAY = 86400, TK_USUAL_PIVOT = 1969 };

typedef enum tk_date_reading {
  TK_DATE_READ,
  TK_DATE_OTHER_SHAPE, /* the text is not written that way */
  TK_DATE_IMPOSSIBLE   /* it is, but names no time of the years 0 to 9999 */
} tk_date_reading;

/* The text has no padding. *seconds is set only if it is read. */
tk_date_reading tk_parse_iso_date(tk_text text, double *seconds);
/* Reads ISO text as whole seconds and the nanoseconds after them, so that nothing is rounded. */
tk_date_reading tk_parse_iso_instant(tk_text text, int64_t *seconds, int32_t *nanoseconds);

typedef struct tk_date {
  double seconds;
  bool has_time; /* A time was written, though it may be midnight. */
} tk_date;

/* `pivot` is the first year that %y can mean, or 0 for the usual one. */
tk_date_reading tk_parse_formatted_date(tk_text text, tk_text format, int pivot, tk_date *date);
/* Reads a value that is not missing, as a date column does. `format` may be empty. */
tk_date_reading tk_read_date(const tk_value *value, tk_text format, int pivot, tk_date *date);
/* Stored fits up to version 2, and snapshots of version 1, read so: nothing may be left out of the
 * format or added to it, and one that starts with %Y takes no ISO 8601. */
tk_date_reading tk_read_exact_date(const tk_value *value, tk_text format, tk_date *date);
/* Says why a value was not read. */
tk_status tk_fail_unread_date(tk_context *cx, const tk_value *value, tk_text format,
                              tk_date_reading reading);
/* Reads any value, and fails with advice. */
tk_status tk_read_written_date(tk_context *cx, const tk_writing *writing, tk_text format,
                               const tk_value *value, tk_date *date, bool *present);
/* Appends ISO 8601 as SQLite writes it, with milliseconds unless they are zero. */
tk_status tk_append_iso_date(tk_context *cx, tk_buffer *out, tk_date date);
/* Takes an English month's or weekday's name, in full or cut to three letters or more. */
bool tk_take_month_name(tk_text *rest, int *month);
bool tk_take_weekday_name(tk_text *rest);
/* Fails unless each directive is known and gives a field of its own. */
tk_status tk_check_date_format(tk_context *cx, tk_text format);

typedef struct tk_civil_time {
  int year, month, day; /* months and days count from 1 */
  int hour, minute, second;
  int weekday; /* Monday is 0 */
  int yearday; /* from 1 */
} tk_civil_time;

/* `seconds` is from one of the functions above. */
tk_civil_time tk_civil_time_of(double seconds);

#endif

/* Dates as text and as Unix seconds, in the Gregorian calendar and in UTC. */
#ifndef TK_DATES_H
#define TK_DATES_H

#include "../base/basics.h"

enum { TK_SECONDS_A_DAY = 86400 };

typedef enum tk_date_reading {
  TK_DATE_READ,
  TK_DATE_OTHER_SHAPE, /* the text is not written that way */
  TK_DATE_IMPOSSIBLE   /* it is, but names no time of the years 0 to 9999 */
} tk_date_reading;

/* The text has no padding. *seconds is set only if it is read. */
tk_date_reading tk_parse_iso_date(tk_text text, double *seconds);
tk_date_reading tk_parse_formatted_date(tk_text text, tk_text format, double *seconds);
/* Reads ISO text as whole seconds and the nanoseconds after them, so that nothing is rounded. */
tk_date_reading tk_parse_iso_instant(tk_text text, int64_t *seconds, int32_t *nanoseconds);
/* A value that is not missing, as a date column reads it. `format` may be empty. */
tk_date_reading tk_read_date(const tk_value *value, tk_text format, double *seconds);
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

/* What the readers of ISO 8601 and of formats share. */
#ifndef TK_DATE_FIELDS_H
#define TK_DATE_FIELDS_H

#include "../core/core.h"
#include "dates.h"

typedef struct tk_date_fields {
  int year, month, day, hour, minute, second;
  double fraction; /* of a second */
  int offset;      /* seconds east of UTC */
  int pivot;
  bool is_exact; /* The text must follow its format to the letter. */
  bool has_time, has_seconds;
  bool has_half_day, afternoon; /* The hour is on a clock of twelve. */
} tk_date_fields;

static inline bool tk_take_date_character(tk_text *rest, const char *choices) {
  return rest->size && *rest->bytes && strchr(choices, *rest->bytes) && tk_text_take(rest, 1);
}

static inline bool tk_date_goes_on_with_digit(tk_text rest) {
  return rest.size && tk_is_digit(*rest.bytes);
}

static inline bool tk_take_date_digits(tk_text *rest, int least, int most, int *number) {
  int count = 0;
  for (*number = 0; count < most && tk_date_goes_on_with_digit(*rest); count++)
    *number = *number * 10 + (*(const char *)tk_text_take(rest, 1) - '0');
  return count >= least;
}

void tk_take_second_fraction(tk_text *rest, double *fraction);
tk_date_reading tk_accept_seconds(double read, double *seconds);
tk_date_reading tk_accept_date_fields(const tk_date_fields *f, double *seconds);
tk_date_reading tk_parse_iso_fields(tk_text text, tk_date *date, double *fraction);

#endif

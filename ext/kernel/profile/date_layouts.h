/* The common ways to write a date, which a profile tries. */
#ifndef TK_DATE_LAYOUTS_H
#define TK_DATE_LAYOUTS_H

#include "../syntax/dates.h"

/* The common layouts come first. The others read bare numbers, or are the user's own. */
enum {
  TK_LAYOUTS_OF_DAYS = 20,
  TK_TIME_LAYOUT = 25, /* Those between name only a month, and this one only a time of day. */
  TK_COMMON_LAYOUTS,
  TK_DIGITS_LAYOUT = TK_COMMON_LAYOUTS,
  TK_SERIAL_LAYOUT,
  TK_GIVEN_LAYOUT,
  TK_DATE_LAYOUTS
};

typedef enum { TK_NO_CLOCK, TK_CLOCK_OF_24, TK_CLOCK_OF_12, TK_CLOCKS } tk_clock;

typedef struct tk_layout_tally {
  int64_t rows[TK_CLOCKS];
  uint64_t years[2]; /* There is a bit for each year of a century. */
} tk_layout_tally;

/* A format with a clock also reads a date that has none. It is empty if the layout has no such
 * form. */
tk_text tk_layout_format(int layout, tk_clock clock);
/* Is it a format of the layout that has only a time of day? */
bool tk_is_time_format(tk_text format);
/* Counts the rows if the format reads the text. */
bool tk_tally_date(tk_layout_tally *tally, tk_text text, tk_text format, tk_clock clock,
                   int64_t rows);

/* What can be seen of a date without a format. */
typedef struct tk_date_shape {
  bool may_be_date; /* It is worth trying the layouts. */
  bool is_date;     /* It has a year and a day, so it is meant as a date even if none reads it. */
  bool may_be_month, may_be_time;
  bool has_letters;
  tk_clock clock;
} tk_date_shape;

tk_date_shape tk_date_shape_of(tk_text text);
/* Tries each common layout, and says whether any read the text. */
bool tk_tally_common_layouts(tk_layout_tally *tallies, tk_text text, tk_date_shape shape,
                             int64_t rows);

#endif

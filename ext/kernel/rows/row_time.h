/* The time of a row in a stream, and whether two times are close. */
#ifndef TK_ROW_TIME_H
#define TK_ROW_TIME_H

#include "../base/chunk.h"

/* Integers and ISO text are held exactly, since a double has too few digits for nanoseconds. */
typedef struct tk_row_time {
  tk_datum number;     /* It is the whole seconds of ISO text. */
  int32_t nanoseconds; /* Only ISO text has any. */
  tk_type type;        /* It is TK_STRING for ISO text. */
} tk_row_time;

/* Reads the times of a stream. Start it as {0}, and free `times`. */
typedef struct tk_time_reader {
  tk_array times;     /* It holds a tk_row_time for each row of the last chunk. */
  tk_type first_type; /* It is TK_NULL before the first row. */
} tk_time_reader;

/* Fails on a missing time, and on numbers beside ISO text, whose units need not agree. */
tk_status tk_read_row_time(tk_context *cx, tk_time_reader *reader, tk_value value,
                           tk_row_time *time);
/* Does that for a column of a chunk. */
tk_status tk_read_row_times(tk_context *cx, tk_time_reader *reader, const tk_chunk *chunk,
                            int column, tk_place *place);

/* Gives a time as a number, rounded. */
double tk_row_time_real(const tk_row_time *time);

/* Are two times of one stream less than `span` apart? `span` is a number above 0. */
bool tk_times_are_within(const tk_row_time *a, const tk_row_time *b, tk_value span);

#endif

/* Numbers to and from text. */
#ifndef TK_NUMBER_H
#define TK_NUMBER_H

#include "data_text.h"
#include "text.h"

/* Is `value` an INTEGER, a whole REAL, or text that spells either? Then *integer is that number. */
bool tk_value_is_integer(tk_value value, int64_t *integer);
/* tk_read_data_number, for a number that is to be stored as `dtype`. For int32 and int64 text is
 * never rounded: it is exactly an INTEGER, or missing, or an error. For float32 it is rounded once.
 */
tk_status tk_read_number_as(tk_context *cx, tk_value value, tk_dtype dtype, tk_value *number);
/* Could the digits that gave this double belong to another float32 than the double does? Only if it
 * lies halfway between two of them. */
static inline bool tk_may_round_twice(double real) {
  uint64_t bits;
  memcpy(&bits, &real, sizeof bits);
  return (bits & 0x0fffffff) == 0 && (double)(float)real != real;
}

/* An INTEGER or a REAL (a float32 if `single`) as the text that a cast gives it. */
tk_phrase tk_format_number(tk_value number, bool single);
/* Writes that text without a terminator, and gives its end. It may change TK_NUMBER_ROOM bytes. */
enum { TK_NUMBER_ROOM = 48 };
char *tk_write_number(char *at, tk_value number, bool single);

#endif

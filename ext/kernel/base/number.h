/* Numbers to and from text. */
#ifndef TK_NUMBER_H
#define TK_NUMBER_H

#include "basics.h"

#define TK_FAIL_SUM_OVERFLOW(cx, sum)                                                              \
  TK_FAIL(cx, "integer overflow: a sum of about %s does not fit int64",                            \
          tk_format_real(sum, false).text)

/* Is `value` an INTEGER, a whole REAL, or text that spells either? Then *integer is that number. */
bool tk_value_is_integer(tk_value value, int64_t *integer);
/* tk_read_number, for a number that is to be stored as `dtype`. For int32 and int64 text is never
 * rounded: it is exactly an INTEGER, or missing, or an error. */
tk_status tk_read_number_as(tk_context *cx, tk_value value, tk_dtype dtype, tk_value *number);
/* A number as the text that a cast gives it. */
tk_phrase tk_format_number(tk_value number, bool single);

#endif

/* Text that is a data value, as people paste or import it. A spreadsheet pads its cells with
 * no-break spaces, a file may start with a byte-order mark, and many programs export booleans as
 * words. Names, labels, markers, options and keys are not data in this sense: they are read by
 * tk_text_trim, tk_parse_number and tk_read_number, which take none of that. */
#ifndef TK_DATA_TEXT_H
#define TK_DATA_TEXT_H

#include "basics.h"

/* Drops the Unicode white space and byte-order marks around `text`. */
tk_text tk_text_trim_unicode(tk_text text);

/* As tk_parse_number after that trimming. "true" and "false", in any case, are 1 and 0. */
bool tk_parse_data_number(tk_text text, tk_value *number);
/* As tk_read_number, by those rules. */
tk_status tk_read_data_number(tk_context *cx, tk_value value, tk_value *number);
/* As tk_value_is_integer, by those rules. */
bool tk_data_is_integer(tk_value value, int64_t *integer);
/* Is it NULL, or text that is empty or "nan"? */
bool tk_data_is_missing(tk_value value);

/* Text or a BLOB as it stands, or a number's decimal text, which is put in *digits. Empty for NULL
 * and NaN. */
tk_text tk_plain_text(const tk_value *value, bool single, tk_phrase *digits);

/* That text, less the Unicode white space around it. */
static inline tk_text tk_category_text(const tk_value *value, tk_phrase *digits) {
  return tk_text_trim_unicode(tk_plain_text(value, false, digits));
}

#endif

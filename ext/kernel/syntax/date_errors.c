/* Says what is wrong with a date or with its format. */
#include "../core/core.h"
#include "dates.h"

tk_status tk_fail_unread_date(tk_context *cx, const tk_value *value, tk_text format,
                              tk_date_reading reading) {
  tk_phrase shown = tk_describe_value(*value);
  bool is_number = value->type == TK_INTEGER || value->type == TK_REAL;
  if (reading == TK_DATE_IMPOSSIBLE)
    return TK_FAIL(cx, "%s is no possible date%s", shown.text,
                   is_number && !format.size ? " in Unix seconds" : "");
  if (format.size)
    return TK_FAIL(cx, "%s does not have the format %s", shown.text, tk_quote_text(format).text);
  if (is_number)
    return TK_FAIL(cx,
                   "%s is a number, but the dates were fitted as text; pass ISO 8601 text, such as "
                   "tensor_date gives",
                   tk_quote(*value).text);
  return TK_FAIL(cx,
                 "%s is not an ISO 8601 date; give its format, such as %%d/%%m/%%Y, or %%s for "
                 "Unix seconds as text",
                 shown.text);
}

tk_status tk_read_written_date(tk_context *cx, const tk_writing *writing, tk_text format,
                               const tk_value *value, tk_date *date, bool *present) {
  *present = false;
  if (value->type == TK_NULL || tk_is_nan_value(*value))
    return TK_OK;
  tk_date_reading reading = writing->refuses_numbers && value->type != TK_STRING
                                ? TK_DATE_OTHER_SHAPE
                                : tk_read_date(value, format, writing->pivot, date);
  *present = reading == TK_DATE_READ;
  if (*present || writing->forgives || tk_data_is_missing(*value) ||
      (value->type == TK_STRING && tk_is_missing_word(tk_text_trim_unicode(value->text))))
    return TK_OK;
  return tk_fail_unread_date(cx, value, format, reading);
}

tk_status tk_check_date_format(tk_context *cx, tk_text format) {
  static const char directives[] = "YymbdHIMSp", fields[] = "0011233457";
  enum { HALF_DAY_FIELD = 1 << 7 };
  unsigned seen = 0;
  bool has_twelve_hours = false;
  if (tk_same_text(format, tk_text_of("%s")) || tk_same_text(format, tk_text_of("serial")))
    return TK_OK;
  for (size_t at = 0; at < format.size; at++) {
    if (format.bytes[at] != '%' || (++at < format.size && format.bytes[at] == '%'))
      continue;
    const char *directive =
        at < format.size ? memchr(directives, format.bytes[at], strlen(directives)) : NULL;
    if (!directive)
      return TK_FAIL(cx,
                     "format takes %%Y %%y %%m %%d %%b %%H %%I %%M %%S %%p, or %%s alone, not %s",
                     tk_quote_text(format).text);
    unsigned field = 1U << (fields[directive - directives] - '0');
    if (seen & field)
      return TK_FAIL(cx, "format %s gives one field twice; %%m is the month and %%M the minute",
                     tk_quote_text(format).text);
    seen |= field;
    has_twelve_hours |= *directive == 'I';
  }
  if (has_twelve_hours != ((seen & HALF_DAY_FIELD) != 0))
    return TK_FAIL(cx, "format %s needs both %%I, the hour from 1 to 12, and %%p, its AM or PM",
                   tk_quote_text(format).text);
  seen &= ~(unsigned)HALF_DAY_FIELD;
  /* Adding its lowest bit clears an unbroken run of bits. */
  if ((seen + (seen & -seen)) & seen)
    return TK_FAIL(cx,
                   "format %s leaves out a field between two others; %%m is the month and %%M the "
                   "minute",
                   tk_quote_text(format).text);
  return seen ? TK_OK
              : TK_FAIL(cx, "format needs a directive such as %%Y, not %s",
                        tk_quote_text(format).text);
}

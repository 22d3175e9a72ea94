/* Reads the times of rows, which are numbers or ISO text, and compares them. */
#include "row_time.h"

#include "../base/data_text.h"
#include "../syntax/dates.h"

enum { NANOSECONDS_A_SECOND = 1000000000 };

static tk_status parse_row_time(tk_context *cx, tk_value value, tk_row_time *time) {
  tk_value number = value;
  if (value.type == TK_STRING) {
    tk_text text = tk_text_trim_unicode(value.text);
    *time = (tk_row_time){.type = TK_STRING};
    if (tk_parse_iso_instant(text, &time->number.integer, &time->nanoseconds) == TK_DATE_READ)
      return TK_OK;
    if (!tk_parse_number(text, &number))
      number = value;
  }
  if (number.type == TK_NULL)
    return TK_FAIL(cx, "the time is missing");
  if (number.type >= TK_STRING || !isfinite(tk_number_real(number)))
    return TK_FAIL(cx, "expected a finite number or an ISO time, not %s", tk_quote(value).text);
  /* The integer is the bits of a REAL too. */
  *time = (tk_row_time){.number.integer = number.integer, .type = number.type};
  return TK_OK;
}

tk_status tk_read_row_time(tk_context *cx, tk_time_reader *reader, tk_value value,
                           tk_row_time *time) {
  TK_TRY(parse_row_time(cx, value, time));
  if (reader->first_type == TK_NULL)
    reader->first_type = time->type;
  bool is_iso = time->type == TK_STRING;
  if (is_iso != (reader->first_type == TK_STRING))
    return TK_FAIL(cx, "the times before it are %s, but this one is %s",
                   is_iso ? "numbers" : "ISO text", tk_quote(value).text);
  return TK_OK;
}

tk_status tk_read_row_times(tk_context *cx, tk_time_reader *reader, const tk_chunk *chunk,
                            int column, tk_place *place) {
  TK_TRY(tk_array_grow(cx, &reader->times, chunk->count * sizeof(tk_row_time)));
  tk_row_time *times = reader->times.data;
  for (size_t row = 0; row < chunk->count; row++) {
    *place = (tk_place){row, column};
    TK_TRY(tk_read_row_time(cx, reader, tk_chunk_value(chunk, column, row), &times[row]));
  }
  return tk_tick(cx, 8 * chunk->count);
}

double tk_row_time_real(const tk_row_time *time) {
  return time->type == TK_REAL
             ? time->number.real
             : (double)time->number.integer + (double)time->nanoseconds / NANOSECONDS_A_SECOND;
}

bool tk_times_are_within(const tk_row_time *a, const tk_row_time *b, tk_value span) {
  if (a->type == TK_REAL || b->type == TK_REAL)
    return fabs(tk_row_time_real(a) - tk_row_time_real(b)) < tk_number_real(span);
  bool a_is_later = a->number.integer != b->number.integer ? a->number.integer > b->number.integer
                                                           : a->nanoseconds > b->nanoseconds;
  const tk_row_time *later = a_is_later ? a : b, *earlier = a_is_later ? b : a;
  uint64_t whole = (uint64_t)later->number.integer - (uint64_t)earlier->number.integer;
  int32_t nanoseconds = later->nanoseconds - earlier->nanoseconds;
  if (span.type == TK_INTEGER)
    return whole - (nanoseconds < 0) < (uint64_t)span.integer;
  /* One division rounds as the span's own digits did, so a gap of 0.1 is not less than 0.1. */
  return ((double)whole * NANOSECONDS_A_SECOND + nanoseconds) / NANOSECONDS_A_SECOND < span.real;
}

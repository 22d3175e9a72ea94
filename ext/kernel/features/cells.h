/* Reads one column of one row. Fitting and applying both read through here, so they agree on what
 * is a number, a category and a missing value. `markers` are as a fit stores them. */
#ifndef TK_CELLS_H
#define TK_CELLS_H

#include "stored.h"

/* Takes the first of `markers`, which are not empty. */
static inline tk_text tk_take_marker(tk_text *markers) {
  tk_text marker = {markers->bytes, 0};
  while (marker.bytes[marker.size])
    marker.size++;
  *markers = (tk_text){marker.bytes + marker.size + 1, markers->size - marker.size - 1};
  return marker;
}

static inline bool tk_is_marker(tk_text markers, tk_text text) {
  while (markers.size)
    if (tk_same_text(tk_take_marker(&markers), text))
      return true;
  return false;
}

/* Text as it stands, or a number's decimal text, which is put in *digits. Empty for NULL and NaN.
 * `value` is no BLOB. */
tk_text tk_plain_text(const tk_value *value, bool single, tk_phrase *digits);

/* Start it as {0}; it can be read into many times, and is freed once. */
typedef struct tk_numbers {
  size_t count;    /* 0 if the value is missing */
  tk_value number; /* the first: an INTEGER, a REAL, or NULL if it is missing */
  double *reals;   /* all of them, with NaN for a missing one */
  double real;
  tk_array vector;
} tk_numbers;

/* A number, or a dense vector that is not empty. */
tk_status tk_read_numbers(tk_context *cx, tk_text markers, const tk_value *value,
                          tk_numbers *numbers);
/* Fails unless there are `width` of them. */
tk_status tk_check_numbers_width(tk_context *cx, const tk_numbers *numbers, size_t width);

/* The category of a value that is no BLOB; empty if it is missing. */
TK_INLINE tk_text tk_plain_category(tk_text markers, const tk_value *value, bool single,
                                    tk_phrase *digits) {
  tk_text text = value->type == TK_STRING ? value->text : tk_plain_text(value, single, digits);
  if (text.size && (tk_is_space(text.bytes[0]) || tk_is_space(text.bytes[text.size - 1])))
    text = tk_text_trim(text);
  if (tk_is_marker(markers, text))
    text.size = 0;
  return text;
}

/* Visits each category that is not missing, and tells whether the value itself is there. */
tk_status tk_each_category(tk_context *cx, tk_kind kind, tk_text markers,
                           const tk_tokenizer *tokenizer, const tk_value *value,
                           tk_token_visitor visit, void *user, bool *present);

#endif

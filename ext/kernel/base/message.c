/* Error messages. They need no allocation, and stay valid UTF-8 whatever they quote. */
#include <stdarg.h>
#include <stdio.h>

#include "number.h"

enum { LONGEST_QUOTE = 80 };

/* The size of the UTF-8 character that starts `text`; 0 if it is malformed, cut or a control. */
static size_t printable_size(tk_text text) {
  const uint8_t *bytes = (const uint8_t *)text.bytes;
  if (bytes[0] < 0x80)
    return bytes[0] >= ' ' && bytes[0] != 0x7f;
  size_t size = bytes[0] < 0xe0 ? 2 : bytes[0] < 0xf0 ? 3 : 4;
  if (bytes[0] < 0xc2 || bytes[0] > 0xf4 || size > text.size)
    return 0;
  uint32_t code = bytes[0] & (0x7fU >> size);
  for (size_t i = 1; i < size; i++) {
    if ((bytes[i] & 0xc0) != 0x80)
      return 0;
    code = code << 6 | (bytes[i] & 0x3fU);
  }
  bool overlong = code < (size == 4 ? 0x10000U : size == 3 ? 0x800U : 0x80U);
  return overlong || code > 0x10ffff || (code >= 0xd800 && code <= 0xdfff) ? 0 : size;
}

/* Writes at most `room` bytes and a terminator, with \xNN for what cannot be shown. Gives what is
 * left of `text`. */
static size_t write_printable(char *to, size_t room, tk_text text) {
  while (text.size > 0) {
    size_t size = printable_size(text);
    size_t written = size ? size : 4;
    if (written > room)
      break;
    if (size)
      memcpy(to, text.bytes, size);
    else
      (void)snprintf(to, 5, "\\x%02x", (uint8_t)text.bytes[size++]);
    to += written;
    room -= written;
    text = (tk_text){text.bytes + size, text.size - size};
  }
  *to = '\0';
  return text.size;
}

void tk_set_message(tk_context *cx, const char *format, ...) {
  char message[2 * TK_MESSAGE_SIZE];
  va_list arguments;
  va_start(arguments, format);
  (void)vsnprintf(message, sizeof message, format, arguments);
  va_end(arguments);
  write_printable(cx->message, sizeof cx->message - 1, tk_text_of(message));
}

void tk_prefix_message(tk_context *cx, const char *format, ...) {
  char place[TK_MESSAGE_SIZE];
  va_list arguments;
  va_start(arguments, format);
  (void)vsnprintf(place, sizeof place, format, arguments);
  va_end(arguments);
  tk_set_message(cx, "%s: %s", place, cx->message);
}

tk_phrase tk_quote_text(tk_text text) {
  tk_phrase phrase;
  char shown[LONGEST_QUOTE + 1];
  bool cut = write_printable(shown, LONGEST_QUOTE, text) > 0;
  (void)snprintf(phrase.text, sizeof phrase.text, "'%s%s'", shown, cut ? "..." : "");
  return phrase;
}

tk_phrase tk_quote(tk_value value) {
  tk_phrase phrase = {"NULL"};
  if (value.type == TK_STRING)
    return tk_quote_text(value.text);
  if (value.type == TK_BLOB)
    (void)snprintf(phrase.text, sizeof phrase.text, "a BLOB of %zu bytes", value.text.size);
  else if (value.type != TK_NULL)
    return tk_format_number(value, false);
  return phrase;
}

tk_phrase tk_quote_shape(const tk_tensor *x) {
  tk_phrase phrase = {"["};
  size_t size = 1;
  for (int axis = 0; axis < x->rank; axis++)
    size += (size_t)snprintf(phrase.text + size, sizeof phrase.text - size, "%s%" PRId64,
                             axis ? "," : "", x->shape[axis]);
  memcpy(phrase.text + size, "]", 2);
  return phrase;
}

/* Error messages. They need no allocation, and stay valid UTF-8 whatever they quote. */
#include <stdarg.h>
#include <stdio.h>

#include "number.h"

enum { LONGEST_QUOTE = 80 };

/* Beyond ASCII: the characters that draw nothing, or that look like a plain space. */
static bool is_invisible(uint32_t code) {
  static const uint16_t ranges[][2] = {{0x80, 0x9f},     {0xad, 0xad},     {0x61c, 0x61c},
                                       {0x180e, 0x180e}, {0x200b, 0x200f}, {0x202a, 0x202e},
                                       {0x2060, 0x206f}, {0xfeff, 0xfeff}};
  for (size_t i = 0; i < TK_COUNT_OF(ranges); i++)
    if (code >= ranges[i][0] && code <= ranges[i][1])
      return true;
  return code >= 0x80 && tk_is_unicode_space(code);
}

/* Writes at most `room` bytes and a terminator, with \uNNNN for an invisible character and \xNN for
 * an ASCII control or a malformed byte. Gives what is left of `text`. */
static size_t write_printable(char *to, size_t room, tk_text text) {
  while (text.size > 0) {
    uint32_t code;
    char shown[sizeof "\\u0000"] = {0};
    size_t size = tk_utf8_decode(text, &code);
    if (size == 0 || code < ' ' || code == 0x7f)
      (void)snprintf(shown, sizeof shown, "\\x%02x", (uint8_t)text.bytes[0]);
    else if (is_invisible(code))
      (void)snprintf(shown, sizeof shown, "\\u%04x", (uint16_t)code);
    else
      memcpy(shown, text.bytes, size);
    size_t written = strlen(shown);
    if (written > room)
      break;
    memcpy(to, shown, written);
    to += written;
    room -= written;
    tk_text_take(&text, tk_max_size(size, 1));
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

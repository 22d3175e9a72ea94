/* Bytes and UTF-8 characters of text, which need not be valid. */
#ifndef TK_TEXT_H
#define TK_TEXT_H

#include "basics.h"

enum { TK_BYTE_ORDER_MARK = 0xfeff };

/* Takes `size` bytes off the front of `rest`, and gives their start; NULL if it is shorter. */
static inline const void *tk_text_take(tk_text *rest, size_t size) {
  if (size > rest->size)
    return NULL;
  rest->bytes += size;
  rest->size -= size;
  return rest->bytes - size;
}

/* For words, which are short and mostly differ early, this beats a call of memcmp. */
static inline bool tk_same_text(tk_text a, tk_text b) {
  if (a.size != b.size)
    return false;
  size_t same = 0;
  while (same < a.size && a.bytes[same] == b.bytes[same])
    same++;
  return same == a.size;
}

/* Is `code` a code point that UTF-8 can hold? */
static inline bool tk_is_character(uint32_t code) {
  return code < 0xd800 || (code > 0xdfff && code <= 0x10ffff);
}

/* The size of the character that starts `text`; 0 if there is none, or it is malformed or cut. */
size_t tk_utf8_decode(tk_text text, uint32_t *code);
/* Has it Unicode's property White_Space? */
bool tk_is_unicode_space(uint32_t code);
/* Gives the ASCII character that the first one of `text` is or stands for, as a no-break space, a
 * dash, a curly quote or a full-width form does; or else '\0'. *size is 0 only at the end. */
char tk_ascii_stand_in(tk_text text, size_t *size);
/* Is the text one of `words`, but for ASCII case? They are in lower case, and end with NULL. */
bool tk_is_one_of(tk_text text, const char *const *words);

#endif

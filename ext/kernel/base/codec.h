/* Numbers and values as bytes, for everything that is stored or written to a tape.
 *
 * A function that takes something off the front of `rest` gives false if the bytes are cut short or
 * mean nothing, and leaves the wording of the error to its caller. */
#ifndef TK_CODEC_H
#define TK_CODEC_H

#include "basics.h"
#include "text.h"

/* A varint has seven bits in each byte, lowest first, and the high bit set in all but the last. */
enum { TK_LONGEST_VARINT = 10 };

/* Gives the end of what it wrote. */
TK_INLINE char *tk_put_varint(char *at, uint64_t number) {
  for (; number >= 0x80; number >>= 7)
    *at++ = (char)(number | 0x80);
  *at = (char)number;
  return at + 1;
}

tk_status tk_append_varint(tk_context *cx, tk_buffer *out, uint64_t number);

TK_INLINE bool tk_take_varint(tk_text *rest, uint64_t *number) {
  *number = 0;
  for (int shift = 0; shift < 64 && rest->size; shift += 7) {
    uint8_t byte = *(const uint8_t *)tk_text_take(rest, 1);
    *number |= (uint64_t)(byte & 0x7f) << shift;
    if (byte < 0x80)
      return shift < 63 || byte <= 1;
  }
  return false;
}

/* The size is a varint, and the bytes follow it. */
tk_status tk_append_sized_text(tk_context *cx, tk_buffer *out, tk_text text);
bool tk_take_sized_text(tk_text *rest, tk_text *text);

/* A value's body is a number's eight bytes, or the bytes of a text or a BLOB. NULL has none. */
TK_INLINE tk_text tk_value_body(const tk_value *value) {
  if (value->type >= TK_STRING)
    return value->text;
  return (tk_text){(const char *)&value->integer, value->type == TK_NULL ? 0 : sizeof(int64_t)};
}

/* The body has the size that its type calls for. */
TK_INLINE void tk_set_value_body(tk_value *value, tk_text body) {
  if (value->type >= TK_STRING)
    value->text = body;
  else if (value->type == TK_NULL)
    value->integer = 0;
  else
    memcpy(&value->integer, body.bytes, sizeof value->integer);
}

/* An encoded value is a tk_type byte, the size of a text or a BLOB, and the body. */
typedef enum tk_value_layout {
  TK_PACKED_VALUES, /* A size takes four bytes. */
  TK_PADDED_VALUES  /* A size takes eight bytes, and a NULL has a size of 0. */
} tk_value_layout;

TK_INLINE size_t tk_size_field_size(tk_type type, tk_value_layout layout) {
  if (layout == TK_PACKED_VALUES)
    return type >= TK_STRING ? sizeof(uint32_t) : 0;
  return type >= TK_STRING || type == TK_NULL ? sizeof(uint64_t) : 0;
}

TK_INLINE size_t tk_encoded_size(const tk_value *value, tk_value_layout layout) {
  return 1 + tk_size_field_size(value->type, layout) + tk_value_body(value).size;
}

/* Writes tk_encoded_size bytes, and gives their end. */
TK_INLINE char *tk_put_value(char *at, const tk_value *value, tk_value_layout layout) {
  tk_text body = tk_value_body(value);
  size_t field = tk_size_field_size(value->type, layout);
  *at++ = (char)value->type;
  memcpy(at, &(uint64_t){body.size}, field);
  memcpy(at + field, body.bytes, body.size);
  return at + field + body.size;
}

tk_status tk_append_value(tk_context *cx, tk_buffer *out, tk_value value, tk_value_layout layout);

/* The value borrows its text from `rest`. A REAL may be NaN. */
TK_INLINE bool tk_take_value(tk_text *rest, tk_value_layout layout, tk_value *value) {
  const uint8_t *type = tk_text_take(rest, 1);
  if (!type || *type > TK_BLOB)
    return false;
  value->type = (tk_type)*type;
  uint64_t size = value->type == TK_INTEGER || value->type == TK_REAL ? sizeof(int64_t) : 0;
  size_t field = tk_size_field_size(value->type, layout);
  if (field > rest->size)
    return false;
  if (field)
    memcpy(&size, tk_text_take(rest, field), field);
  if (size > rest->size)
    return false;
  tk_set_value_body(value, (tk_text){tk_text_take(rest, (size_t)size), (size_t)size});
  return true;
}

#endif

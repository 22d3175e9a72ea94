/* The parts of the codec that need not be inline. */
#include "codec.h"

enum { LONGEST_CODEC_VARINT = 10 };

tk_status tk_append_varint(tk_context *cx, tk_buffer *out, uint64_t number) {
  uint8_t bytes[LONGEST_CODEC_VARINT];
  size_t size = 0;
  for (; number >= 0x80; number >>= 7)
    bytes[size++] = (uint8_t)(number | 0x80);
  bytes[size++] = (uint8_t)number;
  return tk_buffer_append(cx, out, bytes, size);
}

bool tk_take_varint(tk_text *rest, uint64_t *number) {
  *number = 0;
  for (int shift = 0; shift < 64 && rest->size; shift += 7) {
    uint8_t byte = *(const uint8_t *)tk_text_take(rest, 1);
    *number |= (uint64_t)(byte & 0x7f) << shift;
    if (byte < 0x80)
      return shift < 63 || byte <= 1;
  }
  return false;
}

tk_status tk_append_sized_text(tk_context *cx, tk_buffer *out, tk_text text) {
  TK_TRY(tk_append_varint(cx, out, text.size));
  return tk_buffer_append(cx, out, text.bytes, text.size);
}

bool tk_take_sized_text(tk_text *rest, tk_text *text) {
  uint64_t size;
  if (!tk_take_varint(rest, &size) || size > rest->size)
    return false;
  *text = (tk_text){tk_text_take(rest, (size_t)size), (size_t)size};
  return true;
}

tk_status tk_append_value(tk_context *cx, tk_buffer *out, tk_value value, tk_value_layout layout) {
  char *added;
  TK_TRY(tk_buffer_extend(cx, out, tk_encoded_size(&value, layout), &added));
  tk_put_value(added, &value, layout);
  return TK_OK;
}

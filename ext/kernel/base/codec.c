/* The parts of the codec that need not be inline. */
#include "codec.h"

tk_status tk_append_varint(tk_context *cx, tk_buffer *out, uint64_t number) {
  char bytes[TK_LONGEST_VARINT];
  return tk_buffer_append(cx, out, bytes, (size_t)(tk_put_varint(bytes, number) - bytes));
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

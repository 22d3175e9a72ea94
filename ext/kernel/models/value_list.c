/* Each item of a value list is a letter for its type, and then its body. */
#include "../base/codec.h"
#include "stored.h"

static const char listed_letters[] = {[TK_INTEGER] = 'i', [TK_REAL] = 'r', [TK_STRING] = 's'};

/* Gives NULL if the bytes are no item. */
static tk_value listed_value(tk_text item) {
  tk_value value = tk_null();
  const char *letter = memchr(listed_letters, item.bytes[0], sizeof listed_letters);
  tk_text_take(&item, 1);
  if (letter && (letter == &listed_letters[TK_STRING] || item.size == sizeof(int64_t)))
    value.type = (tk_type)(letter - listed_letters);
  tk_set_value_body(&value, item);
  return tk_is_nan_value(value) ? tk_null() : value;
}

size_t tk_value_list_count(tk_text list) {
  size_t words = list.size / sizeof(uint32_t);
  size_t count = words ? *(const tk_u32 *)list.bytes : 0;
  return count < words ? count : 0;
}

tk_status tk_value_list_item(tk_context *cx, tk_text list, size_t position, tk_value *value) {
  size_t count = tk_value_list_count(list);
  assert(position < count);
  const tk_u32 *ends = (const tk_u32 *)list.bytes + 1;
  size_t start = position ? ends[position - 1] : 0;
  *value = tk_null();
  if (ends[position] > start && ends[position] <= list.size - (count + 1) * sizeof(uint32_t))
    *value = listed_value(tk_stored_string(ends, (const char *)(ends + count), position));
  return value->type == TK_NULL ? tk_fail_damaged_model(cx, "names") : TK_OK;
}

tk_status tk_list_builder_add(tk_context *cx, tk_list_builder *builder, tk_value value) {
  if (value.type == TK_NULL || value.type == TK_BLOB)
    return TK_FAIL(cx, "a name or a class must be a number or text, not %s", tk_quote(value).text);
  tk_text bytes = tk_value_body(&value);
  TK_TRY(tk_array_append(cx, &builder->items, &listed_letters[value.type], 1));
  TK_TRY(tk_array_append(cx, &builder->items, bytes.bytes, bytes.size));
  uint32_t end = (uint32_t)builder->items.size;
  TK_TRY(tk_array_append(cx, &builder->ends, &end, sizeof end));
  return tk_tick(cx, 16 + bytes.size);
}

tk_value tk_list_builder_item(const tk_list_builder *builder, size_t position) {
  return listed_value(tk_stored_string(builder->ends.data, builder->items.data, position));
}

tk_status tk_list_builder_write(tk_context *cx, const tk_list_builder *builder, tk_array *list) {
  uint32_t count = (uint32_t)tk_list_builder_count(builder);
  list->size = 0;
  if (count == 0)
    return TK_OK;
  TK_TRY(tk_array_append(cx, list, &count, sizeof count));
  TK_TRY(tk_array_append(cx, list, builder->ends.data, builder->ends.size));
  return tk_array_append(cx, list, builder->items.data, builder->items.size);
}

void tk_list_builder_free(tk_context *cx, tk_list_builder *builder) {
  tk_array_free(cx, &builder->ends);
  tk_array_free(cx, &builder->items);
}

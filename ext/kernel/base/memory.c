/* All of the kernel's memory comes from the host through here, and is checked against a limit
 * before it is asked for. */
#include "memory.h"

enum { SMALLEST_CAPACITY = 64 };

void *tk_new(tk_context *cx, size_t size) {
  void *memory = cx->host->reallocate(NULL, size);
  return memory ? memset(memory, 0, size) : NULL;
}

void tk_delete(tk_context *cx, void *memory) {
  if (memory)
    cx->host->release(memory);
}

/* Twice `capacity` if that is enough and allowed. `needed` is at most `most`. */
static size_t next_capacity(size_t capacity, size_t needed, size_t most) {
  size_t doubled = tk_max_size(2 * capacity, SMALLEST_CAPACITY);
  return tk_max_size(needed, tk_min_size(doubled, most));
}

tk_status tk_check_value_size(tk_context *cx, size_t size) {
  size_t limit = tk_min_size(cx->value_limit, TK_MAX_ALLOCATION);
  if (size <= limit)
    return TK_OK;
  tk_set_message(cx, "result is too big: at least %zu bytes, and the length limit is %zu", size,
                 limit);
  return TK_TOO_BIG;
}

tk_status tk_buffer_extend(tk_context *cx, tk_buffer *buffer, size_t size, char **added) {
  size_t needed = tk_add_sizes(buffer->size, size);
  TK_TRY(tk_check_value_size(cx, needed));
  if (needed > buffer->capacity || !buffer->bytes) {
    size_t capacity = tk_max_size(1, next_capacity(buffer->capacity, needed, TK_MAX_ALLOCATION));
    char *bytes = cx->host->reallocate(buffer->bytes, capacity);
    if (!bytes)
      return TK_NO_MEMORY;
    buffer->bytes = bytes;
    buffer->capacity = capacity;
  }
  *added = buffer->bytes + buffer->size;
  buffer->size = needed;
  return TK_OK;
}

tk_status tk_buffer_append(tk_context *cx, tk_buffer *buffer, const void *bytes, size_t size) {
  char *added;
  TK_TRY(tk_buffer_extend(cx, buffer, size, &added));
  if (size)
    memcpy(added, bytes, size);
  return TK_OK;
}

tk_status tk_buffer_append_string(tk_context *cx, tk_buffer *buffer, const char *string) {
  return tk_buffer_append(cx, buffer, string, strlen(string));
}

void tk_buffer_free(tk_context *cx, tk_buffer *buffer) {
  tk_delete(cx, buffer->bytes);
  *buffer = (tk_buffer){0};
}

tk_status tk_fail_memory_limit(tk_context *cx) {
  tk_set_message(cx, "needs more working memory than the %zu bytes of tensor_memory_limit",
                 cx->memory_limit);
  return TK_MEMORY_LIMIT;
}

tk_status tk_array_set_capacity(tk_context *cx, tk_array *array, size_t capacity) {
  if (capacity > TK_MAX_ALLOCATION) {
    tk_set_message(cx, "too big: needs %zu bytes in one piece, and the most is %zu", capacity,
                   TK_MAX_ALLOCATION);
    return TK_TOO_BIG;
  }
  capacity = tk_max_size(capacity, 1);
  void *data = cx->host->reallocate(array->data, capacity);
  if (!data)
    return TK_NO_MEMORY;
  cx->memory_used += capacity - array->capacity;
  array->data = data;
  array->capacity = capacity;
  return TK_OK;
}

tk_status tk_array_reserve(tk_context *cx, tk_array *array, size_t size) {
  if (size <= array->capacity && array->data)
    return TK_OK;
  size_t most = tk_max_size(size, TK_MAX_ALLOCATION);
  if (array->holds_value)
    return tk_array_set_capacity(cx, array, next_capacity(array->capacity, size, most));
  size_t others = cx->memory_used - array->capacity;
  if (others > cx->memory_limit || size > cx->memory_limit - others)
    return tk_fail_memory_limit(cx);
  /* Near the limit it takes half of what is left, so that other arrays can still grow. */
  size_t spare = (cx->memory_limit - others - size) / 2;
  most = tk_min_size(size + spare, most);
  return tk_array_set_capacity(cx, array, next_capacity(array->capacity, size, most));
}

tk_status tk_array_resize(tk_context *cx, tk_array *array, size_t count, size_t item_size) {
  size_t size = tk_multiply_sizes(count, item_size);
  TK_TRY(tk_array_reserve(cx, array, size));
  if (size > array->size)
    memset((char *)array->data + array->size, 0, size - array->size);
  array->size = size;
  return TK_OK;
}

tk_status tk_array_resize_short(tk_context *cx, tk_array *array, size_t count, size_t item_size) {
  enum { MOST_UNREFUSED_ITEMS = 4096 };
  if (count <= MOST_UNREFUSED_ITEMS && count * item_size > array->capacity)
    TK_TRY(tk_array_set_capacity(cx, array, count * item_size));
  return tk_array_resize(cx, array, count, item_size);
}

tk_status tk_array_extend(tk_context *cx, tk_array *array, size_t size, void **added) {
  TK_TRY(tk_array_reserve(cx, array, tk_add_sizes(array->size, size)));
  *added = (char *)array->data + array->size;
  array->size += size;
  return TK_OK;
}

tk_status tk_array_append(tk_context *cx, tk_array *array, const void *bytes, size_t size) {
  void *added;
  TK_TRY(tk_array_extend(cx, array, size, &added));
  if (size)
    memcpy(added, bytes, size);
  return TK_OK;
}

void tk_array_free(tk_context *cx, tk_array *array) {
  assert(array->capacity <= cx->memory_used);
  tk_delete(cx, array->data);
  cx->memory_used -= array->capacity;
  *array = (tk_array){.holds_value = array->holds_value};
}

/* Memory from the host, within the context's limits. */
#ifndef TK_MEMORY_H
#define TK_MEMORY_H

#include "basics.h"

/* Zeroed memory for an object's own struct, which no limit counts. NULL if there is none, for the
 * caller to answer with TK_NO_MEMORY. */
void *tk_new(tk_context *cx, size_t size);
void tk_delete(tk_context *cx, void *memory);

/* TK_TOO_BIG if a value of `size` bytes would pass value_limit. */
tk_status tk_check_value_size(tk_context *cx, size_t size);

/* Working memory, counted against memory_limit: the one growing array of the kernel, beside
 * tk_buffer for results. Start it as {0}. Sizes are in bytes. */
typedef struct tk_array {
  void *data;
  size_t size, capacity;
  /* It holds a value that is being read, which value_limit bounds. It is counted, but memory_limit
   * does not refuse it. Freeing keeps this setting. */
  bool holds_value;
} tk_array;

/* Makes room for `size` bytes in all, growing geometrically while the limit allows. */
tk_status tk_array_reserve(tk_context *cx, tk_array *array, size_t size);
/* Makes it `count` items long. New bytes are zero. */
tk_status tk_array_resize(tk_context *cx, tk_array *array, size_t count, size_t item_size);
/* Adds `size` bytes, not cleared, and points *added at them. Earlier pointers become invalid. */
tk_status tk_array_extend(tk_context *cx, tk_array *array, size_t size, void **added);
tk_status tk_array_append(tk_context *cx, tk_array *array, const void *bytes, size_t size);
/* Sets the capacity, counted but not refused: for what keeps to the limit by spilling. */
tk_status tk_array_set_capacity(tk_context *cx, tk_array *array, size_t capacity);
/* Makes room for `size` bytes, likewise never refused: for a row or a batch in passing. */
static inline tk_status tk_array_grow(tk_context *cx, tk_array *array, size_t size) {
  if (size <= array->capacity && array->data)
    return TK_OK;
  return tk_array_set_capacity(cx, array, tk_add_sizes(size, tk_min_size(size, 1 << 20) + 64));
}
/* Is tk_array_resize, but refuses only a long array. Others may have filled the working memory with
 * what they can spill, and that should not stop the work. */
tk_status tk_array_resize_short(tk_context *cx, tk_array *array, size_t count, size_t item_size);
void tk_array_free(tk_context *cx, tk_array *array);
/* The error for working memory that would pass the limit. */
tk_status tk_fail_memory_limit(tk_context *cx);

#endif

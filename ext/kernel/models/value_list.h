/* A stored list of INTEGERs, REALs and STRINGs: a model's classes, names and categories.
 *
 * It is a count, the end of each item, and then the items. No bytes at all are an empty list. */
#ifndef TK_VALUE_LIST_H
#define TK_VALUE_LIST_H

#include "../core/core.h"

size_t tk_value_list_count(tk_text list);
/* `position` is below the count. Fails if the item's bytes are damaged. */
tk_status tk_value_list_item(tk_context *cx, tk_text list, size_t position, tk_value *value);

/* Start it as {0}. */
typedef struct tk_list_builder {
  tk_array ends, items;
} tk_list_builder;

static inline size_t tk_list_builder_count(const tk_list_builder *builder) {
  return builder->ends.size / sizeof(uint32_t);
}

/* Fails for a NULL or a BLOB. */
tk_status tk_list_builder_add(tk_context *cx, tk_list_builder *builder, tk_value value);
/* Its text lasts until the next is added. */
tk_value tk_list_builder_item(const tk_list_builder *builder, size_t position);
/* Replaces the contents of `list`. */
tk_status tk_list_builder_write(tk_context *cx, const tk_list_builder *builder, tk_array *list);
void tk_list_builder_free(tk_context *cx, tk_list_builder *builder);

#endif

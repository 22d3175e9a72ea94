/* JSON and UBJSON behind one interface, so that XGBoost's two formats have one reader.
 *
 * An item is a span of the file. Nothing is built from it, so a reader takes members in the order
 * that it needs, whatever the file's order is. Each level that it descends costs one more scan. */
#ifndef TK_MODEL_DOCUMENT_H
#define TK_MODEL_DOCUMENT_H

#include "value_list.h"

/* The other types are UBJSON's markers for numbers and the like. */
enum {
  TK_ITEM_ABSENT = 0,
  TK_ITEM_ARRAY = '[',
  TK_ITEM_OBJECT = '{',
  TK_ITEM_STRING = 'S',
  TK_ITEM_TOKEN = 't' /* in JSON, anything else */
};

typedef struct tk_item {
  tk_text bytes;    /* in UBJSON, those after the marker */
  const char *name; /* the nearest key, for errors */
  char type;
  bool binary;
} tk_item;

static inline bool tk_item_exists(tk_item item) {
  return item.type != TK_ITEM_ABSENT;
}

/* The array or object that is the whole of `file`. */
tk_status tk_document_open(tk_context *cx, tk_text file, bool binary, const char *name,
                           tk_item *root);

/* Finds an object's members. `keys` ends with NULL. A member that is null counts as absent. Every
 * function here fails for an absent item, and names it. */
tk_status tk_item_members(tk_context *cx, tk_item object, const char *const *keys,
                          tk_item *members);
/* The same, but any other key is an error. */
tk_status tk_item_only_members(tk_context *cx, tk_item object, const char *const *keys,
                               tk_item *members);
tk_status tk_item_member(tk_context *cx, tk_item object, const char *key, tk_item *member);

/* Walks an array. */
typedef struct tk_items {
  tk_item rest;
  char item_type;    /* of every item, if UBJSON says it ahead */
  int64_t remaining; /* negative if a bracket ends it */
  bool started;
} tk_items;

tk_status tk_items_start(tk_context *cx, tk_item array, tk_items *items);
/* After the last item comes an absent one. Do not go on from there. */
tk_status tk_items_next(tk_context *cx, tk_items *items, tk_item *item);

/* A string may be put in `scratch`. NaN is NULL, and a boolean is 0 or 1. */
tk_status tk_item_scalar(tk_context *cx, tk_item item, tk_array *scratch, tk_value *value);
tk_status tk_item_text(tk_context *cx, tk_item item, tk_array *scratch, tk_text *text);
/* With `single`, digits are rounded once, to float32. Null is NaN. */
tk_status tk_item_number(tk_context *cx, tk_item item, bool single, double *number);
/* Append an array's items: as doubles, or as they are. */
tk_status tk_item_append_numbers(tk_context *cx, tk_item array, bool single, tk_array *numbers);
tk_status tk_item_append_values(tk_context *cx, tk_item array, tk_list_builder *values);

#endif

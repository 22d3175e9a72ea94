/* Finds where each item of a JSON or UBJSON document ends, and reads those that are asked for. */
#include "document.h"

#include "../syntax/json.h"

enum { DOCUMENT_MAX_DEPTH = 32 };

static tk_status fail_item(tk_context *cx, tk_item item, const char *wanted) {
  if (!tk_item_exists(item))
    return TK_FAIL(cx, "the file has no %s", item.name);
  return TK_FAIL(cx, "expected %s in %s", wanted, item.name);
}

static tk_status fail_cut_short(tk_context *cx) {
  return TK_FAIL(cx, "the file is cut short");
}

static tk_status fail_too_deep(tk_context *cx) {
  return TK_FAIL(cx, "the file is nested more than %d deep", DOCUMENT_MAX_DEPTH);
}

static tk_text take_bytes(tk_text *rest, size_t size) {
  tk_text taken = {rest->bytes, size};
  rest->bytes += size;
  rest->size -= size;
  return taken;
}

static bool accept_byte(tk_item *rest, char byte) {
  while (!rest->binary && rest->bytes.size && tk_is_space(rest->bytes.bytes[0]))
    take_bytes(&rest->bytes, 1);
  bool found = rest->bytes.size && rest->bytes.bytes[0] == byte;
  take_bytes(&rest->bytes, found);
  return found;
}

/* JSON */

/* The position of the closing quote, or one at or past the end. */
static size_t find_closing_quote(tk_text text, size_t opening) {
  size_t at = opening + 1;
  while (at < text.size && text.bytes[at] != '"')
    at += text.bytes[at] == '\\' ? 2 : 1;
  return at;
}

/* Only brackets and quotes matter here. The rest is checked when it is read. */
static tk_status measure_json_nest(tk_context *cx, tk_text text, size_t *size) {
  int depth = 0;
  for (size_t at = 0; at < text.size; at++) {
    char c = text.bytes[at];
    if (c == '"')
      at = find_closing_quote(text, at);
    else if (c == '[' || c == '{')
      depth++;
    else if (c == ']' || c == '}')
      depth--;
    else
      continue;
    if (depth > DOCUMENT_MAX_DEPTH)
      return fail_too_deep(cx);
    *size = at + 1;
    if (depth == 0 && at < text.size)
      return tk_tick(cx, at);
  }
  return fail_cut_short(cx);
}

static tk_status take_json_item(tk_context *cx, tk_item *rest, tk_item *item) {
  tk_json json = {.text = rest->bytes};
  char first = tk_json_peek(&json);
  take_bytes(&rest->bytes, json.at);
  json = (tk_json){.text = rest->bytes};
  size_t size;
  if (first == '"' || first == '[' || first == '{') {
    item->type = (char)(first == '"' ? TK_ITEM_STRING : first);
    TK_TRY(measure_json_nest(cx, rest->bytes, &size));
  } else {
    item->type = TK_ITEM_TOKEN;
    size = tk_json_token(&json).size;
    if (size == 0)
      return fail_item(cx, *rest, "a value");
  }
  item->bytes = take_bytes(&rest->bytes, size);
  return TK_OK;
}

/* UBJSON */

/* The bytes of a number, or 0 for another marker. */
static size_t ubjson_number_size(char marker) {
  switch (marker) {
  case 'i':
  case 'U':
    return 1;
  case 'I':
    return 2;
  case 'l':
  case 'd':
    return 4;
  case 'L':
  case 'D':
    return 8;
  default:
    return 0;
  }
}

static tk_value ubjson_number(char marker, tk_text bytes) {
  uint64_t bits = marker != 'U' && (uint8_t)bytes.bytes[0] >= 0x80 ? UINT64_MAX : 0;
  for (size_t i = 0; i < bytes.size; i++)
    bits = bits << 8 | (uint8_t)bytes.bytes[i];
  if (marker != 'd' && marker != 'D')
    return tk_integer((int64_t)bits);
  double real = marker == 'd' ? (double)*(const tk_f32 *)&bits : *(const tk_f64 *)&bits;
  return isnan(real) ? tk_null() : tk_real(real);
}

static tk_status take_ubjson_marker(tk_context *cx, tk_text *rest, char *marker) {
  if (rest->size == 0)
    return fail_cut_short(cx);
  *marker = take_bytes(rest, 1).bytes[0];
  return TK_OK;
}

/* Whatever is counted takes at least a byte, so a vast count fails at once. */
static tk_status take_ubjson_count(tk_context *cx, tk_item *rest, size_t *count) {
  char marker;
  TK_TRY(take_ubjson_marker(cx, &rest->bytes, &marker));
  size_t size = ubjson_number_size(marker);
  if (size > rest->bytes.size)
    return fail_cut_short(cx);
  tk_value number = size ? ubjson_number(marker, take_bytes(&rest->bytes, size)) : tk_null();
  if (number.type != TK_INTEGER || number.integer < 0)
    return fail_item(cx, *rest, "a length");
  if ((uint64_t)number.integer > rest->bytes.size)
    return fail_cut_short(cx);
  *count = (size_t)number.integer;
  return TK_OK;
}

static tk_status take_ubjson_item(tk_context *cx, tk_item *rest, char type, int depth,
                                  tk_item *item);

/* Both formats */

static tk_status enter_container(tk_context *cx, tk_item container, tk_items *items) {
  *items = (tk_items){.rest = container, .remaining = -1};
  tk_item *rest = &items->rest;
  if (!container.binary) {
    take_bytes(&rest->bytes, 1);
    return TK_OK;
  }
  if (accept_byte(rest, '$')) {
    TK_TRY(take_ubjson_marker(cx, &rest->bytes, &items->item_type));
    if (!ubjson_number_size(items->item_type))
      return fail_item(cx, container, "a type of number");
  }
  if (accept_byte(rest, '#')) {
    size_t count = 0;
    TK_TRY(take_ubjson_count(cx, rest, &count));
    items->remaining = (int64_t)count;
  }
  return TK_OK;
}

/* `key` is set only in an object. */
static tk_status take_next_item(tk_context *cx, tk_items *items, int depth, tk_item *key,
                                tk_item *item) {
  tk_item *rest = &items->rest;
  bool object = rest->type == TK_ITEM_OBJECT;
  *key = *item = (tk_item){.name = rest->name, .binary = rest->binary};
  if (items->remaining < 0 ? accept_byte(rest, object ? '}' : ']') : items->remaining-- == 0)
    return TK_OK;
  TK_TRY(tk_tick(cx, 32));
  if (rest->binary) {
    if (object)
      TK_TRY(take_ubjson_item(cx, rest, TK_ITEM_STRING, depth, key));
    return take_ubjson_item(cx, rest, items->item_type, depth, item);
  }
  if (items->started && !accept_byte(rest, ','))
    return fail_item(cx, *rest, "a comma");
  items->started = true;
  if (object) {
    TK_TRY(take_json_item(cx, rest, key));
    if (key->type != TK_ITEM_STRING || !accept_byte(rest, ':'))
      return fail_item(cx, *rest, "a key and a colon");
  }
  return take_json_item(cx, rest, item);
}

static tk_status measure_ubjson_nest(tk_context *cx, tk_item nest, int depth, size_t *size) {
  if (depth >= DOCUMENT_MAX_DEPTH)
    return fail_too_deep(cx);
  tk_items items;
  TK_TRY(enter_container(cx, nest, &items));
  size_t run = 0;
  if (nest.type == TK_ITEM_ARRAY && items.item_type && items.remaining >= 0) {
    run = tk_multiply_sizes((size_t)items.remaining, ubjson_number_size(items.item_type));
  } else {
    tk_item key;
    tk_item item;
    do
      TK_TRY(take_next_item(cx, &items, depth + 1, &key, &item));
    while (tk_item_exists(item));
  }
  *size = tk_add_sizes(nest.bytes.size - items.rest.bytes.size, run);
  return TK_OK;
}

/* `type` is 0 if the item starts with its own marker. */
static tk_status take_ubjson_item(tk_context *cx, tk_item *rest, char type, int depth,
                                  tk_item *item) {
  if (!type)
    TK_TRY(take_ubjson_marker(cx, &rest->bytes, &type));
  size_t size = ubjson_number_size(type);
  item->type = type;
  item->bytes = rest->bytes;
  if (type == TK_ITEM_STRING)
    TK_TRY(take_ubjson_count(cx, rest, &size));
  else if (type == TK_ITEM_ARRAY || type == TK_ITEM_OBJECT)
    TK_TRY(measure_ubjson_nest(cx, *item, depth, &size));
  else if (size == 0 && type != 'Z' && type != 'T' && type != 'F')
    return fail_item(cx, *rest, "a UBJSON value");
  if (size > rest->bytes.size)
    return fail_cut_short(cx);
  item->bytes = take_bytes(&rest->bytes, size);
  return TK_OK;
}

tk_status tk_document_open(tk_context *cx, tk_text file, bool binary, const char *name,
                           tk_item *root) {
  tk_item rest = {file, name, TK_ITEM_ARRAY, binary};
  *root = rest;
  TK_TRY(binary ? take_ubjson_item(cx, &rest, 0, 0, root) : take_json_item(cx, &rest, root));
  return tk_text_trim(rest.bytes).size ? fail_item(cx, rest, "nothing after the end") : TK_OK;
}

static bool item_is_null(tk_item item) {
  return item.type == 'Z' ||
         (item.type == TK_ITEM_TOKEN && tk_text_compare(item.bytes, tk_text_of("null")) == 0);
}

/* The keys that we look for need no escapes, so they are compared as written. */
static tk_status find_members(tk_context *cx, tk_item object, const char *const *keys, bool only,
                              tk_item *members) {
  if (object.type != TK_ITEM_OBJECT)
    return fail_item(cx, object, "an object");
  for (size_t i = 0; keys[i]; i++)
    members[i] = (tk_item){.name = keys[i]};
  tk_items items;
  TK_TRY(enter_container(cx, object, &items));
  for (;;) {
    tk_item key;
    tk_item item;
    TK_TRY(take_next_item(cx, &items, 0, &key, &item));
    if (!tk_item_exists(item))
      return TK_OK;
    tk_text word = object.binary ? key.bytes : (tk_text){key.bytes.bytes + 1, key.bytes.size - 2};
    size_t i = 0;
    while (keys[i] && tk_text_compare(word, tk_text_of(keys[i])) != 0)
      i++;
    if (!keys[i] && only)
      return TK_FAIL(cx, "%s has the unknown key %s", object.name, tk_quote_text(word).text);
    if (!keys[i] || item_is_null(item))
      continue;
    if (tk_item_exists(members[i]))
      return TK_FAIL(cx, "%s has the key %s twice", object.name, keys[i]);
    members[i] = item;
    members[i].name = keys[i];
  }
}

tk_status tk_item_members(tk_context *cx, tk_item object, const char *const *keys,
                          tk_item *members) {
  return find_members(cx, object, keys, false, members);
}

tk_status tk_item_only_members(tk_context *cx, tk_item object, const char *const *keys,
                               tk_item *members) {
  return find_members(cx, object, keys, true, members);
}

tk_status tk_item_member(tk_context *cx, tk_item object, const char *key, tk_item *member) {
  return tk_item_members(cx, object, (const char *const[]){key, NULL}, member);
}

tk_status tk_items_start(tk_context *cx, tk_item array, tk_items *items) {
  if (array.type != TK_ITEM_ARRAY)
    return fail_item(cx, array, "an array");
  return enter_container(cx, array, items);
}

tk_status tk_items_next(tk_context *cx, tk_items *items, tk_item *item) {
  tk_item key;
  return take_next_item(cx, items, 0, &key, item);
}

tk_status tk_item_scalar(tk_context *cx, tk_item item, tk_array *scratch, tk_value *value) {
  *value = tk_null();
  if (!tk_item_exists(item) || item.type == TK_ITEM_ARRAY || item.type == TK_ITEM_OBJECT)
    return fail_item(cx, item, "a number or text");
  if (!item.binary) {
    tk_json json = {.text = item.bytes, .unescaped = *scratch};
    tk_status status = tk_json_scalar(cx, &json, value);
    *scratch = json.unescaped;
    return TK_AT(cx, status, "%s", item.name);
  }
  if (item.type == TK_ITEM_STRING)
    *value = tk_string(item.bytes);
  else if (item.bytes.size)
    *value = ubjson_number(item.type, item.bytes);
  else
    *value = item_is_null(item) ? tk_null() : tk_integer(item.type == 'T');
  return TK_OK;
}

tk_status tk_item_text(tk_context *cx, tk_item item, tk_array *scratch, tk_text *text) {
  if (item.type != TK_ITEM_STRING)
    return fail_item(cx, item, "text");
  tk_value value;
  TK_TRY(tk_item_scalar(cx, item, scratch, &value));
  *text = value.text;
  return TK_OK;
}

tk_status tk_item_number(tk_context *cx, tk_item item, bool single, double *number) {
  if (item.type == TK_ITEM_STRING)
    return fail_item(cx, item, "a number");
  tk_array unused = {0};
  tk_value value;
  TK_TRY(tk_item_scalar(cx, item, &unused, &value));
  if (single && !item.binary && value.type == TK_REAL && tk_may_round_twice(value.real))
    TK_TRY(tk_read_number_as(cx, tk_string(item.bytes), TK_FLOAT32, &value));
  if (value.type == TK_INTEGER)
    *number = single ? (double)(float)value.integer : (double)value.integer;
  else
    *number = value.type == TK_NULL ? (double)NAN : single ? (double)(float)value.real : value.real;
  return TK_OK;
}

tk_status tk_item_append_numbers(tk_context *cx, tk_item array, bool single, tk_array *numbers) {
  tk_items items;
  TK_TRY(tk_items_start(cx, array, &items));
  for (;;) {
    tk_item item;
    double number = NAN;
    TK_TRY(tk_items_next(cx, &items, &item));
    if (!tk_item_exists(item))
      return TK_OK;
    TK_TRY(tk_item_number(cx, item, single, &number));
    TK_TRY(tk_array_append(cx, numbers, &number, sizeof number));
  }
}

static tk_status append_item_values(tk_context *cx, tk_items *items, tk_array *scratch,
                                    tk_list_builder *values) {
  for (;;) {
    tk_item item;
    tk_value value;
    TK_TRY(tk_items_next(cx, items, &item));
    if (!tk_item_exists(item))
      return TK_OK;
    TK_TRY(tk_item_scalar(cx, item, scratch, &value));
    TK_TRY(tk_list_builder_add(cx, values, value));
  }
}

tk_status tk_item_append_values(tk_context *cx, tk_item array, tk_list_builder *values) {
  tk_items items;
  TK_TRY(tk_items_start(cx, array, &items));
  tk_array scratch = {0};
  tk_status status = append_item_values(cx, &items, &scratch, values);
  tk_array_free(cx, &scratch);
  return status;
}

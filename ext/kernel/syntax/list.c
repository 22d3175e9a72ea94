/* Lists, as options give them: JSON arrays, vectors, or text with commas. */
#include "json.h"

/* A mask would pass for the positions 0 and 1. */
static tk_status refuse_bool_list(tk_context *cx) {
  return TK_FAIL(cx, "expected a list of numbers or strings, not of bools");
}

static tk_status each_json_item(tk_context *cx, tk_json *json, tk_list_visitor visit, void *user) {
  TK_TRY(tk_json_expect(cx, json, '['));
  for (size_t items = 0;; items++) {
    bool more;
    tk_value item;
    TK_TRY(tk_json_next(cx, json, items, ']', &more));
    if (!more)
      return tk_json_expect_end(cx, json);
    if (tk_json_peek(json) == 't' || tk_json_peek(json) == 'f')
      return refuse_bool_list(cx);
    if (tk_json_peek(json) == '[')
      return TK_FAIL(cx, "expected a flat list, not nested arrays");
    TK_TRY(tk_json_scalar(cx, json, &item));
    TK_TRY(visit(cx, user, item));
  }
}

static tk_status each_comma_item(tk_context *cx, tk_text text, tk_list_visitor visit, void *user) {
  for (;;) {
    const char *comma = memchr(text.bytes, ',', text.size);
    size_t size = comma ? (size_t)(comma - text.bytes) : text.size;
    TK_TRY(visit(cx, user, tk_string(tk_text_trim((tk_text){text.bytes, size}))));
    TK_TRY(tk_tick(cx, size + 16));
    if (!comma)
      return TK_OK;
    text = (tk_text){comma + 1, text.size - size - 1};
  }
}

static tk_status each_vector_item(tk_context *cx, tk_text bytes, tk_list_visitor visit,
                                  void *user) {
  tk_tensor vector;
  TK_TRY(tk_tensor_decode(cx, bytes, &vector));
  TK_TRY(tk_require_dense(cx, &vector));
  if (vector.dtype == TK_BOOL)
    return refuse_bool_list(cx);
  if (vector.rank > 1)
    return TK_FAIL(cx, "expected a list, not shape %s", tk_quote_shape(&vector).text);
  for (size_t i = 0; i < vector.count; i++) {
    TK_TRY(visit(cx, user, tk_tensor_element(&vector, i)));
    TK_TRY(tk_tick(cx, 16));
  }
  return TK_OK;
}

tk_status tk_list_each(tk_context *cx, tk_value list, tk_list_visitor visit, void *user) {
  if (list.type == TK_BLOB)
    return each_vector_item(cx, list.text, visit, user);
  if (list.type != TK_STRING)
    return visit(cx, user, list);
  if (!tk_looks_like_json(list.text))
    return each_comma_item(cx, list.text, visit, user);
  tk_json json = {.text = list.text};
  tk_status status = each_json_item(cx, &json, visit, user);
  tk_json_free(cx, &json);
  return status;
}

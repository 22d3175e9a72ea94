/* Options: integers, flags, words and lists. An error names the option and quotes its value. */
#include "json.h"

tk_status tk_option_integer(tk_context *cx, const char *name, tk_value value, int64_t least,
                            int64_t most, int64_t *integer) {
  int64_t read;
  if (value.type == TK_NULL)
    return TK_OK;
  if (!tk_value_is_integer(value, &read))
    return TK_FAIL(cx, "%s must be an integer, not %s", name, tk_quote(value).text);
  if (read < least || read > most)
    return TK_FAIL(cx, "%s must be at %s %" PRId64 ", not %s", name,
                   read < least ? "least" : "most", read < least ? least : most,
                   tk_quote(value).text);
  *integer = read;
  return TK_OK;
}

tk_status tk_option_flag(tk_context *cx, const char *name, tk_value value, bool *flag) {
  int64_t read = -1;
  if (value.type == TK_NULL)
    return TK_OK;
  /* SQL's own TRUE and FALSE arrive as words in the arguments of a created table. */
  if (value.type == TK_STRING && tk_text_same_word(value.text, tk_text_of("true")))
    read = 1;
  else if (value.type == TK_STRING && tk_text_same_word(value.text, tk_text_of("false")))
    read = 0;
  else if (!tk_value_is_integer(value, &read) || read < 0 || read > 1)
    return TK_FAIL(cx, "%s must be 0 or 1, not %s", name, tk_quote(value).text);
  *flag = read == 1;
  return TK_OK;
}

tk_status tk_check_weight(tk_context *cx, tk_value weight) {
  bool number = weight.type == TK_INTEGER || weight.type == TK_REAL;
  if (!number || !isfinite(tk_number_real(weight)) || tk_number_real(weight) < 0)
    return TK_FAIL(cx, "weight must be finite and not negative, not %s", tk_quote(weight).text);
  return TK_OK;
}

/* Without measuring `word`, which is in lower case: a dtype is looked up for each row of a scan. */
static bool is_option_word(tk_text text, const char *word) {
  size_t i = 0;
  while (i < text.size && word[i] && tk_lower_case(text.bytes[i]) == word[i])
    i++;
  return i == text.size && !word[i];
}

tk_status tk_option_word(tk_context *cx, const char *name, tk_value value, const char *const *words,
                         int *choice) {
  if (value.type == TK_NULL)
    return TK_OK;
  if (value.type == TK_STRING) {
    tk_text word = tk_text_trim(value.text);
    for (int i = 0; words[i]; i++) {
      if (is_option_word(word, words[i])) {
        *choice = i;
        return TK_OK;
      }
    }
  }
  tk_set_message(cx, "%s must be %s", name, words[0]);
  for (int i = 1; words[i]; i++)
    tk_set_message(cx, "%s%s %s", cx->message, words[i + 1] ? "," : " or", words[i]);
  return TK_FAIL(cx, "%s, not %s", cx->message, tk_quote(value).text);
}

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

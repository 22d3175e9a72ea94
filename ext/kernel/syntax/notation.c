/* The separators and words by which PostgreSQL's and NumPy's arrays differ from JSON. */
#include "notation.h"

tk_notation tk_notation_of(tk_json *json) {
  tk_json ahead = {.text = json->text, .at = json->at};
  if (!tk_json_accept(&ahead, '{'))
    return (tk_notation){'[', ']', '\0', false};
  return tk_json_peek(&ahead) == '"' ? TK_JSON_NOTATION : (tk_notation){'{', '}', ',', false};
}

static bool at_ellipsis(tk_json *json) {
  return tk_json_peek(json) == '.' && json->text.size - json->at >= 3 &&
         memcmp(json->text.bytes + json->at, "...", 3) == 0;
}

tk_status tk_notation_next(tk_context *cx, tk_json *json, tk_notation *notation, size_t items,
                           bool *more) {
  char next = tk_json_peek(json);
  bool spaced = tk_is_space(json->text.bytes[json->at - 1]) && next != ',' && next != '"' && next;
  if (items > 0 && !notation->separator && next != notation->closer)
    notation->separator = spaced ? ' ' : ',';
  bool by_spaces = items > 0 && notation->separator == ' ';
  if (by_spaces && !spaced && next != notation->closer)
    return tk_json_fail(cx, json, "a space and an element, or ']'");
  TK_TRY(tk_json_next(cx, json, by_spaces ? 0 : items, notation->closer, more));
  if (*more && !notation->json_only && at_ellipsis(json))
    return TK_FAIL(cx,
                   "NumPy left values out at the '...' of %s; print the array's tolist(), or "
                   "save it as a .npy file",
                   tk_quote_text(json->text).text);
  return TK_OK;
}

/* Consumes a boolean or a null as Python or PostgreSQL writes it. */
static bool accept_printed_word(tk_json *json, bool postgres, tk_value *value) {
  static const struct {
    const char *spelling;
    bool only_postgres;
    tk_value value;
  } words[] = {{"true", false, {TK_INTEGER, {1}}}, {"false", false, {TK_INTEGER, {0}}},
               {"t", true, {TK_INTEGER, {1}}},     {"f", true, {TK_INTEGER, {0}}},
               {"null", true, {TK_NULL, {0}}},     {"none", false, {TK_NULL, {0}}}};
  tk_text token = tk_json_token(json);
  for (size_t i = 0; i < TK_COUNT_OF(words); i++) {
    if ((postgres || !words[i].only_postgres) &&
        tk_text_same_word(token, tk_text_of(words[i].spelling))) {
      *value = words[i].value;
      json->at += token.size;
      return true;
    }
  }
  return false;
}

tk_status tk_notation_scalar(tk_context *cx, tk_json *json, const tk_notation *notation,
                             tk_value *value, bool *boolean) {
  int first = tk_lower_case(tk_json_peek(json));
  bool postgres = notation->opener == '{';
  *boolean = first == 't' || first == 'f';
  if (!notation->json_only && first >= 'a' && accept_printed_word(json, postgres, value))
    return TK_OK;
  if (postgres && (first == '"' || first == '\''))
    return tk_json_fail(cx, json, "a number, boolean or NULL");
  return tk_json_scalar(cx, json, value);
}

/* JSON's tokens. Integers stay exact, and a string without escapes is not copied. */
#include "json.h"

void tk_json_free(tk_context *cx, tk_json *json) {
  tk_array_free(cx, &json->unescaped);
}

static tk_text json_rest(const tk_json *json) {
  assert(json->at <= json->text.size);
  return (tk_text){json->text.bytes + json->at, json->text.size - json->at};
}

static char json_current(const tk_json *json) {
  return (char)(json->at < json->text.size ? json->text.bytes[json->at] : '\0');
}

char tk_json_peek(tk_json *json) {
  while (tk_is_space(json_current(json)))
    json->at++;
  return json_current(json);
}

bool tk_json_accept(tk_json *json, char c) {
  bool found = tk_json_peek(json) == c;
  json->at += found;
  return found;
}

tk_status tk_json_fail(tk_context *cx, tk_json *json, const char *wanted) {
  if (json->at == json->text.size)
    return TK_FAIL(cx, "malformed JSON: expected %s at the end of %s", wanted,
                   tk_quote_text(json->text).text);
  return TK_FAIL(cx, "malformed JSON: expected %s at byte %zu of %s", wanted, json->at + 1,
                 tk_quote_text(json->text).text);
}

tk_status tk_json_expect(tk_context *cx, tk_json *json, char c) {
  return tk_json_accept(json, c) ? TK_OK : tk_json_fail(cx, json, (char[]){'\'', c, '\'', '\0'});
}

tk_status tk_json_expect_end(tk_context *cx, tk_json *json) {
  tk_json_peek(json);
  return json->at == json->text.size ? TK_OK : tk_json_fail(cx, json, "nothing more");
}

tk_status tk_json_next(tk_context *cx, tk_json *json, size_t items, char closer, bool *more) {
  *more = !tk_json_accept(json, closer);
  if (*more && items > 0 && !tk_json_accept(json, ','))
    return tk_json_fail(cx, json, closer == ']' ? "',' or ']'" : "',' or '}'");
  return tk_tick(cx, 16);
}

tk_status tk_append_utf8(tk_context *cx, tk_array *text, uint32_t code) {
  static const uint8_t leads[] = {0, 0x00, 0xc0, 0xe0, 0xf0};
  uint8_t bytes[4];
  size_t size = code < 0x80 ? 1 : code < 0x800 ? 2 : code < 0x10000 ? 3 : 4;
  for (size_t i = size - 1; i > 0; i--, code >>= 6)
    bytes[i] = (uint8_t)(0x80 | (code & 0x3f));
  bytes[0] = (uint8_t)(leads[size] | code);
  return tk_array_append(cx, text, bytes, size);
}

/* Consumes \uXXXX if it is next. */
static bool json_accept_code_unit(tk_json *json, uint32_t *unit) {
  tk_text rest = json_rest(json);
  if (rest.size < 6 || memcmp(rest.bytes, "\\u", 2) != 0)
    return false;
  *unit = 0;
  for (size_t i = 2; i < 6; i++) {
    char c = rest.bytes[i];
    int letter = (c | 0x20) - 'a';
    if (!tk_is_digit(c) && (letter < 0 || letter > 5))
      return false;
    *unit = *unit << 4 | (uint32_t)(tk_is_digit(c) ? c - '0' : letter + 10);
  }
  json->at += 6;
  return true;
}

static tk_status json_unescape(tk_context *cx, tk_json *json) {
  static const char escapes[] = "\"\\/bfnrt";
  static const char meanings[] = "\"\\/\b\f\n\r\t";
  uint32_t code;
  uint32_t low;
  if (json_accept_code_unit(json, &code)) {
    if (code < 0xd800 || code > 0xdfff)
      return tk_append_utf8(cx, &json->unescaped, code);
    if (code > 0xdbff || !json_accept_code_unit(json, &low) || low < 0xdc00 || low > 0xdfff)
      return tk_json_fail(cx, json, "a whole surrogate pair");
    return tk_append_utf8(cx, &json->unescaped, 0x10000 + ((code & 0x3ff) << 10 | (low & 0x3ff)));
  }
  json->at++;
  const char *escape = memchr(escapes, json_current(json), sizeof escapes - 1);
  if (!escape)
    return tk_json_fail(cx, json, "an escape");
  json->at++;
  return tk_array_append(cx, &json->unescaped, &meanings[escape - escapes], 1);
}

/* After the opening quote. */
static tk_status json_string(tk_context *cx, tk_json *json, tk_text *string) {
  json->unescaped.size = 0;
  for (;;) {
    tk_text run = json_rest(json);
    size_t size = 0;
    while (size < run.size && run.bytes[size] != '"' && run.bytes[size] != '\\')
      size++;
    json->at += size;
    if (size == run.size)
      return tk_json_fail(cx, json, "'\"'");
    *string = (tk_text){run.bytes, size};
    bool closed = run.bytes[size] == '"';
    if (!closed || json->unescaped.size > 0) {
      TK_TRY(tk_array_append(cx, &json->unescaped, run.bytes, size));
      *string = (tk_text){json->unescaped.data, json->unescaped.size};
    }
    json->at += closed;
    if (closed)
      return TK_OK;
    TK_TRY(json_unescape(cx, json));
  }
}

static bool json_is_word(tk_text token, const char *word) {
  return tk_text_compare(token, tk_text_of(word)) == 0;
}

/* Beyond JSON's own, these are the words that Python's json module writes. */
static bool json_word(tk_text token, tk_value *value) {
  if (json_is_word(token, "null"))
    *value = tk_null();
  else if (json_is_word(token, "true") || json_is_word(token, "false"))
    *value = tk_integer(token.bytes[0] == 't');
  else if (json_is_word(token, "Infinity") || json_is_word(token, "-Infinity"))
    *value = tk_real(token.bytes[0] == '-' ? -INFINITY : INFINITY);
  else
    return false;
  return true;
}

static bool json_ends_token(char c) {
  return c == ',' || c == ']' || c == '}' || c == '\0' || tk_is_space(c);
}

tk_text tk_json_token(tk_json *json) {
  tk_json_peek(json);
  tk_text rest = json_rest(json);
  tk_text token = {rest.bytes, 0};
  while (token.size < rest.size && !json_ends_token(rest.bytes[token.size]))
    token.size++;
  return token;
}

tk_status tk_json_scalar(tk_context *cx, tk_json *json, tk_value *value) {
  if (tk_json_accept(json, '"')) {
    value->type = TK_STRING;
    return json_string(cx, json, &value->text);
  }
  tk_text token = tk_json_token(json);
  if (token.size == 0 || !(tk_parse_number(token, value) || json_word(token, value)))
    return tk_json_fail(cx, json, "a number, string, boolean or null");
  json->at += token.size;
  return TK_OK;
}

tk_status tk_json_key(tk_context *cx, tk_json *json, tk_text *key) {
  TK_TRY(tk_json_expect(cx, json, '"'));
  TK_TRY(json_string(cx, json, key));
  return tk_json_expect(cx, json, ':');
}

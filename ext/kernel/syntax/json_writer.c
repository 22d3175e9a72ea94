/* Writes JSON, with no white space. */
#include "../core/core.h"

static tk_status json_put(tk_context *cx, tk_buffer *out, char c) {
  return tk_buffer_append(cx, out, &c, 1);
}

static tk_status json_put_escape(tk_context *cx, tk_buffer *out, uint8_t c) {
  static const char specials[] = "\"\\\b\f\n\r\t";
  static const char letters[] = "\"\\bfnrt";
  static const char hex[] = "0123456789abcdef";
  const char *special = memchr(specials, c, sizeof specials - 1);
  if (special)
    return tk_buffer_append(cx, out, (char[]){'\\', letters[special - specials]}, 2);
  return tk_buffer_append(cx, out, (char[]){'\\', 'u', '0', '0', hex[c >> 4], hex[c & 15]}, 6);
}

static tk_status json_put_string(tk_context *cx, tk_buffer *out, tk_text text) {
  size_t start = 0;
  TK_TRY(json_put(cx, out, '"'));
  for (size_t at = 0; at < text.size; at++) {
    uint8_t c = (uint8_t)text.bytes[at];
    if (c >= ' ' && c != '"' && c != '\\')
      continue;
    TK_TRY(tk_buffer_append(cx, out, text.bytes + start, at - start));
    TK_TRY(json_put_escape(cx, out, c));
    start = at + 1;
  }
  TK_TRY(tk_buffer_append(cx, out, text.bytes + start, text.size - start));
  return json_put(cx, out, '"');
}

/* `number` is an INTEGER or a REAL. It may change TK_NUMBER_ROOM bytes, and gives its end. */
static char *json_write_number(char *at, tk_value number, tk_dtype dtype) {
  const char *word = dtype != TK_BOOL ? NULL : number.integer ? "true" : "false";
  if (number.type == TK_REAL && !isfinite(number.real))
    word = isnan(number.real) ? "null" : number.real < 0 ? "-9e999" : "9e999";
  if (!word)
    return tk_write_number(at, number, dtype == TK_FLOAT32);
  while (*word)
    *at++ = *word++;
  return at;
}

static tk_status json_put_value(tk_context *cx, tk_buffer *out, tk_value value, tk_dtype dtype) {
  TK_TRY(tk_tick(cx, 32));
  if (value.type == TK_BLOB)
    return TK_FAIL(cx, "JSON cannot hold %s", tk_quote(value).text);
  if (value.type == TK_STRING)
    return json_put_string(cx, out, value.text);
  char text[TK_NUMBER_ROOM];
  char *end = json_write_number(text, value.type == TK_NULL ? tk_real(NAN) : value, dtype);
  return tk_buffer_append(cx, out, text, (size_t)(end - text));
}

tk_status tk_json_append_value(tk_context *cx, tk_buffer *out, tk_value value) {
  return json_put_value(cx, out, value, TK_ANY_DTYPE);
}

tk_status tk_json_append_values(tk_context *cx, tk_buffer *out, const tk_value *values,
                                size_t count) {
  TK_TRY(json_put(cx, out, '['));
  for (size_t i = 0; i < count; i++) {
    if (i > 0)
      TK_TRY(json_put(cx, out, ','));
    TK_TRY(tk_json_append_value(cx, out, values[i]));
  }
  return json_put(cx, out, ']');
}

/* Writes `count` numbers with commas between them, which reach `out` a piece at a time. */
static tk_status json_put_numbers(tk_context *cx, tk_buffer *out, const tk_tensor *x, size_t start,
                                  size_t count) {
  char piece[4096];
  for (size_t i = 0; i < count;) {
    char *at = piece;
    for (; i < count && at + TK_NUMBER_ROOM < piece + sizeof piece; i++) {
      *at = ',';
      at = json_write_number(at + (i > 0), tk_tensor_element(x, start + i), x->dtype);
    }
    TK_TRY(tk_buffer_append(cx, out, piece, (size_t)(at - piece)));
    TK_TRY(tk_tick(cx, 4 * (size_t)(at - piece)));
  }
  return TK_OK;
}

/* Writes the elements of dense `x` from *next on, as arrays from `axis` inwards. */
static tk_status json_put_arrays(tk_context *cx, tk_buffer *out, const tk_tensor *x, int axis,
                                 size_t *next) {
  if (axis == x->rank)
    return json_put_value(cx, out, tk_tensor_element(x, (*next)++), x->dtype);
  TK_TRY(tk_tick(cx, 16));
  TK_TRY(json_put(cx, out, '['));
  if (axis == x->rank - 1 && x->dtype != TK_TEXT) {
    size_t start = *next;
    *next += (size_t)x->shape[axis];
    TK_TRY(json_put_numbers(cx, out, x, start, *next - start));
    return json_put(cx, out, ']');
  }
  for (int64_t i = 0; i < x->shape[axis]; i++) {
    if (i > 0)
      TK_TRY(json_put(cx, out, ','));
    TK_TRY(json_put_arrays(cx, out, x, axis + 1, next));
  }
  return json_put(cx, out, ']');
}

static tk_status json_put_dense(tk_context *cx, tk_buffer *out, const tk_tensor *x) {
  /* A tensor with an empty axis has few bytes, however many empty arrays it spells. */
  size_t least = 1;
  for (int axis = 0; axis < x->rank && x->shape[axis] > 0; axis++)
    least = tk_multiply_sizes(least, tk_size_of_count(x->shape[axis]));
  TK_TRY(tk_check_value_size(cx, tk_add_sizes(least, least - 1)));
  return json_put_arrays(cx, out, x, 0, &(size_t){0});
}

tk_status tk_json_append_integers(tk_context *cx, tk_buffer *out, const tk_i64 *integers,
                                  size_t count) {
  tk_tensor vector = {.dtype = TK_INT64, .rank = 1, .shape = {(int64_t)count}, .values = integers};
  return json_put_dense(cx, out, &vector);
}

tk_status tk_json_append_tensor(tk_context *cx, tk_buffer *out, const tk_tensor *x) {
  if (!x->sparse)
    return json_put_dense(cx, out, x);
  int64_t count = (int64_t)x->count;
  tk_tensor indices = {
      .dtype = TK_INT64, .rank = 2, .shape = {count, x->rank}, .values = x->indices};
  tk_tensor values = {
      .dtype = x->dtype, .rank = 1, .shape = {count}, .values = x->values, .text = x->text};
  TK_TRY(tk_buffer_append_string(cx, out, "{\"shape\":"));
  TK_TRY(tk_json_append_integers(cx, out, x->shape, (size_t)x->rank));
  TK_TRY(tk_buffer_append_string(cx, out, ",\"indices\":"));
  TK_TRY(json_put_dense(cx, out, &indices));
  TK_TRY(tk_buffer_append_string(cx, out, ",\"values\":"));
  TK_TRY(json_put_dense(cx, out, &values));
  return json_put(cx, out, '}');
}

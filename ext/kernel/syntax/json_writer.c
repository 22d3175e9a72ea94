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

static tk_status json_put_value(tk_context *cx, tk_buffer *out, tk_value value, tk_dtype dtype) {
  TK_TRY(tk_tick(cx, value.type == TK_REAL ? 256 : 32));
  if (value.type == TK_BLOB)
    return TK_FAIL(cx, "JSON cannot hold %s", tk_quote(value).text);
  if (value.type == TK_STRING)
    return json_put_string(cx, out, value.text);
  if (value.type == TK_NULL || (value.type == TK_REAL && isnan(value.real)))
    return tk_buffer_append_string(cx, out, "null");
  if (value.type == TK_REAL && isinf(value.real))
    return tk_buffer_append_string(cx, out, value.real < 0 ? "-9e999" : "9e999");
  if (dtype == TK_BOOL)
    return tk_buffer_append_string(cx, out, value.integer ? "true" : "false");
  return tk_buffer_append_string(cx, out, tk_format_number(value, dtype == TK_FLOAT32).text);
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

/* Writes the elements of dense `x` from *next on, as arrays from `axis` inwards. */
static tk_status json_put_arrays(tk_context *cx, tk_buffer *out, const tk_tensor *x, int axis,
                                 size_t *next) {
  if (axis == x->rank)
    return json_put_value(cx, out, tk_tensor_element(x, (*next)++), x->dtype);
  TK_TRY(tk_tick(cx, 16));
  TK_TRY(json_put(cx, out, '['));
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
    least = tk_multiply_sizes(least, (size_t)x->shape[axis]);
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

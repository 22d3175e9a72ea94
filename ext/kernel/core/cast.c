/* The one set of rules for changing a value from one dtype to another. */
#include "../base/vector.h"
#include "core.h"

tk_status tk_require_numeric(tk_context *cx, const tk_tensor *x) {
  return x->dtype == TK_TEXT ? TK_FAIL(cx, "expected numbers, not a text tensor") : TK_OK;
}

tk_status tk_require_dense(tk_context *cx, const tk_tensor *x) {
  if (!x->sparse)
    return TK_OK;
  return TK_FAIL(cx, "expected a dense tensor, not a sparse one of shape %s; use tensor_dense",
                 tk_quote_shape(x).text);
}

static tk_status cannot_hold_missing(tk_context *cx, const char *name) {
  return TK_FAIL(cx, "%s cannot hold a missing value (NULL or NaN)", name);
}

tk_status tk_narrow_integer(tk_context *cx, tk_value number, const char *name, int64_t least,
                            int64_t most, int64_t *integer) {
  if (number.type == TK_NULL)
    return cannot_hold_missing(cx, name);
  *integer = number.integer;
  bool fits = number.type == TK_INTEGER || tk_is_whole(number.real, integer);
  if (!fits && number.real != trunc(number.real))
    return TK_FAIL(cx, "%s cannot hold %s", name, tk_quote(number).text);
  if (!fits || *integer < least || *integer > most)
    return TK_FAIL(cx, "integer overflow: %s cannot hold %s", name, tk_quote(number).text);
  return TK_OK;
}

static tk_status store_integer(tk_context *cx, tk_value number, tk_dtype dtype, void *values,
                               size_t position) {
  int64_t integer, most = dtype == TK_INT32 ? INT32_MAX : INT64_MAX;
  TK_TRY(tk_narrow_integer(cx, number, tk_dtype_name(dtype), -most - 1, most, &integer));
  if (dtype == TK_INT32)
    ((tk_i32 *)values)[position] = (int32_t)integer;
  else
    ((tk_i64 *)values)[position] = integer;
  return TK_OK;
}

tk_status tk_store_number(tk_context *cx, tk_value number, tk_dtype dtype, void *values,
                          size_t position) {
  if (number.type == TK_NULL || (number.type == TK_REAL && isnan(number.real))) {
    if (!tk_dtype_is_float(dtype))
      return cannot_hold_missing(cx, tk_dtype_name(dtype));
    number = tk_real(NAN);
  }
  switch (dtype) {
  case TK_FLOAT32:
    /* Not through a double, which would round a large integer twice. */
    ((tk_f32 *)values)[position] =
        number.type == TK_INTEGER ? (float)number.integer : (float)number.real;
    return TK_OK;
  case TK_FLOAT64:
    ((tk_f64 *)values)[position] = tk_number_real(number);
    return TK_OK;
  case TK_BOOL:
    ((uint8_t *)values)[position] = tk_number_real(number) != 0;
    return TK_OK;
  default:
    return store_integer(cx, number, dtype, values, position);
  }
}

#define CONVERSION(from, to) ((from)*8 + (to))
#define CONVERT_CASE(from_dtype, from_type, to_dtype, to_type, plain_type)                         \
  case CONVERSION(from_dtype, to_dtype):                                                           \
    for (size_t i = 0; i < count; i++)                                                             \
      ((to_type *)to)[i] = (plain_type)((const from_type *)from)[i];                               \
    break

/* The conversions that no value can fail. */
TK_INLINE void convert_freely_loop(int conversion, void *restrict to, const void *restrict from,
                                   size_t count, bool *done) {
  switch (conversion) {
    CONVERT_CASE(TK_FLOAT32, tk_f32, TK_FLOAT64, tk_f64, double);
    CONVERT_CASE(TK_FLOAT64, tk_f64, TK_FLOAT32, tk_f32, float);
    CONVERT_CASE(TK_INT32, tk_i32, TK_FLOAT32, tk_f32, float);
    CONVERT_CASE(TK_INT32, tk_i32, TK_FLOAT64, tk_f64, double);
    CONVERT_CASE(TK_INT32, tk_i32, TK_INT64, tk_i64, int64_t);
    CONVERT_CASE(TK_INT64, tk_i64, TK_FLOAT32, tk_f32, float);
    CONVERT_CASE(TK_INT64, tk_i64, TK_FLOAT64, tk_f64, double);
    CONVERT_CASE(TK_BOOL, uint8_t, TK_FLOAT32, tk_f32, float);
    CONVERT_CASE(TK_BOOL, uint8_t, TK_FLOAT64, tk_f64, double);
    CONVERT_CASE(TK_BOOL, uint8_t, TK_INT32, tk_i32, int32_t);
    CONVERT_CASE(TK_BOOL, uint8_t, TK_INT64, tk_i64, int64_t);
  default:
    *done = false;
  }
}
TK_VECTORIZE(convert_freely,
             (int conversion, void *restrict to, const void *restrict from, size_t count,
              bool *done),
             (conversion, to, from, count, done))

/* False, with nothing done, if some value could fail. */
static bool convert_if_free(const tk_context *cx, tk_dtype from_dtype, const void *from,
                            tk_dtype dtype, void *to, size_t count) {
  bool done = true;
  if (from_dtype == dtype)
    memcpy(to, from, count * tk_dtype_size(dtype));
  else
    convert_freely(cx, (int)CONVERSION(from_dtype, dtype), to, from, count, &done);
  return done;
}

void tk_widen(const tk_context *cx, tk_dtype from_dtype, const void *from, tk_dtype dtype, void *to,
              size_t count) {
  bool done = convert_if_free(cx, from_dtype, from, dtype, to, count);
  assert(done);
  (void)done;
}

tk_status tk_convert(tk_context *cx, const tk_tensor *x, size_t start, size_t count, tk_dtype dtype,
                     void *to) {
  if (count == 0)
    return TK_OK;
  const char *from = (const char *)x->values + start * tk_dtype_size(x->dtype);
  bool done = convert_if_free(cx, x->dtype, from, dtype, to, count);
  for (size_t i = 0; !done && i < count; i++) {
    tk_value number;
    TK_TRY(tk_read_number_as(cx, tk_tensor_element(x, start + i), dtype, &number));
    TK_TRY(tk_store_number(cx, number, dtype, to, i));
    TK_TRY(tk_tick(cx, 8));
  }
  return TK_OK;
}

/* Fills the text of a tensor whose `ends` are the last thing in `out`. */
static tk_status write_numbers_as_text(tk_context *cx, const tk_tensor *x, tk_buffer *out) {
  size_t text_at = out->size;
  size_t ends_at = text_at - x->count * sizeof(uint32_t);
  for (size_t i = 0; i < x->count; i++) {
    tk_phrase number = tk_format_number(tk_tensor_element(x, i), x->dtype == TK_FLOAT32);
    TK_TRY(tk_buffer_append_string(cx, out, number.text));
    ((tk_u32 *)(out->bytes + ends_at))[i] = (uint32_t)(out->size - text_at);
    TK_TRY(tk_tick(cx, 64));
  }
  return TK_OK;
}

tk_status tk_cast(tk_context *cx, const tk_tensor *x, tk_dtype dtype, tk_buffer *out) {
  if (dtype == x->dtype || dtype == TK_ANY_DTYPE)
    return tk_tensor_encode(cx, x, out);
  tk_tensor form = *x;
  tk_slots slots;
  form.dtype = dtype;
  TK_TRY(tk_tensor_allocate(cx, &form, out, &slots));
  if (x->sparse && x->count)
    memcpy(slots.indices, x->indices, x->count * (size_t)x->rank * sizeof(int64_t));
  if (dtype == TK_TEXT)
    return write_numbers_as_text(cx, x, out);
  TK_TRY(tk_convert(cx, x, 0, x->count, dtype, slots.values));
  tk_unify_nans(cx, dtype, slots.values, slots.values, x->count);
  return TK_OK;
}

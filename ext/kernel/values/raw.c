/* Whole tensors from and to headerless elements. */
#include "../syntax/syntax.h"
#include "values.h"

/* Any bytes can be elements, and random ones may start like one of our BLOBs. So only one that also
 * has a likely version is refused, and uint8 takes even that, as the way to see its bytes. */
static tk_status refuse_described_blob(tk_context *cx, tk_text bytes, const tk_raw_type *type) {
  enum { LAST_LIKELY_VERSION = 8 };
  tk_blob_kind kind = tk_blob_kind_of(bytes);
  if (kind == TK_BLOB_OTHER || kind == TK_BLOB_TENSOR || type == tk_raw_type_find('u', 1))
    return TK_OK;
  size_t at = kind == TK_BLOB_NPY ? TK_NPY_SIGNATURE_SIZE : TK_SIGNATURE_SIZE;
  if (at == bytes.size || bytes.bytes[at] < 1 || bytes.bytes[at] > LAST_LIKELY_VERSION)
    return TK_OK;
  return tk_fail_not_raw(cx, bytes);
}

tk_status tk_tensor_from_raw(tk_context *cx, tk_text bytes, tk_value type, tk_value shape,
                             tk_buffer *out) {
  const tk_raw_type *raw = NULL;
  TK_TRY(tk_option_raw_type(cx, "dtype", type, &raw));
  if (!raw)
    return TK_FAIL(cx, "dtype must name the type of the elements, not NULL");
  TK_TRY(refuse_described_blob(cx, bytes, raw));
  tk_tensor form;
  if (shape.type == TK_NULL) {
    TK_TRY(tk_raw_vector_form(cx, raw, bytes.size, &form));
  } else {
    form.sparse = form.named = false;
    TK_TRY(tk_option_shape(cx, shape, 0, &form));
    if (tk_raw_size(raw, tk_shape_product(&form)) != bytes.size)
      return TK_FAIL(cx, "shape %s of %s does not match %zu bytes", tk_quote_shape(&form).text,
                     tk_raw_type_name(raw), bytes.size);
  }
  return tk_raw_widen(cx, raw, bytes.bytes, &form, out);
}

tk_status tk_tensor_to_raw(tk_context *cx, const tk_tensor *x, tk_dtype dtype, tk_buffer *out) {
  TK_TRY(tk_require_dense(cx, x));
  if (dtype == TK_ANY_DTYPE)
    dtype = x->dtype;
  if (dtype == TK_TEXT)
    return TK_FAIL(cx, "dtype must be numeric, not 'text'");
  char *elements;
  out->size = 0;
  TK_TRY(tk_buffer_extend(cx, out, tk_multiply_sizes(x->count, tk_dtype_size(dtype)), &elements));
  return tk_convert(cx, x, 0, x->count, dtype, elements);
}

/* The bits of the nearest float16, with ties to even. */
static uint16_t nearest_float16(double real) {
  enum { HALF_INFINITY = 0x7c00, HALF_NAN = 0x7e00, HALF_SIGN = 0x8000 };
  if (isnan(real))
    return HALF_NAN;
  int bits = HALF_INFINITY, exponent = -13;
  if (fabs(real) < 0x1p16) {
    if (fabs(real) >= 0x1p-14)
      (void)frexp(real, &exponent);
    /* The 11 bits that are kept. The first, and a carry from rounding, add to the exponent. */
    bits = (exponent + 13) * 1024 + (int)rint(ldexp(fabs(real), 11 - exponent));
  }
  return (uint16_t)(signbit(real) ? bits | HALF_SIGN : bits);
}

/* The five numeric dtypes in their order, and then the narrower types. */
enum { WRITES_FLOAT16 = TK_BOOL - TK_FLOAT32 + 1, WRITES_INT8, WRITES_UINT8 };
static const char *const written_type_names[] = {"float32", "float64", "int32", "int64", "bool",
                                                 "float16", "int8",    "uint8", NULL};

static tk_status narrow_element(tk_context *cx, tk_value element, int type, char *to) {
  const char *name = written_type_names[type];
  int64_t integer = 0;
  TK_TRY(tk_read_number_as(cx, element, type == WRITES_FLOAT16 ? TK_FLOAT64 : TK_INT64, &element));
  if (type == WRITES_FLOAT16) {
    uint16_t half =
        nearest_float16(element.type == TK_NULL ? (double)NAN : tk_number_real(element));
    memcpy(to, &half, sizeof half);
    return TK_OK;
  }
  TK_TRY(type == WRITES_INT8 ? tk_narrow_integer(cx, element, name, INT8_MIN, INT8_MAX, &integer)
                             : tk_narrow_integer(cx, element, name, 0, UINT8_MAX, &integer));
  *(uint8_t *)to = (uint8_t)integer;
  return TK_OK;
}

static tk_status write_narrow_elements(tk_context *cx, const tk_tensor *x, int type,
                                       tk_buffer *out) {
  size_t size = type == WRITES_FLOAT16 ? 2 : 1;
  char *elements;
  TK_TRY(tk_require_dense(cx, x));
  out->size = 0;
  TK_TRY(tk_buffer_extend(cx, out, tk_multiply_sizes(x->count, size), &elements));
  for (size_t i = 0; i < x->count; i++) {
    TK_TRY(narrow_element(cx, tk_tensor_element(x, i), type, elements + i * size));
    TK_TRY(tk_tick(cx, 16));
  }
  return TK_OK;
}

tk_status tk_value_to_raw(tk_context *cx, tk_value value, tk_value type, tk_input *x,
                          tk_buffer *out) {
  int choice = TK_ANY_DTYPE - TK_FLOAT32;
  TK_TRY(tk_option_word(cx, "dtype", type, written_type_names, &choice));
  tk_dtype dtype = choice < WRITES_FLOAT16 ? (tk_dtype)(choice + TK_FLOAT32) : TK_ANY_DTYPE;
  TK_TRY(tk_input_read_as(cx, value, dtype, x));
  if (choice > WRITES_FLOAT16)
    TK_TRY(tk_input_keep_digits(cx, value, x));
  if (x->missing)
    return TK_OK;
  return choice < WRITES_FLOAT16 ? tk_tensor_to_raw(cx, &x->tensor, dtype, out)
                                 : write_narrow_elements(cx, &x->tensor, choice, out);
}

/* Headerless little-endian elements, in and out. Types that no dtype matches are widened to one
 * that holds every value. */
#include "values.h"

typedef uint16_t raw_u16 __attribute__((aligned(1), may_alias));
typedef int16_t raw_i16 __attribute__((aligned(1), may_alias));

typedef enum {
  RAW_FLOAT32,
  RAW_FLOAT64,
  RAW_INT32,
  RAW_INT64,
  RAW_BOOL,
  RAW_FLOAT16,
  RAW_INT8,
  RAW_INT16,
  RAW_UINT8,
  RAW_UINT16,
  RAW_UINT32,
  RAW_UINT64
} raw_code;

static const char *const raw_names[] = {"float32", "float64", "int32", "int64", "bool",
                                        "float16", "int8",    "int16", "uint8", "uint16",
                                        "uint32",  "uint64",  NULL};

struct tk_raw_type {
  char kind;
  uint8_t size;
  tk_dtype dtype;
};

static const tk_raw_type raw_types[] = {
    [RAW_FLOAT32] = {'f', 4, TK_FLOAT32}, [RAW_FLOAT64] = {'f', 8, TK_FLOAT64},
    [RAW_INT32] = {'i', 4, TK_INT32},     [RAW_INT64] = {'i', 8, TK_INT64},
    [RAW_BOOL] = {'b', 1, TK_BOOL},       [RAW_FLOAT16] = {'f', 2, TK_FLOAT32},
    [RAW_INT8] = {'i', 1, TK_INT32},      [RAW_INT16] = {'i', 2, TK_INT32},
    [RAW_UINT8] = {'u', 1, TK_INT32},     [RAW_UINT16] = {'u', 2, TK_INT32},
    [RAW_UINT32] = {'u', 4, TK_INT64},    [RAW_UINT64] = {'u', 8, TK_INT64},
};

enum { RAW_CHUNK = 1 << 16 }; /* elements between two chances to be interrupted */

const tk_raw_type *tk_raw_type_find(char kind, size_t size) {
  for (size_t i = 0; i < TK_COUNT_OF(raw_types); i++)
    if (raw_types[i].kind == kind && raw_types[i].size == size)
      return &raw_types[i];
  return NULL;
}

char tk_raw_kind(tk_dtype dtype) {
  const tk_raw_type *type = raw_types;
  while (type->dtype != dtype)
    type++;
  return type->kind;
}

/* No step meets a subnormal float32, which is slow and which a host may flush to zero. */
static inline float raw_half_to_float(uint16_t half) {
  uint32_t magnitude = half & 0x7fffU;
  uint32_t normal_bits = (magnitude << 13) + ((127U - 15U) << 23);
  float real;
  memcpy(&real, &normal_bits, sizeof real);
  if (magnitude < 0x0400)
    real = (float)magnitude * 0x1p-24F;
  if (magnitude >= 0x7c00)
    real = INFINITY;
  if (magnitude > 0x7c00)
    return NAN;
  return half & 0x8000 ? -real : real;
}

static tk_status raw_read_uint64(tk_context *cx, int64_t *to, const tk_u64 *from, size_t count) {
  for (size_t i = 0; i < count; i++) {
    if (from[i] > INT64_MAX)
      return TK_FAIL(cx, "integer overflow: %" PRIu64 " does not fit int64", from[i]);
    to[i] = (int64_t)from[i];
  }
  return TK_OK;
}

#define RAW_WIDEN(wide, narrow, convert)                                                           \
  for (size_t i = 0; i < count; i++)                                                               \
  ((wide *)to)[i] = convert(((const narrow *)from)[i])

static tk_status raw_read(tk_context *cx, raw_code code, void *restrict to,
                          const void *restrict from, size_t count) {
  switch (code) {
  case RAW_FLOAT32:
  case RAW_FLOAT64:
    tk_unify_nans(cx, raw_types[code].dtype, to, from, count);
    break;
  case RAW_INT32:
  case RAW_INT64:
    memcpy(to, from, count * raw_types[code].size);
    break;
  case RAW_BOOL:
    RAW_WIDEN(uint8_t, uint8_t, (bool));
    break;
  case RAW_FLOAT16:
    RAW_WIDEN(float, raw_u16, raw_half_to_float);
    break;
  case RAW_INT8:
    RAW_WIDEN(int32_t, int8_t, (int32_t));
    break;
  case RAW_INT16:
    RAW_WIDEN(int32_t, raw_i16, (int32_t));
    break;
  case RAW_UINT8:
    RAW_WIDEN(int32_t, uint8_t, (int32_t));
    break;
  case RAW_UINT16:
    RAW_WIDEN(int32_t, raw_u16, (int32_t));
    break;
  case RAW_UINT32:
    RAW_WIDEN(int64_t, tk_u32, (int64_t));
    break;
  case RAW_UINT64:
    return raw_read_uint64(cx, to, from, count);
  }
  return TK_OK;
}

tk_status tk_raw_widen(tk_context *cx, const tk_raw_type *type, const char *elements,
                       tk_tensor *form, tk_buffer *out) {
  tk_slots slots;
  form->dtype = type->dtype;
  TK_TRY(tk_tensor_allocate(cx, form, out, &slots));
  for (size_t start = 0; start < slots.count; start += RAW_CHUNK) {
    size_t count = tk_min_size(RAW_CHUNK, slots.count - start);
    char *to = (char *)slots.values + start * tk_dtype_size(type->dtype);
    TK_TRY(raw_read(cx, (raw_code)(type - raw_types), to, elements + start * type->size, count));
    TK_TRY(tk_tick(cx, count));
  }
  return TK_OK;
}

tk_status tk_tensor_from_raw(tk_context *cx, tk_text bytes, tk_value type, tk_value shape,
                             tk_buffer *out) {
  int code = -1;
  TK_TRY(tk_option_word(cx, "dtype", type, raw_names, &code));
  if (code < 0)
    return TK_FAIL(cx, "dtype must name the type of the elements, not NULL");
  size_t size = raw_types[code].size;

  /* This runs for every row of a scan, so the large unused part of the form is not cleared. */
  tk_tensor form;
  form.sparse = form.named = false;
  if (shape.type == TK_NULL) {
    form.rank = 1;
    form.shape[0] = (int64_t)(bytes.size >> __builtin_ctzll(size));
    if (bytes.size & (size - 1))
      return TK_FAIL(cx, "expected a multiple of %zu bytes for %s, not %zu", size, raw_names[code],
                     bytes.size);
  } else {
    TK_TRY(tk_option_shape(cx, shape, 0, &form));
    if (tk_multiply_sizes(tk_shape_product(&form), size) != bytes.size)
      return TK_FAIL(cx, "shape %s of %s does not match %zu bytes", tk_quote_shape(&form).text,
                     raw_names[code], bytes.size);
  }
  return tk_raw_widen(cx, &raw_types[code], bytes.bytes, &form, out);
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

/* Reads headerless little-endian elements. */
#include "raw.h"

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
  RAW_UINT64,
  RAW_BFLOAT16,
  RAW_BIT
} raw_code;

static const char *const raw_names[] = {"float32", "float64", "int32",    "int64", "bool",
                                        "float16", "int8",    "int16",    "uint8", "uint16",
                                        "uint32",  "uint64",  "bfloat16", "bit",   NULL};

struct tk_raw_type {
  char kind; /* NumPy's letter; 0 for a type that it lacks */
  uint8_t bits;
  tk_dtype dtype;
};

static const tk_raw_type raw_types[] = {
    [RAW_FLOAT32] = {'f', 32, TK_FLOAT32}, [RAW_FLOAT64] = {'f', 64, TK_FLOAT64},
    [RAW_INT32] = {'i', 32, TK_INT32},     [RAW_INT64] = {'i', 64, TK_INT64},
    [RAW_BOOL] = {'b', 8, TK_BOOL},        [RAW_FLOAT16] = {'f', 16, TK_FLOAT32},
    [RAW_INT8] = {'i', 8, TK_INT32},       [RAW_INT16] = {'i', 16, TK_INT32},
    [RAW_UINT8] = {'u', 8, TK_INT32},      [RAW_UINT16] = {'u', 16, TK_INT32},
    [RAW_UINT32] = {'u', 32, TK_INT64},    [RAW_UINT64] = {'u', 64, TK_INT64},
    [RAW_BFLOAT16] = {0, 16, TK_FLOAT32},  [RAW_BIT] = {0, 1, TK_BOOL},
};

enum { RAW_BLOCK = 1 << 16 }; /* This many elements pass between two ticks. */

static raw_code raw_code_of(const tk_raw_type *type) {
  return (raw_code)(type - raw_types);
}

tk_status tk_option_raw_type(tk_context *cx, const char *name, tk_value value,
                             const tk_raw_type **type) {
  int code = -1;
  TK_TRY(tk_option_word(cx, name, value, raw_names, &code));
  if (code >= 0)
    *type = &raw_types[code];
  return TK_OK;
}

const char *tk_raw_type_name(const tk_raw_type *type) {
  return raw_names[raw_code_of(type)];
}

const tk_raw_type *tk_raw_type_named(tk_text name) {
  for (size_t i = 0; raw_names[i]; i++)
    if (tk_text_same_word(name, tk_text_of(raw_names[i])))
      return &raw_types[i];
  return NULL;
}

const tk_raw_type *tk_raw_type_find(char kind, size_t size) {
  for (size_t i = 0; kind && i < TK_COUNT_OF(raw_types); i++)
    if (raw_types[i].kind == kind && raw_types[i].bits / 8U == size)
      return &raw_types[i];
  return NULL;
}

char tk_raw_kind(tk_dtype dtype) {
  assert(dtype >= TK_FLOAT32 && dtype < TK_TEXT);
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

/* A bfloat16 is the upper half of a float32. */
static inline float raw_bfloat16_to_float(uint16_t half) {
  uint32_t bits = (uint32_t)half << 16;
  float real;
  memcpy(&real, &bits, sizeof real);
  return isnan(real) ? NAN : real;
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
    memcpy(to, from, tk_raw_size(&raw_types[code], count));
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
  case RAW_BFLOAT16:
    RAW_WIDEN(float, raw_u16, raw_bfloat16_to_float);
    break;
  case RAW_BIT: /* the lowest of a byte comes first, as in sqlite-vec */
    for (size_t i = 0; i < count; i++)
      ((uint8_t *)to)[i] = ((const uint8_t *)from)[i / 8] >> i % 8 & 1;
    break;
  }
  return TK_OK;
}

tk_status tk_raw_widen(tk_context *cx, const tk_raw_type *type, const char *elements,
                       tk_tensor *form, tk_buffer *out) {
  tk_slots slots;
  form->dtype = type->dtype;
  TK_TRY(tk_tensor_allocate(cx, form, out, &slots));
  for (size_t start = 0; start < slots.count; start += RAW_BLOCK) {
    size_t count = tk_min_size(RAW_BLOCK, slots.count - start);
    char *to = (char *)slots.values + start * tk_dtype_size(type->dtype);
    TK_TRY(raw_read(cx, raw_code_of(type), to, elements + tk_raw_size(type, start), count));
    TK_TRY(tk_tick(cx, count));
  }
  return TK_OK;
}

size_t tk_raw_size(const tk_raw_type *type, size_t count) {
  if (type->bits == 1)
    return count == SIZE_MAX ? count : count / 8 + (count % 8 != 0);
  return tk_multiply_sizes(count, type->bits / 8U);
}

tk_status tk_raw_vector_form(tk_context *cx, const tk_raw_type *type, size_t size,
                             tk_tensor *form) {
  uint64_t bits = (uint64_t)size * 8;
  /* This runs for every row of a scan, so the large unused part of the form is not cleared. */
  form->dtype = type->dtype;
  form->sparse = form->named = false;
  form->rank = 1;
  form->shape[0] = (int64_t)(bits >> __builtin_ctz(type->bits));
  if (bits & (type->bits - 1U))
    return TK_FAIL(cx, "expected a multiple of %d bytes for %s, not %zu", type->bits / 8,
                   tk_raw_type_name(type), size);
  return TK_OK;
}

tk_status tk_raw_view(tk_context *cx, const tk_raw_type *type, tk_text bytes, tk_buffer *storage,
                      tk_tensor *x) {
  TK_TRY(tk_raw_vector_form(cx, type, bytes.size, x));
  if (raw_code_of(type) >= RAW_BOOL) {
    TK_TRY(tk_raw_widen(cx, type, bytes.bytes, x, storage));
    return tk_tensor_decode(cx, tk_buffer_text(storage), x);
  }
  x->count = (size_t)x->shape[0];
  x->values = bytes.bytes;
  x->indices = NULL;
  x->text = NULL;
  return TK_OK;
}

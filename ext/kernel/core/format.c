/* A tensor's stored bytes, as docs/formats.md lays them out. Decoding copies nothing and trusts
 * nothing: code that holds a view may rely on all that tk_tensor says of it. */
#include "../base/vector.h"
#include "core.h"

enum { TENSOR_VERSION = 1, TENSOR_SPARSE = 1, TENSOR_NAMED = 2 };
#define NO_LABELS UINT32_MAX

typedef struct tensor_header {
  char signature[4];
  uint8_t version, dtype, flags, rank;
} tensor_header;

typedef struct axis_header {
  uint32_t name_size, labels_size;
} axis_header;

size_t tk_shape_product(const tk_tensor *x) {
  size_t product = 1;
  for (int axis = 0; axis < x->rank; axis++)
    product = tk_multiply_sizes(product, tk_size_of_count(x->shape[axis]));
  return product;
}

bool tk_same_shape(const tk_tensor *a, const tk_tensor *b) {
  bool same = a->rank == b->rank;
  for (int axis = 0; same && axis < a->rank; axis++)
    same = a->shape[axis] == b->shape[axis];
  return same;
}

static size_t padding_after(size_t size) {
  return -size % 8;
}

static tk_status damaged_tensor(tk_context *cx, const char *cause) {
  return TK_FAIL(cx, "damaged tensor: %s", cause);
}

static tk_status cut_tensor(tk_context *cx) {
  return damaged_tensor(cx, "it is cut short");
}

static tk_status decode_axis(tk_context *cx, tk_text *rest, int64_t size, tk_axis *axis) {
  axis_header header;
  const char *stored = tk_text_take(rest, sizeof header);
  if (!stored)
    return cut_tensor(cx);
  memcpy(&header, stored, sizeof header);
  axis->name = (tk_text){tk_text_take(rest, header.name_size), header.name_size};
  axis->labels = (tk_text){0};
  if (!axis->name.bytes)
    return cut_tensor(cx);
  if (header.labels_size == NO_LABELS)
    return TK_OK;
  axis->labels = (tk_text){tk_text_take(rest, header.labels_size), header.labels_size};
  if (!axis->labels.bytes)
    return cut_tensor(cx);
  return tk_labels_are_valid(axis->labels, size) ? TK_OK : damaged_tensor(cx, "bad labels");
}

static tk_status decode_axes(tk_context *cx, tk_text *rest, tk_tensor *x) {
  size_t size_before = rest->size;
  for (int axis = 0; axis < x->rank; axis++)
    TK_TRY(decode_axis(cx, rest, x->shape[axis], &x->axes[axis]));
  size_t padding = padding_after(size_before - rest->size);
  const char *stored = tk_text_take(rest, padding);
  if (!stored)
    return cut_tensor(cx);
  if (memcmp(stored, &(uint64_t){0}, padding) != 0)
    return damaged_tensor(cx, "padding is not zero");
  tk_status status = tk_check_axis_names(cx, x);
  return TK_AT(cx, status, "damaged tensor");
}

/* Without a branch for each entry, since this pass precedes every sparse operation. */
TK_INLINE bool indices_are_valid_at_rank(const tk_tensor *x, size_t rank) {
  const tk_i64 *entry = x->indices;
  bool valid = true;
  for (size_t i = 0; i < x->count; i++, entry += rank) {
    const tk_i64 *before = i ? entry - rank : entry;
    bool ascends = i == 0;
    for (size_t axis = rank; axis-- > 0;) {
      valid &= (uint64_t)entry[axis] < (uint64_t)x->shape[axis];
      ascends = (uint64_t)before[axis] < (uint64_t)entry[axis] + ascends;
    }
    valid &= ascends;
  }
  return valid;
}

static bool indices_are_valid(const tk_tensor *x) {
  switch (x->rank) {
  case 1:
    return indices_are_valid_at_rank(x, 1);
  case 2:
    return indices_are_valid_at_rank(x, 2);
  case 3:
    return indices_are_valid_at_rank(x, 3);
  default:
    return indices_are_valid_at_rank(x, (size_t)x->rank);
  }
}

static tk_status decode_indices(tk_context *cx, tk_text *rest, tk_tensor *x) {
  const tk_u64 *count = tk_text_take(rest, sizeof *count);
  if (!count)
    return cut_tensor(cx);
  x->count = tk_size_of_count(*count);
  x->indices = tk_text_take(rest, tk_multiply_sizes(x->count, 8 * (size_t)x->rank));
  if (!x->indices)
    return cut_tensor(cx);
  return indices_are_valid(x) ? TK_OK : damaged_tensor(cx, "indices are out of range or order");
}

static tk_status decode_values(tk_context *cx, tk_text *rest, tk_tensor *x) {
  x->values = tk_text_take(rest, tk_multiply_sizes(x->count, tk_dtype_size(x->dtype)));
  if (!x->values)
    return cut_tensor(cx);
  if (x->dtype == TK_BOOL) {
    uint8_t bits = 0;
    for (size_t i = 0; i < x->count; i++)
      bits |= ((const uint8_t *)x->values)[i];
    if (bits > 1)
      return damaged_tensor(cx, "a bool is neither 0 nor 1");
  } else if (x->dtype == TK_TEXT) {
    const tk_u32 *ends = x->values;
    for (size_t i = 1; i < x->count; i++)
      if (ends[i] < ends[i - 1])
        return damaged_tensor(cx, "text offsets are out of order");
    x->text = tk_text_take(rest, x->count ? ends[x->count - 1] : 0);
    if (!x->text)
      return cut_tensor(cx);
  }
  return rest->size == 0 ? TK_OK : damaged_tensor(cx, "bytes follow its end");
}

static tk_status foreign_blob(tk_context *cx, tk_text bytes) {
  tk_blob_kind kind = tk_blob_kind_of(bytes);
  if (kind != TK_BLOB_OTHER && kind != TK_BLOB_NPY)
    return TK_FAIL(cx, "expected a tensor, not %s", tk_describe_value(tk_blob(bytes)).text);
  if (kind == TK_BLOB_NPY)
    return TK_FAIL(cx, "a .npy file is not a tensor yet; read it with tensor");
  if (bytes.size >= 4 && memcmp(bytes.bytes, "PK\3\4", 4) == 0)
    return TK_FAIL(cx, "expected a tensor, not a ZIP archive such as an .npz file; read each .npy "
                       "file in it with tensor, or headerless elements with tensor_from_raw");
  return TK_FAIL(cx,
                 "a BLOB of %zu bytes is not a tensor; read headerless elements with "
                 "tensor_from_raw, or a .npy file with tensor",
                 bytes.size);
}

static tk_status decode_header(tk_context *cx, tk_text *rest, tk_tensor *x) {
  tensor_header header;
  if (!tk_has_tensor_signature(*rest))
    return foreign_blob(cx, *rest);
  const char *stored = tk_text_take(rest, sizeof header);
  if (!stored)
    return cut_tensor(cx);
  memcpy(&header, stored, sizeof header);
  if (header.version != TENSOR_VERSION)
    return TK_FAIL(cx, "expected tensor format version %d, not %d", TENSOR_VERSION, header.version);
  if (header.dtype < TK_FLOAT32 || header.dtype > TK_TEXT || header.rank > TK_MAX_RANK ||
      header.flags > (header.rank ? TENSOR_SPARSE | TENSOR_NAMED : 0))
    return damaged_tensor(cx, "bad header");
  x->dtype = (tk_dtype)header.dtype;
  x->sparse = header.flags & TENSOR_SPARSE;
  x->named = header.flags & TENSOR_NAMED;
  x->rank = header.rank;
  const tk_i64 *shape = tk_text_take(rest, 8 * (size_t)x->rank);
  if (!shape)
    return cut_tensor(cx);
  for (int axis = 0; axis < x->rank; axis++)
    if ((x->shape[axis] = shape[axis]) < 0)
      return damaged_tensor(cx, "a size is negative");
  return TK_OK;
}

tk_status tk_tensor_decode(tk_context *cx, tk_text bytes, tk_tensor *x) {
  TK_TRY(decode_header(cx, &bytes, x));
  x->count = tk_shape_product(x);
  x->indices = NULL;
  x->text = NULL;
  if (x->named)
    TK_TRY(decode_axes(cx, &bytes, x));
  if (x->sparse)
    TK_TRY(decode_indices(cx, &bytes, x));
  return decode_values(cx, &bytes, x);
}

bool tk_tensor_unwrap(tk_text bytes, tk_value *value) {
  tensor_header header;
  assert(bytes.size >= sizeof header);
  memcpy(&header, bytes.bytes, sizeof header);
  if (header.rank > 0)
    return false;
  const char *values = bytes.bytes + sizeof header;
  tk_tensor x = {.dtype = (tk_dtype)header.dtype, .count = 1, .values = values};
  if (x.dtype == TK_TEXT)
    x.text = values + sizeof(uint32_t);
  *value = tk_tensor_element(&x, 0);
  return true;
}

static char *put_stored(char *at, const void *bytes, size_t size) {
  if (size)
    memcpy(at, bytes, size);
  return at + size;
}

static size_t stored_axes_size(const tk_tensor *form) {
  size_t size = 0;
  for (int axis = 0; axis < form->rank; axis++)
    size += sizeof(axis_header) + form->axes[axis].name.size + form->axes[axis].labels.size;
  return size + padding_after(size);
}

static void encode_axes(const tk_tensor *form, char *at, size_t size) {
  memset(at + size - 8, 0, 8);
  for (const tk_axis *axis = form->axes; axis < form->axes + form->rank; axis++) {
    axis_header header = {(uint32_t)axis->name.size,
                          axis->labels.bytes ? (uint32_t)axis->labels.size : NO_LABELS};
    at = put_stored(at, &header, sizeof header);
    at = put_stored(at, axis->name.bytes, axis->name.size);
    if (axis->labels.bytes)
      at = put_stored(at, axis->labels.bytes, axis->labels.size);
  }
}

tk_status tk_tensor_allocate(tk_context *cx, const tk_tensor *form, tk_buffer *out,
                             tk_slots *slots) {
  assert(form->dtype >= TK_FLOAT32 && form->dtype <= TK_TEXT && form->rank <= TK_MAX_RANK);
  size_t rank = (size_t)form->rank;
  bool sparse = form->sparse && rank > 0;
  size_t axes_size = form->named ? stored_axes_size(form) : 0;
  size_t count = sparse ? form->count : tk_shape_product(form);
  size_t head_size = sizeof(tensor_header) + 8 * rank + axes_size + (sparse ? 8 : 0);
  size_t entry_size = tk_dtype_size(form->dtype) + (sparse ? 8 * rank : 0);
  char *at;
  out->size = 0;
  tk_status status =
      tk_buffer_extend(cx, out, tk_add_sizes(head_size, tk_multiply_sizes(count, entry_size)), &at);
  if (status != TK_OK)
    return TK_AT(cx, status, "shape %s", tk_quote_shape(form).text);

  tensor_header header = {.version = TENSOR_VERSION,
                          .dtype = (uint8_t)form->dtype,
                          .flags = (sparse ? TENSOR_SPARSE : 0) | (axes_size ? TENSOR_NAMED : 0),
                          .rank = (uint8_t)rank};
  memcpy(header.signature, TK_TENSOR_SIGNATURE, TK_SIGNATURE_SIZE);
  at = put_stored(at, &header, sizeof header);
  for (size_t axis = 0; axis < rank; axis++)
    at = put_stored(at, &form->shape[axis], 8);
  if (axes_size)
    encode_axes(form, at, axes_size);
  at += axes_size;
  *slots = (tk_slots){.count = count, .values = at};
  if (sparse) {
    slots->indices = (int64_t *)put_stored(at, &(uint64_t){count}, 8);
    slots->values = slots->indices + count * rank;
  }
  return TK_OK;
}

TK_INLINE void unify_float32_loop(tk_f32 *to, const tk_f32 *from, size_t count) {
  for (size_t i = 0; i < count; i++)
    to[i] = isnan(from[i]) ? NAN : from[i];
}
TK_VECTORIZE(unify_float32, (tk_f32 * to, const tk_f32 *from, size_t count), (to, from, count))

TK_INLINE void unify_float64_loop(tk_f64 *to, const tk_f64 *from, size_t count) {
  for (size_t i = 0; i < count; i++)
    to[i] = isnan(from[i]) ? (double)NAN : from[i];
}
TK_VECTORIZE(unify_float64, (tk_f64 * to, const tk_f64 *from, size_t count), (to, from, count))

void tk_unify_nans(const tk_context *cx, tk_dtype dtype, void *to, const void *from, size_t count) {
  if (dtype == TK_FLOAT32)
    unify_float32(cx, to, from, count);
  else if (dtype == TK_FLOAT64)
    unify_float64(cx, to, from, count);
  else if (to != from)
    put_stored(to, from, count * tk_dtype_size(dtype));
}

tk_status tk_tensor_encode(tk_context *cx, const tk_tensor *x, tk_buffer *out) {
  tk_slots slots;
  TK_TRY(tk_tensor_allocate(cx, x, out, &slots));
  if (x->count < slots.count) { /* a sparse form at rank 0, whose one entry is absent */
    memset(slots.values, 0, tk_dtype_size(x->dtype));
    return TK_OK;
  }
  if (slots.indices)
    put_stored((char *)slots.indices, x->indices, slots.count * 8 * (size_t)x->rank);
  tk_unify_nans(cx, x->dtype, slots.values, x->values, slots.count);
  if (x->dtype != TK_TEXT || slots.count == 0)
    return TK_OK;
  return tk_buffer_append(cx, out, x->text, ((const tk_u32 *)x->values)[slots.count - 1]);
}

tk_value tk_tensor_element(const tk_tensor *x, size_t position) {
  switch (x->dtype) {
  case TK_FLOAT32:
    return tk_real(((const tk_f32 *)x->values)[position]);
  case TK_FLOAT64:
    return tk_real(((const tk_f64 *)x->values)[position]);
  case TK_INT32:
    return tk_integer(((const tk_i32 *)x->values)[position]);
  case TK_INT64:
    return tk_integer(((const tk_i64 *)x->values)[position]);
  case TK_BOOL:
    return tk_integer(((const uint8_t *)x->values)[position]);
  default:
    return tk_string(tk_stored_string(x->values, x->text, position));
  }
}

void tk_tensor_coordinates(const tk_tensor *x, size_t position, int64_t *coordinates) {
  for (int axis = x->rank - 1; axis >= 0; axis--) {
    if (x->sparse) {
      coordinates[axis] = x->indices[position * (size_t)x->rank + (size_t)axis];
    } else {
      coordinates[axis] = (int64_t)(position % (size_t)x->shape[axis]);
      position /= (size_t)x->shape[axis];
    }
  }
}

bool tk_is_named_tensor(tk_text bytes) {
  return bytes.size >= sizeof(tensor_header) && tk_has_tensor_signature(bytes) &&
         (bytes.bytes[offsetof(tensor_header, flags)] & TENSOR_NAMED);
}

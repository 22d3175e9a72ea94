/* Dense to sparse and back. Names and labels are kept. */
#include "core.h"

static bool layout_is_zero(tk_value element) {
  return element.type == TK_STRING ? element.text.size == 0 : tk_number_real(element) == 0;
}

static tk_status layout_gather_nonzeros(tk_context *cx, const tk_tensor *x, tk_builder *builder,
                                        tk_buffer *out) {
  int64_t coordinates[TK_MAX_RANK] = {0};
  for (size_t i = 0; i < x->count; i++) {
    tk_value element = tk_tensor_element(x, i);
    if (!layout_is_zero(element))
      TK_TRY(tk_builder_add(cx, builder, coordinates, element));
    tk_next_coordinates(x, coordinates);
    TK_TRY(tk_tick(cx, 4));
  }
  return tk_builder_finish(cx, builder, out);
}

tk_status tk_to_sparse(tk_context *cx, const tk_tensor *x, tk_buffer *out) {
  if (x->sparse || x->rank == 0)
    return tk_tensor_encode(cx, x, out);
  tk_builder builder = {.form = *x};
  builder.form.sparse = true;
  builder.form.count = 0;
  tk_status status = layout_gather_nonzeros(cx, x, &builder, out);
  tk_builder_free(cx, &builder);
  return status;
}

/* Where a stored entry lies among all positions, whose number is known to fit. */
static size_t layout_dense_position(const tk_tensor *x, size_t entry) {
  const tk_i64 *coordinates = x->indices + entry * (size_t)x->rank;
  size_t position = 0;
  for (int axis = 0; axis < x->rank; axis++)
    position = position * (size_t)x->shape[axis] + (size_t)coordinates[axis];
  return position;
}

static tk_status layout_scatter_text(tk_context *cx, const tk_tensor *x, tk_value fill,
                                     tk_builder *builder, tk_buffer *out) {
  size_t count = tk_shape_product(x);
  size_t fill_size = fill.type == TK_STRING ? fill.text.size : 1; /* A number takes at least 1. */
  TK_TRY(tk_check_value_size(
      cx, tk_multiply_sizes(count - x->count, tk_dtype_size(TK_TEXT) + fill_size)));
  size_t entry = 0;
  for (size_t position = 0; position < count; position++) {
    bool stored = entry < x->count && layout_dense_position(x, entry) == position;
    TK_TRY(tk_builder_add(cx, builder, NULL, stored ? tk_tensor_element(x, entry++) : fill));
  }
  return tk_builder_finish(cx, builder, out);
}

static tk_status layout_dense_text(tk_context *cx, const tk_tensor *x, tk_value fill,
                                   tk_buffer *out) {
  if (fill.type == TK_BLOB)
    return TK_FAIL(cx, "fill must be text, not %s", tk_quote(fill).text);
  if (!x->sparse)
    return tk_tensor_encode(cx, x, out);
  if (fill.type == TK_NULL)
    fill = tk_string(tk_text_of(""));
  tk_builder builder = {.form = *x};
  builder.form.sparse = false;
  builder.form.count = 0;
  tk_status status = layout_scatter_text(cx, x, fill, &builder, out);
  tk_builder_free(cx, &builder);
  return status;
}

/* Sets *dtype to one that holds both its own values and the fill, and writes the fill in it. */
static tk_status layout_read_fill(tk_context *cx, tk_value fill, tk_dtype *dtype, void *element) {
  tk_value number = tk_real(NAN);
  if (fill.type != TK_STRING || !tk_text_same_word(tk_text_trim(fill.text), tk_text_of("nan")))
    TK_TRY(tk_read_number(cx, fill, &number));
  if (number.type == TK_NULL)
    number = tk_integer(0);
  int64_t whole = number.integer;
  if (number.type == TK_REAL && !tk_is_whole(number.real, &whole))
    *dtype = tk_dtype_is_float(*dtype) ? *dtype : TK_FLOAT64;
  else if (*dtype == TK_BOOL && whole != 0 && whole != 1)
    *dtype = TK_INT64;
  return tk_store_number(cx, number, *dtype, element, 0);
}

/* Repeats the first `size` bytes until there are `total`. */
static tk_status layout_repeat(tk_context *cx, char *bytes, size_t size, size_t total) {
  enum { CACHED = 1 << 14 };
  while (size < total) {
    size_t step = tk_min_size(tk_min_size(size, CACHED), total - size);
    memcpy(bytes + size, bytes, step);
    size += step;
    TK_TRY(tk_tick(cx, step / 8));
  }
  return TK_OK;
}

tk_status tk_to_dense(tk_context *cx, const tk_tensor *x, tk_value fill, tk_buffer *out) {
  if (x->dtype == TK_TEXT)
    return layout_dense_text(cx, x, fill, out);
  tk_tensor form = *x;
  uint64_t element;
  tk_status status = layout_read_fill(cx, fill, &form.dtype, &element);
  TK_TRY(TK_AT(cx, status, "fill"));
  if (!x->sparse)
    return tk_cast(cx, x, form.dtype, out);

  tk_slots slots;
  size_t size = tk_dtype_size(form.dtype);
  form.sparse = false;
  TK_TRY(tk_tensor_allocate(cx, &form, out, &slots));
  if (slots.count == 0)
    return TK_OK;
  memcpy(slots.values, &element, size);
  TK_TRY(layout_repeat(cx, slots.values, size, slots.count * size));
  for (size_t i = 0; i < x->count; i++) {
    TK_TRY(tk_store_number(cx, tk_tensor_element(x, i), form.dtype, slots.values,
                           layout_dense_position(x, i)));
    TK_TRY(tk_tick(cx, 8));
  }
  return TK_OK;
}

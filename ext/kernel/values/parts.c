/* Sparse tensors from their parts and back: coordinates and values, or compressed rows. */
#include "values.h"

tk_status tk_sparse_from_parts(tk_context *cx, const tk_tensor *indices, const tk_tensor *values,
                               tk_value shape, tk_buffer *out) {
  tk_tensor form = {0};
  TK_TRY(tk_option_shape(cx, shape, 0, &form));
  return tk_assemble_sparse_parts(cx, indices, values, &form, (tk_assembly){.skips_nan = true},
                                  out);
}

static tk_status parts_require_sparse(tk_context *cx, const tk_tensor *x) {
  return x->sparse ? TK_OK
                   : TK_FAIL(cx, "expected a sparse tensor, not a dense one; use tensor_sparse");
}

tk_status tk_sparse_indices(tk_context *cx, const tk_tensor *x, tk_buffer *out) {
  TK_TRY(parts_require_sparse(cx, x));
  tk_tensor indices = {.dtype = TK_INT64,
                       .rank = 2,
                       .shape = {(int64_t)x->count, x->rank},
                       .count = x->count * (size_t)x->rank,
                       .values = x->indices};
  return tk_tensor_encode(cx, &indices, out);
}

tk_status tk_sparse_values(tk_context *cx, const tk_tensor *x, tk_buffer *out) {
  TK_TRY(parts_require_sparse(cx, x));
  tk_tensor values = {.dtype = x->dtype,
                      .rank = 1,
                      .shape = {(int64_t)x->count},
                      .count = x->count,
                      .values = x->values,
                      .text = x->text};
  return tk_tensor_encode(cx, &values, out);
}

static tk_status csr_row_starts(tk_context *cx, const tk_tensor *x, tk_buffer *out) {
  TK_TRY(
      tk_check_value_size(cx, tk_size_of_count(x->shape[0]))); /* One more then cannot overflow. */
  tk_tensor form = {.dtype = TK_INT64, .rank = 1, .shape = {x->shape[0] + 1}};
  tk_slots slots;
  TK_TRY(tk_tensor_allocate(cx, &form, out, &slots));
  int64_t *starts = slots.values;
  size_t entry = 0;
  for (int64_t row = 0; row <= x->shape[0]; row++) {
    size_t first = entry;
    while (entry < x->count && x->indices[2 * entry] < row)
      entry++;
    starts[row] = (int64_t)entry;
    TK_TRY(tk_tick(cx, entry - first + 1));
  }
  return TK_OK;
}

static tk_status csr_columns(tk_context *cx, const tk_tensor *x, tk_buffer *out) {
  tk_tensor form = {.dtype = TK_INT64, .rank = 1, .shape = {(int64_t)x->count}};
  tk_slots slots;
  TK_TRY(tk_tensor_allocate(cx, &form, out, &slots));
  int64_t *columns = slots.values;
  for (size_t i = 0; i < x->count; i++)
    columns[i] = x->indices[2 * i + 1];
  return tk_tick(cx, x->count);
}

tk_status tk_tensor_to_csr(tk_context *cx, const tk_tensor *x, tk_value part, tk_buffer *out) {
  static const char *const names[] = {"indptr", "indices", "data", NULL};
  static tk_status (*const writers[])(tk_context *, const tk_tensor *, tk_buffer *) = {
      csr_row_starts, csr_columns, tk_sparse_values};
  int choice = -1;
  TK_TRY(tk_option_word(cx, "part", part, names, &choice));
  if (choice < 0)
    return TK_FAIL(cx, "part must be indptr, indices or data, not NULL");
  TK_TRY(parts_require_sparse(cx, x));
  if (x->rank != 2)
    return TK_FAIL(cx, "expected a matrix, not shape %s", tk_quote_shape(x).text);
  return writers[choice](cx, x, out);
}

struct tk_sparse_collector {
  tk_builder entries; /* They are in the order of their arrival. */
};

tk_status tk_sparse_collector_new(tk_context *cx, tk_value shape, int rank,
                                  tk_sparse_collector **collector) {
  tk_tensor form = {.dtype = TK_INT64, .sparse = true};
  *collector = NULL;
  if (shape.type == TK_NULL)
    return TK_FAIL(cx, "shape must be a list of sizes, not NULL");
  TK_TRY(tk_option_shape(cx, shape, 0, &form));
  if (form.rank != rank)
    return TK_FAIL(cx, "expected %d coordinate%s for shape %s, not %d", form.rank,
                   form.rank == 1 ? "" : "s", tk_quote_shape(&form).text, rank);
  *collector = tk_new(cx, sizeof **collector);
  if (!*collector)
    return TK_NO_MEMORY;
  (*collector)->entries.form = form;
  return TK_OK;
}

/* The low bits that keep an integer from being exact as a double. Among reals they are an entry of
 * their own, so that nothing is rounded before it is summed. */
static int64_t bits_beyond_a_double(int64_t integer) {
  const int64_t exact = INT64_C(1) << 53;
  return integer < -exact || integer > exact ? integer & 2047 : 0;
}

static tk_status collector_turn_real(tk_context *cx, tk_builder *entries) {
  for (size_t i = 0, count = entries->form.count; i < count; i++) {
    int64_t *integer = (int64_t *)entries->values.data + i;
    int64_t low = bits_beyond_a_double(*integer);
    if (low == 0)
      continue;
    int64_t index[TK_MAX_RANK];
    tk_tensor_coordinates(tk_builder_view(entries), i, index);
    *integer -= low;
    TK_TRY(tk_builder_add(cx, entries, index, tk_integer(low)));
  }
  return tk_builder_retype(cx, entries, TK_FLOAT64);
}

tk_status tk_sparse_collector_add(tk_context *cx, tk_sparse_collector *collector,
                                  const tk_value *coordinates, tk_value value) {
  tk_builder *entries = &collector->entries;
  tk_value number;
  TK_TRY(tk_read_data_number(cx, value, &number));
  if (number.type == TK_NULL)
    return TK_OK;
  int64_t index[TK_MAX_RANK];
  for (int axis = 0; axis < entries->form.rank; axis++)
    TK_TRY(tk_read_coordinate(cx, &entries->form, axis, coordinates[axis], &index[axis]));
  if (number.type == TK_REAL && entries->form.dtype != TK_FLOAT64)
    TK_TRY(collector_turn_real(cx, entries));
  bool splits = number.type == TK_INTEGER && entries->form.dtype == TK_FLOAT64;
  int64_t low = splits ? bits_beyond_a_double(number.integer) : 0;
  if (low != 0) {
    number.integer -= low;
    TK_TRY(tk_builder_add(cx, entries, index, tk_integer(low)));
  }
  return tk_builder_add(cx, entries, index, number);
}

tk_status tk_sparse_collector_finish(tk_context *cx, tk_sparse_collector *collector,
                                     tk_buffer *out) {
  return tk_assemble_sparse(cx, tk_builder_view(&collector->entries), out);
}

void tk_sparse_collector_free(tk_context *cx, tk_sparse_collector *collector) {
  if (!collector)
    return;
  tk_builder_free(cx, &collector->entries);
  tk_delete(cx, collector);
}

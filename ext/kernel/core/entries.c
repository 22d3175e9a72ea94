/* Turns entries in any order into a sparse tensor: checked, sorted, and with repeats summed. */
#include "../base/total.h"
#include "core.h"

tk_status tk_check_coordinate(tk_context *cx, const tk_tensor *form, int axis, int64_t coordinate) {
  if (coordinate >= 0 && coordinate < form->shape[axis])
    return TK_OK;
  return TK_FAIL(cx, "coordinate %" PRId64 " is out of range for axis %s of size %" PRId64,
                 coordinate, tk_quote_axis(form, axis).text, form->shape[axis]);
}

tk_status tk_read_coordinate(tk_context *cx, const tk_tensor *form, int axis, tk_value value,
                             int64_t *coordinate) {
  if (!tk_data_is_integer(value, coordinate))
    return TK_FAIL(cx, "a coordinate on axis %s of size %" PRId64 " must be an integer, not %s",
                   tk_quote_axis(form, axis).text, form->shape[axis], tk_quote(value).text);
  return tk_check_coordinate(cx, form, axis, *coordinate);
}

static const tk_i64 *entry_coordinates(const tk_tensor *entries, size_t position) {
  return entries->rank ? entries->indices + position * (size_t)entries->rank : NULL;
}

static bool same_entry_coordinates(const tk_tensor *entries, size_t a, size_t b) {
  for (int axis = 0; axis < entries->rank; axis++)
    if (entry_coordinates(entries, a)[axis] != entry_coordinates(entries, b)[axis])
      return false;
  return true;
}

/* Adds one entry for the `count` that share their coordinates. */
static tk_status add_entry_run(tk_context *cx, const tk_tensor *entries, const tk_sort_item *run,
                               size_t count, tk_builder *result) {
  const tk_i64 *coordinates = entry_coordinates(entries, run[0].position);
  tk_value element = tk_tensor_element(entries, run[0].position);
  for (int axis = 0; axis < entries->rank; axis++)
    TK_TRY(tk_check_coordinate(cx, entries, axis, coordinates[axis]));
  if (count == 1)
    return tk_builder_add(cx, result, coordinates, element);
  if (entries->dtype == TK_TEXT)
    return TK_FAIL(cx, "text %s is at a repeated coordinate, and cannot be summed",
                   tk_quote(element).text);
  tk_total total = {0};
  for (size_t i = 0; i < count; i++)
    tk_total_add(&total, tk_tensor_element(entries, run[i].position));
  TK_TRY(tk_total_value(cx, &total, &element));
  return tk_builder_add(cx, result, coordinates, element);
}

static tk_status add_sorted_entries(tk_context *cx, const tk_tensor *entries, tk_array *order,
                                    tk_builder *result) {
  tk_axes all = {entries->rank, {0, 1, 2, 3, 4, 5, 6, 7}};
  TK_TRY(tk_sort_entries(cx, entries, &all, order));
  const tk_sort_item *items = order->data;
  for (size_t start = 0, end = 0; start < entries->count; start = end) {
    for (end++; end < entries->count; end++)
      if (!same_entry_coordinates(entries, items[start].position, items[end].position))
        break;
    TK_TRY(add_entry_run(cx, entries, items + start, end - start, result));
  }
  return TK_OK;
}

static tk_status assemble_entries(tk_context *cx, const tk_tensor *entries, bool holds_value,
                                  tk_buffer *out) {
  tk_array order = {.holds_value = holds_value};
  tk_builder result = {.form = *entries};
  tk_builder_hold_value(&result, holds_value);
  result.form.sparse = true;
  result.form.count = 0;
  tk_status status = add_sorted_entries(cx, entries, &order, &result);
  tk_array_free(cx, &order);
  if (status == TK_OK)
    status = tk_builder_finish(cx, &result, out);
  tk_builder_free(cx, &result);
  return status;
}

tk_status tk_assemble_sparse(tk_context *cx, const tk_tensor *entries, tk_buffer *out) {
  return assemble_entries(cx, entries, false, out);
}

static tk_status check_sparse_parts(tk_context *cx, const tk_tensor *indices,
                                    const tk_tensor *values, int rank) {
  TK_TRY(tk_require_dense(cx, indices));
  TK_TRY(tk_require_dense(cx, values));
  if (values->rank != 1)
    return TK_FAIL(cx, "expected values of rank 1, not shape %s", tk_quote_shape(values).text);
  tk_tensor wanted = {.rank = 2, .shape = {values->shape[0], rank}};
  /* JSON writes no indices as [], whatever the rank. */
  bool both_empty = values->count == 0 && indices->rank == 1 && indices->count == 0;
  if (!both_empty && !tk_same_shape(indices, &wanted))
    return TK_FAIL(cx, "expected indices of shape %s, not %s", tk_quote_shape(&wanted).text,
                   tk_quote_shape(indices).text);
  return TK_OK;
}

/* Adds the entries from `start` to `end`, with their coordinates as int64. */
static tk_status gather_entries(tk_context *cx, const tk_tensor *indices, const tk_tensor *values,
                                size_t start, size_t end, tk_builder *kept) {
  size_t rank = (size_t)kept->form.rank, size = tk_dtype_size(values->dtype);
  size_t first = kept->form.count, count = end - start;
  if (count == 0)
    return TK_OK;
  kept->form.count += count;
  if (rank > 0) {
    tk_status status = tk_convert(cx, indices, start * rank, count * rank, TK_INT64,
                                  (int64_t *)kept->indices.data + first * rank);
    TK_TRY(TK_AT(cx, status, "indices"));
  }
  if (count == values->count) /* All are kept, so they can stay where they are. */
    return TK_OK;
  return tk_array_append(cx, &kept->values, (const char *)values->values + start * size,
                         count * size);
}

/* The coordinates of a skipped value are not even read. */
static tk_status assemble_kept_entries(tk_context *cx, const tk_tensor *indices,
                                       const tk_tensor *values, tk_assembly how, tk_builder *kept,
                                       tk_buffer *out) {
  TK_TRY(tk_array_resize(cx, &kept->indices, indices->count, sizeof(int64_t)));
  size_t start = 0;
  for (size_t i = 0; how.skips_nan && tk_dtype_is_float(values->dtype) && i < values->count; i++) {
    TK_TRY(tk_tick(cx, 4));
    if (!tk_is_nan_value(tk_tensor_element(values, i)))
      continue;
    TK_TRY(gather_entries(cx, indices, values, start, i, kept));
    start = i + 1;
  }
  TK_TRY(gather_entries(cx, indices, values, start, values->count, kept));
  kept->form.indices = kept->indices.data;
  return assemble_entries(cx, start > 0 ? tk_builder_view(kept) : &kept->form, how.holds_value,
                          out);
}

tk_status tk_assemble_sparse_parts(tk_context *cx, const tk_tensor *indices,
                                   const tk_tensor *values, const tk_tensor *form, tk_assembly how,
                                   tk_buffer *out) {
  TK_TRY(check_sparse_parts(cx, indices, values, form->rank));
  tk_builder kept = {.form = *values};
  tk_builder_hold_value(&kept, how.holds_value);
  kept.form.named = false;
  kept.form.count = 0;
  kept.form.rank = form->rank;
  memcpy(kept.form.shape, form->shape, sizeof kept.form.shape);
  tk_status status = assemble_kept_entries(cx, indices, values, how, &kept, out);
  tk_builder_free(cx, &kept);
  return status;
}

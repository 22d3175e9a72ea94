/* Tells values apart, exactly and in linear time, on the key table: for an axis's labels, and for a
 * tensor's unique elements. */
#include "moves.h"

tk_status tk_number_values(tk_context *cx, tk_numbering *numbering, const tk_value *values,
                           size_t count, size_t *numbers) {
  tk_key_batch *batch = &numbering->batch;
  for (size_t i = 0; i < count; i++) {
    TK_TRY(tk_key_add_value(cx, batch, &values[i], true));
    if (!tk_key_end(batch) && i + 1 < count)
      continue;
    void *payloads[TK_BATCH_KEYS];
    TK_TRY(tk_keys_lookup(cx, &numbering->keys, batch, payloads));
    for (size_t key = 0; key < batch->count; key++)
      *numbers++ = tk_keys_position(&numbering->keys, payloads[key]);
    tk_key_batch_clear(batch);
  }
  return tk_tick(cx, 16 * count);
}

void tk_numbering_free(tk_context *cx, tk_numbering *numbering) {
  tk_keys_free(cx, &numbering->keys);
  tk_key_batch_free(cx, &numbering->batch);
}

tk_status tk_number_labels(tk_context *cx, tk_numbering *numbering, const tk_tensor *x, int axis) {
  size_t size = (size_t)x->shape[axis];
  for (size_t start = 0; start < size; start += TK_BATCH_KEYS) {
    size_t count = tk_min_size(size - start, TK_BATCH_KEYS), numbers[TK_BATCH_KEYS] = {0};
    tk_value labels[TK_BATCH_KEYS];
    for (size_t i = 0; i < count; i++)
      labels[i] = tk_tensor_label(x, axis, (int64_t)(start + i));
    TK_TRY(tk_number_values(cx, numbering, labels, count, numbers));
    for (size_t i = 0; i < count; i++)
      if (numbers[i] != start + i)
        return TK_FAIL(cx, "label %s is repeated on axis %s", tk_quote(labels[i]).text,
                       tk_quote_axis(x, axis).text);
  }
  return TK_OK;
}

tk_status tk_check_distinct_labels(tk_context *cx, const tk_tensor *x, int axis) {
  tk_numbering numbering = {0};
  tk_status status = tk_number_labels(cx, &numbering, x, axis);
  tk_numbering_free(cx, &numbering);
  return status;
}

static tk_status add_first_occurrences(tk_context *cx, const tk_tensor *x, tk_numbering *numbering,
                                       tk_builder *unique) {
  for (size_t start = 0; start < x->count; start += TK_BATCH_KEYS) {
    size_t count = tk_min_size(x->count - start, TK_BATCH_KEYS), numbers[TK_BATCH_KEYS] = {0};
    tk_value elements[TK_BATCH_KEYS];
    for (size_t i = 0; i < count; i++) {
      elements[i] = tk_tensor_element(x, start + i);
      if (elements[i].type == TK_REAL && isnan(elements[i].real))
        elements[i] = tk_null();
    }
    TK_TRY(tk_number_values(cx, numbering, elements, count, numbers));
    for (size_t i = 0; i < count; i++)
      if (numbers[i] == unique->form.count)
        TK_TRY(tk_builder_add(cx, unique, NULL, elements[i]));
  }
  unique->form.shape[0] = (int64_t)unique->form.count;
  return TK_OK;
}

tk_status tk_tensor_unique(tk_context *cx, const tk_tensor *x, tk_buffer *out) {
  TK_TRY(tk_require_dense(cx, x));
  tk_numbering numbering = {0};
  tk_builder unique = {.form = {.dtype = x->dtype, .rank = 1}};
  tk_status status = add_first_occurrences(cx, x, &numbering, &unique);
  tk_numbering_free(cx, &numbering);
  if (status == TK_OK)
    status = tk_builder_finish(cx, &unique, out);
  tk_builder_free(cx, &unique);
  return status;
}

/* Copies elements of any dtype into a new tensor, and leaves sparse entries in row-major order. */
#include "moves.h"

enum {
  COPIER_CHUNK = 1 << 16, /* This many elements pass between two ticks. */
  /* The cache misses of this many entries overlap while they are put in order. */
  COPIER_LOOKAHEAD = 16
};

tk_status tk_copier_start(tk_context *cx, const tk_tensor *form, tk_buffer *out,
                          tk_copier *copier) {
  tk_slots slots;
  TK_TRY(tk_tensor_allocate(cx, form, out, &slots));
  copier->form = *form;
  copier->form.count = 0;
  copier->out = out;
  copier->indices_at = form->sparse ? (size_t)((char *)slots.indices - out->bytes) : 0;
  copier->values_at = (size_t)((char *)slots.values - out->bytes);
  copier->text_at = out->size;
  return TK_OK;
}

static char *copier_slot(const tk_copier *copier, size_t position) {
  return copier->out->bytes + copier->values_at + position * tk_dtype_size(copier->form.dtype);
}

static tk_status copy_texts(tk_context *cx, tk_copier *copier, const tk_tensor *x, size_t start,
                            size_t step, size_t count) {
  for (size_t i = 0; i < count; i++) {
    tk_text text = tk_tensor_element(x, start + i * step).text;
    TK_TRY(tk_buffer_append(cx, copier->out, text.bytes, text.size));
    *(tk_u32 *)copier_slot(copier, copier->form.count + i) =
        (uint32_t)(copier->out->size - copier->text_at);
    TK_TRY(tk_tick(cx, text.size / 8));
  }
  return TK_OK;
}

TK_INLINE void copy_strided(char *to, const char *from, size_t step, size_t count, size_t size) {
  for (size_t i = 0; i < count; i++)
    memcpy(to + i * size, from + i * step * size, size);
}

static tk_status copy_numbers(tk_context *cx, tk_copier *copier, const tk_tensor *x, size_t start,
                              size_t step, size_t count) {
  char *to = copier_slot(copier, copier->form.count);
  assert(step == 1 || count < 2 || x->dtype == copier->form.dtype);
  if (x->dtype != copier->form.dtype)
    return tk_convert(cx, x, start, count, copier->form.dtype, to);
  size_t size = tk_dtype_size(x->dtype);
  const char *from = (const char *)x->values + start * size;
  if (step == 1 && count > 1)
    memcpy(to, from, count * size);
  else if (size == 8)
    copy_strided(to, from, step, count, 8);
  else if (size == 4)
    copy_strided(to, from, step, count, 4);
  else
    copy_strided(to, from, step, count, 1);
  return TK_OK;
}

tk_status tk_copier_add(tk_context *cx, tk_copier *copier, const tk_tensor *x, size_t start,
                        size_t step, size_t count) {
  assert(copier_slot(copier, copier->form.count + count) <= copier->out->bytes + copier->text_at);
  for (size_t done = 0; done < count; done += COPIER_CHUNK) {
    size_t from = start + done * step, chunk = tk_min_size(count - done, COPIER_CHUNK);
    TK_TRY(x->dtype == TK_TEXT ? copy_texts(cx, copier, x, from, step, chunk)
                               : copy_numbers(cx, copier, x, from, step, chunk));
    copier->form.count += chunk;
    TK_TRY(tk_tick(cx, chunk + 4));
  }
  return TK_OK;
}

tk_status tk_copier_add_entry(tk_context *cx, tk_copier *copier, const tk_tensor *x,
                              size_t position, const tk_i64 *coordinates) {
  size_t rank = (size_t)copier->form.rank;
  tk_i64 *to = (tk_i64 *)(copier->out->bytes + copier->indices_at) + copier->form.count * rank;
  for (size_t axis = 0; axis < rank; axis++)
    to[axis] = coordinates[axis];
  return tk_copier_add(cx, copier, x, position, 1, 1);
}

static tk_status copy_in_order(tk_context *cx, const tk_copier *unsorted, const tk_axes *by,
                               tk_array *order, tk_buffer *out) {
  tk_tensor x = unsorted->form;
  x.indices = (const tk_i64 *)(unsorted->out->bytes + unsorted->indices_at);
  x.values = unsorted->out->bytes + unsorted->values_at;
  x.text = unsorted->out->bytes + unsorted->text_at;
  TK_TRY(tk_sort_entries(cx, &x, by, order));
  const tk_sort_item *items = order->data;
  tk_copier sorted;
  TK_TRY(tk_copier_start(cx, &x, out, &sorted));
  for (size_t i = 0; i < x.count; i++) {
    size_t position = items[i].position;
    size_t ahead = items[tk_min_size(i + COPIER_LOOKAHEAD, x.count - 1)].position;
    __builtin_prefetch(x.indices + ahead * (size_t)x.rank);
    __builtin_prefetch(copier_slot(unsorted, ahead));
    TK_TRY(tk_copier_add_entry(cx, &sorted, &x, position, x.indices + position * (size_t)x.rank));
  }
  return TK_OK;
}

tk_status tk_copier_finish(tk_context *cx, tk_copier *copier, int unsorted_axes) {
  const tk_tensor *form = &copier->form;
  if (tk_dtype_is_float(form->dtype))
    tk_unify_nans(cx, form->dtype, copier_slot(copier, 0), copier_slot(copier, 0), form->count);
  if (!form->sparse || unsorted_axes == 0 || form->count < 2)
    return TK_OK;
  tk_axes by = {unsorted_axes, {0, 1, 2, 3, 4, 5, 6, 7}};
  tk_array order = {0};
  tk_buffer sorted = {0};
  tk_status status = copy_in_order(cx, copier, &by, &order, &sorted);
  tk_array_free(cx, &order);
  tk_buffer_free(cx, copier->out);
  *copier->out = sorted;
  return status;
}

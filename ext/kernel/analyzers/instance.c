/* Checks that rows agree, and reads their elements. */
#include "instance.h"

#include "../core/total.h"
#include "../core/vector.h"

/* Points `text` at a copy in `store`, which has room for it. */
static void keep_axis_text(tk_array *store, tk_text *text) {
  if (!text->bytes)
    return;
  char *copy = (char *)store->data + store->size;
  memcpy(copy, text->bytes, text->size);
  text->bytes = copy;
  store->size += text->size;
}

static tk_status keep_row_form(tk_context *cx, tk_row_form *shared, const tk_tensor *row) {
  tk_tensor *form = &shared->form;
  *form = *row;
  form->indices = NULL;
  form->values = NULL;
  if (!form->named)
    return TK_OK;
  size_t size = 1; /* so that there is memory for empty labels to point at */
  for (int i = 0; i < form->rank; i++)
    size += form->axes[i].name.size + form->axes[i].labels.size;
  TK_TRY(tk_array_reserve(cx, &shared->text, size));
  for (int i = 0; i < form->rank; i++) {
    keep_axis_text(&shared->text, &form->axes[i].name);
    keep_axis_text(&shared->text, &form->axes[i].labels);
  }
  return TK_OK;
}

static tk_phrase quote_row_axis(const tk_tensor *x, int axis) {
  return x->named ? tk_quote_text(x->axes[axis].name) : (tk_phrase){"unnamed"};
}

static tk_status check_row_axes(tk_context *cx, const tk_tensor *form, const tk_tensor *row) {
  for (int i = 0; i < form->rank; i++) {
    if (form->named != row->named || tk_text_compare(form->axes[i].name, row->axes[i].name) != 0)
      return TK_FAIL(cx, "expected axis %d to be %s, not %s", i, quote_row_axis(form, i).text,
                     quote_row_axis(row, i).text);
    TK_TRY(tk_check_axes_agree(cx, form, i, row, i));
  }
  return TK_OK;
}

tk_status tk_row_form_check(tk_context *cx, tk_row_form *shared, const tk_tensor *row) {
  tk_tensor *form = &shared->form;
  if (form->dtype == TK_ANY_DTYPE)
    return keep_row_form(cx, shared, row);
  if (!tk_same_shape(form, row))
    return TK_FAIL(cx, "expected shape %s, not %s", tk_quote_shape(form).text,
                   tk_quote_shape(row).text);
  if (form->sparse != row->sparse)
    return TK_FAIL(cx, "expected a %s row, not a %s one", form->sparse ? "sparse" : "dense",
                   row->sparse ? "sparse" : "dense");
  if (form->dtype != row->dtype)
    form->dtype = tk_dtype_promote(form->dtype, row->dtype);
  return form->named || row->named ? check_row_axes(cx, form, row) : TK_OK;
}

/* One comparison tests two elements, one from each half. */
TK_INLINE void find_row_nan_loop(bool single, const void *values, size_t count, bool *found) {
  size_t half = count / 2, steps = count - half;
  if (single) {
    const tk_f32 *x = values;
    int32_t any = 0;
    for (size_t i = 0; i < steps; i++)
      any |= -(int32_t)isunordered(x[i], x[half + i]);
    *found = any != 0;
  } else {
    const tk_f64 *x = values;
    int64_t any = 0;
    for (size_t i = 0; i < steps; i++)
      any |= -(int64_t)isunordered(x[i], x[half + i]);
    *found = any != 0;
  }
}
TK_VECTORIZE(find_row_nan, (bool single, const void *values, size_t count, bool *found),
             (single, values, count, found))

bool tk_has_nan(const tk_context *cx, tk_dtype dtype, const void *values, size_t count) {
  bool found;
  find_row_nan(cx, dtype == TK_FLOAT32, values, count, &found);
  return found;
}

tk_status tk_slab_read(tk_context *cx, const tk_tensor *row, size_t start, bool real, tk_slab *slab,
                       size_t *count) {
  size_t read = *count = tk_min_size(row->count - start, TK_SLAB);
  TK_TRY(tk_convert(cx, row, start, read, real ? TK_FLOAT64 : TK_INT64, slab));
  if (real && tk_has_nan(cx, TK_FLOAT64, slab, read)) {
    size_t kept = 0;
    for (size_t i = 0; i < read; i++) {
      double value = slab->reals[i];
      slab->reals[kept] = value;
      kept += isnan(value) ? 0 : 1;
    }
    *count = kept;
  }
  return tk_tick(cx, read);
}

tk_status tk_slab_read_ordinals(tk_context *cx, const tk_tensor *row, size_t start, bool real,
                                tk_slab *slab, size_t *count) {
  if (row->count == 1 && row->dtype == (real ? TK_FLOAT64 : TK_INT64)) { /* a plain number */
    memcpy(slab, row->values, sizeof(int64_t));
    *count = real && isnan(slab->reals[0]) ? 0 : 1;
  } else {
    TK_TRY(tk_slab_read(cx, row, start, real, slab, count));
  }
  for (size_t i = 0, end = real ? *count : 0; i < end; i++)
    slab->integers[i] = tk_ordinal_of(slab->reals[i] + 0.0);
  return TK_OK;
}

tk_status tk_read_with_rests(tk_context *cx, const tk_tensor *row, size_t start, size_t count,
                             double *values, double *rests) {
  memset(rests, 0, count * sizeof *rests);
  if (row->dtype != TK_INT64)
    return tk_convert(cx, row, start, count, TK_FLOAT64, values);
  const tk_i64 *integers = (const tk_i64 *)row->values + start;
  for (size_t i = 0; i < count; i++) {
    int64_t low = integers[i] & 2047; /* both parts are exact as doubles */
    values[i] = tk_two_sum((double)(integers[i] - low), (double)low, &rests[i]);
  }
  return TK_OK;
}

/* Checks that the rows of a group agree in shape, layout and axes. */
#include "core.h"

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
  size_t size = 1; /* Even empty labels need memory to point at. */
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

tk_dtype tk_statistic_dtype(tk_statistic statistic, tk_dtype rows) {
  if (statistic == TK_STATISTIC_SIZE)
    return TK_INT64;
  if (tk_dtype_is_float(rows) || statistic == TK_STATISTIC_MIN || statistic == TK_STATISTIC_MAX)
    return rows;
  return statistic == TK_STATISTIC_SUM ? TK_INT64 : TK_FLOAT64;
}

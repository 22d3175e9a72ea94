/* Reading shapes and axes from options. */
#include "syntax.h"

typedef struct shape_reader {
  tk_tensor *form;
  int64_t least;
} shape_reader;

static tk_status add_size_to_shape(tk_context *cx, void *user, tk_value item) {
  shape_reader *reader = user;
  tk_tensor *form = reader->form;
  if (form->rank == TK_MAX_RANK)
    return TK_FAIL(cx, "the rank is at most %d", TK_MAX_RANK);
  if (item.type == TK_NULL)
    return TK_FAIL(cx, "a size is missing");
  return tk_option_integer(cx, "a size", item, reader->least, INT64_MAX,
                           &form->shape[form->rank++]);
}

tk_status tk_option_shape(tk_context *cx, tk_value value, int64_t least, tk_tensor *form) {
  if (value.type == TK_NULL)
    return TK_OK;
  form->rank = 0;
  tk_status status = tk_list_each(cx, value, add_size_to_shape, &(shape_reader){form, least});
  if (value.type == TK_BLOB)
    return TK_AT(cx, status, "shape");
  return TK_AT(cx, status, "shape %s", tk_quote(value).text);
}

typedef struct axes_reader {
  const tk_tensor *x;
  bool any_case;
  tk_axes *axes;
} axes_reader;

static tk_status unknown_axis(tk_context *cx, const tk_tensor *x, tk_text name) {
  if (!x->named)
    return TK_FAIL(cx, "unknown axis %s: the tensor has no axis names", tk_quote_text(name).text);
  return TK_FAIL(cx, "unknown axis %s: the axes are %s", tk_quote_text(name).text,
                 tk_quote_names(x).text);
}

static tk_status resolve_axis(tk_context *cx, const axes_reader *reader, tk_value item, int *axis) {
  const tk_tensor *x = reader->x;
  int64_t position;
  if (item.type == TK_STRING) {
    *axis = reader->any_case ? -1 : tk_find_axis(x, item.text);
    for (int i = 0; reader->any_case && i < x->rank; i++) {
      if (!tk_text_same_word(x->axes[i].name, item.text))
        continue;
      if (*axis >= 0)
        return TK_FAIL(cx, "two axes are named %s", tk_quote(item).text);
      *axis = i;
    }
    if (*axis >= 0)
      return TK_OK;
    if (!tk_value_is_integer(item, &position))
      return unknown_axis(cx, x, item.text);
  } else if (!tk_value_is_integer(item, &position)) {
    return TK_FAIL(cx, "an axis must be an integer or a name, not %s", tk_quote(item).text);
  }
  if (position < -x->rank || position >= x->rank)
    return TK_FAIL(cx, "axis %" PRId64 " is out of range for rank %d", position, x->rank);
  *axis = (int)(position < 0 ? position + x->rank : position);
  return TK_OK;
}

static tk_status add_axis_to_list(tk_context *cx, void *user, tk_value item) {
  axes_reader *reader = user;
  int axis;
  TK_TRY(resolve_axis(cx, reader, item, &axis));
  if (!tk_axes_include(reader->axes, axis))
    reader->axes->axis[reader->axes->count++] = axis;
  return TK_OK;
}

tk_status tk_read_axes(tk_context *cx, const tk_tensor *x, tk_value value, bool any_case,
                       tk_axes *axes) {
  axes_reader reader = {x, any_case, axes};
  axes->count = 0;
  if (value.type == TK_NULL) {
    for (; axes->count < x->rank; axes->count++)
      axes->axis[axes->count] = axes->count;
    return TK_OK;
  }
  tk_status status = tk_list_each(cx, value, add_axis_to_list, &reader);
  return TK_AT(cx, status, "axes %s", tk_quote(value).text);
}

tk_status tk_option_axes(tk_context *cx, const tk_tensor *x, tk_value value, tk_axes *axes) {
  return tk_read_axes(cx, x, value, false, axes);
}

tk_status tk_option_axis(tk_context *cx, const tk_tensor *x, tk_value value, int *axis) {
  tk_axes axes = {0};
  TK_TRY(value.type == TK_NULL
             ? tk_option_axes(cx, x, value, &axes)
             : tk_list_each(cx, value, add_axis_to_list, &(axes_reader){x, false, &axes}));
  if (axes.count != 1)
    return TK_FAIL(cx, "expected one axis of shape %s, not %s", tk_quote_shape(x).text,
                   tk_quote(value).text);
  *axis = axes.axis[0];
  return TK_OK;
}

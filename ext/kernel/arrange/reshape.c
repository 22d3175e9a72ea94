/* Gives a dense tensor's elements another shape that holds exactly as many. */
#include "moves.h"

/* Replaces a size of -1, if one size makes the shape hold `count` elements. */
static tk_status infer_open_size(tk_context *cx, size_t count, tk_tensor *form) {
  tk_tensor known = *form;
  int open = -1;
  for (int axis = 0; axis < form->rank; axis++) {
    if (form->shape[axis] >= 0)
      continue;
    if (open >= 0)
      return TK_FAIL(cx, "expected at most one -1 in the shape, not %s", tk_quote_shape(form).text);
    open = axis;
    known.shape[axis] = 1;
  }
  size_t others = tk_shape_product(&known);
  if (open >= 0 && others > 0 && count % others == 0)
    form->shape[open] = (int64_t)(count / others);
  return TK_OK;
}

static bool shape_holds(const tk_tensor *form, size_t count) {
  for (int axis = 0; axis < form->rank; axis++)
    if (form->shape[axis] < 0)
      return false;
  return tk_shape_product(form) == count;
}

tk_status tk_tensor_reshape(tk_context *cx, const tk_tensor *x, tk_value shape, tk_buffer *out) {
  TK_TRY(tk_require_dense(cx, x));
  tk_tensor result = *x;
  result.named = false;
  TK_TRY(tk_option_shape(cx, shape, -1, &result));
  TK_TRY(infer_open_size(cx, x->count, &result));
  if (!shape_holds(&result, x->count))
    return TK_FAIL(cx, "cannot reshape %s to %s", tk_quote_shape(x).text,
                   tk_quote_shape(&result).text);
  return tk_tensor_encode(cx, &result, out);
}

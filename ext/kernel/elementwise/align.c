/* The axes of an elementwise result: by NumPy's broadcasting, or by name if an operand has names.
 */
#include "operation.h"

static tk_status broadcast_operand(tk_context *cx, tk_aligned *operand, tk_tensor *result) {
  const tk_tensor *x = operand->x;
  for (int axis = 0; axis < x->rank; axis++) {
    int place = result->rank - x->rank + axis;
    operand->axis[axis] = place;
    if (result->shape[place] == 1)
      result->shape[place] = x->shape[axis];
    else if (x->shape[axis] != 1 && x->shape[axis] != result->shape[place])
      return TK_FAIL(cx, "an axis has sizes %" PRId64 " and %" PRId64, result->shape[place],
                     x->shape[axis]);
  }
  return TK_OK;
}

static tk_status broadcast_operands(tk_context *cx, tk_aligned *operands, int count,
                                    tk_tensor *result) {
  for (int i = 0; i < count; i++)
    if (operands[i].x->rank > result->rank)
      result->rank = operands[i].x->rank;
  for (int axis = 0; axis < result->rank; axis++)
    result->shape[axis] = 1;
  for (int i = 0; i < count; i++) {
    if (broadcast_operand(cx, &operands[i], result) == TK_OK)
      continue;
    bool third = i == 2;
    return TK_AT(cx, TK_INVALID, "cannot broadcast shapes %s%s%s and %s",
                 tk_quote_shape(operands[0].x).text, third ? ", " : "",
                 third ? tk_quote_shape(operands[1].x).text : "",
                 tk_quote_shape(operands[i].x).text);
  }
  return TK_OK;
}

static tk_status join_named_axes(tk_context *cx, tk_aligned *operand, tk_tensor *result) {
  const tk_tensor *x = operand->x;
  for (int axis = 0; axis < x->rank; axis++) {
    int place = tk_find_axis(result, x->axes[axis].name);
    if (place >= 0) {
      TK_TRY(tk_check_axes_agree(cx, result, place, x, axis));
    } else if (result->rank == TK_MAX_RANK) {
      return TK_FAIL(cx, "axis %s would take the result past rank %d",
                     tk_quote_text(x->axes[axis].name).text, TK_MAX_RANK);
    } else {
      place = result->rank++;
      result->shape[place] = x->shape[axis];
      result->axes[place] = x->axes[axis];
    }
    operand->axis[axis] = place;
  }
  return TK_OK;
}

tk_status tk_align(tk_context *cx, tk_aligned *operands, int count, tk_tensor *result) {
  const tk_tensor *named = NULL, *unnamed = NULL;
  for (int i = 0; i < count; i++) {
    if (operands[i].x->named)
      named = operands[i].x;
    else if (operands[i].x->rank > 0)
      unnamed = operands[i].x;
  }
  result->rank = 0;
  result->named = named != NULL;
  if (!named)
    return broadcast_operands(cx, operands, count, result);
  if (unnamed)
    return tk_check_named_alike(cx, named, unnamed);
  for (int i = 0; i < count; i++)
    TK_TRY(join_named_axes(cx, &operands[i], result));
  return TK_OK;
}

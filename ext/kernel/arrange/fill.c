/* Replaces the NaNs of a tensor. */
#include "moves.h"

tk_status tk_tensor_fill(tk_context *cx, const tk_tensor *x, const tk_tensor *value,
                         tk_buffer *out) {
  TK_TRY(tk_require_numeric(cx, x));
  TK_TRY(tk_require_numeric(cx, value));
  if (value->rank > 0)
    return TK_FAIL(cx, "expected a number for value, not a tensor of shape %s; see tensor_where",
                   tk_quote_shape(value).text);
  TK_TRY(tk_tensor_encode(cx, x, out));
  if (!tk_dtype_is_float(x->dtype))
    return TK_OK;
  tk_value number = tk_tensor_element(value, 0);
  /* The values are the last of a numeric tensor's bytes. */
  void *values = out->bytes + out->size - x->count * tk_dtype_size(x->dtype);
  for (size_t i = 0; i < x->count; i++) {
    if (x->dtype == TK_FLOAT32 ? isnan(((tk_f32 *)values)[i]) : isnan(((tk_f64 *)values)[i]))
      TK_TRY(tk_store_number(cx, number, x->dtype, values, i));
    TK_TRY(tk_tick(cx, 2));
  }
  return TK_OK;
}

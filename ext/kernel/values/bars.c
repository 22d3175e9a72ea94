/* A vector drawn as one line of bars. */
#include "values.h"

static tk_status bars_find_maximum(tk_context *cx, const tk_tensor *x, double *maximum) {
  *maximum = 0;
  for (size_t i = 0; i < x->count; i++) {
    tk_value element = tk_tensor_element(x, i);
    double height = tk_number_real(element);
    if (height < 0)
      return TK_FAIL(cx, "expected non-negative numbers, not %s", tk_quote(element).text);
    if (height > *maximum)
      *maximum = height;
    TK_TRY(tk_tick(cx, 4));
  }
  return TK_OK;
}

static const char *bars_choose(double height, double maximum) {
  static const char *const bars[] = {"▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
  enum { TALLEST = TK_COUNT_OF(bars) - 1 };
  if (isnan(height))
    return " ";
  if (height == maximum) /* Both may be 0 or infinite, so nothing is divided. */
    return bars[height > 0 ? TALLEST : 0];
  return bars[lround(height / maximum * TALLEST)];
}

tk_status tk_tensor_to_bars(tk_context *cx, const tk_tensor *x, tk_buffer *out) {
  double maximum;
  TK_TRY(tk_require_vector(cx, x));
  TK_TRY(tk_require_numeric(cx, x));
  TK_TRY(tk_require_dense(cx, x));
  TK_TRY(bars_find_maximum(cx, x, &maximum));
  out->size = 0;
  TK_TRY(tk_buffer_append_string(cx, out, "")); /* An empty line is a result too. */
  for (size_t i = 0; i < x->count; i++) {
    double height = tk_number_real(tk_tensor_element(x, i));
    TK_TRY(tk_buffer_append_string(cx, out, bars_choose(height, maximum)));
    TK_TRY(tk_tick(cx, 16));
  }
  return TK_OK;
}

/* Keeps numbers as integers that sort as they do. */
#include "number_list.h"

#include "segment.h"

/* Rounding keeps the order, so each quantile is still the nearest double to the true one. */
static tk_status promote_number_list(tk_context *cx, tk_number_list *numbers) {
  int64_t *values = numbers->ordinals.data;
  for (size_t i = 0, count = tk_number_list_count(numbers); i < count; i++) {
    values[i] = tk_ordinal_of((double)values[i]);
    TK_TRY(tk_tick(cx, 1));
  }
  numbers->real = true;
  return TK_OK;
}

tk_status tk_number_list_add(tk_context *cx, tk_number_list *numbers, const tk_tensor *row) {
  TK_TRY(tk_require_numeric(cx, row));
  bool real = numbers->real || tk_dtype_is_float(row->dtype);
  for (size_t start = 0; start < row->count; start += TK_SEGMENT) {
    tk_segment segment;
    size_t count;
    TK_TRY(tk_segment_read_ordinals(cx, row, start, real, &segment, &count));
    if (count > 0 && real && !numbers->real)
      TK_TRY(promote_number_list(cx, numbers));
    TK_TRY(tk_array_append(cx, &numbers->ordinals, segment.integers, count * sizeof(int64_t)));
  }
  return TK_OK;
}

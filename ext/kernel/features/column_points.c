/* What a value means as a point: see column_points.h. */
#include "column_points.h"

static tk_status find_marked_element(tk_context *cx, tk_text markers, const tk_tensor *x,
                                     bool *found) {
  for (size_t i = 0; markers.size && !*found && i < x->count; i++) {
    *found = tk_number_is_marker(markers, tk_tensor_element(x, i), x->dtype == TK_FLOAT32);
    TK_TRY(tk_tick(cx, markers.size));
  }
  return TK_OK;
}

tk_status tk_read_column_point(tk_context *cx, const tk_fit_column *column, const tk_raw_name *raw,
                               const tk_value *value, tk_point_reader *reader, tk_point *point,
                               bool *missing) {
  tk_tensor *x = &reader->input.tensor;
  *missing = tk_is_missing_text(column, value);
  if (*missing)
    return TK_OK;
  TK_TRY(tk_read_column_input(cx, raw, *value, &reader->input));
  if (x->rank == 0) {
    /* A missing number says nothing of the vectors' length. */
    tk_numbers number = {0};
    TK_TRY(tk_read_numbers(cx, column, raw, value, &number));
    *missing = number.count == 0;
    if (*missing)
      return TK_OK;
    x->rank = 1;
    x->shape[0] = 1;
  }
  TK_TRY(tk_point_reader_view(cx, reader, point));
  tk_point_measure(cx, point);
  *missing = isnan(point->squares);
  TK_TRY(find_marked_element(cx, column->markers, x, missing));
  if (*missing)
    return TK_OK;
  if (reader->length == 0)
    return TK_FAIL(cx, "expected a vector of numbers, not shape [0]");
  return point->squares <= 1e280
             ? TK_OK
             : TK_FAIL(cx, "expected finite numbers, in a vector whose norm is at most 1e140");
}

/* A vector as one line of LIBSVM text. */
#include "values.h"

tk_status tk_tensor_to_libsvm(tk_context *cx, const tk_tensor *x, tk_value label, tk_value base,
                              tk_buffer *out) {
  int64_t first = 0;
  tk_value target;
  TK_TRY(tk_require_vector(cx, x));
  TK_TRY(tk_require_numeric(cx, x));
  TK_TRY(tk_option_integer(cx, "base", base, 0, 1, &first));
  tk_status status = tk_read_data_number(cx, label, &target);
  TK_TRY(TK_AT(cx, status, "label"));
  if (target.type == TK_NULL)
    target = tk_integer(0);

  out->size = 0;
  TK_TRY(tk_buffer_append_string(cx, out, tk_format_number(target, false).text));
  for (size_t i = 0; i < x->count; i++) {
    tk_value element = tk_tensor_element(x, i);
    TK_TRY(tk_tick(cx, 64));
    if (tk_is_nan_value(element))
      continue;
    char pair[2 * TK_NUMBER_ROOM + 2] = " ";
    tk_value index = tk_integer(first + (x->sparse ? x->indices[i] : (int64_t)i));
    char *end = tk_write_number(pair + 1, index, false);
    *end++ = ':';
    end = tk_write_number(end, element, x->dtype == TK_FLOAT32);
    TK_TRY(tk_buffer_append(cx, out, pair, (size_t)(end - pair)));
  }
  return TK_OK;
}

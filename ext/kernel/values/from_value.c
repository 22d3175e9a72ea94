/* Makes a tensor from whichever of its spellings a plain value holds. */
#include "values.h"

static tk_status read_any_spelling(tk_context *cx, tk_value value, tk_dtype dtype,
                                   tk_input *input) {
  if (value.type == TK_BLOB && tk_looks_like_npy(value.text)) {
    TK_TRY(tk_tensor_from_npy(cx, value.text, &input->storage));
    return tk_tensor_decode(cx, tk_buffer_text(&input->storage), &input->tensor);
  }
  return tk_input_read_as(cx, value, dtype, input);
}

tk_status tk_tensor_from_value(tk_context *cx, tk_value value, tk_dtype dtype, tk_buffer *out) {
  tk_input input = {0};
  tk_status status = read_any_spelling(cx, value, dtype, &input);
  if (status == TK_OK)
    status = tk_cast(cx, &input.tensor, input.missing ? TK_ANY_DTYPE : dtype, out);
  tk_input_free(cx, &input);
  return status;
}

/* The one reading of a plain value as a tensor. */
#include "syntax.h"

static void view_plain_value(tk_value value, tk_input *input) {
  tk_tensor *x = &input->tensor;
  input->plain = true;
  input->missing = value.type == TK_NULL || (value.type == TK_REAL && isnan(value.real));
  /* Field by field, since clearing the shape and axes would cost more than the rest of a call. */
  x->sparse = x->named = false;
  x->rank = 0;
  x->count = 1;
  x->indices = NULL;
  x->values = &input->scalar;
  x->text = NULL;
  if (value.type == TK_STRING) {
    x->dtype = TK_TEXT;
    x->text = value.text.bytes;
    input->scalar.text_end = (uint32_t)value.text.size;
  } else if (value.type == TK_INTEGER) {
    x->dtype = TK_INT64;
    input->scalar.integer = value.integer;
  } else {
    x->dtype = TK_FLOAT64;
    input->scalar.real = input->missing ? (double)NAN : value.real;
  }
}

tk_status tk_input_read_literal(tk_context *cx, tk_value value, tk_input *input) {
  if (value.type == TK_BLOB) {
    input->plain = input->missing = false;
    return tk_tensor_decode(cx, value.text, &input->tensor);
  }
  view_plain_value(value, input);
  return TK_OK;
}

tk_status tk_input_read_as(tk_context *cx, tk_value value, tk_dtype dtype, tk_input *input) {
  if (value.type == TK_STRING &&
      (dtype == TK_TEXT ? tk_looks_like_json(value.text) : tk_looks_like_tensor(value.text))) {
    TK_TRY(tk_tensor_from_text(cx, value.text, dtype, &input->storage));
    value = tk_blob(tk_buffer_text(&input->storage));
  } else if (value.type == TK_STRING && dtype != TK_TEXT) {
    TK_TRY(tk_read_number_as(cx, value, dtype, &value));
  }
  return tk_input_read_literal(cx, value, input);
}

tk_status tk_input_read(tk_context *cx, tk_value value, tk_input *input) {
  return value.type == TK_STRING ? tk_input_read_as(cx, value, TK_ANY_DTYPE, input)
                                 : tk_input_read_literal(cx, value, input);
}

tk_status tk_input_keep_digits(tk_context *cx, tk_value value, tk_input *input) {
  bool rounded = value.type == TK_STRING && !input->missing && input->tensor.dtype == TK_FLOAT64;
  if (!rounded)
    return TK_OK;
  return tk_input_read_as(cx, tk_string(tk_text_trim_unicode(value.text)), TK_TEXT, input);
}

tk_status tk_fail_not_raw(tk_context *cx, tk_text bytes) {
  return TK_FAIL(cx, "expected raw elements, not %s%s", tk_describe_value(tk_blob(bytes)).text,
                 tk_blob_kind_of(bytes) == TK_BLOB_NPY ? "; read it with tensor" : "");
}

tk_status tk_input_read_raw(tk_context *cx, tk_value value, const tk_raw_type *type,
                            tk_input *input) {
  if (!type || value.type != TK_BLOB || tk_has_tensor_signature(value.text))
    return tk_input_read(cx, value, input);
  if (tk_blob_kind_of(value.text) != TK_BLOB_OTHER)
    return tk_fail_not_raw(cx, value.text);
  input->plain = input->missing = false;
  return tk_raw_view(cx, type, value.text, &input->storage, &input->tensor);
}

void tk_input_free(tk_context *cx, tk_input *input) {
  tk_buffer_free(cx, &input->storage);
}

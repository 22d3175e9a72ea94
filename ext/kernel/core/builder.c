/* Builds a tensor one element at a time. */
#include "core.h"

static tk_status builder_add_text(tk_context *cx, tk_builder *builder, tk_value element) {
  tk_phrase number;
  if (element.type == TK_NULL)
    return TK_FAIL(cx, "text cannot hold a missing value");
  if (element.type == TK_BLOB)
    return TK_FAIL(cx, "expected text, not %s", tk_quote(element).text);
  if (element.type != TK_STRING) {
    number = tk_format_number(element, false);
    element = tk_string(tk_text_of(number.text));
  }
  TK_TRY(tk_array_append(cx, &builder->text, element.text.bytes, element.text.size));
  ((uint32_t *)builder->values.data)[builder->form.count] = (uint32_t)builder->text.size;
  return TK_OK;
}

tk_status tk_builder_add(tk_context *cx, tk_builder *builder, const tk_i64 *coordinates,
                         tk_value element) {
  tk_tensor *form = &builder->form;
  assert(form->dtype != TK_ANY_DTYPE);
  size_t values_size = (form->count + 1) * tk_dtype_size(form->dtype);
  size_t entry_size = form->sparse ? (size_t)form->rank * sizeof(int64_t) : 0;
  assert(coordinates || entry_size == 0);
  TK_TRY(tk_check_value_size(
      cx, tk_add_sizes(values_size, builder->indices.size + builder->text.size)));
  TK_TRY(tk_array_reserve(cx, &builder->values, values_size));
  if (form->dtype == TK_TEXT) {
    TK_TRY(builder_add_text(cx, builder, element));
  } else {
    TK_TRY(tk_read_number_as(cx, element, form->dtype, &element));
    TK_TRY(tk_store_number(cx, element, form->dtype, builder->values.data, form->count));
  }
  if (coordinates && entry_size)
    TK_TRY(tk_array_append(cx, &builder->indices, coordinates, entry_size));
  builder->values.size = values_size;
  form->count++;
  return tk_tick(cx, 16);
}

tk_status tk_builder_retype(tk_context *cx, tk_builder *builder, tk_dtype dtype) {
  size_t count = builder->form.count;
  if (dtype != builder->form.dtype && count > 0) {
    tk_array values = {.holds_value = builder->values.holds_value};
    tk_status status = tk_array_resize(cx, &values, count, tk_dtype_size(dtype));
    if (status == TK_OK)
      status = tk_convert(cx, tk_builder_view(builder), 0, count, dtype, values.data);
    if (status != TK_OK) {
      tk_array_free(cx, &values);
      return status;
    }
    tk_array_free(cx, &builder->values);
    builder->values = values;
  }
  builder->form.dtype = dtype;
  return TK_OK;
}

const tk_tensor *tk_builder_view(tk_builder *builder) {
  builder->form.indices = builder->indices.data;
  builder->form.values = builder->values.data;
  builder->form.text = builder->text.data;
  return &builder->form;
}

tk_status tk_builder_finish(tk_context *cx, tk_builder *builder, tk_buffer *out) {
  return tk_tensor_encode(cx, tk_builder_view(builder), out);
}

void tk_builder_free(tk_context *cx, tk_builder *builder) {
  tk_array_free(cx, &builder->indices);
  tk_array_free(cx, &builder->values);
  tk_array_free(cx, &builder->text);
  builder->form.count = 0;
}

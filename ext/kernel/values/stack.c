/* Rows along a new first axis, in the order of their arrival. No row is dropped: a missing one that
 * comes before any other waits to learn its shape. */
#include <stdio.h>

#include "../syntax/syntax.h"
#include "values.h"

struct tk_stack {
  bool promotes;  /* No dtype was asked for. */
  bool keeps_ids; /* An integer may not be rounded. */
  bool has_nans;  /* Some row was missing. */
  int64_t rows;
  tk_row_form row;
  char axis_name[16];
  tk_input input;
  tk_builder elements;
};

tk_status tk_stack_new(tk_context *cx, tk_dtype dtype, tk_stack **stack) {
  *stack = tk_new(cx, sizeof **stack);
  if (!*stack)
    return TK_NO_MEMORY;
  (*stack)->promotes = (*stack)->keeps_ids = dtype == TK_ANY_DTYPE;
  (*stack)->elements.form.dtype = dtype;
  return TK_OK;
}

void tk_stack_keep_ids(tk_stack *stack) {
  stack->keeps_ids = true;
}

void tk_stack_free(tk_context *cx, tk_stack *stack) {
  if (!stack)
    return;
  tk_array_free(cx, &stack->row.text);
  tk_input_free(cx, &stack->input);
  tk_builder_free(cx, &stack->elements);
  tk_delete(cx, stack);
}

static bool stack_knows_its_rows(const tk_stack *stack) {
  return stack->row.form.dtype != TK_ANY_DTYPE;
}

/* Adds `count` items of `size` bytes, not cleared, to an array that is to become part of a value.
 */
static tk_status stack_extend(tk_context *cx, tk_array *array, size_t count, size_t size,
                              void **added) {
  size_t more = tk_multiply_sizes(count, size);
  TK_TRY(tk_check_value_size(cx, tk_add_sizes(array->size, more)));
  return tk_array_extend(cx, array, more, added);
}

static tk_status fail_for_rounded_id(tk_context *cx, const tk_stack *stack, tk_value id,
                                     tk_dtype dtype) {
  return TK_FAIL(cx, "%s would round the integer %s; give the dtype %s", tk_dtype_name(dtype),
                 tk_quote(id).text,
                 id.type == TK_STRING ? "text"
                 : stack->promotes    ? "int64 and replace each NULL, or float64 to round it"
                                      : "int64");
}

static tk_status check_ids_survive(tk_context *cx, const tk_stack *stack, const tk_tensor *x,
                                   tk_dtype dtype) {
  if (!stack->keeps_ids || !tk_dtype_is_float(dtype) ||
      (x->dtype != TK_INT64 && x->dtype != TK_INT32))
    return TK_OK;
  for (size_t i = 0; i < x->count; i++) {
    tk_value id = tk_tensor_element(x, i);
    double rounded = dtype == TK_FLOAT32 ? (double)(float)id.integer : (double)id.integer;
    if (tk_value_compare(id, tk_real(rounded)) != 0)
      return fail_for_rounded_id(cx, stack, id, dtype);
  }
  return tk_tick(cx, 4 * x->count);
}

/* Text becomes a float as it is read, so it is checked before. Digits past int64 are an id too. */
static tk_status check_spelled_id_survives(tk_context *cx, const tk_stack *stack, tk_text text) {
  tk_value id;
  tk_dtype dtype = stack->promotes ? TK_FLOAT64 : stack->elements.form.dtype;
  text = tk_text_trim_unicode(text);
  size_t digits = 0;
  while (digits < text.size && (tk_is_digit(text.bytes[digits]) || (!digits && *text.bytes == '-')))
    digits++;
  if (!tk_dtype_is_float(dtype) || digits < text.size || !tk_parse_number(text, &id))
    return TK_OK;
  if (id.type == TK_REAL && fabs(id.real) >= 0x1p63)
    return fail_for_rounded_id(cx, stack, tk_string(text), dtype);
  if (id.type != TK_INTEGER || stack->promotes)
    return TK_OK;
  return check_ids_survive(
      cx, stack, &(tk_tensor){.dtype = TK_INT64, .count = 1, .values = &id.integer}, dtype);
}

/* A real or a null in an array makes float64 of its integers, so their digits are read again. */
static tk_status check_listed_ids_survive(tk_context *cx, const tk_stack *stack, tk_text text,
                                          const tk_tensor *read) {
  bool has_large = false;
  for (size_t i = 0; read->dtype == TK_FLOAT64 && !read->sparse && i < read->count; i++)
    has_large |= fabs(((const tk_f64 *)read->values)[i]) >= 0x1p53;
  for (size_t start = 0, end = 0; has_large && end < text.size; start = ++end) {
    while (end < text.size && !strchr("[]{}, \t\r\n", text.bytes[end]))
      end++;
    tk_value id;
    if (tk_parse_number((tk_text){text.bytes + start, end - start}, &id) && id.type == TK_INTEGER)
      TK_TRY(check_ids_survive(cx, stack,
                               &(tk_tensor){.dtype = TK_INT64, .count = 1, .values = &id.integer},
                               TK_FLOAT64));
  }
  return TK_OK;
}

static tk_status retype_stack(tk_context *cx, tk_stack *stack, tk_dtype dtype) {
  TK_TRY(check_ids_survive(cx, stack, tk_builder_view(&stack->elements), dtype));
  return tk_builder_retype(cx, &stack->elements, dtype);
}

/* Adds the elements of `rows` missing rows. */
static tk_status stack_add_nans(tk_context *cx, tk_stack *stack, int64_t rows) {
  tk_builder *elements = &stack->elements;
  size_t count = tk_multiply_sizes(tk_size_of_count(rows), tk_shape_product(&stack->row.form));
  if (stack->row.form.sparse || count == 0)
    return TK_OK;
  tk_dtype dtype = elements->form.dtype;
  if (!tk_dtype_is_float(dtype)) {
    if (!stack->promotes || dtype == TK_TEXT)
      return TK_FAIL(cx, "%s cannot hold a missing value (NULL or NaN)", tk_dtype_name(dtype));
    dtype = TK_FLOAT64;
    TK_TRY(retype_stack(cx, stack, dtype));
  }
  stack->has_nans = true;
  void *values;
  TK_TRY(stack_extend(cx, &elements->values, count, tk_dtype_size(dtype), &values));
  elements->form.count += count;
  for (size_t i = 0; i < count; i++) {
    TK_TRY(tk_store_number(cx, tk_null(), dtype, values, i));
    TK_TRY(tk_tick(cx, 4));
  }
  return TK_OK;
}

tk_status tk_stack_expect(tk_context *cx, tk_stack *stack, const tk_tensor *row) {
  if (row->rank == TK_MAX_RANK)
    return TK_FAIL(cx, "rows of rank %d would pass the greatest rank, %d", row->rank, TK_MAX_RANK);
  TK_TRY(tk_row_form_check(cx, &stack->row, row));
  tk_tensor *form = &stack->elements.form;
  form->sparse = row->sparse;
  form->rank = row->rank + 1;
  if (stack->promotes)
    form->dtype = row->dtype;
  return stack_add_nans(cx, stack, stack->rows);
}

/* Missing rows count last, so that the order plays no part: bools that became float64 for the sake
 * of a NaN can still end as float32. */
static tk_status stack_promote(tk_context *cx, tk_stack *stack, tk_dtype dtype) {
  tk_builder *elements = &stack->elements;
  tk_dtype present = elements->form.dtype;
  if ((dtype == TK_TEXT) != (present == TK_TEXT))
    return TK_FAIL(cx, "cannot stack %s on %s", tk_dtype_name(dtype), tk_dtype_name(present));
  dtype = stack->row.form.dtype;
  if (stack->has_nans && !tk_dtype_is_float(dtype))
    dtype = TK_FLOAT64;
  return dtype == present ? TK_OK : retype_stack(cx, stack, dtype);
}

static tk_status stack_add_indices(tk_context *cx, tk_stack *stack, const tk_tensor *row) {
  size_t rank = (size_t)row->rank;
  void *added;
  TK_TRY(
      stack_extend(cx, &stack->elements.indices, row->count * (rank + 1), sizeof(int64_t), &added));
  int64_t *to = added;
  for (size_t i = 0; i < row->count; i++) {
    *to++ = stack->rows;
    for (size_t axis = 0; axis < rank; axis++)
      *to++ = row->indices[i * rank + axis];
  }
  return tk_tick(cx, row->count);
}

static tk_status stack_add_numbers(tk_context *cx, tk_stack *stack, const tk_tensor *row) {
  tk_builder *elements = &stack->elements;
  tk_dtype dtype = elements->form.dtype;
  void *values;
  if (row->count == 0)
    return TK_OK;
  TK_TRY(check_ids_survive(cx, stack, row, dtype));
  if (row->sparse)
    TK_TRY(stack_add_indices(cx, stack, row));
  TK_TRY(stack_extend(cx, &elements->values, row->count, tk_dtype_size(dtype), &values));
  elements->form.count += row->count;
  return tk_convert(cx, row, 0, row->count, dtype, values);
}

static tk_status stack_add_text(tk_context *cx, tk_stack *stack, const tk_tensor *row) {
  int64_t coordinates[TK_MAX_RANK + 1] = {stack->rows};
  for (size_t i = 0; i < row->count; i++) {
    if (row->sparse)
      tk_tensor_coordinates(row, i, coordinates + 1);
    tk_value element = tk_tensor_element(row, i);
    tk_phrase number;
    if (row->dtype == TK_FLOAT32) { /* the builder would write a double's digits */
      number = tk_format_number(element, true);
      element = tk_string(tk_text_of(number.text));
    }
    TK_TRY(tk_builder_add(cx, &stack->elements, coordinates, element));
  }
  return TK_OK;
}

static tk_status stack_add_row(tk_context *cx, tk_stack *stack, const tk_tensor *row) {
  TK_TRY(stack_knows_its_rows(stack) ? tk_row_form_check(cx, &stack->row, row)
                                     : tk_stack_expect(cx, stack, row));
  if (stack->promotes)
    TK_TRY(stack_promote(cx, stack, row->dtype));
  if (stack->elements.form.dtype == TK_TEXT)
    return stack_add_text(cx, stack, row);
  return stack_add_numbers(cx, stack, row);
}

tk_status tk_stack_add_tensor(tk_context *cx, tk_stack *stack, const tk_tensor *row) {
  if (row)
    TK_TRY(stack_add_row(cx, stack, row));
  else if (stack_knows_its_rows(stack))
    TK_TRY(stack_add_nans(cx, stack, 1));
  stack->rows++;
  return TK_OK;
}

tk_status tk_stack_add(tk_context *cx, tk_stack *stack, tk_value row) {
  tk_input *input = &stack->input;
  tk_dtype dtype = stack->promotes ? TK_ANY_DTYPE : stack->elements.form.dtype;
  if (stack->keeps_ids && row.type == TK_STRING)
    TK_TRY(check_spelled_id_survives(cx, stack, row.text));
  tk_status status = dtype == TK_TEXT ? tk_input_read_literal(cx, row, input)
                                      : tk_input_read_as(cx, row, dtype, input);
  tk_value number;
  if (status != TK_OK && row.type == TK_STRING && !tk_looks_like_tensor(row.text) &&
      !tk_parse_data_number(row.text, &number))
    return TK_FAIL(cx, "%s; to keep text, give the dtype 'text'", cx->message);
  TK_TRY(status);
  if (stack->promotes && row.type == TK_STRING && !input->missing && input->tensor.rank > 0)
    TK_TRY(check_listed_ids_survive(cx, stack, row.text, &input->tensor));
  return tk_stack_add_tensor(cx, stack, input->missing ? NULL : &input->tensor);
}

tk_status tk_stack_take(tk_context *cx, tk_stack *stack, tk_buffer *out) {
  if (!stack_knows_its_rows(stack))
    TK_TRY(tk_stack_expect(cx, stack, &(tk_tensor){.dtype = TK_FLOAT64}));
  const tk_tensor *row = &stack->row.form;
  tk_tensor *form = &stack->elements.form;
  form->shape[0] = stack->rows;
  memcpy(form->shape + 1, row->shape, (size_t)row->rank * sizeof row->shape[0]);
  form->named = row->named;
  if (row->named) {
    memcpy(stack->axis_name, "row", sizeof "row");
    for (int suffix = 2; tk_find_axis(row, tk_text_of(stack->axis_name)) >= 0; suffix++)
      snprintf(stack->axis_name, sizeof stack->axis_name, "row%d", suffix);
    form->axes[0] = (tk_axis){.name = tk_text_of(stack->axis_name)};
    memcpy(form->axes + 1, row->axes, (size_t)row->rank * sizeof row->axes[0]);
  }
  TK_TRY(tk_builder_finish(cx, &stack->elements, out));
  tk_builder_clear(&stack->elements);
  stack->rows = 0;
  return TK_OK;
}

/* What a value means as numbers: see number_reader.h. */
#include "number_reader.h"

#include "../syntax/syntax.h"

tk_status tk_option_raw_name(tk_context *cx, tk_value value, tk_raw_name *raw) {
  const tk_raw_type *type = NULL;
  TK_TRY(tk_option_raw_type(cx, "raw", value, &type));
  const char *name = type ? tk_raw_type_name(type) : "";
  assert(strlen(name) < sizeof raw->name);
  *raw = (tk_raw_name){0};
  memcpy(raw->name, name, strlen(name));
  return TK_OK;
}

tk_status tk_read_column_input(tk_context *cx, const tk_raw_name *raw, tk_value value,
                               tk_input *input) {
  const tk_raw_type *type = NULL;
  if (raw->name[0] && !raw->name[sizeof raw->name - 1])
    type = tk_raw_type_named(tk_text_of(raw->name));
  if (raw->name[0] && !type)
    return TK_FAIL(cx, "the fit is damaged: bad raw type");
  return tk_input_read_raw(cx, value, type, input);
}

/* A marker of version 1 may itself have Unicode white space around it. */
static bool text_is_marker(tk_text markers, tk_text text) {
  tk_text trimmed = tk_text_trim_unicode(text);
  return tk_is_marker(markers, trimmed) ||
         (trimmed.size != text.size && tk_is_marker(markers, tk_text_trim(text)));
}

bool tk_is_missing_text(const tk_fit_column *column, const tk_value *value) {
  if (value->type != TK_STRING)
    return value->type == TK_NULL;
  tk_text text = tk_text_trim_unicode(value->text);
  return tk_data_is_missing(*value) || tk_is_marker(column->markers, text) ||
         (!column->rules->reads_plain_values && tk_is_missing_word(text));
}

TK_INLINE bool is_missing_number(tk_text markers, const tk_value *number, bool single) {
  return number->type == TK_NULL || (number->type == TK_REAL && isnan(number->real)) ||
         (markers.size && tk_number_is_marker(markers, *number, single));
}

static bool label_is_missing(const tk_fit_column *column, const tk_value *label) {
  tk_phrase digits;
  if (tk_is_nan_value(*label) || tk_data_is_missing(*label))
    return true;
  if (label->type != TK_STRING && !column->markers.size)
    return false;
  tk_text text = tk_category_text(label, &digits);
  return tk_is_marker(column->markers, text) ||
         (!column->rules->reads_plain_values && tk_is_missing_class(text));
}

/* A marker also covers the other spellings of its class. */
static tk_status drop_marked_class(tk_context *cx, const tk_fit_column *column, tk_value *label) {
  tk_category_room room = {0};
  tk_text key = tk_text_trim_unicode(label->text);
  tk_status status = tk_category_key(cx, &key, column->case_rule, &room);
  if (status == TK_OK && tk_is_marker(column->markers, key))
    *label = tk_null();
  tk_category_room_free(cx, &room);
  return status;
}

/* A label may be a class, so it is read as a number only if it has a way of writing. */
tk_status tk_read_label(tk_context *cx, const tk_fit_column *column, tk_value *label) {
  const tk_writing *writing = column->writing;
  if (label->type == TK_BLOB && tk_blob_kind_of(label->text) == TK_BLOB_SKETCH)
    return TK_FAIL(cx, "column %s: expected a label, not a sketch",
                   tk_quote_text(column->name).text);
  if (label->type == TK_BLOB)
    return TK_OK;
  if (label_is_missing(column, label))
    *label = tk_null();
  if (label->type == TK_STRING && column->markers.size && !column->rules->compares_bytes)
    TK_TRY(drop_marked_class(cx, column, label));
  if (label->type != TK_STRING || !(writing->decimal || writing->forgives))
    return TK_OK;
  tk_value number;
  tk_status status = tk_read_written(cx, writing, *label, &number);
  TK_TRY(TK_IN_COLUMN(cx, status, column->name));
  *label = is_missing_number(column->markers, &number, false) ? tk_null() : number;
  return TK_OK;
}

/* Member by member: copying a whole value that was just written in parts stalls the processor. */
TK_INLINE tk_status set_one_number(tk_text markers, const tk_value *number, bool single,
                                   tk_numbers *numbers) {
  bool missing = is_missing_number(markers, number, single);
  numbers->number.type = missing ? TK_NULL : number->type;
  numbers->number.integer = missing ? 0 : number->integer; /* the bits of either kind */
  numbers->count = !missing;
  numbers->real[0] = missing ? NAN : tk_number_real(*number);
  numbers->reals = numbers->real;
  return TK_OK;
}

static tk_status read_tensor_numbers(tk_context *cx, tk_text markers, const tk_tensor *x,
                                     tk_numbers *numbers) {
  TK_TRY(tk_require_numeric(cx, x));
  TK_TRY(tk_require_dense(cx, x));
  if (x->rank > 1 || x->count == 0)
    return TK_FAIL(cx, "expected a number or a vector of numbers, not shape %s",
                   tk_quote_shape(x).text);
  bool single = x->dtype == TK_FLOAT32;
  tk_value element = tk_tensor_element(x, 0);
  set_one_number(markers, &element, single, numbers);
  if (x->rank == 0)
    return TK_OK;
  TK_TRY(tk_array_grow(cx, &numbers->vector, tk_multiply_sizes(x->count, sizeof(double))));
  numbers->count = x->count;
  numbers->reals = numbers->vector.data;
  TK_TRY(tk_convert(cx, x, 0, x->count, TK_FLOAT64, numbers->reals));
  for (size_t i = 0; markers.size && i < x->count; i++) {
    element = tk_tensor_element(x, i);
    if (is_missing_number(markers, &element, single))
      numbers->reals[i] = NAN;
    TK_TRY(tk_tick(cx, markers.size));
  }
  return TK_OK;
}

static tk_status read_vector_numbers(tk_context *cx, const tk_fit_column *column,
                                     const tk_raw_name *raw, const tk_value *value,
                                     tk_numbers *numbers) {
  tk_input input;
  input.storage = (tk_buffer){0};
  tk_status status = tk_read_column_input(cx, raw, *value, &input);
  if (status == TK_OK)
    status = read_tensor_numbers(cx, column->markers, &input.tensor, numbers);
  tk_input_free(cx, &input);
  if (status == TK_INVALID && column->writing->forgives)
    return set_one_number(column->markers, &(tk_value){.type = TK_NULL}, false, numbers);
  return status;
}

tk_status tk_read_numbers(tk_context *cx, const tk_fit_column *column, const tk_raw_name *raw,
                          const tk_value *value, tk_numbers *numbers) {
  tk_text markers = column->markers;
  if (value->type != TK_STRING && value->type != TK_BLOB)
    return set_one_number(markers, value, false, numbers);
  if (value->type == TK_STRING) {
    tk_value number = tk_null();
    if ((markers.size && text_is_marker(markers, value->text)) ||
        (column->writing->decimal != TK_DECIMAL_COMMA && tk_parse_number(value->text, &number)))
      return set_one_number(markers, &number, false, numbers);
    if (!column->rules->reads_plain_values && !tk_looks_like_tensor(value->text)) {
      TK_TRY(tk_read_written(cx, column->writing, *value, &number));
      return set_one_number(markers, &number, false, numbers);
    }
  }
  return read_vector_numbers(cx, column, raw, value, numbers);
}

tk_status tk_check_numbers_width(tk_context *cx, const tk_numbers *numbers, size_t width) {
  if (numbers->count == width)
    return TK_OK;
  return TK_FAIL(cx, "expected shape [%zu], not [%zu]", width, numbers->count);
}

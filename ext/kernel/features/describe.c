/* A stored fit as JSON: the name of each position, and what each column has learned. */
#include "vector_labels.h"

tk_status tk_describe_separator(tk_context *cx, tk_buffer *out) {
  TK_TRY(tk_tick(cx, 64));
  return out->bytes[out->size - 1] == '[' ? TK_OK : tk_buffer_append(cx, out, ",", 1);
}

tk_status tk_describe_item(tk_context *cx, tk_buffer *out, tk_value item) {
  TK_TRY(tk_describe_separator(cx, out));
  return tk_json_append_value(cx, out, item);
}

/* A key that is not the first of its object. */
static tk_status append_member_key(tk_context *cx, tk_buffer *out, const char *key) {
  TK_TRY(tk_buffer_append_string(cx, out, ",\""));
  TK_TRY(tk_buffer_append_string(cx, out, key));
  return tk_buffer_append_string(cx, out, "\":");
}

tk_status tk_describe_member(tk_context *cx, tk_buffer *out, const char *key, tk_value value) {
  TK_TRY(append_member_key(cx, out, key));
  return tk_json_append_value(cx, out, value);
}

tk_status tk_describe_array(tk_context *cx, tk_buffer *out, const char *key) {
  TK_TRY(append_member_key(cx, out, key));
  return tk_buffer_append_string(cx, out, "[");
}

static tk_value stored_number_at(tk_stored_numbers numbers, size_t position) {
  const void *at = (const char *)numbers.first + position * numbers.stride;
  return numbers.type == TK_REAL ? tk_real(*(const tk_f64 *)at) : tk_integer(*(const tk_i64 *)at);
}

tk_status tk_describe_numbers(tk_context *cx, tk_buffer *out, const char *key,
                              tk_stored_numbers numbers) {
  if (numbers.is_bare)
    return tk_describe_member(cx, out, key, stored_number_at(numbers, 0));
  TK_TRY(tk_describe_array(cx, out, key));
  for (size_t i = 0; i < numbers.count; i++)
    TK_TRY(tk_describe_item(cx, out, stored_number_at(numbers, i)));
  return tk_buffer_append_string(cx, out, "]");
}

tk_status tk_describe_matrix(tk_context *cx, tk_buffer *out, const char *key, const tk_f64 *values,
                             size_t rows, size_t columns) {
  tk_tensor matrix = {.dtype = TK_FLOAT64,
                      .rank = 2,
                      .shape = {(int64_t)rows, (int64_t)columns},
                      .count = rows * columns,
                      .values = values};
  TK_TRY(append_member_key(cx, out, key));
  return tk_json_append_tensor(cx, out, &matrix);
}

tk_status tk_name_by_number(tk_context *cx, size_t position, tk_buffer *name) {
  TK_TRY(tk_buffer_append_string(cx, name, "#"));
  return tk_json_append_value(cx, name, tk_integer((int64_t)position));
}

tk_status tk_name_feature(tk_context *cx, const tk_fit_column *column, size_t position,
                          tk_buffer *name) {
  name->size = 0;
  TK_TRY(tk_buffer_append(cx, name, column->name.bytes, column->name.size));
  return column->kind->name_position ? column->kind->name_position(cx, column, position, name)
                                     : TK_OK;
}

/* The bytes of the items "name#0" and so on, which a small fit can have billions of. */
static size_t numbered_names_size(size_t name_size, size_t count) {
  size_t size = tk_multiply_sizes(count, name_size + strlen("\"#0\","));
  for (uint64_t power = 10; power < count; power *= 10)
    size = tk_add_sizes(size, count - (size_t)power);
  return size;
}

static tk_status append_column_names(tk_context *cx, tk_buffer *out, const tk_fit_column *column,
                                     tk_buffer *name) {
  size_t buckets = column->kind->sparse ? column->record->buckets : 0;
  TK_TRY(tk_check_value_size(
      cx, tk_add_sizes(out->size, numbered_names_size(column->name.size, buckets))));
  for (size_t position = 0; position < column->record->width; position++) {
    TK_TRY(tk_name_feature(cx, column, position, name));
    TK_TRY(tk_describe_item(cx, out, tk_string(tk_buffer_text(name))));
  }
  return TK_OK;
}

static tk_status append_feature_names(tk_context *cx, tk_buffer *out, tk_fit fit, tk_buffer *name) {
  TK_TRY(tk_buffer_append_string(cx, out, "["));
  for (size_t i = 0; i < fit.header->columns; i++) {
    tk_fit_column column;
    TK_TRY(tk_fit_open_column(cx, fit, i, &column));
    TK_TRY(append_column_names(cx, out, &column, name));
  }
  return tk_buffer_append_string(cx, out, "]");
}

tk_status tk_json_append_feature_names(tk_context *cx, tk_buffer *out, tk_text fit) {
  tk_fit opened;
  TK_TRY(tk_fit_open(cx, fit, &opened));
  tk_buffer name = {0};
  tk_status status = append_feature_names(cx, out, opened, &name);
  tk_buffer_free(cx, &name);
  return status;
}

tk_status tk_describe_writing(tk_context *cx, tk_buffer *out, const tk_writing *writing) {
  if (writing->decimal)
    TK_TRY(tk_describe_member(cx, out, "decimal",
                              tk_string(tk_text_of(tk_decimal_name(writing->decimal)))));
  if (writing->unit_size)
    TK_TRY(tk_describe_member(cx, out, "unit", tk_string(tk_writing_unit(writing))));
  if (writing->pivot)
    TK_TRY(tk_describe_member(cx, out, "pivot", tk_integer(writing->pivot)));
  return writing->forgives
             ? tk_describe_member(cx, out, "invalid", tk_string(tk_text_of("missing")))
             : TK_OK;
}

static tk_status append_markers(tk_context *cx, tk_buffer *out, tk_text markers) {
  if (!markers.size)
    return TK_OK;
  TK_TRY(tk_describe_array(cx, out, "markers"));
  while (markers.size)
    TK_TRY(tk_describe_item(cx, out, tk_string(tk_take_marker(&markers))));
  return tk_buffer_append_string(cx, out, "]");
}

static tk_status append_column(tk_context *cx, tk_buffer *out, const tk_fit_column *column,
                               uint64_t rows) {
  const tk_column_record *record = column->record;
  if (rows > INT64_MAX || record->count > rows)
    return TK_FAIL_DAMAGED_FIT(cx, "counts");
  TK_TRY(tk_describe_separator(cx, out));
  TK_TRY(tk_buffer_append_string(cx, out, "{\"name\":"));
  TK_TRY(tk_json_append_value(cx, out, tk_string(column->name)));
  TK_TRY(tk_describe_member(cx, out, "kind", tk_string(tk_text_of(column->kind->name))));
  TK_TRY(tk_describe_member(cx, out, "offset", tk_integer(record->offset)));
  TK_TRY(tk_describe_member(cx, out, "width", tk_integer(record->width)));
  if (column->kind->role != TK_ROLE_IGNORED) {
    TK_TRY(tk_describe_member(cx, out, "count", tk_integer((int64_t)record->count)));
    TK_TRY(tk_describe_member(cx, out, "missing", tk_integer((int64_t)(rows - record->count))));
  }
  TK_TRY(append_markers(cx, out, column->markers));
  TK_TRY(tk_describe_writing(cx, out, column->writing));
  if (column->case_rule)
    TK_TRY(tk_describe_member(cx, out, "nocase",
                              column->case_rule == TK_FOLD_LOOSELY ? tk_string(tk_text_of("loose"))
                                                                   : tk_integer(1)));
  TK_TRY(tk_describe_vector_labels(cx, column, out));
  if (column->kind->describe)
    TK_TRY(column->kind->describe(cx, column, out));
  return tk_buffer_append_string(cx, out, "}");
}

tk_status tk_json_append_fit(tk_context *cx, tk_buffer *out, tk_text fit) {
  tk_fit opened;
  TK_TRY(tk_fit_open(cx, fit, &opened));
  const tk_fit_header *header = opened.header;
  TK_TRY(tk_buffer_append_string(cx, out, "{\"version\":"));
  TK_TRY(tk_json_append_value(cx, out, tk_integer(header->version)));
  TK_TRY(tk_describe_member(cx, out, "rows", tk_integer((int64_t)header->rows)));
  TK_TRY(tk_describe_member(cx, out, "width", tk_integer(header->width)));
  TK_TRY(tk_describe_member(cx, out, "layout",
                            tk_string(tk_text_of(header->sparse ? "sparse" : "dense"))));
  TK_TRY(tk_describe_array(cx, out, "columns"));
  for (size_t i = 0; i < header->columns; i++) {
    tk_fit_column column;
    TK_TRY(tk_fit_open_column(cx, opened, i, &column));
    TK_TRY(append_column(cx, out, &column, header->rows));
  }
  return tk_buffer_append_string(cx, out, "]}");
}

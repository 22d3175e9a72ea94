/* A stored fit as JSON: the name of each position, and what each column has learned. */
#include "cells.h"
#include "open.h"

/* Before an item: a comma, unless it is the first of its array. */
static tk_status separate_item(tk_context *cx, tk_buffer *out) {
  TK_TRY(tk_tick(cx, 64));
  return out->bytes[out->size - 1] == '[' ? TK_OK : tk_buffer_append(cx, out, ",", 1);
}

static tk_status append_item(tk_context *cx, tk_buffer *out, tk_value item) {
  TK_TRY(separate_item(cx, out));
  return tk_json_append_value(cx, out, item);
}

/* Appends the column's name, then `mark` and `detail`, as one string. */
static tk_status append_feature_name(tk_context *cx, tk_buffer *out, const tk_fit_column *column,
                                     const char *mark, tk_text detail, tk_buffer *name) {
  name->size = 0;
  TK_TRY(tk_buffer_append(cx, name, column->name.bytes, column->name.size));
  TK_TRY(tk_buffer_append_string(cx, name, mark));
  TK_TRY(tk_buffer_append(cx, name, detail.bytes, detail.size));
  return append_item(cx, out, tk_string(tk_buffer_text(name)));
}

/* The bytes of the items "name#0" and so on, which a small fit can have billions of. */
static size_t numbered_names_size(size_t name_size, size_t count) {
  size_t size = tk_multiply_sizes(count, name_size + strlen("\"#0\","));
  for (size_t power = 10; power < count; power *= 10)
    size = tk_add_sizes(size, count - power);
  return size;
}

static tk_status append_column_names(tk_context *cx, tk_buffer *out, const tk_fit_column *column,
                                     tk_buffer *name) {
  const tk_column_record *record = column->record;
  if (record->width == 1 && !tk_kind_is_sparse(column->kind))
    return append_item(cx, out, tk_string(column->name));
  size_t words = tk_kind_has_words(column->kind) ? record->entries : 0;
  size_t numbered = record->width - words;
  TK_TRY(tk_check_value_size(
      cx, tk_add_sizes(out->size, numbered_names_size(column->name.size, numbered))));
  for (size_t id = 0; id < words; id++) {
    tk_text word;
    TK_TRY(tk_column_word(cx, column, id, &word));
    TK_TRY(append_feature_name(cx, out, column, "=", word, name));
  }
  for (size_t i = 0; i < numbered; i++) {
    tk_phrase digits;
    tk_value number = tk_integer((int64_t)i);
    TK_TRY(append_feature_name(cx, out, column, "#", tk_plain_text(&number, false, &digits), name));
  }
  return TK_OK;
}

static tk_status append_feature_names(tk_context *cx, tk_buffer *out, const tk_fit_header *fit,
                                      tk_buffer *name) {
  TK_TRY(tk_buffer_append_string(cx, out, "["));
  for (size_t i = 0; i < fit->columns; i++) {
    tk_fit_column column;
    TK_TRY(tk_fit_open_column(cx, fit, i, &column));
    TK_TRY(append_column_names(cx, out, &column, name));
  }
  return tk_buffer_append_string(cx, out, "]");
}

tk_status tk_json_append_feature_names(tk_context *cx, tk_buffer *out, tk_text fit) {
  const tk_fit_header *header;
  TK_TRY(tk_fit_open(cx, fit, &header));
  tk_buffer name = {0};
  tk_status status = append_feature_names(cx, out, header, &name);
  tk_buffer_free(cx, &name);
  return status;
}

/* A key that is not the first of its object. */
static tk_status append_member_key(tk_context *cx, tk_buffer *out, const char *key) {
  TK_TRY(tk_buffer_append_string(cx, out, ",\""));
  TK_TRY(tk_buffer_append_string(cx, out, key));
  return tk_buffer_append_string(cx, out, "\":");
}

static tk_status append_member(tk_context *cx, tk_buffer *out, const char *key, tk_value value) {
  TK_TRY(append_member_key(cx, out, key));
  return tk_json_append_value(cx, out, value);
}

static tk_status open_array_member(tk_context *cx, tk_buffer *out, const char *key) {
  TK_TRY(append_member_key(cx, out, key));
  return tk_buffer_append_string(cx, out, "[");
}

/* The 8-byte field at `offset` of each entry: an array, but for a column of single numbers. */
static tk_status append_statistic(tk_context *cx, tk_buffer *out, const tk_fit_column *column,
                                  const char *key, size_t offset, tk_type type) {
  bool single = tk_kind_is_positional(column->kind) && column->record->entries == 1;
  if (!single)
    TK_TRY(open_array_member(cx, out, key));
  for (size_t i = 0; i < column->record->entries; i++) {
    const char *field = (const char *)column->entries + i * tk_entry_size(column->kind) + offset;
    tk_value value =
        type == TK_REAL ? tk_real(*(const tk_f64 *)field) : tk_integer(*(const tk_i64 *)field);
    if (single)
      return append_member(cx, out, key, value);
    TK_TRY(append_item(cx, out, value));
  }
  return tk_buffer_append_string(cx, out, "]");
}

static tk_status append_scale(tk_context *cx, tk_buffer *out, const tk_fit_column *column,
                              const char *origin, const char *extent) {
  TK_TRY(append_statistic(cx, out, column, origin, offsetof(tk_scale_entry, origin), TK_REAL));
  return append_statistic(cx, out, column, extent, offsetof(tk_scale_entry, extent), TK_REAL);
}

static tk_status append_vocabulary(tk_context *cx, tk_buffer *out, const tk_fit_column *column) {
  TK_TRY(append_member(cx, out, "size", tk_integer(column->record->entries)));
  TK_TRY(open_array_member(cx, out, "vocabulary"));
  for (size_t id = 0; id < column->record->entries; id++) {
    tk_text word;
    TK_TRY(tk_column_word(cx, column, id, &word));
    TK_TRY(append_item(cx, out, tk_string(word)));
  }
  TK_TRY(tk_buffer_append_string(cx, out, "]"));
  return append_statistic(cx, out, column, "counts", 0, TK_INTEGER);
}

static tk_status append_statistics(tk_context *cx, tk_buffer *out, const tk_fit_column *column) {
  const tk_column_record *record = column->record;
  if (tk_kind_is_positional(column->kind) && record->entries > 1)
    TK_TRY(append_statistic(cx, out, column, "counts", 0, TK_INTEGER));
  switch (column->kind) {
  case TK_KIND_ZSCORE:
    return append_scale(cx, out, column, "mean", "deviation");
  case TK_KIND_SCALE01:
    return append_scale(cx, out, column, "min", "max");
  case TK_KIND_BUCKETS:
    return append_statistic(cx, out, column, "boundaries", 0,
                            record->variant ? TK_INTEGER : TK_REAL);
  case TK_KIND_VOCAB:
  case TK_KIND_ONEHOT:
    TK_TRY(append_member(cx, out, "oov_buckets", tk_integer(record->buckets)));
    return append_vocabulary(cx, out, column);
  case TK_KIND_TFIDF:
    TK_TRY(
        append_member(cx, out, "norm", tk_string(tk_text_of(record->variant ? "l2" : "length"))));
    TK_TRY(append_vocabulary(cx, out, column));
    TK_TRY(append_statistic(cx, out, column, "documents", offsetof(tk_term_entry, documents),
                            TK_INTEGER));
    return append_statistic(cx, out, column, "idf", offsetof(tk_term_entry, idf), TK_REAL);
  default:
    return TK_OK;
  }
}

static tk_status append_markers(tk_context *cx, tk_buffer *out, tk_text markers) {
  if (!markers.size)
    return TK_OK;
  TK_TRY(open_array_member(cx, out, "markers"));
  while (markers.size)
    TK_TRY(append_item(cx, out, tk_string(tk_take_marker(&markers))));
  return tk_buffer_append_string(cx, out, "]");
}

static tk_status append_column(tk_context *cx, tk_buffer *out, const tk_fit_column *column,
                               uint64_t rows) {
  const tk_column_record *record = column->record;
  if (rows > INT64_MAX || record->count > rows)
    return TK_FAIL_DAMAGED_FIT(cx, "counts");
  TK_TRY(separate_item(cx, out));
  TK_TRY(tk_buffer_append_string(cx, out, "{\"name\":"));
  TK_TRY(tk_json_append_value(cx, out, tk_string(column->name)));
  TK_TRY(append_member(cx, out, "kind", tk_string(tk_text_of(tk_kind_names()[column->kind]))));
  TK_TRY(append_member(cx, out, "offset", tk_integer(record->offset)));
  TK_TRY(append_member(cx, out, "width", tk_integer(record->width)));
  TK_TRY(append_member(cx, out, "count", tk_integer((int64_t)record->count)));
  TK_TRY(append_member(cx, out, "missing", tk_integer((int64_t)(rows - record->count))));
  TK_TRY(append_markers(cx, out, column->markers));
  TK_TRY(append_statistics(cx, out, column));
  return tk_buffer_append_string(cx, out, "}");
}

tk_status tk_json_append_fit(tk_context *cx, tk_buffer *out, tk_text fit) {
  const tk_fit_header *header;
  TK_TRY(tk_fit_open(cx, fit, &header));
  TK_TRY(tk_buffer_append_string(cx, out, "{\"version\":"));
  TK_TRY(tk_json_append_value(cx, out, tk_integer(header->version)));
  TK_TRY(append_member(cx, out, "rows", tk_integer((int64_t)header->rows)));
  TK_TRY(append_member(cx, out, "width", tk_integer(header->width)));
  TK_TRY(
      append_member(cx, out, "layout", tk_string(tk_text_of(header->sparse ? "sparse" : "dense"))));
  TK_TRY(open_array_member(cx, out, "columns"));
  for (size_t i = 0; i < header->columns; i++) {
    tk_fit_column column;
    TK_TRY(tk_fit_open_column(cx, header, i, &column));
    TK_TRY(append_column(cx, out, &column, header->rows));
  }
  return tk_buffer_append_string(cx, out, "]}");
}

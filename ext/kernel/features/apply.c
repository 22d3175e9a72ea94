/* Applies a stored fit to a row. The work follows the row, never the size of a vocabulary. */
#include "cells.h"
#include "open.h"

/* Every id up to this one is exact in a float32. */
enum { APPLY_MAX_FLOAT32_ID = 1 << 24 };

typedef struct row_feature {
  int64_t position; /* within the column until it is placed */
  double value;
} row_feature;

typedef struct row_encoder {
  const tk_tokenizer *tokenizer;
  tk_fit_column column; /* the present one */
  tk_array features;    /* in order of position */
  tk_numbers numbers;
  size_t categories; /* in the present value, known or not */
  bool present;
} row_encoder;

static size_t feature_count(const row_encoder *encoder) {
  return encoder->features.size / sizeof(row_feature);
}

static row_feature *feature_at(const row_encoder *encoder, size_t position) {
  return (row_feature *)encoder->features.data + position;
}

TK_INLINE tk_status add_feature(tk_context *cx, row_encoder *encoder, int64_t position,
                                double value) {
  tk_array *features = &encoder->features;
  if (features->size + sizeof(row_feature) > features->capacity)
    TK_TRY(tk_array_reserve(cx, features, features->size + 32 * sizeof(row_feature)));
  *feature_at(encoder, feature_count(encoder)) = (row_feature){position, value};
  features->size += sizeof(row_feature);
  return TK_OK;
}

/* (x - origin) / (end - start), or x - origin if they are equal. */
static double rescale(double x, double origin, double start, double end) {
  if (start == end)
    return x - origin;
  if (isinf(x - origin) || isinf(end - start))
    return (x / 2 - origin / 2) / (end / 2 - start / 2);
  return (x - origin) / (end - start);
}

static tk_status scale_number(tk_context *cx, const tk_fit_column *column, size_t position,
                              double *x) {
  const tk_scale_entry *entry = (const tk_scale_entry *)column->entries + position;
  double start = column->kind == TK_KIND_ZSCORE ? 0 : entry->origin;
  if (!isfinite(entry->origin) || !isfinite(entry->extent) || entry->extent < start)
    return TK_FAIL_DAMAGED_FIT(cx, "statistics");
  *x = rescale(*x, entry->origin, start, entry->extent);
  return TK_OK;
}

static tk_status encode_positions(tk_context *cx, row_encoder *encoder) {
  const tk_fit_column *column = &encoder->column;
  for (uint32_t i = 0; i < column->record->width; i++) {
    double x = encoder->present ? encoder->numbers.reals[i] : NAN;
    if (column->kind != TK_KIND_NUMBER)
      TK_TRY(scale_number(cx, column, i, &x));
    TK_TRY(add_feature(cx, encoder, i, x));
    TK_TRY(tk_tick(cx, 4));
  }
  return TK_OK;
}

static tk_status encode_bucket(tk_context *cx, row_encoder *encoder) {
  tk_value number = encoder->numbers.number;
  if (number.type == TK_NULL)
    return add_feature(cx, encoder, 0, NAN);
  size_t low = 0;
  size_t high = encoder->column.record->entries;
  while (low < high) {
    size_t middle = (low + high) / 2;
    tk_value boundary = tk_column_boundary(&encoder->column, middle);
    if (boundary.type == TK_REAL && isnan(boundary.real))
      return TK_FAIL_DAMAGED_FIT(cx, "boundaries");
    if (tk_value_compare(boundary, number) <= 0)
      low = middle + 1;
    else
      high = middle;
  }
  return add_feature(cx, encoder, 0, (double)low);
}

static tk_status encode_numbers(tk_context *cx, row_encoder *encoder, const tk_value *value) {
  const tk_fit_column *column = &encoder->column;
  TK_TRY(tk_read_numbers(cx, column->markers, value, &encoder->numbers));
  encoder->present = encoder->numbers.count > 0;
  if (encoder->present)
    TK_TRY(tk_check_numbers_width(cx, &encoder->numbers, column->record->width));
  return column->kind == TK_KIND_BUCKETS ? encode_bucket(cx, encoder)
                                         : encode_positions(cx, encoder);
}

/* Its id, else its bucket after the ids, else -1. */
TK_INLINE tk_status category_id(tk_context *cx, const tk_fit_column *column, tk_text category,
                                int64_t *id) {
  const tk_column_record *record = column->record;
  *id = -1;
  if (record->entries)
    TK_TRY(tk_column_find_word(cx, column, category, id));
  if (*id < 0 && record->buckets)
    *id = (int64_t)(record->entries + tk_category_hash(category) % record->buckets);
  return TK_OK;
}

static tk_status encode_category(tk_context *cx, void *user, tk_text category) {
  row_encoder *encoder = user;
  int64_t id;
  TK_TRY(category_id(cx, &encoder->column, category, &id));
  encoder->categories++;
  if (encoder->column.kind == TK_KIND_VOCAB)
    return add_feature(cx, encoder, 0, (double)id);
  return id < 0 ? TK_OK : add_feature(cx, encoder, id, 1);
}

static bool load_feature_positions(const void *features, tk_sort_item *items, size_t count,
                                   size_t depth) {
  for (size_t i = 0; depth == 0 && i < count; i++)
    items[i].word = (uint64_t)((const row_feature *)features)[items[i].position].position;
  return depth == 0;
}

/* Sorts the features from `first` on, which are all 1, and merges those at the same position. */
static tk_status merge_features(tk_context *cx, row_encoder *encoder, size_t first,
                                tk_array *order) {
  size_t count = feature_count(encoder) - first;
  row_feature *features = feature_at(encoder, first);
  TK_TRY(tk_array_resize(cx, order, 2 * count, sizeof(tk_sort_item)));
  tk_sort_item *items = order->data;
  TK_TRY(tk_sort(cx, items, count, load_feature_positions, features));
  load_feature_positions(features, items, count, 0);
  size_t kept = 0;
  for (size_t i = 0; i < count; i++) {
    if (i == 0 || items[i].word != items[i - 1].word)
      features[kept++] = (row_feature){(int64_t)items[i].word, 1};
    else if (encoder->column.kind != TK_KIND_ONEHOT)
      features[kept - 1].value++;
  }
  encoder->features.size = (first + kept) * sizeof(row_feature);
  return TK_OK;
}

/* Turns the counts from `first` on into TF-IDF weights. */
static tk_status weigh_terms(tk_context *cx, row_encoder *encoder, size_t first) {
  const tk_term_entry *terms = encoder->column.entries;
  double squares = 0;
  for (size_t i = first; i < feature_count(encoder); i++) {
    row_feature *feature = feature_at(encoder, i);
    double idf = terms[feature->position].idf;
    if (!(idf >= 1 && idf < 64)) /* ln of the most rows there can be is 44 */
      return TK_FAIL_DAMAGED_FIT(cx, "statistics");
    feature->value *= idf;
    squares += feature->value * feature->value;
  }
  double norm = encoder->column.record->variant ? sqrt(squares) : (double)encoder->categories;
  for (size_t i = first; i < feature_count(encoder); i++)
    feature_at(encoder, i)->value /= norm;
  return TK_OK;
}

static tk_status encode_categories(tk_context *cx, row_encoder *encoder, const tk_value *value) {
  const tk_fit_column *column = &encoder->column;
  size_t first = feature_count(encoder);
  encoder->categories = 0;
  TK_TRY(tk_each_category(cx, column->kind, column->markers, encoder->tokenizer, value,
                          encode_category, encoder, &encoder->present));
  if (column->kind == TK_KIND_VOCAB && !encoder->present)
    return add_feature(cx, encoder, 0, NAN);
  if (feature_count(encoder) - first > 1) {
    tk_array order = {0};
    tk_status status = merge_features(cx, encoder, first, &order);
    tk_array_free(cx, &order);
    TK_TRY(status);
  }
  return column->kind == TK_KIND_TFIDF ? weigh_terms(cx, encoder, first) : TK_OK;
}

static tk_status encode_column(tk_context *cx, row_encoder *encoder, const tk_value *value) {
  tk_status status = tk_kind_is_numeric(encoder->column.kind)
                         ? encode_numbers(cx, encoder, value)
                         : encode_categories(cx, encoder, value);
  return TK_IN_COLUMN(cx, status, encoder->column.name);
}

static tk_status write_features(tk_context *cx, const row_encoder *encoder, uint32_t width,
                                bool sparse, tk_buffer *out) {
  tk_tensor form = {.dtype = TK_FLOAT32, .sparse = sparse, .rank = 1, .shape = {width}};
  form.count = feature_count(encoder);
  tk_slots slots;
  TK_TRY(tk_tensor_allocate(cx, &form, out, &slots));
  float *values = slots.values;
  for (size_t i = 0; i < form.count; i++) {
    const row_feature *feature = feature_at(encoder, i);
    values[i] = (float)feature->value;
    if (sparse)
      slots.indices[i] = feature->position;
  }
  tk_unify_nans(cx, TK_FLOAT32, values, values, form.count);
  return TK_OK;
}

static void row_encoder_free(tk_context *cx, row_encoder *encoder) {
  tk_array_free(cx, &encoder->features);
  tk_array_free(cx, &encoder->numbers.vector);
}

static tk_status check_ids_fit_float32(tk_context *cx, const tk_fit_column *column) {
  uint64_t ids = (uint64_t)column->record->entries + column->record->buckets;
  if (column->kind != TK_KIND_VOCAB || ids <= APPLY_MAX_FLOAT32_ID + 1)
    return TK_OK;
  return TK_FAIL(cx,
                 "column %s: ids up to %" PRIu64 " overflow a float32, which is exact up to %d; "
                 "use tensor_apply_column",
                 tk_quote_text(column->name).text, ids - 1, APPLY_MAX_FLOAT32_ID);
}

static tk_status encode_row(tk_context *cx, row_encoder *encoder, const tk_fit_header *fit,
                            const tk_value *row, tk_buffer *out) {
  bool sparse = false;
  for (size_t i = 0; i < fit->columns; i++) {
    size_t first = feature_count(encoder);
    TK_TRY(tk_fit_open_column(cx, fit, i, &encoder->column));
    TK_TRY(check_ids_fit_float32(cx, &encoder->column));
    TK_TRY(encode_column(cx, encoder, &row[i]));
    for (size_t j = first; j < feature_count(encoder); j++)
      feature_at(encoder, j)->position += encoder->column.record->offset;
    sparse |= tk_kind_is_sparse(encoder->column.kind);
  }
  if (sparse != fit->sparse)
    return TK_FAIL_DAMAGED_FIT(cx, "header");
  return write_features(cx, encoder, fit->width, sparse, out);
}

tk_status tk_fit_apply(tk_context *cx, tk_text fit, const tk_tokenizer *tokenizer,
                       const tk_value *row, size_t count, tk_buffer *out) {
  const tk_fit_header *header;
  TK_TRY(tk_fit_open(cx, fit, &header));
  if (count != header->columns)
    return TK_FAIL(cx, "expected %" PRIu32 " value%s, one for each column of the fit, not %zu",
                   header->columns, header->columns == 1 ? "" : "s", count);
  row_encoder encoder = {.tokenizer = tokenizer};
  tk_status status = encode_row(cx, &encoder, header, row, out);
  row_encoder_free(cx, &encoder);
  return status;
}

static tk_status encode_alone(tk_context *cx, row_encoder *encoder, const tk_value *value,
                              tk_value *plain, tk_buffer *out) {
  tk_kind kind = encoder->column.kind;
  uint32_t width = encoder->column.record->width;
  TK_TRY(encode_column(cx, encoder, value));
  if (width != 1)
    return write_features(cx, encoder, width, tk_kind_is_sparse(kind), out);
  double x = feature_count(encoder) ? feature_at(encoder, 0)->value : 0;
  if (encoder->present && !isnan(x))
    *plain = kind == TK_KIND_BUCKETS || kind == TK_KIND_VOCAB ? tk_integer((int64_t)x) : tk_real(x);
  return TK_OK;
}

/* Looking up one word is the commonest call of all, and needs no memory. */
TK_INLINE tk_status look_up_alone(tk_context *cx, const tk_fit_column *column,
                                  const tk_value *value, tk_value *plain) {
  tk_phrase digits;
  tk_text category = tk_plain_category(column->markers, value, false, &digits);
  if (!category.size)
    return TK_OK;
  plain->type = TK_INTEGER;
  tk_status status = category_id(cx, column, category, &plain->integer);
  return TK_IN_COLUMN(cx, status, column->name);
}

tk_status tk_fit_apply_column(tk_context *cx, tk_text fit, const tk_tokenizer *tokenizer,
                              tk_text name, const tk_value *value, tk_value *plain,
                              tk_buffer *out) {
  const tk_fit_header *header;
  tk_fit_column column;
  plain->type = TK_NULL;
  TK_TRY(tk_fit_open(cx, fit, &header));
  TK_TRY(tk_fit_find_column(cx, header, name, &column));
  if (column.kind == TK_KIND_VOCAB && value->type != TK_BLOB)
    return look_up_alone(cx, &column, value, plain);
  row_encoder encoder = {.tokenizer = tokenizer, .column = column};
  tk_status status = encode_alone(cx, &encoder, value, plain, out);
  row_encoder_free(cx, &encoder);
  return status;
}

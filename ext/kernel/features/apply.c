/* The encoder, and the public functions that apply a fit with it. */
#include "record.h"
#include "vector_labels.h"

/* Every id up to this one is exact in a float32. */
enum { APPLY_MAX_FLOAT32_ID = 1 << 24 };

/* By field, since a scalar function starts one for each row, and a memset was a tenth of its time.
 */
static void start_encoder(tk_encoder *encoder, tk_tokenizers tokenizers) {
  encoder->inputs = NULL;
  encoder->input_count = encoder->count = 0;
  encoder->uses_folds = encoder->refuses_floats = encoder->gave_nothing = encoder->met_unseen =
      false;
  encoder->numbers = (tk_numbers){0};
  encoder->categories = (tk_category_room){0};
  encoder->aligned = (tk_buffer){0};
  encoder->scratch = encoder->order = encoder->unseen = (tk_array){0};
  encoder->columns = encoder->fields = encoder->many_features = (tk_array){0};
  encoder->tokenizers = tokenizers;
  encoder->training_row = TK_NOT_TRAINING;
  encoder->features = encoder->few_features;
  encoder->room = TK_COUNT_OF(encoder->few_features);
}

static tk_status check_ids_fit_float32(tk_context *cx, const tk_fit_column *column) {
  uint64_t ids = (uint64_t)column->record->entries + column->record->buckets;
  if (!column->kind->gives_integers || ids <= APPLY_MAX_FLOAT32_ID + 1)
    return TK_OK;
  return TK_FAIL(cx,
                 "column %s: ids up to %" PRIu64 " overflow a float32, which is exact up to %d; "
                 "use tensor_apply_column",
                 tk_quote_text(column->name).text, ids - 1, APPLY_MAX_FLOAT32_ID);
}

tk_status tk_encoder_open(tk_context *cx, tk_encoder *encoder, tk_text fit,
                          tk_tokenizers tokenizers) {
  bool sparse = false;
  start_encoder(encoder, tokenizers);
  encoder->label = (tk_fit_column){0};
  TK_TRY(tk_fit_open(cx, fit, &encoder->fit));
  size_t columns = encoder->fit.header->columns;
  /* Before the columns comes room for the values of a record. */
  TK_TRY(tk_array_set_capacity(cx, &encoder->columns,
                               columns * (sizeof(tk_fit_column) + sizeof(tk_value))));
  encoder->inputs = (tk_fit_column *)((tk_value *)encoder->columns.data + columns);
  for (size_t i = 0; i < columns; i++) {
    tk_fit_column *column = &encoder->inputs[encoder->input_count];
    TK_TRY(tk_fit_open_column(cx, encoder->fit, i, column));
    TK_TRY(check_ids_fit_float32(cx, column));
    sparse |= column->kind->sparse;
    encoder->uses_folds |= column->kind->uses_folds;
    encoder->input_count += column->kind->role == TK_ROLE_INPUT;
    if (column->kind->role == TK_ROLE_LABEL)
      encoder->label = *column;
  }
  return sparse == encoder->fit.header->sparse ? TK_OK : TK_FAIL_DAMAGED_FIT(cx, "header");
}

void tk_encoder_close(tk_context *cx, tk_encoder *encoder) {
  tk_array *arrays[] = {&encoder->numbers.vector, &encoder->scratch, &encoder->order,
                        &encoder->columns,        &encoder->fields,  &encoder->many_features,
                        &encoder->unseen};
  for (size_t i = 0; i < TK_COUNT_OF(arrays); i++)
    if (arrays[i]->data)
      tk_array_free(cx, arrays[i]);
  tk_category_room_free(cx, &encoder->categories);
  if (encoder->aligned.bytes)
    tk_buffer_free(cx, &encoder->aligned);
}

tk_status tk_encoder_grow(tk_context *cx, tk_encoder *encoder) {
  tk_array *many = &encoder->many_features;
  size_t size = encoder->count * sizeof(tk_feature);
  TK_TRY(tk_array_set_capacity(cx, many, tk_multiply_sizes(size, 2)));
  if (encoder->features == encoder->few_features)
    memcpy(many->data, encoder->few_features, size);
  encoder->features = many->data;
  encoder->room = many->capacity / sizeof(tk_feature);
  return TK_OK;
}

static bool has_infinite_feature(const tk_encoder *encoder, size_t first) {
  bool found = false;
  for (size_t i = first; i < encoder->count; i++)
    found |= isinf((float)encoder->features[i].value) != 0;
  return found;
}

/* Under invalid=missing no value may fail its row, nor give a feature that a model would refuse. */
static tk_status encode_forgivingly(tk_context *cx, tk_encoder *encoder,
                                    const tk_fit_column *column, const tk_value *value) {
  size_t first = encoder->count;
  tk_status status = column->kind->encode(cx, encoder, column, value);
  if (status == TK_OK ? !has_infinite_feature(encoder, first) : status != TK_INVALID)
    return status;
  encoder->count = first;
  return column->kind->encode(cx, encoder, column, &(tk_value){.type = TK_NULL});
}

TK_INLINE tk_status encode_input(tk_context *cx, tk_encoder *encoder, const tk_fit_column *column,
                                 const tk_value *value) {
  tk_value aligned;
  tk_status status = TK_OK;
  if (value->type == TK_BLOB && column->record->text_size && !column->kind->has_words) {
    aligned = *value;
    value = &aligned;
    status = tk_align_vector(cx, (tk_text){column->text, column->record->text_size}, &aligned,
                             &encoder->aligned);
  }
  if (status == TK_OK)
    status = column->writing->forgives ? encode_forgivingly(cx, encoder, column, value)
                                       : column->kind->encode(cx, encoder, column, value);
  return TK_IN_COLUMN(cx, status, column->name);
}

static tk_status note_unseen_input(tk_context *cx, tk_encoder *encoder, size_t input) {
  tk_array *unseen = &encoder->unseen;
  encoder->met_unseen = false;
  TK_TRY(tk_array_grow(cx, unseen, unseen->size + sizeof(uint32_t)));
  ((uint32_t *)unseen->data)[unseen->size / sizeof(uint32_t)] = (uint32_t)input;
  unseen->size += sizeof(uint32_t);
  return TK_OK;
}

tk_status tk_encode_row(tk_context *cx, tk_encoder *encoder, const tk_value *row) {
  encoder->count = encoder->unseen.size = 0;
  encoder->met_unseen = false;
  for (size_t i = 0; i < encoder->input_count; i++) {
    const tk_fit_column *column = &encoder->inputs[i];
    size_t first = encoder->count;
    TK_TRY(encode_input(cx, encoder, column, &row[i]));
    if (encoder->met_unseen)
      TK_TRY(note_unseen_input(cx, encoder, i));
    assert(column->kind->sparse || encoder->count - first == column->record->width);
    for (tk_feature *feature = encoder->features + first;
         feature < encoder->features + encoder->count; feature++) {
      feature->position += column->record->offset;
      feature->value = (float)feature->value;
    }
  }
  return tk_tick(cx, 16 * (encoder->input_count + encoder->count));
}

tk_status tk_encode_arguments(tk_context *cx, tk_encoder *encoder, const tk_value *arguments,
                              size_t count) {
  size_t inputs = encoder->input_count;
  if (count == 1 && tk_is_record(arguments)) {
    tk_fields fields;
    tk_value *row = encoder->columns.data;
    TK_TRY(tk_record_open(cx, arguments->text, &encoder->fields, &fields));
    for (size_t i = 0; i < inputs; i++)
      TK_TRY(tk_fields_find(cx, &fields, encoder->inputs[i].name, true, &row[i]));
    return tk_encode_row(cx, encoder, row);
  }
  if (encoder->fit.header->needs_record)
    return TK_FAIL(
        cx,
        "the spec named columns before its *, so the inputs are not in the source's order; "
        "give them by name in a record, as in tensor_record(%s, ...)",
        inputs ? tk_quote_text(encoder->inputs[0].name).text : "name");
  if (count != inputs)
    return TK_FAIL(cx, "expected %zu value%s, one for each column of the fit%s, not %zu", inputs,
                   inputs == 1 ? "" : "s",
                   inputs < encoder->fit.header->columns ? " but a label or an ignored one" : "",
                   count);
  return tk_encode_row(cx, encoder, arguments);
}

static tk_status write_features(tk_context *cx, const tk_encoder *encoder, uint32_t width,
                                bool sparse, tk_buffer *out) {
  tk_tensor form = {.dtype = TK_FLOAT32, .sparse = sparse, .rank = 1, .shape = {width}};
  form.count = encoder->count;
  tk_slots slots;
  TK_TRY(tk_tensor_allocate(cx, &form, out, &slots));
  float *values = slots.values;
  for (size_t i = 0; i < form.count; i++) {
    values[i] = (float)encoder->features[i].value;
    if (sparse)
      slots.indices[i] = encoder->features[i].position;
  }
  tk_unify_nans(cx, TK_FLOAT32, values, values, form.count);
  return TK_OK;
}

tk_status tk_encoder_write(tk_context *cx, const tk_encoder *encoder, tk_buffer *out) {
  return write_features(cx, encoder, encoder->fit.header->width, encoder->fit.header->sparse, out);
}

tk_status tk_apply_to_row(tk_context *cx, tk_text fit, tk_tokenizers tokenizers,
                          const tk_value *row, size_t count, tk_buffer *out) {
  tk_encoder encoder;
  tk_status status = tk_encoder_open(cx, &encoder, fit, tokenizers);
  if (status == TK_OK)
    status = tk_encode_arguments(cx, &encoder, row, count);
  if (status == TK_OK)
    status = tk_encoder_write(cx, &encoder, out);
  tk_encoder_close(cx, &encoder);
  return status;
}

static tk_status encode_alone(tk_context *cx, tk_encoder *encoder, const tk_fit_column *column,
                              const tk_value *value, tk_value *plain, tk_buffer *out) {
  tk_value field;
  if (column->kind->role != TK_ROLE_INPUT)
    return TK_FAIL(cx, "column %s is of the kind %s, and so has no features",
                   tk_quote_text(column->name).text, column->kind->name);
  if (tk_is_record(value)) {
    tk_fields fields;
    TK_TRY(tk_record_open(cx, value->text, &encoder->fields, &fields));
    TK_TRY(tk_fields_find(cx, &fields, column->name, true, &field));
    value = &field;
  }
  TK_TRY(encode_input(cx, encoder, column, value));
  if (column->record->width != 1)
    return write_features(cx, encoder, column->record->width, column->kind->sparse, out);
  double x = encoder->count ? encoder->features[0].value : 0;
  if (!encoder->gave_nothing && !isnan(x))
    *plain = column->kind->gives_integers ? tk_integer((int64_t)x) : tk_real(x);
  return TK_OK;
}

tk_status tk_apply_to_column(tk_context *cx, tk_text fit, tk_tokenizers tokenizers, tk_text name,
                             const tk_value *value, tk_value *plain, tk_buffer *out) {
  tk_encoder encoder;
  tk_fit_column column;
  plain->type = TK_NULL;
  start_encoder(&encoder, tokenizers);
  TK_TRY(tk_fit_open(cx, fit, &encoder.fit));
  TK_TRY(tk_fit_find_column(cx, encoder.fit, name, &column));
  tk_status status = encode_alone(cx, &encoder, &column, value, plain, out);
  tk_encoder_close(cx, &encoder);
  return status;
}

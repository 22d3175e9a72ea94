/* Turns a row's values, record or vector into the features that a model's library would see. */
#include "../features/record.h"
#include "../syntax/json.h"
#include "../syntax/syntax.h"
#include "../values/values.h"
#include "predictor.h"

tk_status tk_predictor_open(tk_context *cx, tk_predictor *predictor, tk_text model,
                            tk_tokenizers tokenizers) {
  memset(predictor, 0, offsetof(tk_predictor, encoder));
  TK_TRY(tk_model_open(cx, model, &predictor->model));
  tk_text fit = predictor->model.sections[TK_SECTION_FIT];
  predictor->input_count = predictor->model.header.width;
  predictor->has_fit = fit.size > 0;
  if (!predictor->has_fit)
    return TK_OK;
  TK_TRY(tk_encoder_open(cx, &predictor->encoder, fit, tokenizers));
  predictor->encoder.refuses_floats = true;
  predictor->input_count = predictor->encoder.input_count;
  if (predictor->encoder.fit.header->width != predictor->model.header.width ||
      predictor->input_count == 0)
    return tk_fail_damaged_model(cx, "fit");
  return TK_OK;
}

void tk_predictor_close(tk_context *cx, tk_predictor *predictor) {
  if (predictor->has_fit)
    tk_encoder_close(cx, &predictor->encoder);
  tk_feature_batch_free(cx, &predictor->batch);
  tk_scorer_free(cx, &predictor->scorer);
  tk_input_free(cx, &predictor->vector);
  tk_buffer_free(cx, &predictor->name_list);
  tk_buffer_free(cx, &predictor->aligned);
  tk_array_free(cx, &predictor->fields);
  tk_array_free(cx, &predictor->record_row);
  tk_array_free(cx, &predictor->unseen);
  tk_array_free(cx, &predictor->prediction);
  tk_array_free(cx, &predictor->input_ends);
  tk_label_list_free(cx, &predictor->label_list);
}

tk_status tk_predictor_input_name(tk_context *cx, const tk_predictor *predictor, size_t input,
                                  tk_value *name) {
  if (!tk_predictor_has_names(predictor)) {
    *name = tk_integer((int64_t)input);
    return TK_OK;
  }
  if (predictor->has_fit) {
    *name = tk_string(predictor->encoder.inputs[input].name);
    return TK_OK;
  }
  TK_TRY(tk_value_list_item(cx, predictor->model.sections[TK_SECTION_NAMES], input, name));
  return name->type == TK_STRING ? TK_OK : tk_fail_damaged_model(cx, "names");
}

size_t tk_predictor_input_of(const tk_predictor *predictor, size_t feature) {
  size_t input = predictor->has_fit ? predictor->input_count - 1 : feature;
  while (predictor->has_fit && input > 0 &&
         predictor->encoder.inputs[input].record->offset > feature)
    input--;
  return input;
}

/* Puts the input that made a feature before the message. */
static tk_status blame_feature(tk_context *cx, const tk_predictor *predictor, size_t feature,
                               tk_status status) {
  size_t input = tk_predictor_input_of(predictor, feature);
  tk_value name;
  TK_TRY(tk_predictor_input_name(cx, predictor, input, &name));
  return TK_AT(cx, status, "%s %s", name.type == TK_STRING ? "column" : "position",
               tk_quote(name).text);
}

/* Trees have a way for a missing value, but a weight has nothing to multiply. */
static tk_status check_added_row(tk_context *cx, const tk_predictor *predictor) {
  if (predictor->model.header.kind != TK_MODEL_LINEAR)
    return TK_OK;
  tk_features row = tk_feature_batch_row(&predictor->batch, predictor->batch.count - 1);
  for (size_t i = 0; i < row.count; i++) {
    if (isfinite(row.values[i]))
      continue;
    tk_status status = isnan(row.values[i])
                           ? TK_FAIL(cx, "the value is missing, and a linear model needs one; the "
                                         "option fill of a fit supplies it")
                           : TK_FAIL(cx, "a linear model needs a finite value");
    return blame_feature(cx, predictor, row.positions ? row.positions[i] : i, status);
  }
  return TK_OK;
}

tk_status tk_predictor_add_encoded(tk_context *cx, tk_predictor *predictor) {
  const tk_encoder *encoder = &predictor->encoder;
  const tk_model *model = &predictor->model;
  bool sparse = encoder->fit.header->sparse;
  tk_entry_slots slots = {0};
  if (!sparse && encoder->count != model->header.width)
    return tk_fail_damaged_model(cx, "fit");
  TK_TRY(sparse ? tk_feature_batch_add_sparse(cx, &predictor->batch, model, encoder->count, &slots)
                : tk_feature_batch_add_dense(cx, &predictor->batch, model, &slots.values));
  for (size_t i = 0; i < encoder->count; i++) {
    tk_feature feature = encoder->features[i];
    assert((uint64_t)feature.position < model->header.width);
    tk_set_entry(slots, i, feature.position, feature.value);
  }
  if (!sparse)
    tk_round_features(model, slots.values);
  return check_added_row(cx, predictor);
}

static tk_status read_feature(tk_context *cx, tk_predictor *predictor, uint32_t feature,
                              tk_value value, double *number) {
  if (tk_model_names_categories(&predictor->model, feature)) {
    TK_TRY(tk_model_category_code(cx, &predictor->model, feature, value, number));
    bool is_known = *number >= 0 || tk_data_is_missing(value);
    return is_known ? TK_OK : tk_array_append(cx, &predictor->unseen, &feature, sizeof feature);
  }
  TK_TRY(tk_read_data_number(cx, value, &value));
  *number = value.type == TK_NULL ? (double)NAN : tk_number_real(value);
  return TK_OK;
}

tk_status tk_predictor_add_values(tk_context *cx, tk_predictor *predictor, const tk_value *values) {
  const tk_model *model = &predictor->model;
  if (predictor->has_fit) {
    TK_TRY(tk_encode_row(cx, &predictor->encoder, values));
    return tk_predictor_add_encoded(cx, predictor);
  }
  if (model->header.flags & TK_MODEL_CODES_ONLY)
    return TK_FAIL(
        cx, "the model's file names categories that cannot be matched to its features; "
            "pass one vector, with the code of each category. If LightGBM's categorical features "
            "were just the frame's category columns, give tensor_model the option match=position");
  predictor->unseen.size = 0;
  bool all_numbers = model->sections[TK_SECTION_CATEGORY_CODES].size == 0;
  double *features;
  TK_TRY(tk_feature_batch_add_dense(cx, &predictor->batch, model, &features));
  for (uint32_t i = 0; i < model->header.width; i++) {
    if (all_numbers && values[i].type == TK_REAL) {
      features[i] = values[i].real;
      continue;
    }
    tk_status status = read_feature(cx, predictor, i, values[i], &features[i]);
    if (status != TK_OK)
      return blame_feature(cx, predictor, i, status);
  }
  tk_round_features(model, features);
  return check_added_row(cx, predictor);
}

static tk_status add_record_row(tk_context *cx, tk_predictor *predictor, tk_text record) {
  tk_fields fields;
  if (!tk_predictor_has_names(predictor))
    return TK_FAIL(cx, "the model has no names for a record to match; pass a vector or a value "
                       "for each feature, or give tensor_model a fit");
  TK_TRY(tk_record_open(cx, record, &predictor->fields, &fields));
  TK_TRY(tk_array_grow(cx, &predictor->record_row,
                       tk_multiply_sizes(predictor->input_count, sizeof(tk_value))));
  tk_value *row = predictor->record_row.data;
  for (size_t i = 0; i < predictor->input_count; i++) {
    tk_value name;
    TK_TRY(tk_predictor_input_name(cx, predictor, i, &name));
    TK_TRY(tk_fields_find(cx, &fields, name.text, true, &row[i]));
  }
  return tk_predictor_add_values(cx, predictor, row);
}

static tk_status fail_feature_count(tk_context *cx, const tk_predictor *predictor, size_t count) {
  return TK_FAIL(
      cx, "expected one vector, or a value for each of the model's %zu feature%s, not %zu value%s",
      predictor->input_count, predictor->input_count == 1 ? "" : "s", count, count == 1 ? "" : "s");
}

/* LightGBM writes a space in a name as an underscore. */
static bool label_spells_name(tk_value label, tk_text name) {
  tk_phrase digits;
  tk_text text = tk_category_text(&label, &digits);
  bool same = text.size == name.size;
  for (size_t i = 0; same && i < name.size; i++)
    same = text.bytes[i] == name.bytes[i] || (text.bytes[i] == ' ' && name.bytes[i] == '_');
  return same;
}

static tk_status list_input_names(tk_context *cx, const tk_predictor *predictor, tk_buffer *list) {
  list->size = 0;
  for (size_t i = 0; i < predictor->input_count; i++) {
    tk_value name;
    TK_TRY(tk_predictor_input_name(cx, predictor, i, &name));
    TK_TRY(tk_buffer_append_string(cx, list, i ? "," : "["));
    TK_TRY(tk_json_append_value(cx, list, name));
    TK_TRY(tk_tick(cx, 32));
  }
  return tk_buffer_append_string(cx, list, "]");
}

/* Puts a vector of the model's width in the order of the model's names, if it has labels. */
static tk_status align_to_names(tk_context *cx, tk_predictor *predictor, tk_tensor *vector) {
  if (!(predictor->model.header.flags & TK_MODEL_READS_LABELS) ||
      !tk_predictor_has_names(predictor) || !vector->named || !vector->axes[0].labels.size)
    return TK_OK;
  bool in_order = true;
  for (size_t i = 0; in_order && i < predictor->input_count; i++) {
    tk_value name;
    TK_TRY(tk_predictor_input_name(cx, predictor, i, &name));
    in_order = label_spells_name(tk_tensor_label(vector, 0, (int64_t)i), name.text);
    TK_TRY(tk_tick(cx, 32));
  }
  if (in_order)
    return TK_OK;
  TK_TRY(list_input_names(cx, predictor, &predictor->name_list));
  tk_status status = tk_tensor_take(cx, vector, 0, tk_string(tk_buffer_text(&predictor->name_list)),
                                    &predictor->aligned);
  TK_TRY(TK_AT(cx, status, "the vector's labels are not the model's names"));
  return tk_tensor_decode(cx, tk_buffer_text(&predictor->aligned), vector);
}

static tk_status add_vector_row(tk_context *cx, tk_predictor *predictor, tk_value value) {
  const tk_tensor *vector = &predictor->vector.tensor;
  TK_TRY(tk_input_read(cx, value, &predictor->vector));
  if (predictor->vector.missing)
    return TK_OK;
  if (vector->rank == 0)
    return fail_feature_count(cx, predictor, 1);
  TK_TRY(tk_require_numeric(cx, vector));
  if (vector->rank != 1 || (uint64_t)vector->shape[0] != predictor->input_count)
    return TK_FAIL(cx, "expected a vector of the model's %zu feature%s, not the shape %s",
                   predictor->input_count, predictor->input_count == 1 ? "" : "s",
                   tk_quote_shape(vector).text);
  tk_tensor aligned = *vector;
  TK_TRY(align_to_names(cx, predictor, &aligned));
  TK_TRY(tk_feature_batch_add(cx, &predictor->batch, &predictor->model, &aligned));
  return check_added_row(cx, predictor);
}

/* Is a lone argument a vector, or the value of the only feature? A category can be "[0, 10)". */
static bool stands_for_vector(const tk_predictor *predictor, tk_value value) {
  return predictor->input_count > 1 || value.type == TK_BLOB ||
         (value.type == TK_STRING && !tk_model_names_categories(&predictor->model, 0) &&
          tk_looks_like_tensor(value.text));
}

tk_status tk_predictor_add_arguments(tk_context *cx, tk_predictor *predictor,
                                     const tk_value *arguments, size_t count) {
  if (count == 1 && arguments->type == TK_NULL && predictor->input_count > 1)
    return TK_OK;
  if (predictor->has_fit) {
    TK_TRY(tk_encode_arguments(cx, &predictor->encoder, arguments, count));
    return tk_predictor_add_encoded(cx, predictor);
  }
  if (count == 1 && tk_is_record(arguments))
    return add_record_row(cx, predictor, arguments->text);
  if (count == 1 && stands_for_vector(predictor, *arguments))
    return add_vector_row(cx, predictor, *arguments);
  if (count != predictor->input_count)
    return fail_feature_count(cx, predictor, count);
  return tk_predictor_add_values(cx, predictor, arguments);
}

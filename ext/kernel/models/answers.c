/* A row's prediction, margin, class, explanation or reasons, as a value. */
#include "predictor.h"

static tk_status write_answer_numbers(tk_context *cx, const double *numbers, size_t count,
                                      tk_buffer *out, tk_value *value) {
  if (count == 1) {
    *value = tk_real(*numbers);
    return TK_OK;
  }
  tk_tensor form = {.dtype = TK_FLOAT64, .rank = 1, .shape = {(int64_t)count}};
  tk_slots slots;
  TK_TRY(tk_tensor_allocate(cx, &form, out, &slots));
  tk_unify_nans(cx, TK_FLOAT64, slots.values, numbers, count);
  *value = tk_blob(tk_buffer_text(out));
  return TK_OK;
}

static tk_status prepare_explanations(tk_context *cx, tk_predictor *predictor) {
  size_t inputs = predictor->input_count;
  tk_label_list_free(cx, &predictor->label_list);
  predictor->label_list = (tk_label_list){0};
  if (predictor->has_fit)
    TK_TRY(tk_array_grow(cx, &predictor->input_ends, inputs * sizeof(uint32_t)));
  for (size_t i = 0; i < inputs; i++) {
    tk_value name;
    TK_TRY(tk_predictor_input_name(cx, predictor, i, &name));
    TK_TRY(tk_label_list_add(cx, &predictor->label_list, name));
    TK_TRY(tk_tick(cx, 32));
    if (predictor->has_fit) {
      const tk_column_record *record = predictor->encoder.inputs[i].record;
      ((uint32_t *)predictor->input_ends.data)[i] = record->offset + record->width;
    }
  }
  TK_TRY(tk_label_list_add(cx, &predictor->label_list, tk_string(tk_text_of("(bias)"))));
  return tk_label_list_finish(cx, &predictor->label_list, &predictor->labels);
}

static tk_status write_explanation(tk_context *cx, tk_predictor *predictor, const tk_features *row,
                                   tk_buffer *out) {
  size_t outputs = predictor->model.header.outputs;
  size_t columns = predictor->input_count + 1;
  /* A small file can claim billions of features, so the size is checked before any is labeled. */
  TK_TRY(tk_check_value_size(cx, tk_multiply_sizes(columns, (outputs + 1) * sizeof(double))));
  if (!predictor->labels.bytes)
    TK_TRY(prepare_explanations(cx, predictor));
  tk_tensor form = {.dtype = TK_FLOAT64, .named = true, .rank = outputs > 1 ? 2 : 1};
  form.shape[0] = (int64_t)outputs;
  form.axes[0].name = tk_text_of("output");
  form.shape[form.rank - 1] = (int64_t)columns;
  form.axes[form.rank - 1] = (tk_axis){tk_text_of("feature"), predictor->labels};
  tk_slots slots;
  TK_TRY(tk_tensor_allocate(cx, &form, out, &slots));
  tk_grouping grouping = {predictor->input_count, predictor->input_ends.data};
  TK_TRY(tk_explain(cx, &predictor->model, row, grouping, slots.values));
  tk_unify_nans(cx, TK_FLOAT64, slots.values, slots.values, slots.count);
  return TK_OK;
}

tk_status tk_predictor_answer(tk_context *cx, tk_predictor *predictor, tk_answer answer,
                              const tk_scored_row *row, tk_buffer *out, tk_value *value) {
  const tk_model *model = &predictor->model;
  if (answer == TK_ANSWER_EXPLANATION) {
    TK_TRY(write_explanation(cx, predictor, &row->features, out));
    *value = tk_blob(tk_buffer_text(out));
    return TK_OK;
  }
  size_t outputs = model->header.outputs;
  TK_TRY(tk_array_grow(cx, &predictor->prediction, outputs * sizeof(double)));
  double *numbers = predictor->prediction.data;
  for (size_t i = 0; i < outputs; i++)
    if (isnan(numbers[i] = row->margins[i]))
      return TK_FAIL(cx, "the margin is not a number: a feature is infinite, or a sum overflows");
  if (answer == TK_ANSWER_REASONS) {
    TK_TRY(tk_write_reasons(cx, predictor, &row->features, numbers, out));
    *value = tk_blob(tk_buffer_text(out));
    return TK_OK;
  }
  if (answer == TK_ANSWER_CLASS)
    return tk_likeliest_class(cx, model, numbers, value);
  if (answer == TK_ANSWER_MARGIN)
    return write_answer_numbers(cx, numbers, outputs, out, value);
  TK_TRY(tk_apply_link(cx, model, numbers));
  return write_answer_numbers(cx, numbers, tk_prediction_size(model), out, value);
}

static tk_status answer_lone_row(tk_context *cx, tk_predictor *predictor, tk_answer answer,
                                 tk_buffer *out, tk_value *value) {
  if (answer != TK_ANSWER_EXPLANATION)
    TK_TRY(tk_scorer_run(cx, &predictor->scorer, &predictor->model, &predictor->batch, NULL));
  tk_scored_row row = {tk_feature_batch_row(&predictor->batch, 0), predictor->scorer.margins.data};
  return tk_predictor_answer(cx, predictor, answer, &row, out, value);
}

tk_status tk_predict(tk_context *cx, tk_text model, tk_tokenizers tokenizers, tk_answer answer,
                     const tk_value *row, size_t count, tk_buffer *out, tk_value *value) {
  tk_predictor predictor;
  *value = tk_null();
  tk_status status = tk_predictor_open(cx, &predictor, model, tokenizers);
  if (status == TK_OK)
    status = tk_predictor_add_arguments(cx, &predictor, row, count);
  if (status == TK_OK && predictor.batch.count > 0)
    status = answer_lone_row(cx, &predictor, answer, out, value);
  tk_predictor_close(cx, &predictor);
  return status;
}

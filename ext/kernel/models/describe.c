/* A model as JSON. */
#include "../features/kind.h"
#include "predictor.h"

static tk_status describe_model_count(tk_context *cx, tk_buffer *out, const char *key,
                                      size_t count) {
  return tk_describe_member(cx, out, key, tk_integer((int64_t)count));
}

static tk_status describe_model_inputs(tk_context *cx, tk_buffer *out,
                                       const tk_predictor *predictor) {
  if (!tk_predictor_has_names(predictor))
    return tk_describe_member(cx, out, "inputs", tk_null());
  TK_TRY(tk_describe_array(cx, out, "inputs"));
  for (size_t i = 0; i < predictor->input_count; i++) {
    tk_value name;
    TK_TRY(tk_predictor_input_name(cx, predictor, i, &name));
    TK_TRY(tk_describe_item(cx, out, name));
  }
  return tk_buffer_append_string(cx, out, "]");
}

static tk_status describe_model_classes(tk_context *cx, tk_buffer *out, const tk_model *model) {
  if (model->header.classes == 0)
    return tk_describe_member(cx, out, "classes", tk_null());
  TK_TRY(tk_describe_array(cx, out, "classes"));
  for (size_t i = 0; i < model->header.classes; i++) {
    tk_value label;
    TK_TRY(tk_model_class(cx, model, i, &label));
    TK_TRY(tk_describe_item(cx, out, label));
  }
  return tk_buffer_append_string(cx, out, "]");
}

/* In the shapes that tensor_model reads: one output has a plain vector and a plain number. */
static tk_status describe_model_weights(tk_context *cx, tk_buffer *out, const tk_model *model) {
  size_t outputs = model->header.outputs;
  const tk_f64 *weights = (const tk_f64 *)model->sections[TK_SECTION_WEIGHTS].bytes;
  TK_TRY(tk_describe_array(cx, out, "coef"));
  for (size_t k = 0; k < outputs; k++) {
    TK_TRY(tk_buffer_append_string(cx, out, outputs == 1 ? "" : k == 0 ? "[" : "],["));
    for (size_t i = 0; i < model->header.width; i++)
      TK_TRY(tk_describe_item(cx, out, tk_real(weights[i * outputs + k])));
  }
  TK_TRY(tk_buffer_append_string(cx, out, outputs == 1 ? "]" : "]]"));
  return tk_describe_numbers(cx, out, "intercept",
                             (tk_stored_numbers){TK_REAL,
                                                 model->sections[TK_SECTION_INTERCEPTS].bytes,
                                                 outputs, sizeof(double), outputs == 1});
}

static tk_status describe_model_trees(tk_context *cx, tk_buffer *out, const tk_model *model) {
  size_t split_size = tk_split_size(tk_model_is_single(model));
  TK_TRY(describe_model_count(cx, out, "iterations", tk_model_iterations(model)));
  TK_TRY(describe_model_count(cx, out, "trees", tk_model_tree_count(model)));
  return describe_model_count(cx, out, "splits",
                              tk_section_count(model, TK_SECTION_SPLITS, split_size));
}

static tk_status describe_model(tk_context *cx, tk_buffer *out, const tk_predictor *predictor,
                                size_t size) {
  static const char *const links[TK_LINK_COUNT] = {
      "identity", "logistic",      "softmax",  "exp",  "step",
      "argmax",   "signed_square", "softplus", "sort", "gaps"};
  const tk_model *model = &predictor->model;
  const tk_text *sections = model->sections;
  TK_TRY(tk_buffer_append_string(cx, out, "{\"origin\":"));
  TK_TRY(tk_json_append_value(cx, out, tk_string(sections[TK_SECTION_ORIGIN])));
  TK_TRY(tk_describe_member(cx, out, "objective", tk_string(sections[TK_SECTION_OBJECTIVE])));
  TK_TRY(tk_describe_member(cx, out, "link", tk_string(tk_text_of(links[model->header.link]))));
  TK_TRY(describe_model_inputs(cx, out, predictor));
  TK_TRY(describe_model_count(cx, out, "features", model->header.width));
  TK_TRY(describe_model_count(cx, out, "outputs", model->header.outputs));
  TK_TRY(describe_model_classes(cx, out, model));
  TK_TRY(describe_model_count(cx, out, "bytes", size));
  if (tk_model_has_weights(model))
    TK_TRY(describe_model_weights(cx, out, model));
  if (!tk_model_has_weights(model) || tk_model_tree_count(model))
    TK_TRY(describe_model_trees(cx, out, model));
  return tk_buffer_append_string(cx, out, "}");
}

tk_status tk_json_append_model(tk_context *cx, tk_buffer *out, tk_text model) {
  tk_predictor predictor;
  tk_status status = tk_predictor_open(cx, &predictor, model, (tk_tokenizers){0});
  if (status == TK_OK)
    status = describe_model(cx, out, &predictor, model.size);
  tk_predictor_close(cx, &predictor);
  return status;
}

/* tensor_model, and the functions that score one row. A model is read in place at each call, so
 * none of them keeps anything between rows. */
#include "../../../kernel/models/model.h"
#include "../../host/tokenizer.h"

static tk_status call_model(tsql_call *call) {
  tk_value file;
  tk_value fit;
  tk_value options;
  TK_TRY(tsql_argument(call, 0, &file));
  TK_TRY(tsql_argument(call, 1, &fit));
  TK_TRY(tsql_argument(call, 2, &options));
  if (file.type == TK_NULL)
    return TK_OK;
  if (file.type != TK_BLOB && file.type != TK_STRING)
    return TK_FAIL(call->cx, "expected the contents of a model's file, not %s",
                   tk_quote(file).text);
  if (fit.type != TK_BLOB && fit.type != TK_NULL)
    return TK_FAIL(call->cx, "expected a fit from tfit or NULL, not %s", tk_quote(fit).text);
  return tk_model_compile(call->cx, file.text, fit.type == TK_BLOB ? fit.text : (tk_text){0},
                          options, &call->out);
}

static tk_status call_model_json(tsql_call *call) {
  tk_value model;
  TK_TRY(tsql_argument(call, 0, &model));
  if (model.type == TK_NULL)
    return TK_OK;
  TK_TRY(tk_require_model(call->cx, model));
  return tk_json_append_model(call->cx, &call->out, model.text);
}

static tk_status answer_arguments(tsql_call *call, tk_text model, tk_array *storage) {
  tk_context *cx = call->cx;
  tk_answer answer = *(const tk_answer *)call->function->data;
  size_t count = (size_t)call->argc - 1;
  TK_TRY(tk_array_grow(cx, storage, count * sizeof(tk_value)));
  tk_value *arguments = storage->data;
  for (size_t i = 0; i < count; i++)
    TK_TRY(tsql_read_value(call->argv[i + 1], &arguments[i]));
  tk_value value;
  TK_TRY(tk_predict(cx, model, tsql_tokenizers(), answer, arguments, count, &call->out, &value));
  if (value.type != TK_BLOB)
    tsql_result_value(call->sql, &value);
  return TK_OK;
}

static tk_status call_answer(tsql_call *call) {
  tk_value model;
  TK_TRY(tsql_argument(call, 0, &model));
  if (model.type == TK_NULL)
    return TK_OK;
  TK_TRY(tk_require_model(call->cx, model));
  tk_array storage = {0};
  tk_status status = answer_arguments(call, model.text, &storage);
  tk_array_free(call->cx, &storage);
  return status;
}

#define ANSWER_FUNCTION(name, answer)                                                              \
  {                                                                                                \
    name, 2, TSQL_MANY, .result = TSQL_TENSOR, .scalar = call_answer, .data = &(const tk_answer) { \
      answer                                                                                       \
    }                                                                                              \
  }

const tsql_function tsql_model_functions[] = {
    {"tensor_model", 1, 3, .result = TSQL_BLOB, .scalar = call_model},
    {"tensor_model_json", 1, 1, .result = TSQL_JSON, .scalar = call_model_json},
    ANSWER_FUNCTION("tensor_predict", TK_ANSWER_PREDICTION),
    ANSWER_FUNCTION("tensor_margin", TK_ANSWER_MARGIN),
    ANSWER_FUNCTION("tensor_classify", TK_ANSWER_CLASS),
    ANSWER_FUNCTION("tensor_explain", TK_ANSWER_EXPLANATION),
    {"tensor_reasons", 2, TSQL_MANY, .result = TSQL_JSON, .scalar = call_answer,
     .data = &(const tk_answer){TK_ANSWER_REASONS}},
    {0},
};

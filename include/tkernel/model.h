/* A model scores rows. It is passed as its stored bytes (docs/model-format.md), which are read in
 * place and never trusted. docs/reference/models.md describes the SQL that calls these. */
#ifndef TKERNEL_MODEL_H
#define TKERNEL_MODEL_H

#include "text.h"

/* Makes a model from a library's file or a stored model, as tensor_model does. `fit` has NULL bytes
 * for none. `options` is NULL or text. */
TK_API tk_status tk_model_compile(tk_context *cx, tk_text file, tk_text fit, tk_value options,
                                  tk_buffer *out);
TK_API tk_status tk_json_append_model(tk_context *cx, tk_buffer *out, tk_text model);
/* Points *fit at the fit inside a model. It is an error if there is none. */
TK_API tk_status tk_model_fit(tk_context *cx, tk_text model, tk_text *fit);

typedef enum tk_answer {
  TK_ANSWER_PREDICTION,
  TK_ANSWER_MARGIN,
  TK_ANSWER_CLASS,
  TK_ANSWER_EXPLANATION,
  TK_ANSWER_REASONS
} tk_answer;

/* Scores a row, which is a value for each of the model's inputs, or one vector if it has no fit. A
 * tensor or JSON is written to `out`, and *value is then a BLOB that points there. A class's text
 * points into the model. */
TK_API tk_status tk_predict(tk_context *cx, tk_text model, tk_tokenizers tokenizers,
                            tk_answer answer, const tk_value *row, size_t count, tk_buffer *out,
                            tk_value *value);

#endif

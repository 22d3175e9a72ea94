/* From a row as people have it to what a model says of it. A function scores a batch of one row,
 * and a table a batch of many, so both give the same bits. */
#ifndef TK_PREDICTOR_H
#define TK_PREDICTOR_H

#include "../features/encoder.h"
#include "score.h"

/* It points into the model and into itself, so neither may move. One that is all zeros can be
 * closed. */
typedef struct tk_predictor {
  tk_model model;
  bool has_fit;
  size_t input_count; /* the fit's, or else one for each feature */
  tk_feature_batch batch;
  tk_scorer scorer;

  tk_input vector;
  tk_buffer name_list, aligned; /* These put a labeled vector in the order of the names. */
  tk_array fields, record_row;
  tk_array unseen;     /* It stands in for the encoder's, if there is no fit. */
  tk_array prediction; /* It holds the doubles of the last prediction. */
  /* Made for the first explanation. */
  tk_array input_ends;
  tk_label_list label_list;
  tk_text labels;

  tk_encoder encoder; /* open if it has a fit */
} tk_predictor;

/* inputs.c */

/* Close it even if this fails. */
tk_status tk_predictor_open(tk_context *cx, tk_predictor *predictor, tk_text model,
                            tk_tokenizers tokenizers);
void tk_predictor_close(tk_context *cx, tk_predictor *predictor);

static inline bool tk_predictor_has_names(const tk_predictor *predictor) {
  return predictor->has_fit || predictor->model.sections[TK_SECTION_NAMES].size > 0;
}

/* An input's name, or its position if the model has no names. */
tk_status tk_predictor_input_name(tk_context *cx, const tk_predictor *predictor, size_t input,
                                  tk_value *name);

/* Gives the input that makes a feature. */
size_t tk_predictor_input_of(const tk_predictor *predictor, size_t feature);

/* Adds a row to the batch, from a value for each input. After a failure, cut the batch back. */
tk_status tk_predictor_add_values(tk_context *cx, tk_predictor *predictor, const tk_value *values);
/* Does the same from the features that the encoder holds. */
tk_status tk_predictor_add_encoded(tk_context *cx, tk_predictor *predictor);
/* The same from a function's arguments: those values, a record, or a vector. It adds nothing for a
 * lone missing value in place of a record or a vector. */
tk_status tk_predictor_add_arguments(tk_context *cx, tk_predictor *predictor,
                                     const tk_value *arguments, size_t count);
/* A uint32_t for each input of the last added row whose category the model does not know. */
static inline const tk_array *tk_predictor_unseen(const tk_predictor *predictor) {
  return predictor->has_fit ? &predictor->encoder.unseen : &predictor->unseen;
}

/* answers.c */

/* An explanation needs only the features, reasons need both, and the other answers only the
 * margins. */
typedef struct tk_scored_row {
  tk_features features;
  const tk_f64 *margins;
} tk_scored_row;

/* Sets *value. A tensor or JSON is written to `out`, and the value is then a BLOB that points
 * there. */
tk_status tk_predictor_answer(tk_context *cx, tk_predictor *predictor, tk_answer answer,
                              const tk_scored_row *row, tk_buffer *out, tk_value *value);

/* reasons.c */

/* Writes the strongest features of a row as JSON. None of its margins is NaN. */
tk_status tk_write_reasons(tk_context *cx, const tk_predictor *predictor, const tk_features *row,
                           const double *margins, tk_buffer *out);

#endif

/* Applies a stored fit to rows. The work follows the row, never the size of a vocabulary. */
#ifndef TK_ENCODER_H
#define TK_ENCODER_H

#include "number_reader.h"
#include "stored.h"

typedef struct tk_feature {
  int64_t position;
  double value;
} tk_feature;

enum { TK_NOT_TRAINING = -1 };

/* It points into the fit and into itself, so neither may move. One that is all zeros can be closed.
 * Nothing clears it as a whole, so a new field needs a line in start_encoder. */
typedef struct tk_encoder {
  tk_fit fit;
  tk_tokenizers tokenizers;
  tk_fit_column *inputs; /* the columns that take a value: all but the label and the ignored */
  size_t input_count;
  tk_fit_column label; /* its kind is NULL if the fit has none */
  bool uses_folds;     /* does training_row matter? */

  /* For the user to set. */
  int64_t training_row; /* the next row's place among those that were fitted, or TK_NOT_TRAINING */
  bool refuses_floats;  /* a tensor of floats is then an error in a column of categories or text */

  /* The last row, in order of position. If the fit is dense there is one for each position. */
  tk_feature *features;
  size_t count;
  tk_array
      unseen; /* It holds a uint32_t for each input with a category that the vocabulary lacks. */

  /* For the kinds. */
  bool gave_nothing; /* the last value was missing, in a kind that then sets no feature */
  tk_numbers numbers;
  bool met_unseen; /* The last value had a category that the vocabulary lacks. */
  tk_category_room categories;
  tk_buffer aligned; /* It holds a vector that came with its labels in another order. */
  tk_array scratch, order;

  size_t room;
  tk_array columns, fields, many_features;
  tk_feature few_features[32];
} tk_encoder;

/* Costs by the fit's columns. Close it even if this fails. */
tk_status tk_encoder_open(tk_context *cx, tk_encoder *encoder, tk_text fit,
                          tk_tokenizers tokenizers);
void tk_encoder_close(tk_context *cx, tk_encoder *encoder);

/* From a value for each input. The features are rounded to float32. */
tk_status tk_encode_row(tk_context *cx, tk_encoder *encoder, const tk_value *row);
/* The same from a function's arguments: those values, or one record. */
tk_status tk_encode_arguments(tk_context *cx, tk_encoder *encoder, const tk_value *arguments,
                              size_t count);
/* The last row as a vector. */
tk_status tk_encoder_write(tk_context *cx, const tk_encoder *encoder, tk_buffer *out);

tk_status tk_encoder_grow(tk_context *cx, tk_encoder *encoder);

/* For a kind: adds a feature at a position within its column, after those that it has added. */
TK_INLINE tk_status tk_encoder_add(tk_context *cx, tk_encoder *encoder, int64_t position,
                                   double value) {
  if (encoder->count == encoder->room)
    TK_TRY(tk_encoder_grow(cx, encoder));
  encoder->features[encoder->count++] = (tk_feature){position, value};
  return TK_OK;
}

#endif

/* Reads a source's label as a model does, so that it can be compared with the model's answer. */
#ifndef TK_MODEL_LABELS_H
#define TK_MODEL_LABELS_H

#include "predictor.h"

/* Start it as {0}. It serves one predictor, whose fit has a label. */
typedef struct tk_label_reader {
  tk_array classes, keys; /* They are made for the first label. */
  tk_category_room room;
  tk_phrase digits;
} tk_label_reader;

/* *read is the model's own class if the label is one, and then *class_number is its number.
 * Otherwise that is -1, and *read is the number that the label spells, or else its category. A
 * missing label gives NULL. The text lasts until the next call. */
tk_status tk_read_model_label(tk_context *cx, tk_label_reader *reader,
                              const tk_predictor *predictor, const tk_value *label, tk_value *read,
                              int64_t *class_number);
void tk_label_reader_free(tk_context *cx, tk_label_reader *reader);

#endif

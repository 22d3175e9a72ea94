/* Reads a source's label as a model does: see labels.h. */
#include "labels.h"

#include <stdlib.h>

#include "../features/kind.h"

typedef struct keyed_class {
  tk_value key;
  size_t number;
} keyed_class;

static int compare_class_keys(const void *a, const void *b) {
  return tk_value_compare(((const keyed_class *)a)->key, ((const keyed_class *)b)->key);
}

static tk_status find_label_key(tk_context *cx, tk_label_reader *reader, const tk_fit_column *label,
                                tk_text *text) {
  return label->rules->compares_bytes ? TK_OK
                                      : tk_category_key(cx, text, label->case_rule, &reader->room);
}

static tk_status sort_class_keys(tk_context *cx, tk_label_reader *reader,
                                 const tk_predictor *predictor) {
  size_t count = predictor->model.header.classes;
  TK_TRY(tk_array_grow(cx, &reader->classes, count * sizeof(keyed_class)));
  keyed_class *classes = reader->classes.data;
  reader->keys.size = 0;
  for (size_t i = 0; i < count; i++) {
    tk_value *key = &classes[i].key;
    classes[i].number = i;
    TK_TRY(tk_model_class(cx, &predictor->model, i, key));
    if (key->type == TK_STRING) {
      TK_TRY(find_label_key(cx, reader, &predictor->encoder.label, &key->text));
      TK_TRY(tk_array_append(cx, &reader->keys, key->text.bytes, key->text.size));
    }
    TK_TRY(tk_tick(cx, 256));
  }
  /* The keys have stopped moving, so the classes can point at them. */
  tk_text keys = {reader->keys.size ? reader->keys.data : "", reader->keys.size};
  for (size_t i = 0; i < count; i++)
    if (classes[i].key.type == TK_STRING)
      classes[i].key.text.bytes = tk_text_take(&keys, classes[i].key.text.size);
  qsort(classes, count, sizeof *classes, compare_class_keys);
  reader->classes.size = count * sizeof *classes;
  return TK_OK;
}

static const keyed_class *find_keyed_class(const tk_label_reader *reader, tk_value key) {
  return bsearch(&(keyed_class){key, 0}, reader->classes.data,
                 reader->classes.size / sizeof(keyed_class), sizeof(keyed_class),
                 compare_class_keys);
}

/* *found is NULL if the label is none of the classes. */
static tk_status find_label_class(tk_context *cx, tk_label_reader *reader,
                                  const tk_predictor *predictor, tk_text text, tk_value number,
                                  const keyed_class **found) {
  if (!reader->classes.size)
    TK_TRY(sort_class_keys(cx, reader, predictor));
  TK_TRY(find_label_key(cx, reader, &predictor->encoder.label, &text));
  *found = find_keyed_class(reader, tk_string(text));
  if (!*found)
    *found = find_keyed_class(reader, number);
  return TK_OK;
}

tk_status tk_read_model_label(tk_context *cx, tk_label_reader *reader,
                              const tk_predictor *predictor, const tk_value *label, tk_value *read,
                              int64_t *class_number) {
  const tk_fit_column *column = &predictor->encoder.label;
  const keyed_class *found = NULL;
  *class_number = -1;
  *read = *label;
  TK_TRY(tk_read_label(cx, column, read));
  if (read->type == TK_NULL || read->type == TK_BLOB)
    return TK_OK;
  tk_value text = tk_string(tk_category_text(read, &reader->digits)), number = *read;
  if (read->type == TK_STRING && !tk_parse_data_number(text.text, &number))
    number = tk_is_missing_text(column, read) ? tk_null() : text;
  if (predictor->model.header.classes)
    TK_TRY(find_label_class(cx, reader, predictor, text.text, number, &found));
  if (found) {
    *class_number = (int64_t)found->number;
    return tk_model_class(cx, &predictor->model, found->number, read);
  }
  /* Beside classes that are text, 007 is a code and None is a word. */
  const keyed_class *least = reader->classes.data;
  *read = least && least->key.type == TK_STRING ? text : number;
  return TK_OK;
}

void tk_label_reader_free(tk_context *cx, tk_label_reader *reader) {
  tk_array_free(cx, &reader->classes);
  tk_array_free(cx, &reader->keys);
  tk_category_room_free(cx, &reader->room);
}

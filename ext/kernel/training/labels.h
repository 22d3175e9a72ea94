/* What a model is to predict: a number, or one of some classes. The labels decide, unless the user
 * does. */
#ifndef TK_TRAINING_LABELS_H
#define TK_TRAINING_LABELS_H

#include "../features/spec.h"

enum { TK_MAX_CLASSES = 1000 };

typedef enum { TK_CLASSIFICATION, TK_REGRESSION, TK_ANY_PROBLEM } tk_problem;

/* Start it as {.problem = …}. */
typedef struct tk_labels {
  tk_problem problem; /* settled by tk_labels_finish */
  int64_t rows;
  int64_t strays; /* the rows whose label is no number */
  tk_buffer first_stray;
  int64_t first_stray_row;
  double first, spread; /* of the numbers: one of them, and half the farthest from it */

  /* The distinct labels in the order of their text, until there are too many for classes. */
  tk_array spellings, text;
  bool too_many;
  tk_case_rule case_rule;
  tk_array names;   /* It holds the text of the classes. */
  tk_array classes; /* their tk_values in order, once finished */
  size_t class_count;
} tk_labels;

/* `label` is not missing. `row` is its place in the source, from 1. */
tk_status tk_labels_add(tk_context *cx, tk_labels *labels, const tk_value *label, int64_t row);
/* `item` is the label's item in the spec. There is at least one label. */
tk_status tk_labels_finish(tk_context *cx, tk_labels *labels, const tk_spec_item *item);
/* The label as a number, or the number of its class. */
tk_status tk_labels_target(tk_context *cx, const tk_labels *labels, const tk_value *label,
                           double *target);
void tk_labels_free(tk_context *cx, tk_labels *labels);

#endif

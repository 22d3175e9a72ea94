/* From a source's raw rows to a linear model that holds its fit. */
#ifndef TK_TRAIN_H
#define TK_TRAIN_H

#include "../features/fitter.h"
#include "labels.h"

enum { TK_MAX_TRAINING_FOLDS = 1000 };

/* Start it as {0}, and free `given` even if reading fails. */
typedef struct tk_training_options {
  tk_problem problem;
  double l2;
  int64_t folds; /* 0 for no cross-validation */
  bool balanced;
  tk_value weight; /* the name of a column, or NULL */
  tk_options given;
} tk_training_options;

/* From text such as "l2=10, folds=5", or NULL. */
tk_status tk_training_options_read(tk_context *cx, tk_value text, tk_training_options *options);

/* Rows that can be read again and again. Their chunks have a column for each item of the spec, and
 * then one for the weight if there is one. */
typedef struct tk_training_source {
  tk_status (*scan)(void *user, tk_sink add, void *state);
  void *user;
} tk_training_source;

/* Start it as {0}, and free `model` even if training fails. */
typedef struct tk_trained {
  tk_buffer model;
  int64_t rows; /* with a label */
  int iterations;
  double loss, cv_loss; /* the latter NaN without folds */
} tk_trained;

/* `spec` has a label and no `*`. */
tk_status tk_train(tk_context *cx, const tk_spec *spec, const tk_training_options *options,
                   const tk_fitter_options *fitting, tk_training_source source,
                   tk_trained *trained);

#endif

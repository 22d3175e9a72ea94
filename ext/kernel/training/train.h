/* The steps of tkernel/train.h, between which the SQL layer writes out a spec's star. */
#ifndef TK_TRAIN_H
#define TK_TRAIN_H

#include "../features/fitter.h"
#include "labels.h"
#include "learner.h"

enum { TK_MAX_TRAINING_FOLDS = 1000 };

/* These are the columns that options name. */
typedef enum {
  TK_WEIGHT_COLUMN,
  TK_GROUP_COLUMN,
  TK_TIME_COLUMN,
  TK_OPTION_COLUMNS
} tk_option_column;

extern const char *const tk_option_column_names[TK_OPTION_COLUMNS];

/* Start it as {0}, and free `given` even if reading fails. */
typedef struct tk_training_options {
  const tk_model_learner *learner;
  tk_problem problem;
  int64_t folds;   /* It is 0 for no cross-validation. */
  double quantile; /* It is 0 for none. */
  bool balanced;
  tk_value columns[TK_OPTION_COLUMNS]; /* Each is a name, or NULL. */
  tk_options given;
} tk_training_options;

/* Reads text such as "l2=10, folds=5", or NULL. The default learner depends on `has_star`. */
tk_status tk_training_options_read(tk_context *cx, tk_value text, bool has_star,
                                   tk_training_options *options);

/* Fails unless the spec has a label. Start *spec as {0}, and free it even if this fails. */
tk_status tk_training_spec_parse(tk_context *cx, tk_text text, tk_spec *spec);

/* `spec` has a label and no `*`. */
tk_status tk_train(tk_context *cx, const tk_spec *spec, const tk_training_options *options,
                   const tk_fitter_options *fitting, tk_training_source source,
                   tk_trained *trained);

#endif

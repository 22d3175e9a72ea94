/* Training goes from raw rows to a model that holds its fit, as ttrain does in
 * docs/reference/training.md. */
#ifndef TKERNEL_TRAIN_H
#define TKERNEL_TRAIN_H

#include "fit.h"

/* Each call of `scan` passes the same rows to `add`, in the same order, and stops with the first
 * status that is not TK_OK. The chunks have a column for each item of the spec. Then come the
 * weight, the group and the time, each only if that option is given. */
typedef struct tk_training_source {
  tk_status (*scan)(void *user, tk_sink add, void *state);
  void *user;
} tk_training_source;

/* Start it as {0}, and free `model` even if training fails. */
typedef struct tk_trained {
  tk_buffer model;
  int64_t rows; /* These have a label. */
  int64_t iterations;
  double loss, cv_loss; /* The latter is NaN without folds. */
} tk_trained;

/* The spec has a label and no star: a profile suggests an item for each column. `options` is NULL,
 * or text such as "model=trees, folds=5". Of `fitting`, set only the tokenizers and the workers. */
TK_API tk_status tk_train_model(tk_context *cx, tk_text spec, tk_value options,
                                const tk_fitter_options *fitting, tk_training_source source,
                                tk_trained *trained);

#endif

/* The passes of training over its source. One fits the spec, others give a learner its examples,
 * and the last measures a model. */
#ifndef TK_TRAINING_PASSES_H
#define TK_TRAINING_PASSES_H

#include "holdout.h"
#include "train.h"

enum { TK_NO_FOLD = -1 };

/* What lasts for the whole of a training. */
typedef struct tk_trainer {
  const tk_spec *spec;
  tk_buffer spec_text;
  const tk_training_options *options;
  const tk_fitter_options *fitting;
  tk_training_source source;
  tk_labels labels;
  tk_objective objective;
  /* A regression learns (label - offset) / unit, so that no square loses digits or overflows. */
  double offset, unit;
  tk_holdout folds;
  tk_array row; /* It has room for one of the source's. */
} tk_trainer;

/* What makes one model, from all the rows or from those that train a fold. Set the first two
 * members, and zero the rest. */
typedef struct tk_training_run {
  tk_trainer *trainer;
  int64_t fold;
  tk_buffer fit;
  tk_encoder encoder;
  tk_holdout trials;
  tk_array class_totals, class_weights;
  tk_training_set examples;
} tk_training_run;

/* Sets the run's fit and cuts its trials. Without a fold, it also gathers the labels and cuts the
 * folds. */
tk_status tk_pass_to_fit(tk_context *cx, tk_training_run *run);
/* Opens the run's encoder and its examples, each reading of which is a pass. */
tk_status tk_open_examples(tk_context *cx, tk_training_run *run);
/* Adds the model's losses on the rows that judge the run's fold, or on all if it has none. They are
 * in the trainer's unit, and the classes weigh what they do in `whole`. */
tk_status tk_pass_to_measure(tk_context *cx, tk_training_run *run, const tk_training_run *whole,
                             tk_text model, tk_weighted_loss *sum);
void tk_training_run_free(tk_context *cx, tk_training_run *run);

#endif

/* The passes of training over its source. One fits the spec, others give a learner its examples,
 * and the last measures a model. */
#ifndef TK_TRAINING_PASSES_H
#define TK_TRAINING_PASSES_H

#include "../rows/row_time.h"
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
  const tk_spec_item *time_item; /* The spec may take the column of times as dates. */
  tk_array row;                  /* It has room for one of the source's. */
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

typedef struct tk_training_pass tk_training_pass;

/* Each kind of pass has one of these as its first member. */
struct tk_training_pass {
  tk_training_run *run;
  /* Takes trainer->row, which has a label, and `role` in the run's fold. */
  tk_status (*visit)(tk_context *cx, tk_training_pass *pass);
  tk_holdout_role role;
  int64_t labeled;    /* This counts the rows so far. */
  int64_t source_row; /* This is the present one, from 1. */
  int64_t keys[TK_HOLDOUT_KEYS];
  tk_time_reader times;
  tk_array group_text;
};

/* passes.c */

tk_status tk_run_training_pass(tk_context *cx, tk_training_pass *pass);
/* These two read the present row. The second moves its inputs to its front, and gives them. */
tk_status tk_read_target_and_weight(tk_context *cx, const tk_trainer *trainer,
                                    tk_training_example *example);
const tk_value *tk_gather_inputs(const tk_training_run *run);
/* Sets the run's fit and cuts its trials. Without a fold, it also gathers the labels and cuts the
 * folds. */
tk_status tk_pass_to_fit(tk_context *cx, tk_training_run *run);
void tk_training_run_free(tk_context *cx, tk_training_run *run);

/* examples.c */

/* Opens the run's encoder and its examples, each reading of which is a pass. */
tk_status tk_open_examples(tk_context *cx, tk_training_run *run);

/* measure.c */

/* Adds the model's losses on the rows that judge the run's fold, or on all if it has none. They are
 * in the trainer's unit, and the classes weigh what they do in `whole`. */
tk_status tk_pass_to_measure(tk_context *cx, tk_training_run *run, const tk_training_run *whole,
                             tk_text model, tk_weighted_loss *sum);

#endif

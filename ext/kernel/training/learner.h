/* A learner turns examples into a model: intercepts, with weights, trees or both. */
#ifndef TK_TRAINING_LEARNER_H
#define TK_TRAINING_LEARNER_H

#include "../base/options.h"
#include "../base/workers.h"
#include "examples.h"
#include "trees/forest.h"

/* Its numbers are in the trainer's unit. Start it as {0}, and free it even if learning fails. */
typedef struct tk_learned {
  tk_array intercepts; /* It has a double for each output. */
  tk_array weights;    /* It is empty, or has a line of doubles for each output. */
  tk_array means;      /* With weights, it has a double for each feature. */
  tk_forest forest;
  int64_t iterations;
  tk_weighted_loss loss; /* Its weight is 0 unless the learner has measured every example. */
} tk_learned;

void tk_learned_free(tk_context *cx, tk_learned *learned);

typedef struct tk_model_learner {
  const char *name;
  const char *const *options; /* These are the options of ttrain that not every learner takes. */
  bool takes_missing;         /* Features may be NaN or infinite, in training and afterwards. */
  bool holds_out;             /* It reads the examples' roles. */
  tk_status (*learn)(tk_context *cx, tk_training_set *examples, const tk_options *options,
                     tk_workers *workers, tk_learned *learned);
} tk_model_learner;

extern const tk_model_learner tk_linear_learner, tk_tree_learner, tk_auto_learner;

/* This is model=trees, which auto also uses for a quantile that it cannot blend. */
tk_status tk_learn_trees(tk_context *cx, tk_training_set *examples, const tk_options *options,
                         tk_workers *workers, tk_learned *learned);

#endif

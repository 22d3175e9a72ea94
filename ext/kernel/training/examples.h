/* The rows as a learner sees them: encoded, with a target and a weight, and as often as it asks. */
#ifndef TK_TRAINING_EXAMPLES_H
#define TK_TRAINING_EXAMPLES_H

#include "../base/random.h"
#include "../features/encoder.h"
#include "objective.h"

/* A learner that has something to choose holds out a fifth of the rows, in up to five trials. */
enum { TK_TRIALS = 5, TK_NO_TRIAL = -1 };

/* Each has a bit for every trial, which is set if the row trains its model, or judges it. */
typedef struct tk_roles {
  uint8_t trains, judges;
} tk_roles;

static inline size_t tk_trial_count(unsigned trials) {
  size_t count = 0;
  for (; trials; trials &= trials - 1)
    count++;
  return count;
}

/* It lasts until the next is read. */
typedef struct tk_training_example {
  double target; /* This is a number in the trainer's unit, or the number of a class. */
  double weight; /* It is above 0, and lacks the factor of its class. */
  tk_roles roles;
  size_t count;
  size_t leading; /* An arranged matrix has this many entries first, in its leading columns. */
  const tk_f64 *values;
  const tk_u32 *columns; /* These are the features' positions, until a matrix is arranged. */
} tk_training_example;

typedef tk_status (*tk_example_visitor)(tk_context *cx, void *user,
                                        const tk_training_example *example);

#define TK_EVERY_EXAMPLE INT64_MAX

typedef struct tk_training_set tk_training_set;

struct tk_training_set {
  tk_objective objective;
  const tk_encoder *encoder;
  /* Visits `wanted` of the examples in their order, and the same ones for the same number. The
   * first call wants either none or TK_EVERY_EXAMPLE. */
  tk_status (*each)(tk_context *cx, tk_training_set *examples, int64_t wanted,
                    tk_example_visitor visit, void *user);
  void *source;

  /* The first call sets the rest. */
  int64_t rows;                /* There is at least one. */
  const double *class_weights; /* A regression has NULL. */
  double mean_weight;          /* This includes the factors of the classes. */
  uint8_t trials;              /* A trial's bit is set if it has rows in both roles. */
};

static inline size_t tk_training_set_width(const tk_training_set *examples) {
  return examples->encoder->fit.header->width;
}

/* Every source of examples draws with this, so that all give the same sample. */
static inline tk_sampler tk_training_set_sampler(const tk_training_set *examples, int64_t wanted) {
  return (tk_sampler){wanted, examples->rows, (uint64_t)wanted};
}

#endif

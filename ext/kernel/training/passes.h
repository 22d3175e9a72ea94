/* The passes of training over its source: one fits the spec, one makes the matrix, and in a
 * cross-validation one more measures the rows that were held out. */
#ifndef TK_TRAINING_PASSES_H
#define TK_TRAINING_PASSES_H

#include "newton.h"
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
  /* A regression learns (label - offset) / unit, so that squares neither lose digits nor overflow.
   */
  double offset, unit;
  tk_array row; /* room for one of the source's */
} tk_trainer;

typedef struct tk_class_total {
  int64_t rows;
  double weight;
} tk_class_total;

/* What makes one model: of all the rows, or of those outside a fold. Start it as {.fold = …}. */
typedef struct tk_training_run {
  int64_t fold;
  tk_buffer fit;
  tk_encoder encoder;
  tk_array class_totals; /* a regression has one */
  tk_matrix matrix;
  tk_solution solution;
} tk_training_run;

/* A sum of weighted losses, and of the weights. */
typedef struct tk_weighted_loss {
  double loss, weight;
} tk_weighted_loss;

/* Without a fold, this pass also gathers the labels. */
tk_status tk_pass_to_fit(tk_context *cx, tk_trainer *trainer, tk_training_run *run);
/* The run's encoder is open, and it has room for its class totals. */
tk_status tk_pass_to_matrix(tk_context *cx, tk_trainer *trainer, tk_training_run *run);
/* Adds the rows of the run's fold, under its solution. */
tk_status tk_pass_to_measure(tk_context *cx, tk_trainer *trainer, tk_training_run *run,
                             const tk_training_run *whole, tk_weighted_loss *sum);

/* The factor that balanced=1 gives a class. */
double tk_class_weight(const tk_trainer *trainer, const tk_training_run *run, size_t class_number);

#endif

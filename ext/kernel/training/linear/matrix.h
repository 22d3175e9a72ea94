/* The training rows, which the solver reads many times. They lie on a tape, so past the memory
 * limit they are in a temporary file. */
#ifndef TK_LINEAR_MATRIX_H
#define TK_LINEAR_MATRIX_H

#include "../../keys/tape.h"
#include "../examples.h"

/* Start it as {0}. Rows are added by their features' positions. tk_matrix_arrange then turns those
 * into columns, of which number 0 is the intercept and the next are the features that most rows
 * store. */
typedef struct tk_matrix {
  size_t features;
  tk_tape tape;
  int64_t rows;
  double given_weight; /* This lacks the factors of the classes. */
  tk_array about;      /* a tk_matrix_feature for each position */
  /* Once it is arranged. */
  size_t leading_columns;
  double total_weight;
  double entries, leading_pairs; /* in all rows, as measures of the work in a pass */
} tk_matrix;

typedef struct tk_matrix_feature {
  int64_t rows;  /* that store it */
  double center; /* which arranging takes off its values */
  double mean;   /* It is weighted. Arranging puts it in the place of a value that is not finite. */
  double missing_weight; /* This is the weight of the rows with such a value. */
  uint32_t column;
} tk_matrix_feature;

/* Adds every example. */
tk_status tk_matrix_read(tk_context *cx, tk_matrix *matrix, tk_training_set *examples);
/* There will be at most `most_leading` leading columns, which is at least 1. Each row's weight is
 * multiplied by that of its class, unless `class_weights` is NULL. */
tk_status tk_matrix_arrange(tk_context *cx, tk_matrix *matrix, size_t most_leading,
                            const double *class_weights);
void tk_matrix_free(tk_context *cx, tk_matrix *matrix);

/* Visits in order the rows that train a trial, or all. `steps` is the work for each entry, as
 * tk_tick counts it. */
tk_status tk_matrix_each(tk_context *cx, const tk_matrix *matrix, int trial, size_t steps,
                         tk_example_visitor visit, void *user);
/* Gives the same examples from a matrix that is not arranged yet, which saves encoding them. */
tk_training_set tk_matrix_examples(tk_matrix *matrix, const tk_training_set *examples);

/* tk_tape_extend for one of training's tapes. Up to three live at once beside the solver's vectors,
 * so each goes to its file at a quarter of the memory limit. */
static inline tk_status tk_training_tape_extend(tk_context *cx, tk_tape *tape, size_t size,
                                                char **added) {
  if (!tape->file && tape->tail.size > tk_max_size(cx->memory_limit / 4, TK_TAPE_BLOCK))
    TK_TRY(tk_tape_flush(cx, tape));
  return tk_tape_extend(cx, tape, size, added);
}

#endif

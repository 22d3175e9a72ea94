/* The training rows, which the solver reads many times. They lie on a tape, so past the memory
 * limit they are in a temporary file. */
#ifndef TK_TRAINING_MATRIX_H
#define TK_TRAINING_MATRIX_H

#include "../features/encoder.h"
#include "../keys/tape.h"

/* One row, until the next is read. */
typedef struct tk_matrix_row {
  double target; /* a number, or a class's */
  double weight; /* above 0 */
  size_t count;
  size_t leading; /* how many entries come first and lie in the leading columns, in their order */
  const tk_f64 *values;
  const tk_u32 *columns;
} tk_matrix_row;

/* Start it as {0}. Rows are added by their features' positions. tk_matrix_arrange then turns those
 * into columns, of which number 0 is the intercept and the next are the features that most rows
 * store. */
typedef struct tk_matrix {
  size_t features;
  tk_tape tape;
  int64_t rows;
  tk_array about; /* a tk_matrix_feature for each position */
  /* Once it is arranged. */
  size_t leading_columns;
  double total_weight;
  double entries, leading_pairs; /* in all rows, as measures of the work in a pass */
} tk_matrix;

typedef struct tk_matrix_feature {
  int64_t rows;  /* that store it */
  double center; /* which arranging takes off its values */
  uint32_t column;
} tk_matrix_feature;

tk_status tk_matrix_start(tk_context *cx, tk_matrix *matrix, size_t features);
/* The values are finite. */
tk_status tk_matrix_add(tk_context *cx, tk_matrix *matrix, const tk_feature *features, size_t count,
                        double target, double weight);
/* There will be at most `most_leading` leading columns, which is at least 1. Each row's weight is
 * multiplied by that of its class, unless `class_weights` is NULL. */
tk_status tk_matrix_arrange(tk_context *cx, tk_matrix *matrix, size_t most_leading,
                            const double *class_weights);
void tk_matrix_free(tk_context *cx, tk_matrix *matrix);

typedef tk_status (*tk_row_visitor)(tk_context *cx, void *user, const tk_matrix_row *row);

/* Visits the rows in order. `steps` is the work for each entry, as tk_tick counts it. */
tk_status tk_matrix_each(tk_context *cx, const tk_matrix *matrix, size_t steps,
                         tk_row_visitor visit, void *user);

/* tk_tape_extend for one of training's tapes. Up to three live at once beside the solver's vectors,
 * so each goes to its file at a quarter of the memory limit. */
static inline tk_status tk_training_tape_extend(tk_context *cx, tk_tape *tape, size_t size,
                                                char **added) {
  if (!tape->file && tape->tail.size > tk_max_size(cx->memory_limit / 4, TK_TAPE_BLOCK))
    TK_TRY(tk_tape_flush(cx, tape));
  return tk_tape_extend(cx, tape, size, added);
}

#endif

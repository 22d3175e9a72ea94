/* The share of rows whose predicted class is right. Two sides that are not classes of one problem
 * would score 0, so they are an error. */
#ifndef TK_ACCURACY_H
#define TK_ACCURACY_H

#include "../features/categories.h"
#include "../keys/tally.h"

/* What one side, y or the prediction, has held so far. */
typedef struct tk_accuracy_side {
  int64_t numbers; /* These are its INTEGERs and REALs. */
  int64_t words;   /* These are its texts that spell no number. */
  /* These are the least and the greatest of its numbers strictly between 0 and 1, or else 0. */
  double least_fraction, greatest_fraction;
  tk_phrase first;
  tk_array room;
} tk_accuracy_side;

/* Start it as {0}. */
typedef struct tk_accuracy {
  int64_t rows, right;
  tk_accuracy_side sides[2];
  tk_tally classes; /* Until a row is right, it tells which sides have each class. */
} tk_accuracy;

/* A row is skipped if either value is missing. */
tk_status tk_accuracy_add(tk_context *cx, tk_accuracy *accuracy, tk_value y, tk_value prediction);
/* *result is NaN if there were no rows. */
tk_status tk_accuracy_finish(tk_context *cx, tk_accuracy *accuracy, double *result);
void tk_accuracy_free(tk_context *cx, tk_accuracy *accuracy);

#endif

/* The inside of a fitter, which fitter.c and parts.c share. */
#ifndef TK_LEARNERS_H
#define TK_LEARNERS_H

#include "kind.h"

struct tk_fitter {
  tk_spec spec;
  tk_fitter_options options;
  tk_learner *learners; /* one for each item */
  int64_t rows;         /* that count: those with a label, if the spec has one */
  bool has_rows;
  tk_array labeled_rows; /* of the present chunk */
  tk_array label_room;
  tk_array row, fields; /* for a row that comes alone */
};

#define TK_IN_LEARNER(cx, status, learner)                                                         \
  TK_IN_COLUMN(cx, status, tk_buffer_text(&(learner)->item->name))

#endif

/* The inside of a fitter, which fitter.c and parts.c share. */
#ifndef TK_LEARNERS_H
#define TK_LEARNERS_H

#include "kind.h"

typedef enum { TK_LABELS_SETTLED, TK_LABELS_UNKNOWN, TK_LABELS_NUMBERS } tk_labels_seen;

typedef struct tk_label_watch {
  tk_labels_seen seen;
  bool has_dropped;
  tk_chunk_builder held;
} tk_label_watch;

struct tk_fitter {
  tk_spec spec;
  tk_fitter_options options;
  tk_learner *learners; /* one for each item */
  int64_t rows;         /* that count: those with a label, if the spec has one */
  bool has_rows, met_missing_word;
  tk_array labeled_rows; /* of the present chunk */
  tk_array label_room;
  tk_label_watch watch;
  tk_array row, fields; /* for a row that comes alone */
};

/* label_watch.c */

/* Looks at a row while the labels are not settled. *is_taken says that it is not to be added. */
tk_status tk_watch_label(tk_context *cx, tk_fitter *fitter, const tk_value *row, bool *is_taken);
/* Adds any rows that still wait. */
tk_status tk_settle_labels_as_classes(tk_context *cx, tk_fitter *fitter);

#define TK_IN_LEARNER(cx, status, learner)                                                         \
  TK_IN_COLUMN(cx, status, tk_buffer_text(&(learner)->item->name))

#endif

/* A column of vectors keeps the labels of the first that has any, and puts each later vector in
 * their order. So the kinds see positions alone. A vector without labels is taken as it is. */
#ifndef TK_VECTOR_LABELS_H
#define TK_VECTOR_LABELS_H

#include "kind.h"

static inline bool tk_keeps_vector_labels(const tk_kind *kind, const tk_fit_rules *rules) {
  return kind->role == TK_ROLE_INPUT && !kind->takes_categories && !rules->ignores_vector_labels;
}

/* If *value is a vector with the `stored` labels in another order, it becomes one in `room` that
 * has their order. Other labels are an error. `stored` is not empty, and is not trusted. */
tk_status tk_align_vector(tk_context *cx, tk_text stored, tk_value *value, tk_buffer *room);

/* Lets the learner keep the labels of the rows' vectors, in its text. If some vector must be
 * aligned, rows->values becomes a column of `copy`, which starts empty. */
tk_status tk_learn_vector_labels(tk_context *cx, tk_learner *learner, tk_learning_rows *rows,
                                 tk_chunk_builder *copy);
/* Takes a part's labels. What a part has learned cannot be aligned, so they must be the same. */
tk_status tk_merge_vector_labels(tk_context *cx, tk_learner *learner, tk_text stored);
/* Appends the member `labels`, if the column has any. */
tk_status tk_describe_vector_labels(tk_context *cx, const tk_fit_column *column, tk_buffer *out);

#endif

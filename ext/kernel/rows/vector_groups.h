/* What a group of the row reducer keeps of its vectors: an accumulator for each position. */
#ifndef TK_VECTOR_GROUPS_H
#define TK_VECTOR_GROUPS_H

#include "../core/raw.h"
#include "accumulators.h"

/* Reads the vectors of one stream. Start it as {.parts = …, .raw = …}. */
typedef struct tk_vector_folder {
  unsigned parts;
  const tk_raw_type *raw; /* It is the type of BLOBs that are no tensors; NULL refuses them. */
  tk_row_form shared;
  tk_input input;
} tk_vector_folder;

/* Takes the length from the stream's first vector, and sets the payload of `groups`, which is
 * empty. */
tk_status tk_vector_groups_start(tk_context *cx, tk_vector_folder *folder, tk_value first,
                                 tk_keys *groups);
/* Adds `count` vectors from `start`, each to its group. None is missing. If one is bad, *culprit is
 * its row. */
tk_status tk_vector_groups_add(tk_context *cx, tk_vector_folder *folder, const tk_column *values,
                               size_t start, size_t count, void *const *groups, size_t *culprit);
/* Gives the count of rows, or else a tensor in `out`, or NULL if no position has a number. */
tk_status tk_vector_group_value(tk_context *cx, const tk_vector_folder *folder, const void *payload,
                                tk_statistic op, tk_buffer *out, tk_value *value);
void tk_vector_folder_free(tk_context *cx, tk_vector_folder *folder);

#endif

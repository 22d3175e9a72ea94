/* A statistic for each position of rows that have one form. */
#ifndef TK_POSITIONS_H
#define TK_POSITIONS_H

#include "../keys/keys.h"
#include "fold.h"

/* Start it as {0} and set fold.statistic. */
typedef struct tk_positions {
  tk_row_form shared;
  tk_fold fold;
  /* Dense rows have cells for every position. */
  tk_array memory;
  tk_cells dense;
  /* Sparse rows have them for the coordinates met so far, as each key's payload. */
  tk_keys keys;
  tk_key_batch batch;
} tk_positions;

/* `row` has passed tk_row_form_check, and has rank 1 or more. `weight` is positive and finite. */
tk_status tk_positions_add(tk_context *cx, tk_positions *positions, const tk_tensor *row,
                           double weight);
/* Leaves `out` empty if no position has a value. */
tk_status tk_positions_result(tk_context *cx, tk_positions *positions, bool wide, tk_buffer *out);
void tk_positions_free(tk_context *cx, tk_positions *positions);

#endif

/* A statistic for each position of rows that have one form. */
#ifndef TK_POSITIONS_H
#define TK_POSITIONS_H

#include "../keys/keys.h"
#include "position_moments.h"

/* Start it as {0} and set moments.statistic. */
typedef struct tk_positions {
  tk_row_form shared;
  int64_t rows[TK_TEXT]; /* of each dtype, so that the result's follows the rows that remain */
  tk_position_moments moments;
  /* The positions of sparse rows are their coordinates, numbered as they first appear. */
  tk_keys numbers;
  tk_key_batch batch;
  tk_array coordinates; /* int64_t [positions, rank] */
} tk_positions;

/* Checks the form of a numeric row and counts it. Unless its rank or its weight is 0, it also adds
 * its elements. With the last row that leaves, the form is forgotten. */
tk_status tk_positions_change(tk_context *cx, tk_positions *positions, const tk_tensor *row,
                              tk_row_change change);
tk_status tk_positions_merge(tk_context *cx, tk_positions *positions, tk_positions *other);
/* Leaves `out` empty if no position has a value. */
tk_status tk_positions_result(tk_context *cx, tk_positions *positions, bool wide, tk_buffer *out);
/* Leaves it as it started. */
void tk_positions_free(tk_context *cx, tk_positions *positions);

#endif

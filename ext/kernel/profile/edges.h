/* The first and the last rows of a source, where titles and totals are. A profile otherwise keeps
 * only counts, which do not say what shares a row. */
#ifndef TK_PROFILE_EDGES_H
#define TK_PROFILE_EDGES_H

#include "profile.h"

enum { TK_TAIL_ROWS = 12 };

/* Start it as {0}. */
typedef struct tk_edge_rows {
  tk_array cells;
  int width, count;
  int64_t positions[TK_HEAD_ROWS]; /* They count the source's rows from 1. */
} tk_edge_rows;

/* Adds a row of the chunk. If there are `most` already, the first one goes. */
tk_status tk_edge_rows_add(tk_context *cx, tk_edge_rows *rows, int most, const tk_chunk *chunk,
                           size_t row, int64_t position);
/* Text is trimmed, and cut if it is long. An empty value is NULL, and a BLOB has no bytes. */
tk_value tk_edge_value(const tk_edge_rows *rows, int row, int column);
/* Counts the values of a row that are not empty. */
int tk_edge_filled(const tk_edge_rows *rows, int row);

#endif

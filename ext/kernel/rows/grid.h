/* A flat stand-in for a key table whose keys are integers that fill much of a box. A payload is
 * found by arithmetic, and the cells are in the order of their keys already.
 *
 * A payload in use is never all zeros. The grid is dropped rather than let it outgrow its keys or a
 * share of the memory limit, so only the key table ever spills. */
#ifndef TK_GRID_H
#define TK_GRID_H

#include "../keys/keys.h"

typedef struct tk_box {
  int rank;
  int64_t least[TK_MAX_RANK];
  uint64_t extent[TK_MAX_RANK];
} tk_box;

/* Start it as {0}, which is not in use. */
typedef struct tk_grid {
  tk_box box;
  size_t payload_size;
  tk_array cells;
} tk_grid;

static inline bool tk_grid_in_use(const tk_grid *grid) {
  return grid->cells.size > 0;
}

TK_INLINE bool tk_grid_coordinate(const tk_value *value, int64_t *coordinate) {
  if (value->type != TK_INTEGER)
    return value->type == TK_REAL && tk_is_whole(value->real, coordinate);
  *coordinate = value->integer;
  return true;
}

/* The payload of the key at `columns` of a row, or NULL if the grid has no cell for it. */
TK_INLINE void *tk_grid_find(const tk_grid *grid, const tk_value *row, const int *columns) {
  size_t cell = 0;
  for (int axis = 0; axis < grid->box.rank; axis++) {
    int64_t coordinate;
    if (!tk_grid_coordinate(&row[columns[axis]], &coordinate))
      return NULL;
    uint64_t offset = (uint64_t)coordinate - (uint64_t)grid->box.least[axis];
    if (offset >= grid->box.extent[axis])
      return NULL;
    cell = cell * grid->box.extent[axis] + offset;
  }
  return (char *)grid->cells.data + cell * grid->payload_size;
}

/* Moves all of a table's keys, of `rank` values each, into an unused grid if they suit one. */
tk_status tk_grid_take_keys(tk_context *cx, tk_grid *grid, tk_keys *keys, int rank);
/* Makes a cell for the key at `columns` of a row, or else moves all the keys back to their table.
 * `batch` is empty, before and after. */
tk_status tk_grid_admit(tk_context *cx, tk_grid *grid, const tk_value *row, const int *columns,
                        tk_keys *keys, tk_key_batch *batch);

/* Start it as {0}. */
typedef struct tk_grid_reader {
  const void *payload; /* NULL after the last key */
  int64_t key[TK_MAX_RANK];
  size_t at;                     /* bytes of cells that have been passed */
  uint64_t offsets[TK_MAX_RANK]; /* of the cell there */
} tk_grid_reader;

tk_status tk_grid_next(tk_context *cx, const tk_grid *grid, tk_grid_reader *reader);

#endif

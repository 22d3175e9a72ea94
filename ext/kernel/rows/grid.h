/* A grid stands in for a key table whose keys are integers that fill much of a box. It has a *cell*
 * for each point of the box, which holds that key's payload. A payload in use is never all zeros.
 *
 * The grid hands its keys back rather than outgrow them or the memory limit, so only the key table
 * ever spills. When it starts and ends depends on the rows alone, not on their chunks. */
#ifndef TK_GRID_H
#define TK_GRID_H

#include "../base/box.h"
#include "../keys/keys.h"

/* Start it as {0}, which is not in use. */
typedef struct tk_grid {
  tk_box box;
  size_t payload_size;
  tk_array cells;
} tk_grid;

static inline bool tk_grid_in_use(const tk_grid *grid) {
  return grid->cells.size > 0;
}

/* Moves all of a table's keys, of `rank` values each, into an unused grid if they suit one. */
tk_status tk_grid_take_keys(tk_context *cx, tk_grid *grid, tk_keys *keys, int rank);
/* Finds the payloads of up to TK_LOOKUP_ROWS rows from `start`, and gives how many. It stops at a
 * row that has no cell. */
size_t tk_grid_find_rows(const tk_grid *grid, tk_key_columns key, size_t start, void **payloads);
/* Makes a cell for the key of a row, or else moves all the keys back to their table. `batch` is
 * scratch. */
tk_status tk_grid_admit(tk_context *cx, tk_grid *grid, tk_key_columns key, size_t row,
                        tk_keys *keys, tk_key_batch *batch);

/* Reads the cells in use, in the order of their keys. Start it as {0}. */
typedef struct tk_grid_reader {
  const void *payload; /* NULL after the last key */
  int64_t key[TK_MAX_RANK];
  size_t at; /* bytes of cells that have been passed */
} tk_grid_reader;

TK_INLINE bool tk_grid_cell_in_use(const tk_grid *grid, size_t at) {
  const tk_u64 *words = (const tk_u64 *)((const char *)grid->cells.data + at);
  for (size_t i = 0; i < grid->payload_size / sizeof *words; i++)
    if (words[i])
      return true;
  return false;
}

TK_INLINE void tk_grid_next(const tk_grid *grid, tk_grid_reader *reader) {
  for (reader->payload = NULL; !reader->payload && reader->at < grid->cells.size;
       reader->at += grid->payload_size) {
    if (reader->at == 0)
      memcpy(reader->key, grid->box.least, sizeof reader->key);
    else
      tk_box_next_point(&grid->box, reader->key);
    if (tk_grid_cell_in_use(grid, reader->at))
      reader->payload = (const char *)grid->cells.data + reader->at;
  }
}

#endif

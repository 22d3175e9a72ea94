/* Decides when keys suit a grid, and moves them between it and the key table. */
#include "grid.h"

/* The gap between the two lets a new grid grow, or keys would move to and fro. */
enum { CELLS_PER_KEY_TO_START = 3, CELLS_PER_KEY_TO_STAY = 4, GRID_SHARE_OF_LIMIT = 4 };

/* So far from the ends of int64 that no arithmetic on a box overflows. */
static bool suits_a_box(const tk_value *value, int64_t *coordinate) {
  return tk_grid_coordinate(value, coordinate) && *coordinate > INT64_MIN / 4 &&
         *coordinate < INT64_MAX / 4;
}

/* With `ahead`, an axis that grows gains a quarter more, so that a grid is copied only rarely. */
static void widen_box(tk_box *box, const int64_t *key, bool ahead) {
  for (int axis = 0; axis < box->rank; axis++) {
    int64_t extent = (int64_t)box->extent[axis], spare = ahead ? extent / 4 : 0;
    int64_t least = extent ? box->least[axis] : key[axis], end = least + extent;
    if (key[axis] < least)
      least = key[axis] - spare;
    if (key[axis] >= end)
      end = key[axis] + 1 + spare;
    box->least[axis] = least;
    box->extent[axis] = (uint64_t)(end - least);
  }
}

static size_t box_cells(const tk_box *box) {
  size_t cells = 1;
  for (int axis = 0; axis < box->rank; axis++)
    cells = tk_multiply_sizes(cells, box->extent[axis]);
  return cells;
}

static size_t most_grid_cells(const tk_context *cx, size_t for_keys, size_t payload_size) {
  size_t left = cx->memory_limit - tk_min_size(cx->memory_used, cx->memory_limit);
  size_t bytes = tk_min_size(left, cx->memory_limit / GRID_SHARE_OF_LIMIT);
  return tk_min_size(for_keys, tk_min_size(bytes, TK_MAX_ALLOCATION) / payload_size);
}

static tk_status allocate_grid(tk_context *cx, tk_grid *grid) {
  return tk_array_resize(cx, &grid->cells, box_cells(&grid->box), grid->payload_size);
}

static void place_in_grid(tk_grid *grid, const int64_t *key, const void *payload) {
  size_t cell = 0;
  for (int axis = 0; axis < grid->box.rank; axis++)
    cell = cell * grid->box.extent[axis] + (size_t)(key[axis] - grid->box.least[axis]);
  memcpy((char *)grid->cells.data + cell * grid->payload_size, payload, grid->payload_size);
}

static bool take_integer_key(tk_text bytes, int rank, int64_t *key) {
  for (int axis = 0; axis < rank; axis++) {
    /* As if it were last, which reads no text; a key with text goes no further. */
    tk_value value = tk_key_take_value(&bytes, true, NULL);
    if (!suits_a_box(&value, &key[axis]))
      return false;
  }
  return true;
}

tk_status tk_grid_take_keys(tk_context *cx, tk_grid *grid, tk_keys *keys, int rank) {
  int64_t key[TK_MAX_RANK] = {0};
  size_t most = most_grid_cells(cx, keys->count * CELLS_PER_KEY_TO_START, keys->payload_size);
  if (most == 0 || tk_keys_spilled(keys))
    return TK_OK;
  *grid = (tk_grid){.box.rank = rank, .payload_size = keys->payload_size};
  for (size_t i = 0; i < keys->count; i++) {
    if (!take_integer_key(tk_keys_key(keys, i), rank, key))
      return TK_OK;
    widen_box(&grid->box, key, false);
    if (box_cells(&grid->box) > most)
      return TK_OK;
    TK_TRY(tk_tick(cx, 16));
  }
  TK_TRY(allocate_grid(cx, grid));
  for (size_t i = 0; i < keys->count && take_integer_key(tk_keys_key(keys, i), rank, key); i++) {
    place_in_grid(grid, key, tk_keys_payload(keys, i));
    TK_TRY(tk_tick(cx, 16));
  }
  tk_keys_free(cx, keys);
  return TK_OK;
}

static bool grid_cell_in_use(const tk_grid *grid, size_t at) {
  const tk_u64 *words = (const tk_u64 *)((const char *)grid->cells.data + at);
  uint64_t bits = 0;
  for (size_t i = 0; i < grid->payload_size / sizeof *words; i++)
    bits |= words[i];
  return bits != 0;
}

tk_status tk_grid_next(tk_context *cx, const tk_grid *grid, tk_grid_reader *reader) {
  const tk_box *box = &grid->box;
  reader->payload = NULL;
  while (!reader->payload && reader->at < grid->cells.size) {
    if (grid_cell_in_use(grid, reader->at)) {
      reader->payload = (const char *)grid->cells.data + reader->at;
      for (int axis = 0; axis < box->rank; axis++)
        reader->key[axis] = box->least[axis] + (int64_t)reader->offsets[axis];
    }
    reader->at += grid->payload_size;
    for (int axis = box->rank - 1; axis >= 0 && ++reader->offsets[axis] == box->extent[axis];
         axis--)
      reader->offsets[axis] = 0;
    TK_TRY(tk_tick(cx, 4));
  }
  return TK_OK;
}

static tk_status return_grid_keys(tk_context *cx, const tk_grid *grid, tk_keys *keys,
                                  tk_key_batch *batch) {
  tk_grid_reader reader = {0};
  const void *cells[TK_BATCH_KEYS] = {0};
  TK_TRY(tk_grid_next(cx, grid, &reader));
  while (reader.payload) {
    tk_value key[TK_MAX_RANK];
    for (int axis = 0; axis < grid->box.rank; axis++)
      key[axis] = tk_integer(reader.key[axis]);
    cells[batch->count] = reader.payload;
    TK_TRY(
        tk_key_add_columns(cx, batch, key, (const int[]){0, 1, 2, 3, 4, 5, 6, 7}, grid->box.rank));
    TK_TRY(tk_grid_next(cx, grid, &reader));
    if (tk_key_end(batch) || !reader.payload) {
      void *payloads[TK_BATCH_KEYS];
      TK_TRY(tk_keys_lookup(cx, keys, batch, payloads));
      for (size_t i = 0; i < batch->count; i++)
        memcpy(payloads[i], cells[i], grid->payload_size);
      tk_key_batch_clear(batch);
    }
  }
  return TK_OK;
}

/* The grid is about to go, so the table may have the memory that it would have had alone. */
static tk_status give_up_grid(tk_context *cx, const tk_grid *grid, tk_keys *keys,
                              tk_key_batch *batch) {
  cx->memory_used -= grid->cells.capacity;
  tk_status status = return_grid_keys(cx, grid, keys, batch);
  cx->memory_used += grid->cells.capacity;
  return status;
}

static tk_status copy_grid(tk_context *cx, const tk_grid *grid, tk_grid *wider) {
  tk_grid_reader reader = {0};
  TK_TRY(allocate_grid(cx, wider));
  for (;;) {
    TK_TRY(tk_grid_next(cx, grid, &reader));
    if (!reader.payload)
      return TK_OK;
    place_in_grid(wider, reader.key, reader.payload);
  }
}

/* Can a box that holds this key too still be a grid? */
static bool widen_grid_box(const tk_context *cx, const tk_grid *grid, const tk_value *row,
                           const int *columns, tk_box *box) {
  int64_t key[TK_MAX_RANK] = {0};
  size_t keys = 0;
  for (int axis = 0; axis < box->rank; axis++)
    if (!suits_a_box(&row[columns[axis]], &key[axis]))
      return false;
  widen_box(box, key, true);
  for (size_t at = 0; at < grid->cells.size; at += grid->payload_size)
    keys += grid_cell_in_use(grid, at);
  return box_cells(box) <= most_grid_cells(cx, keys * CELLS_PER_KEY_TO_STAY, grid->payload_size);
}

/* Are the cells of `box` the first ones of `wider`? So it is for sorted rows. */
static bool box_starts(const tk_box *box, const tk_box *wider) {
  bool starts = true;
  for (int axis = 0; axis < box->rank; axis++)
    starts &= box->least[axis] == wider->least[axis] &&
              (axis == 0 || box->extent[axis] == wider->extent[axis]);
  return starts;
}

tk_status tk_grid_admit(tk_context *cx, tk_grid *grid, const tk_value *row, const int *columns,
                        tk_keys *keys, tk_key_batch *batch) {
  tk_grid wider = {.box = grid->box, .payload_size = grid->payload_size};
  bool stays = widen_grid_box(cx, grid, row, columns, &wider.box);
  if (stays && box_starts(&grid->box, &wider.box)) {
    grid->box = wider.box;
    return allocate_grid(cx, grid);
  }
  tk_status status = stays ? copy_grid(cx, grid, &wider) : give_up_grid(cx, grid, keys, batch);
  tk_array_free(cx, &grid->cells);
  *grid = wider;
  return status;
}

/* Decides when keys suit a grid, and moves them between it and the key table. */
#include "grid.h"

/* How many cells a grid may have for each key. One that is small beside the processor's cache and
 * the cost of a query may be emptier. A grid in use may have a third more than a new one, or its
 * keys would move to and fro. */
enum { CELLS_PER_KEY = 3, CELLS_PER_KEY_IF_SMALL = 18, SMALL_GRID_CELLS = 1 << 20 };

/* So far from the ends of int64 that no arithmetic on a box overflows. */
static bool suits_a_box(tk_value value, int64_t *coordinate) {
  *coordinate = value.integer;
  return (value.type == TK_INTEGER ||
          (value.type == TK_REAL && tk_is_whole(value.real, coordinate))) &&
         *coordinate > INT64_MIN / 4 && *coordinate < INT64_MAX / 4;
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

/* Keys that come in no order soon show most of their range. This leaves room for the rest. */
static void pad_box(tk_box *box) {
  for (int axis = 0; axis < box->rank; axis++) {
    uint64_t spare = box->extent[axis] / 128;
    box->least[axis] -= (int64_t)spare;
    box->extent[axis] += 2 * spare;
  }
}

/* The limit must hold the grid and a table with all its keys, so that they can always move. */
static size_t most_grid_cells(const tk_context *cx, const tk_keys *keys, int rank,
                              size_t key_count) {
  enum { LONGEST_INTEGER_KEY = 9 };
  size_t cost = keys->payload_size + tk_keys_entry_cost(keys) + (size_t)rank * LONGEST_INTEGER_KEY;
  size_t if_small =
      tk_min_size(tk_multiply_sizes(key_count, CELLS_PER_KEY_IF_SMALL), SMALL_GRID_CELLS);
  return tk_min_size(tk_max_size(key_count * CELLS_PER_KEY, if_small),
                     tk_min_size(cx->memory_limit / 8 * 7, TK_MAX_ALLOCATION) / cost);
}

static tk_status allocate_grid(tk_context *cx, tk_grid *grid) {
  size_t size = tk_box_size(&grid->box) * grid->payload_size;
  TK_TRY(tk_array_set_capacity(cx, &grid->cells, size));
  memset((char *)grid->cells.data + grid->cells.size, 0, size - grid->cells.size);
  grid->cells.size = size;
  return tk_tick(cx, size / 8);
}

static void place_in_grid(tk_grid *grid, const int64_t *key, const void *payload) {
  const tk_i64 *axes[TK_MAX_RANK];
  uint32_t cell = 0;
  for (int axis = 0; axis < grid->box.rank; axis++)
    axes[axis] = &key[axis];
  tk_box_number_points(&grid->box, axes, 1, 1, &cell);
  memcpy((char *)grid->cells.data + cell * grid->payload_size, payload, grid->payload_size);
}

static bool take_integer_key(tk_text bytes, int rank, int64_t *key) {
  for (int axis = 0; axis < rank; axis++) {
    /* As if it were last, which reads no text; a key with text goes no further. */
    tk_value value = tk_key_take_value(&bytes, true, NULL);
    if (!suits_a_box(value, &key[axis]))
      return false;
  }
  return true;
}

tk_status tk_grid_take_keys(tk_context *cx, tk_grid *grid, tk_keys *keys, int rank) {
  int64_t key[TK_MAX_RANK] = {0};
  size_t most = most_grid_cells(cx, keys, rank, keys->count);
  if (most == 0 || tk_keys_spilled(keys))
    return TK_OK;
  *grid = (tk_grid){.box.rank = rank, .payload_size = keys->payload_size};
  for (size_t i = 0; i < keys->count; i++) {
    if (!take_integer_key(tk_keys_key(keys, i), rank, key))
      return TK_OK;
    widen_box(&grid->box, key, false);
    if (tk_box_size(&grid->box) > most)
      return TK_OK;
    TK_TRY(tk_tick(cx, 16));
  }
  tk_box padded = grid->box;
  pad_box(&padded);
  if (tk_box_size(&padded) <= most)
    grid->box = padded;
  TK_TRY(allocate_grid(cx, grid));
  for (size_t i = 0; i < keys->count && take_integer_key(tk_keys_key(keys, i), rank, key); i++) {
    place_in_grid(grid, key, tk_keys_payload(keys, i));
    TK_TRY(tk_tick(cx, 16));
  }
  tk_keys_free(cx, keys);
  return TK_OK;
}

size_t tk_grid_find_rows(const tk_grid *grid, tk_key_columns key, size_t start, void **payloads) {
  size_t count = tk_min_size(key.chunk->count - start, TK_LOOKUP_ROWS);
  const tk_i64 *axes[TK_MAX_RANK];
  int64_t converted[TK_MAX_RANK][TK_BATCH_KEYS];
  uint32_t cells[TK_LOOKUP_ROWS];
  for (int axis = 0; axis < grid->box.rank; axis++) {
    const tk_column *column = &key.chunk->columns[key.columns[axis]];
    axes[axis] = &column->data[start].integer;
    if (column->type == TK_INTEGER)
      continue;
    axes[axis] = converted[axis];
    count = tk_min_size(count, TK_BATCH_KEYS);
    for (size_t i = 0; i < count; i++)
      if (!suits_a_box(tk_column_value(column, start + i), &converted[axis][i]))
        count = i;
  }
  count = tk_box_number_points(&grid->box, axes, 1, count, cells);
  char *first = grid->cells.data;
  for (size_t i = 0, size = grid->payload_size; i < count; i++)
    payloads[i] = first + cells[i] * size;
  return count;
}

static tk_status return_grid_keys(tk_context *cx, const tk_grid *grid, tk_keys *keys,
                                  tk_key_batch *batch) {
  tk_grid_reader reader = {0};
  const void *cells[TK_BATCH_KEYS] = {0};
  tk_key_batch_clear(batch);
  for (tk_grid_next(grid, &reader); reader.payload;) {
    cells[batch->count] = reader.payload;
    for (int axis = 0; axis < grid->box.rank; axis++)
      TK_TRY(tk_key_add_value(cx, batch, &(tk_value){TK_INTEGER, {reader.key[axis]}}, false));
    tk_grid_next(grid, &reader);
    if (tk_key_end(batch) || !reader.payload) {
      void *payloads[TK_BATCH_KEYS];
      TK_TRY(tk_keys_lookup(cx, keys, batch, payloads));
      for (size_t i = 0; i < batch->count; i++) {
        assert(cells[i]);
        memcpy(payloads[i], cells[i], grid->payload_size);
      }
      tk_key_batch_clear(batch);
    }
  }
  return TK_OK;
}

static tk_status copy_grid(tk_context *cx, const tk_grid *grid, tk_grid *wider) {
  tk_grid_reader reader = {0};
  TK_TRY(allocate_grid(cx, wider));
  for (tk_grid_next(grid, &reader); reader.payload; tk_grid_next(grid, &reader)) {
    place_in_grid(wider, reader.key, reader.payload);
    TK_TRY(tk_tick(cx, 16));
  }
  return TK_OK;
}

/* Can a box that holds this row's key too still be a grid? */
static bool widen_grid_box(const tk_context *cx, const tk_grid *grid, tk_key_columns key,
                           size_t row, const tk_keys *keys, tk_box *box) {
  int64_t point[TK_MAX_RANK] = {0};
  size_t key_count = 0;
  for (int axis = 0; axis < box->rank; axis++)
    if (!suits_a_box(tk_chunk_value(key.chunk, key.columns[axis], row), &point[axis]))
      return false;
  widen_box(box, point, true);
  for (size_t at = 0; at < grid->cells.size; at += grid->payload_size)
    key_count += tk_grid_cell_in_use(grid, at);
  return tk_box_size(box) <= most_grid_cells(cx, keys, box->rank, key_count + key_count / 3);
}

/* Are the cells of `box` the first ones of `wider`? So it is for sorted rows. */
static bool box_starts(const tk_box *box, const tk_box *wider) {
  bool starts = true;
  for (int axis = 0; axis < box->rank; axis++)
    starts &= box->least[axis] == wider->least[axis] &&
              (axis == 0 || box->extent[axis] == wider->extent[axis]);
  return starts;
}

tk_status tk_grid_admit(tk_context *cx, tk_grid *grid, tk_key_columns key, size_t row,
                        tk_keys *keys, tk_key_batch *batch) {
  tk_grid wider = {.box = grid->box, .payload_size = grid->payload_size};
  bool stays = widen_grid_box(cx, grid, key, row, keys, &wider.box);
  if (stays && box_starts(&grid->box, &wider.box)) {
    grid->box = wider.box;
    return allocate_grid(cx, grid);
  }
  tk_status status = stays ? copy_grid(cx, grid, &wider) : return_grid_keys(cx, grid, keys, batch);
  tk_array_free(cx, &grid->cells);
  *grid = wider;
  return status;
}

/* Finds the cells of a row's positions, and makes the result. Sparse rows cost by their entries,
 * never by their shape. */
#include "positions.h"

/* How many positions have cells. */
static size_t positions_held(const tk_positions *positions) {
  if (positions->shared.form.sparse)
    return positions->keys.count;
  return positions->dense.at ? positions->shared.form.count : 0;
}

static tk_cells position_cells(const tk_positions *positions, size_t position) {
  if (positions->shared.form.sparse)
    return (tk_cells){tk_keys_payload(&positions->keys, position), 1};
  return (tk_cells){positions->dense.at + position, positions->dense.stride};
}

static tk_status promote_positions(tk_context *cx, tk_positions *positions) {
  for (size_t i = 0, held = positions_held(positions); i < held; i++) {
    tk_fold_promote(&positions->fold, position_cells(positions, i));
    TK_TRY(tk_tick(cx, 8));
  }
  positions->fold.real = true;
  return TK_OK;
}

/* Each kind of cell starts at a multiple of 32 bytes, so that no vector spans two cache lines. */
static tk_status allocate_dense_cells(tk_context *cx, tk_positions *positions, size_t count) {
  size_t stride = (count + 3) / 4 * 4;
  size_t cells = tk_multiply_sizes(stride, tk_fold_cell_count(positions->fold.statistic));
  TK_TRY(tk_array_resize(cx, &positions->memory, tk_add_sizes(cells, 4), sizeof(uint64_t)));
  char *memory = positions->memory.data;
  positions->dense = (tk_cells){(tk_u64 *)(memory + (0 - (uintptr_t)memory) % 32), stride};
  return TK_OK;
}

static tk_status add_dense_positions(tk_context *cx, tk_positions *positions, const tk_tensor *row,
                                     double weight) {
  if (!positions->dense.at)
    TK_TRY(allocate_dense_cells(cx, positions, row->count));
  if (weight == 1 && tk_fold_whole_row(cx, &positions->fold, positions->dense, row))
    return tk_tick(cx, row->count);
  for (size_t start = 0; start < row->count; start += TK_SLAB)
    TK_TRY(tk_fold_slab(cx, &positions->fold, position_cells(positions, start), row, start,
                        tk_min_size(row->count - start, TK_SLAB), weight));
  return TK_OK;
}

/* Fills the batch with the coordinates of entries from `start` on. */
static tk_status batch_position_keys(tk_context *cx, tk_key_batch *batch, const tk_tensor *row,
                                     size_t start) {
  const tk_i64 *indices = row->indices + start * (size_t)row->rank;
  tk_key_batch_clear(batch);
  do {
    for (int axis = 0; axis < row->rank; axis++) {
      tk_value coordinate = tk_integer(*indices++);
      TK_TRY(tk_key_add_value(cx, batch, &coordinate, axis == row->rank - 1));
    }
  } while (!tk_key_end(batch) && start + batch->count < row->count);
  return TK_OK;
}

/* The cells are gathered side by side, folded as dense ones are, and put back. That is safe because
 * a row never repeats a coordinate. */
static tk_status add_sparse_positions(tk_context *cx, tk_positions *positions, const tk_tensor *row,
                                      double weight) {
  size_t cell_count = tk_fold_cell_count(positions->fold.statistic);
  tk_key_batch *batch = &positions->batch;
  positions->keys.payload_size = cell_count * sizeof(uint64_t);
  for (size_t start = 0; start < row->count; start += batch->count) {
    void *payloads[TK_BATCH_KEYS];
    _Alignas(32) uint64_t gathered[TK_MAX_CELLS * TK_BATCH_KEYS];
    TK_TRY(batch_position_keys(cx, batch, row, start));
    TK_TRY(tk_keys_lookup(cx, &positions->keys, batch, payloads));
    for (size_t cell = 0; cell < cell_count; cell++)
      for (size_t i = 0; i < batch->count; i++)
        gathered[cell * TK_BATCH_KEYS + i] = ((tk_u64 *)payloads[i])[cell];
    TK_TRY(tk_fold_slab(cx, &positions->fold, (tk_cells){gathered, TK_BATCH_KEYS}, row, start,
                        batch->count, weight));
    for (size_t cell = 0; cell < cell_count; cell++)
      for (size_t i = 0; i < batch->count; i++)
        ((tk_u64 *)payloads[i])[cell] = gathered[cell * TK_BATCH_KEYS + i];
  }
  return TK_OK;
}

tk_status tk_positions_add(tk_context *cx, tk_positions *positions, const tk_tensor *row,
                           double weight) {
  const tk_fold *fold = &positions->fold;
  if (!fold->real &&
      (tk_dtype_is_float(row->dtype) || weight != 1 || fold->statistic == TK_STATISTIC_VARIANCE))
    TK_TRY(promote_positions(cx, positions));
  if (row->count == 0)
    return TK_OK;
  return row->sparse ? add_sparse_positions(cx, positions, row, weight)
                     : add_dense_positions(cx, positions, row, weight);
}

static tk_dtype positions_result_dtype(tk_statistic statistic, tk_dtype rows, bool wide) {
  if (statistic == TK_STATISTIC_SIZE)
    return TK_INT64;
  if (tk_dtype_is_float(rows))
    return wide ? TK_FLOAT64 : rows;
  if (statistic == TK_STATISTIC_MIN || statistic == TK_STATISTIC_MAX)
    return rows;
  return statistic == TK_STATISTIC_SUM ? TK_INT64 : TK_FLOAT64;
}

static tk_status store_position(tk_context *cx, const tk_fold *fold, tk_cells cells, tk_dtype dtype,
                                const tk_slots *slots, size_t slot) {
  tk_value value;
  TK_TRY(tk_fold_value(cx, fold, cells, &value));
  if (value.type == TK_NULL &&
      (fold->statistic == TK_STATISTIC_SUM || fold->statistic == TK_STATISTIC_SIZE))
    value = tk_integer(0);
  else if (value.type == TK_REAL && isnan(value.real))
    value = tk_null(); /* stored as the one NaN */
  TK_TRY(tk_store_number(cx, value, dtype, slots->values, slot));
  return tk_tick(cx, 8);
}

static tk_status store_sparse_positions(tk_context *cx, tk_positions *positions,
                                        tk_keys_reader *reader, const tk_tensor *form,
                                        const tk_slots *slots) {
  int64_t *indices = slots->indices;
  TK_TRY(tk_keys_read(cx, &positions->keys, true, reader));
  for (size_t slot = 0; slot < slots->count;) {
    TK_TRY(tk_keys_next(cx, reader));
    uint64_t copy[TK_MAX_CELLS];
    memcpy(copy, reader->payload, positions->keys.payload_size);
    tk_cells cells = {copy, 1};
    if (tk_fold_has_value(&positions->fold, cells)) {
      tk_text key = reader->key;
      char *no_text = NULL;
      for (int axis = 0; axis < form->rank; axis++)
        *indices++ = tk_key_take_value(&key, axis == form->rank - 1, &no_text).integer;
      TK_TRY(store_position(cx, &positions->fold, cells, form->dtype, slots, slot++));
    }
  }
  return TK_OK;
}

tk_status tk_positions_result(tk_context *cx, tk_positions *positions, bool wide, tk_buffer *out) {
  const tk_fold *fold = &positions->fold;
  size_t held = positions_held(positions), with_value = 0;
  for (size_t i = 0; i < held; i++)
    with_value += tk_fold_has_value(fold, position_cells(positions, i));
  out->size = 0;
  if (with_value == 0)
    return TK_OK;

  tk_tensor form = positions->shared.form;
  form.dtype = positions_result_dtype(fold->statistic, form.dtype, wide);
  form.count = form.sparse ? with_value : held;
  tk_slots slots;
  TK_TRY(tk_tensor_allocate(cx, &form, out, &slots));
  if (form.sparse) {
    tk_keys_reader reader = {0};
    tk_status status = store_sparse_positions(cx, positions, &reader, &form, &slots);
    tk_keys_close(cx, &reader);
    return status;
  }
  for (size_t i = 0; i < held; i++)
    TK_TRY(store_position(cx, fold, position_cells(positions, i), form.dtype, &slots, i));
  return TK_OK;
}

void tk_positions_free(tk_context *cx, tk_positions *positions) {
  tk_array_free(cx, &positions->shared.text);
  tk_array_free(cx, &positions->memory);
  tk_keys_free(cx, &positions->keys);
  tk_key_batch_free(cx, &positions->batch);
}

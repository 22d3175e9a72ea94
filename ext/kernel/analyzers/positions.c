/* Finds the positions of a row's elements, and makes the result. Sparse rows cost by their entries,
 * never by their shape, and under a moving window by the entries of the rows that remain. */
#include "positions.h"

_Static_assert((int)TK_BATCH_KEYS <= (int)TK_SEGMENT, "a batch of coordinates must fit a span");

/* So few positions without a value are not worth dropping. */
enum { TOLERATED_EMPTY_POSITIONS = 64 };

static size_t positions_held(const tk_positions *positions) {
  const tk_tensor *form = &positions->shared.form;
  return form->sparse ? positions->numbers.count : form->count;
}

/* The promoted dtype of the rows; TK_ANY_DTYPE if there is none. */
static tk_dtype dtype_of_rows(const tk_positions *positions) {
  tk_dtype promoted = TK_ANY_DTYPE;
  for (tk_dtype dtype = TK_FLOAT32; dtype < TK_TEXT; dtype++)
    if (positions->rows[dtype] > 0)
      promoted = promoted == TK_ANY_DTYPE ? dtype : tk_dtype_promote(promoted, dtype);
  return promoted;
}

/* Numbers the first of `count` distinct coordinates, as many as one batch takes. */
static tk_status number_coordinates(tk_context *cx, tk_positions *positions, const tk_i64 *indices,
                                    size_t count, uint32_t *numbers, tk_span *span) {
  size_t rank = (size_t)positions->shared.form.rank, known = positions->numbers.count;
  tk_key_batch *batch = &positions->batch;
  tk_key_batch_clear(batch);
  do {
    for (size_t axis = 0; axis < rank; axis++) {
      tk_value coordinate = tk_integer(indices[batch->count * rank + axis]);
      TK_TRY(tk_key_add_value(cx, batch, &coordinate, axis == rank - 1));
    }
  } while (!tk_key_end(batch) && batch->count < count);
  void *payloads[TK_BATCH_KEYS];
  TK_TRY(tk_keys_lookup(cx, &positions->numbers, batch, payloads));
  for (size_t i = 0; i < batch->count; i++) {
    numbers[i] = (uint32_t)tk_keys_position(&positions->numbers, payloads[i]);
    if (numbers[i] >= known)
      TK_TRY(
          tk_array_append(cx, &positions->coordinates, indices + i * rank, rank * sizeof(int64_t)));
  }
  *span = (tk_span){0, batch->count, numbers, positions->numbers.count};
  return TK_OK;
}

static tk_status add_sparse_positions(tk_context *cx, tk_positions *positions, const tk_tensor *row,
                                      tk_row_change change) {
  tk_span span;
  for (size_t start = 0; start < row->count; start += span.count) {
    uint32_t numbers[TK_BATCH_KEYS];
    TK_TRY(number_coordinates(cx, positions, row->indices + start * (size_t)row->rank,
                              row->count - start, numbers, &span));
    TK_TRY(tk_position_moments_add_entries(cx, &positions->moments, &span, row, start, change));
  }
  return TK_OK;
}

tk_status tk_positions_change(tk_context *cx, tk_positions *positions, const tk_tensor *row,
                              tk_row_change change) {
  TK_TRY(tk_row_form_check(cx, &positions->shared, row));
  positions->rows[row->dtype] += change.sign;
  if (change.sign < 0 && dtype_of_rows(positions) == TK_ANY_DTYPE) {
    tk_positions_free(cx, positions);
    return TK_OK;
  }
  if (row->rank == 0 || change.weight == 0)
    return TK_OK;
  return row->sparse ? add_sparse_positions(cx, positions, row, change)
                     : tk_position_moments_add_dense(cx, &positions->moments, row, change);
}

/* Carries over those positions of sparse `other` that have a value. */
static tk_status merge_sparse_positions(tk_context *cx, tk_positions *positions,
                                        const tk_positions *other) {
  size_t rank = (size_t)other->shared.form.rank;
  tk_position_scratch scratch = {0};
  for (size_t next = 0, held = positions_held(other); next < held;) {
    uint32_t sources[TK_BATCH_KEYS], numbers[TK_BATCH_KEYS];
    int64_t indices[TK_BATCH_KEYS * TK_MAX_RANK];
    tk_span to, from = {.list = sources};
    for (; next < held && from.count < TK_BATCH_KEYS; next++) {
      if (tk_position_weight(&other->moments, next, &scratch) == 0)
        continue;
      memcpy(indices + from.count * rank, (const int64_t *)other->coordinates.data + next * rank,
             rank * sizeof *indices);
      sources[from.count++] = (uint32_t)next;
    }
    if (from.count == 0)
      break;
    TK_TRY(number_coordinates(cx, positions, indices, from.count, numbers, &to));
    assert(to.count > 0 && to.count <= from.count);
    from.count = to.count;
    next = sources[to.count - 1] + (size_t)1;
    TK_TRY(tk_position_moments_merge(cx, &positions->moments, &to, &other->moments, &from));
  }
  return TK_OK;
}

tk_status tk_positions_merge(tk_context *cx, tk_positions *positions, tk_positions *other) {
  if (dtype_of_rows(other) == TK_ANY_DTYPE)
    return TK_OK;
  TK_TRY(tk_row_form_check(cx, &positions->shared, &other->shared.form));
  for (tk_dtype dtype = TK_FLOAT32; dtype < TK_TEXT; dtype++)
    positions->rows[dtype] += other->rows[dtype];
  if (other->shared.form.sparse)
    return merge_sparse_positions(cx, positions, other);
  TK_TRY(tk_position_moments_settle(cx, &other->moments));
  size_t held = other->shared.form.rank > 0 ? positions_held(other) : 0;
  for (size_t start = 0; start < held; start += TK_SEGMENT) {
    tk_span span = {start, tk_min_size(held - start, TK_SEGMENT), NULL, held};
    TK_TRY(tk_position_moments_merge(cx, &positions->moments, &span, &other->moments, &span));
  }
  positions->moments.whole_rows += other->moments.whole_rows;
  return TK_OK;
}

/* Forgets the coordinates that only rows which have left had. */
static tk_status drop_empty_positions(tk_context *cx, tk_positions *positions) {
  tk_positions old = *positions;
  *positions = (tk_positions){.moments.statistic = old.moments.statistic};
  tk_status status = tk_positions_merge(cx, positions, &old);
  tk_positions_free(cx, &old);
  return status;
}

/* A result in the making. */
typedef struct positions_writer {
  const tk_positions *positions;
  tk_dtype dtype;
  tk_slots slots;
  tk_position_scratch scratch;
} positions_writer;

static tk_status write_position(tk_context *cx, positions_writer *writer, size_t position,
                                size_t slot) {
  const tk_position_moments *moments = &writer->positions->moments;
  tk_value value;
  TK_TRY(tk_position_value(cx, moments, position, writer->dtype == TK_INT64, &writer->scratch,
                           &value));
  if (value.type == TK_NULL &&
      (moments->statistic == TK_STATISTIC_SUM || moments->statistic == TK_STATISTIC_SIZE))
    value = tk_integer(0);
  TK_TRY(tk_store_number(cx, value, writer->dtype, writer->slots.values, slot));
  return tk_tick(cx, moments->statistic == TK_STATISTIC_VARIANCE ? 128 : 16);
}

static tk_status write_sparse_positions(tk_context *cx, positions_writer *writer, tk_array *order) {
  const tk_positions *positions = writer->positions;
  tk_tensor entries = positions->shared.form;
  entries.count = positions_held(positions);
  entries.indices = positions->coordinates.data;
  TK_TRY(tk_sort_entries(cx, &entries, &(tk_axes){entries.rank, {0, 1, 2, 3, 4, 5, 6, 7}}, order));
  for (size_t i = 0, slot = 0; i < entries.count; i++) {
    size_t position = ((const tk_sort_item *)order->data)[i].position;
    if (tk_position_weight(&positions->moments, position, &writer->scratch) == 0)
      continue;
    tk_tensor_coordinates(&entries, position, writer->slots.indices + slot * (size_t)entries.rank);
    TK_TRY(write_position(cx, writer, position, slot++));
  }
  return TK_OK;
}

tk_status tk_positions_result(tk_context *cx, tk_positions *positions, bool wide, tk_buffer *out) {
  positions_writer writer = {.positions = positions};
  bool sparse = positions->shared.form.sparse;
  size_t held = positions_held(positions), with_value = 0;
  TK_TRY(tk_position_moments_settle(cx, &positions->moments));
  for (size_t i = 0; i < held && (sparse || with_value == 0); i++) {
    with_value += tk_position_weight(&positions->moments, i, &writer.scratch) > 0;
    TK_TRY(tk_tick(cx, 4));
  }
  if (sparse && held > 2 * with_value + TOLERATED_EMPTY_POSITIONS)
    TK_TRY(drop_empty_positions(cx, positions));
  out->size = 0;
  if (with_value == 0)
    return TK_OK;

  tk_tensor form = positions->shared.form;
  form.dtype = tk_statistic_dtype(positions->moments.statistic, dtype_of_rows(positions));
  if (wide && form.dtype == TK_FLOAT32)
    form.dtype = TK_FLOAT64;
  writer.dtype = form.dtype;
  form.count = with_value;
  TK_TRY(tk_tensor_allocate(cx, &form, out, &writer.slots));
  if (sparse) {
    tk_array order = {0};
    tk_status status = write_sparse_positions(cx, &writer, &order);
    tk_array_free(cx, &order);
    return status;
  }
  for (size_t i = 0; i < held; i++)
    TK_TRY(write_position(cx, &writer, i, i));
  return TK_OK;
}

void tk_positions_free(tk_context *cx, tk_positions *positions) {
  tk_array_free(cx, &positions->shared.text);
  tk_position_moments_free(cx, &positions->moments);
  tk_keys_free(cx, &positions->numbers);
  tk_key_batch_free(cx, &positions->batch);
  tk_array_free(cx, &positions->coordinates);
  *positions = (tk_positions){.moments.statistic = positions->moments.statistic};
}

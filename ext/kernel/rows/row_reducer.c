/* Reduces entries that arrive as rows. A chunk goes through three steps: its rows are read and
 * checked, each row's group is found, and its value is folded into that group's accumulator.
 *
 * The groups are in a key table, or in a grid while their coordinates suit one. Either way a
 * group's values are folded in the order of the rows. */
#include "../syntax/syntax.h"
#include "grid.h"
#include "rows.h"
#include "vector_groups.h"

enum { ROWS_BEFORE_GRID = 1024 };

static const char *const row_op_names[] = {"sum", "mean", "min", "max", "count", NULL};
static const tk_statistic row_ops[TK_ROW_OPS] = {
    TK_STATISTIC_SUM, TK_STATISTIC_MEAN, TK_STATISTIC_MIN, TK_STATISTIC_MAX, TK_STATISTIC_SIZE};

/* A stream's first value decides between numbers and vectors, unless the options have. */
typedef enum { VALUES_UNSEEN, VALUES_ABSENT, VALUES_NUMBERS, VALUES_VECTORS } row_values;

struct tk_row_reducer {
  tk_statistic ops[TK_ROW_OPS];
  int op_count;
  unsigned parts; /* of an accumulator */
  row_values values;
  bool has_shape;
  tk_tensor form;
  tk_plan plan;
  tk_keys groups;
  tk_keys_reader reader;
  tk_array unescaped; /* the text coordinates of the group being read */
  tk_grid grid;       /* if it is in use, it has all the groups */
  tk_grid_reader grid_reader;
  uint64_t keyed_rows, next_grid_try; /* a grid is tried whenever these rows have doubled */
  tk_key_batch batch;
  tk_chunk_builder read_rows; /* of a chunk that needed reading */
  tk_vector_folder vectors;
  tk_buffer results[TK_ROW_OPS]; /* They hold the vectors of the group being read. */
};

static tk_status add_row_op(tk_context *cx, void *user, tk_value name) {
  tk_row_reducer *reducer = user;
  int op = 0;
  TK_TRY(tk_option_word(cx, "op", name, row_op_names, &op));
  for (int i = 0; i < reducer->op_count; i++)
    if (reducer->ops[i] == row_ops[op])
      return TK_FAIL(cx, "op %s is repeated", row_op_names[op]);
  reducer->ops[reducer->op_count++] = row_ops[op];
  return TK_OK;
}

static tk_status choose_row_ops(tk_context *cx, const tk_row_reducer_options *options,
                                tk_row_reducer *reducer) {
  TK_TRY(options->op.type == TK_STRING ? tk_list_each(cx, options->op, add_row_op, reducer)
                                       : add_row_op(cx, reducer, options->op));
  if (reducer->op_count == 0)
    return TK_FAIL(cx, "op must name an operation, not %s", tk_quote(options->op).text);
  reducer->parts = reducer->vectors.parts = tk_parts_for_ops(reducer->ops, reducer->op_count);
  TK_TRY(tk_option_raw_type(cx, "raw", options->raw, &reducer->vectors.raw));
  if (options->lacks_value && (reducer->parts != 0 || reducer->vectors.raw))
    return TK_FAIL(cx, "the option value is required, except with op=count alone");
  reducer->values = options->lacks_value    ? VALUES_ABSENT
                    : options->numbers_only ? VALUES_NUMBERS
                                            : VALUES_UNSEEN;
  return TK_OK;
}

static tk_status configure_row_reducer(tk_context *cx, const tk_row_reducer_options *options,
                                       tk_row_reducer *reducer) {
  tk_tensor *form = &reducer->form;
  tk_axes axes;
  bool keep_dims = false;
  if (options->rank > TK_MAX_RANK)
    return TK_FAIL(cx, "the rank is at most %d, not %d", TK_MAX_RANK, options->rank);
  form->rank = options->rank;
  form->named = form->rank > 0;
  for (int axis = 0; axis < form->rank; axis++)
    form->axes[axis].name = options->names[axis];
  reducer->has_shape = options->shape.type != TK_NULL;
  TK_TRY(tk_option_shape(cx, options->shape, 0, form));
  if (form->rank != options->rank)
    return TK_FAIL(cx, "shape %s has %d axes, but a row has %d coordinates",
                   tk_quote_shape(form).text, form->rank, options->rank);
  TK_TRY(tk_read_axes(cx, form, options->axes, true, &axes));
  TK_TRY(tk_option_flag(cx, "keep_dims", options->keep_dims, &keep_dims));
  TK_TRY(choose_row_ops(cx, options, reducer));
  tk_plan_reduction(form, &axes, keep_dims, &reducer->plan);
  reducer->groups = tk_accumulator_table(reducer->parts);
  reducer->groups.may_spill = true;
  reducer->next_grid_try = ROWS_BEFORE_GRID;
  reducer->read_rows.chunk.width = form->rank + 1;
  return TK_OK;
}

tk_status tk_row_reducer_new(tk_context *cx, const tk_row_reducer_options *options,
                             tk_row_reducer **reducer) {
  *reducer = tk_new(cx, sizeof **reducer);
  tk_status status = *reducer ? configure_row_reducer(cx, options, *reducer) : TK_NO_MEMORY;
  if (status != TK_OK) {
    tk_delete(cx, *reducer);
    *reducer = NULL;
  }
  return status;
}

const tk_plan *tk_row_reducer_plan(const tk_row_reducer *reducer) {
  return &reducer->plan;
}

const char *tk_row_reducer_op(const tk_row_reducer *reducer, int position) {
  for (int op = 0; position < reducer->op_count && op < TK_ROW_OPS; op++)
    if (row_ops[op] == reducer->ops[position])
      return row_op_names[op];
  return NULL;
}

/* Finds the accumulators of *count rows from `start`, which may be none for now. */
static tk_status find_groups(tk_context *cx, tk_row_reducer *reducer, const tk_chunk *chunk,
                             size_t start, void **payloads, size_t *count) {
  tk_key_columns key = {chunk, reducer->plan.group.axis, reducer->plan.group.count};
  if (reducer->keyed_rows == reducer->next_grid_try) {
    reducer->next_grid_try += reducer->keyed_rows + ROWS_BEFORE_GRID;
    TK_TRY(tk_grid_take_keys(cx, &reducer->grid, &reducer->groups, key.count));
  }
  if (tk_grid_in_use(&reducer->grid)) {
    *count = tk_grid_find_rows(&reducer->grid, key, start, payloads);
    return *count
               ? TK_OK
               : tk_grid_admit(cx, &reducer->grid, key, start, &reducer->groups, &reducer->batch);
  }
  uint64_t left = reducer->next_grid_try - reducer->keyed_rows;
  size_t end = left < chunk->count - start ? start + (size_t)left : chunk->count;
  TK_TRY(
      tk_keys_lookup_rows(cx, &reducer->groups, &reducer->batch, key, start, end, payloads, count));
  reducer->keyed_rows += *count;
  return TK_OK;
}

/* The coordinates have been checked, and the values are numbers or absent. */
static tk_status reduce_numbers(tk_context *cx, tk_row_reducer *reducer, const tk_chunk *chunk) {
  void *payloads[TK_LOOKUP_ROWS];
  for (size_t start = 0, count; start < chunk->count; start += count) {
    TK_TRY(find_groups(cx, reducer, chunk, start, payloads, &count));
    tk_accumulate(reducer->parts, chunk->columns + reducer->form.rank, start, count, payloads);
  }
  return tk_tick(cx, 4 * chunk->count);
}

/* Takes the rows from `place` on. Their coordinates have been checked, and no value is missing. */
static tk_status reduce_vectors(tk_context *cx, tk_row_reducer *reducer, const tk_chunk *chunk,
                                tk_place *place) {
  void *payloads[TK_LOOKUP_ROWS];
  place->column = reducer->form.rank;
  for (size_t start = place->row, count; start < chunk->count; start += count) {
    TK_TRY(find_groups(cx, reducer, chunk, start, payloads, &count));
    TK_TRY(tk_vector_groups_add(cx, &reducer->vectors, &chunk->columns[place->column], start, count,
                                payloads, &place->row));
  }
  return TK_OK;
}

static tk_status reduce_read_rows(tk_context *cx, tk_row_reducer *reducer) {
  if (reducer->read_rows.chunk.count > 0)
    TK_TRY(reduce_numbers(cx, reducer, tk_chunk_builder_finish(&reducer->read_rows)));
  tk_chunk_builder_clear(&reducer->read_rows);
  return TK_OK;
}

static bool are_coordinates_within(const tk_column *column, size_t count, int64_t size) {
  bool within = column->type == TK_INTEGER;
  for (size_t row = 0; row < count; row++)
    within &= (uint64_t)column->data[row].integer < (uint64_t)size;
  return within;
}

/* Do the chunk's coordinates need no reading, and have nothing to refuse? */
static bool has_plain_coordinates(const tk_row_reducer *reducer, const tk_chunk *chunk) {
  bool plain = true;
  for (int axis = 0; plain && reducer->has_shape && axis < reducer->form.rank; axis++)
    plain = are_coordinates_within(&chunk->columns[axis], chunk->count, reducer->form.shape[axis]);
  return plain;
}

static tk_status read_row_coordinates(tk_context *cx, const tk_row_reducer *reducer,
                                      const tk_chunk *chunk, tk_place *place, tk_value *read) {
  for (int axis = 0; axis < reducer->form.rank; axis++) {
    tk_value written = tk_chunk_value(chunk, axis, place->row);
    place->column = axis;
    read[axis] = reducer->has_shape ? tk_integer(0) : written;
    if (reducer->has_shape && written.type == TK_NULL)
      return TK_FAIL(cx, "a coordinate must not be NULL when there is a shape");
    if (reducer->has_shape)
      TK_TRY(tk_read_coordinate(cx, &reducer->form, axis, written, &read[axis].integer));
  }
  return TK_OK;
}

/* Both of these read the row at `place`. Its value comes first, so that a blank line of a file is
 * skipped. */

static tk_status read_number_row(tk_context *cx, tk_row_reducer *reducer, const tk_chunk *chunk,
                                 tk_place *place) {
  int rank = place->column = reducer->form.rank;
  tk_value read[TK_MAX_RANK + 1];
  bool full;
  read[rank] = tk_integer(1);
  if (reducer->values == VALUES_NUMBERS)
    TK_TRY(tk_read_data_number(cx, tk_chunk_value(chunk, rank, place->row), &read[rank]));
  if (read[rank].type == TK_NULL)
    return TK_OK;
  TK_TRY(read_row_coordinates(cx, reducer, chunk, place, read));
  TK_TRY(tk_chunk_builder_add(cx, &reducer->read_rows, read, &full));
  return full ? reduce_read_rows(cx, reducer) : TK_OK;
}

/* The row is a chunk of its own, so that its vector is not copied. */
static tk_status read_vector_row(tk_context *cx, tk_row_reducer *reducer, const tk_chunk *chunk,
                                 tk_place *place) {
  int rank = reducer->form.rank;
  tk_value read[TK_MAX_RANK + 1];
  tk_column columns[TK_MAX_RANK + 1];
  tk_lone_value values[TK_MAX_RANK + 1];
  read[rank] = tk_chunk_value(chunk, rank, place->row);
  if (tk_data_is_missing(read[rank]))
    return TK_OK;
  TK_TRY(read_row_coordinates(cx, reducer, chunk, place, read));
  tk_chunk row = tk_chunk_of_row(read, rank + 1, columns, values);
  place->column = rank;
  return reduce_vectors(cx, reducer, &row, &(tk_place){0});
}

static tk_status add_number_chunk(tk_context *cx, tk_row_reducer *reducer, const tk_chunk *chunk,
                                  tk_place *place) {
  int type =
      reducer->values == VALUES_ABSENT ? TK_INTEGER : chunk->columns[reducer->form.rank].type;
  if ((type == TK_INTEGER || type == TK_REAL) && has_plain_coordinates(reducer, chunk)) {
    TK_TRY(reduce_read_rows(cx, reducer));
    return reduce_numbers(cx, reducer, chunk);
  }
  for (place->row = 0; place->row < chunk->count; place->row++)
    TK_TRY(read_number_row(cx, reducer, chunk, place));
  return TK_OK;
}

/* Runs of BLOBs need no reading, so a few missing vectors do not slow the others. */
static tk_status add_vector_chunk(tk_context *cx, tk_row_reducer *reducer, const tk_chunk *chunk,
                                  tk_place *place) {
  const uint8_t *types = chunk->columns[reducer->form.rank].types;
  bool are_checked = has_plain_coordinates(reducer, chunk);
  for (size_t row = 0; row < chunk->count;) {
    tk_chunk head = *chunk;
    for (head.count = row;
         are_checked && head.count < chunk->count && types[head.count] == TK_BLOB;)
      head.count++;
    place->row = row;
    TK_TRY(head.count > row ? reduce_vectors(cx, reducer, &head, place)
                            : read_vector_row(cx, reducer, chunk, place));
    row = tk_max_size(head.count, row + 1);
  }
  return TK_OK;
}

/* Decides between numbers and vectors by the chunk's first value, if it has one. */
static tk_status choose_row_values(tk_context *cx, tk_row_reducer *reducer, const tk_chunk *chunk,
                                   tk_place *place) {
  place->column = reducer->form.rank;
  for (place->row = 0; place->row < chunk->count; place->row++) {
    tk_value first = tk_chunk_value(chunk, place->column, place->row);
    if (tk_data_is_missing(first))
      continue;
    bool is_vector = reducer->vectors.raw || first.type == TK_BLOB ||
                     (first.type == TK_STRING && tk_looks_like_tensor(first.text));
    reducer->values = is_vector ? VALUES_VECTORS : VALUES_NUMBERS;
    if (!is_vector)
      return TK_OK;
    /* A grid's empty cells would be large, and finding a group is a small part of the work. */
    reducer->next_grid_try = UINT64_MAX;
    return tk_vector_groups_start(cx, &reducer->vectors, first, &reducer->groups);
  }
  return TK_OK;
}

tk_status tk_row_reducer_add_chunk(tk_context *cx, tk_row_reducer *reducer, const tk_chunk *chunk,
                                   tk_place *place) {
  assert(chunk->width >= reducer->form.rank + (reducer->values != VALUES_ABSENT));
  if (reducer->values == VALUES_UNSEEN)
    TK_TRY(choose_row_values(cx, reducer, chunk, place));
  if (reducer->values == VALUES_UNSEEN)
    return TK_OK;
  return reducer->values == VALUES_VECTORS ? add_vector_chunk(cx, reducer, chunk, place)
                                           : add_number_chunk(cx, reducer, chunk, place);
}

tk_status tk_row_reducer_rewind(tk_context *cx, tk_row_reducer *reducer) {
  TK_TRY(reduce_read_rows(cx, reducer));
  reducer->grid_reader = (tk_grid_reader){0};
  tk_keys_close(cx, &reducer->reader);
  return tk_keys_read(cx, &reducer->groups, true, &reducer->reader);
}

static tk_status group_values(tk_context *cx, tk_row_reducer *reducer, const void *payload,
                              tk_value *values) {
  for (int i = 0; i < reducer->op_count; i++)
    TK_TRY(reducer->values == VALUES_VECTORS
               ? tk_vector_group_value(cx, &reducer->vectors, payload, reducer->ops[i],
                                       &reducer->results[i], &values[i])
               : tk_accumulator_value(cx, reducer->parts, payload, reducer->ops[i], &values[i]));
  return TK_OK;
}

/* Both set the next group's coordinates, and *payload, which is NULL after the last one. */

static tk_status next_keyed_group(tk_context *cx, tk_row_reducer *reducer, tk_value *coordinates,
                                  const void **payload) {
  const tk_plan *plan = &reducer->plan;
  TK_TRY(tk_keys_next(cx, &reducer->reader));
  tk_text key = reducer->reader.key;
  *payload = key.bytes ? reducer->reader.payload : NULL;
  TK_TRY(tk_array_grow(cx, &reducer->unescaped, key.size));
  char *scratch = reducer->unescaped.data;
  for (int i = 0; key.bytes && i < plan->group.count; i++)
    coordinates[plan->result_axis[plan->group.axis[i]]] =
        tk_key_take_value(&key, i == plan->group.count - 1, &scratch);
  return TK_OK;
}

static tk_status next_grid_group(tk_context *cx, tk_row_reducer *reducer, tk_value *coordinates,
                                 const void **payload) {
  const tk_plan *plan = &reducer->plan;
  TK_TRY(tk_tick(cx, 16));
  tk_grid_next(&reducer->grid, &reducer->grid_reader);
  *payload = reducer->grid_reader.payload;
  for (int i = 0; i < plan->group.count; i++)
    coordinates[plan->result_axis[plan->group.axis[i]]] = tk_integer(reducer->grid_reader.key[i]);
  return TK_OK;
}

tk_status tk_row_reducer_next(tk_context *cx, tk_row_reducer *reducer, tk_value *coordinates,
                              tk_value *values, bool *found) {
  const tk_plan *plan = &reducer->plan;
  const void *payload = NULL;
  TK_TRY(tk_grid_in_use(&reducer->grid) ? next_grid_group(cx, reducer, coordinates, &payload)
                                        : next_keyed_group(cx, reducer, coordinates, &payload));
  *found = payload != NULL;
  if (!*found)
    return TK_OK;
  for (int i = 0; plan->keep_dims && i < plan->reduced.count; i++)
    coordinates[plan->reduced.axis[i]] = tk_integer(0);
  /* One number for each group is the common case, and the loop would show in its time. */
  tk_status status =
      reducer->op_count == 1 && reducer->values != VALUES_VECTORS
          ? tk_accumulator_value(cx, reducer->parts, payload, reducer->ops[0], values)
          : group_values(cx, reducer, payload, values);
  for (int axis = plan->result.rank - 1; status != TK_OK && axis >= 0; axis--)
    tk_prefix_message(cx, "%s = %s", tk_quote_axis(&plan->result, axis).text,
                      tk_quote(coordinates[axis]).text);
  return status;
}

void tk_row_reducer_free(tk_context *cx, tk_row_reducer *reducer) {
  if (!reducer)
    return;
  tk_keys_close(cx, &reducer->reader);
  tk_keys_free(cx, &reducer->groups);
  tk_array_free(cx, &reducer->grid.cells);
  tk_key_batch_free(cx, &reducer->batch);
  tk_chunk_builder_free(cx, &reducer->read_rows);
  tk_array_free(cx, &reducer->unescaped);
  tk_vector_folder_free(cx, &reducer->vectors);
  for (int i = 0; i < reducer->op_count; i++)
    tk_buffer_free(cx, &reducer->results[i]);
  tk_delete(cx, reducer);
}

/* Reduces entries that arrive as rows. A chunk goes through three steps:
 * its rows are read as numbers and checked, each row's group is found, and
 * its value is folded into that group's accumulator.
 *
 * The groups are in a key table, or in a grid while their coordinates suit one. Either way a
 * group's values are folded in the order of the rows. */
#include "../base/total.h"
#include "../syntax/syntax.h"
#include "grid.h"
#include "rows.h"

enum { ROWS_BEFORE_GRID = 1024, FOLD_LOOKAHEAD = 20 };

static const char *const row_op_names[] = {"sum", "mean", "min", "max", "count", NULL};
static const tk_statistic row_ops[] = {TK_STATISTIC_SUM, TK_STATISTIC_MEAN, TK_STATISTIC_MIN,
                                       TK_STATISTIC_MAX, TK_STATISTIC_SIZE};

/* The least or greatest number of a group. */
typedef struct row_extreme {
  union {
    int64_t integer;
    double real;
  };
  tk_type type; /* TK_NULL before the first */
  bool saw_real;
} row_extreme;

struct tk_row_reducer {
  tk_statistic op;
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
};

static tk_value extreme_number(const row_extreme *extreme) {
  return extreme->type == TK_REAL ? tk_real(extreme->real) : tk_integer(extreme->integer);
}

/* `direction` is -1 for the least and 1 for the greatest. */
TK_INLINE void add_to_extreme(row_extreme *extreme, tk_value number, int direction) {
  extreme->saw_real |= number.type == TK_REAL;
  if (extreme->type != TK_NULL && tk_value_compare(number, extreme_number(extreme)) != direction)
    return;
  extreme->type = number.type;
  extreme->integer = number.integer; /* the bits of either kind */
}

static void merge_extremes(row_extreme *extreme, const row_extreme *later, int direction) {
  add_to_extreme(extreme, extreme_number(later), direction);
  extreme->saw_real |= later->saw_real;
}

static void merge_minima(void *payload, const void *later) {
  merge_extremes(payload, later, -1);
}

static void merge_maxima(void *payload, const void *later) {
  merge_extremes(payload, later, 1);
}

static tk_keys table_for_row_op(tk_statistic op) {
  if (op == TK_STATISTIC_SIZE)
    return (tk_keys){.payload_size = sizeof(int64_t), .merge = tk_merge_counts};
  if (op == TK_STATISTIC_SUM || op == TK_STATISTIC_MEAN)
    return (tk_keys){.payload_size = sizeof(tk_total), .merge = tk_merge_totals};
  return (tk_keys){.payload_size = sizeof(row_extreme),
                   .merge = op == TK_STATISTIC_MIN ? merge_minima : merge_maxima};
}

static tk_status configure_row_reducer(tk_context *cx, const tk_row_reducer_options *options,
                                       tk_row_reducer *reducer) {
  tk_tensor *form = &reducer->form;
  tk_axes axes;
  bool keep_dims = false;
  int op = 0;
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
  TK_TRY(tk_option_word(cx, "op", options->op, row_op_names, &op));
  tk_plan_reduction(form, &axes, keep_dims, &reducer->plan);
  reducer->op = row_ops[op];
  reducer->groups = table_for_row_op(reducer->op);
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

/* Accumulator `i`. A later one is fetched meanwhile, at both ends since it may span two lines. */
TK_INLINE void *next_accumulator(void *const *payloads, size_t i, size_t count, size_t size) {
  if (i + FOLD_LOOKAHEAD < count) {
    __builtin_prefetch(payloads[i + FOLD_LOOKAHEAD]);
    __builtin_prefetch((const char *)payloads[i + FOLD_LOOKAHEAD] + size - 1);
  }
  return payloads[i];
}

static void fold_into_cells(tk_statistic op, const tk_column *values, size_t start, size_t count,
                            void *const *payloads) {
  const tk_datum *data = values->data + start;
  if (op == TK_STATISTIC_SIZE) {
    for (size_t i = 0; i < count; i++)
      ++*(int64_t *)next_accumulator(payloads, i, count, sizeof(int64_t));
  } else if (op == TK_STATISTIC_MIN || op == TK_STATISTIC_MAX) {
    for (size_t i = 0; i < count; i++)
      add_to_extreme(next_accumulator(payloads, i, count, sizeof(row_extreme)),
                     tk_column_value(values, start + i), op == TK_STATISTIC_MIN ? -1 : 1);
  } else if (values->type == TK_REAL) {
    for (size_t i = 0; i < count; i++)
      tk_total_add(next_accumulator(payloads, i, count, sizeof(tk_total)), tk_real(data[i].real));
  } else {
    for (size_t i = 0; i < count; i++)
      tk_total_add(next_accumulator(payloads, i, count, sizeof(tk_total)),
                   tk_column_value(values, start + i));
  }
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

/* The values are numbers by now, and the coordinates have been checked. */
static tk_status reduce_rows(tk_context *cx, tk_row_reducer *reducer, const tk_chunk *chunk) {
  void *payloads[TK_LOOKUP_ROWS];
  for (size_t start = 0, count; start < chunk->count; start += count) {
    TK_TRY(find_groups(cx, reducer, chunk, start, payloads, &count));
    fold_into_cells(reducer->op, &chunk->columns[reducer->form.rank], start, count, payloads);
  }
  return tk_tick(cx, 4 * chunk->count);
}

static tk_status reduce_read_rows(tk_context *cx, tk_row_reducer *reducer) {
  if (reducer->read_rows.chunk.count > 0)
    TK_TRY(reduce_rows(cx, reducer, tk_chunk_builder_finish(&reducer->read_rows)));
  tk_chunk_builder_clear(&reducer->read_rows);
  return TK_OK;
}

/* The value is read first, so that a blank line of a file is skipped. */
/* If one of the row's values is bad, *culprit is its position. */
static tk_status read_reducer_row(tk_context *cx, tk_row_reducer *reducer, const tk_value *row,
                                  int *culprit) {
  const tk_tensor *form = &reducer->form;
  tk_value read[TK_MAX_RANK + 1];
  bool full;
  *culprit = form->rank;
  TK_TRY(tk_read_data_number(cx, row[form->rank], &read[form->rank]));
  if (read[form->rank].type == TK_NULL)
    return TK_OK;
  for (int axis = 0; axis < form->rank; axis++) {
    *culprit = axis;
    if (row[axis].type == TK_NULL)
      return TK_FAIL(cx, "a coordinate must not be NULL");
    read[axis] = reducer->has_shape ? tk_integer(0) : row[axis];
    if (reducer->has_shape)
      TK_TRY(tk_read_coordinate(cx, form, axis, row[axis], &read[axis].integer));
  }
  TK_TRY(tk_chunk_builder_add(cx, &reducer->read_rows, read, &full));
  return full ? reduce_read_rows(cx, reducer) : TK_OK;
}

static bool are_coordinates_within(const tk_column *column, size_t count, int64_t size) {
  bool within = column->type == TK_INTEGER;
  for (size_t row = 0; row < count; row++)
    within &= (uint64_t)column->data[row].integer < (uint64_t)size;
  return within;
}

/* Is it a chunk that needs no reading, and has nothing to skip or refuse? */
static bool is_plain_chunk(const tk_row_reducer *reducer, const tk_chunk *chunk) {
  const tk_tensor *form = &reducer->form;
  const tk_column *values = &chunk->columns[form->rank];
  bool plain = values->type == TK_INTEGER || values->type == TK_REAL;
  for (int axis = 0; plain && axis < form->rank; axis++) {
    const tk_column *column = &chunk->columns[axis];
    plain = reducer->has_shape
                ? are_coordinates_within(column, chunk->count, form->shape[axis])
                : column->type > TK_NULL || !memchr(column->types, TK_NULL, chunk->count);
  }
  return plain;
}

tk_status tk_row_reducer_add_chunk(tk_context *cx, tk_row_reducer *reducer, const tk_chunk *chunk,
                                   tk_place *place) {
  assert(chunk->width == reducer->form.rank + 1);
  if (is_plain_chunk(reducer, chunk)) {
    TK_TRY(reduce_read_rows(cx, reducer));
    return reduce_rows(cx, reducer, chunk);
  }
  tk_value row[TK_MAX_RANK + 1] = {{TK_NULL, {0}}};
  for (place->row = 0; place->row < chunk->count; place->row++) {
    tk_chunk_row(chunk, place->row, chunk->width, row);
    TK_TRY(read_reducer_row(cx, reducer, row, &place->column));
  }
  return TK_OK;
}

tk_status tk_row_reducer_rewind(tk_context *cx, tk_row_reducer *reducer) {
  TK_TRY(reduce_read_rows(cx, reducer));
  reducer->grid_reader = (tk_grid_reader){0};
  tk_keys_close(cx, &reducer->reader);
  return tk_keys_read(cx, &reducer->groups, true, &reducer->reader);
}

static tk_status group_value(tk_context *cx, tk_statistic op, const void *payload,
                             tk_value *value) {
  const tk_total *total = payload;
  const row_extreme *extreme = payload;
  if (op == TK_STATISTIC_SUM)
    TK_TRY(tk_total_value(cx, total, value));
  else if (op == TK_STATISTIC_MEAN)
    *value = tk_real(tk_total_quotient(total, (double)total->count));
  else if (op == TK_STATISTIC_SIZE)
    *value = tk_integer(*(const int64_t *)payload);
  else if (extreme->saw_real)
    *value = tk_real(tk_number_real(extreme_number(extreme)));
  else
    *value = extreme_number(extreme);
  if (value->type == TK_REAL && isnan(value->real))
    *value = tk_null();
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
                              tk_value *value, bool *found) {
  const tk_plan *plan = &reducer->plan;
  const void *payload = NULL;
  TK_TRY(tk_grid_in_use(&reducer->grid) ? next_grid_group(cx, reducer, coordinates, &payload)
                                        : next_keyed_group(cx, reducer, coordinates, &payload));
  *found = payload != NULL;
  if (!*found)
    return TK_OK;
  for (int i = 0; plan->keep_dims && i < plan->reduced.count; i++)
    coordinates[plan->reduced.axis[i]] = tk_integer(0);
  tk_status status = group_value(cx, reducer->op, payload, value);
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
  tk_delete(cx, reducer);
}

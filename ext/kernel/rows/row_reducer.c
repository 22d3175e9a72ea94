/* Reduces entries that arrive as rows: a key table from a group's coordinates to its accumulator,
 * or a grid while the coordinates suit one. Either way a group's values are added in their order.
 */
#include "../base/total.h"
#include "../syntax/syntax.h"
#include "grid.h"

enum { ROWS_BEFORE_GRID = 1024 };

typedef enum { ROW_SUM, ROW_MEAN, ROW_MIN, ROW_MAX, ROW_COUNT } row_op;
static const char *const row_op_names[] = {"sum", "mean", "min", "max", "count", NULL};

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
  row_op op;
  bool has_shape;
  tk_tensor form;
  tk_plan plan;
  tk_keys groups;
  tk_keys_reader reader;
  tk_array unescaped; /* the text coordinates of the group being read */
  tk_grid grid;       /* if it is in use, it has all the groups */
  tk_grid_reader grid_reader;
  uint64_t keyed_rows, keyed_rows_at_last_try; /* of a grid, which is tried whenever they double */

  /* Rows wait, so that their cache misses overlap: with their keys, or with cells of the grid. */
  size_t waiting;
  tk_key_batch batch;
  void *payloads[TK_BATCH_KEYS];
  tk_value values[TK_BATCH_KEYS];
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

static tk_keys table_for_row_op(row_op op) {
  if (op == ROW_COUNT)
    return (tk_keys){.payload_size = sizeof(int64_t), .merge = tk_merge_counts};
  if (op == ROW_SUM || op == ROW_MEAN)
    return (tk_keys){.payload_size = sizeof(tk_total), .merge = tk_merge_totals};
  return (tk_keys){.payload_size = sizeof(row_extreme),
                   .merge = op == ROW_MIN ? merge_minima : merge_maxima};
}

static tk_status configure_row_reducer(tk_context *cx, const tk_row_reducer_options *options,
                                       tk_row_reducer *reducer) {
  tk_tensor *form = &reducer->form;
  tk_axes axes;
  bool keep_dims = false;
  int op = ROW_SUM;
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
  reducer->op = (row_op)op;
  reducer->groups = table_for_row_op(reducer->op);
  reducer->groups.may_spill = true;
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

static void accumulate_waiting_rows(tk_row_reducer *reducer) {
  void **payloads = reducer->payloads;
  size_t count = reducer->waiting;
  reducer->waiting = 0;
  if (reducer->op == ROW_SUM || reducer->op == ROW_MEAN) {
    for (size_t i = 0; i < count; i++)
      tk_total_add(payloads[i], reducer->values[i]);
  } else if (reducer->op == ROW_COUNT) {
    for (size_t i = 0; i < count; i++)
      ++*(int64_t *)payloads[i];
  } else {
    for (size_t i = 0; i < count; i++)
      add_to_extreme(payloads[i], reducer->values[i], reducer->op == ROW_MIN ? -1 : 1);
  }
}

__attribute__((noinline)) static tk_status reduce_batch(tk_context *cx, tk_row_reducer *reducer) {
  TK_TRY(tk_keys_lookup(cx, &reducer->groups, &reducer->batch, reducer->payloads));
  reducer->keyed_rows += reducer->batch.count;
  tk_key_batch_clear(&reducer->batch);
  accumulate_waiting_rows(reducer);
  if (reducer->keyed_rows < 2 * reducer->keyed_rows_at_last_try + ROWS_BEFORE_GRID)
    return TK_OK;
  reducer->keyed_rows_at_last_try = reducer->keyed_rows;
  return tk_grid_take_keys(cx, &reducer->grid, &reducer->groups, reducer->plan.group.count);
}

/* The row's value is in place already, after those that wait. It moves to the front. */
__attribute__((noinline)) static tk_status admit_row_key(tk_context *cx, tk_row_reducer *reducer,
                                                         const tk_value *row) {
  tk_value value = reducer->values[reducer->waiting];
  accumulate_waiting_rows(reducer);
  reducer->values[0] = value;
  return tk_grid_admit(cx, &reducer->grid, row, reducer->plan.group.axis, &reducer->groups,
                       &reducer->batch);
}

TK_INLINE tk_status add_row_key(tk_context *cx, tk_row_reducer *reducer, const tk_value *row) {
  const tk_axes *group = &reducer->plan.group;
  while (tk_grid_in_use(&reducer->grid)) {
    char *payload = tk_grid_find(&reducer->grid, row, group->axis);
    if (payload) {
      __builtin_prefetch(payload);
      __builtin_prefetch(payload + reducer->grid.payload_size - 1);
      reducer->payloads[reducer->waiting++] = payload;
      return reducer->waiting == TK_BATCH_KEYS ? reduce_batch(cx, reducer) : TK_OK;
    }
    TK_TRY(admit_row_key(cx, reducer, row));
  }
  reducer->waiting++;
  TK_TRY(tk_key_add_columns(cx, &reducer->batch, row, group->axis, group->count));
  return tk_key_end(&reducer->batch) ? reduce_batch(cx, reducer) : TK_OK;
}

/* The value is read first, so that a blank line of a file is skipped. */
__attribute__((noinline)) static tk_status add_any_row(tk_context *cx, tk_row_reducer *reducer,
                                                       const tk_value *row, int *culprit) {
  const tk_tensor *form = &reducer->form;
  tk_value *value = &reducer->values[reducer->waiting];
  tk_value coordinates[TK_MAX_RANK];
  *culprit = form->rank;
  TK_TRY(tk_read_number(cx, row[form->rank], value));
  if (value->type == TK_NULL)
    return TK_OK;
  for (int axis = 0; axis < form->rank; axis++) {
    *culprit = axis;
    if (row[axis].type == TK_NULL)
      return TK_FAIL(cx, "a coordinate must not be NULL");
    coordinates[axis].type = TK_INTEGER;
    if (reducer->has_shape)
      TK_TRY(tk_read_coordinate(cx, form, axis, row[axis], &coordinates[axis].integer));
  }
  return add_row_key(cx, reducer, reducer->has_shape ? coordinates : row);
}

/* Is it a row that needs no reading and has nothing to refuse? */
TK_INLINE bool is_plain_row(const tk_row_reducer *reducer, const tk_value *row) {
  int rank = reducer->form.rank;
  if (reducer->has_shape) {
    for (int axis = 0; axis < rank; axis++)
      if (row[axis].type != TK_INTEGER ||
          (uint64_t)row[axis].integer >= (uint64_t)reducer->form.shape[axis])
        return false;
  } else {
    for (int axis = 0; axis < rank; axis++)
      if (row[axis].type == TK_NULL)
        return false;
  }
  return row[rank].type == TK_INTEGER || row[rank].type == TK_REAL;
}

tk_status tk_row_reducer_add(tk_context *cx, tk_row_reducer *reducer, const tk_value *row,
                             int *culprit) {
  if (!is_plain_row(reducer, row))
    return add_any_row(cx, reducer, row, culprit);
  tk_value *value = &reducer->values[reducer->waiting];
  value->type = row[reducer->form.rank].type;
  value->integer = row[reducer->form.rank].integer; /* the bits of either kind */
  return add_row_key(cx, reducer, row);
}

tk_status tk_row_reducer_rewind(tk_context *cx, tk_row_reducer *reducer) {
  TK_TRY(reduce_batch(cx, reducer));
  reducer->grid_reader = (tk_grid_reader){0};
  tk_keys_close(cx, &reducer->reader);
  return tk_keys_read(cx, &reducer->groups, true, &reducer->reader);
}

static tk_status group_value(tk_context *cx, row_op op, const void *payload, tk_value *value) {
  const tk_total *total = payload;
  const row_extreme *extreme = payload;
  if (op == ROW_SUM)
    TK_TRY(tk_total_value(cx, total, value));
  else if (op == ROW_MEAN)
    *value = tk_real(tk_total_quotient(total, (double)total->count));
  else if (op == ROW_COUNT)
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
  TK_TRY(tk_grid_next(cx, &reducer->grid, &reducer->grid_reader));
  *payload = reducer->grid_reader.payload;
  for (int i = 0; i < plan->group.count; i++)
    coordinates[plan->result_axis[plan->group.axis[i]]] = tk_integer(reducer->grid_reader.key[i]);
  return TK_OK;
}

tk_status tk_row_reducer_next(tk_context *cx, tk_row_reducer *reducer, tk_value *coordinates,
                              tk_value *value, bool *found) {
  const tk_plan *plan = &reducer->plan;
  const void *payload;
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
  tk_array_free(cx, &reducer->unescaped);
  tk_delete(cx, reducer);
}

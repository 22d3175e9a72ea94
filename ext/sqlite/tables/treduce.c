/* treduce: a sparse reduction over rows. */
#include "../../kernel/rows/rows.h"
#include "../vtab/table.h"

enum { REDUCE_COORDS_JSON, REDUCE_SHAPE_JSON };

typedef struct reduce_state {
  tk_row_reducer *reducer;
  tsql_names dims;
  int rank, op_count;
  int64_t given;
} reduce_state;

/* A row has a value for each op and then the coordinates, so that the called form, which has one
 * op, finds both at any rank. */
enum { CALLED_VALUE_AT = 0, CALLED_COORDINATES_AT = 1 };

/* A list names its columns by their ops, even if it has just one. */
static bool op_is_a_list(const tsql_stream *stream) {
  tk_value op = tk_options_value(stream->options, "op");
  return op.type == TK_STRING &&
         (tk_looks_like_json(op.text) || memchr(op.text.bytes, ',', op.text.size));
}

static tk_status pick_all_as_entry(tsql_stream *stream, reduce_state *state) {
  int count = tsql_source_column_count(&stream->source);
  if (op_is_a_list(stream))
    return TK_FAIL(stream->cx,
                   "a list of ops needs CREATE VIRTUAL TABLE name USING treduce(source, ...)");
  if (count - 1 > TK_MAX_RANK)
    return TK_FAIL(stream->cx, "the rank is at most %d, but the source has %d coordinates",
                   TK_MAX_RANK, count - 1);
  for (int column = 0; column < count; column++) {
    const char *name = tsql_source_column_name(&stream->source, column);
    TK_TRY(tsql_source_pick(&stream->source, column));
    if (column < count - 1)
      TK_TRY(name ? tsql_names_add(&state->dims, tk_text_of(name)) : TK_NO_MEMORY);
  }
  return TK_OK;
}

static tk_status pick_named_entry(tsql_stream *stream, reduce_state *state) {
  tk_value value = tk_options_value(stream->options, "value");
  if (!tk_options_has(stream->options, "dims"))
    return TK_FAIL(stream->cx, "the options dims and value are required");
  TK_TRY(tsql_option_names(stream, "dims", &state->dims));
  for (int axis = 0; axis < state->dims.count; axis++) {
    if (value.type != TK_NULL && tk_text_same_word(state->dims.names[axis], value.text))
      return TK_FAIL(stream->cx, "value %s is also one of the dims", tk_quote(value).text);
    TK_TRY(tsql_source_pick_named(stream->cx, &stream->source, "dims", state->dims.names[axis]));
  }
  if (value.type != TK_NULL)
    return tsql_source_pick_named(stream->cx, &stream->source, "value", value.text);
  /* A reader needs some column, even to count rows. */
  return state->dims.count == 0 ? tsql_source_pick(&stream->source, 0) : TK_OK;
}

static tk_status reduce_open(tsql_stream *stream) {
  reduce_state *state = stream->state;
  TK_TRY(stream->table->called ? pick_all_as_entry(stream, state)
                               : pick_named_entry(stream, state));
  tk_row_reducer_options options = {.rank = state->dims.count,
                                    .names = state->dims.names,
                                    .axes = tk_options_value(stream->options, "axes"),
                                    .keep_dims = tk_options_value(stream->options, "keep_dims"),
                                    .op = tk_options_value(stream->options, "op"),
                                    .shape = tk_options_value(stream->options, "shape"),
                                    .raw = tk_options_value(stream->options, "raw"),
                                    .lacks_value = !stream->table->called &&
                                                   !tk_options_has(stream->options, "value"),
                                    .numbers_only = stream->table->called};
  TK_TRY(tk_row_reducer_new(stream->cx, &options, &state->reducer));
  state->rank = tk_row_reducer_plan(state->reducer)->result.rank;
  while (tk_row_reducer_op(state->reducer, state->op_count))
    state->op_count++;
  stream->width = state->op_count + state->rank;
  stream->reads_text_as_numbers = tk_options_has(stream->options, "shape");
  return TK_OK;
}

static tk_status declare_called_reduce(tsql_table *table) {
  TK_TRY(tsql_declare(table, tk_text_of("coords"), NULL, TSQL_COMPUTED, REDUCE_COORDS_JSON));
  tsql_mark_json(table);
  TK_TRY(tsql_declare(table, tk_text_of("value"), NULL, TSQL_FROM_ROW, CALLED_VALUE_AT));
  TK_TRY(tsql_declare_arguments(table));
  for (int axis = 0; axis < TK_MAX_RANK; axis++)
    TK_TRY(tsql_declare_hidden(table, (char[]){'i', (char)('0' + axis), '\0'}, TSQL_FROM_ROW,
                               CALLED_COORDINATES_AT + axis));
  return TK_OK;
}

static tk_status declare_op_column(tsql_table *table, const tsql_stream *stream, int position) {
  const reduce_state *state = stream->state;
  const char *op = tk_row_reducer_op(state->reducer, position);
  tk_value value = tk_options_value(stream->options, "value");
  if (value.type != TK_NULL && !op_is_a_list(stream))
    return tsql_declare(table, value.text, NULL, TSQL_FROM_ROW, position);
  char *name = strcmp(op, "count") == 0
                   ? sqlite3_mprintf("count")
                   : sqlite3_mprintf("%.*s_%s", (int)value.text.size, value.text.bytes, op);
  tk_status status =
      name ? tsql_declare(table, tk_text_of(name), NULL, TSQL_FROM_ROW, position) : TK_NO_MEMORY;
  sqlite3_free(name);
  return status;
}

static tk_status declare_created_reduce(tsql_table *table, const tsql_stream *stream) {
  const reduce_state *state = stream->state;
  const tk_plan *plan = tk_row_reducer_plan(state->reducer);
  bool has_shape = tk_options_has(stream->options, "shape");
  for (int axis = 0, group = 0; axis < state->dims.count; axis++) {
    bool is_group = group < plan->group.count && plan->group.axis[group] == axis;
    group += is_group;
    if (plan->result_axis[axis] < 0)
      continue;
    tk_text name = state->dims.names[axis];
    int at = state->op_count + plan->result_axis[axis];
    TK_TRY(is_group && !has_shape ? tsql_declare_like_picked(table, stream, name, axis, at)
                                  : tsql_declare(table, name, "INTEGER", TSQL_FROM_ROW, at));
  }
  for (int position = 0; position < state->op_count; position++)
    TK_TRY(declare_op_column(table, stream, position));
  return TK_OK;
}

static tk_status reduce_declare(tsql_table *table, const tsql_stream *stream) {
  TK_TRY(stream ? declare_created_reduce(table, stream) : declare_called_reduce(table));
  TK_TRY(tsql_declare_hidden(table, "reduced_shape", TSQL_COMPUTED, REDUCE_SHAPE_JSON));
  tsql_mark_json(table);
  return TK_OK;
}

static tk_status reduce_add(tk_context *cx, void *sink, const tk_chunk *chunk, tk_place *place) {
  return tk_row_reducer_add_chunk(cx, ((reduce_state *)sink)->reducer, chunk, place);
}

static tk_status reduce_end(tk_context *cx, void *sink) {
  reduce_state *state = sink;
  state->given = 0;
  return tk_row_reducer_rewind(cx, state->reducer);
}

static tk_status reduce_next(tk_context *cx, void *sink, tk_value *row, int64_t *number) {
  reduce_state *state = sink;
  bool found;
  TK_TRY(tk_row_reducer_next(cx, state->reducer, row + state->op_count, row, &found));
  *number = found ? ++state->given : 0;
  return TK_OK;
}

static tk_status reduce_compute(const tsql_stream *stream, int which, const tk_value *row,
                                tk_buffer *json, tk_value *value) {
  const reduce_state *state = stream->state;
  size_t rank = (size_t)state->rank;
  if (which == REDUCE_COORDS_JSON) {
    tk_status status = tk_json_append_values(stream->cx, json, row + CALLED_COORDINATES_AT, rank);
    TK_TRY(TK_AT(stream->cx, status, "coords"));
  } else if (!tk_options_has(stream->options, "shape")) {
    return TK_OK;
  } else {
    const int64_t *shape = tk_row_reducer_plan(state->reducer)->result.shape;
    TK_TRY(tk_json_append_integers(stream->cx, json, shape, rank));
  }
  *value = tk_string(tk_buffer_text(json));
  return TK_OK;
}

/* With a shape, text that spells a coordinate becomes an integer, which the source does not see. */
static int reduce_filtered_pick(const tsql_stream *stream, int at) {
  const reduce_state *state = stream->state;
  const tk_plan *plan = tk_row_reducer_plan(state->reducer);
  for (int group = 0; group < plan->group.count; group++) {
    int axis = plan->group.axis[group];
    if (state->op_count + plan->result_axis[axis] != at)
      continue;
    tsql_affinity affinity = tsql_affinity_of(tsql_source_picked_type(&stream->source, axis));
    return affinity < TSQL_AFFINITY_NUMERIC && tk_options_has(stream->options, "shape") ? -1 : axis;
  }
  return -1;
}

static void reduce_release(tk_context *cx, void *sink) {
  reduce_state *state = sink;
  tk_row_reducer_free(cx, state->reducer);
  tsql_names_free(&state->dims);
}

const tsql_table_kind tsql_treduce = {
    .name = "treduce",
    .options =
        TSQL_OPTIONS(TK_OPTION("axes"), TK_OPTION("keep_dims"), TK_OPTION("op"), TK_OPTION("shape"),
                     TK_OPTION("dims"), TK_OPTION("value"), TK_OPTION("raw")),
    .arguments = 5,
    .state_size = sizeof(reduce_state),
    .open = reduce_open,
    .declare = reduce_declare,
    .add = reduce_add,
    .end = reduce_end,
    .next = reduce_next,
    .blocking = true,
    .compute = reduce_compute,
    .filtered_pick = reduce_filtered_pick,
    .order_need = TSQL_ORDER_WITHIN_VALUE,
    .release = reduce_release,
};

/* The SQL functions that name a tensor's axes, and that pick, reorder and join its elements. */
#include "../../kernel/base/data_text.h"
#include "../host/host.h"

/* Reads argument `position` as one axis of `x`. */
static tk_status axis_argument(tsql_call *call, int position, const tk_tensor *x, int *axis) {
  tk_value value;
  TK_TRY(tsql_argument(call, position, &value));
  return tk_option_axis(call->cx, x, value, axis);
}

static tk_status sql_tensor_label(tsql_call *call) {
  tk_value axes;
  TK_TRY(tsql_argument(call, 1, &axes));
  if (axes.type == TK_NULL) /* tensor_axes gives this for a tensor without names. */
    axes = tk_string(tk_text_of("[]"));
  if (axes.type != TK_STRING || !tk_looks_like_json(axes.text))
    return TK_FAIL(call->cx, "expected a JSON array for axes, not %s", tk_quote(axes).text);
  return tk_tensor_set_axes(call->cx, tsql_tensor(call, 0), axes.text, &call->out);
}

static tk_status sql_tensor_axes(tsql_call *call) {
  const tk_tensor *x = tsql_tensor(call, 0);
  return x->named ? tk_json_append_axes(call->cx, &call->out, x) : TK_OK;
}

static tk_status sql_tensor_rename(tsql_call *call) {
  const tk_tensor *x = tsql_tensor(call, 0);
  int axis;
  tk_value name;
  TK_TRY(axis_argument(call, 1, x, &axis));
  TK_TRY(tsql_argument(call, 2, &name));
  if (name.type != TK_STRING)
    return TK_FAIL(call->cx, "expected text for the new name, not %s", tk_quote(name).text);
  return tk_tensor_rename(call->cx, x, axis, name.text, &call->out);
}

static tk_status sql_tensor_at(tsql_call *call) {
  tk_value positions[TK_MAX_RANK];
  int count = call->argc - 1;
  for (int i = 0; i < count && i < TK_MAX_RANK; i++) {
    TK_TRY(tsql_argument(call, i + 1, &positions[i]));
    if (tk_data_is_missing(positions[i]))
      return TK_OK;
  }
  return tk_tensor_at(call->cx, tsql_tensor(call, 0), positions, count, &call->out);
}

static tk_status sql_tensor_select(tsql_call *call) {
  const tk_tensor *x = tsql_tensor(call, 0);
  int axis;
  tk_value label;
  TK_TRY(axis_argument(call, 1, x, &axis));
  TK_TRY(tsql_argument(call, 2, &label));
  bool labeled = x->named && x->axes[axis].labels.bytes;
  if (labeled ? label.type == TK_NULL : tk_data_is_missing(label))
    return TK_OK;
  return tk_tensor_select(call->cx, x, axis, label, &call->out);
}

static tk_status sql_tensor_take(tsql_call *call) {
  const tk_tensor *x = tsql_tensor(call, 0);
  int axis;
  tk_value labels;
  TK_TRY(axis_argument(call, 1, x, &axis));
  TK_TRY(tsql_argument(call, 2, &labels));
  return labels.type == TK_NULL ? TK_OK : tk_tensor_take(call->cx, x, axis, labels, &call->out);
}

static tk_status sql_tensor_mask(tsql_call *call) {
  return tk_tensor_mask(call->cx, tsql_tensor(call, 0), tsql_tensor(call, 1), &call->out);
}

static tk_status sql_tensor_fill(tsql_call *call) {
  return tk_tensor_fill(call->cx, tsql_tensor(call, 0), tsql_tensor(call, 1), &call->out);
}

static tk_status sql_tensor_slice(tsql_call *call) {
  const tk_tensor *x = tsql_tensor(call, 0);
  int axis;
  int64_t start = 0, stop = INT64_MAX;
  TK_TRY(axis_argument(call, 1, x, &axis));
  TK_TRY(tsql_option_integer(call, 2, "start", INT64_MIN, INT64_MAX, &start));
  TK_TRY(tsql_option_integer(call, 3, "stop", INT64_MIN, INT64_MAX, &stop));
  return tk_tensor_slice(call->cx, x, axis, start, stop, &call->out);
}

static tk_status sql_tensor_transpose(tsql_call *call) {
  const tk_tensor *x = tsql_tensor(call, 0);
  tk_value axes;
  tk_axes order;
  TK_TRY(tsql_argument(call, 1, &axes));
  TK_TRY(tk_option_axes(call->cx, x, axes, &order));
  return tk_tensor_transpose(call->cx, x, axes.type == TK_NULL ? NULL : &order, &call->out);
}

static tk_status sql_tensor_reshape(tsql_call *call) {
  tk_value shape;
  TK_TRY(tsql_argument(call, 1, &shape));
  if (shape.type == TK_NULL)
    return TK_OK;
  return tk_tensor_reshape(call->cx, tsql_tensor(call, 0), shape, &call->out);
}

static tk_status concat_arguments(tsql_call *call, tk_input *inputs, tk_tensor *parts, int count) {
  for (int i = 0; i < count; i++) {
    TK_TRY(tsql_input(call, i + 1, &inputs[i]));
    if (inputs[i].missing)
      return TK_OK;
    parts[i] = inputs[i].tensor;
  }
  int axis;
  TK_TRY(axis_argument(call, 0, &parts[0], &axis));
  return tk_tensor_concat(call->cx, parts, (size_t)count, axis, &call->out);
}

static tk_status sql_tensor_concat(tsql_call *call) {
  int count = call->argc - 1;
  tk_input *inputs = sqlite3_malloc64((size_t)count * (sizeof(tk_input) + sizeof(tk_tensor)));
  if (!inputs)
    return TK_NO_MEMORY;
  for (int i = 0; i < count; i++)
    inputs[i].storage = (tk_buffer){0};
  tk_status status = concat_arguments(call, inputs, (tk_tensor *)(inputs + count), count);
  for (int i = 0; i < count; i++)
    tk_input_free(call->cx, &inputs[i]);
  sqlite3_free(inputs);
  return status;
}

static tk_status sql_tensor_matmul(tsql_call *call) {
  return tk_tensor_matmul(call->cx, tsql_tensor(call, 0), tsql_tensor(call, 1), &call->out);
}

static tk_status sql_tensor_unique(tsql_call *call) {
  return tk_tensor_unique(call->cx, tsql_tensor(call, 0), &call->out);
}

const tsql_function tsql_arrange_functions[] = {
    {"tensor_label", 2, 2, 1, TSQL_TENSOR, .scalar = sql_tensor_label},
    {"tensor_axes", 1, 1, 1, TSQL_JSON, .scalar = sql_tensor_axes},
    {"tensor_rename", 3, 3, 1, TSQL_TENSOR, .scalar = sql_tensor_rename},
    {"tensor_at", 1, TSQL_MANY, 1, TSQL_TENSOR, .scalar = sql_tensor_at},
    {"tensor_select", 3, 3, 1, TSQL_TENSOR, .scalar = sql_tensor_select},
    {"tensor_take", 3, 3, 1, TSQL_TENSOR, .scalar = sql_tensor_take},
    {"tensor_mask", 2, 2, 2, TSQL_TENSOR, .scalar = sql_tensor_mask},
    {"tensor_fill", 2, 2, 2, TSQL_TENSOR, .scalar = sql_tensor_fill},
    {"tensor_slice", 3, 4, 1, TSQL_TENSOR, .scalar = sql_tensor_slice},
    {"tensor_transpose", 1, 2, 1, TSQL_TENSOR, .scalar = sql_tensor_transpose},
    {"tensor_reshape", 2, 2, 1, TSQL_TENSOR, .scalar = sql_tensor_reshape},
    {"tensor_concat", 2, TSQL_MANY, 0, TSQL_TENSOR, .scalar = sql_tensor_concat},
    {"tensor_matmul", 2, 2, 2, TSQL_TENSOR, .scalar = sql_tensor_matmul},
    {"tensor_unique", 1, 1, 1, TSQL_TENSOR, .scalar = sql_tensor_unique},
    {0},
};

/* The SQL functions that make a tensor and describe one. */
#include "../host/host.h"

static tk_status values_tensor(tsql_call *call) {
  tk_value value;
  tk_dtype dtype = TK_ANY_DTYPE;
  TK_TRY(tsql_argument(call, 0, &value));
  TK_TRY(tsql_option_dtype(call, 1, &dtype));
  return tk_tensor_from_value(call->cx, value, dtype, &call->out);
}

static tk_status values_json(tsql_call *call) {
  return tk_json_append_tensor(call->cx, &call->out, tsql_tensor(call, 0));
}

static tk_status values_shape(tsql_call *call) {
  const tk_tensor *x = tsql_tensor(call, 0);
  return tk_json_append_integers(call->cx, &call->out, x->shape, (size_t)x->rank);
}

static tk_status values_dtype(tsql_call *call) {
  sqlite3_result_text(call->sql, tk_dtype_name(tsql_tensor(call, 0)->dtype), -1, SQLITE_STATIC);
  return TK_OK;
}

static tk_status values_layout(tsql_call *call) {
  const char *layout = tsql_tensor(call, 0)->sparse ? "sparse" : "dense";
  sqlite3_result_text(call->sql, layout, -1, SQLITE_STATIC);
  return TK_OK;
}

static tk_status values_version(tsql_call *call) {
  sqlite3_result_text(call->sql, TK_VERSION, -1, SQLITE_STATIC);
  return TK_OK;
}

static tk_status values_bars(tsql_call *call) {
  return tk_tensor_to_bars(call->cx, tsql_tensor(call, 0), &call->out);
}

const tsql_function tsql_values_functions[] = {
    {"tensor", 1, 2, 0, TSQL_TENSOR, .scalar = values_tensor},
    {"tensor_json", 1, 1, 1, TSQL_JSON, .scalar = values_json},
    {"tensor_shape", 1, 1, 1, TSQL_JSON, .scalar = values_shape},
    {"tensor_dtype", 1, 1, 1, TSQL_NOTHING, .scalar = values_dtype},
    {"tensor_layout", 1, 1, 1, TSQL_NOTHING, .scalar = values_layout},
    {"tensor_version", 0, 0, 0, TSQL_NOTHING, .scalar = values_version},
    {"tensor_bars", 1, 1, 1, TSQL_TEXT, .scalar = values_bars},
    {0},
};

/* The SQL functions that exchange tensors with other programs. */
#include "../../kernel/values/values.h"
#include "../host/host.h"

static tk_status exchange_from_raw(tsql_call *call) {
  tk_value bytes, type, shape;
  TK_TRY(tsql_argument(call, 0, &bytes));
  if (bytes.type != TK_BLOB) {
    if (tk_data_is_missing(bytes))
      return TK_OK;
    return TK_FAIL(call->cx, "expected a BLOB, not %s", tk_quote(bytes).text);
  }
  TK_TRY(tsql_argument(call, 1, &type));
  TK_TRY(tsql_argument(call, 2, &shape));
  return tk_tensor_from_raw(call->cx, bytes.text, type, shape, &call->out);
}

static tk_status exchange_raw(tsql_call *call) {
  tk_value value, type;
  TK_TRY(tsql_argument(call, 0, &value));
  TK_TRY(tsql_argument(call, 1, &type));
  return tk_value_to_raw(call->cx, value, type, &call->inputs[0], &call->out);
}

static tk_status exchange_npy(tsql_call *call) {
  return tk_tensor_to_npy(call->cx, tsql_tensor(call, 0), &call->out);
}

static tk_status exchange_csr(tsql_call *call) {
  tk_value part;
  TK_TRY(tsql_argument(call, 1, &part));
  return tk_tensor_to_csr(call->cx, tsql_tensor(call, 0), part, &call->out);
}

static tk_status exchange_libsvm(tsql_call *call) {
  tk_value label, base;
  TK_TRY(tsql_argument(call, 1, &label));
  TK_TRY(tsql_argument(call, 2, &base));
  return tk_tensor_to_libsvm(call->cx, tsql_tensor(call, 0), label, base, &call->out);
}

static tk_status exchange_batch_size(tsql_call *call) {
  if (call->argc == 0)
    return TK_FAIL(call->cx, "expected at least one feature");
  tk_input *feature = &call->inputs[0];
  int64_t size = -1;
  bool missing = false;
  for (int i = 0; i < call->argc; i++) {
    TK_TRY(tsql_input(call, i, feature));
    if (feature->missing)
      missing = true;
    else
      TK_TRY(tk_batch_size(call->cx, &feature->tensor, &size));
  }
  if (!missing)
    sqlite3_result_int64(call->sql, size);
  return TK_OK;
}

const tsql_function tsql_exchange_functions[] = {
    {"tensor_from_raw", 2, 3, 0, TSQL_TENSOR, .scalar = exchange_from_raw},
    {"tensor_raw", 2, 2, 0, TSQL_BLOB, .scalar = exchange_raw},
    {"tensor_npy", 1, 1, 1, TSQL_BLOB, .scalar = exchange_npy},
    {"tensor_csr", 2, 2, 1, TSQL_TENSOR, .scalar = exchange_csr},
    {"tensor_libsvm", 1, 3, 1, TSQL_TEXT, .scalar = exchange_libsvm},
    {"tensor_batch_size", 0, TSQL_MANY, 0, TSQL_NOTHING, .scalar = exchange_batch_size},
    {0},
};

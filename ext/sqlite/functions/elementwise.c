/* tensor_NAME for each of the kernel's elementwise operations. */
#include "elementwise.h"

/* Operands are read in this order, since a text tensor makes the less certain ones literal. */
typedef enum { WRITTEN_AS_BLOB, WRITTEN_AS_JSON, WRITTEN_PLAINLY } operand_writing;

static operand_writing writing_of_operand(tk_value value) {
  if (value.type == TK_BLOB)
    return WRITTEN_AS_BLOB;
  return value.type == TK_STRING && tk_looks_like_json(value.text) ? WRITTEN_AS_JSON
                                                                   : WRITTEN_PLAINLY;
}

/* Reads the arguments from `first` on, which meet each other's elements. */
static tk_status read_peer_operands(tsql_call *call, int first) {
  tk_value values[TK_MAX_OPERANDS];
  operand_writing writings[TK_MAX_OPERANDS];
  int count = call->argc;
  for (int i = first; i < count; i++) {
    TK_TRY(tsql_argument(call, i, &values[i]));
    writings[i] = writing_of_operand(values[i]);
  }
  bool has_text = false;
  for (operand_writing writing = WRITTEN_AS_BLOB; writing <= WRITTEN_PLAINLY; writing++) {
    bool literal = has_text;
    for (int i = first; i < count; i++) {
      if (writings[i] != writing)
        continue;
      tk_input *input = &call->inputs[i];
      TK_TRY((literal ? tk_input_read_literal : tk_input_read)(call->cx, values[i], input));
      has_text |= input->tensor.dtype == TK_TEXT;
    }
  }
  return TK_OK;
}

static tk_status call_operation(tsql_call *call) {
  /* A NULL may stand for a text tensor, beside which any text would be valid. */
  for (int i = 0; i < call->argc; i++)
    if (sqlite3_value_type(call->argv[i]) == SQLITE_NULL)
      return TK_OK;
  TK_TRY(read_peer_operands(call, call->function->tensors));
  tk_operand operands[TK_MAX_OPERANDS];
  for (int i = 0; i < call->argc; i++) {
    if (call->inputs[i].missing)
      return TK_OK;
    operands[i] = (tk_operand){tsql_tensor(call, i), call->inputs[i].plain};
  }
  return tk_operate(call->cx, call->function->data, operands, &call->out);
}

int tsql_register_elementwise(tsql_connection *connection) {
  int code = SQLITE_OK;
  for (size_t i = 0; code == SQLITE_OK && tk_operation_at(i); i++) {
    const tk_operation *operation = tk_operation_at(i);
    int arity = tk_operation_arity(operation);
    char name[64];
    sqlite3_snprintf(sizeof name, name, "tensor_%s", tk_operation_name(operation));
    /* A lone operand has no peer, and neither has tensor_where's condition. */
    tsql_function function = {.name = name,
                              .least = arity,
                              .most = arity,
                              .tensors = arity == 2 ? 0 : 1,
                              .result = TSQL_TENSOR,
                              .scalar = call_operation,
                              .data = operation};
    code = tsql_register(connection, &function);
  }
  return code;
}

/* tensor_tokens, tensor_split and tensor_ngrams. */
#include "tokenizer.h"

static tk_status call_tokens(tsql_call *call) {
  tk_value document;
  tk_value options;
  TK_TRY(tsql_argument(call, 0, &document));
  TK_TRY(tsql_argument(call, 1, &options));
  if (document.type == TK_NULL)
    return TK_OK;
  if (options.type != TK_NULL && options.type != TK_STRING)
    return TK_FAIL(call->cx, "tokenizer must be text, not %s", tk_quote(options).text);
  tk_tokenizer tokenizer = tsql_tokenizer(options.type == TK_STRING ? &options.text : NULL);
  return tk_tokens(call->cx, &tokenizer, document, &call->out);
}

static tk_status call_split(tsql_call *call) {
  tk_value document;
  tk_value separator;
  TK_TRY(tsql_argument(call, 0, &document));
  TK_TRY(tsql_argument(call, 1, &separator));
  return document.type == TK_NULL ? TK_OK : tk_split(call->cx, document, separator, &call->out);
}

static tk_status call_ngrams(tsql_call *call) {
  int64_t least = 1;
  TK_TRY(tsql_option_integer(call, 1, "min", 1, TK_MAX_NGRAM, &least));
  int64_t most = least;
  TK_TRY(tsql_option_integer(call, 2, "max", least, TK_MAX_NGRAM, &most));
  return tk_ngrams(call->cx, tsql_tensor(call, 0), least, most, &call->out);
}

static const tsql_function text_functions[] = {
    {"tensor_tokens", 1, 2, .result = TSQL_TENSOR, .scalar = call_tokens},
    {"tensor_split", 1, 2, .result = TSQL_TENSOR, .scalar = call_split},
    {"tensor_ngrams", 3, 3, .tensors = 1, .result = TSQL_TENSOR, .scalar = call_ngrams},
};

int tsql_register_text(tsql_connection *connection) {
  return TSQL_REGISTER(connection, text_functions);
}

/* tensor_tokens, tensor_split and tensor_ngrams. */
#include "../../kernel/base/data_text.h"
#include "../host/tokenizer.h"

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

/* A document in place of its tokens is the likely mistake, and "expected a number" no help. */
static tk_status read_ngram_tokens(tsql_call *call, tk_input *tokens) {
  tk_value value;
  TK_TRY(tsql_argument(call, 0, &value));
  if (value.type == TK_STRING && !tk_looks_like_json(value.text) && !tk_data_is_missing(value))
    return TK_FAIL(
        call->cx, "expected a vector of tokens, not the text %s; use tensor_tokens or tensor_split",
        tk_quote(value).text);
  return tk_input_read(call->cx, value, tokens);
}

static tk_status call_ngrams(tsql_call *call) {
  TK_TRY(read_ngram_tokens(call, &call->inputs[0]));
  if (call->inputs[0].missing)
    return TK_OK;
  int64_t least = 1;
  TK_TRY(tsql_option_integer(call, 1, "min", 1, INT64_MAX, &least));
  int64_t most = least;
  TK_TRY(tsql_option_integer(call, 2, "max", least, INT64_MAX, &most));
  return tk_ngrams(call->cx, tsql_tensor(call, 0), least, most, &call->out);
}

const tsql_function tsql_text_functions[] = {
    {"tensor_tokens", 1, 2, .result = TSQL_TENSOR, .scalar = call_tokens},
    {"tensor_split", 1, 2, .result = TSQL_TENSOR, .scalar = call_split},
    {"tensor_ngrams", 3, 3, .result = TSQL_TENSOR, .scalar = call_ngrams},
    {0},
};

/* tensor_query: a source's text and the values of its parameters, as one BLOB.
 *
 * After the signature and a version byte come the text, with a zero byte after it, and the values.
 * They are in the codec's padded layout. */
#include "../../kernel/base/codec.h"
#include "../../kernel/base/signature.h"
#include "source.h"

enum { QUERY_VERSION = 1, QUERY_HEADER_SIZE = TK_SIGNATURE_SIZE + 1 };

static bool is_sql_text(tk_value value) {
  return value.type == TK_STRING && !memchr(value.text.bytes, 0, value.text.size);
}

static tk_status make_query(tsql_call *call) {
  tk_context *cx = call->cx;
  tk_value value;
  TK_TRY(tsql_argument(call, 0, &value));
  if (value.type == TK_NULL)
    return TK_OK;
  if (!is_sql_text(value))
    return TK_FAIL(cx, "expected the text of a query, not %s", tk_describe_value(value).text);
  TK_TRY(tk_buffer_append_string(cx, &call->out, TK_QUERY_SIGNATURE));
  TK_TRY(tk_buffer_append(cx, &call->out, &(char){QUERY_VERSION}, 1));
  TK_TRY(tk_buffer_append(cx, &call->out, value.text.bytes, value.text.size + 1));
  for (int i = 1; i < call->argc; i++) {
    TK_TRY(tsql_argument(call, i, &value));
    TK_TRY(tk_append_value(cx, &call->out, value, TK_PADDED_VALUES));
  }
  return TK_OK;
}

static tk_status decode_query(tk_context *cx, tk_text blob, tsql_source *source) {
  const char *end = NULL;
  if (blob.size >= QUERY_HEADER_SIZE) {
    int version = (unsigned char)blob.bytes[TK_SIGNATURE_SIZE];
    if (version != QUERY_VERSION)
      return TK_FAIL(cx, "the query has format version %d, which this release does not know",
                     version);
    source->text = blob.bytes + QUERY_HEADER_SIZE;
    end = memchr(source->text, 0, blob.size - QUERY_HEADER_SIZE);
  }
  if (!end)
    return TK_FAIL(cx, "the query is damaged");
  source->parameters = (tk_text){end + 1, blob.size - (size_t)(end + 1 - blob.bytes)};
  for (tk_text rest = source->parameters; rest.size > 0; source->parameter_count++)
    if (!tk_take_value(&rest, TK_PADDED_VALUES, &(tk_value){0}))
      return TK_FAIL(cx, "the query is damaged");
  return TK_OK;
}

tk_status tsql_source_describe(tk_context *cx, const char *what, tk_value value,
                               tsql_source *source) {
  if (value.type == TK_BLOB && tk_blob_kind_of(value.text) == TK_BLOB_QUERY)
    return decode_query(cx, value.text, source);
  if (!is_sql_text(value))
    return TK_FAIL(cx, "%s must be a name or a query, not %s", what, tk_describe_value(value).text);
  source->text = value.text.bytes;
  return TK_OK;
}

tk_status tsql_source_bind(tk_context *cx, const tsql_source *source, sqlite3_stmt *statement) {
  tk_text rest = source->parameters;
  tk_value value;
  for (int position = 1; tk_take_value(&rest, TK_PADDED_VALUES, &value); position++)
    TK_TRY(tsql_bind(cx, statement, position, value));
  return TK_OK;
}

const tsql_function tsql_query_functions[] = {
    {"tensor_query", 1, TSQL_MANY, .result = TSQL_BLOB, .scalar = make_query},
    {0},
};

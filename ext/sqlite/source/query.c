/* tensor_query: a source's text and the values of its parameters, as one BLOB.
 *
 * After the signature and a version byte come the text, with a zero byte after it, and the values.
 * Each is a byte for its type and eight for a number or a size, then the bytes of a text or BLOB.
 */
#include "../../kernel/base/signature.h"
#include "source.h"

enum { QUERY_VERSION = 1, QUERY_HEADER_SIZE = TK_SIGNATURE_SIZE + 1, PARAMETER_HEADER_SIZE = 9 };

static tk_status append_parameter(tk_context *cx, tk_buffer *out, tk_value value) {
  char header[PARAMETER_HEADER_SIZE] = {(char)value.type};
  bool has_bytes = value.type >= TK_STRING;
  if (has_bytes)
    memcpy(header + 1, &(uint64_t){value.text.size}, sizeof(uint64_t));
  else if (value.type != TK_NULL)
    memcpy(header + 1, &value.integer, sizeof value.integer);
  TK_TRY(tk_buffer_append(cx, out, header, sizeof header));
  return has_bytes ? tk_buffer_append(cx, out, value.text.bytes, value.text.size) : TK_OK;
}

/* Takes a value off the front of *rest. False if there is none, or it is damaged. */
static bool take_parameter(tk_text *rest, tk_value *value) {
  uint64_t size = 0;
  if (rest->size < PARAMETER_HEADER_SIZE || (unsigned char)rest->bytes[0] > TK_BLOB)
    return false;
  const char *bytes = rest->bytes + PARAMETER_HEADER_SIZE;
  value->type = (unsigned char)rest->bytes[0];
  memcpy(value->type >= TK_STRING ? (void *)&size : &value->integer, rest->bytes + 1, sizeof size);
  if (size > rest->size - PARAMETER_HEADER_SIZE)
    return false;
  if (value->type >= TK_STRING)
    value->text = (tk_text){bytes, (size_t)size};
  *rest = (tk_text){bytes + size, rest->size - PARAMETER_HEADER_SIZE - (size_t)size};
  return true;
}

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
    TK_TRY(append_parameter(cx, &call->out, value));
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
  tk_text rest = blob;
  if (end) {
    rest = source->parameters = (tk_text){end + 1, blob.size - (size_t)(end + 1 - blob.bytes)};
    for (tk_value value; take_parameter(&rest, &value);)
      source->parameter_count++;
  }
  return rest.size == 0 ? TK_OK : TK_FAIL(cx, "the query is damaged");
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
  for (int position = 1; take_parameter(&rest, &value); position++)
    TK_TRY(tsql_bind(cx, statement, position, value));
  return TK_OK;
}

const tsql_function tsql_query_functions[] = {
    {"tensor_query", 1, TSQL_MANY, .result = TSQL_BLOB, .scalar = make_query},
    {0},
};

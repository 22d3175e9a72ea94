/* SQL values to and from the kernel's. */
#include <string.h>

#include "host.h"

tk_status tsql_read_bytes(sqlite3_value *sql, int type, tk_value *value) {
  bool text = type == SQLITE_TEXT;
  const void *bytes = text ? sqlite3_value_text(sql) : sqlite3_value_blob(sql);
  size_t size = (size_t)sqlite3_value_bytes(sql);
  /* An empty BLOB has no bytes, but a zeroblob that could not be expanded has turned NULL. */
  if (!bytes && (text || size > 0 || sqlite3_value_type(sql) != SQLITE_BLOB))
    return TK_NO_MEMORY;
  value->type = text ? TK_STRING : TK_BLOB;
  value->text = (tk_text){bytes ? bytes : "", size};
  return TK_OK;
}

tk_status tsql_keep_value(tsql_kept_value *kept, tk_value value) {
  char *bytes = NULL;
  if (value.type == TK_STRING || value.type == TK_BLOB) {
    bytes = sqlite3_malloc64(value.text.size + 1);
    if (!bytes)
      return TK_NO_MEMORY;
    value.text.bytes = memcpy(bytes, value.text.bytes, value.text.size);
    bytes[value.text.size] = '\0';
  }
  sqlite3_free(kept->bytes);
  *kept = (tsql_kept_value){value, bytes};
  return TK_OK;
}

void tsql_kept_value_free(tsql_kept_value *kept) {
  sqlite3_free(kept->bytes);
  *kept = (tsql_kept_value){0};
}

/* The count of its holders lies before a shared text. A copy that sqlite3_value_dup makes is a deep
 * one, so only the connection's thread touches the count. */
static size_t *shared_text_holders(const void *text) {
  return (size_t *)text - 1;
}

char *tsql_shared_text_new(tk_text text) {
  size_t *holders = sqlite3_malloc64(sizeof *holders + text.size + 1);
  if (!holders)
    return NULL;
  *holders = 1;
  char *shared = memcpy(holders + 1, text.bytes, text.size);
  shared[text.size] = '\0';
  return shared;
}

void tsql_shared_text_release(void *text) {
  if (text && --*shared_text_holders(text) == 0)
    sqlite3_free(shared_text_holders(text));
}

void tsql_result_shared_text(sqlite3_context *sql, tk_text shared) {
  ++*shared_text_holders(shared.bytes);
  sqlite3_result_text64(sql, shared.bytes, shared.size, tsql_shared_text_release, SQLITE_UTF8);
}

void tsql_result_value(sqlite3_context *sql, const tk_value *value) {
  switch (value->type) {
  case TK_INTEGER:
    sqlite3_result_int64(sql, value->integer);
    break;
  case TK_REAL:
    sqlite3_result_double(sql, value->real); /* SQLite makes a NaN NULL. */
    break;
  case TK_STRING:
    sqlite3_result_text64(sql, value->text.bytes, value->text.size, SQLITE_TRANSIENT, SQLITE_UTF8);
    break;
  case TK_BLOB:
    sqlite3_result_blob64(sql, value->text.bytes, value->text.size, SQLITE_TRANSIENT);
    break;
  default:
    sqlite3_result_null(sql);
  }
}

void tsql_result_buffer(sqlite3_context *sql, tsql_result kind, tk_buffer *buffer) {
  tk_text bytes = tk_buffer_text(buffer);
  tk_value plain;
  if (kind == TSQL_TENSOR && tk_tensor_unwrap(bytes, &plain)) {
    tsql_result_value(sql, &plain);
    return;
  }
  sqlite3_destructor_type destructor = SQLITE_TRANSIENT;
  if (bytes.size > TSQL_LARGEST_COPIED_RESULT) {
    destructor = sqlite3_free;
    *buffer = (tk_buffer){0};
  }
  if (kind == TSQL_TENSOR || kind == TSQL_BLOB)
    sqlite3_result_blob64(sql, bytes.bytes, bytes.size, destructor);
  else
    sqlite3_result_text64(sql, bytes.bytes, bytes.size, destructor, SQLITE_UTF8);
  if (kind == TSQL_JSON)
    sqlite3_result_subtype(sql, TSQL_JSON_SUBTYPE);
}

void tsql_result_error(sqlite3_context *sql, const char *name, const tk_context *cx,
                       tk_status status) {
  char *message = status == TK_NO_MEMORY ? NULL : sqlite3_mprintf("%s: %s", name, cx->message);
  if (!message) {
    sqlite3_result_error_nomem(sql);
    return;
  }
  sqlite3_result_error(sql, message, -1);
  sqlite3_result_error_code(sql, tsql_error_code(cx, status));
  sqlite3_free(message);
}

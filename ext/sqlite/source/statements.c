/* Builds and runs the statements that the tables need. */
#include <stdarg.h>

#include "source.h"

tk_status tsql_finish_text(tk_context *cx, sqlite3_str *builder, char **text) {
  int code = sqlite3_str_errcode(builder);
  *text = sqlite3_str_finish(builder);
  if (code == SQLITE_OK && *text)
    return TK_OK;
  sqlite3_free(*text);
  *text = NULL;
  return code == SQLITE_OK ? TK_NO_MEMORY : tsql_fail(cx, code, sqlite3_errstr(code));
}

tk_status tsql_prepare(tk_context *cx, sqlite3_stmt **statement, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  char *sql = sqlite3_vmprintf(format, arguments);
  va_end(arguments);
  *statement = NULL;
  if (!sql)
    return TK_NO_MEMORY;
  int code = sqlite3_prepare_v2(tsql_db(cx), sql, -1, statement, NULL);
  sqlite3_free(sql);
  return tsql_check(cx, code);
}

tk_status tsql_bind(tk_context *cx, sqlite3_stmt *statement, int position, tk_value value) {
  switch (value.type) {
  case TK_INTEGER:
    return tsql_check(cx, sqlite3_bind_int64(statement, position, value.integer));
  case TK_REAL:
    return tsql_check(cx, sqlite3_bind_double(statement, position, value.real));
  case TK_STRING:
    return tsql_check(cx, sqlite3_bind_text64(statement, position, value.text.bytes,
                                              value.text.size, SQLITE_TRANSIENT, SQLITE_UTF8));
  case TK_BLOB:
    return tsql_check(cx, sqlite3_bind_blob64(statement, position, value.text.bytes,
                                              value.text.size, SQLITE_TRANSIENT));
  default:
    return tsql_check(cx, sqlite3_bind_null(statement, position));
  }
}

tk_status tsql_each_row(tk_context *cx, sqlite3_stmt *statement, tsql_row_visitor visit,
                        void *user) {
  tk_status status = TK_OK;
  int code = SQLITE_DONE;
  while (status == TK_OK && (code = sqlite3_step(statement)) == SQLITE_ROW)
    status = visit(statement, user);
  if (status == TK_OK)
    status = tsql_check(cx, code);
  sqlite3_finalize(statement);
  return status;
}

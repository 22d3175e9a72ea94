/* Reads tokens of SQL text, and builds statements from quoted parts. */
#include <stdarg.h>
#include <string.h>

#include "source.h"

const char *tsql_skip_space(const char *sql) {
  for (;;) {
    sql += strspn(sql, " \t\n\f\r");
    if (strncmp(sql, "--", 2) == 0) {
      sql += strcspn(sql, "\n");
    } else if (strncmp(sql, "/*", 2) == 0) {
      const char *end = strstr(sql + 2, "*/");
      sql = end ? end + 2 : sql + strlen(sql);
    } else {
      return sql;
    }
  }
}

/* The quote that ends a token which starts with `opener`; '\0' for a bare word. */
static char closing_quote(char opener) {
  return (char)(opener == '[' ? ']' : opener && strchr("'\"`", opener) ? opener : '\0');
}

static bool is_word_character(char c) {
  int letter = c | 0x20;
  return (letter >= 'a' && letter <= 'z') || (c >= '0' && c <= '9') || c == '_' || c == '$' ||
         (c & 0x80);
}

const char *tsql_skip_token(const char *sql) {
  char closer = closing_quote(*sql);
  const char *at = sql;
  if (!closer) {
    while (is_word_character(*at))
      at++;
    return at;
  }
  do { /* a doubled quote stands for itself */
    at = strchr(at + 1, closer);
    if (!at)
      return sql;
  } while (*++at == closer && closer != ']');
  return at;
}

char *tsql_dequote(const char *start, const char *end) {
  char closer = closing_quote(*start);
  char *copy = sqlite3_malloc64((size_t)(end - start) + 1);
  if (!copy)
    return NULL;
  char *to = copy;
  for (const char *at = start + (closer != 0); at < end - (closer != 0); at++) {
    *to++ = *at;
    at += *at == closer;
  }
  *to = '\0';
  return copy;
}

bool tsql_starts_like_query(const char *sql) {
  sql = tsql_skip_space(sql);
  tk_text word = {sql, (size_t)(tsql_skip_token(sql) - sql)};
  return tk_text_same_word(word, tk_text_of("select")) ||
         tk_text_same_word(word, tk_text_of("with")) ||
         tk_text_same_word(word, tk_text_of("values"));
}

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

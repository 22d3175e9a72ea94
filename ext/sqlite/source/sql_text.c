/* Reads tokens of SQL text. */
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

/* Gives the quote that ends a token which starts with `opener`, or '\0' for a bare word. */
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
  do { /* A doubled quote stands for itself. */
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

const char *tsql_skip_empty_statements(const char *sql) {
  while (*(sql = tsql_skip_space(sql)) == ';')
    sql++;
  return sql;
}

bool tsql_take_word(const char **sql, const char *keyword) {
  const char *start = tsql_skip_space(*sql);
  const char *end = tsql_skip_token(start);
  if (!tk_text_same_word((tk_text){start, (size_t)(end - start)}, tk_text_of(keyword)))
    return false;
  *sql = tsql_skip_space(end);
  return true;
}

bool tsql_starts_like_query(const char *sql) {
  return tsql_take_word(&sql, "select") || tsql_take_word(&sql, "with") ||
         tsql_take_word(&sql, "values");
}

/* The arguments of CREATE VIRTUAL TABLE: the source, then name=value. */
#include <string.h>

#include "table.h"

/* A value in quotes loses them. Brackets stay, since they mean JSON, and a bare NULL is NULL. */
static tk_status set_option_text(tk_context *cx, tk_options *options, int option,
                                 const char *text) {
  const char *end = text + strlen(text);
  if (!*text)
    return TK_FAIL(cx, "option %s has no value", options->declared[option].name);
  if (sqlite3_stricmp(text, "NULL") == 0)
    return tk_options_set(cx, options, option, tk_null());
  if (*text == '[' || tsql_skip_token(text) != end)
    return tk_options_set_text(cx, options, option, tk_text_of(text));
  char *bare = tsql_dequote(text, end);
  tk_status status =
      bare ? tk_options_set_text(cx, options, option, tk_text_of(bare)) : TK_NO_MEMORY;
  sqlite3_free(bare);
  return status;
}

tk_status tsql_parse_options(tk_context *cx, tsql_table *table, int argc, const char *const *argv) {
  tk_options *options = &table->options;
  bool has_source = false;
  options->declared = table->kind->options;
  for (int i = 0; i < argc; i++) {
    const char *value = argv[i];
    tk_text name = {value, (size_t)(tsql_skip_token(value) - value)};
    const char *equals = tsql_skip_space(value + name.size);
    int option = TSQL_SOURCE_OPTION;
    if (name.size > 0 && *equals == '=') {
      TK_TRY(tk_options_find(cx, options, name, &option));
      value = tsql_skip_space(equals + 1);
    } else if (i > 0) {
      return TK_FAIL(cx, "expected an option as name=value, not %s; a list goes in quotes",
                     tk_quote_text(tk_text_of(value)).text);
    }
    TK_TRY(set_option_text(cx, options, option, value));
    has_source |= option == TSQL_SOURCE_OPTION;
  }
  return has_source ? TK_OK : TK_FAIL(cx, "the first argument must be a source");
}

tk_status tsql_names_add(tsql_names *list, tk_text name) {
  tk_text *names = sqlite3_realloc64(list->names, ((size_t)list->count + 1) * sizeof *names);
  if (!names)
    return TK_NO_MEMORY;
  list->names = names;
  tsql_kept_value copy = {0};
  TK_TRY(tsql_keep_value(&copy, tk_string(name)));
  names[list->count++] = (tk_text){copy.bytes, name.size};
  return TK_OK;
}

static tk_status add_listed_name(tk_context *cx, void *user, tk_value item) {
  tsql_names *list = user;
  tk_phrase digits;
  if (item.type == TK_INTEGER) { /* A column may be called 2024. */
    digits = tk_quote(item);
    item = tk_string(tk_text_of(digits.text));
  }
  if (item.type != TK_STRING || item.text.size == 0 || memchr(item.text.bytes, 0, item.text.size))
    return TK_FAIL(cx, "expected a column's name, not %s", tk_quote(item).text);
  if (list->count == sqlite3_limit(tsql_db(cx), SQLITE_LIMIT_COLUMN, -1))
    return TK_FAIL(cx, "more columns than the limit of %d", list->count);
  for (int i = 0; i < list->count; i++)
    if (tk_text_same_word(list->names[i], item.text))
      return TK_FAIL(cx, "column %s is repeated", tk_quote(item).text);
  return tsql_names_add(list, item.text);
}

tk_status tsql_option_names(const tsql_stream *stream, const char *option, tsql_names *list) {
  tk_value value = tk_options_value(stream->options, option);
  if (value.type == TK_NULL)
    return TK_OK;
  tk_status status = tk_list_each(stream->cx, value, add_listed_name, list);
  return TK_AT(stream->cx, status, "%s %s", option, tk_quote(value).text);
}

void tsql_names_free(tsql_names *list) {
  for (int i = 0; i < list->count; i++)
    sqlite3_free((char *)list->names[i].bytes);
  sqlite3_free(list->names);
  *list = (tsql_names){0};
}

/* Opens a source: decides what its text means, and refuses what it must not be.
 *
 * SQL that an extension runs counts as the user's own, so it may call functions that a view may
 * not. That is why a table stored in a database file takes only a name from that same file. */
#include <string.h>

#include "source.h"

static tk_status open_query(tk_context *cx, tsql_source *source) {
  const char *tail;
  TK_TRY(
      tsql_check(cx, sqlite3_prepare_v2(tsql_db(cx), source->text, -1, &source->columns, &tail)));
  /* The rest is never prepared, since some PRAGMAs act when they are. */
  tail = tsql_skip_empty_statements(tail);
  if (*tail)
    return TK_FAIL(cx, "it must be a single statement, but %s follows",
                   tk_quote_text(tk_text_of(tail)).text);
  if (!sqlite3_stmt_readonly(source->columns))
    return TK_FAIL(cx, "it must be read-only, but it writes");
  const char *sql = sqlite3_sql(source->columns);
  int size = (int)strlen(sql);
  source->query = sqlite3_mprintf("%.*s\n", size - (sql[size - 1] == ';'), sql);
  return source->query ? tsql_source_name_columns(cx, source) : TK_NO_MEMORY;
}

static tk_status open_quoted_table(tk_context *cx, tsql_source *source, const tsql_name *name) {
  TK_TRY(tsql_prepare(cx, &source->columns, "SELECT * FROM %s AS \"" TSQL_SOURCE_ALIAS "\"",
                      name->quoted));
  if (source->stored_schema)
    TK_TRY(tsql_check_stored_source(cx, name));
  TK_TRY(tsql_source_name_columns(cx, source));
  return tsql_describe_scan(cx, source, name);
}

/* Without a schema, the name means what it would in the user's own statement. */
static tk_status open_table(tk_context *cx, tsql_source *source, const char *schema,
                            const char *table) {
  char *quoted =
      schema ? sqlite3_mprintf("\"%w\".\"%w\"", schema, table) : sqlite3_mprintf("\"%w\"", table);
  if (!quoted)
    return TK_NO_MEMORY;
  tk_status status = open_quoted_table(cx, source, &(tsql_name){schema, table, quoted});
  sqlite3_free(quoted);
  return status;
}

/* Did SQLite reject a statement as such, so that the text may yet mean something else? */
static bool was_rejected(const tk_context *cx, const tsql_source *source, tk_status status) {
  return status == TK_HOST && !source->columns && tsql_error_code(cx, status) == SQLITE_ERROR;
}

/* Takes the text as SQL would: "name", or schema.name. Gives `otherwise` if it is neither. */
static tk_status open_spelled_table(tk_context *cx, tsql_source *source, tk_status otherwise) {
  const char *first = tsql_skip_space(source->text);
  const char *first_end = tsql_skip_token(first);
  bool qualified = *first_end == '.';
  const char *last = qualified ? first_end + 1 : first;
  const char *last_end = tsql_skip_token(last);
  if (first == first_end || last == last_end || *tsql_skip_space(last_end))
    return otherwise;
  if (qualified && source->stored_schema)
    return TK_FAIL(cx, "outside the temp schema it must be a name in the same database, without a "
                       "schema before it");
  char *schema = tsql_dequote(first, first_end);
  char *name = tsql_dequote(last, last_end);
  tk_status status = TK_NO_MEMORY;
  if (schema && name)
    status = open_table(cx, source, qualified ? schema : source->stored_schema, name);
  sqlite3_free(schema);
  sqlite3_free(name);
  return status;
}

/* Keeps the message of the failure that led here. */
static tk_status text_names_table(tk_context *cx, const tsql_source *source, bool *exists) {
  char message[TK_MESSAGE_SIZE];
  memcpy(message, cx->message, sizeof message);
  TK_TRY(tsql_name_exists(cx, &(tsql_name){source->stored_schema, source->text, NULL}, exists));
  (void)tsql_fail(cx, SQLITE_ERROR, message);
  return TK_OK;
}

/* A table may be called "values", or "with gaps". */
static tk_status open_query_or_table(tk_context *cx, tsql_source *source) {
  bool exists;
  tk_status status = open_query(cx, source);
  if (!was_rejected(cx, source, status))
    return status;
  TK_TRY(text_names_table(cx, source, &exists));
  return exists ? open_table(cx, source, NULL, source->text) : status;
}

static tk_status open_source_text(tk_context *cx, tsql_source *source) {
  const char *text = source->text;
  bool like_query = tsql_starts_like_query(text);
  bool is_bare_name = !*tsql_skip_token(text) && !strchr("'\"`[", *text);
  bool exists;
  if (like_query && !source->stored_schema)
    return open_query_or_table(cx, source);
  tk_status status = open_table(cx, source, source->stored_schema, text);
  if (!was_rejected(cx, source, status) || is_bare_name)
    return status;
  TK_TRY(text_names_table(cx, source, &exists));
  if (exists)
    return status;
  if (like_query)
    return TK_FAIL(cx, "a query can be the source only of a table in the temp schema; create the "
                       "table as temp.NAME, or give it a view");
  if (*tsql_skip_space(tsql_skip_token(tsql_skip_space(text))))
    status =
        TK_FAIL(cx, "no such table or view, and a query must start with SELECT, WITH or VALUES");
  return open_spelled_table(cx, source, status);
}

/* Values are bound by position, which a reader would not expect of names. */
static tk_status check_parameter_names(tk_context *cx, const tsql_source *source) {
  const char *first = NULL;
  for (int position = 1; position <= source->parameter_count; position++) {
    const char *name = sqlite3_bind_parameter_name(source->columns, position);
    if (!name || *name == '?')
      continue;
    if (first)
      return TK_FAIL(cx,
                     "tensor_query gives its values by position, so write ?1 and ?2 in place of "
                     "the names %s and %s",
                     tk_quote_text(tk_text_of(first)).text, tk_quote_text(tk_text_of(name)).text);
    first = name;
  }
  return TK_OK;
}

static tk_status check_parameters(tk_context *cx, const tsql_source *source) {
  int count = sqlite3_bind_parameter_count(source->columns);
  if (count == source->parameter_count)
    return check_parameter_names(cx, source);
  if (!source->parameters.bytes)
    return TK_FAIL(cx, "it must have no parameters, unless tensor_query gives their values");
  return TK_FAIL(cx, "it has %d parameter%s, but tensor_query was given %d value%s", count,
                 count == 1 ? "" : "s", source->parameter_count,
                 source->parameter_count == 1 ? "" : "s");
}

tk_status tsql_source_open(tk_context *cx, tsql_source *source) {
  tsql_reading reading;
  source->key_column = -1;
  tk_status status = tsql_enter_source(cx, source, &reading);
  if (status == TK_OK) {
    status = open_source_text(cx, source);
    tsql_leave_source(cx, &reading);
  }
  if (status == TK_OK)
    status = check_parameters(cx, source);
  source->is_open = status == TK_OK;
  return TK_AT(cx, status, "source %s", tk_quote_text(tk_text_of(source->text)).text);
}

static void free_strings(char **strings, int count) {
  for (int i = 0; i < count; i++)
    sqlite3_free(strings[i]);
  sqlite3_free(strings);
}

void tsql_source_close(tsql_source *source) {
  free_strings(source->names, source->column_count);
  free_strings(source->types, source->type_count);
  free_strings(source->collations, source->collation_count);
  sqlite3_free(source->query);
  sqlite3_free(source->order);
  sqlite3_free(source->name);
  sqlite3_finalize(source->columns);
  sqlite3_free(source->table);
  sqlite3_free(source->picked);
  tsql_filter_free(&source->filter);
  *source = (tsql_source){0};
}

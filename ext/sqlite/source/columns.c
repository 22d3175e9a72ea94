/* A source's columns: their names, and picking those that make a row. */
#include "../../kernel/base/names.h"
#include "source.h"

/* PRAGMA full_column_names and short_column_names can put a table's name before a column's. */
static const char *unaliased_name(sqlite3_stmt *statement, int column) {
  static const char prefix[] = TSQL_SOURCE_ALIAS ".";
  const char *name = sqlite3_column_name(statement, column);
  return name && strncmp(name, prefix, sizeof prefix - 1) == 0 ? name + sizeof prefix - 1 : name;
}

/* They do so to a query's results. As a subquery it has bare names, but for those from a star,
 * which are not in its text. */
static tk_status unqualify_name(const char *query, sqlite3_stmt *outer, int column, char *name) {
  const char *bare = unaliased_name(outer, column);
  if (!bare)
    return TK_NO_MEMORY;
  bool qualifies_stars = bare != sqlite3_column_name(outer, column);
  if (qualifies_stars && strchr(bare, '.') && !strstr(query, bare))
    bare = strchr(bare, '.') + 1;
  size_t size = strlen(name), bare_size = strlen(bare);
  if (size > bare_size && name[size - bare_size - 1] == '.' &&
      strcmp(name + size - bare_size, bare) == 0)
    memcpy(name, bare, bare_size + 1);
  return TK_OK;
}

static tk_status unqualify_query_names(tk_context *cx, tsql_source *source) {
  sqlite3_stmt *outer;
  tk_status status =
      tsql_prepare(cx, &outer, "SELECT * FROM (%s) AS \"" TSQL_SOURCE_ALIAS "\"", source->query);
  int count = sqlite3_column_count(outer) == source->column_count ? source->column_count : 0;
  for (int column = 0; status == TK_OK && column < count; column++)
    status = unqualify_name(source->query, outer, column, source->names[column]);
  sqlite3_finalize(outer);
  return tsql_error_code(cx, status) == SQLITE_ERROR ? TK_OK : status;
}

tk_status tsql_source_name_columns(tk_context *cx, tsql_source *source) {
  int count = sqlite3_column_count(source->columns);
  bool has_dot = false;
  source->names = sqlite3_malloc64(((size_t)count + 1) * sizeof *source->names);
  if (!source->names)
    return TK_NO_MEMORY;
  for (; source->column_count < count; source->column_count++) {
    const char *name = unaliased_name(source->columns, source->column_count);
    if (!name || !(source->names[source->column_count] = sqlite3_mprintf("%s", name)))
      return TK_NO_MEMORY;
    has_dot |= strchr(name, '.') != NULL;
  }
  return source->query && has_dot ? unqualify_query_names(cx, source) : TK_OK;
}

int tsql_source_column_count(const tsql_source *source) {
  return source->column_count;
}

const char *tsql_source_column_name(const tsql_source *source, int column) {
  return column == TSQL_ROWID ? source->rowid_name : source->names[column];
}

tk_status tsql_source_pick(tsql_source *source, int column) {
  int *picked = sqlite3_realloc64(source->picked, ((size_t)source->width + 1) * sizeof *picked);
  if (!picked)
    return TK_NO_MEMORY;
  source->picked = picked;
  picked[source->width++] = column;
  return TK_OK;
}

tk_status tsql_source_find(tk_context *cx, const tsql_source *source, const char *option,
                           tk_text name, int *column) {
  *column = -1;
  for (int i = 0; i < tsql_source_column_count(source); i++) {
    if (!tk_text_same_word(name, tk_text_of(source->names[i])))
      continue;
    if (*column >= 0)
      return TK_FAIL(cx, "%s%sthe source has two columns named %s", option ? option : "",
                     option ? ": " : "", tk_quote_text(name).text);
    *column = i;
  }
  if (*column >= 0 || source->absent || !option)
    return TK_OK;
  return TK_FAIL(cx, "%s: no column %s in source %s", option, tk_quote_text(name).text,
                 tk_quote_text(tk_text_of(source->text)).text);
}

tk_status tsql_source_pick_named(tk_context *cx, tsql_source *source, const char *option,
                                 tk_text name) {
  int column;
  TK_TRY(tsql_source_find(cx, source, option, name, &column));
  return tsql_source_pick(source, column);
}

tk_status tsql_source_match(tk_context *cx, const tsql_source *source, tk_text name, bool required,
                            int *column) {
  int count = tsql_source_column_count(source);
  tk_text *names = sqlite3_malloc64(((size_t)count + 1) * sizeof *names);
  if (!names)
    return TK_NO_MEMORY;
  for (int i = 0; i < count; i++)
    names[i] = tk_text_of(source->names[i]);
  tk_status status =
      tk_match_name(cx, names, count, "column", name, required && !source->absent, column);
  sqlite3_free(names);
  return status;
}

tk_status tsql_source_pick_rowid(tk_context *cx, tsql_source *source) {
  if (source->absent || source->rowid_name)
    return tsql_source_pick(source, TSQL_ROWID);
  if (source->hides_rowid)
    return TK_FAIL(cx, "the source's columns rowid, _rowid_ and oid hide its rowid");
  return TK_FAIL(cx, "the source must be the name of a table with a rowid, not %s",
                 tk_quote_text(tk_text_of(source->text)).text);
}

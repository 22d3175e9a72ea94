/* Opens a source: decides what its text means, and refuses what it must not be.
 *
 * SQL that an extension runs counts as the user's own, so it may call functions that a view may
 * not. That is why a table stored in a database file takes only a name from that same file. */
#include <string.h>

#include "../../kernel/base/names.h"
#include "source.h"

static tk_status open_query(tk_context *cx, tsql_source *source) {
  const char *tail;
  TK_TRY(
      tsql_check(cx, sqlite3_prepare_v2(tsql_db(cx), source->text, -1, &source->columns, &tail)));
  /* The rest is never prepared, since some PRAGMAs act when they are. */
  while (*(tail = tsql_skip_space(tail)) == ';')
    tail++;
  if (*tail)
    return TK_FAIL(cx, "it must be a single statement, but %s follows",
                   tk_quote_text(tk_text_of(tail)).text);
  if (!sqlite3_stmt_readonly(source->columns))
    return TK_FAIL(cx, "it must be read-only, but it writes");
  if (sqlite3_bind_parameter_count(source->columns) > 0)
    return TK_FAIL(cx, "it must have no parameters");
  return TK_OK;
}

typedef tk_status (*schema_row_visitor)(sqlite3_stmt *row, void *user);

/* Lets `visit` see each row of the statement, and finalizes it. */
static tk_status visit_schema_rows(tk_context *cx, sqlite3_stmt *statement,
                                   schema_row_visitor visit, void *user) {
  tk_status status = TK_OK;
  int code = SQLITE_DONE;
  while (status == TK_OK && (code = sqlite3_step(statement)) == SQLITE_ROW)
    status = visit(statement, user);
  if (status == TK_OK)
    status = tsql_check(cx, code);
  sqlite3_finalize(statement);
  return status;
}

typedef struct schema_entries {
  const char *name;
  int ordinary, others;
} schema_entries;

/* As SQLite reads its schema: of any type, and only up to a zero byte. SQL's = would miss a name
 * that was forged as a BLOB or with more after such a byte, and see only a decoy beside it. */
static tk_status read_schema_field(sqlite3_stmt *row, int column, const char **text) {
  bool is_null = sqlite3_column_type(row, column) == SQLITE_NULL;
  *text = is_null ? "" : (const char *)sqlite3_column_text(row, column);
  return *text ? TK_OK : TK_NO_MEMORY;
}

/* SQLite itself writes the first two words of each entry. Any other start is not vouched for. */
static tk_status count_schema_entry(sqlite3_stmt *row, void *user) {
  schema_entries *entries = user;
  const char *name;
  const char *sql;
  TK_TRY(read_schema_field(row, 0, &name));
  if (sqlite3_stricmp(name, entries->name) != 0)
    return TK_OK;
  TK_TRY(read_schema_field(row, 1, &sql));
  if (strncmp(sql, "CREATE TABLE ", 13) == 0 || strncmp(sql, "CREATE VIEW ", 12) == 0)
    entries->ordinary++;
  else
    entries->others++;
  return TK_OK;
}

/* Call it just after a SELECT of the table was prepared. */
static tk_status check_stored_source(tk_context *cx, const char *schema, const char *name) {
  if (tsql_was_planned(tsql_connection_of(cx), schema, name))
    return TK_OK;
  sqlite3_stmt *statement;
  schema_entries entries = {.name = name};
  TK_TRY(tsql_prepare(cx, &statement,
                      "SELECT name, sql FROM \"%w\".sqlite_master "
                      "WHERE type COLLATE NOCASE NOT IN ('index', 'trigger')",
                      schema));
  TK_TRY(visit_schema_rows(cx, statement, count_schema_entry, &entries));
  if (entries.ordinary > 0 && entries.others == 0)
    return TK_OK;
  return TK_FAIL(cx, "outside the temp schema it must be an ordinary table, a view, or a table of "
                     "this extension");
}

static tk_status note_primary_index(sqlite3_stmt *row, void *user) {
  enum { INDEX_NAME = 1, INDEX_ORIGIN = 3 };
  char **scan = user;
  const char *name = (const char *)sqlite3_column_text(row, INDEX_NAME);
  const char *origin = (const char *)sqlite3_column_text(row, INDEX_ORIGIN);
  if (!name || !origin)
    return TK_NO_MEMORY;
  if (*scan || strcmp(origin, "pk") != 0)
    return TK_OK;
  *scan = sqlite3_mprintf("INDEXED BY \"%w\"", name);
  return *scan ? TK_OK : TK_NO_MEMORY;
}

static tk_status has_column(tk_context *cx, const char *schema, const char *table,
                            const char *column, bool *found) {
  int code = sqlite3_table_column_metadata(tsql_db(cx), schema, table, column, NULL, NULL, NULL,
                                           NULL, NULL);
  *found = code == SQLITE_OK;
  return code == SQLITE_ERROR ? TK_OK : tsql_check(cx, code);
}

/* Words the scan so that no index changes its order. SQLite ignores NOT INDEXED on a WITHOUT ROWID
 * table, so that is tied to its primary key. */
static tk_status describe_scan(tk_context *cx, tsql_source *source, const char *schema,
                               const char *prefix, const char *name) {
  bool is_table;
  bool has_rowid;
  char *scan = NULL;
  TK_TRY(has_column(cx, schema, name, NULL, &is_table));
  TK_TRY(has_column(cx, schema, name, "_rowid_", &has_rowid));
  source->is_view = !is_table;
  tk_status status = TK_OK;
  if (is_table && !has_rowid) {
    sqlite3_stmt *indexes;
    TK_TRY(tsql_prepare(cx, &indexes, "PRAGMA %sindex_list(%Q)", prefix, name));
    status = visit_schema_rows(cx, indexes, note_primary_index, &scan);
  }
  source->table = sqlite3_mprintf("%s\"%w\" AS s %s", prefix, name, scan ? scan : "NOT INDEXED");
  sqlite3_free(scan);
  return source->table ? status : TK_NO_MEMORY;
}

/* Without a schema, the name means what it would in the user's own statement. */
static tk_status open_table(tk_context *cx, tsql_source *source, const char *schema,
                            const char *name) {
  char *prefix = sqlite3_mprintf(schema ? "\"%w\"." : "", schema);
  if (!prefix)
    return TK_NO_MEMORY;
  tsql_connection_of(cx)->planned = NULL;
  tk_status status = tsql_prepare(cx, &source->columns, "SELECT * FROM %s\"%w\"", prefix, name);
  if (status == TK_OK && source->stored_schema)
    status = check_stored_source(cx, schema, name);
  if (status == TK_OK)
    status = describe_scan(cx, source, schema, prefix, name);
  sqlite3_free(prefix);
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

static tk_status open_query_or_table(tk_context *cx, tsql_source *source) {
  tk_status status = open_query(cx, source);
  if (!was_rejected(cx, source, status))
    return status;
  /* A table may be called "values", or "with gaps". */
  char query_error[TK_MESSAGE_SIZE];
  memcpy(query_error, cx->message, sizeof query_error);
  status = open_table(cx, source, NULL, source->text);
  return was_rejected(cx, source, status) ? TK_FAIL(cx, "%s", query_error) : status;
}

static tk_status open_source_text(tk_context *cx, tsql_source *source) {
  bool like_query = tsql_starts_like_query(source->text);
  if (like_query && !source->stored_schema)
    return open_query_or_table(cx, source);
  tk_status status = open_table(cx, source, source->stored_schema, source->text);
  /* To try again after any other error would double the work at each of a chain of tables. */
  if (!was_rejected(cx, source, status) || strncmp(cx->message, "no such table", 13) != 0)
    return status;
  if (like_query)
    return TK_FAIL(cx, "a query can be the source only of a table in the temp schema; create the "
                       "table as temp.NAME, or give it a view");
  const char *word = tsql_skip_space(source->text);
  if (*tsql_skip_space(tsql_skip_token(word)))
    status =
        TK_FAIL(cx, "no such table or view, and a query must start with SELECT, WITH or VALUES");
  return open_spelled_table(cx, source, status);
}

static tk_status name_rowid(tk_context *cx, tsql_source *source) {
  static const char *const names[] = {"rowid", "_rowid_", "oid"};
  for (size_t i = 0; i < TK_COUNT_OF(names) && !source->rowid_name; i++) {
    int column;
    TK_TRY(tsql_source_find(cx, source, NULL, tk_text_of(names[i]), &column));
    if (column < 0)
      source->rowid_name = names[i];
  }
  return TK_OK;
}

tk_status tsql_source_open(tk_context *cx, tsql_source *source) {
  tsql_reading reading;
  tk_status status = tsql_enter_source(cx, source, &reading);
  if (status == TK_OK) {
    status = open_source_text(cx, source);
    tsql_leave_source(cx, &reading);
  }
  if (status == TK_OK && source->table && !source->is_view)
    status = name_rowid(cx, source);
  return TK_AT(cx, status, "source %s", tk_quote_text(tk_text_of(source->text)).text);
}

void tsql_source_close(tsql_source *source) {
  sqlite3_finalize(source->columns);
  sqlite3_free(source->table);
  sqlite3_free(source->picked);
  *source = (tsql_source){0};
}

int tsql_source_column_count(const tsql_source *source) {
  return sqlite3_column_count(source->columns);
}

const char *tsql_source_column_name(const tsql_source *source, int column) {
  return column == TSQL_ROWID ? source->rowid_name : sqlite3_column_name(source->columns, column);
}

const char *tsql_source_picked_type(const tsql_source *source, int position) {
  return source->absent ? NULL : sqlite3_column_decltype(source->columns, source->picked[position]);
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
    const char *candidate = tsql_source_column_name(source, i);
    if (!candidate)
      return TK_NO_MEMORY;
    if (!tk_text_same_word(name, tk_text_of(candidate)))
      continue;
    if (*column >= 0)
      return TK_FAIL(cx, "%s: the source has two columns named %s", option,
                     tk_quote_text(name).text);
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
  tk_status status = names ? TK_OK : TK_NO_MEMORY;
  for (int i = 0; status == TK_OK && i < count; i++) {
    const char *own = tsql_source_column_name(source, i);
    if (own)
      names[i] = tk_text_of(own);
    else
      status = TK_NO_MEMORY;
  }
  if (status == TK_OK)
    status = tk_match_name(cx, names, count, "column", name, required && !source->absent, column);
  sqlite3_free(names);
  return status;
}

tk_status tsql_source_pick_rowid(tk_context *cx, tsql_source *source) {
  if (source->absent)
    return tsql_source_pick(source, TSQL_ROWID);
  if (source->table && !source->is_view && !source->rowid_name)
    return TK_FAIL(cx, "the source's columns rowid, _rowid_ and oid hide its rowid");
  sqlite3_stmt *probe = NULL;
  tk_status status = TK_INVALID;
  if (source->rowid_name)
    status = tsql_prepare(cx, &probe, "SELECT s.%s FROM %s", source->rowid_name, source->table);
  sqlite3_finalize(probe);
  if (tsql_error_code(cx, status) == SQLITE_ERROR)
    return TK_FAIL(cx, "the source must be the name of a table with a rowid, not %s",
                   tk_quote_text(tk_text_of(source->text)).text);
  TK_TRY(status);
  return tsql_source_pick(source, TSQL_ROWID);
}

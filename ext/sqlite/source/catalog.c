/* What SQLite's schema says about a named source: whether it exists, whether a stored table may
 * read it, and how to scan it in order. */
#include "program.h"

static tk_status has_column(tk_context *cx, const tsql_name *name, const char *column,
                            bool *found) {
  int code = sqlite3_table_column_metadata(tsql_db(cx), name->schema, name->table, column, NULL,
                                           NULL, NULL, NULL, NULL);
  *found = code == SQLITE_OK;
  return code == SQLITE_ERROR ? TK_OK : tsql_check(cx, code);
}

static tk_status visit_pragma(tk_context *cx, const tsql_name *name, const char *pragma,
                              tsql_row_visitor visit, void *user) {
  sqlite3_stmt *statement;
  TK_TRY(name->schema ? tsql_prepare(cx, &statement, "PRAGMA \"%w\".%s(%Q)", name->schema, pragma,
                                     name->table)
                      : tsql_prepare(cx, &statement, "PRAGMA %s(%Q)", pragma, name->table));
  return tsql_each_row(cx, statement, visit, user);
}

static tk_status note_any_row(sqlite3_stmt *row, void *found) {
  (void)row;
  *(bool *)found = true;
  return TK_OK;
}

/* The PRAGMA has rows for a view that works, fails for one that does not, and else has no rows. */
tk_status tsql_name_exists(tk_context *cx, const tsql_name *name, bool *exists) {
  TK_TRY(has_column(cx, name, NULL, exists));
  if (*exists)
    return TK_OK;
  tk_status status = visit_pragma(cx, name, "table_info", note_any_row, exists);
  int code = tsql_error_code(cx, status);
  *exists |= code == SQLITE_ERROR;
  return code == SQLITE_ERROR || code == SQLITE_AUTH ? TK_OK : status;
}

typedef struct schema_entries {
  const tsql_connection *connection;
  const char *name;
  int harmless, others;
} schema_entries;

/* Reads a field as SQLite does: of any type, and only up to a zero byte. SQL's = would miss a name
 * that was forged as a BLOB or with more after such a byte, and see only a decoy beside it. */
static tk_status read_schema_field(sqlite3_stmt *row, int column, const char **text) {
  bool is_null = sqlite3_column_type(row, column) == SQLITE_NULL;
  *text = is_null ? "" : (const char *)sqlite3_column_text(row, column);
  return *text ? TK_OK : TK_NO_MEMORY;
}

/* A table with its module's name may be the called form. */
static tk_status creates_our_table(const schema_entries *entries, const char *sql, bool *ours) {
  *ours = false;
  if (!tsql_take_word(&sql, "create") || !tsql_take_word(&sql, "virtual") ||
      !tsql_take_word(&sql, "table"))
    return TK_OK;
  sql = tsql_skip_token(sql);
  if (!tsql_take_word(&sql, "using"))
    return TK_OK;
  char *module = tsql_dequote(sql, tsql_skip_token(sql));
  if (!module)
    return TK_NO_MEMORY;
  *ours = entries->connection->is_our_table(module) && sqlite3_stricmp(module, entries->name) != 0;
  sqlite3_free(module);
  return TK_OK;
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
  bool harmless = strncmp(sql, "CREATE TABLE ", 13) == 0 || strncmp(sql, "CREATE VIEW ", 12) == 0;
  if (!harmless)
    TK_TRY(creates_our_table(entries, sql, &harmless));
  entries->harmless += harmless;
  entries->others += !harmless;
  return TK_OK;
}

tk_status tsql_check_stored_source(tk_context *cx, const tsql_name *name) {
  sqlite3_stmt *statement;
  schema_entries entries = {.connection = tsql_connection_of(cx), .name = name->table};
  TK_TRY(tsql_prepare(cx, &statement,
                      "SELECT name, sql FROM \"%w\".sqlite_master "
                      "WHERE type COLLATE NOCASE NOT IN ('index', 'trigger')",
                      name->schema));
  TK_TRY(tsql_each_row(cx, statement, count_schema_entry, &entries));
  if (entries.harmless > 0 && entries.others == 0)
    return TK_OK;
  return TK_FAIL(cx, "outside the temp schema it must be an ordinary table, a view, or a table of "
                     "this extension");
}

/* Only a WITHOUT ROWID table has an index of its own name. */
static tk_status find_rowid(tk_context *cx, tsql_source *source, const tsql_name *name,
                            bool *has_rowid) {
  static const char *const aliases[] = {"rowid", "_rowid_", "oid"};
  for (size_t i = 0; i < TK_COUNT_OF(aliases); i++) {
    int column;
    TK_TRY(tsql_source_find(cx, source, NULL, tk_text_of(aliases[i]), &column));
    if (column >= 0)
      continue;
    TK_TRY(has_column(cx, name, aliases[i], has_rowid));
    source->rowid_name = *has_rowid ? aliases[i] : NULL;
    return TK_OK;
  }
  bool is_index = false;
  TK_TRY(visit_pragma(cx, name, "index_info", note_any_row, &is_index));
  source->hides_rowid = *has_rowid = !is_index;
  return TK_OK;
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

static tk_status append_key_column(sqlite3_stmt *row, void *user) {
  enum { KEY_NAME = 2, KEY_DESCENDS, KEY_COLLATION, KEY_IS_KEY };
  char **order = user;
  if (!sqlite3_column_int(row, KEY_IS_KEY))
    return TK_OK;
  const char *name = (const char *)sqlite3_column_text(row, KEY_NAME);
  const char *collation = (const char *)sqlite3_column_text(row, KEY_COLLATION);
  if (!name || !collation)
    return TK_NO_MEMORY;
  *order = sqlite3_mprintf("%z%ss.\"%w\" COLLATE \"%w\"%s", *order, *order ? "," : "", name,
                           collation, sqlite3_column_int(row, KEY_DESCENDS) ? " DESC" : "");
  return *order ? TK_OK : TK_NO_MEMORY;
}

/* PRAGMA reverse_unordered_selects turns round a scan that has no ORDER BY. */
static tk_status describe_order(tk_context *cx, tsql_source *source, const tsql_name *name) {
  tsql_program program = {0};
  char *scan = sqlite3_mprintf("SELECT 1 FROM %s", source->table);
  tk_status status = scan ? tsql_program_read(cx, scan, &program) : TK_NO_MEMORY;
  source->scans_backward = tsql_program_find(&program, TSQL_OP_Prev) != NULL;
  source->is_ordinary = tsql_program_find(&program, TSQL_OP_OpenRead) != NULL;
  tsql_program_free(&program);
  sqlite3_free(scan);
  TK_TRY(tsql_unless_refused(cx, status));
  if (source->hides_rowid && source->scans_backward)
    return TK_FAIL(cx, "its columns hide its rowid, so it cannot be read in order under PRAGMA "
                       "reverse_unordered_selects");
  if (source->hides_rowid || !source->is_ordinary)
    return TK_OK;
  if (source->rowid_name) {
    source->order = sqlite3_mprintf("s.%s", source->rowid_name);
    return source->order ? TK_OK : TK_NO_MEMORY;
  }
  status = visit_pragma(cx, name, "index_xinfo", append_key_column, &source->order);
  if (!source->scans_backward)
    return tsql_unless_refused(cx, status);
  return status != TK_OK || source->order ? status : TK_FAIL(cx, "PRAGMA index_xinfo is hidden");
}

static tk_status describe_columns(tk_context *cx, tsql_source *source, const tsql_name *name) {
  for (int column = 0, keys = 0; column < source->column_count; column++) {
    const char *collation = NULL;
    int is_key = 0;
    int code =
        sqlite3_table_column_metadata(tsql_db(cx), name->schema, name->table, source->names[column],
                                      NULL, &collation, NULL, &is_key, NULL);
    TK_TRY(tsql_unless_refused(cx, tsql_check(cx, code)));
    source->has_collations |= sqlite3_stricmp(collation, "BINARY") != 0;
    if (is_key)
      source->key_column = keys++ ? -1 : column;
  }
  return TK_OK;
}

/* SQLite ignores NOT INDEXED on a WITHOUT ROWID table, so that is tied to its primary key. */
tk_status tsql_describe_scan(tk_context *cx, tsql_source *source, const tsql_name *name) {
  bool is_table;
  bool has_rowid = false;
  char *scan = NULL;
  TK_TRY(has_column(cx, name, NULL, &is_table));
  source->is_view = !is_table;
  if (is_table) {
    TK_TRY(find_rowid(cx, source, name, &has_rowid));
    TK_TRY(describe_columns(cx, source, name));
  }
  tk_status status = TK_OK;
  if (is_table && !has_rowid)
    status = visit_pragma(cx, name, "index_list", note_primary_index, &scan);
  source->table = sqlite3_mprintf("%s AS s %s", name->quoted, scan ? scan : "NOT INDEXED");
  source->name = sqlite3_mprintf("%s", name->quoted);
  sqlite3_free(scan);
  TK_TRY(source->table && source->name ? status : TK_NO_MEMORY);
  return is_table ? describe_order(cx, source, name) : TK_OK;
}

/* Connects and declares a table of any kind, in either form. */
#include <string.h>

#include "cursor.h"

typedef struct table_module {
  const tsql_table_kind *kind;
  tsql_connection *connection;
} table_module;

static tk_status add_column(tsql_table *table, tk_text name, tsql_origin origin, int index) {
  size_t count = (size_t)table->column_count;
  tsql_column *columns = sqlite3_realloc64(table->columns, (count + 1) * sizeof *columns);
  if (!columns)
    return TK_NO_MEMORY;
  table->columns = columns;
  columns[count] = (tsql_column){.name = sqlite3_mprintf("%.*s", (int)name.size, name.bytes),
                                 .origin = origin,
                                 .index = index,
                                 .typed_by = -1};
  if (!columns[count].name)
    return TK_NO_MEMORY;
  table->column_count++;
  sqlite3_str_appendf(table->declaration, "%s\"%w\"", count ? "," : "", columns[count].name);
  return TK_OK;
}

tk_status tsql_declare(tsql_table *table, tk_text name, const char *type, tsql_origin origin,
                       int index) {
  TK_TRY(add_column(table, name, origin, index));
  table->columns[table->column_count - 1].affinity = tsql_affinity_of(type);
  /* ANY converts nothing in a STRICT table, but here would make text into numbers. */
  if (!type || sqlite3_stricmp(type, "ANY") == 0)
    return TK_OK;
  /* A type is any text, so it is quoted. SQLite would act on the word "hidden" in it. */
  bool hides = sqlite3_strlike("%hidden%", type, 0) == 0;
  sqlite3_str_appendall(table->declaration, " \"");
  for (; *type; type++)
    sqlite3_str_appendchar(table->declaration, *type == '"' ? 2 : 1,
                           (char)(hides && *type == ' ' ? '_' : *type));
  sqlite3_str_appendall(table->declaration, hides ? "_\"" : "\"");
  return TK_OK;
}

tk_status tsql_declare_like_picked(tsql_table *table, const tsql_stream *stream, tk_text name,
                                   int picked, int index) {
  const char *type = stream ? tsql_source_picked_type(&stream->source, picked) : NULL;
  TK_TRY(tsql_declare(table, name, type, TSQL_FROM_ROW, index));
  table->columns[table->column_count - 1].typed_by = stream ? picked : -1;
  return TK_OK;
}

tk_status tsql_declare_hidden(tsql_table *table, const char *name, tsql_origin origin, int index) {
  TK_TRY(add_column(table, tk_text_of(name), origin, index));
  sqlite3_str_appendall(table->declaration, " BLOB HIDDEN"); /* HIDDEN alone is NUMERIC. */
  return TK_OK;
}

void tsql_mark_json(tsql_table *table) {
  table->columns[table->column_count - 1].is_json = true;
}

tk_status tsql_declare_arguments(tsql_table *table) {
  for (int option = 0; option < table->kind->arguments; option++) {
    char name[32];
    sqlite3_snprintf(sizeof name, name, "arg_%s", table->kind->options[option].name);
    TK_TRY(tsql_declare_hidden(table, name, TSQL_FROM_OPTION, option));
  }
  return tsql_declare_hidden(table, "arg_surplus", TSQL_SURPLUS, 0);
}

int tsql_table_error(tsql_table *table, const tk_context *cx, tk_status status) {
  if (status == TK_OK)
    return SQLITE_OK;
  sqlite3_free(table->base.zErrMsg);
  table->base.zErrMsg =
      status == TK_NO_MEMORY ? NULL : sqlite3_mprintf("%s: %s", table->kind->name, cx->message);
  return table->base.zErrMsg ? tsql_error_code(cx, status) : SQLITE_NOMEM;
}

static void forget_columns(tsql_table *table) {
  for (int i = 0; i < table->column_count; i++) {
    sqlite3_free(table->columns[i].name);
    sqlite3_free(table->columns[i].source_name);
    sqlite3_free(table->columns[i].collation);
  }
  sqlite3_free(table->columns);
  table->columns = NULL;
  table->column_count = 0;
}

static void mark_filtering_columns(tsql_table *table, const tsql_stream *stream) {
  for (int i = 0; table->kind->filtered_pick && i < table->column_count; i++) {
    tsql_column *column = &table->columns[i];
    column->may_filter = column->origin == TSQL_FROM_ROW && !table->source_was_absent &&
                         table->kind->filtered_pick(stream, column->index) >= 0;
  }
}

/* Words the columns as *sql, which is for sqlite3_free, also after a failure. */
static tk_status word_columns(tk_context *cx, tsql_table *table, const tsql_stream *stream,
                              char **sql) {
  forget_columns(table);
  sqlite3_free(*sql);
  table->declaration = sqlite3_str_new(NULL);
  sqlite3_str_appendall(table->declaration, "CREATE TABLE x(");
  tk_status status = table->kind->declare(table, stream);
  sqlite3_str_appendall(table->declaration, ")");
  TK_TRY(tsql_finish_text(cx, table->declaration, sql));
  return status;
}

static tk_status word_columns_from_source(tk_context *cx, tsql_table *table, char **sql) {
  tsql_stream stream;
  tk_status status = tsql_stream_open(cx, table, NULL, true, &stream);
  table->source_had_columns = stream.source.is_open;
  if (status == TK_OK)
    status = tsql_source_find_types(cx, &stream.source);
  if (status == TK_OK)
    status = word_columns(cx, table, &stream, sql);
  if (status == TK_OK)
    mark_filtering_columns(table, &stream);
  tsql_stream_close(&stream);
  return status;
}

/* SQLite must connect to a table to drop it, so one whose source is gone or changed still connects,
 * and fails when it is read. So does one whose source leads back to it, which SQLite reports as
 * SQLITE_LOCKED. */
static tk_status word_created_columns(tk_context *cx, tsql_table *table, char **sql) {
  table->source_was_absent = false;
  tk_status status = word_columns_from_source(cx, table, sql);
  int code = tsql_error_code(cx, status);
  if ((code != SQLITE_ERROR && code != SQLITE_LOCKED) || table->connection->postponed ||
      tsql_is_creating_table(tsql_db(cx)))
    return status;
  table->source_was_absent = true;
  if (table->source_had_columns) {
    status = word_columns_from_source(cx, table, sql);
    if (tsql_error_code(cx, status) != SQLITE_ERROR)
      return status;
  }
  table->source_had_columns = false;
  return word_columns_from_source(cx, table, sql);
}

static tk_status declare_columns(tk_context *cx, tsql_table *table) {
  tsql_watch watch = {0};
  char *sql = NULL;
  if (!table->called)
    TK_TRY(tsql_watch_schema(cx, &watch));
  tk_status status = table->called ? word_columns(cx, table, NULL, &sql)
                                   : tsql_connect_in_chain(cx, table, word_created_columns, &sql);
  status = tsql_end_watch(cx, &watch, status);
  if (status == TK_OK)
    status = tsql_check(cx, sqlite3_declare_vtab(tsql_db(cx), sql));
  sqlite3_free(sql);
  return status;
}

static tk_status set_up_table(tk_context *cx, tsql_table *table, int argc,
                              const char *const *argv) {
  table->schema = sqlite3_mprintf("%s", argv[1]);
  table->name = sqlite3_mprintf("%s", argv[2]);
  if (!table->schema || !table->name)
    return TK_NO_MEMORY;
  table->called = argc == 3 && sqlite3_stricmp(argv[0], argv[2]) == 0;
  if (table->called && table->kind->arguments == 0)
    return TK_FAIL(cx, "it has no called form; use CREATE VIRTUAL TABLE name USING %s(source, ...)",
                   table->kind->name);
  if (!table->called && table->kind->called_only)
    return TK_FAIL(cx, "it has no created form; use SELECT * FROM %s(source, ...)",
                   table->kind->name);
  if (!table->called)
    TK_TRY(tsql_parse_options(cx, table, argc - 3, argv + 3));
  TK_TRY(declare_columns(cx, table));
  /* The called form runs any query that it is given. A created table runs what its creator wrote
   * in temp, or else no more than a view in its file could. */
  int safety = table->called ? SQLITE_VTAB_DIRECTONLY : SQLITE_VTAB_INNOCUOUS;
  return tsql_check(cx, sqlite3_vtab_config(tsql_db(cx), safety));
}

static int table_disconnect(sqlite3_vtab *vtab) {
  tsql_table *table = (tsql_table *)vtab;
  forget_columns(table);
  tk_context cx;
  tk_context_init(&cx, &table->connection->host);
  tk_options_free(&cx, &table->options);
  tsql_connection_release(table->connection);
  sqlite3_free(table->base.zErrMsg);
  sqlite3_free(table->schema);
  sqlite3_free(table->name);
  sqlite3_free(table);
  return SQLITE_OK;
}

static int table_connect(sqlite3 *db, void *data, int argc, const char *const *argv,
                         sqlite3_vtab **connected, char **error) {
  const table_module *module = data;
  tk_context context;
  (void)db;
  tsql_table *table = sqlite3_malloc(sizeof *table);
  if (!table)
    return SQLITE_NOMEM;
  *table = (tsql_table){.kind = module->kind, .connection = module->connection};
  table->connection->holders++;
  tsql_context_init(&context, table->connection);
  int code = tsql_table_error(table, &context, set_up_table(&context, table, argc, argv));
  if (code == SQLITE_OK) {
    *connected = &table->base;
    return SQLITE_OK;
  }
  *error = table->base.zErrMsg;
  table->base.zErrMsg = NULL;
  table_disconnect(&table->base);
  return code;
}

static void release_table_module(void *data) {
  table_module *module = data;
  tsql_connection_release(module->connection);
  sqlite3_free(module);
}

int tsql_register_table(tsql_connection *connection, const tsql_table_kind *kind) {
  /* With xCreate the same as xConnect, the module's own name is a table: the called form. */
  static const sqlite3_module methods = {.xCreate = table_connect,
                                         .xConnect = table_connect,
                                         .xBestIndex = tsql_best_index,
                                         .xDisconnect = table_disconnect,
                                         .xDestroy = table_disconnect,
                                         .xOpen = tsql_cursor_open,
                                         .xClose = tsql_cursor_close,
                                         .xFilter = tsql_cursor_filter,
                                         .xNext = tsql_cursor_next,
                                         .xEof = tsql_cursor_eof,
                                         .xColumn = tsql_cursor_column,
                                         .xRowid = tsql_cursor_rowid};
  table_module *module = sqlite3_malloc(sizeof *module);
  if (!module)
    return SQLITE_NOMEM;
  *module = (table_module){kind, connection};
  connection->holders++;
  return sqlite3_create_module_v2(connection->db, kind->name, &methods, module,
                                  release_table_module);
}

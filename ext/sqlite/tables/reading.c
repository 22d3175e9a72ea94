/* Reads an open source into a sink, guards against recursion, and says where an error was.
 *
 * Returning from sqlite3_step for each row and fetching its columns costs nearly as much as the
 * scan itself. So where it cannot change the rows or their order, the statement pushes each row's
 * values to a function: the aggregate tensor_internal_rows, or if the sink may pause,
 * tensor_internal_row in a WHERE clause, which is true when the sink is ready. */
#include <string.h>

#include "source.h"

/* Each level holds a few kilobytes of the stack, ours and SQLite's. */
enum { DEEPEST_SOURCE = 32 };

tk_status tsql_enter_source(tk_context *cx, tsql_source *source, tsql_reading *reading) {
  tsql_connection *connection = tsql_connection_of(cx);
  int depth = 0;
  for (const tsql_reading *outer = connection->reading; outer; outer = outer->outer, depth++)
    if (outer->source->owner == source->owner && strcmp(outer->source->text, source->text) == 0)
      return TK_FAIL(cx, "it is recursive: it leads back to this table");
  if (depth == DEEPEST_SOURCE)
    return TK_FAIL(cx, "sources are recursive, or nested more than %d deep", DEEPEST_SOURCE);
  *reading = (tsql_reading){source, connection->reading};
  connection->reading = reading;
  return TK_OK;
}

void tsql_leave_source(tk_context *cx, const tsql_reading *reading) {
  tsql_connection_of(cx)->reading = reading->outer;
}

bool tsql_is_writing(sqlite3 *db) {
  for (sqlite3_stmt *other = NULL; (other = sqlite3_next_stmt(db, other));)
    if (sqlite3_stmt_busy(other) && !sqlite3_stmt_readonly(other))
      return true;
  return false;
}

static tk_status blame_column(tsql_source *source) {
  const char *name = tsql_source_column_name(source, source->picked[source->receipt.culprit]);
  if (!name)
    return TK_NO_MEMORY;
  return TK_AT(source->cx, TK_INVALID, "row %lld, column %s", (long long)source->rows_read,
               tk_quote_text(tk_text_of(name)).text);
}

static inline tk_status deliver_row(tsql_source *source) {
  source->rows_read++;
  tk_status status = source->add(source->cx, source->sink, source->row, &source->receipt);
  return status == TK_INVALID ? blame_column(source) : status;
}

static inline tk_status deliver_arguments(tsql_source *source, sqlite3_value **argv) {
  tk_value *row = source->row;
  tk_value *end = row + source->width;
  tk_value *lead = row + source->lead;
  for (tk_value *value = lead; value < end; value++)
    TK_TRY(tsql_read_value(*argv++, value));
  for (tk_value *value = row; value < lead; value++)
    TK_TRY(tsql_read_value(*argv++, value));
  return deliver_row(source);
}

static void push_row(sqlite3_context *sql, int argc, sqlite3_value **argv) {
  tsql_connection *connection = sqlite3_user_data(sql);
  tsql_source *source = connection->reading ? connection->reading->source : NULL;
  if (!source || !source->pushes || source->receipt.ready || argc != source->width) {
    if (argc == 0)
      connection->probed = true;
    else
      sqlite3_result_error(
          sql, "tensor_internal_row, tensor_internal_rows: only this extension's tables call them",
          -1);
    return;
  }
  source->push_status = deliver_arguments(source, argv);
  if (source->push_status != TK_OK)
    sqlite3_result_error(sql, "", 0); /* the table reports it */
  else if (source->receipt.ready)
    sqlite3_result_int(sql, 1);
}

static void end_pushing(sqlite3_context *sql) {
  sqlite3_result_null(sql);
}

/* SQLite parses a record's header up to each column that it reads, and is quickest when that is
 * done once. So pushed arguments start with the column that is furthest in. */
static int furthest_picked(const tsql_source *source) {
  int furthest = 0;
  for (int i = 1; i < source->width; i++)
    furthest = source->picked[i] > source->picked[furthest] ? i : furthest;
  return furthest;
}

static tk_status append_picked_columns(const tsql_source *source, sqlite3_str *sql) {
  for (int i = 0; i < source->width; i++) {
    int column = source->picked[(source->lead + i) % source->width];
    const char *name = tsql_source_column_name(source, column);
    if (!name)
      return TK_NO_MEMORY;
    /* Qualified, or SQLite would take the name of a column that has gone for a string. */
    if (source->table)
      sqlite3_str_appendf(sql, "%ss.\"%w\"", i ? "," : "", name);
    else
      sqlite3_str_appendf(sql, "%sc%d", i ? "," : "", column);
  }
  return TK_OK;
}

/* Names a query's columns by position, since its own names need not be distinct. */
static void append_query_as_cte(const tsql_source *source, sqlite3_str *sql) {
  const char *query = sqlite3_sql(source->columns);
  int size = (int)strlen(query);
  sqlite3_str_appendall(sql, "WITH \"tensor source\"(c0");
  for (int column = 1; column < tsql_source_column_count(source); column++)
    sqlite3_str_appendf(sql, ",c%d", column);
  sqlite3_str_appendf(sql, ") AS (%.*s\n) ", size - (query[size - 1] == ';'), query);
}

/* SQLite may move a WHERE term or a result column ahead of a view's or a query's own WHERE, ORDER
 * BY or LIMIT. An aggregate's arguments stay after them, but an aggregate cannot pause. */
static tk_status prepare_rows(tk_context *cx, tsql_source *source, bool pauses) {
  source->lead = source->pushes ? furthest_picked(source) : 0;
  const char *from = source->table ? source->table : "\"tensor source\"";
  sqlite3_str *sql = sqlite3_str_new(NULL);
  if (!source->table)
    append_query_as_cte(source, sql);
  if (!source->pushes)
    sqlite3_str_appendall(sql, "SELECT ");
  else if (pauses)
    sqlite3_str_appendf(sql, "SELECT 1 FROM %s WHERE tensor_internal_row(", from);
  else
    sqlite3_str_appendall(sql, "SELECT tensor_internal_rows(");
  tk_status status = append_picked_columns(source, sql);
  if (source->pushes && pauses)
    sqlite3_str_appendall(sql, ")");
  else
    sqlite3_str_appendf(sql, "%s FROM %s", source->pushes ? ")" : "", from);
  char *text;
  TK_TRY(tsql_finish_text(cx, sql, &text));
  if (status == TK_OK)
    status = tsql_prepare(cx, &source->rows, "%s", text);
  sqlite3_free(text);
  return status;
}

/* Would the rows reach us? An authorizer can turn a call into NULL, which would look like an empty
 * source, and loading the extension again gives the function to another tsql_connection. */
static tk_status probe_pushing(tk_context *cx, bool pauses, bool *works) {
  tsql_connection *connection = tsql_connection_of(cx);
  connection->probed = false;
  TK_TRY(tsql_query_integer(
      cx, pauses ? "SELECT tensor_internal_row()" : "SELECT tensor_internal_rows()", &(int){0}));
  *works = connection->probed;
  return TK_OK;
}

tk_status tsql_source_start(tk_context *cx, tsql_source *source, bool pauses, tsql_row_sink add,
                            void *sink) {
  source->cx = cx;
  source->add = add;
  source->sink = sink;
  source->row = sqlite3_malloc64((size_t)source->width * sizeof(tk_value));
  if (!source->row)
    return TK_NO_MEMORY;
  if (!pauses || (source->table && !source->is_view))
    TK_TRY(probe_pushing(cx, pauses, &source->pushes));
  if (source->pushes) {
    /* The host may refuse this statement: for its number of arguments, or through an authorizer. */
    tk_status status = prepare_rows(cx, source, pauses);
    if (status != TK_HOST || tsql_error_code(cx, status) == SQLITE_INTERRUPT)
      return status;
    source->pushes = false;
  }
  if (source->table)
    return prepare_rows(cx, source, pauses);
  source->rows = source->columns;
  return TK_OK;
}

static tk_status deliver_columns(tsql_source *source) {
  bool as_written = source->rows == source->columns;
  for (int i = 0; i < source->width; i++) {
    sqlite3_value *value = sqlite3_column_value(source->rows, as_written ? source->picked[i] : i);
    TK_TRY(tsql_read_value(value, &source->row[i]));
  }
  return deliver_row(source);
}

static tk_status step_until_ready(tsql_source *source, bool *ended) {
  int column_count = sqlite3_column_count(source->rows);
  for (source->receipt.ready = false; !source->receipt.ready;) {
    int code = sqlite3_step(source->rows);
    TK_TRY(source->push_status);
    if (code != SQLITE_ROW) {
      *ended = true;
      tk_status status = tsql_check(source->cx, code);
      if (code == SQLITE_ERROR) /* after the cause, which nested tables must not push out */
        tk_set_message(source->cx, "%s (reading row %lld)", source->cx->message,
                       (long long)source->rows_read + 1);
      return status;
    }
    /* The first step prepares the statement again if the schema has changed. */
    if (source->rows_read == 0 && sqlite3_column_count(source->rows) != column_count)
      return TK_FAIL(source->cx, "the source's columns changed; run the statement again");
    if (!source->pushes)
      TK_TRY(deliver_columns(source));
  }
  return TK_OK;
}

tk_status tsql_source_read(tsql_source *source, bool *ended) {
  tsql_reading reading;
  tk_status status = tsql_enter_source(source->cx, source, &reading);
  if (status != TK_OK)
    return TK_AT(source->cx, status, "source %s", tk_quote_text(tk_text_of(source->text)).text);
  status = step_until_ready(source, ended);
  tsql_leave_source(source->cx, &reading);
  return status;
}

int tsql_register_reading(tsql_connection *connection) {
  /* Direct only, so that no stored view can add rows to a table that is reading it. */
  int flags = SQLITE_UTF8 | SQLITE_DIRECTONLY;
  connection->holders++;
  int code = sqlite3_create_function_v2(connection->db, "tensor_internal_row", -1, flags,
                                        connection, push_row, NULL, NULL, tsql_connection_release);
  if (code != SQLITE_OK)
    return code;
  connection->holders++;
  return sqlite3_create_function_v2(connection->db, "tensor_internal_rows", -1, flags, connection,
                                    NULL, push_row, end_pushing, tsql_connection_release);
}

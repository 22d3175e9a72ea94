/* The SQL reader: collects a statement's rows into chunks.
 *
 * Returning from sqlite3_step for each row and fetching its columns costs nearly as much as the
 * scan itself. So where it cannot change the rows or their order, the statement pushes each row's
 * values to a function: the aggregate tensor_internal_rows, or for a lazy reader
 * tensor_internal_row in a WHERE clause, which is true when a chunk is full. */
#include "reader.h"

/* A query may be endless, or slow to find its next row. A lazy reader takes this many of its rows
 * one by one, so that a short LIMIT waits for none that it does not need. */
enum { ROWS_READ_SINGLY = 1024, READ_AHEAD_SHARE = 16 };

struct tsql_sql_reader {
  const tsql_reader *reader;
  tk_context *cx;
  tsql_rows rows;
  bool pushes, stepped, done;
  bool ignores_filter;
  size_t most_rows; /* The chunk being collected may have this many. */
  bool full;
  tk_status push_status;
  /* An error of the statement waits until the rows before it have been given. */
  int late_code;
  char *late_message;
  tk_chunk_builder builder;
};

static tk_status deliver_collected(tsql_sql_reader *sql) {
  if (sql->builder.chunk.count == 0)
    return TK_OK;
  return tsql_reader_deliver(sql->reader, tk_chunk_builder_finish(&sql->builder));
}

__attribute__((noinline)) static tk_status end_collected_chunk(tsql_sql_reader *sql) {
  sql->full = sql->reader->lazy;
  if (sql->full)
    return TK_OK;
  TK_TRY(deliver_collected(sql));
  tk_chunk_builder_clear(&sql->builder);
  return TK_OK;
}

/* The values are the pushed `arguments`, or without those the statement's results. */
TK_INLINE tk_status collect_row(tsql_sql_reader *sql, sqlite3_value **arguments) {
  tk_context *cx = sql->cx;
  tk_chunk_builder *builder = &sql->builder;
  TK_TRY(tk_chunk_builder_start_row(cx, builder));
  for (int column = 0, width = builder->chunk.width; column < width; column++) {
    int place = sql->rows.places[column];
    tk_value value;
    TK_TRY(tsql_read_value(
        arguments ? arguments[place] : sqlite3_column_value(sql->rows.statement, place), &value));
    TK_TRY(tk_chunk_builder_set(cx, builder, column, value));
  }
  bool full = tk_chunk_builder_end_row(cx, builder) || builder->chunk.count == sql->most_rows;
  return full ? end_collected_chunk(sql) : TK_OK;
}

static void push_row(sqlite3_context *context, int argc, sqlite3_value **argv) {
  tsql_connection *connection = sqlite3_user_data(context);
  tsql_sql_reader *sql = connection->reading ? connection->reading->reader : NULL;
  if (!sql || !sql->pushes || sql->full || argc != sql->builder.chunk.width) {
    if (argc == 0)
      connection->probed = true;
    else
      sqlite3_result_error(
          context,
          "tensor_internal_row, tensor_internal_rows: only this extension's tables call them", -1);
    return;
  }
  assert(argv);
  sql->push_status = collect_row(sql, argv);
  if (sql->push_status != TK_OK)
    sqlite3_result_error(context, "", 0); /* The table reports it. */
  else if (sql->full)
    sqlite3_result_int(context, 1);
}

static void end_pushing(sqlite3_context *context) {
  sqlite3_result_null(context);
}

/* Would the rows reach us? An authorizer can turn a call into NULL, which would look like an empty
 * source, and loading another copy of the extension gives the function to that. */
static tk_status probe_pushing(tk_context *cx, bool lazy, bool *works) {
  tsql_connection *connection = tsql_connection_of(cx);
  connection->probed = false;
  const char *probe = lazy ? "SELECT tensor_internal_row()" : "SELECT tensor_internal_rows()";
  TK_TRY(tsql_unless_refused(cx, tsql_query_integer(cx, probe, &(int){0})));
  *works = connection->probed;
  return TK_OK;
}

tk_status tsql_sql_reader_open(const tsql_reader *reader, tsql_progress progress,
                               tsql_sql_reader **opened) {
  const int64_t *after_rowid = progress.rows > 0 ? &progress.last_rowid : NULL;
  tk_context *cx = reader->cx;
  tsql_sql_reader *sql = *opened = tk_new(cx, sizeof *sql);
  if (!sql)
    return TK_NO_MEMORY;
  *sql = (tsql_sql_reader){
      .reader = reader,
      .cx = cx,
      .builder.chunk = {.width = reader->source->width, .first_row = progress.rows}};
  TK_TRY(tsql_rows_prepare(cx, reader->source,
                           reader->lazy ? TSQL_ROWS_PUSHED_LAZILY : TSQL_ROWS_PUSHED, after_rowid,
                           &sql->rows));
  if (sql->rows.statement)
    TK_TRY(probe_pushing(cx, reader->lazy, &sql->pushes));
  if (sql->pushes)
    return TK_OK;
  tsql_rows_close(&sql->rows);
  return tsql_rows_prepare(cx, reader->source, TSQL_ROWS_STEPPED, after_rowid, &sql->rows);
}

static tk_status keep_late_error(tsql_sql_reader *sql, int code) {
  const tk_chunk *chunk = &sql->builder.chunk;
  if (code != SQLITE_ERROR && code != SQLITE_TOOBIG)
    return tsql_check(sql->cx, code);
  /* The row comes after the cause, which nested tables must not push out of the message. */
  sql->late_code = code;
  sql->late_message = sqlite3_mprintf(code == SQLITE_ERROR ? "%s (reading row %lld)" : "%s",
                                      sqlite3_errmsg(tsql_db(sql->cx)),
                                      (long long)chunk->first_row + (long long)chunk->count + 1);
  return sql->late_message ? TK_OK : TK_NO_MEMORY;
}

/* A statement that was prepared again may follow another index than the one that was checked. */
static bool filter_lost_its_plan(const tsql_sql_reader *sql) {
  return !sql->stepped && !sql->ignores_filter && sql->reader->source->filter.relies_on_plan &&
         sqlite3_stmt_status(sql->rows.statement, SQLITE_STMTSTATUS_REPREPARE, 0) > 0;
}

static tk_status ignore_filter(tsql_sql_reader *sql) {
  tsql_source whole = *sql->reader->source;
  whole.filter = (tsql_filter){0};
  sql->ignores_filter = true;
  tsql_rows_close(&sql->rows);
  return tsql_rows_prepare(sql->cx, &whole, TSQL_ROWS_STEPPED, NULL, &sql->rows);
}

static tk_status step_until_full(tsql_sql_reader *sql) {
  sqlite3_stmt *statement = sql->rows.statement;
  int column_count = sqlite3_column_count(statement);
  for (sql->full = false; !sql->full && !sql->done; sql->stepped = true) {
    int code = sqlite3_step(statement);
    TK_TRY(sql->push_status);
    if (code == SQLITE_ROW && filter_lost_its_plan(sql)) {
      TK_TRY(ignore_filter(sql));
      statement = sql->rows.statement;
      column_count = sqlite3_column_count(statement);
      code = sqlite3_step(statement);
    }
    sql->done = code != SQLITE_ROW;
    if (sql->done)
      return keep_late_error(sql, code);
    /* The first step prepares the statement again if the schema has changed. */
    if (!sql->stepped && sqlite3_column_count(statement) != column_count)
      return TK_FAIL(sql->cx, "the source's columns changed; run the statement again");
    if (!sql->pushes)
      TK_TRY(collect_row(sql, NULL));
  }
  return TK_OK;
}

static size_t lazy_chunk_rows(const tsql_sql_reader *sql) {
  const tsql_source *source = sql->reader->source;
  size_t read =
      (size_t)(sql->builder.chunk.first_row < INT32_MAX ? sql->builder.chunk.first_row : INT32_MAX);
  if (source->table && !source->is_view)
    return read + 1;
  return read < ROWS_READ_SINGLY ? 1 : read / READ_AHEAD_SHARE;
}

tk_status tsql_sql_reader_read(tsql_sql_reader *sql, size_t most_rows, bool *ended) {
  bool lazy = sql->reader->lazy;
  tk_chunk_builder_clear(&sql->builder);
  sql->most_rows = lazy ? tk_min_size(most_rows, lazy_chunk_rows(sql)) : SIZE_MAX;
  TK_TRY(step_until_full(sql));
  TK_TRY(deliver_collected(sql));
  *ended = !lazy || sql->builder.chunk.count == 0;
  return *ended && sql->late_message ? tsql_fail(sql->cx, sql->late_code, sql->late_message)
                                     : TK_OK;
}

bool tsql_sql_reader_park(tsql_sql_reader *sql, uint64_t *steps) {
  *steps += (unsigned)sqlite3_stmt_status(sql->rows.statement, SQLITE_STMTSTATUS_VM_STEP, 1);
  sqlite3_reset(sql->rows.statement);
  return !sql->ignores_filter;
}

tk_status tsql_sql_reader_rewind(tsql_sql_reader *sql) {
  assert(sql->done && !sql->late_message);
  tk_chunk_builder_clear(&sql->builder);
  sql->builder.chunk.first_row = 0;
  sql->stepped = sql->done = false;
  return tsql_filter_bind(sql->cx, sql->reader->source, sql->rows.statement);
}

void tsql_sql_reader_close(tsql_sql_reader *sql) {
  if (!sql)
    return;
  tsql_rows_close(&sql->rows);
  tk_chunk_builder_free(sql->cx, &sql->builder);
  sqlite3_free(sql->late_message);
  tk_delete(sql->cx, sql);
}

int tsql_register_reading(tsql_connection *connection) {
  /* They are direct only, so that no stored view can add rows to a table that is reading it. */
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

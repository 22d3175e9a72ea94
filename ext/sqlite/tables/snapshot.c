/* A table's rows as one statement sees them. All the cursors of a writing statement share them, so
 * that it never meets what it has written itself. */
#include "cursor.h"

/* A first pass may never be repeated, so it keeps only this much of its rows in memory. Past that,
 * one with keys, which is likely a join, moves them to a temporary file if it may. Any other drops
 * them, and if it is repeated after all, the source is read a second and last time. */
enum { SPECULATIVE_BYTES = 4 << 20 };

bool tsql_snapshot_has_arguments(const tsql_snapshot *snapshot, const tk_value *arguments) {
  for (int option = 0; option < TSQL_TABLE_OPTIONS; option++) {
    tk_value kept = snapshot->arguments[option].value;
    if (arguments[option].type != kept.type || tk_value_compare(arguments[option], kept) != 0)
      return false;
  }
  return true;
}

static tsql_snapshot *find_writers_snapshot(const tsql_table *table, const tk_value *arguments) {
  const sqlite3_stmt *writer = table->snapshots ? tsql_running_writer(table->connection->db) : NULL;
  for (tsql_snapshot *snapshot = table->snapshots; writer && snapshot; snapshot = snapshot->next)
    if (snapshot->writer == writer && tsql_snapshot_has_arguments(snapshot, arguments))
      return snapshot;
  return NULL;
}

tk_status tsql_snapshot_hold(tsql_table *table, const tk_value *arguments, tsql_snapshot **held) {
  tsql_snapshot *snapshot = *held = find_writers_snapshot(table, arguments);
  if (snapshot) {
    snapshot->holders++;
    return TK_OK;
  }
  snapshot = *held = sqlite3_malloc(sizeof *snapshot);
  if (!snapshot)
    return TK_NO_MEMORY;
  *snapshot = (tsql_snapshot){.table = table, .holders = 1, .next = table->snapshots};
  table->snapshots = snapshot;
  tsql_context_init(&snapshot->context, table->connection);
  for (int option = 0; option < TSQL_TABLE_OPTIONS; option++)
    TK_TRY(tsql_keep_value(&snapshot->arguments[option], arguments[option]));
  return TK_OK;
}

static void drop_store(tsql_snapshot *snapshot) {
  tk_row_store_free(&snapshot->context, snapshot->store);
  snapshot->store = NULL;
  snapshot->keeping = TSQL_KEEP_NO_ROWS;
}

static void end_stream(tsql_snapshot *snapshot) {
  drop_store(snapshot);
  tsql_stream_close(&snapshot->stream);
  sqlite3_free(snapshot->row);
  snapshot->row = NULL;
  snapshot->source_ended = snapshot->stream_ended = false;
}

void tsql_snapshot_release(tsql_snapshot *snapshot) {
  if (!snapshot || --snapshot->holders > 0)
    return;
  tsql_snapshot **link = &snapshot->table->snapshots;
  while (*link != snapshot)
    link = &(*link)->next;
  *link = snapshot->next;
  end_stream(snapshot);
  for (int option = 0; option < TSQL_TABLE_OPTIONS; option++)
    tsql_kept_value_free(&snapshot->arguments[option]);
  sqlite3_free(snapshot);
}

static tk_status start_stream(tsql_snapshot *snapshot) {
  const tsql_table *table = snapshot->table;
  tsql_stream *stream = &snapshot->stream;
  end_stream(snapshot);
  TK_TRY(tsql_stream_open(&snapshot->context, table,
                          table->called ? snapshot->arguments : table->options, false, stream));
  snapshot->row = sqlite3_malloc64((size_t)stream->width * sizeof(tk_value));
  return snapshot->row ? TK_OK : TK_NO_MEMORY;
}

static tk_status keep_rows(tsql_snapshot *snapshot, tsql_keeping keeping) {
  snapshot->keeping = keeping;
  return tk_row_store_new(&snapshot->context, snapshot->stream.width, &snapshot->store);
}

/* Within a small share of the limit too, so that a guess never causes an error. */
static bool row_fits_on_a_guess(const tsql_snapshot *snapshot) {
  uint64_t size = tk_row_store_bytes(snapshot->store);
  const tk_value *end = snapshot->row + snapshot->stream.width;
  for (const tk_value *value = snapshot->row; value < end; value++)
    size += sizeof *value + (value->type >= TK_STRING ? value->text.size : 0);
  return size <= SPECULATIVE_BYTES && size <= snapshot->context.memory_limit / 16;
}

static tk_status store_row(tsql_snapshot *snapshot) {
  tk_context *cx = &snapshot->context;
  if (snapshot->keeping != TSQL_KEEP_ALL_ROWS && !row_fits_on_a_guess(snapshot)) {
    tk_status status = snapshot->keeping == TSQL_KEEP_FEW_ROWS
                           ? TK_MEMORY_LIMIT
                           : tk_row_store_spill(cx, snapshot->store);
    if (status == TK_MEMORY_LIMIT) {
      drop_store(snapshot);
      return TK_OK;
    }
    TK_TRY(status);
    snapshot->keeping = TSQL_KEEP_ALL_ROWS;
  }
  return tk_row_store_add(cx, snapshot->store, snapshot->row, snapshot->number);
}

tk_status tsql_snapshot_next(tsql_snapshot *snapshot) {
  tk_context *cx = &snapshot->context;
  const tsql_table_kind *kind = snapshot->table->kind;
  tsql_stream *stream = &snapshot->stream;
  for (;;) {
    if (snapshot->source_ended || !kind->blocking) {
      TK_TRY(kind->next(cx, stream->state, snapshot->row, &snapshot->number));
      if (snapshot->number)
        return snapshot->store ? store_row(snapshot) : TK_OK;
      snapshot->stream_ended = snapshot->source_ended;
      if (snapshot->stream_ended)
        return TK_OK;
    }
    snapshot->source_ended = kind->run != NULL;
    TK_TRY(kind->run
               ? kind->run(stream)
               : tsql_reader_read(&stream->reader, stream->most_rows, &snapshot->source_ended));
    if (snapshot->source_ended && kind->end)
      TK_TRY(kind->end(cx, stream->state));
  }
}

tk_status tsql_snapshot_store(tsql_snapshot *snapshot) {
  const tsql_table_kind *kind = snapshot->table->kind;
  if (!snapshot->store) {
    snapshot->stream_ended = false;
    TK_TRY(kind->blocking ? kind->end(&snapshot->context, snapshot->stream.state)
                          : start_stream(snapshot));
    TK_TRY(keep_rows(snapshot, TSQL_KEEP_ALL_ROWS));
  }
  snapshot->keeping = TSQL_KEEP_ALL_ROWS;
  while (!snapshot->stream_ended)
    TK_TRY(tsql_snapshot_next(snapshot));
  snapshot->is_stored = true;
  return TK_OK;
}

static tk_status read_first_rows(tsql_snapshot *snapshot, bool has_keys, bool is_writing) {
  TK_TRY(start_stream(snapshot));
  if (snapshot->table->kind->blocking)
    return tsql_snapshot_next(snapshot);
  TK_TRY(keep_rows(snapshot, has_keys ? TSQL_KEEP_MANY_IN_FILE : TSQL_KEEP_FEW_ROWS));
  return is_writing ? tsql_snapshot_store(snapshot) : tsql_snapshot_next(snapshot);
}

tk_status tsql_snapshot_start(tsql_snapshot *snapshot, bool has_keys) {
  tk_context *cx = &snapshot->context;
  const sqlite3_stmt *writer = tsql_running_writer(tsql_db(cx));
  sqlite3_stmt *watch;
  TK_TRY(tsql_watch_schema(cx, &watch));
  tk_status status = read_first_rows(snapshot, has_keys, writer != NULL);
  TK_TRY(tsql_end_watch(cx, watch, status));
  snapshot->writer = writer;
  return TK_OK;
}

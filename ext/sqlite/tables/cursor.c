/* The cursor of every table. Its first pass streams the kind's rows, whatever the keys. A second
 * pass means a join: the rows are then taken from a store, by a lookup if there are keys. */
#include <string.h>

#include "table.h"

/* A first pass may never be repeated, so it keeps only this much of its rows in memory. Past that,
 * one with keys, which is likely a join, moves them to a temporary file if it may. Any other drops
 * them, and if it is repeated after all, the source is read a second and last time. */
enum { SPECULATIVE_BYTES = 4 << 20 };

typedef enum { KEEP_NO_ROWS, KEEP_FEW_ROWS, KEEP_MANY_IN_FILE, KEEP_ALL_ROWS } row_keeping;

typedef struct table_cursor {
  sqlite3_vtab_cursor base;
  tsql_kept_value arguments[TSQL_TABLE_OPTIONS];
  tsql_stream stream;
  bool source_ended, stream_ended;
  tk_value *row;
  int64_t number; /* of the row; 0 at the end */

  row_keeping keeping;
  tk_row_store *store;
  bool replaying;
  tsql_plan indexed;      /* the keys that the store's index is on */
  unsigned indexed_kinds; /* of their values */
  sqlite3_stmt *converter;

  tk_buffer scratch; /* of a computed column */
  tk_context context;
} table_cursor;

static tsql_table *cursor_table(const table_cursor *cursor) {
  return (tsql_table *)cursor->base.pVtab;
}

static int cursor_code(table_cursor *cursor, tk_status status) {
  if (status == TK_OK)
    return SQLITE_OK;
  cursor->number = 0;
  return tsql_table_error(cursor_table(cursor), &cursor->context, status);
}

int tsql_cursor_open(sqlite3_vtab *vtab, sqlite3_vtab_cursor **opened) {
  table_cursor *cursor = sqlite3_malloc(sizeof *cursor);
  if (!cursor)
    return SQLITE_NOMEM;
  memset(cursor, 0, sizeof *cursor);
  tsql_context_init(&cursor->context, ((tsql_table *)vtab)->connection);
  *opened = &cursor->base;
  return SQLITE_OK;
}

static void drop_store(table_cursor *cursor) {
  tk_row_store_free(&cursor->context, cursor->store);
  cursor->store = NULL;
  cursor->keeping = KEEP_NO_ROWS;
  cursor->indexed.key_count = 0;
}

static void end_stream(table_cursor *cursor) {
  drop_store(cursor);
  tsql_stream_close(&cursor->stream);
  sqlite3_free(cursor->row);
  cursor->row = NULL;
  cursor->number = 0;
  cursor->source_ended = cursor->stream_ended = cursor->replaying = false;
}

int tsql_cursor_close(sqlite3_vtab_cursor *base) {
  table_cursor *cursor = (table_cursor *)base;
  end_stream(cursor);
  for (int option = 0; option < TSQL_TABLE_OPTIONS; option++)
    tsql_kept_value_free(&cursor->arguments[option]);
  sqlite3_finalize(cursor->converter);
  tk_buffer_free(&cursor->context, &cursor->scratch);
  sqlite3_free(cursor);
  return SQLITE_OK;
}

static tk_status start_stream(table_cursor *cursor) {
  tk_context *cx = &cursor->context;
  const tsql_table *table = cursor_table(cursor);
  tsql_stream *stream = &cursor->stream;
  end_stream(cursor);
  TK_TRY(tsql_stream_open(cx, table, table->called ? cursor->arguments : table->options, false,
                          stream));
  cursor->row = sqlite3_malloc64((size_t)stream->width * sizeof(tk_value));
  return cursor->row ? TK_OK : TK_NO_MEMORY;
}

static tk_status keep_rows(table_cursor *cursor, row_keeping keeping) {
  cursor->keeping = keeping;
  return tk_row_store_new(&cursor->context, cursor->stream.width, &cursor->store);
}

/* Within a small share of the limit too, so that a guess never causes an error. */
static bool row_fits_on_a_guess(const table_cursor *cursor) {
  uint64_t size = tk_row_store_bytes(cursor->store);
  for (const tk_value *value = cursor->row; value < cursor->row + cursor->stream.width; value++)
    size += sizeof *value + (value->type >= TK_STRING ? value->text.size : 0);
  return size <= SPECULATIVE_BYTES && size <= cursor->context.memory_limit / 16;
}

static tk_status store_row(table_cursor *cursor) {
  tk_context *cx = &cursor->context;
  if (cursor->keeping != KEEP_ALL_ROWS && !row_fits_on_a_guess(cursor)) {
    tk_status status =
        cursor->keeping == KEEP_FEW_ROWS ? TK_MEMORY_LIMIT : tk_row_store_spill(cx, cursor->store);
    if (status == TK_MEMORY_LIMIT) {
      drop_store(cursor);
      return TK_OK;
    }
    TK_TRY(status);
    cursor->keeping = KEEP_ALL_ROWS;
  }
  return tk_row_store_add(cx, cursor->store, cursor->row, cursor->number);
}

static tk_status next_streamed(table_cursor *cursor) {
  tk_context *cx = &cursor->context;
  const tsql_table_kind *kind = cursor_table(cursor)->kind;
  void *state = cursor->stream.state;
  for (;;) {
    if (cursor->source_ended || !kind->blocking) {
      TK_TRY(kind->next(cx, state, cursor->row, &cursor->number));
      if (cursor->number)
        return cursor->store ? store_row(cursor) : TK_OK;
      cursor->stream_ended = cursor->source_ended;
      if (cursor->stream_ended)
        return TK_OK;
    }
    cursor->source_ended = kind->run != NULL;
    TK_TRY(kind->run ? kind->run(&cursor->stream)
                     : tsql_reader_read(&cursor->stream.reader, cursor->stream.most_rows,
                                        &cursor->source_ended));
    if (cursor->source_ended && kind->end)
      TK_TRY(kind->end(cx, state));
  }
}

static tk_status next_stored(table_cursor *cursor) {
  return tk_row_store_next(&cursor->context, cursor->store, cursor->row, &cursor->number);
}

/* Leaves all of the stream's rows in the store. */
static tk_status store_all_rows(table_cursor *cursor) {
  const tsql_table_kind *kind = cursor_table(cursor)->kind;
  if (!cursor->store) {
    cursor->stream_ended = false;
    TK_TRY(kind->blocking ? kind->end(&cursor->context, cursor->stream.state)
                          : start_stream(cursor));
    TK_TRY(keep_rows(cursor, KEEP_ALL_ROWS));
  }
  cursor->keeping = KEEP_ALL_ROWS;
  while (!cursor->stream_ended)
    TK_TRY(next_streamed(cursor));
  cursor->replaying = true;
  return TK_OK;
}

static tk_status column_value(table_cursor *cursor, int position, tk_value *value) {
  const tsql_table *table = cursor_table(cursor);
  if (position < 0) {
    *value = tk_integer(cursor->number);
    return TK_OK;
  }
  const tsql_column *column = &table->columns[position];
  *value = tk_null();
  if (column->origin == TSQL_FROM_ROW && column->index < cursor->stream.width) {
    *value = cursor->row[column->index];
  } else if (column->origin == TSQL_FROM_OPTION) {
    *value = cursor->arguments[column->index].value;
  } else if (column->origin == TSQL_COMPUTED) {
    cursor->scratch.size = 0;
    return table->kind->compute(&cursor->stream, column->index, cursor->row, &cursor->scratch,
                                value);
  }
  return TK_OK;
}

static tk_status index_rows(table_cursor *cursor, const tsql_plan *plan) {
  tk_context *cx = &cursor->context;
  if (plan->key_count == cursor->indexed.key_count &&
      memcmp(plan->keys, cursor->indexed.keys, sizeof plan->keys) == 0)
    return TK_OK;
  tk_row_store_clear_index(cx, cursor->store);
  tk_row_store_rewind(cursor->store);
  cursor->indexed_kinds = 0;
  for (;;) {
    uint64_t hash = cx->seed;
    TK_TRY(next_stored(cursor));
    if (!cursor->number)
      break;
    for (int i = 0; i < plan->key_count; i++) {
      tk_value key;
      TK_TRY(column_value(cursor, plan->keys[i], &key));
      TK_TRY(tsql_hash_loosely(cx, &cursor->converter, key, &hash, &cursor->indexed_kinds));
    }
    TK_TRY(tk_row_store_file(cx, cursor->store, hash));
  }
  cursor->indexed = *plan;
  return TK_OK;
}

static tk_status replay_rows(table_cursor *cursor, const tsql_plan *plan, sqlite3_value **keys) {
  tk_context *cx = &cursor->context;
  uint64_t hash = cx->seed;
  unsigned kinds = 0;
  TK_TRY(store_all_rows(cursor));
  if (plan->key_count > 0)
    TK_TRY(index_rows(cursor, plan));
  for (int i = 0; i < plan->key_count; i++) {
    tk_value key;
    TK_TRY(tsql_read_value(keys[i], &key));
    if (key.type == TK_NULL && !plan->null_matches[i]) {
      cursor->number = 0;
      return TK_OK;
    }
    TK_TRY(tsql_hash_loosely(cx, &cursor->converter, key, &hash, &kinds));
  }
  if (plan->key_count > 0 && tsql_can_look_up(kinds, cursor->indexed_kinds))
    TK_TRY(tk_row_store_find(cx, cursor->store, hash));
  else
    tk_row_store_rewind(cursor->store);
  return next_stored(cursor);
}

/* Consumes the arguments at the front of *argv. */
static tk_status take_arguments(table_cursor *cursor, const tsql_plan *plan,
                                sqlite3_value ***argv) {
  for (int option = 0; option < TSQL_TABLE_OPTIONS; option++) {
    tsql_kept_value *kept = &cursor->arguments[option];
    tk_value value = tk_null();
    if (plan->arguments >> option & 1)
      TK_TRY(tsql_read_value(*(*argv)++, &value));
    if (value.type != kept->value.type || tk_value_compare(value, kept->value) != 0) {
      end_stream(cursor);
      TK_TRY(tsql_keep_value(kept, value));
    }
  }
  return TK_OK;
}

static tk_status start_pass(table_cursor *cursor, const tsql_plan *plan, sqlite3_value **argv) {
  const tsql_table *table = cursor_table(cursor);
  if (table->called) {
    if (!(plan->arguments & 1U << TSQL_SOURCE_OPTION))
      return TK_FAIL(&cursor->context, "the first argument must be a source");
    TK_TRY(take_arguments(cursor, plan, &argv));
    if (cursor->arguments[TSQL_SOURCE_OPTION].value.type == TK_NULL)
      return TK_OK;
  }
  if (cursor->row)
    return replay_rows(cursor, plan, argv);
  TK_TRY(start_stream(cursor));
  if (table->kind->blocking)
    return next_streamed(cursor);
  TK_TRY(keep_rows(cursor, plan->key_count > 0 ? KEEP_MANY_IN_FILE : KEEP_FEW_ROWS));
  /* A stream would meet the rows that a writing statement makes from it. */
  if (tsql_is_writing(table->connection->db))
    return replay_rows(cursor, &(tsql_plan){0}, argv);
  return next_streamed(cursor);
}

int tsql_cursor_filter(sqlite3_vtab_cursor *base, int number, const char *keys, int argc,
                       sqlite3_value **argv) {
  tsql_plan plan;
  (void)argc;
  tsql_read_plan(number, keys, &plan);
  return cursor_code((table_cursor *)base, start_pass((table_cursor *)base, &plan, argv));
}

int tsql_cursor_next(sqlite3_vtab_cursor *base) {
  table_cursor *cursor = (table_cursor *)base;
  return cursor_code(cursor, cursor->replaying ? next_stored(cursor) : next_streamed(cursor));
}

int tsql_cursor_eof(sqlite3_vtab_cursor *base) {
  return ((table_cursor *)base)->number == 0;
}

int tsql_cursor_column(sqlite3_vtab_cursor *base, sqlite3_context *sql, int position) {
  table_cursor *cursor = (table_cursor *)base;
  const tsql_table *table = cursor_table(cursor);
  const tsql_column *column = &table->columns[position];
  tk_value value;
  const tk_value *result = &value;
  if (column->origin == TSQL_FROM_ROW && column->index < cursor->stream.width) {
    result = &cursor->row[column->index]; /* nearly every call */
  } else {
    tk_status status = column_value(cursor, position, &value);
    if (status != TK_OK)
      return cursor_code(cursor, status);
  }
  tsql_result_value(sql, result);
  if (column->is_json && result->type == TK_STRING)
    sqlite3_result_subtype(sql, TSQL_JSON_SUBTYPE);
  return SQLITE_OK;
}

int tsql_cursor_rowid(sqlite3_vtab_cursor *base, sqlite3_int64 *rowid) {
  *rowid = ((table_cursor *)base)->number;
  return SQLITE_OK;
}

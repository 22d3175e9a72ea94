/* A table's rows as one statement sees them. All the cursors of a writing statement share them, so
 * that it never meets what it has written itself. */
#include "cursor.h"

/* A first pass may never be repeated, so it keeps only this much of its rows in memory. Past that,
 * one with keys, which is likely a join, moves them to a temporary file if it may. Any other drops
 * them, and if it is repeated after all, the source is read a second and last time. */
enum { SPECULATIVE_BYTES = 4 << 20 };

static bool cache_has_arguments(const tsql_row_cache *cache, const tk_value *arguments) {
  for (int option = 0; option < TSQL_MOST_ARGUMENTS; option++)
    if (!tsql_is_same_value(arguments[option], cache->arguments[option].value))
      return false;
  return true;
}

static tsql_row_cache *find_writers_cache(const tsql_table *table, const tk_value *arguments) {
  const sqlite3_stmt *writer = table->caches ? tsql_running_writer(table->connection->db) : NULL;
  for (tsql_row_cache *cache = table->caches; writer && cache; cache = cache->next)
    if (cache->writer == writer && cache_has_arguments(cache, arguments))
      return cache;
  return NULL;
}

static bool writer_has_same_rows(const tsql_row_cache *cache) {
  tk_value arguments[TSQL_MOST_ARGUMENTS];
  for (int option = 0; option < TSQL_MOST_ARGUMENTS; option++)
    arguments[option] = cache->arguments[option].value;
  return find_writers_cache(cache->table, arguments) != NULL;
}

tk_status tsql_row_cache_hold(tsql_table *table, const tk_value *arguments, bool may_share,
                              tsql_row_cache **held) {
  tsql_row_cache *cache = *held = may_share ? find_writers_cache(table, arguments) : NULL;
  if (cache) {
    cache->holders++;
    return TK_OK;
  }
  cache = *held = sqlite3_malloc(sizeof *cache);
  if (!cache)
    return TK_NO_MEMORY;
  *cache = (tsql_row_cache){.table = table, .holders = 1, .next = table->caches};
  table->caches = cache;
  tsql_context_init(&cache->context, table->connection);
  for (int option = 0; option < TSQL_MOST_ARGUMENTS; option++)
    TK_TRY(tsql_keep_value(&cache->arguments[option], arguments[option]));
  return TK_OK;
}

static void drop_store(tsql_row_cache *cache) {
  tk_row_store_free(&cache->context, cache->store);
  cache->store = NULL;
  cache->keeping = TSQL_KEEP_NO_ROWS;
}

static void end_stream(tsql_row_cache *cache) {
  drop_store(cache);
  tsql_stream_close(&cache->stream);
  sqlite3_free(cache->row);
  cache->row = NULL;
  cache->source_ended = cache->stream_ended = false;
}

void tsql_row_cache_release(tsql_row_cache *cache) {
  if (!cache || --cache->holders > 0)
    return;
  tsql_row_cache **link = &cache->table->caches;
  while (*link != cache)
    link = &(*link)->next;
  *link = cache->next;
  end_stream(cache);
  for (int option = 0; option < TSQL_MOST_ARGUMENTS; option++)
    tsql_kept_value_free(&cache->arguments[option]);
  sqlite3_free(cache);
}

static tk_status start_stream(tsql_row_cache *cache) {
  const tsql_table *table = cache->table;
  tsql_stream *stream = &cache->stream;
  end_stream(cache);
  TK_TRY(tsql_stream_open(&cache->context, table, cache->arguments, false, stream));
  cache->row = sqlite3_malloc64((size_t)stream->width * sizeof(tk_value));
  return cache->row ? TK_OK : TK_NO_MEMORY;
}

/* Opens the stream anew under a filter, which it takes over. */
static tk_status reopen_stream(tsql_row_cache *cache, tsql_filter *filter) {
  tsql_filter taken = *filter;
  *filter = (tsql_filter){0};
  tk_status status = start_stream(cache);
  cache->stream.source.filter = taken;
  return status;
}

static tk_status keep_rows(tsql_row_cache *cache, tsql_keeping keeping) {
  cache->keeping = keeping;
  return tk_row_store_new(&cache->context, cache->stream.width, &cache->store);
}

/* The rows keep within a small share of the limit too, so that a guess never causes an error. */
static bool row_fits_on_a_guess(const tsql_row_cache *cache) {
  uint64_t size = tk_row_store_bytes(cache->store);
  const tk_value *end = cache->row + cache->stream.width;
  for (const tk_value *value = cache->row; value < end; value++)
    size += sizeof *value + (value->type >= TK_STRING ? value->text.size : 0);
  return size <= SPECULATIVE_BYTES && size <= cache->context.memory_limit / 16;
}

static tk_status store_row(tsql_row_cache *cache) {
  tk_context *cx = &cache->context;
  if (cache->keeping != TSQL_KEEP_ALL_ROWS && !row_fits_on_a_guess(cache)) {
    tk_status status = cache->keeping == TSQL_KEEP_FEW_ROWS ? TK_MEMORY_LIMIT
                                                            : tk_row_store_spill(cx, cache->store);
    if (status == TK_MEMORY_LIMIT) {
      drop_store(cache);
      return TK_OK;
    }
    TK_TRY(status);
    cache->keeping = TSQL_KEEP_ALL_ROWS;
  }
  return tk_row_store_add(cx, cache->store, cache->row, cache->number);
}

tk_status tsql_row_cache_next(tsql_row_cache *cache) {
  tk_context *cx = &cache->context;
  const tsql_table_kind *kind = cache->table->kind;
  tsql_stream *stream = &cache->stream;
  for (;;) {
    if (cache->source_ended || !kind->blocking) {
      TK_TRY(kind->next(cx, stream->state, cache->row, &cache->number));
      if (cache->number)
        return cache->store ? store_row(cache) : TK_OK;
      cache->stream_ended = cache->source_ended;
      if (cache->stream_ended)
        return TK_OK;
    }
    cache->source_ended = kind->run != NULL;
    TK_TRY(kind->run ? kind->run(stream)
                     : tsql_reader_read(&stream->reader, stream->most_rows, &cache->source_ended));
    if (cache->source_ended && kind->end)
      TK_TRY(kind->end(cx, stream->state));
  }
}

tk_status tsql_row_cache_store(tsql_row_cache *cache) {
  const tsql_table_kind *kind = cache->table->kind;
  if (!cache->store) {
    cache->stream_ended = false;
    TK_TRY(kind->blocking ? kind->end(&cache->context, cache->stream.state)
                          : reopen_stream(cache, &cache->stream.source.filter));
    TK_TRY(keep_rows(cache, TSQL_KEEP_ALL_ROWS));
  }
  cache->keeping = TSQL_KEEP_ALL_ROWS;
  while (!cache->stream_ended)
    TK_TRY(tsql_row_cache_next(cache));
  cache->is_stored = true;
  return TK_OK;
}

tk_status tsql_row_cache_refill(tsql_row_cache *cache, tsql_filter *filter) {
  drop_store(cache);
  cache->is_stored = false;
  TK_TRY(cache->stream_ended ? tsql_stream_restart(&cache->stream, filter)
                             : reopen_stream(cache, filter));
  cache->source_ended = cache->stream_ended = false;
  cache->is_unread = true;
  TK_TRY(keep_rows(cache, TSQL_KEEP_ALL_ROWS));
  return tsql_row_cache_store(cache);
}

static tk_status read_first_rows(tsql_row_cache *cache, tsql_plan *plan, sqlite3_value **values,
                                 bool has_keys, bool is_writing) {
  TK_TRY(start_stream(cache));
  if (plan)
    TK_TRY(tsql_filter_first_pass(cache, plan, values, is_writing));
  bool is_filtered = tsql_row_cache_is_filtered(cache);
  if (plan && !is_filtered && writer_has_same_rows(cache)) {
    end_stream(cache);
    return TK_OK;
  }
  cache->is_unread = true;
  if (cache->table->kind->blocking)
    return tsql_row_cache_next(cache);
  TK_TRY(keep_rows(cache, has_keys && !is_filtered ? TSQL_KEEP_MANY_IN_FILE : TSQL_KEEP_FEW_ROWS));
  return is_writing ? tsql_row_cache_store(cache) : tsql_row_cache_next(cache);
}

tk_status tsql_row_cache_start(tsql_row_cache *cache, tsql_plan *plan, sqlite3_value **values,
                               bool has_keys) {
  tk_context *cx = &cache->context;
  const sqlite3_stmt *writer = tsql_running_writer(tsql_db(cx));
  tsql_watch watch;
  TK_TRY(tsql_watch_schema(cx, &watch));
  tk_status status = read_first_rows(cache, plan, values, has_keys, writer != NULL);
  TK_TRY(tsql_end_watch(cx, &watch, status));
  cache->writer = cache->row && !tsql_row_cache_is_filtered(cache) ? writer : NULL;
  return TK_OK;
}

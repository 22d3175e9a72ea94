/* A table's rows as one statement sees them. All the cursors of a writing statement share them, so
 * that it never meets what it has written itself. */
#include "cursor.h"

/* A first pass may never be repeated, so it keeps only this much of its rows in memory. Past that,
 * one with keys, which is likely a join, moves them to a temporary file if it may. Any other drops
 * them, and if it is repeated after all, the source is read a second and last time. */
enum { SPECULATIVE_BYTES = 4 << 20 };

bool tsql_row_cache_has_arguments(const tsql_row_cache *cache, const tk_value *arguments) {
  for (int option = 0; option < TSQL_MOST_ARGUMENTS; option++) {
    tk_value kept = cache->arguments[option].value;
    if (arguments[option].type != kept.type || tk_value_compare(arguments[option], kept) != 0)
      return false;
  }
  return true;
}

static tsql_row_cache *find_writers_cache(const tsql_table *table, const tk_value *arguments) {
  const sqlite3_stmt *writer = table->caches ? tsql_running_writer(table->connection->db) : NULL;
  for (tsql_row_cache *cache = table->caches; writer && cache; cache = cache->next)
    if (cache->writer == writer && tsql_row_cache_has_arguments(cache, arguments))
      return cache;
  return NULL;
}

tk_status tsql_row_cache_hold(tsql_table *table, const tk_value *arguments, tsql_row_cache **held) {
  tsql_row_cache *cache = *held = find_writers_cache(table, arguments);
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

static tk_status keep_rows(tsql_row_cache *cache, tsql_keeping keeping) {
  cache->keeping = keeping;
  return tk_row_store_new(&cache->context, cache->stream.width, &cache->store);
}

/* Within a small share of the limit too, so that a guess never causes an error. */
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
    TK_TRY(kind->blocking ? kind->end(&cache->context, cache->stream.state) : start_stream(cache));
    TK_TRY(keep_rows(cache, TSQL_KEEP_ALL_ROWS));
  }
  cache->keeping = TSQL_KEEP_ALL_ROWS;
  while (!cache->stream_ended)
    TK_TRY(tsql_row_cache_next(cache));
  cache->is_stored = true;
  return TK_OK;
}

static tk_status read_first_rows(tsql_row_cache *cache, bool has_keys, bool is_writing) {
  TK_TRY(start_stream(cache));
  if (cache->table->kind->blocking)
    return tsql_row_cache_next(cache);
  TK_TRY(keep_rows(cache, has_keys ? TSQL_KEEP_MANY_IN_FILE : TSQL_KEEP_FEW_ROWS));
  return is_writing ? tsql_row_cache_store(cache) : tsql_row_cache_next(cache);
}

tk_status tsql_row_cache_start(tsql_row_cache *cache, bool has_keys) {
  tk_context *cx = &cache->context;
  const sqlite3_stmt *writer = tsql_running_writer(tsql_db(cx));
  tsql_watch watch;
  TK_TRY(tsql_watch_schema(cx, &watch));
  tk_status status = read_first_rows(cache, has_keys, writer != NULL);
  TK_TRY(tsql_end_watch(cx, &watch, status));
  cache->writer = writer;
  return TK_OK;
}

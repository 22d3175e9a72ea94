/* A cursor's place in a row cache. The first pass streams the rows, whatever the keys. Any other
 * pass means a join: the rows are then taken from the store, by a lookup if there are keys. */
#include "../../kernel/rows/rows.h"
#include "cursor.h"

tk_status tsql_position_next(tsql_position *position) {
  tsql_row_cache *cache = position->cache;
  if (position->stored)
    return tk_row_store_next(&cache->context, position->stored, position->stored_row,
                             &position->number);
  if (cache->streaming != position)
    return TK_FAIL(&cache->context, "another read of this table has failed");
  TK_TRY(tsql_row_cache_next(cache));
  position->number = cache->number;
  return TK_OK;
}

tk_status tsql_position_value(tsql_position *position, int column_number, tk_value *value) {
  const tsql_row_cache *cache = position->cache;
  if (column_number < 0 && cache->stream.rowid_at < 0) {
    *value = tk_integer(position->number);
    return TK_OK;
  }
  const tsql_column rowid = {.origin = TSQL_FROM_ROW, .index = cache->stream.rowid_at};
  const tsql_column *column = column_number < 0 ? &rowid : &cache->table->columns[column_number];
  *value = tk_null();
  if (column->origin == TSQL_FROM_OPTION) {
    *value = cache->arguments[column->index].value;
  } else if (!position->row) {
    return TK_FAIL(cache->stream.cx, "another read of this table has failed");
  } else if (column->origin == TSQL_FROM_ROW && column->index < cache->stream.width) {
    *value = position->row[column->index];
  } else if (column->origin == TSQL_COMPUTED) {
    position->scratch.size = 0;
    return cache->table->kind->compute(&cache->stream, column->index, position->row,
                                       &position->scratch, value);
  }
  return TK_OK;
}

static tk_status open_stored_rows(tsql_position *position) {
  tsql_row_cache *cache = position->cache;
  position->stored_row = sqlite3_malloc64((size_t)cache->stream.width * sizeof(tk_value));
  if (!position->stored_row)
    return TK_NO_MEMORY;
  TK_TRY(tk_row_store_share(&cache->context, cache->store, &position->stored));
  position->row = position->stored_row;
  return TK_OK;
}

/* Another cursor may stand on a streamed row. It goes on from that row in the store. */
static tk_status turn_to_store(tsql_position *position) {
  tsql_row_cache *cache = position->cache;
  tsql_position *other = cache->streaming;
  cache->streaming = NULL;
  if (other)
    other->row = NULL;
  if (!cache->is_stored)
    TK_TRY(tsql_row_cache_store(cache));
  if (other && other != position && other->number) {
    int64_t number = other->number;
    TK_TRY(open_stored_rows(other));
    do
      TK_TRY(tsql_position_next(other));
    while (other->number && other->number != number);
  }
  return open_stored_rows(position);
}

static tk_status index_rows(tsql_position *position) {
  tk_context *cx = &position->cache->context;
  tk_row_store_clear_index(cx, position->stored);
  tk_row_store_rewind(position->stored);
  for (;;) {
    uint64_t hash = cx->seed;
    TK_TRY(tsql_position_next(position));
    if (!position->number)
      return TK_OK;
    for (int i = 0; i < position->indexed.count; i++) {
      tsql_key_hasher *hasher = &position->hashers[i];
      tk_value key;
      TK_TRY(tsql_position_value(position, position->indexed.at[i].column, &key));
      TK_TRY(tsql_hash_key(cx, hasher, &position->converter, key, &hash, &hasher->indexed));
    }
    TK_TRY(tk_row_store_file(cx, position->stored, hash));
  }
}

static bool have_same_keys(const tsql_keys *a, const tsql_keys *b) {
  bool same = a->count == b->count;
  for (int i = 0; same && i < a->count; i++)
    same = a->at[i].column == b->at[i].column && a->at[i].ignores_case == b->at[i].ignores_case;
  return same;
}

static tk_status index_by_keys(tsql_position *position, const tsql_keys *keys) {
  const tsql_column *columns = position->cache->table->columns;
  bool can_hash = true;
  position->indexed = *keys;
  for (int i = 0; i < keys->count; i++) {
    tsql_key key = keys->at[i];
    position->hashers[i] = (tsql_key_hasher){
        .ignores_case = key.ignores_case,
        .meets_numbers = key.column < 0 || columns[key.column].affinity >= TSQL_AFFINITY_NUMERIC};
    if (key.ignores_case && can_hash)
      TK_TRY(tsql_nocase_is_ascii(&position->cache->context, &can_hash));
  }
  position->must_scan = !can_hash;
  return can_hash ? index_rows(position) : TK_OK;
}

static tk_status look_up_rows(tsql_position *position, const tk_value *keys) {
  tk_context *cx = &position->cache->context;
  uint64_t hash = cx->seed;
  bool can_look_up = true;
  for (int i = 0; i < position->indexed.count; i++) {
    tsql_key_hasher *hasher = &position->hashers[i];
    uint64_t before = hash;
    unsigned kinds = 0;
    TK_TRY(tsql_hash_key(cx, hasher, &position->converter, keys[i], &hash, &kinds));
    if (tsql_hasher_adapts(hasher, kinds)) {
      hash = before;
      TK_TRY(index_rows(position));
      TK_TRY(tsql_hash_key(cx, hasher, &position->converter, keys[i], &hash, &kinds));
    }
    can_look_up &= tsql_can_look_up(hasher, kinds);
  }
  tk_row_store_rewind(position->stored);
  return can_look_up ? tk_row_store_find(cx, position->stored, hash) : TK_OK;
}

static tk_status seek_stored_rows(tsql_position *position, const tsql_keys *keys) {
  position->number = 0;
  for (int i = 0; i < keys->count; i++)
    if (keys->values[i].type == TK_NULL && !keys->at[i].null_matches)
      return TK_OK;
  if (keys->count > 0 && !have_same_keys(keys, &position->indexed))
    TK_TRY(index_by_keys(position, keys));
  if (keys->count > 0 && !position->must_scan)
    TK_TRY(look_up_rows(position, keys->values));
  else
    tk_row_store_rewind(position->stored);
  return tsql_position_next(position);
}

tk_status tsql_position_seek(tsql_position *position, const tsql_keys *keys) {
  static const tsql_keys no_keys = {0};
  tsql_row_cache *cache = position->cache;
  bool is_first = cache->is_unread;
  cache->is_unread = false;
  if (is_first && !cache->is_stored) {
    cache->streaming = position;
    position->row = cache->row;
    position->number = cache->number;
    return TK_OK;
  }
  if (!position->stored)
    TK_TRY(turn_to_store(position));
  return seek_stored_rows(position, is_first ? &no_keys : keys);
}

void tsql_position_leave_rows(tsql_position *position) {
  tsql_row_cache *cache = position->cache;
  if (cache->streaming == position)
    cache->streaming = NULL;
  tk_row_store_free(&cache->context, position->stored);
  sqlite3_free(position->stored_row);
  position->stored = NULL;
  position->row = position->stored_row = NULL;
  position->indexed.count = 0;
  position->checked_terms = 0;
}

void tsql_position_close(tsql_position *position) {
  tsql_row_cache *cache = position->cache;
  if (!cache)
    return;
  tsql_position_leave_rows(position);
  tk_buffer_free(&cache->context, &position->scratch);
  sqlite3_finalize(position->converter);
  tsql_forget_argument_tables(position);
  tsql_row_cache_release(cache);
  *position = (tsql_position){0};
}

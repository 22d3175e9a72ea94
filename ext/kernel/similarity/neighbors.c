/* Keeps the keys of the rows that a search may name, and turns its lists into results. */
#include "neighbors.h"
#include "../rows/row_tape.h"

enum { DEAD_KEY_BYTES_ALLOWED = 32 * 1024, KEY_READ_BYTES = 256 };

static tk_status add_query_point(tk_context *cx, void *user, tk_point *point) {
  tk_point_batch *queries = user;
  /* A batch keeps to its budget only if it is asked to, and the queries must all be in one. */
  if (cx->memory_used > cx->memory_limit)
    return tk_fail_memory_limit(cx);
  return isnan(point->squares) ? TK_OK : tk_point_batch_add(cx, queries, point, true);
}

static tk_status read_query_points(tk_context *cx, tk_neighbors *neighbors, tk_value value) {
  tk_point_reader *reader = &neighbors->reader;
  const tk_tensor *x = &reader->input.tensor;
  TK_TRY(tk_point_reader_take(cx, reader, value));
  if (reader->input.missing)
    return TK_OK;
  if (x->rank != 1 && x->rank != 2)
    return TK_FAIL(cx, "expected a vector or a matrix, not shape %s", tk_quote_shape(x).text);
  TK_TRY(tk_point_reader_check(cx, reader, x));
  if (x->rank == 2 && (uint64_t)x->shape[0] > cx->memory_limit / sizeof(tk_point))
    return tk_fail_memory_limit(cx);
  return tk_each_point(cx, x, x->rank == 2 ? x->shape[0] : 1, add_query_point, &neighbors->queries);
}

tk_status tk_neighbors_set_queries(tk_context *cx, tk_neighbors *neighbors, tk_value value) {
  neighbors->has_queries = true;
  TK_TRY(read_query_points(cx, neighbors, value));
  TK_TRY(
      tk_search_start(cx, &neighbors->search, neighbors->queries.points, neighbors->queries.count));
  return tk_prefilter_start(cx, &neighbors->prefilter, &neighbors->search);
}

static tk_status write_key(tk_context *cx, tk_tape *keys, tk_value key, int64_t *number) {
  if (!keys->file && keys->tail.size > tk_block_budget(cx))
    TK_TRY(tk_tape_flush(cx, keys));
  *number = (int64_t)tk_tape_size(keys);
  return tk_tape_add_row(cx, keys, &key, 1, 0);
}

static tk_status read_key(tk_context *cx, const tk_tape *keys, tk_tape_reader *reader,
                          int64_t number, tk_value *key) {
  tk_text record;
  reader->at = (uint64_t)number;
  reader->block = KEY_READ_BYTES;
  TK_TRY(tk_tape_read_record(cx, keys, reader, &record));
  tk_record_row(record, key, 1);
  return TK_OK;
}

/* Every list's places, of which an unused one sorts last. */
static bool load_match_numbers(const void *keys, tk_sort_item *items, size_t count, size_t depth) {
  const tk_search *search = keys;
  for (size_t i = 0; depth == 0 && i < count; i++) {
    bool used = i % search->capacity < tk_search_list(search, i / search->capacity)->count;
    items[i].word = used ? (uint64_t)tk_search_matches(search, 0)[i].number : UINT64_MAX;
  }
  return depth == 0;
}

/* The matches get new numbers in the old order, so the lists stay heaps. */
static tk_status copy_live_keys(tk_context *cx, tk_neighbors *neighbors, tk_tape *live) {
  tk_search *search = &neighbors->search;
  size_t count = search->query_count * search->capacity;
  TK_TRY(tk_array_grow(cx, &search->prepared, tk_multiply_sizes(count, 2 * sizeof(tk_sort_item))));
  tk_sort_item *order = search->prepared.data;
  TK_TRY(tk_sort(cx, order, count, load_match_numbers, search));
  int64_t old = -1, renewed = 0;
  neighbors->key_count = 0;
  for (size_t i = 0; i < count; i++) {
    size_t at = order[i].position;
    tk_match *match = tk_search_matches(search, 0) + at;
    if (at % search->capacity >= tk_search_list(search, at / search->capacity)->count)
      break;
    if (match->number != old) {
      tk_value key;
      old = match->number;
      TK_TRY(read_key(cx, &neighbors->keys, &neighbors->key_reader, old, &key));
      TK_TRY(write_key(cx, live, key, &renewed));
      neighbors->key_count++;
    }
    match->number = renewed;
  }
  return tk_tick(cx, 32 * count);
}

/* Forgets the keys that no list names, once they are most of the tape. */
static tk_status forget_dead_keys(tk_context *cx, tk_neighbors *neighbors) {
  const tk_search *search = &neighbors->search;
  if (tk_tape_size(&neighbors->keys) <
          tk_min_size(DEAD_KEY_BYTES_ALLOWED, tk_block_budget(cx) / 4) ||
      neighbors->key_count / 4 <= (uint64_t)search->query_count * search->capacity)
    return TK_OK;
  tk_tape live = {0};
  tk_status status = copy_live_keys(cx, neighbors, &live);
  tk_tape_free(cx, &neighbors->keys);
  tk_array_free(cx, &neighbors->key_reader.window);
  neighbors->keys = live;
  return status;
}

static tk_status search_batch(tk_context *cx, tk_neighbors *neighbors) {
  tk_point_batch *batch = &neighbors->batch;
  TK_TRY(tk_search_add(cx, &neighbors->search, batch->points, batch->count));
  tk_point_batch_clear(batch);
  return forget_dead_keys(cx, neighbors);
}

/* A few queries meet a few rows at a time, while those are still in the cache. */
static bool batch_is_due(const tk_context *cx, const tk_neighbors *neighbors,
                         const tk_point *next) {
  enum { CACHED_BYTES = 24 << 10 };
  bool hurried = neighbors->search.query_count < TK_LEAST_QUERIES_TO_PREPARE;
  return (hurried && neighbors->batch.bytes >= CACHED_BYTES) ||
         !tk_point_batch_has_room(cx, &neighbors->batch, next);
}

/* Reads the row's vector, and clears *wanted if it is missing or is plainly no match. */
static tk_status read_row_point(tk_context *cx, tk_neighbors *neighbors, const tk_chunk *chunk,
                                size_t row, tk_point *point, bool *wanted) {
  enum { ROWS_AHEAD = 2 };
  tk_point_reader *reader = &neighbors->reader;
  *wanted = false;
  TK_TRY(tk_point_reader_take(cx, reader, tk_chunk_value(chunk, TK_VECTOR_COLUMN, row)));
  if (reader->input.missing)
    return TK_OK;
  TK_TRY(tk_point_reader_view(cx, reader, point));
  tk_value later =
      tk_chunk_value(chunk, TK_VECTOR_COLUMN, tk_min_size(row + ROWS_AHEAD, chunk->count - 1));
  if (tk_prefilter_rules_out(cx, &neighbors->prefilter, &neighbors->search, point,
                             later.type == TK_BLOB ? later.text : (tk_text){0}))
    return TK_OK;
  tk_point_measure(cx, point);
  *wanted = !isnan(point->squares);
  return TK_OK;
}

tk_status tk_neighbors_add(tk_context *cx, tk_neighbors *neighbors, const tk_chunk *chunk,
                           tk_place *place) {
  for (size_t row = 0; row < chunk->count; row++) {
    tk_point point;
    bool wanted;
    *place = (tk_place){row, TK_VECTOR_COLUMN};
    TK_TRY(read_row_point(cx, neighbors, chunk, row, &point, &wanted));
    if (!wanted)
      continue;
    tk_value value = tk_chunk_value(chunk, TK_VECTOR_COLUMN, row);
    if (neighbors->has_queries && batch_is_due(cx, neighbors, &point))
      TK_TRY(search_batch(cx, neighbors));
    TK_TRY(
        write_key(cx, &neighbors->keys, tk_chunk_value(chunk, TK_KEY_COLUMN, row), &point.number));
    neighbors->key_count++;
    TK_TRY(neighbors->has_queries ? tk_point_batch_add(cx, &neighbors->batch, &point,
                                                       !tk_point_is_in_place(&point, value))
                                  : tk_point_store_add(cx, &neighbors->store, &point, 0));
  }
  return neighbors->has_queries ? search_batch(cx, neighbors) : TK_OK;
}

tk_status tk_neighbors_rewind(tk_context *cx, tk_neighbors *neighbors) {
  neighbors->query = neighbors->given = 0;
  neighbors->next_block = 0;
  if (!neighbors->has_queries)
    return tk_search_start(cx, &neighbors->search, NULL, 0);
  if (!neighbors->finished)
    TK_TRY(tk_search_finish(cx, &neighbors->search));
  neighbors->finished = true;
  return TK_OK;
}

/* Finds the neighbors of as many more rows as have room for their lists. */
static tk_status search_next_block(tk_context *cx, tk_neighbors *neighbors) {
  const tk_point_store *store = &neighbors->store;
  tk_point_block *queries = &neighbors->query_block, *rows = &neighbors->row_block;
  tk_search *search = &neighbors->search;
  uint64_t k = (uint64_t)search->options.k, longest = k < store->count ? k : store->count;
  size_t most = (size_t)(tk_block_budget(cx) / sizeof(tk_match) / (longest + 1)) + 1;
  TK_TRY(tk_point_block_load(cx, store, neighbors->next_block, most, queries));
  neighbors->next_block = queries->end;
  neighbors->query = 0;
  search->options.others_only = true;
  search->options.shared_only = search->options.metric != TK_DISTANCE;
  TK_TRY(tk_search_start(cx, search, queries->points, queries->count));
  for (uint64_t at = 0; at < tk_tape_size(&store->tape); at = rows->end) {
    TK_TRY(tk_point_block_load(cx, store, at, SIZE_MAX, rows));
    TK_TRY(tk_search_add(cx, search, rows->points, rows->count));
  }
  return tk_search_finish(cx, search);
}

tk_status tk_neighbors_next(tk_context *cx, tk_neighbors *neighbors, tk_neighbor *result) {
  const tk_search *search = &neighbors->search;
  result->rank = 0;
  for (;;) {
    if (neighbors->query == search->query_count) {
      if (neighbors->next_block == tk_tape_size(&neighbors->store.tape))
        return TK_OK;
      TK_TRY(search_next_block(cx, neighbors));
    }
    if (neighbors->given < tk_search_list(search, neighbors->query)->count)
      break;
    neighbors->query++;
    neighbors->given = 0;
  }
  const tk_match *match = tk_search_matches(search, neighbors->query) + neighbors->given++;
  result->of = tk_integer(search->queries[neighbors->query].number);
  result->score = tk_match_score(search, match);
  result->rank = (int64_t)neighbors->given;
  if (!neighbors->has_queries)
    TK_TRY(read_key(cx, &neighbors->keys, &neighbors->own_key_reader, result->of.integer,
                    &result->of));
  return read_key(cx, &neighbors->keys, &neighbors->key_reader, match->number, &result->key);
}

void tk_neighbors_free(tk_context *cx, tk_neighbors *neighbors) {
  tk_point_reader_free(cx, &neighbors->reader);
  tk_search_free(cx, &neighbors->search);
  tk_tape_free(cx, &neighbors->keys);
  tk_array_free(cx, &neighbors->key_reader.window);
  tk_array_free(cx, &neighbors->own_key_reader.window);
  tk_point_batch_free(cx, &neighbors->queries);
  tk_point_batch_free(cx, &neighbors->batch);
  tk_array_free(cx, &neighbors->prefilter.queries);
  tk_tape_free(cx, &neighbors->store.tape);
  tk_point_block_free(cx, &neighbors->query_block);
  tk_point_block_free(cx, &neighbors->row_block);
}

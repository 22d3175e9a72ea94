/* The kept points of each key are a chain in a store, newest first. A batch of new rows is sorted
 * by key, and each group is searched for along its chain and then within itself.
 *
 * With a window there are two such stores. Once the newer spans the window, the older is dropped
 * whole, so memory is bounded and nothing is ever taken out of a chain. */
#include "near.h"
#include "../keys/keys.h"
#include "search.h"

/* A link is an offset in the store plus one, and 0 ends a chain. */
typedef struct near_generation {
  tk_keys heads; /* Each key has its newest link here. */
  tk_point_store store;
  int64_t first; /* Its first row has this position. */
} near_generation;

typedef struct near_row {
  size_t key; /* This is its entry among the newer heads. */
  uint64_t older_head;
  bool dropped;
} near_row;

struct tk_near_dedup {
  tk_near_options options;
  near_generation newer, older;
  tk_point_reader reader;
  tk_search search;
  tk_key_batch keys;
  tk_point_batch fresh, chain;
  tk_array order, group;

  const tk_chunk *chunk;
  tk_array rows; /* Each row of the chunk has a near_row. */
  size_t row_count, given;
};

static near_generation new_near_generation(int64_t first) {
  return (near_generation){.heads.payload_size = sizeof(uint64_t), .first = first};
}

static void free_near_generation(tk_context *cx, near_generation *generation) {
  tk_keys_free(cx, &generation->heads);
  tk_tape_free(cx, &generation->store.tape);
}

tk_status tk_near_dedup_new(tk_context *cx, const tk_near_options *options, tk_near_dedup **dedup) {
  *dedup = tk_new(cx, sizeof **dedup);
  if (!*dedup)
    return TK_NO_MEMORY;
  (*dedup)->options = *options;
  (*dedup)->newer = (*dedup)->older = new_near_generation(0);
  (*dedup)->reader.raw = options->raw;
  (*dedup)->search.workers = options->workers;
  (*dedup)->search.options = (tk_search_options){TK_COSINE, .k = 1, .window = options->rows.window,
                                                 .any = true, .least = options->cosine};
  return TK_OK;
}

static near_row *near_row_of(const tk_near_dedup *dedup, const tk_point *point) {
  return (near_row *)dedup->rows.data + (point->number - dedup->chunk->first_row);
}

/* Drops those of the *count points that are near one of `kept`, and closes the gaps. */
static tk_status drop_near_points(tk_context *cx, tk_near_dedup *dedup, tk_point *points,
                                  size_t *count, const tk_point *kept, size_t kept_count) {
  size_t left = 0;
  TK_TRY(tk_search_start(cx, &dedup->search, points, *count));
  TK_TRY(tk_search_add(cx, &dedup->search, kept, kept_count));
  for (size_t i = 0; i < *count; i++) {
    if (tk_search_list(&dedup->search, i)->count)
      near_row_of(dedup, &points[i])->dropped = true;
    else
      points[left++] = points[i];
  }
  *count = left;
  return TK_OK;
}

/* The same among the points themselves. Going by halves leaves most pairs to large products. */
static tk_status drop_near_within(tk_context *cx, tk_near_dedup *dedup, tk_point *points,
                                  size_t *count) {
  size_t first = *count / 2, second = *count - first;
  if (first == 0)
    return TK_OK;
  tk_point *rest = points + first;
  TK_TRY(drop_near_within(cx, dedup, points, &first));
  TK_TRY(drop_near_points(cx, dedup, rest, &second, points, first));
  TK_TRY(drop_near_within(cx, dedup, rest, &second));
  memmove(points + first, rest, second * sizeof *rest);
  *count = first + second;
  return TK_OK;
}

/* The same along the chain from `link`, as far as the window reaches. */
static tk_status drop_near_chain(tk_context *cx, tk_near_dedup *dedup, tk_point *points,
                                 size_t *count, const tk_point_store *store, uint64_t link,
                                 tk_tape_reader *reader) {
  tk_point_batch *chain = &dedup->chain;
  int64_t window = dedup->options.rows.window;
  tk_point_batch_clear(chain);
  while (link && *count) {
    tk_point kept;
    reader->at = link - 1;
    TK_TRY(tk_point_store_read(cx, store, reader, &kept, &link));
    if (window && points->number - kept.number > window)
      break;
    if (!tk_point_batch_has_room(cx, chain, &kept)) {
      TK_TRY(drop_near_points(cx, dedup, points, count, chain->points, chain->count));
      tk_point_batch_clear(chain);
    }
    TK_TRY(tk_point_batch_add(cx, chain, &kept, store->tape.file != NULL));
  }
  return drop_near_points(cx, dedup, points, count, chain->points, chain->count);
}

static tk_status drop_near_stored(tk_context *cx, tk_near_dedup *dedup, tk_point *points,
                                  size_t *count, const tk_point_store *store, uint64_t link) {
  tk_tape_reader reader = {0};
  tk_status status = drop_near_chain(cx, dedup, points, count, store, link, &reader);
  tk_array_free(cx, &reader.window);
  return status;
}

/* Decides new points of one key, which are in the order of the stream. */
static tk_status decide_near_group(tk_context *cx, tk_near_dedup *dedup, tk_point *points,
                                   size_t count) {
  const near_row *row = near_row_of(dedup, points);
  tk_point_store *store = &dedup->newer.store;
  uint64_t *head = tk_keys_payload(&dedup->newer.heads, row->key);
  TK_TRY(drop_near_stored(cx, dedup, points, &count, store, *head));
  TK_TRY(drop_near_stored(cx, dedup, points, &count, &dedup->older.store, row->older_head));
  TK_TRY(drop_near_within(cx, dedup, points, &count));
  for (size_t i = 0; i < count; i++) {
    uint64_t link = tk_tape_size(&store->tape) + 1;
    TK_TRY(tk_point_store_add(cx, store, &points[i], *head));
    *head = link;
  }
  return TK_OK;
}

static bool load_near_keys(const void *keys, tk_sort_item *items, size_t count, size_t depth) {
  const tk_near_dedup *dedup = keys;
  for (size_t i = 0; depth == 0 && i < count; i++)
    items[i].word = near_row_of(dedup, &dedup->fresh.points[i])->key;
  return depth == 0;
}

static tk_status decide_near_batch(tk_context *cx, tk_near_dedup *dedup) {
  size_t count = dedup->fresh.count;
  TK_TRY(tk_array_grow(cx, &dedup->order, 2 * count * sizeof(tk_sort_item)));
  TK_TRY(tk_array_grow(cx, &dedup->group, count * sizeof(tk_point)));
  tk_sort_item *order = dedup->order.data;
  tk_point *group = dedup->group.data;
  TK_TRY(tk_sort(cx, order, count, load_near_keys, dedup));
  for (size_t at = 0; at < count;) {
    size_t size = 0;
    do
      group[size++] = dedup->fresh.points[order[at++].position];
    while (at < count && near_row_of(dedup, &dedup->fresh.points[order[at].position])->key ==
                             near_row_of(dedup, group)->key);
    TK_TRY(decide_near_group(cx, dedup, group, size));
  }
  tk_point_batch_clear(&dedup->fresh);
  return TK_OK;
}

static tk_status look_up_near_keys(tk_context *cx, tk_near_dedup *dedup) {
  tk_key_columns key = {dedup->chunk, dedup->options.rows.key, dedup->options.rows.key_width};
  near_row *rows = dedup->rows.data;
  void *heads[TK_BATCH_KEYS], *older_heads[TK_BATCH_KEYS];
  bool has_older = dedup->older.store.count > 0;
  for (size_t row = 0; row < dedup->chunk->count;) {
    TK_TRY(tk_key_batch_of_rows(cx, &dedup->keys, key, row, dedup->chunk->count));
    TK_TRY(tk_keys_lookup(cx, &dedup->newer.heads, &dedup->keys, heads));
    if (has_older)
      TK_TRY(tk_keys_lookup(cx, &dedup->older.heads, &dedup->keys, older_heads));
    for (size_t i = 0; i < dedup->keys.count; i++)
      rows[row++] = (near_row){.key = tk_keys_position(&dedup->newer.heads, heads[i]),
                               .older_head = has_older ? *(uint64_t *)older_heads[i] : 0};
    tk_key_batch_clear(&dedup->keys);
  }
  return TK_OK;
}

tk_status tk_near_dedup_add(tk_context *cx, tk_near_dedup *dedup, const tk_chunk *chunk,
                            tk_place *place) {
  int64_t window = dedup->options.rows.window;
  if (window && chunk->first_row - dedup->newer.first >= window) {
    free_near_generation(cx, &dedup->older);
    dedup->older = dedup->newer;
    dedup->newer = new_near_generation(chunk->first_row);
  }
  dedup->chunk = chunk;
  dedup->row_count = dedup->given = 0;
  TK_TRY(tk_array_grow(cx, &dedup->rows, chunk->count * sizeof(near_row)));
  TK_TRY(look_up_near_keys(cx, dedup));
  for (size_t row = 0; row < chunk->count; row++) {
    tk_value value = tk_chunk_value(chunk, dedup->options.column, row);
    tk_point point;
    bool missing;
    *place = (tk_place){row, dedup->options.column};
    TK_TRY(tk_point_read(cx, &dedup->reader, value, &point, &missing));
    if (missing)
      continue;
    if (!tk_point_batch_has_room(cx, &dedup->fresh, &point))
      TK_TRY(decide_near_batch(cx, dedup));
    point.number = chunk->first_row + (int64_t)row;
    TK_TRY(tk_point_batch_add(cx, &dedup->fresh, &point, !tk_point_is_in_place(&point, value)));
  }
  dedup->row_count = chunk->count;
  return decide_near_batch(cx, dedup);
}

int64_t tk_near_dedup_next(tk_near_dedup *dedup, tk_value *row) {
  const near_row *rows = dedup->rows.data;
  while (dedup->given < dedup->row_count && rows[dedup->given].dropped)
    dedup->given++;
  if (dedup->given == dedup->row_count)
    return 0;
  tk_chunk_row(dedup->chunk, dedup->given++, dedup->options.rows.width, row);
  return dedup->chunk->first_row + (int64_t)dedup->given;
}

void tk_near_dedup_free(tk_context *cx, tk_near_dedup *dedup) {
  if (!dedup)
    return;
  free_near_generation(cx, &dedup->newer);
  free_near_generation(cx, &dedup->older);
  tk_point_reader_free(cx, &dedup->reader);
  tk_search_free(cx, &dedup->search);
  tk_key_batch_free(cx, &dedup->keys);
  tk_point_batch_free(cx, &dedup->fresh);
  tk_point_batch_free(cx, &dedup->chain);
  tk_array_free(cx, &dedup->order);
  tk_array_free(cx, &dedup->group);
  tk_array_free(cx, &dedup->rows);
  tk_delete(cx, dedup);
}

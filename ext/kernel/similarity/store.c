/* A stored point is a header, then its indices and values. While the tape is in memory, blocks
 * point straight into it. */
#include "store.h"

typedef struct stored_point {
  int64_t number;
  double squares;
  uint64_t link;
  uint32_t count; /* A point is read from one value, which has fewer than 2^31 bytes. */
  uint16_t single, sparse;
} stored_point;

/* More would not speed a search, and would leave the cache before it is searched. */
enum { LARGEST_DENSE_BATCH = 2 << 20 };
enum { HEADERS_AHEAD = 12 };

static size_t point_batch_budget(const tk_context *cx, const tk_point *point) {
  return tk_min_size(tk_block_budget(cx), point->indices ? SIZE_MAX : LARGEST_DENSE_BATCH);
}

static void copy_point_elements(const tk_point *point, char *to) {
  size_t index_bytes = point->indices ? 8 * point->count : 0;
  if (point->indices)
    memcpy(to, (const char *)point->indices, index_bytes);
  memcpy(to + index_bytes, point->values, tk_point_bytes(point) - index_bytes);
}

static void place_point(tk_point *point, bool sparse, const char *elements) {
  point->indices = sparse ? (const tk_i64 *)elements : NULL;
  point->values = elements + (sparse ? 8 * point->count : 0);
}

bool tk_point_batch_has_room(const tk_context *cx, const tk_point_batch *batch,
                             const tk_point *point) {
  size_t bytes = batch->bytes + tk_point_bytes(point) + (batch->count + 1) * sizeof *point;
  return batch->count == 0 || bytes <= point_batch_budget(cx, point);
}

/* Grows the copies, and moves the views that point into them. */
static tk_status grow_point_copies(tk_context *cx, tk_point_batch *batch, size_t size) {
  tk_array grown = {0}, *old = &batch->copies;
  TK_TRY(tk_array_set_capacity(cx, &grown, tk_max_size(size, 2 * old->size) + 1));
  if (old->size)
    memcpy(grown.data, old->data, grown.size = old->size);
  for (tk_point *point = batch->points; old->data && point < batch->points + batch->count;
       point++) {
    const void *elements = point->indices ? (const void *)point->indices : point->values;
    uintptr_t offset = (uintptr_t)elements - (uintptr_t)old->data;
    if (offset < old->capacity)
      place_point(point, point->indices != NULL, (char *)grown.data + offset);
  }
  tk_array_free(cx, old);
  *old = grown;
  return TK_OK;
}

tk_status tk_point_batch_add(tk_context *cx, tk_point_batch *batch, const tk_point *point,
                             bool copy) {
  size_t bytes = tk_point_bytes(point);
  TK_TRY(tk_array_grow(cx, &batch->views, (batch->count + 1) * sizeof *point));
  batch->points = batch->views.data;
  if (copy && batch->copies.size + bytes >= batch->copies.capacity)
    TK_TRY(grow_point_copies(cx, batch, batch->copies.size + bytes));
  tk_point *added = &batch->points[batch->count++];
  *added = *point;
  batch->bytes += bytes;
  if (copy) {
    char *elements = (char *)batch->copies.data + batch->copies.size;
    copy_point_elements(point, elements);
    place_point(added, point->indices != NULL, elements);
    batch->copies.size += bytes;
  }
  return TK_OK;
}

void tk_point_batch_clear(tk_point_batch *batch) {
  batch->count = batch->bytes = batch->copies.size = 0;
}

void tk_point_batch_free(tk_context *cx, tk_point_batch *batch) {
  tk_array_free(cx, &batch->views);
  tk_array_free(cx, &batch->copies);
}

tk_status tk_point_store_add(tk_context *cx, tk_point_store *store, const tk_point *point,
                             uint64_t link) {
  stored_point header = {point->number,          point->squares, link,
                         (uint32_t)point->count, point->single,  point->indices != NULL};
  char *added;
  /* A tape doubles as it grows, and must leave room for the work that is done on it. */
  if (!store->tape.file && store->tape.tail.size > cx->memory_limit / 4)
    TK_TRY(tk_tape_flush(cx, &store->tape));
  TK_TRY(tk_tape_extend(cx, &store->tape, sizeof header + tk_point_bytes(point), &added));
  memcpy(added, &header, sizeof header);
  copy_point_elements(point, added + sizeof header);
  store->count++;
  return TK_OK;
}

/* Views the stored point at `bytes`, of which only the header is read. Gives its whole size. */
static size_t view_stored_point(const char *bytes, tk_point *point, uint64_t *link) {
  stored_point header;
  memcpy(&header, bytes, sizeof header);
  *point = (tk_point){.count = header.count,
                      .squares = header.squares,
                      .number = header.number,
                      .single = header.single};
  *link = header.link;
  place_point(point, header.sparse, bytes + sizeof header);
  return sizeof header + tk_point_bytes(point);
}

tk_status tk_point_store_read(tk_context *cx, const tk_point_store *store, tk_tape_reader *reader,
                              tk_point *point, uint64_t *link) {
  const char *bytes;
  TK_TRY(tk_tape_read(cx, &store->tape, reader, sizeof(stored_point), &bytes));
  reader->at -= sizeof(stored_point);
  /* The next point is likely of the same size, and then takes one read of the file. */
  reader->block = view_stored_point(bytes, point, link);
  TK_TRY(tk_tape_read(cx, &store->tape, reader, reader->block, &bytes));
  view_stored_point(bytes, point, link);
  return TK_OK;
}

/* The bytes from `start` that a block may use: at least one point's, and all on one side of the
 * file's end. */
static tk_status read_point_span(tk_context *cx, const tk_point_store *store, uint64_t start,
                                 tk_tape_reader *reader, tk_text *span) {
  const tk_tape *tape = &store->tape;
  tk_point first;
  uint64_t link, left = (start < tape->written ? tape->written : tk_tape_size(tape)) - start;
  reader->at = start;
  TK_TRY(tk_point_store_read(cx, store, reader, &first, &link));
  size_t most = start < tape->written ? tk_max_size(tk_block_budget(cx), reader->block) : SIZE_MAX;
  span->size = left < most ? (size_t)left : most;
  reader->at = start;
  return tk_tape_read(cx, tape, reader, span->size, &span->bytes);
}

tk_status tk_point_block_load(tk_context *cx, const tk_point_store *store, uint64_t start,
                              size_t most, tk_point_block *block) {
  tk_text span;
  assert(start < tk_tape_size(&store->tape));
  if (block->count && block->start == start)
    return TK_OK;
  block->count = 0;
  block->start = block->end = start;
  most = tk_min_size(most, tk_block_budget(cx) / sizeof(tk_point));
  TK_TRY(read_point_span(cx, store, start, &block->reader, &span));
  for (size_t at = 0; block->count < most && span.size - at >= sizeof(stored_point);) {
    tk_point point;
    uint64_t link;
    size_t size = view_stored_point(span.bytes + at, &point, &link);
    if ((at += size) > span.size)
      break;
    /* Each header says where the next is, so without a guess every one would wait for memory. */
    if (size < (span.size - at) / HEADERS_AHEAD)
      __builtin_prefetch(span.bytes + at + HEADERS_AHEAD * size);
    TK_TRY(tk_array_grow(cx, &block->views, (block->count + 1) * sizeof point));
    block->points = block->views.data;
    block->points[block->count++] = point;
    block->end = start + at;
  }
  return tk_tick(cx, 16 * block->count);
}

void tk_point_block_free(tk_context *cx, tk_point_block *block) {
  tk_array_free(cx, &block->views);
  tk_array_free(cx, &block->reader.window);
}

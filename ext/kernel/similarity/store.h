/* Where points wait: briefly in a batch, or for many passes on a tape that may move to a file. */
#ifndef TK_POINT_STORE_H
#define TK_POINT_STORE_H

#include "../keys/tape.h"
#include "points.h"

/* The bytes that one block of work may take. A search holds about five such blocks. */
static inline size_t tk_block_budget(const tk_context *cx) {
  return tk_min_size(tk_max_size(cx->memory_limit / 16, 8192), (size_t)256 << 20);
}

/* Points that are handed on together. Start it as {0}. */
typedef struct tk_point_batch {
  tk_point *points;
  size_t count;
  size_t bytes; /* Their elements take this many, copied or not. */
  tk_array views, copies;
} tk_point_batch;

/* An empty batch has room for any point. */
bool tk_point_batch_has_room(const tk_context *cx, const tk_point_batch *batch,
                             const tk_point *point);
/* Without `copy` the elements must last until the batch is cleared. */
tk_status tk_point_batch_add(tk_context *cx, tk_point_batch *batch, const tk_point *point,
                             bool copy);
void tk_point_batch_clear(tk_point_batch *batch);
void tk_point_batch_free(tk_context *cx, tk_point_batch *batch);

/* Start it as {0}, and free its tape. */
typedef struct tk_point_store {
  tk_tape tape;
  uint64_t count;
} tk_point_store;

/* `link` is any number that the caller wants back with the point. */
tk_status tk_point_store_add(tk_context *cx, tk_point_store *store, const tk_point *point,
                             uint64_t link);
/* The point at the reader's offset, until the next read or write. */
tk_status tk_point_store_read(tk_context *cx, const tk_point_store *store, tk_tape_reader *reader,
                              tk_point *point, uint64_t *link);

/* Consecutive points of a store that no longer changes. Start it as {0}. */
typedef struct tk_point_block {
  tk_point *points;
  size_t count;
  uint64_t start, end; /* These are offsets on the tape. */
  tk_array views;
  tk_tape_reader reader;
} tk_point_block;

/* Loads at most `most` points from offset `start`, which is before the end. A store that
 * fits one block is loaded once, however many passes ask for it. */
tk_status tk_point_block_load(tk_context *cx, const tk_point_store *store, uint64_t start,
                              size_t most, tk_point_block *block);
void tk_point_block_free(tk_context *cx, tk_point_block *block);

#endif

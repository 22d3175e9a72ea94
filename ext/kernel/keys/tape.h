/* A tape: records written one after another and read back from any of their offsets. It is the
 * kernel's one use of temporary files, and moves to one when the memory limit says so. */
#ifndef TK_TAPE_H
#define TK_TAPE_H

#include "../core/core.h"

enum { TK_TAPE_BLOCK = 64 * 1024 };

/* Start it as {0}. */
typedef struct tk_tape {
  void *file;
  uint64_t written; /* bytes in the file */
  tk_array tail;    /* the bytes after those; no record is part in each */
} tk_tape;

/* Start it as {.block = bytes to read at a time}, and free its window. `at` may be moved. */
typedef struct tk_tape_reader {
  uint64_t at;
  size_t block;
  uint64_t window_at;
  tk_array window;
} tk_tape_reader;

/* The bytes that something which can spill may hold, given that it holds `held` now: whatever the
 * limit leaves, but never so few that it cannot work. */
size_t tk_memory_allowance(const tk_context *cx, size_t held);
/* Is so much held past the limit that what spills must not keep its buffers for the next time? */
bool tk_memory_is_crowded(const tk_context *cx);

/* Moves what is in memory to the file. From then on the tape holds one block in memory. */
tk_status tk_tape_flush(tk_context *cx, tk_tape *tape);
/* Empties the tape but keeps its memory. */
void tk_tape_clear(tk_context *cx, tk_tape *tape);
void tk_tape_free(tk_context *cx, tk_tape *tape);
/* The slow paths of tk_tape_extend and tk_tape_read. */
tk_status tk_tape_grow(tk_context *cx, tk_tape *tape, size_t size);
tk_status tk_tape_read_block(tk_context *cx, const tk_tape *tape, tk_tape_reader *reader,
                             size_t size, const char **bytes);

static inline uint64_t tk_tape_size(const tk_tape *tape) {
  return tape->written + tape->tail.size;
}

/* Adds `size` bytes, at least one, for the caller to fill at once. */
static inline tk_status tk_tape_extend(tk_context *cx, tk_tape *tape, size_t size, char **added) {
  if (tape->tail.size + size >= tape->tail.capacity)
    TK_TRY(tk_tape_grow(cx, tape, size));
  *added = (char *)tape->tail.data + tape->tail.size;
  tape->tail.size += size;
  return TK_OK;
}

/* Points *bytes at the next `size` bytes, until the next read or write. */
static inline tk_status tk_tape_read(tk_context *cx, const tk_tape *tape, tk_tape_reader *reader,
                                     size_t size, const char **bytes) {
  if (reader->at >= tape->written) {
    *bytes = (const char *)tape->tail.data + (reader->at - tape->written);
  } else if (reader->window.data && reader->at >= reader->window_at &&
             reader->at + size <= reader->window_at + reader->window.size) {
    *bytes = (const char *)reader->window.data + (reader->at - reader->window_at);
  } else {
    TK_TRY(tk_tape_read_block(cx, tape, reader, size, bytes));
  }
  reader->at += size;
  return TK_OK;
}

/* A record is its size and its bytes, of which there is at least one. */
static inline tk_status tk_tape_add_record(tk_context *cx, tk_tape *tape, size_t size,
                                           char **added) {
  TK_TRY(tk_tape_extend(cx, tape, sizeof(tk_u32) + size, added));
  *(tk_u32 *)*added = (uint32_t)size;
  *added += sizeof(tk_u32);
  return TK_OK;
}

static inline tk_status tk_tape_read_record(tk_context *cx, const tk_tape *tape,
                                            tk_tape_reader *reader, tk_text *record) {
  const char *size;
  TK_TRY(tk_tape_read(cx, tape, reader, sizeof(tk_u32), &size));
  record->size = *(const tk_u32 *)size;
  return tk_tape_read(cx, tape, reader, record->size, &record->bytes);
}

#endif

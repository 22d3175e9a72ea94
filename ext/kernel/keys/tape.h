/* A tape: records written one after another and read back from any of their offsets. It is the
 * kernel's one use of temporary files, and moves to one when the memory limit says so. */
#ifndef TK_TAPE_H
#define TK_TAPE_H

#include "../core/core.h"

/* Start it as {0}. */
typedef struct tk_tape {
  void *file;
  uint64_t written; /* bytes in the file */
  tk_array tail;    /* the bytes after those */
} tk_tape;

static inline uint64_t tk_tape_size(const tk_tape *tape) {
  return tape->written + tape->tail.size;
}

/* The bytes that something which can spill may hold, given that it holds `held` now: whatever the
 * limit leaves, but never so few that it cannot work. */
size_t tk_memory_allowance(const tk_context *cx, size_t held);

/* Moves what is in memory to the file. From then on the tape holds one block in memory. */
tk_status tk_tape_flush(tk_context *cx, tk_tape *tape);
/* Adds `size` bytes for the caller to fill at once. */
tk_status tk_tape_extend(tk_context *cx, tk_tape *tape, size_t size, char **added);
void tk_tape_free(tk_context *cx, tk_tape *tape);

/* Start it as {.block = bytes to read at a time}. `at` may be moved. */
typedef struct tk_tape_reader {
  uint64_t at;
  size_t block;
  uint64_t window_at;
  tk_array window;
} tk_tape_reader;

enum { TK_TAPE_BLOCK = 64 * 1024 };

/* Points *bytes at the next `size` bytes, until the next read or write. */
tk_status tk_tape_read(tk_context *cx, const tk_tape *tape, tk_tape_reader *reader, size_t size,
                       const char **bytes);

/* A record is its size and its bytes. */
tk_status tk_tape_add_record(tk_context *cx, tk_tape *tape, size_t size, char **added);
tk_status tk_tape_read_record(tk_context *cx, const tk_tape *tape, tk_tape_reader *reader,
                              tk_text *record);

#endif

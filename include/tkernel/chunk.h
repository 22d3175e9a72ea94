/* Chunks are the one way that rows reach the kernel.
 *
 * A chunk holds up to TK_CHUNK_ROWS rows by column. A column says when all its values have one
 * type, so the common loops test nothing and box nothing. No result depends on where a chunk ends.
 * A program that has rows collects them with a tk_chunk_builder. */
#ifndef TKERNEL_CHUNK_H
#define TKERNEL_CHUNK_H

#include "base.h"

enum { TK_CHUNK_ROWS = 2048, TK_MIXED = -1 };
/* What says that it takes long chunks takes up to this many rows, and shares them among threads. */
enum { TK_LONG_CHUNK_ROWS = 65536 };

typedef union tk_datum {
  int64_t integer; /* It is 0 for a NULL. */
  double real;     /* It is never NaN. */
  const char *bytes;
} tk_datum;

typedef struct tk_column {
  int type;        /* This is the tk_type of every value, or TK_MIXED. */
  uint8_t *types;  /* Each value has its tk_type here. */
  tk_datum *data;  /* Each is a number, or the start of a text or BLOB, which is borrowed. */
  uint32_t *sizes; /* They mean something only for a text or a BLOB. */
} tk_column;

typedef struct tk_chunk {
  size_t count;      /* It has this many rows, and at least one. */
  int width;         /* It has this many columns. */
  int64_t first_row; /* This many rows of the stream came before it. */
  tk_column *columns;
} tk_chunk;

/* An error is about the value at this place. */
typedef struct tk_place {
  size_t row; /* It is counted within the chunk. */
  int column; /* It is -1 for the whole row. */
} tk_place;

/* A sink adds a chunk to some state. If a value is TK_INVALID, it sets *place. */
typedef tk_status (*tk_sink)(tk_context *cx, void *state, const tk_chunk *chunk, tk_place *place);

/* Collects rows into a chunk, and copies their text. Start it as {.chunk.width = …}.
 *
 * It grows as it fills, so a group of three rows pays for three. It keeps to a small share of the
 * memory limit but is not counted in memory_used, or the point of a spill would depend on it. */
typedef struct tk_chunk_builder {
  tk_chunk chunk;
  size_t room; /* It has room for this many rows. */
  char *text;
  size_t text_size, text_room;
} tk_chunk_builder;

/* Adds a row, of which no REAL is NaN. If *full is then set, finish the chunk and clear it. */
TK_API tk_status tk_chunk_builder_add(tk_context *cx, tk_chunk_builder *builder,
                                      const tk_value *row, bool *full);
/* Gives the rows so far, of which there must be one. They last until the builder is cleared. */
TK_API const tk_chunk *tk_chunk_builder_finish(tk_chunk_builder *builder);
/* Starts the next chunk of the stream. */
TK_API void tk_chunk_builder_clear(tk_chunk_builder *builder);
TK_API void tk_chunk_builder_free(tk_context *cx, tk_chunk_builder *builder);

/* These are helper threads, which change no result. NULL means the caller's thread alone. */
typedef struct tk_workers tk_workers;

/* *workers is NULL for no helpers. The threads start with the first job that can use them. */
TK_API tk_status tk_workers_new(tk_context *cx, int helpers, tk_workers **workers);
TK_API void tk_workers_free(tk_context *cx, tk_workers *workers);

#endif

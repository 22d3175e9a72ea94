/* Chunks: the one way that rows reach the kernel.
 *
 * A chunk holds up to a few thousand rows by column. A column says when all its values have one
 * type, so the common loops test nothing and box nothing. Where a chunk ends depends on the reader,
 * and so no result may depend on it. */
#ifndef TK_CHUNK_H
#define TK_CHUNK_H

#include "memory.h"

enum { TK_CHUNK_ROWS = 2048, TK_MIXED = -1 };

typedef union tk_datum {
  int64_t integer; /* 0 for a NULL */
  double real;     /* never NaN */
  const char *bytes;
} tk_datum;

typedef struct tk_column {
  int type;        /* the tk_type of every value, or TK_MIXED */
  uint8_t *types;  /* each value's tk_type */
  tk_datum *data;  /* each number, or the start of each text or BLOB, which is borrowed */
  uint32_t *sizes; /* of each text or BLOB; they mean nothing for other values */
} tk_column;

typedef struct tk_chunk {
  size_t count;      /* of rows, at least one */
  int width;         /* the number of columns */
  int64_t first_row; /* how many rows of the stream came before it */
  tk_column *columns;
} tk_chunk;

/* The value that an error is about. */
typedef struct tk_place {
  size_t row; /* within the chunk */
  int column; /* -1 for the whole row */
} tk_place;

/* Adds a chunk to some state. If a value is TK_INVALID, it sets *place. */
typedef tk_status (*tk_sink)(tk_context *cx, void *state, const tk_chunk *chunk, tk_place *place);

TK_INLINE tk_value tk_column_value(const tk_column *column, size_t row) {
  tk_value value = tk_integer(column->data[row].integer);
  value.type = (tk_type)column->types[row];
  if (value.type >= TK_STRING) {
    value.text.bytes = column->data[row].bytes;
    value.text.size = column->sizes[row];
  }
  return value;
}

TK_INLINE tk_value tk_chunk_value(const tk_chunk *chunk, int column, size_t row) {
  return tk_column_value(&chunk->columns[column], row);
}

/* The column borrows the value's text. */
TK_INLINE void tk_column_set(const tk_column *column, size_t row, tk_value value) {
  tk_datum datum = {value.type == TK_NULL ? 0 : value.integer};
  if (value.type >= TK_STRING) {
    datum.bytes = value.text.bytes;
    column->sizes[row] = (uint32_t)value.text.size;
  }
  column->data[row] = datum;
  column->types[row] = (uint8_t)value.type;
}

/* Boxes the first `width` values of a row. */
TK_INLINE void tk_chunk_row(const tk_chunk *chunk, size_t row, int width, tk_value *values) {
  for (int column = 0; column < width; column++)
    values[column] = tk_chunk_value(chunk, column, row);
}

/* Sets each column's `type` from its `types`. */
void tk_chunk_find_types(tk_chunk *chunk);

/* The bytes that a chunk takes, less its text. */
size_t tk_chunk_bytes(int width, size_t rows);
/* Makes an empty chunk with room for `rows`, in tk_chunk_bytes of aligned `memory`. */
void tk_chunk_lay_out(tk_chunk *chunk, int width, size_t rows, void *memory);
/* About how many bytes the chunks of one stream should take together. */
size_t tk_chunk_budget(const tk_context *cx);

/* Collects rows into a chunk, and copies their text. Start it as {.chunk.width = …}.
 *
 * It grows as it fills, so a group of three rows pays for three. It keeps to a share of
 * tk_chunk_budget but is not counted in memory_used, or the point of a spill would depend on it. */
typedef struct tk_chunk_builder {
  tk_chunk chunk;
  size_t room; /* in rows */
  char *text;
  size_t text_size, text_room;
} tk_chunk_builder;

/* The slow paths of the functions below. */
tk_status tk_chunk_builder_grow(tk_context *cx, tk_chunk_builder *builder);
tk_status tk_chunk_builder_grow_text(tk_context *cx, tk_chunk_builder *builder, size_t size);

/* A row is started, has each of its values set, and is ended. */
TK_INLINE tk_status tk_chunk_builder_start_row(tk_context *cx, tk_chunk_builder *builder) {
  return builder->chunk.count < builder->room ? TK_OK : tk_chunk_builder_grow(cx, builder);
}

/* Copies 4 to 16 bytes in overlapping words. A memcpy would branch on the size, which for the words
 * of a language cannot be predicted. */
TK_INLINE void tk_copy_word(void *to, tk_text word) {
  size_t step = word.size / 8 * 4;
  size_t last = word.size - 4;
  char *at = to;
  *(tk_u32 *)at = *(const tk_u32 *)word.bytes;
  *(tk_u32 *)(at + step) = *(const tk_u32 *)(word.bytes + step);
  *(tk_u32 *)(at + last - step) = *(const tk_u32 *)(word.bytes + last - step);
  *(tk_u32 *)(at + last) = *(const tk_u32 *)(word.bytes + last);
}

TK_INLINE tk_status tk_chunk_builder_set(tk_context *cx, tk_chunk_builder *builder, int column,
                                         tk_value value) {
  if (value.type >= TK_STRING) {
    if (value.text.size >= builder->text_room - builder->text_size)
      TK_TRY(tk_chunk_builder_grow_text(cx, builder, value.text.size));
    char *copy = builder->text + builder->text_size;
    builder->text_size += value.text.size;
    if (value.text.size - 4 <= 12)
      tk_copy_word(copy, value.text);
    else
      memcpy(copy, value.text.bytes, value.text.size);
    value.text.bytes = copy;
  }
  tk_column_set(&builder->chunk.columns[column], builder->chunk.count, value);
  return TK_OK;
}

bool tk_chunk_builder_is_full(const tk_context *cx, const tk_chunk_builder *builder);

/* True if the chunk is now full, and is to be finished. */
TK_INLINE bool tk_chunk_builder_end_row(const tk_context *cx, tk_chunk_builder *builder) {
  enum { LITTLE_TEXT = 8192 };
  return (++builder->chunk.count == builder->room || builder->text_size > LITTLE_TEXT) &&
         tk_chunk_builder_is_full(cx, builder);
}

/* All three steps, for a row that is boxed already. */
tk_status tk_chunk_builder_add(tk_context *cx, tk_chunk_builder *builder, const tk_value *row,
                               bool *full);
/* The rows so far, of which there is at least one. They last until the builder is cleared. */
const tk_chunk *tk_chunk_builder_finish(tk_chunk_builder *builder);
/* Starts the next chunk of the stream. */
void tk_chunk_builder_clear(tk_chunk_builder *builder);
void tk_chunk_builder_free(tk_context *cx, tk_chunk_builder *builder);

/* Where tk_chunk_of_row keeps one value. */
typedef struct tk_lone_value {
  tk_datum datum;
  uint32_t size;
  uint8_t type;
} tk_lone_value;

/* Views one row as a chunk, and copies no text. The caller gives room for `width` of both. */
tk_chunk tk_chunk_of_row(const tk_value *row, int width, tk_column *columns, tk_lone_value *values);

#endif

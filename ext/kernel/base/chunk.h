/* How the kernel and the readers work on the chunks of tkernel/chunk.h. */
#ifndef TK_CHUNK_H
#define TK_CHUNK_H

#include "memory.h"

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
/* Copies values to row `at` of a column that has the room. Both then borrow the same text. */
void tk_column_copy(const tk_column *to, size_t at, const tk_column *from, size_t count);
/* About how many bytes the chunks of one stream should take together. */
size_t tk_chunk_budget(const tk_context *cx);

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

/* Where tk_chunk_of_row keeps one value. */
typedef struct tk_lone_value {
  tk_datum datum;
  uint32_t size;
  uint8_t type;
} tk_lone_value;

/* Views one row as a chunk, and copies no text. The caller gives room for `width` of both. */
tk_chunk tk_chunk_of_row(const tk_value *row, int width, tk_column *columns, tk_lone_value *values);

#endif

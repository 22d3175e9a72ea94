/* Lays chunks out in memory, and collects rows into them. */
#include "chunk.h"

enum {
  CHUNK_VALUE_BYTES = sizeof(tk_datum) + sizeof(uint32_t) + sizeof(uint8_t),
  FIRST_CHUNK_ROOM = 32,
  LEAST_CHUNK_BUDGET = 64 << 10,
  MOST_CHUNK_BUDGET = 8 << 20,
  MOST_BUILDER_BYTES = 256 << 10 /* A chunk is then still in the cache when it is used. */
};

void tk_chunk_find_types(tk_chunk *chunk) {
  for (tk_column *column = chunk->columns; column < chunk->columns + chunk->width; column++) {
    bool alike = memcmp(column->types, column->types + 1, chunk->count - 1) == 0;
    column->type = alike ? column->types[0] : TK_MIXED;
  }
}

static size_t round_up_to_words(size_t size) {
  return (size + 7) & ~(size_t)7;
}

size_t tk_chunk_bytes(int width, size_t rows) {
  return (size_t)width * (sizeof(tk_column) + round_up_to_words(rows * CHUNK_VALUE_BYTES));
}

void tk_chunk_lay_out(tk_chunk *chunk, int width, size_t rows, void *memory) {
  *chunk = (tk_chunk){.width = width, .columns = memory};
  char *at = (char *)(chunk->columns + width);
  for (tk_column *column = chunk->columns; column < chunk->columns + width; column++) {
    column->data = (tk_datum *)at;
    column->sizes = (uint32_t *)(column->data + rows);
    column->types = (uint8_t *)(column->sizes + rows);
    at += round_up_to_words(rows * CHUNK_VALUE_BYTES);
  }
}

void tk_column_copy(const tk_column *to, size_t at, const tk_column *from, size_t count) {
  memcpy(to->types + at, from->types, count);
  memcpy(to->data + at, from->data, count * sizeof *from->data);
  if (memchr(from->types, TK_STRING, count) || memchr(from->types, TK_BLOB, count))
    memcpy(to->sizes + at, from->sizes, count * sizeof *from->sizes);
}

size_t tk_chunk_budget(const tk_context *cx) {
  return tk_max_size(LEAST_CHUNK_BUDGET, tk_min_size(cx->memory_limit / 16, MOST_CHUNK_BUDGET));
}

/* For its values, and as many again for its text. */
static size_t builder_bytes(const tk_context *cx) {
  return tk_min_size(tk_chunk_budget(cx) / 4, MOST_BUILDER_BYTES);
}

static size_t most_builder_rows(const tk_context *cx, int width) {
  size_t rows = builder_bytes(cx) / CHUNK_VALUE_BYTES / tk_max_size((size_t)width, 1);
  return tk_max_size(1, tk_min_size(rows, TK_CHUNK_ROWS));
}

bool tk_chunk_builder_is_full(const tk_context *cx, const tk_chunk_builder *builder) {
  const tk_chunk *chunk = &builder->chunk;
  return builder->text_size >= builder_bytes(cx) ||
         (chunk->count == builder->room && chunk->count >= most_builder_rows(cx, chunk->width));
}

tk_status tk_chunk_builder_grow(tk_context *cx, tk_chunk_builder *builder) {
  tk_chunk old = builder->chunk;
  size_t room = tk_min_size(tk_max_size(FIRST_CHUNK_ROOM, 8 * builder->room),
                            most_builder_rows(cx, old.width));
  assert(room > old.count);
  void *memory = cx->host->reallocate(NULL, tk_chunk_bytes(old.width, room) + 1);
  if (!memory)
    return TK_NO_MEMORY;
  tk_chunk_lay_out(&builder->chunk, old.width, room, memory);
  for (int i = 0; i < old.width; i++) {
    tk_column *column = &builder->chunk.columns[i];
    memset(column->types, TK_NULL, room);
    if (old.count == 0)
      continue;
    memcpy(column->types, old.columns[i].types, old.count);
    memcpy(column->data, old.columns[i].data, old.count * sizeof *column->data);
    memcpy(column->sizes, old.columns[i].sizes, old.count * sizeof *column->sizes);
  }
  builder->chunk.count = old.count;
  builder->chunk.first_row = old.first_row;
  builder->room = room;
  tk_delete(cx, old.columns);
  return TK_OK;
}

tk_status tk_chunk_builder_grow_text(tk_context *cx, tk_chunk_builder *builder, size_t size) {
  size_t needed = tk_add_sizes(builder->text_size, size + 1);
  size_t room = tk_add_sizes(needed, tk_min_size(3 * builder->text_room + 256, builder_bytes(cx)));
  char *text = room <= TK_MAX_ALLOCATION ? cx->host->reallocate(NULL, room) : NULL;
  if (!text)
    return TK_NO_MEMORY;
  if (builder->text) {
    memcpy(text, builder->text, builder->text_size);
    /* The row being added counts too. Its unset values are NULL. */
    for (int i = 0; i < builder->chunk.width; i++) {
      tk_column *column = &builder->chunk.columns[i];
      for (size_t row = 0; row <= builder->chunk.count; row++)
        if (column->types[row] >= TK_STRING)
          column->data[row].bytes = text + (column->data[row].bytes - builder->text);
    }
  }
  tk_delete(cx, builder->text);
  builder->text = text;
  builder->text_room = room;
  return TK_OK;
}

tk_status tk_chunk_builder_add(tk_context *cx, tk_chunk_builder *builder, const tk_value *row,
                               bool *full) {
  TK_TRY(tk_chunk_builder_start_row(cx, builder));
  for (int column = 0; column < builder->chunk.width; column++)
    TK_TRY(tk_chunk_builder_set(cx, builder, column, row[column]));
  *full = tk_chunk_builder_end_row(cx, builder);
  return TK_OK;
}

const tk_chunk *tk_chunk_builder_finish(tk_chunk_builder *builder) {
  assert(builder->chunk.count > 0);
  tk_chunk_find_types(&builder->chunk);
  return &builder->chunk;
}

void tk_chunk_builder_clear(tk_chunk_builder *builder) {
  tk_chunk *chunk = &builder->chunk;
  for (int i = 0; chunk->count > 0 && i < chunk->width; i++)
    memset(chunk->columns[i].types, TK_NULL, chunk->count);
  chunk->first_row += (int64_t)chunk->count;
  chunk->count = 0;
  builder->text_size = 0;
}

void tk_chunk_builder_free(tk_context *cx, tk_chunk_builder *builder) {
  tk_delete(cx, builder->chunk.columns);
  tk_delete(cx, builder->text);
  *builder = (tk_chunk_builder){.chunk.width = builder->chunk.width};
}

tk_chunk tk_chunk_of_row(const tk_value *row, int width, tk_column *columns,
                         tk_lone_value *values) {
  for (int i = 0; i < width; i++) {
    tk_lone_value *value = &values[i];
    tk_value own = tk_is_nan_value(row[i]) ? tk_null() : row[i];
    columns[i] = (tk_column){(int)own.type, &value->type, &value->datum, &value->size};
    tk_column_set(&columns[i], 0, own);
  }
  return (tk_chunk){.count = 1, .width = width, .columns = columns};
}

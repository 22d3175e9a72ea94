/* Keeps a few rows in cells of one size: see edges.h. */
#include "column.h"

typedef struct edge_cell {
  tk_value value;
  char text[48];
} edge_cell;

static void keep_edge_cell(edge_cell *cell, tk_value value) {
  cell->value = tk_trim_filled(&value) ? value : tk_null();
  if (cell->value.type < TK_STRING)
    return;
  cell->value.text.size =
      value.type == TK_BLOB ? 0 : tk_min_size(value.text.size, sizeof cell->text);
  memcpy(cell->text, value.text.bytes, cell->value.text.size);
}

tk_status tk_edge_rows_add(tk_context *cx, tk_edge_rows *rows, int most, const tk_chunk *chunk,
                           size_t row, int64_t position) {
  size_t row_size = (size_t)chunk->width * sizeof(edge_cell);
  rows->width = chunk->width;
  if (rows->count == most) {
    rows->count--;
    memmove(rows->cells.data, (char *)rows->cells.data + row_size, (size_t)rows->count * row_size);
    memmove(rows->positions, rows->positions + 1, (size_t)rows->count * sizeof(int64_t));
  }
  TK_TRY(tk_array_grow(cx, &rows->cells, (size_t)(rows->count + 1) * row_size + 1));
  edge_cell *cells = (edge_cell *)rows->cells.data + (size_t)rows->count * (size_t)rows->width;
  for (int c = 0; c < rows->width; c++)
    keep_edge_cell(&cells[c], tk_chunk_value(chunk, c, row));
  rows->positions[rows->count++] = position;
  return TK_OK;
}

tk_value tk_edge_value(const tk_edge_rows *rows, int row, int column) {
  const edge_cell *cell =
      (const edge_cell *)rows->cells.data + (size_t)row * (size_t)rows->width + column;
  tk_value value = cell->value;
  if (value.type >= TK_STRING)
    value.text.bytes = cell->text;
  return value;
}

int tk_edge_filled(const tk_edge_rows *rows, int row) {
  int filled = 0;
  for (int c = 0; c < rows->width; c++)
    filled += tk_edge_value(rows, row, c).type != TK_NULL;
  return filled;
}

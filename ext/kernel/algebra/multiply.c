/* A block of the result stays in the cache while blocks of both operands are converted to float64
 * and pass by. So the working memory is small, whatever the matrices' sizes. */
#include "multiply.h"
#include "product.h"

enum { MULTIPLY_ROWS = 32 * TK_TILE_ROWS, MULTIPLY_COLUMNS = 192, MULTIPLY_DEPTH = 96 };

typedef struct multiply_block {
  const tk_tensor *a, *b;
  size_t row, rows, column, columns;
  size_t stride; /* The rows of the sums are this far apart. */
  double *panels, *sums;
} multiply_block;

static tk_status add_block_product(tk_context *cx, const multiply_block *block, size_t first,
                                   size_t depth) {
  size_t inner = (size_t)block->b->shape[0], width = (size_t)block->b->shape[1];
  double left[TK_TILE_ROWS][MULTIPLY_DEPTH], right[MULTIPLY_COLUMNS];
  for (size_t k = 0; k < depth; k++) {
    TK_TRY(tk_convert(cx, block->b, (first + k) * width + block->column, block->columns, TK_FLOAT64,
                      right));
    tk_pack_row(right, block->columns, k, depth, block->panels);
  }
  tk_product product = {
      .step = 1,
      .depth = depth,
      .panels = block->panels,
      .panel_count = tk_round_up(block->columns, TK_PANEL_DOUBLES) / TK_PANEL_DOUBLES,
      .stride = block->stride,
      .has_exact_terms = block->a->dtype == TK_FLOAT32 && block->b->dtype == TK_FLOAT32};
  for (size_t row = 0; row < block->rows; row += TK_TILE_ROWS) {
    for (size_t i = 0; i < TK_TILE_ROWS; i++) {
      size_t taken = block->row + tk_min_size(row + i, block->rows - 1);
      TK_TRY(tk_convert(cx, block->a, taken * inner + first, depth, TK_FLOAT64, left[i]));
      product.rows[i] = left[i];
    }
    product.sums = block->sums + row * block->stride;
    tk_product_add(cx, &product);
  }
  return tk_tick(cx, block->rows * block->columns * depth / 4);
}

static tk_status multiply_one_block(tk_context *cx, const multiply_block *block, tk_dtype dtype,
                                    void *values) {
  size_t inner = (size_t)block->b->shape[0], width = (size_t)block->b->shape[1];
  memset(block->sums, 0, tk_round_up(block->rows, TK_TILE_ROWS) * block->stride * sizeof(double));
  for (size_t first = 0; first < inner; first += MULTIPLY_DEPTH)
    TK_TRY(add_block_product(cx, block, first, tk_min_size(inner - first, MULTIPLY_DEPTH)));
  for (size_t i = 0; i < block->rows; i++) {
    const double *sums = block->sums + i * block->stride;
    size_t at = (block->row + i) * width + block->column;
    if (dtype == TK_FLOAT64)
      memcpy((double *)values + at, sums, block->columns * sizeof *sums);
    for (size_t j = 0; dtype == TK_FLOAT32 && j < block->columns; j++)
      ((float *)values)[at + j] = (float)sums[j];
  }
  return tk_tick(cx, block->rows * block->columns);
}

static tk_status multiply_blocks(tk_context *cx, multiply_block *block, tk_array *memory,
                                 tk_dtype dtype, void *values) {
  size_t rows = (size_t)block->a->shape[0], columns = (size_t)block->b->shape[1];
  size_t depth = tk_min_size((size_t)block->b->shape[0], MULTIPLY_DEPTH);
  size_t height = tk_round_up(tk_min_size(rows, MULTIPLY_ROWS), TK_TILE_ROWS);
  void *start;
  block->stride = tk_round_up(tk_min_size(columns, MULTIPLY_COLUMNS), TK_PANEL_DOUBLES);
  TK_TRY(tk_reserve_aligned(cx, memory, (depth + height) * block->stride * sizeof(double), &start));
  block->panels = start;
  block->sums = block->panels + depth * block->stride;
  for (block->row = 0; block->row < rows; block->row += MULTIPLY_ROWS) {
    block->rows = tk_min_size(rows - block->row, MULTIPLY_ROWS);
    for (block->column = 0; block->column < columns; block->column += MULTIPLY_COLUMNS) {
      block->columns = tk_min_size(columns - block->column, MULTIPLY_COLUMNS);
      TK_TRY(multiply_one_block(cx, block, dtype, values));
    }
  }
  return TK_OK;
}

tk_status tk_multiply_dense(tk_context *cx, const tk_tensor *a, const tk_tensor *b, tk_dtype dtype,
                            void *values) {
  tk_array memory = {0};
  tk_status status = multiply_blocks(cx, &(multiply_block){.a = a, .b = b}, &memory, dtype, values);
  tk_array_free(cx, &memory);
  return status;
}

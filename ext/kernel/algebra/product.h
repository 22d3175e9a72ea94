/* The blocked matrix product under searches, fits and tensor_matmul.
 *
 * Six rows of the left matrix meet a *panel* of the right one: as many of its columns as fill a
 * cache line, stored row after row. That tile of sums stays in registers for the whole depth, so
 * each element loaded is used many times. Callers choose blocks that stay in the cache, and pack
 * the panels while they convert, center or scale their data. */
#ifndef TK_PRODUCT_H
#define TK_PRODUCT_H

#include "../core/core.h"

enum {
  TK_TILE_ROWS = 6,
  TK_PANEL_BYTES = 64,
  TK_PANEL_FLOATS = TK_PANEL_BYTES / sizeof(float),
  TK_PANEL_DOUBLES = TK_PANEL_BYTES / sizeof(double)
};

/* sums[i][j] += the sum over k < depth of rows[i][k * step] * right[k][j]. */
typedef struct tk_product {
  const void *rows[TK_TILE_ROWS];
  size_t step, depth;
  const void *panels; /* They are [panel_count, depth, a panel's columns]. */
  size_t panel_count;
  void *sums; /* They are [TK_TILE_ROWS, stride], of which whole panels' columns are written. */
  size_t stride;
  /* No product of two elements needs rounding, as when both were float32. Fusing it with the
   * addition then changes no bit, and doubles the speed. */
  bool has_exact_terms;
} tk_product;

/* In float64. Each product is rounded and then added, in the order of k, so every processor gives
 * the bits of the plain loop. Both functions are safe on a helper thread. */
void tk_product_add(const tk_context *cx, const tk_product *product);
/* In float32, with fused multiply-add where there is one. The bits depend on the processor, so this
 * may only decide what is worth computing exactly. */
void tk_product_estimate(const tk_context *cx, const tk_product *product);

static inline size_t tk_round_up(size_t count, size_t multiple) {
  return (count + multiple - 1) / multiple * multiple;
}

static inline void *tk_align_to_panel(void *memory) {
  return (char *)memory + -(uintptr_t)memory % TK_PANEL_BYTES;
}

/* Makes room for `size` bytes of a block in passing, and points *start at a cache line. */
tk_status tk_reserve_aligned(tk_context *cx, tk_array *memory, size_t size, void **start);
/* Copies `width` elements into row `k` of panels of this depth, with zeros to the panel's end. */
void tk_pack_row(const double *row, size_t width, size_t k, size_t depth, double *panels);

#endif

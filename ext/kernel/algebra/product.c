/* One loop, compiled for two precisions and for the vector registers that the processor has. It is
 * a macro because a tile stays in registers only if its type has exactly their width. */
#include "product.h"
#include "../base/vector.h"

#if defined(__x86_64__) && !defined(_WIN64)
#define PRODUCT_HAS_AVX2
#include <immintrin.h>
#elif defined(__aarch64__)
#include <arm_neon.h>
#endif

typedef float product_f32x4 __attribute__((vector_size(16), aligned(1), may_alias));
typedef double product_f64x2 __attribute__((vector_size(16), aligned(1), may_alias));

#define PRODUCT_UNROLL _Pragma("GCC unroll 6")
#define PRODUCT_EACH_SUM(vector)                                                                   \
  PRODUCT_UNROLL for (size_t i = 0; i < TK_TILE_ROWS; i++)                                         \
      PRODUCT_UNROLL for (size_t j = 0; j < TK_PANEL_BYTES / sizeof(vector); j++)

#define PRODUCT_DEFINE(name, real, vector, multiply_add)                                           \
  static void name(const tk_product *product) {                                                    \
    const size_t stride = product->stride, step = product->step, end = product->depth * step;      \
    const vector *right = product->panels;                                                         \
    for (size_t panel = 0; panel < product->panel_count; panel++) {                                \
      real *sums = (real *)product->sums + panel * (TK_PANEL_BYTES / sizeof(real));                \
      vector tile[TK_TILE_ROWS][TK_PANEL_BYTES / sizeof(vector)];                                  \
      PRODUCT_EACH_SUM(vector) {                                                                   \
        tile[i][j] = ((const vector *)(sums + i * stride))[j];                                     \
      }                                                                                            \
      for (size_t at = 0; at < end; at += step, right += TK_PANEL_BYTES / sizeof(vector)) {        \
        PRODUCT_EACH_SUM(vector) {                                                                 \
          tile[i][j] = multiply_add(tile[i][j], right[j], ((const real *)product->rows[i])[at]);   \
        }                                                                                          \
      }                                                                                            \
      PRODUCT_EACH_SUM(vector) {                                                                   \
        ((vector *)(sums + i * stride))[j] = tile[i][j];                                           \
      }                                                                                            \
    }                                                                                              \
  }

#define PRODUCT_ROUNDED(sum, vector, scalar) ((sum) + (scalar) * (vector))

PRODUCT_DEFINE(add_product_narrow, double, product_f64x2, PRODUCT_ROUNDED)
#ifdef __aarch64__
PRODUCT_DEFINE(estimate_product_narrow, float, product_f32x4, vfmaq_n_f32)
#else
PRODUCT_DEFINE(estimate_product_narrow, float, product_f32x4, PRODUCT_ROUNDED)
#endif

#ifdef PRODUCT_HAS_AVX2
#define PRODUCT_FUSED(sum, vector, scalar) _mm256_fmadd_ps(_mm256_set1_ps(scalar), vector, sum)

TK_VECTOR_TARGET PRODUCT_DEFINE(add_product_wide, double, tk_f64x4, PRODUCT_ROUNDED)
    __attribute__((target("avx2,fma")))
    PRODUCT_DEFINE(estimate_product_wide, float, tk_f32x8, PRODUCT_FUSED)
#else
#define add_product_wide add_product_narrow
#define estimate_product_wide estimate_product_narrow
#endif

        void tk_product_add(const tk_context *cx, const tk_product *product) {
  if (tk_use_vectors(cx))
    add_product_wide(product);
  else
    add_product_narrow(product);
}

void tk_product_estimate(const tk_context *cx, const tk_product *product) {
  if (tk_use_vectors(cx))
    estimate_product_wide(product);
  else
    estimate_product_narrow(product);
}

tk_status tk_reserve_aligned(tk_context *cx, tk_array *memory, size_t size, void **start) {
  size = tk_add_sizes(size, TK_PANEL_BYTES);
  if (size > memory->capacity) {
    tk_array_free(cx, memory);
    TK_TRY(tk_array_set_capacity(cx, memory, size));
  }
  *start = tk_align_to_panel(memory->data);
  return TK_OK;
}

void tk_pack_row(const double *row, size_t width, size_t k, size_t depth, double *panels) {
  double *to = panels + k * TK_PANEL_DOUBLES;
  size_t whole = width / TK_PANEL_DOUBLES * TK_PANEL_DOUBLES;
  for (size_t column = 0; column < whole; column += TK_PANEL_DOUBLES)
    memcpy(to + column * depth, row + column, TK_PANEL_BYTES);
  if (whole < width) {
    memset(to + whole * depth, 0, TK_PANEL_BYTES);
    memcpy(to + whole * depth, row + whole, (width - whole) * sizeof *row);
  }
}

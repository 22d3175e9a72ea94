/* One loop, compiled for two precisions and for the vector registers that the processor has. It is
 * a macro because a tile stays in registers only if its type has exactly their width. */
#include "product.h"
#include "../base/vector.h"

#if defined(__x86_64__) && !defined(_WIN64)
#define PRODUCT_HAS_AVX
#include <immintrin.h>
#elif defined(__aarch64__)
#include <arm_neon.h>
#endif

typedef float product_f32x4 __attribute__((vector_size(16), aligned(1), may_alias));
typedef double product_f64x2 __attribute__((vector_size(16), aligned(1), may_alias));

#define PRODUCT_UNROLL _Pragma("GCC unroll 6")
#define PRODUCT_EACH_SUM(columns)                                                                  \
  PRODUCT_UNROLL for (size_t i = 0; i < TK_TILE_ROWS; i++)                                         \
      PRODUCT_UNROLL for (size_t j = 0; j < (columns); j++)

/* Defines a function that takes `span` panels at a time, from `panel` on, and returns the first
 * that it left. */
#define PRODUCT_DEFINE(name, real, vector, span, multiply_add)                                     \
  static size_t name(const tk_product *product, size_t panel) {                                    \
    enum { PARTS = TK_PANEL_BYTES / sizeof(vector), COLUMNS = (span)*PARTS };                      \
    const size_t stride = product->stride, step = product->step, end = product->depth * step;      \
    const size_t panel_size = product->depth * PARTS;                                              \
    for (; panel + (span) <= product->panel_count; panel += (span)) {                              \
      const vector *right = (const vector *)product->panels + panel * panel_size;                  \
      real *sums = (real *)product->sums + panel * (TK_PANEL_BYTES / sizeof(real));                \
      vector tile[TK_TILE_ROWS][COLUMNS];                                                          \
      PRODUCT_EACH_SUM(COLUMNS) {                                                                  \
        tile[i][j] = ((const vector *)(sums + i * stride))[j];                                     \
      }                                                                                            \
      for (size_t at = 0; at < end; at += step, right += PARTS) {                                  \
        PRODUCT_EACH_SUM(COLUMNS) {                                                                \
          tile[i][j] = multiply_add(tile[i][j], right[j / PARTS * panel_size + j % PARTS],         \
                                    ((const real *)product->rows[i])[at]);                         \
        }                                                                                          \
      }                                                                                            \
      PRODUCT_EACH_SUM(COLUMNS) {                                                                  \
        ((vector *)(sums + i * stride))[j] = tile[i][j];                                           \
      }                                                                                            \
    }                                                                                              \
    return panel;                                                                                  \
  }

#define PRODUCT_ROUNDED(sum, vector, scalar) ((sum) + (scalar) * (vector))

PRODUCT_DEFINE(rounded_product_128, double, product_f64x2, 1, PRODUCT_ROUNDED)
#ifdef __aarch64__
PRODUCT_DEFINE(exact_product_128, double, product_f64x2, 1, vfmaq_n_f64)
PRODUCT_DEFINE(rough_product_128, float, product_f32x4, 1, vfmaq_n_f32)
#else
#define exact_product_128 rounded_product_128
PRODUCT_DEFINE(rough_product_128, float, product_f32x4, 1, PRODUCT_ROUNDED)
#endif

#ifdef PRODUCT_HAS_AVX
typedef float product_f32x16 __attribute__((vector_size(64), aligned(1), may_alias));
typedef double product_f64x8 __attribute__((vector_size(64), aligned(1), may_alias));

#define PRODUCT_FUSED_F32X8(sum, vector, x) _mm256_fmadd_ps(_mm256_set1_ps(x), vector, sum)
#define PRODUCT_FUSED_F64X4(sum, vector, x) _mm256_fmadd_pd(_mm256_set1_pd(x), vector, sum)
#define PRODUCT_FUSED_F32X16(sum, vector, x) _mm512_fmadd_ps(_mm512_set1_ps(x), vector, sum)
#define PRODUCT_FUSED_F64X8(sum, vector, x) _mm512_fmadd_pd(_mm512_set1_pd(x), vector, sum)
#define PRODUCT_AVX2 __attribute__((target("avx2,fma")))
#define PRODUCT_AVX512 __attribute__((target("avx512f")))

/* clang-format off */
PRODUCT_AVX2 PRODUCT_DEFINE(rounded_product_256, double, tk_f64x4, 1, PRODUCT_ROUNDED)
PRODUCT_AVX2 PRODUCT_DEFINE(exact_product_256, double, tk_f64x4, 1, PRODUCT_FUSED_F64X4)
PRODUCT_AVX2 PRODUCT_DEFINE(rough_product_256, float, tk_f32x8, 1, PRODUCT_FUSED_F32X8)
PRODUCT_AVX512 PRODUCT_DEFINE(rounded_product_512_by_2, double, product_f64x8, 2, PRODUCT_ROUNDED)
PRODUCT_AVX512 PRODUCT_DEFINE(rounded_product_512_by_4, double, product_f64x8, 4, PRODUCT_ROUNDED)
PRODUCT_AVX512 PRODUCT_DEFINE(exact_product_512_by_2, double, product_f64x8, 2, PRODUCT_FUSED_F64X8)
PRODUCT_AVX512 PRODUCT_DEFINE(exact_product_512_by_4, double, product_f64x8, 4, PRODUCT_FUSED_F64X8)
PRODUCT_AVX512 PRODUCT_DEFINE(rough_product_512_by_2, float, product_f32x16, 2, PRODUCT_FUSED_F32X16)
PRODUCT_AVX512 PRODUCT_DEFINE(rough_product_512_by_4, float, product_f32x16, 4, PRODUCT_FUSED_F32X16)

/* One panel alone has too few sums to keep the units of AVX-512 busy. */
#define PRODUCT_RUN(name, cx, product)                                                             \
  (!tk_use_vectors(cx)                           ? name##_128(product, 0)                          \
   : tk_processor_vectors() < TK_VECTORS_AVX512 ? name##_256(product, 0)                           \
   : name##_256(product, name##_512_by_2(product, name##_512_by_4(product, 0))))
/* clang-format on */
#else
#define PRODUCT_RUN(name, cx, product) ((void)(cx), name##_128(product, 0))
#endif

    void tk_product_add(const tk_context *cx, const tk_product *product) {
  if (product->has_exact_terms)
    PRODUCT_RUN(exact_product, cx, product);
  else
    PRODUCT_RUN(rounded_product, cx, product);
}

void tk_product_estimate(const tk_context *cx, const tk_product *product) {
  PRODUCT_RUN(rough_product, cx, product);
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

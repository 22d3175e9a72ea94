/* Vector code, written once and chosen at run time.
 *
 * A loop is a TK_INLINE function NAME_loop, in plain C or over the vector types below.
 * TK_VECTORIZE compiles it twice and defines NAME(cx, ...), which picks a copy. On x86-64 one copy
 * is for AVX2 and the other for any processor. On aarch64 every processor has NEON, so the compiler
 * uses it in both. Neither copy fuses a multiply with an add, so both give the same bits. */
#ifndef TK_VECTOR_H
#define TK_VECTOR_H

#include "basics.h"

/* Only on x86-64. */
typedef enum { TK_VECTORS_BASELINE = 1, TK_VECTORS_AVX2, TK_VECTORS_AVX512 } tk_vector_level;
tk_vector_level tk_processor_vectors(void);

#if defined(_WIN64) && defined(__x86_64__) && !defined(__clang__)
/* GCC cannot align the stack for AVX on Windows, so only the portable copy runs there. */
#define TK_VECTOR_TARGET
#define TK_PROCESSOR_HAS_VECTORS false
#elif defined(__x86_64__)
#define TK_VECTOR_TARGET __attribute__((target("avx2")))
#define TK_PROCESSOR_HAS_VECTORS (tk_processor_vectors() >= TK_VECTORS_AVX2)
#else
#define TK_VECTOR_TARGET
#define TK_PROCESSOR_HAS_VECTORS true
#endif

static inline bool tk_use_vectors(const tk_context *cx) {
  return !cx->portable && TK_PROCESSOR_HAS_VECTORS;
}

/* They load from any address. Keep them out of function signatures, where they change the ABI. */
typedef double tk_f64x4 __attribute__((vector_size(32), aligned(1), may_alias));
typedef float tk_f32x8 __attribute__((vector_size(32), aligned(1), may_alias));
typedef int64_t tk_i64x4 __attribute__((vector_size(32), aligned(1), may_alias));

#define TK_UNWRAP(...) __VA_ARGS__

/* TK_VECTORIZE(scale, (tk_f64 *x, size_t n), (x, n)). The loop returns nothing. */
#define TK_VECTORIZE(name, parameters, arguments)                                                  \
  TK_VECTOR_TARGET static void name##_vector parameters {                                          \
    name##_loop arguments;                                                                         \
  }                                                                                                \
  static void name(const tk_context *cx, TK_UNWRAP parameters) {                                   \
    if (tk_use_vectors(cx))                                                                        \
      name##_vector arguments;                                                                     \
    else                                                                                           \
      name##_loop arguments;                                                                       \
  }

#endif

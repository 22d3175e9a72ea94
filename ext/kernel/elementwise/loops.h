/* Macros that make a tk_loop from an expression over the elements a, b and c, or from one of
 * SLEEF's functions. */
#ifndef TK_LOOPS_H
#define TK_LOOPS_H

#include "../base/vector.h"
#include "../core/core.h"
#include "operation.h"

/* The macros name a type by its suffix: f32, f64, i32, i64, or i8 for a bool. */
typedef int8_t tk_i8;

TK_INLINE float tk_one_nan_f32(float value) {
  return isnan(value) ? NAN : value;
}

TK_INLINE double tk_one_nan_f64(double value) {
  return isnan(value) ? NAN : value;
}

TK_INLINE int32_t tk_checked_i32(int64_t value, unsigned *faults) {
  *faults |= (unsigned)(((uint64_t)value - (uint64_t)INT32_MIN) >> 32) ? TK_FAULT_OVERFLOW : 0;
  return (int32_t)value;
}

/* From an expression's value to an element. Like the expression, they may add to `faults`. */
#define TK_TO_f32(value) tk_one_nan_f32((float)(value))
#define TK_TO_f64(value) tk_one_nan_f64((double)(value))
#define TK_TO_i32(value) tk_checked_i32(value, &faults)
#define TK_TO_i64(value) (value)
#define TK_TO_i8(value) ((value) != 0)

/* Defines name_run, which gives the faults. `first` is the type of a, and `other` of b and c. */
#define TK_RUN_OF(name, first, other, result, expression)                                          \
  TK_INLINE unsigned name##_run(const tk_##first *restrict as, const tk_##other *restrict bs,      \
                                const tk_##other *restrict cs, tk_##result *restrict results,      \
                                size_t count) {                                                    \
    unsigned faults = 0;                                                                           \
    for (size_t i = 0; i < count; i++) {                                                           \
      tk_##first a = as[i];                                                                        \
      tk_##other b = bs[i], c = cs[i];                                                             \
      (void)a, (void)b, (void)c;                                                                   \
      results[i] = TK_TO_##result(expression);                                                     \
    }                                                                                              \
    return faults;                                                                                 \
  }

/* One copy for every processor, where a second would gain little. */
#define TK_PLAIN_LOOP(name, type, expression)                                                      \
  TK_RUN_OF(name, type, type, type, expression)                                                    \
  static void name(const tk_context *cx, tk_block *block) {                                        \
    (void)cx;                                                                                      \
    block->faults =                                                                                \
        name##_run(block->in[0], block->in[1], block->in[2], block->out, block->count);            \
  }

#define TK_LOOP(name, first, other, result, expression)                                            \
  TK_RUN_OF(name, first, other, result, expression)                                                \
  TK_INLINE void name##_loop(tk_block *block) {                                                    \
    block->faults =                                                                                \
        name##_run(block->in[0], block->in[1], block->in[2], block->out, block->count);            \
  }                                                                                                \
  TK_VECTORIZE(name, (tk_block * block), (block))

/* Only what computes much for each element gains from AVX-512, and only on a long block. */
#ifdef __x86_64__
#define TK_WIDE_TARGET __attribute__((target("avx512f")))
#define TK_GO_WIDE(count) ((count) >= TK_BLOCK && tk_processor_vectors() == TK_VECTORS_AVX512)
#else
#define TK_WIDE_TARGET
#define TK_GO_WIDE(count) false
#endif

#define TK_WIDE_LOOP(name, type, expression)                                                       \
  TK_LOOP(name##_narrow, type, type, type, expression)                                             \
  TK_WIDE_TARGET static void name##_wide(tk_block *block) {                                        \
    name##_narrow_loop(block);                                                                     \
  }                                                                                                \
  static void name(const tk_context *cx, tk_block *block) {                                        \
    if (tk_use_vectors(cx) && TK_GO_WIDE(block->count))                                            \
      name##_wide(block);                                                                          \
    else                                                                                           \
      name##_narrow(cx, block);                                                                    \
  }

#if defined(TK_HAVE_SLEEF) && (defined(__x86_64__) || defined(__aarch64__))

/* Defines name(in, out, count), which rounds `count` up to whole vectors and says whether every
 * result is finite. sleef.h declares a function only if the whole file is compiled for its
 * processor, so that is done here. */
#define TK_SLEEF_VECTORS(name, type, bytes, target, function)                                      \
  typedef tk_##type name##_lanes __attribute__((vector_size(bytes)));                              \
  target name##_lanes function(name##_lanes);                                                      \
  target static bool name(const tk_##type *in, tk_##type *out, size_t count) {                     \
    name##_lanes x, zeros = {0};                                                                   \
    size_t lanes = sizeof x / sizeof *in;                                                          \
    for (size_t i = 0; i < count; i += lanes) {                                                    \
      memcpy(&x, in + i, sizeof x);                                                                \
      x = function(x);                                                                             \
      memcpy(out + i, &x, sizeof x);                                                               \
      zeros += x * 0;                                                                              \
    }                                                                                              \
    bool finite = true;                                                                            \
    for (size_t lane = 0; lane < lanes; lane++)                                                    \
      finite &= zeros[lane] == 0;                                                                  \
    return finite;                                                                                 \
  }

/* The "finz" functions give the same bits on every instruction set, whatever is in the other lanes.
 * The plain sin, cos and tan do not: one large lane changes how all are reduced. */
#ifdef __x86_64__
#define TK_SLEEF_WIDTHS(name, type, function, accuracy, lanes16, lanes32, lanes64)                 \
  TK_SLEEF_VECTORS(name##_narrow, type, 32, TK_VECTOR_TARGET,                                      \
                   Sleef_finz_##function##lanes32##_##accuracy##avx2)                              \
  TK_SLEEF_VECTORS(name##_wide, type, 64, TK_WIDE_TARGET,                                          \
                   Sleef_finz_##function##lanes64##_##accuracy##avx512f)
#define TK_SLEEF_WIDEST(name, count) (TK_GO_WIDE(count) ? name##_wide : name##_narrow)
#else
#define TK_SLEEF_WIDTHS(name, type, function, accuracy, lanes16, lanes32, lanes64)                 \
  TK_SLEEF_VECTORS(name##_narrow, type, 16, TK_VECTOR_TARGET,                                      \
                   Sleef_finz_##function##lanes16##_##accuracy##advsimd)
#define TK_SLEEF_WIDEST(name, count) name##_narrow
#endif

/* The last elements are padded to whole vectors, so that they meet the same function. libm checks
 * each infinite result, because SLEEF's exp overflows a little early. */
#define TK_SLEEF_LOOP(name, type, expression, function, accuracy, ...)                             \
  TK_PLAIN_LOOP(name##_libm, type, expression)                                                     \
  TK_SLEEF_WIDTHS(name, type, function, accuracy, __VA_ARGS__)                                     \
  static void name(const tk_context *cx, tk_block *block) {                                        \
    if (!tk_use_vectors(cx)) {                                                                     \
      name##_libm(cx, block);                                                                      \
      return;                                                                                      \
    }                                                                                              \
    const tk_##type *in = block->in[0];                                                            \
    tk_##type *out = block->out, rest[64 / sizeof *in];                                            \
    size_t left = block->count % TK_COUNT_OF(rest), whole = block->count - left;                   \
    bool finite = TK_SLEEF_WIDEST(name, whole)(in, out, whole);                                    \
    for (size_t i = 0; i < TK_COUNT_OF(rest); i++)                                                 \
      rest[i] = i < left ? in[whole + i] : 1;                                                      \
    finite &= name##_narrow(rest, rest, left);                                                     \
    memcpy(out + whole, rest, left * sizeof *in);                                                  \
    for (size_t i = 0; !finite && i < block->count; i++) {                                         \
      tk_##type a = in[i];                                                                         \
      out[i] = TK_TO_##type(isinf(out[i]) ? (expression) : out[i]);                                \
    }                                                                                              \
  }

#else
#define TK_SLEEF_LOOP(name, type, expression, ...) TK_PLAIN_LOOP(name, type, expression)
#endif

#endif

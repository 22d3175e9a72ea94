/* Macros that make a tk_loop from an expression over the elements a, b and c, or from one of
 * SLEEF's functions. */
#ifndef TK_LOOPS_H
#define TK_LOOPS_H

#include "../core/vector.h"
#include "operation.h"

/* The types of a, of b and c, and of the result, by suffix: tk_f32, tk_i64, ... */
typedef uint8_t tk_u8;

/* The expression may add to `faults`. `finish` is applied to its value. */
#define TK_LOOP(name, first, other, result, finish, expression)                                    \
  TK_INLINE void name##_loop(tk_block *block) {                                                    \
    const tk_##first *as = block->in[0];                                                           \
    const tk_##other *bs = block->in[1], *cs = block->in[2];                                       \
    tk_##result *restrict results = block->out;                                                    \
    unsigned faults = 0;                                                                           \
    for (size_t i = 0, count = block->count; i < count; i++) {                                     \
      tk_##first a = as[i];                                                                        \
      tk_##other b = bs[i], c = cs[i];                                                             \
      (void)a, (void)b, (void)c;                                                                   \
      tk_##result value = (tk_##result)(expression);                                               \
      results[i] = finish(value);                                                                  \
    }                                                                                              \
    block->faults = faults;                                                                        \
  }                                                                                                \
  TK_VECTORIZE(name, (tk_block * block), (block))

#define TK_AS_IT_IS(value) (value)
#define TK_ONE_NAN(value) (isnan(value) ? NAN : (value))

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
  TK_SLEEF_VECTORS(name##_wide, type, 64, __attribute__((target("avx512f"))),                      \
                   Sleef_finz_##function##lanes64##_##accuracy##avx512f)
/* A few elements do not pay for waking the AVX-512 units. */
#define TK_SLEEF_WIDEST(name, count)                                                               \
  ((count) >= TK_BLOCK && __builtin_cpu_supports("avx512f") ? name##_wide : name##_narrow)
#else
#define TK_SLEEF_WIDTHS(name, type, function, accuracy, lanes16, lanes32, lanes64)                 \
  TK_SLEEF_VECTORS(name##_narrow, type, 16, TK_VECTOR_TARGET,                                      \
                   Sleef_finz_##function##lanes16##_##accuracy##advsimd)
#define TK_SLEEF_WIDEST(name, count) name##_narrow
#endif

/* The last elements are padded to whole vectors, so that they meet the same function. libm checks
 * each infinite result, because SLEEF's exp overflows a little early. */
#define TK_SLEEF_LOOP(name, type, expression, function, accuracy, ...)                             \
  TK_LOOP(name##_libm, type, type, type, TK_ONE_NAN, expression)                                   \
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
      out[i] = isinf(out[i]) ? (tk_##type)(expression) : TK_ONE_NAN(out[i]);                       \
    }                                                                                              \
  }

#else
#define TK_SLEEF_LOOP(name, type, expression, ...)                                                 \
  TK_LOOP(name, type, type, type, TK_ONE_NAN, expression)
#endif

#endif

/* What every file of the kernel uses: sizes that saturate, and characters. */
#ifndef TK_BASICS_H
#define TK_BASICS_H

#include <assert.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "tkernel.h"

#if __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__
#error "the stored formats are read in place, which takes a little-endian processor"
#endif

#if defined(__i386__) && !defined(__SSE2_MATH__)
#error "the x87 unit rounds twice, which breaks exact sums: compile with -msse2 -mfpmath=sse"
#endif

#define TK_COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define TK_INLINE static inline __attribute__((always_inline))

#ifdef __SIZEOF_INT128__
__extension__ typedef __int128 tk_int128;
#endif

static inline size_t tk_min_size(size_t a, size_t b) {
  return a < b ? a : b;
}

static inline size_t tk_max_size(size_t a, size_t b) {
  return a > b ? a : b;
}

/* Size arithmetic saturates, so that an overflow fails the next check of a limit. */
static inline size_t tk_add_sizes(size_t a, size_t b) {
  size_t sum;
  return __builtin_add_overflow(a, b, &sum) ? SIZE_MAX : sum;
}

static inline size_t tk_multiply_sizes(size_t a, size_t b) {
  size_t product;
  return __builtin_mul_overflow(a, b, &product) ? SIZE_MAX : product;
}

/* A size or a count from a shape or from stored bytes, which size_t may be too narrow for. */
#define tk_size_of_count(count) tk_saturate_size((uint64_t)(count))
static inline size_t tk_saturate_size(uint64_t count) {
  return count < SIZE_MAX ? (size_t)count : SIZE_MAX;
}

/* This is tk_tick for code that a task may run too, since a task has no context. */
static inline tk_status tk_tick_unless_task(tk_context *cx, size_t steps) {
  return cx ? tk_tick(cx, steps) : TK_OK;
}

static inline bool tk_is_space(char c) {
  return c == ' ' || (c >= '\t' && c <= '\r');
}

static inline int tk_lower_case(char c) {
  return c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c;
}

static inline bool tk_is_digit(char c) {
  return c >= '0' && c <= '9';
}

/* An INTEGER or a REAL as a double. */
static inline double tk_number_real(tk_value number) {
  return number.type == TK_INTEGER ? (double)number.integer : number.real;
}

static inline bool tk_is_nan_value(tk_value element) {
  return element.type == TK_REAL && isnan(element.real);
}

/* A double's ordinal is an integer that sorts as it does, so that one loop orders both kinds of
 * number. -0.0 comes just before 0.0. */
TK_INLINE int64_t tk_ordinal_of(double real) {
  int64_t bits;
  memcpy(&bits, &real, sizeof bits);
  return bits < 0 ? bits ^ INT64_MAX : bits;
}

TK_INLINE double tk_ordinal_real(int64_t ordinal) {
  int64_t bits = ordinal < 0 ? ordinal ^ INT64_MAX : ordinal;
  double real;
  memcpy(&real, &bits, sizeof real);
  return real;
}

#endif

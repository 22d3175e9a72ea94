/* The compensated sum. It is small, for when each of very many groups has one; exact.h has the
 * other way to sum, and says when to use it. Integers stay exact. Once a REAL arrives the sum keeps
 * what its roundings lost, and survives a passing overflow. Start it as {0}. */
#ifndef TK_TOTAL_H
#define TK_TOTAL_H

#include "number.h"
#include "wide.h"

typedef enum { TK_TOTAL_EXACT, TK_TOTAL_REAL, TK_TOTAL_SCALED } tk_total_mode;

typedef struct tk_total {
  union {
    struct {
      uint64_t low;
      int64_t high;
    };
    struct {
      double sum, error;
    };
  };
  uint64_t mode : 2;
  uint64_t count : 62;
} tk_total;

#define TK_TOTAL_COUNT_MASK (UINT64_MAX >> 2)

/* Knuth's two-sum: gives a + b, and adds what the rounding lost to *error. */
TK_INLINE double tk_two_sum(double a, double b, double *error) {
  double sum = a + b;
  double b_part = sum - a;
  *error += (a - (sum - b_part)) + (b - b_part);
  return sum;
}

void tk_total_add_slowly(tk_total *total, tk_value number);

/* `number` is an INTEGER or a REAL. */
TK_INLINE void tk_total_add(tk_total *total, tk_value number) {
  total->count++;
  if (number.type == TK_INTEGER && total->mode == TK_TOTAL_EXACT) {
    bool carry = __builtin_add_overflow(total->low, (uint64_t)number.integer, &total->low);
    total->high += (int64_t)carry - (number.integer < 0);
  } else if (number.type == TK_REAL && ((total->mode == TK_TOTAL_REAL) | (total->count == 1)) &&
             isfinite(total->sum + number.real)) {
    total->mode = TK_TOTAL_REAL; /* the zero bits of a new total are 0.0 too */
    total->sum = tk_two_sum(total->sum, number.real, &total->error);
  } else {
    tk_total_add_slowly(total, number);
  }
}

/* Adds one tk_total to another, or one int64_t count: the merges of a key table's payloads. */
void tk_merge_totals(void *total, const void *other);
void tk_merge_counts(void *count, const void *other);
/* An INTEGER if every number was one, and then an error if it overflows; else a REAL. */
tk_status tk_total_value(tk_context *cx, const tk_total *total, tk_value *sum);
/* The sum divided by `divisor`. */
double tk_total_quotient(const tk_total *total, double divisor);

#endif

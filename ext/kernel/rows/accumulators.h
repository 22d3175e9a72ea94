/* What a group of the row reducer keeps of its numbers. An accumulator is a key table's payload, so
 * it starts as zeros, and it is never all zeros once it has a number. */
#ifndef TK_ACCUMULATORS_H
#define TK_ACCUMULATORS_H

#include "../base/total.h"
#include "../keys/keys.h"

/* The parts of an accumulator. A count alone needs none, and beside others is the total's. */
enum { TK_KEEPS_TOTAL = 1, TK_KEEPS_LEAST = 2, TK_KEEPS_GREATEST = 4 };

/* Gives the parts that these operations need. */
unsigned tk_parts_for_ops(const tk_statistic *ops, int count);

/* The least or greatest number of a group. */
typedef struct tk_extreme {
  tk_datum number;
  tk_type type; /* It is TK_NULL before the first number. */
  bool saw_real;
} tk_extreme;

/* Gives NULL before the first number, and a REAL if any number was one. */
tk_value tk_extreme_value(const tk_extreme *extreme);
/* `direction` is -1 for the least and 1 for the greatest. */
void tk_extreme_add(tk_extreme *extreme, tk_value number, int direction);
void tk_extreme_merge(tk_extreme *extreme, const tk_extreme *later, int direction);

/* It is the accumulator of two parts or more. Those that are not kept stay zeros. */
typedef struct tk_all_parts {
  tk_total total;
  tk_extreme least, greatest;
} tk_all_parts;

static inline bool tk_has_several_parts(unsigned parts) {
  return parts & (parts - 1);
}

/* Gives an empty key table whose payloads are accumulators with these parts. */
tk_keys tk_accumulator_table(unsigned parts);
/* Adds `count` numbers from `start`, each to its accumulator. A count alone reads no `values`. */
void tk_accumulate(unsigned parts, const tk_column *values, size_t start, size_t count,
                   void *const *accumulators);

/* It is inline, since a call for each group shows in the time of many small groups. */
TK_INLINE tk_status tk_accumulator_value(tk_context *cx, unsigned parts, const void *accumulator,
                                         tk_statistic op, tk_value *value) {
  const tk_total *total = accumulator; /* It leads tk_all_parts too. */
  const tk_all_parts *all = accumulator;
  if (op == TK_STATISTIC_SUM) {
    TK_TRY(tk_total_value(cx, total, value));
  } else if (op == TK_STATISTIC_MEAN) {
    *value = tk_real(tk_total_quotient(total, (double)total->count));
  } else if (op == TK_STATISTIC_SIZE) {
    assert(parts == 0 || parts & TK_KEEPS_TOTAL);
    *value = tk_integer(parts ? (int64_t)total->count : *(const int64_t *)accumulator);
  } else if (tk_has_several_parts(parts)) {
    *value = tk_extreme_value(op == TK_STATISTIC_MIN ? &all->least : &all->greatest);
  } else {
    *value = tk_extreme_value(accumulator);
  }
  if (tk_is_nan_value(*value))
    *value = tk_null();
  return TK_OK;
}

#endif

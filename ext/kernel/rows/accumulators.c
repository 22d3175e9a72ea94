/* Folds numbers into accumulators. One with a single part holds only that, and one with none holds
 * a count, since the time of a reduction follows the bytes of its groups. */
#include "accumulators.h"

enum { FOLD_LOOKAHEAD = 20 };

unsigned tk_parts_for_ops(const tk_statistic *ops, int count) {
  unsigned parts = 0;
  if (count == 1 && ops[0] == TK_STATISTIC_SIZE)
    return 0;
  for (int i = 0; i < count; i++)
    parts |= ops[i] == TK_STATISTIC_MIN   ? TK_KEEPS_LEAST
             : ops[i] == TK_STATISTIC_MAX ? TK_KEEPS_GREATEST
                                          : TK_KEEPS_TOTAL;
  return parts;
}

TK_INLINE tk_value extreme_number(const tk_extreme *extreme) {
  tk_value number = tk_integer(extreme->number.integer); /* These are the bits of a REAL too. */
  number.type = extreme->type;
  return number;
}

tk_value tk_extreme_value(const tk_extreme *extreme) {
  tk_value number = extreme_number(extreme);
  return extreme->saw_real ? tk_real(tk_number_real(number)) : number;
}

TK_INLINE void add_to_extreme(tk_extreme *extreme, tk_value number, int direction) {
  extreme->saw_real |= number.type == TK_REAL;
  if (extreme->type != TK_NULL && tk_value_compare(number, extreme_number(extreme)) != direction)
    return;
  extreme->type = number.type;
  extreme->number.integer = number.integer;
}

void tk_extreme_add(tk_extreme *extreme, tk_value number, int direction) {
  add_to_extreme(extreme, number, direction);
}

void tk_extreme_merge(tk_extreme *extreme, const tk_extreme *later, int direction) {
  if (later->type != TK_NULL)
    add_to_extreme(extreme, extreme_number(later), direction);
  extreme->saw_real |= later->saw_real;
}

static void merge_minima(void *payload, const void *later) {
  tk_extreme_merge(payload, later, -1);
}

static void merge_maxima(void *payload, const void *later) {
  tk_extreme_merge(payload, later, 1);
}

static void merge_all_parts(void *payload, const void *later) {
  tk_all_parts *parts = payload;
  const tk_all_parts *other = later;
  tk_merge_totals(&parts->total, &other->total);
  tk_extreme_merge(&parts->least, &other->least, -1);
  tk_extreme_merge(&parts->greatest, &other->greatest, 1);
}

tk_keys tk_accumulator_table(unsigned parts) {
  if (parts == 0)
    return (tk_keys){.payload_size = sizeof(int64_t), .merge = tk_merge_counts};
  if (parts == TK_KEEPS_TOTAL)
    return (tk_keys){.payload_size = sizeof(tk_total), .merge = tk_merge_totals};
  if (tk_has_several_parts(parts))
    return (tk_keys){.payload_size = sizeof(tk_all_parts), .merge = merge_all_parts};
  return (tk_keys){.payload_size = sizeof(tk_extreme),
                   .merge = parts == TK_KEEPS_LEAST ? merge_minima : merge_maxima};
}

/* Gives accumulator `i`. A later one is fetched meanwhile, at both ends since it may span two cache
 * lines. */
TK_INLINE void *next_accumulator(void *const *accumulators, size_t i, size_t count, size_t size) {
  if (i + FOLD_LOOKAHEAD < count) {
    __builtin_prefetch(accumulators[i + FOLD_LOOKAHEAD]);
    __builtin_prefetch((const char *)accumulators[i + FOLD_LOOKAHEAD] + size - 1);
  }
  return accumulators[i];
}

static void accumulate_several_parts(unsigned parts, const tk_column *values, size_t start,
                                     size_t count, void *const *accumulators) {
  for (size_t i = 0; i < count; i++) {
    tk_all_parts *group = next_accumulator(accumulators, i, count, sizeof *group);
    tk_value number = tk_column_value(values, start + i);
    if (parts & TK_KEEPS_TOTAL)
      tk_total_add(&group->total, number);
    if (parts & TK_KEEPS_LEAST)
      add_to_extreme(&group->least, number, -1);
    if (parts & TK_KEEPS_GREATEST)
      add_to_extreme(&group->greatest, number, 1);
  }
}

void tk_accumulate(unsigned parts, const tk_column *values, size_t start, size_t count,
                   void *const *accumulators) {
  if (parts == 0) {
    for (size_t i = 0; i < count; i++)
      ++*(int64_t *)next_accumulator(accumulators, i, count, sizeof(int64_t));
  } else if (tk_has_several_parts(parts)) {
    accumulate_several_parts(parts, values, start, count, accumulators);
  } else if (parts != TK_KEEPS_TOTAL) {
    for (size_t i = 0; i < count; i++)
      add_to_extreme(next_accumulator(accumulators, i, count, sizeof(tk_extreme)),
                     tk_column_value(values, start + i), parts == TK_KEEPS_LEAST ? -1 : 1);
  } else if (values->type == TK_REAL) {
    const tk_datum *data = values->data + start;
    for (size_t i = 0; i < count; i++)
      tk_total_add(next_accumulator(accumulators, i, count, sizeof(tk_total)),
                   tk_real(data[i].real));
  } else {
    for (size_t i = 0; i < count; i++)
      tk_total_add(next_accumulator(accumulators, i, count, sizeof(tk_total)),
                   tk_column_value(values, start + i));
  }
}

/* The rare paths of a running sum: integers beside reals, infinities, and overflow. */
#include "total.h"

/* A sum that overflowed goes on at this scale, at which 2^62 of the largest doubles fit. */
#define TOTAL_SCALE 0x1p-64

static tk_wide exact_total(const tk_total *total) {
  return (tk_wide){total->low, total->high};
}

static void set_exact_total(tk_total *total, tk_wide sum) {
  total->low = sum.low;
  total->high = sum.high;
}

static void raise_total_mode(tk_total *total, tk_total_mode mode) {
  assert(mode != TK_TOTAL_EXACT);
  if (total->mode == TK_TOTAL_EXACT) {
    total->sum = tk_wide_split(exact_total(total), &total->error);
    total->mode = TK_TOTAL_REAL;
  }
  if (total->mode == TK_TOTAL_REAL && mode == TK_TOTAL_SCALED) {
    total->sum *= TOTAL_SCALE;
    total->error *= TOTAL_SCALE;
    total->mode = TK_TOTAL_SCALED;
  }
}

static void add_totals(tk_total *total, tk_total other) {
  if (total->mode == TK_TOTAL_EXACT && other.mode == TK_TOTAL_EXACT) {
    set_exact_total(total, tk_wide_add(exact_total(total), exact_total(&other)));
    return;
  }
  raise_total_mode(total, TK_TOTAL_REAL);
  raise_total_mode(&other, TK_TOTAL_REAL);
  if (total->mode != other.mode || !isfinite(total->sum + other.sum)) {
    raise_total_mode(total, TK_TOTAL_SCALED);
    raise_total_mode(&other, TK_TOTAL_SCALED);
  }
  total->error += other.error;
  total->sum = tk_two_sum(total->sum, other.sum, &total->error);
}

void tk_total_add_slowly(tk_total *total, tk_value number) {
  tk_total other = {0};
  if (number.type == TK_INTEGER) {
    set_exact_total(&other, tk_wide_of(number.integer));
  } else {
    other.mode = TK_TOTAL_REAL;
    other.sum = number.real;
  }
  add_totals(total, other);
}

void tk_merge_totals(void *total, const void *other) {
  tk_total *sum = total;
  const tk_total *part = other;
  add_totals(sum, *part);
  sum->count = (sum->count + (uint64_t)part->count) & TK_TOTAL_COUNT_MASK;
}

void tk_merge_counts(void *count, const void *other) {
  *(int64_t *)count += *(const int64_t *)other;
}

double tk_total_quotient(const tk_total *total, double divisor) {
  if (total->mode == TK_TOTAL_EXACT)
    return tk_wide_real(exact_total(total)) / divisor;
  /* Beside an infinity the error is NaN, and means nothing. */
  double quotient = (isfinite(total->error) ? total->sum + total->error : total->sum) / divisor;
  return total->mode == TK_TOTAL_SCALED ? quotient / TOTAL_SCALE : quotient;
}

tk_status tk_total_value(tk_context *cx, const tk_total *total, tk_value *sum) {
  if (total->mode != TK_TOTAL_EXACT) {
    *sum = tk_real(tk_total_quotient(total, 1));
    return TK_OK;
  }
  *sum = tk_integer(0);
  return tk_wide_sum_result(cx, exact_total(total), &sum->integer);
}

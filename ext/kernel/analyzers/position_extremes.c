/* The minimum or maximum of each position. Integers, and reals by their ordinals, are mapped to
 * unsigned keys of which the greatest is wanted, so one loop serves both statistics and all dtypes.
 * The key 0 loses to any other, and stands for a NaN or for no value yet. */
#include "position_moments.h"

#include "../base/vector.h"

/* An integer or an ordinal becomes its key, and back, by an exclusive or with this. */
static uint64_t extreme_key_mask(const tk_position_moments *moments) {
  return (uint64_t)(moments->statistic == TK_STATISTIC_MIN ? INT64_MAX : INT64_MIN);
}

static uint64_t real_extreme_key(const tk_position_moments *moments, tk_value number) {
  return (uint64_t)tk_ordinal_of(tk_number_real(number)) ^ extreme_key_mask(moments);
}

tk_value tk_position_extreme(const tk_position_moments *moments, size_t position) {
  uint64_t key = ((const uint64_t *)moments->best.data)[position];
  int64_t best = (int64_t)(key ^ extreme_key_mask(moments));
  return moments->best_is_real ? tk_real(tk_ordinal_real(best)) : tk_integer(best);
}

/* Makes room for the span, and turns the integers so far into reals when the first real comes. */
static tk_status prepare_extremes(tk_context *cx, tk_position_moments *moments, const tk_span *span,
                                  bool real) {
  if (real && !moments->best_is_real) {
    tk_position_scratch scratch = {0};
    uint64_t *keys = moments->best.data;
    for (size_t i = 0; i < moments->best.size / sizeof *keys; i++) {
      if (tk_position_weight(moments, i, &scratch) > 0)
        keys[i] = real_extreme_key(moments, tk_position_extreme(moments, i));
      TK_TRY(tk_tick(cx, 8));
    }
    moments->best_is_real = true;
  }
  return tk_array_resize(cx, &moments->best, span->positions, sizeof(uint64_t));
}

TK_INLINE uint64_t extreme_key(int64_t bits, bool real, uint64_t mask) {
  int64_t mirror = real ? INT64_MAX : 0; /* makes a negative real's bits its ordinal */
  uint64_t present = 0 - (uint64_t)((bits & mirror) <= 0x7ff0000000000000);
  return ((uint64_t)(bits ^ (mirror & bits >> 63)) ^ mask) & present;
}

TK_INLINE void keep_best_loop(uint64_t *restrict best, const int64_t *restrict bits, size_t count,
                              bool real, uint64_t mask) {
  for (size_t i = 0; i < count; i++) {
    uint64_t key = extreme_key(bits[i], real, mask);
    best[i] = key > best[i] ? key : best[i];
  }
}
TK_VECTORIZE(keep_best,
             (uint64_t * best, const int64_t *bits, size_t count, bool real, uint64_t mask),
             (best, bits, count, real, mask))

tk_status tk_position_extremes_add(tk_context *cx, tk_position_moments *moments,
                                   const tk_span *span, const tk_tensor *row, size_t start) {
  TK_TRY(prepare_extremes(cx, moments, span, tk_dtype_is_float(row->dtype)));
  bool real = moments->best_is_real;
  uint64_t *best = moments->best.data, mask = extreme_key_mask(moments);
  tk_segment segment;
  TK_TRY(tk_convert(cx, row, start, span->count, real ? TK_FLOAT64 : TK_INT64, &segment));
  if (!span->list)
    keep_best(cx, best + span->start, segment.integers, span->count, real, mask);
  for (size_t i = 0; span->list && i < span->count; i++)
    keep_best_loop(best + span->list[i], segment.integers + i, 1, real, mask);
  return TK_OK;
}

tk_status tk_position_extremes_merge(tk_context *cx, tk_position_moments *moments,
                                     const tk_span *to, const tk_position_moments *other,
                                     const tk_span *from) {
  TK_TRY(prepare_extremes(cx, moments, to, other->best_is_real));
  tk_position_scratch scratch = {0};
  for (size_t i = 0; i < to->count; i++) {
    size_t position = tk_span_position(from, i);
    if (tk_position_weight(other, position, &scratch) == 0)
      continue;
    uint64_t key = moments->best_is_real
                       ? real_extreme_key(moments, tk_position_extreme(other, position))
                       : ((const uint64_t *)other->best.data)[position];
    uint64_t *best = (uint64_t *)moments->best.data + tk_span_position(to, i);
    *best = key > *best ? key : *best;
  }
  return TK_OK;
}

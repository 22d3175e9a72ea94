/* number: x unchanged. */
#include <float.h>

#include "../positional.h"

static int64_t float32_ordinal(float x) {
  int32_t bits;
  memcpy(&bits, &x, sizeof bits);
  return bits < 0 ? -(int64_t)(bits & INT32_MAX) : bits;
}

/* Only the ends of the numbers and their count are known, which is the same however they were
 * divided into parts. Ends that are float32s show that the numbers came so, and REALs that agree to
 * twelve digits differ only by rounding. */
static tk_status check_float32_keeps_apart(tk_context *cx, const tk_summary *summary,
                                           bool are_whole) {
  enum { MANY_FLOATS = 1000, MOST_NUMBERS_PER_FLOAT = 10 };
  double least = tk_ordinal_real(summary->ordinals.least),
         greatest = tk_ordinal_real(summary->ordinals.greatest);
  double range = greatest - least, magnitude = fmax(fabs(least), fabs(greatest));
  if (summary->count < 2 || range == 0 || magnitude > FLT_MAX ||
      (!are_whole && range < 1e-12 * magnitude))
    return TK_OK;
  float low = (float)least, high = (float)greatest;
  if (low == least && high == greatest)
    return TK_OK;
  int64_t floats = float32_ordinal(high) - float32_ordinal(low) + 1;
  double numbers = are_whole ? fmin((double)summary->count, range + 1) : (double)summary->count;
  if (floats >= MANY_FLOATS || (floats > 1 && numbers < MOST_NUMBERS_PER_FLOAT * (double)floats))
    return TK_OK;
  return TK_FAIL(cx,
                 "features are float32, which has only %d value%s for the numbers from %s to %s; "
                 "use zscore, which tells them apart",
                 (int)floats, floats == 1 ? "" : "s", tk_format_real(least, false).text,
                 tk_format_real(greatest, false).text);
}

static tk_status finish_number(tk_context *cx, tk_learner *learner) {
  const tk_statistics *statistics = &((const tk_numeric_learner *)learner->state)->statistics;
  TK_TRY(tk_numeric_finish(cx, learner, true));
  for (size_t i = 0; !learner->fitting->rules->merges_numbers && i < statistics->width; i++)
    TK_TRY(check_float32_keeps_apart(cx, tk_summary_at(statistics, i), !statistics->has_reals));
  return TK_OK;
}

static tk_status encode_number(tk_context *cx, tk_encoder *encoder, const tk_fit_column *column,
                               const tk_value *value) {
  return tk_positional_encode(cx, encoder, column, value, TK_UNSCALED);
}

const tk_kind tk_kind_number = {
    .name = "number",
    .code = 0,
    .is_in_version_1 = true,
    .entry_size = sizeof(uint64_t),
    .start = tk_numeric_start,
    .finish = finish_number,
    .encode = encode_number,
    .describe = tk_positional_describe,
    TK_POSITIONAL_METHODS,
};

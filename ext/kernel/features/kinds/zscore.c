/* zscore: (x - mean) / deviation. */
#include "../positional.h"

static tk_status start_zscore(tk_context *cx, tk_learner *learner) {
  ((tk_numeric_learner *)learner->state)->statistics.keeps_moments = true;
  return tk_positional_start_scaled(cx, learner);
}

static tk_status finish_zscore(tk_context *cx, tk_learner *learner) {
  TK_TRY(tk_numeric_finish(cx, learner, true));
  return tk_numeric_standardize(cx, learner);
}

static tk_status encode_zscore(tk_context *cx, tk_encoder *encoder, const tk_fit_column *column,
                               const tk_value *value) {
  return tk_positional_encode(cx, encoder, column, value, TK_SCALE_BY_EXTENT);
}

static tk_status describe_zscore(tk_context *cx, const tk_fit_column *column, tk_buffer *out) {
  TK_TRY(tk_positional_describe(cx, column, out));
  return tk_numeric_describe_scale(cx, column, out, "mean", "deviation");
}

const tk_kind tk_kind_zscore = {
    .name = "zscore",
    .code = 1,
    .is_in_version_1 = true,
    .entry_size = sizeof(tk_scale_entry),
    .start = start_zscore,
    .finish = finish_zscore,
    .encode = encode_zscore,
    .describe = describe_zscore,
    TK_POSITIONAL_METHODS,
};

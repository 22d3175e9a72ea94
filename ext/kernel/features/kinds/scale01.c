/* scale01: (x - min) / (max - min). */
#include "../positional.h"

static tk_status finish_scale01(tk_context *cx, tk_learner *learner) {
  const tk_numeric_learner *numeric = learner->state;
  TK_TRY(tk_numeric_finish(cx, learner, true));
  tk_scale_entry *entries = (tk_scale_entry *)learner->entries.bytes;
  for (size_t i = 0; i < learner->record.entries; i++) {
    tk_bounds ordinals = tk_summary_at(&numeric->statistics, i)->ordinals;
    entries[i].origin = tk_ordinal_real(ordinals.least);
    entries[i].extent = tk_ordinal_real(
        tk_numeric_differ_by_rounding(numeric, ordinals) ? ordinals.least : ordinals.greatest);
  }
  return TK_OK;
}

static tk_status encode_scale01(tk_context *cx, tk_encoder *encoder, const tk_fit_column *column,
                                const tk_value *value) {
  return tk_positional_encode(cx, encoder, column, value, TK_SCALE_TO_RANGE);
}

static tk_status describe_scale01(tk_context *cx, const tk_fit_column *column, tk_buffer *out) {
  TK_TRY(tk_positional_describe(cx, column, out));
  return tk_numeric_describe_scale(cx, column, out, "min", "max");
}

const tk_kind tk_kind_scale01 = {
    .name = "scale01",
    .code = 2,
    .is_in_version_1 = true,
    .entry_size = sizeof(tk_scale_entry),
    .start = tk_positional_start_scaled,
    .finish = finish_scale01,
    .encode = encode_scale01,
    .describe = describe_scale01,
    TK_POSITIONAL_METHODS,
};

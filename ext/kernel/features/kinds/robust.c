/* robust: (x - median) / (third quartile - first), which outliers do not move. */
#include "../positional.h"

static tk_status start_robust(tk_context *cx, tk_learner *learner) {
  ((tk_numeric_learner *)learner->state)->statistics.keeps_values = true;
  return tk_positional_start_scaled(cx, learner);
}

static tk_status finish_robust(tk_context *cx, tk_learner *learner) {
  tk_numeric_learner *numeric = learner->state;
  TK_TRY(tk_numeric_finish(cx, learner, true));
  TK_TRY(tk_statistics_quartiles(cx, &numeric->statistics, &numeric->quartiles));
  const tk_quartiles *quartiles = numeric->quartiles.data;
  tk_scale_entry *entries = (tk_scale_entry *)learner->entries.bytes;
  for (size_t i = 0; i < learner->record.entries; i++) {
    tk_bounds middle = {tk_ordinal_of(quartiles[i].first), tk_ordinal_of(quartiles[i].third)};
    entries[i].origin = quartiles[i].median;
    entries[i].extent = tk_numeric_differ_by_rounding(numeric, middle)
                            ? 0
                            : quartiles[i].third - quartiles[i].first;
    if (!isfinite(entries[i].extent))
      return TK_FAIL(cx, "overflow: the quartiles are too far apart");
  }
  return TK_OK;
}

static tk_status encode_robust(tk_context *cx, tk_encoder *encoder, const tk_fit_column *column,
                               const tk_value *value) {
  return tk_positional_encode(cx, encoder, column, value, TK_SCALE_BY_EXTENT);
}

static tk_status describe_robust(tk_context *cx, const tk_fit_column *column, tk_buffer *out) {
  TK_TRY(tk_positional_describe(cx, column, out));
  return tk_numeric_describe_scale(cx, column, out, "median", "range");
}

const tk_kind tk_kind_robust = {
    .name = "robust",
    .code = 8,
    .entry_size = sizeof(tk_scale_entry),
    .start = start_robust,
    .finish = finish_robust,
    .encode = encode_robust,
    .describe = describe_robust,
    TK_POSITIONAL_METHODS,
};

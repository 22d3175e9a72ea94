/* number: x unchanged. */
#include "../positional.h"

static tk_status finish_number(tk_context *cx, tk_learner *learner) {
  return tk_numeric_finish(cx, learner, true);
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

/* hash: at each position, how many categories hash to it. It has no vocabulary to learn. */
#include "../words.h"

static tk_status start_hash(tk_context *cx, tk_learner *learner) {
  learner->record.buckets = (uint32_t)tk_options_integer(learner->options, "n");
  return tk_categories_start(cx, learner);
}

static tk_status encode_hash(tk_context *cx, tk_encoder *encoder, const tk_fit_column *column,
                             const tk_value *value) {
  return tk_encode_categories(cx, encoder, column, value, true);
}

const tk_kind tk_kind_hash = {
    .name = "hash",
    .code = 6,
    .options =
        TK_KIND_OPTIONS(TK_INTEGER_OPTION("n", 1, TK_MAX_FIT_WIDTH, 1024), TK_CATEGORY_OPTIONS),
    .sparse = true,
    .start = start_hash,
    .encode = encode_hash,
    .name_position = tk_words_name_position,
    .describe = tk_categories_describe,
    TK_CATEGORY_METHODS,
};

/* onehot: 1 at the id of each category. */
#include "../words.h"

static tk_status encode_onehot(tk_context *cx, tk_encoder *encoder, const tk_fit_column *column,
                               const tk_value *value) {
  return tk_encode_categories(cx, encoder, column, value, false);
}

const tk_kind tk_kind_onehot = {
    .name = "onehot",
    .code = 5,
    .options = TK_KIND_OPTIONS(TK_VOCAB_OPTIONS, TK_OOV_BUCKETS_OPTION, TK_CATEGORY_OPTIONS),
    .sparse = true,
    .has_words = true,
    .start = tk_words_start_categories,
    .encode = encode_onehot,
    .name_position = tk_words_name_position,
    .describe = tk_words_describe_categories,
    TK_CATEGORY_METHODS,
};

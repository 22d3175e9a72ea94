/* vocab: the id of one category. */
#include "../words.h"

static tk_status encode_vocab_id(tk_context *cx, void *user, tk_text category) {
  const tk_word_encoder *words = user;
  int64_t id;
  TK_TRY(tk_category_id(cx, words, category, &id));
  return tk_encoder_add(cx, words->encoder, 0, (double)id);
}

static tk_status encode_vocab(tk_context *cx, tk_encoder *encoder, const tk_fit_column *column,
                              const tk_value *value) {
  tk_category_reader reader;
  tk_start_encoder_categories(&reader, encoder, column);
  TK_TRY(tk_each_category(cx, &reader, value, encode_vocab_id,
                          &(tk_word_encoder){encoder, column, &reader}));
  return reader.present ? TK_OK : tk_encoder_add(cx, encoder, 0, NAN);
}

const tk_kind tk_kind_vocab = {
    .name = "vocab",
    .code = 4,
    .options = TK_KIND_OPTIONS(TK_VOCAB_OPTIONS, TK_OOV_BUCKETS_OPTION, TK_CATEGORY_OPTIONS),
    .gives_integers = true,
    .has_words = true,
    .start = tk_words_start_categories,
    .encode = encode_vocab,
    .describe = tk_words_describe_categories,
    TK_CATEGORY_METHODS,
};

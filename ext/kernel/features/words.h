/* What the kinds with a vocabulary or hash buckets share. */
#ifndef TK_WORDS_H
#define TK_WORDS_H

#include "../keys/tally.h"
#include "../rows/rows.h"
#include "kind.h"

/* The parameters of a column of categories start with these. */
typedef struct TK_STORED tk_category_parameters {
  uint8_t fold, reserved[3];
} tk_category_parameters;

/* A word's entry. Only tfidf stores more than the count. */
typedef struct TK_STORED tk_word_entry {
  uint64_t count, documents;
  double idf;
} tk_word_entry;

/* The state of each of these kinds starts with this. */
typedef struct tk_word_learner {
  tk_vocab *vocab;
  int64_t top_k, frequency_threshold;
  /* Optional, and set before tk_words_start: may a new word in so many documents stay? */
  bool (*keeps)(const tk_learner *learner, int64_t documents);
  int64_t merged;     /* the sum of the counts in the parts so far */
  tk_tally spellings; /* Under nocase, a fit counts these in place of the vocabulary. */
  tk_category_room room;
  tk_array old_index;
} tk_word_learner;

#define TK_CATEGORY_OPTIONS TK_FLAG_OPTION("fold", false), TK_NOCASE_OPTION
#define TK_OOV_BUCKETS_OPTION TK_INTEGER_OPTION("oov_buckets", 0, TK_MAX_FIT_WIDTH, 0)

/* Learning. */

/* Reads the option fold, and starts the parameters with it. */
tk_status tk_categories_start(tk_context *cx, tk_learner *learner);
/* Reads top_k and frequency_threshold, and makes the vocabulary. */
tk_status tk_words_start(tk_context *cx, tk_learner *learner);
/* Both, and oov_buckets. */
tk_status tk_words_start_categories(tk_context *cx, tk_learner *learner);
/* Counts the categories in the vocabulary, if there is one. */
tk_status tk_words_learn_categories(tk_context *cx, tk_learner *learner, tk_learning_rows *rows);
/* Gives the next id to a word, with the first entry_size bytes of `entry`. Under nocase the word is
 * the category's name. */
tk_status tk_words_append(tk_context *cx, tk_learner *learner, tk_text word, tk_word_entry entry);
/* Puts a word that an older version counted in its canonical form. */
tk_status tk_update_word(tk_context *cx, tk_learner *learner, tk_text *word);
/* Starts the words with those of the fit that is fitted again. It is in refit.c. */
tk_status tk_words_keep_old(tk_context *cx, tk_learner *learner);
/* Stores the words, and sets the width to the ids and buckets, or to 1 if the kind is dense. */
tk_status tk_words_finish(tk_context *cx, tk_learner *learner);
void tk_words_release(tk_context *cx, void *state);
tk_status tk_words_write_part(tk_context *cx, tk_learner *learner, tk_buffer *out);
tk_status tk_words_read_part(tk_context *cx, tk_learner *learner, tk_text *rest, int64_t rows);

/* Using. */

static inline bool tk_column_folds(const tk_fit_column *column) {
  return ((const tk_category_parameters *)column->parameters.bytes)->fold;
}

/* In place, since this runs for each value, and a struct that was just written is slow to copy. */
static inline void tk_start_category_reader(tk_category_reader *reader, const tk_fit_column *column,
                                            const tk_tokenizers *tokenizers,
                                            tk_category_room *room) {
  *reader = (tk_category_reader){.tokenizers = tokenizers,
                                 .markers = column->markers,
                                 .rules = column->rules,
                                 .folds = tk_column_folds(column),
                                 .case_rule = column->case_rule,
                                 .single_kind = column->kind->sparse ? NULL : column->kind->name,
                                 .room = room};
}

static inline void tk_start_encoder_categories(tk_category_reader *reader, tk_encoder *encoder,
                                               const tk_fit_column *column) {
  tk_start_category_reader(reader, column, &encoder->tokenizers, &encoder->categories);
  reader->refuses_floats = encoder->refuses_floats;
}

bool tk_categories_are_valid(const tk_fit_column *column);

/* A column that is being encoded, as the `user` of a visitor. */
typedef struct tk_word_encoder {
  tk_encoder *encoder;
  const tk_fit_column *column;
  const tk_category_reader *reader;
} tk_word_encoder;

/* Gives the id of the category that the reader has just read, else its bucket after the ids, else
 * -1. */
tk_status tk_category_id(tk_context *cx, const tk_word_encoder *words, tk_text category,
                         int64_t *id);
/* Sorts the features from `first` on, and merges those at one position: to their count, or to 1. */
tk_status tk_merge_word_features(tk_context *cx, tk_encoder *encoder, size_t first, bool counts);
/* Sets the positions of a category, or of a list of them. */
tk_status tk_encode_categories(tk_context *cx, tk_encoder *encoder, const tk_fit_column *column,
                               const tk_value *value, bool counts);
tk_status tk_words_name_position(tk_context *cx, const tk_fit_column *column, size_t position,
                                 tk_buffer *name);
/* size, vocabulary and counts. */
tk_status tk_words_describe(tk_context *cx, const tk_fit_column *column, tk_buffer *out);
/* Describes fold, if it is set. */
tk_status tk_categories_describe(tk_context *cx, const tk_fit_column *column, tk_buffer *out);
/* Both, and oov_buckets. */
tk_status tk_words_describe_categories(tk_context *cx, const tk_fit_column *column, tk_buffer *out);

#define TK_CATEGORY_METHODS                                                                        \
  .is_in_version_1 = true, .takes_categories = true, .takes_nocase = true,                         \
  .entry_size = sizeof(uint64_t), .parameters_size = sizeof(tk_category_parameters),               \
  .state_size = sizeof(tk_word_learner), .learn = tk_words_learn_categories,                       \
  .finish = tk_words_finish, .release = tk_words_release, .write_part = tk_words_write_part,       \
  .read_part = tk_words_read_part, .is_valid = tk_categories_are_valid

#endif

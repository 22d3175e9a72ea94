/* tfidf: the weight of each known term of a document.
 *
 * Terms are first tallied with the rows in which they were first and last seen, which counts each
 * one's documents with no set for each document, across spills too. The vocabulary then ranks
 * them. */
#include "../../keys/tally.h"
#include "../numeric.h"
#include "../terms.h"

typedef struct term_tally {
  int64_t count, documents;
  int64_t first_row, last_row; /* from 1 */
} term_tally;

typedef struct tfidf_learner {
  tk_word_learner words;
  tk_value min_df, max_df; /* a count if it is an INTEGER, else a share */
  tk_tally tallies;
  int64_t row;
} tfidf_learner;

static void merge_term_tallies(void *payload, const void *later_payload) {
  term_tally *tally = payload;
  const term_tally *later = later_payload;
  tally->documents += later->documents - (tally->last_row == later->first_row);
  tally->count += later->count;
  tally->first_row = tally->first_row ? tally->first_row : later->first_row;
  tally->last_row = later->last_row;
}

static tk_status read_document_bound(tk_context *cx, const tk_learner *learner, const char *name,
                                     tk_value *bound) {
  tk_value text = tk_options_value(learner->options, name);
  if (text.type == TK_NULL)
    return TK_OK;
  if (!tk_parse_number(text.text, bound) || bound->type == TK_NULL || tk_number_real(*bound) < 0 ||
      (bound->type == TK_REAL && bound->real > 1))
    return TK_FAIL(cx, "%s must be a count of documents, or a share from 0.0 to 1.0, not %s", name,
                   tk_quote(text).text);
  return TK_OK;
}

/* By division, since 0.1 * 30 is more than 3. */
static int compare_with_bound(int64_t documents, int64_t rows, tk_value bound) {
  return tk_value_compare(bound.type == TK_REAL ? tk_real((double)documents / (double)rows)
                                                : tk_integer(documents),
                          bound);
}

static bool is_within_document_bounds(const tk_learner *learner, int64_t documents) {
  const tfidf_learner *state = learner->state;
  int64_t rows = learner->rows ? learner->rows : 1;
  return compare_with_bound(documents, rows, state->min_df) >= 0 &&
         compare_with_bound(documents, rows, state->max_df) <= 0;
}

static tk_status start_tfidf(tk_context *cx, tk_learner *learner) {
  tfidf_learner *state = learner->state;
  state->min_df = tk_integer(0);
  state->max_df = tk_integer(INT64_MAX);
  learner->record.variant = (uint8_t)tk_options_word(learner->options, "norm");
  TK_TRY(read_document_bound(cx, learner, "min_df", &state->min_df));
  TK_TRY(read_document_bound(cx, learner, "max_df", &state->max_df));
  if (state->min_df.type == state->max_df.type &&
      tk_value_compare(state->min_df, state->max_df) > 0)
    return TK_FAIL(cx, "min_df is above max_df, so no term could stay");
  if (tk_number_real(state->min_df) > 0 || tk_value_compare(state->max_df, tk_integer(INT64_MAX)))
    state->words.keeps = is_within_document_bounds;
  TK_TRY(tk_terms_start(cx, learner));
  return tk_words_start(cx, learner);
}

static tk_status tally_term(tk_context *cx, void *user, tk_text term) {
  static const tk_tally_kind kind = {.payload_size = sizeof(term_tally),
                                     .merge = merge_term_tallies};
  tfidf_learner *state = user;
  TK_TRY(tk_key_add_bytes(cx, &state->tallies.batch, term));
  return tk_tally_add(cx, &state->tallies, &kind, &(term_tally){1, 1, state->row, state->row});
}

static tk_status learn_document(tk_context *cx, tk_learner *learner, const tk_value *value,
                                bool *present) {
  tfidf_learner *state = learner->state;
  tk_fit_column column = tk_learner_column(learner);
  tk_category_reader reader;
  tk_start_category_reader(&reader, &column, &learner->fitting->tokenizers, &state->words.room);
  state->row++;
  TK_TRY(tk_each_term(cx, &column, &reader, value, tally_term, state));
  *present = reader.present;
  return TK_OK;
}

static tk_status learn_documents(tk_context *cx, tk_learner *learner, tk_learning_rows *rows) {
  return tk_learn_each(cx, learner, rows, learn_document);
}

static tk_status pass_on_term(tk_context *cx, void *vocab, tk_text term, const void *payload) {
  const term_tally *tally = payload;
  return tk_vocab_add_word(cx, vocab, term, tally->count, tally->documents);
}

static tk_status end_tallies(tk_context *cx, tfidf_learner *state) {
  TK_TRY(tk_tally_each(cx, &state->tallies, false, pass_on_term, state->words.vocab));
  tk_tally_free(cx, &state->tallies);
  return TK_OK;
}

static tk_status finish_tfidf(tk_context *cx, tk_learner *learner) {
  TK_TRY(end_tallies(cx, learner->state));
  TK_TRY(tk_words_finish(cx, learner));
  tk_word_entry *entries = (tk_word_entry *)learner->entries.bytes;
  for (size_t id = 0; id < learner->record.entries; id++) {
    double ratio = (double)(learner->rows + 1) / (double)(entries[id].documents + 1);
    entries[id].idf =
        1 + (learner->fitting->rules->calls_system_log ? log(ratio) : tk_signed_log1p(ratio - 1));
  }
  return TK_OK;
}

static void release_tfidf(tk_context *cx, void *user) {
  tfidf_learner *state = user;
  tk_tally_free(cx, &state->tallies);
  tk_words_release(cx, &state->words);
}

static tk_status write_tfidf_part(tk_context *cx, tk_learner *learner, tk_buffer *out) {
  TK_TRY(end_tallies(cx, learner->state));
  return tk_words_write_part(cx, learner, out);
}

static bool tfidf_is_valid(const tk_fit_column *column) {
  const tk_column_record *record = column->record;
  return record->variant <= 1 && !record->buckets && record->width == record->entries &&
         tk_terms_are_valid(column);
}

typedef struct term_encoder {
  tk_encoder *encoder;
  const tk_fit_column *column;
  size_t visited; /* This counts the terms, known or not. */
} term_encoder;

static tk_status encode_term(tk_context *cx, void *user, tk_text term) {
  term_encoder *words = user;
  int64_t id;
  TK_TRY(tk_column_find_word(cx, words->column, term, &id));
  words->visited++;
  return id < 0 ? TK_OK : tk_encoder_add(cx, words->encoder, id, 1);
}

static tk_status weigh_terms(tk_context *cx, const term_encoder *words, size_t first) {
  const tk_word_entry *entries = words->column->entries;
  tk_feature *start = words->encoder->features + first;
  tk_feature *end = words->encoder->features + words->encoder->count;
  double squares = 0;
  for (tk_feature *feature = start; feature < end; feature++) {
    double idf = entries[feature->position].idf;
    if (!(idf >= 1 && idf < 64)) /* ln of the most rows there can be is 44 */
      return TK_FAIL_DAMAGED_FIT(cx, "statistics");
    if (tk_terms_of(words->column)->sublinear)
      feature->value = 1 + tk_signed_log1p(feature->value - 1);
    feature->value *= idf;
    squares += feature->value * feature->value;
  }
  double norm = words->column->record->variant ? sqrt(squares) : (double)words->visited;
  for (tk_feature *feature = start; feature < end; feature++)
    feature->value /= norm;
  return TK_OK;
}

static tk_status encode_tfidf(tk_context *cx, tk_encoder *encoder, const tk_fit_column *column,
                              const tk_value *value) {
  size_t first = encoder->count;
  term_encoder words = {encoder, column, 0};
  tk_category_reader reader;
  tk_start_encoder_categories(&reader, encoder, column);
  TK_TRY(tk_each_term(cx, column, &reader, value, encode_term, &words));
  encoder->gave_nothing = !reader.present;
  TK_TRY(tk_merge_word_features(cx, encoder, first, true));
  return weigh_terms(cx, &words, first);
}

static tk_status describe_tfidf(tk_context *cx, const tk_fit_column *column, tk_buffer *out) {
  const tk_u64 *fields = column->entries;
  tk_stored_numbers numbers = {TK_INTEGER, fields + 1, column->record->entries,
                               sizeof(tk_word_entry), false};
  TK_TRY(tk_terms_describe(cx, column, out));
  TK_TRY(tk_describe_member(cx, out, "norm",
                            tk_string(tk_text_of(column->record->variant ? "l2" : "length"))));
  TK_TRY(tk_words_describe(cx, column, out));
  TK_TRY(tk_describe_numbers(cx, out, "documents", numbers));
  numbers.type = TK_REAL;
  numbers.first = fields + 2;
  return tk_describe_numbers(cx, out, "idf", numbers);
}

const tk_kind tk_kind_tfidf = {
    .name = "tfidf",
    .code = 7,
    .options = TK_KIND_OPTIONS(
        TK_VOCAB_OPTIONS, TK_WORD_OPTION("norm", TK_WORDS("length", "l2"), 0),
        TK_OPTION("tokenizer"), TK_INTEGER_OPTION("min_length", 0, INT32_MAX, 0), TK_OPTION("stop"),
        TK_OPTION("ngrams"), TK_OPTION("chars"), TK_OPTION("min_df"), TK_OPTION("max_df"),
        TK_FLAG_OPTION("sublinear", false)),
    .is_in_version_1 = true,
    .sparse = true,
    .takes_categories = true,
    .has_words = true,
    .entry_size = sizeof(tk_word_entry),
    .parameters_size = sizeof(tk_term_parameters),
    .state_size = sizeof(tfidf_learner),
    .start = start_tfidf,
    .learn = learn_documents,
    .finish = finish_tfidf,
    .release = release_tfidf,
    .write_part = write_tfidf_part,
    .read_part = tk_words_read_part,
    .is_valid = tfidf_is_valid,
    .encode = encode_tfidf,
    .name_position = tk_words_name_position,
    .describe = describe_tfidf,
};

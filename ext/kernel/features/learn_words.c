/* Learns a column's words with the vocabulary of rows/, so they are ranked as tvocab ranks them,
 * and spill as it does. */
#include "../base/codec.h"
#include "words.h"

tk_status tk_categories_start(tk_context *cx, tk_learner *learner) {
  tk_category_parameters parameters = {0};
  parameters.fold = tk_options_flag(learner->options, "fold");
  return tk_buffer_append(cx, &learner->parameters, &parameters, sizeof parameters);
}

tk_status tk_words_start(tk_context *cx, tk_learner *learner) {
  tk_word_learner *words = learner->state;
  tk_vocab_options options = {.top_k = -1, .frequency_threshold = -1};
  int64_t top_k = tk_options_integer(learner->options, "top_k"),
          threshold = tk_options_integer(learner->options, "frequency_threshold");
  words->top_k = top_k < 0 ? INT64_MAX : top_k;
  words->frequency_threshold = threshold < 0 ? 0 : threshold;
  /* A part needs every word, and so does a refit, for the counts of the old ones. */
  if (!learner->fitting->makes_part && !learner->old.kind) {
    options.frequency_threshold = words->frequency_threshold;
    options.top_k = words->keeps || words->top_k > INT32_MAX ? -1 : words->top_k;
  }
  TK_TRY(tk_vocab_new(cx, &options, &words->vocab));
  tk_vocab_keep_documents(words->vocab);
  return TK_OK;
}

tk_status tk_words_start_categories(tk_context *cx, tk_learner *learner) {
  learner->record.buckets = (uint32_t)tk_options_integer(learner->options, "oov_buckets");
  TK_TRY(tk_categories_start(cx, learner));
  return tk_words_start(cx, learner);
}

static tk_status count_category(tk_context *cx, void *vocab, tk_text category) {
  return vocab ? tk_vocab_add_word(cx, vocab, category, 1, 0) : TK_OK;
}

tk_status tk_words_learn_categories(tk_context *cx, tk_learner *learner, tk_learning_rows *rows) {
  tk_word_learner *words = learner->state;
  tk_fit_column column = tk_learner_column(learner);
  tk_category_reader reader;
  tk_start_category_reader(&reader, &column, &learner->fitting->tokenizers, &words->scratch);
  for (rows->at = 0; rows->at < rows->count; rows->at++) {
    tk_value value = tk_column_value(rows->values, tk_learning_row(rows));
    TK_TRY(tk_each_category(cx, &reader, &value, count_category, words->vocab));
    learner->record.count += reader.present;
  }
  return TK_OK;
}

tk_status tk_words_append(tk_context *cx, tk_learner *learner, tk_text word, tk_word_entry entry) {
  TK_TRY(tk_buffer_append(cx, &learner->text, word.bytes, word.size));
  uint32_t end = (uint32_t)learner->text.size;
  TK_TRY(tk_buffer_append(cx, &learner->ends, &end, sizeof end));
  TK_TRY(tk_buffer_append(cx, &learner->entries, &entry, learner->item->kind->entry_size));
  learner->record.entries++;
  return tk_tick(cx, 32 + word.size);
}

/* *word is empty after the last one. */
static tk_status next_ranked_word(tk_context *cx, tk_vocab *vocab, tk_text *word,
                                  tk_word_entry *entry) {
  tk_value value, count;
  bool found;
  TK_TRY(tk_vocab_next(cx, vocab, &value, &count, &found));
  *word = found ? value.text : tk_text_of("");
  if (found)
    *entry = (tk_word_entry){(uint64_t)count.integer, (uint64_t)tk_vocab_documents(vocab), 0};
  return TK_OK;
}

static tk_status store_ranked_word(tk_context *cx, tk_learner *learner, tk_text word,
                                   tk_word_entry entry) {
  const tk_word_learner *words = learner->state;
  size_t entry_size = learner->item->kind->entry_size;
  int64_t id = -1;
  if (entry.documents > (uint64_t)learner->rows)
    return TK_FAIL_DAMAGED_PART(cx, "documents");
  if (learner->old.kind)
    TK_TRY(tk_column_find_word(cx, &learner->old, word, &id));
  if (id >= 0)
    memcpy(learner->entries.bytes + (size_t)id * entry_size, &entry, entry_size);
  else if (learner->record.entries < words->top_k &&
           entry.count >= (uint64_t)words->frequency_threshold &&
           (!words->keeps || words->keeps(learner, (int64_t)entry.documents)))
    return tk_words_append(cx, learner, word, entry);
  return TK_OK;
}

static tk_status store_ranked_words(tk_context *cx, tk_learner *learner, tk_vocab *vocab) {
  tk_word_entry entry = {0};
  tk_text word;
  for (size_t id = 0; learner->old.kind && id < learner->old.record->entries; id++) {
    TK_TRY(tk_column_word(cx, &learner->old, id, &word));
    TK_TRY(tk_words_append(cx, learner, word, entry));
  }
  TK_TRY(tk_vocab_rewind(cx, vocab));
  for (;;) {
    TK_TRY(next_ranked_word(cx, vocab, &word, &entry));
    if (!word.size)
      return TK_OK;
    TK_TRY(store_ranked_word(cx, learner, word, entry));
  }
}

tk_status tk_words_finish(tk_context *cx, tk_learner *learner) {
  tk_vocab *vocab = ((tk_word_learner *)learner->state)->vocab;
  if (vocab)
    TK_TRY(store_ranked_words(cx, learner, vocab));
  uint64_t ids = (uint64_t)learner->record.entries + learner->record.buckets;
  return tk_learner_set_width(cx, learner, learner->item->kind->sparse ? ids : 1);
}

void tk_words_release(tk_context *cx, void *state) {
  tk_word_learner *words = state;
  tk_vocab_free(cx, words->vocab);
  tk_array_free(cx, &words->scratch);
}

static bool counts_documents(const tk_learner *learner) {
  return learner->item->kind->entry_size == sizeof(tk_word_entry);
}

tk_status tk_words_write_part(tk_context *cx, tk_learner *learner, tk_buffer *out) {
  tk_vocab *vocab = ((tk_word_learner *)learner->state)->vocab;
  if (!vocab)
    return TK_OK;
  TK_TRY(tk_vocab_rewind(cx, vocab));
  for (;;) {
    tk_word_entry entry = {0};
    tk_text word;
    TK_TRY(next_ranked_word(cx, vocab, &word, &entry));
    TK_TRY(tk_append_sized_text(cx, out, word));
    if (!word.size)
      return TK_OK;
    TK_TRY(tk_part_append_count(cx, out, (int64_t)entry.count));
    if (counts_documents(learner))
      TK_TRY(tk_part_append_count(cx, out, (int64_t)entry.documents));
  }
}

tk_status tk_words_read_part(tk_context *cx, tk_learner *learner, tk_text *rest, int64_t rows) {
  tk_word_learner *words = learner->state;
  while (words->vocab) {
    int64_t count, documents = 0;
    tk_text word;
    TK_TRY(tk_part_take_text(cx, rest, &word));
    if (!word.size)
      break;
    TK_TRY(tk_part_take_count(cx, rest, TK_MAX_PART_COUNT - words->merged, &count));
    if (counts_documents(learner))
      TK_TRY(tk_part_take_count(cx, rest, count < rows ? count : rows, &documents));
    words->merged += count;
    TK_TRY(tk_vocab_add_word(cx, words->vocab, word, count, documents));
    TK_TRY(tk_tick(cx, 32 + word.size));
  }
  return TK_OK;
}

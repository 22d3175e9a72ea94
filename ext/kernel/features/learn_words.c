/* Learns a column's words with the vocabulary of rows/, so they are ranked as tvocab ranks them,
 * and spill as it does. */
#include "../base/codec.h"
#include "spellings.h"
#include "unicode.h"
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

/* A part keeps every spelling, since only the whole can tell which is the commonest. */
static bool counts_spellings(const tk_learner *learner) {
  return learner->item->case_rule && !learner->fitting->makes_part;
}

typedef struct category_counter {
  tk_learner *learner;
  const tk_category_reader *reader;
} category_counter;

static tk_status count_category(tk_context *cx, void *user, tk_text category) {
  const category_counter *counter = user;
  tk_word_learner *words = counter->learner->state;
  if (!words->vocab)
    return TK_OK;
  if (!counter->reader->case_rule)
    return tk_vocab_add_word(cx, words->vocab, category, 1, 0);
  return counts_spellings(counter->learner)
             ? tk_count_spelling(cx, &words->spellings, category, counter->reader->spelling, 1)
             : tk_vocab_add_word(cx, words->vocab, counter->reader->spelling, 1, 0);
}

tk_status tk_words_learn_categories(tk_context *cx, tk_learner *learner, tk_learning_rows *rows) {
  tk_word_learner *words = learner->state;
  tk_fit_column column = tk_learner_column(learner);
  tk_category_reader reader;
  tk_start_category_reader(&reader, &column, &learner->fitting->tokenizers, &words->room);
  category_counter counter = {learner, &reader};
  for (rows->at = 0; rows->at < rows->count; rows->at++) {
    tk_value value = tk_column_value(rows->values, tk_learning_row(rows));
    TK_TRY(tk_each_category(cx, &reader, &value, count_category, &counter));
    learner->record.count += reader.present;
  }
  return TK_OK;
}

static tk_status append_listed_text(tk_context *cx, tk_buffer *ends, tk_buffer *list,
                                    tk_text text) {
  TK_TRY(tk_buffer_append(cx, list, text.bytes, text.size));
  uint32_t end = (uint32_t)list->size;
  return tk_buffer_append(cx, ends, &end, sizeof end);
}

/* Turns a category's name into the word by which the index finds it. */
static tk_status key_of_name(tk_context *cx, tk_learner *learner, tk_text *word) {
  tk_word_learner *words = learner->state;
  return tk_fold_case(cx, word, learner->item->case_rule, &words->room.caseless);
}

tk_status tk_words_append(tk_context *cx, tk_learner *learner, tk_text word, tk_word_entry entry) {
  if (learner->item->case_rule)
    TK_TRY(append_listed_text(cx, &learner->name_ends, &learner->names, word));
  TK_TRY(key_of_name(cx, learner, &word));
  TK_TRY(append_listed_text(cx, &learner->ends, &learner->text, word));
  TK_TRY(tk_buffer_append(cx, &learner->entries, &entry, learner->item->kind->entry_size));
  learner->record.entries++;
  return tk_tick(cx, 32 + word.size);
}

/* The words of such a kind are the terms of documents, and not categories. */
static bool counts_documents(const tk_learner *learner) {
  return learner->item->kind->entry_size == sizeof(tk_word_entry);
}

tk_status tk_update_word(tk_context *cx, tk_learner *learner, tk_text *word) {
  tk_array *room = &((tk_word_learner *)learner->state)->room.canonical;
  return counts_documents(learner) ? tk_compose_text(cx, word, room)
                                   : tk_canonical_category(cx, word, room);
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
  /* An old part counts a document twice if it has a term both composed and decomposed. */
  if (entry.documents > (uint64_t)learner->rows)
    entry.documents = (uint64_t)learner->rows;
  if (learner->old.kind) {
    tk_text key = word;
    TK_TRY(key_of_name(cx, learner, &key));
    TK_TRY(tk_column_find_word(cx, &learner->old, key, &id));
  }
  if (id >= 0)
    memcpy(learner->entries.bytes + (size_t)id * entry_size, &entry, entry_size);
  else if (learner->record.entries < words->top_k &&
           entry.count >= (uint64_t)words->frequency_threshold &&
           (!words->keeps || words->keeps(learner, (int64_t)entry.documents)))
    return tk_words_append(cx, learner, word, entry);
  return TK_OK;
}

static tk_status count_named_category(tk_context *cx, void *vocab, tk_text name, int64_t count) {
  return tk_vocab_add_word(cx, vocab, name, count, 0);
}

static tk_status store_ranked_words(tk_context *cx, tk_learner *learner, tk_vocab *vocab) {
  tk_tally *spellings = &((tk_word_learner *)learner->state)->spellings;
  tk_word_entry entry = {0};
  tk_text word;
  TK_TRY(tk_each_commonest_spelling(cx, spellings, count_named_category, vocab));
  tk_tally_free(cx, spellings);
  if (learner->old.kind)
    TK_TRY(tk_words_keep_old(cx, learner));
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
  if (!counts_documents(learner))
    TK_TRY(tk_store_spellings(cx, learner));
  uint64_t ids = (uint64_t)learner->record.entries + learner->record.buckets;
  return tk_learner_set_width(cx, learner, learner->item->kind->sparse ? ids : 1);
}

void tk_words_release(tk_context *cx, void *state) {
  tk_word_learner *words = state;
  tk_vocab_free(cx, words->vocab);
  tk_tally_free(cx, &words->spellings);
  tk_category_room_free(cx, &words->room);
  tk_array_free(cx, &words->old_index);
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
    /* A word may then come twice, and reading the part adds up its counts. */
    if (learner->has_old_parts)
      TK_TRY(tk_update_word(cx, learner, &word));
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
    tk_text key = word;
    TK_TRY(key_of_name(cx, learner, &key));
    TK_TRY(counts_spellings(learner) ? tk_count_spelling(cx, &words->spellings, key, word, count)
                                     : tk_vocab_add_word(cx, words->vocab, word, count, documents));
    TK_TRY(tk_tick(cx, 32 + word.size));
  }
  return TK_OK;
}

/* A column that is fitted again keeps the ids of its old words. */
#include "spellings.h"
#include "words.h"

/* An older version kept apart what is now one category. The old word that was in the canonical form
 * has the better claim to it, and then this one stays as it is, unused. */
static tk_status update_old_word(tk_context *cx, tk_learner *learner, tk_text *word) {
  tk_text canonical = *word;
  int64_t rival;
  TK_TRY(tk_update_word(cx, learner, &canonical));
  TK_TRY(tk_column_find_word(cx, &learner->old, canonical, &rival));
  if (rival < 0)
    *word = canonical;
  return TK_OK;
}

/* Makes learner->old a view of the words that the learner has now. */
static tk_status index_updated_words(tk_context *cx, tk_learner *learner, tk_array *storage) {
  tk_column_record record = {.entries = learner->record.entries,
                             .slots = learner->old.record->slots,
                             .text_size = (uint32_t)learner->text.size,
                             .body = sizeof record};
  tk_column_layout at = tk_lay_out_column(&record, learner->item->kind, learner->fitting->rules);
  TK_TRY(tk_array_grow(cx, storage, tk_size_of_count(at.end)));
  char *bytes = memset(storage->data, 0, (size_t)at.end);
  memcpy(bytes + at.ends, learner->ends.bytes, learner->ends.size);
  memcpy(bytes + at.text, learner->text.bytes, learner->text.size);
  TK_TRY(tk_index_words(cx, bytes, at, &record));
  learner->old.record = memcpy(bytes, &record, sizeof record);
  learner->old.slots = (const tk_word_slot *)(bytes + at.slots);
  learner->old.ends = (const tk_u32 *)(bytes + at.ends);
  learner->old.text = bytes + at.text;
  return TK_OK;
}

tk_status tk_words_keep_old(tk_context *cx, tk_learner *learner) {
  bool updates = learner->old.rules->compares_bytes && learner->old.record->entries;
  for (size_t id = 0; id < learner->old.record->entries; id++) {
    tk_text word;
    TK_TRY(tk_word_name(cx, &learner->old, id, &word));
    if (updates)
      TK_TRY(update_old_word(cx, learner, &word));
    TK_TRY(tk_words_append(cx, learner, word, (tk_word_entry){0}));
  }
  return updates ? index_updated_words(cx, learner, &((tk_word_learner *)learner->state)->old_index)
                 : TK_OK;
}

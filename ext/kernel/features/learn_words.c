/* Learns a vocabulary with the key table. Ids go by decreasing count, then decreasing text, so the
 * order of the rows leaves no trace. */
#include "learners.h"

/* Only tfidf keeps more than the count. */
typedef struct word_tally {
  uint64_t count;
  uint64_t documents, last_row;
} word_tally;

static tk_status tally_batch(tk_context *cx, tk_word_learner *learner) {
  void *payloads[TK_BATCH_KEYS];
  bool by_row = learner->tallies.payload_size == sizeof(word_tally);
  if (learner->batch.count)
    TK_TRY(tk_keys_lookup(cx, &learner->tallies, &learner->batch, payloads));
  for (size_t i = 0; i < learner->batch.count; i++) {
    ++*(uint64_t *)payloads[i];
    if (by_row) {
      word_tally *tally = payloads[i];
      tally->documents += tally->last_row != learner->batch_rows[i];
      tally->last_row = learner->batch_rows[i];
    }
  }
  tk_key_batch_clear(&learner->batch);
  return TK_OK;
}

static tk_status tally_word(tk_context *cx, void *user, tk_text word) {
  tk_word_learner *learner = user;
  learner->batch_rows[learner->batch.count] = learner->rows;
  TK_TRY(tk_key_add_bytes(cx, &learner->batch, word));
  return tk_key_end(&learner->batch) ? tally_batch(cx, learner) : TK_OK;
}

static tk_status ignore_word(tk_context *cx, void *user, tk_text word) {
  (void)cx, (void)user, (void)word;
  return TK_OK;
}

tk_status tk_word_learner_add(tk_context *cx, tk_word_learner *learner, const tk_column_spec *spec,
                              const tk_tokenizer *tokenizer, const tk_value *value, bool *present) {
  if (learner->rows++ == 0)
    learner->tallies.payload_size =
        spec->kind == TK_KIND_TFIDF ? sizeof(word_tally) : sizeof(uint64_t);
  return tk_each_category(cx, spec->kind, tk_buffer_text(&spec->markers), tokenizer, value,
                          spec->kind == TK_KIND_HASH ? ignore_word : tally_word, learner, present);
}

static uint64_t word_count(const tk_word_learner *learner, size_t position) {
  return *(const uint64_t *)tk_keys_payload(&learner->tallies, position);
}

/* Adds each word that is frequent enough to `sorter`, under its count and its text. */
static tk_status sort_words(tk_context *cx, tk_word_learner *learner, int64_t threshold,
                            tk_keys *sorter) {
  tk_key_batch *batch = &learner->batch;
  for (size_t next = 0; next < learner->tallies.count; tk_key_batch_clear(batch)) {
    size_t positions[TK_BATCH_KEYS] = {0};
    void *payloads[TK_BATCH_KEYS];
    for (bool full = false; !full && next < learner->tallies.count; next++) {
      tk_value count = tk_integer((int64_t)word_count(learner, next));
      if (count.integer < threshold)
        continue;
      positions[batch->count] = next;
      TK_TRY(tk_key_add_value(cx, batch, &count, false));
      TK_TRY(tk_key_add_bytes(cx, batch, tk_keys_key(&learner->tallies, next)));
      full = tk_key_end(batch);
    }
    if (batch->count)
      TK_TRY(tk_keys_append(cx, sorter, batch, payloads));
    for (size_t i = 0; i < batch->count; i++)
      *(size_t *)payloads[i] = positions[i];
  }
  return TK_OK;
}

static tk_status rank_words(tk_context *cx, tk_word_learner *learner, const tk_column_spec *spec,
                            tk_keys *sorter, tk_keys_reader *reader) {
  TK_TRY(sort_words(cx, learner, spec->frequency_threshold, sorter));
  size_t count = tk_min_size(sorter->count, (size_t)spec->top_k);
  TK_TRY(tk_array_resize(cx, &learner->ranking, count, sizeof(uint32_t)));
  TK_TRY(tk_keys_read(cx, sorter, true, reader));
  uint32_t *ranking = learner->ranking.data;
  for (size_t id = 0; id < count; id++) {
    TK_TRY(tk_keys_next(cx, reader));
    ranking[id] = (uint32_t) * (const size_t *)reader->payload;
  }
  return TK_OK;
}

tk_status tk_word_learner_plan(tk_context *cx, tk_word_learner *learner, const tk_column_spec *spec,
                               tk_column_record *record) {
  record->buckets = (uint32_t)spec->buckets;
  record->variant = spec->l2;
  if (spec->kind == TK_KIND_HASH)
    return TK_OK;
  TK_TRY(tally_batch(cx, learner));
  tk_keys sorter = {.payload_size = sizeof(uint64_t), .descending = true};
  tk_keys_reader reader = {0};
  tk_status status = rank_words(cx, learner, spec, &sorter, &reader);
  tk_keys_close(cx, &reader);
  tk_keys_free(cx, &sorter);
  TK_TRY(status);

  const uint32_t *ranking = learner->ranking.data;
  size_t words = learner->ranking.size / sizeof *ranking;
  size_t text_size = 0;
  for (size_t id = 0; id < words; id++)
    text_size += tk_keys_key(&learner->tallies, ranking[id]).size;
  TK_TRY(tk_check_value_size(cx, text_size));
  record->entries = (uint32_t)words;
  record->slots = (uint32_t)(words + words / 2 + 1);
  record->text_size = (uint32_t)text_size;
  return TK_OK;
}

static tk_term_entry term_entry(const word_tally *tally, uint64_t rows) {
  double idf = 1 + log((double)(rows + 1) / (double)(tally->documents + 1));
  return (tk_term_entry){tally->count, tally->documents, idf};
}

tk_status tk_word_learner_write(tk_context *cx, const tk_word_learner *learner,
                                tk_column_record *record, char *fit) {
  if (record->kind == TK_KIND_HASH)
    return TK_OK;
  tk_column_layout at = tk_lay_out_column(record);
  const uint32_t *ranking = learner->ranking.data;
  size_t end = 0;
  for (size_t id = 0; id < record->entries; id++) {
    tk_text word = tk_keys_key(&learner->tallies, ranking[id]);
    memcpy(fit + at.text + end, word.bytes, word.size);
    end += word.size;
    ((tk_u32 *)(fit + at.ends))[id] = (uint32_t)end;
    if (record->kind == TK_KIND_TFIDF)
      ((tk_term_entry *)(fit + at.entries))[id] =
          term_entry(tk_keys_payload(&learner->tallies, ranking[id]), learner->rows);
    else
      ((tk_u64 *)(fit + at.entries))[id] = word_count(learner, ranking[id]);
    TK_TRY(tk_tick(cx, 32 + word.size));
  }
  return tk_index_words(cx, fit, record);
}

void tk_word_learner_free(tk_context *cx, tk_word_learner *learner) {
  tk_keys_free(cx, &learner->tallies);
  tk_key_batch_free(cx, &learner->batch);
  tk_array_free(cx, &learner->ranking);
}

/* Counts values in one key table, then ranks them in another, whose keys are (count, value). */
#include "../base/total.h"
#include "../keys/keys.h"
#include "rows.h"

/* Below this many candidates, cutting them back to top_k is not worth a sort. */
enum { FEWEST_CANDIDATES = 1024 };

struct tk_vocab {
  tk_vocab_options options;
  bool ranked, real_weights;
  tk_key_batch batch;
  tk_keys counts; /* payloads are int64_t, or tk_total if weighted */
  tk_keys ranking;
  tk_keys_reader reader;
  tk_value least_count; /* what a value needs to be ranked */
  int64_t given;
  tk_value weights[]; /* of the batch, if weighted */
};

tk_status tk_option_vocab(tk_context *cx, tk_value top_k, tk_value frequency_threshold,
                          tk_vocab_options *options) {
  *options = (tk_vocab_options){.top_k = -1, .frequency_threshold = -1};
  TK_TRY(tk_option_integer(cx, "top_k", top_k, 0, INT64_MAX, &options->top_k));
  return tk_option_integer(cx, "frequency_threshold", frequency_threshold, 0, INT64_MAX,
                           &options->frequency_threshold);
}

tk_status tk_vocab_new(tk_context *cx, const tk_vocab_options *options, tk_vocab **vocab) {
  bool weighted = options->weighted;
  *vocab = tk_new(cx, sizeof **vocab + (weighted ? TK_BATCH_KEYS * sizeof(tk_value) : 0));
  if (!*vocab)
    return TK_NO_MEMORY;
  (*vocab)->options = *options;
  (*vocab)->counts = (tk_keys){.payload_size = weighted ? sizeof(tk_total) : sizeof(int64_t),
                               .may_spill = true,
                               .merge = weighted ? tk_merge_totals : tk_merge_counts};
  (*vocab)->ranking = (tk_keys){.may_spill = true, .descending = true};
  if (options->frequency_threshold >= 0)
    (*vocab)->least_count = tk_integer(options->frequency_threshold);
  return TK_OK;
}

static tk_status count_batch(tk_context *cx, tk_vocab *vocab) {
  void *payloads[TK_BATCH_KEYS];
  size_t count = vocab->batch.count;
  TK_TRY(tk_keys_lookup(cx, &vocab->counts, &vocab->batch, payloads));
  if (vocab->options.weighted) {
    for (size_t i = 0; i < count; i++)
      tk_total_add(payloads[i], vocab->weights[i]);
  } else {
    for (size_t i = 0; i < count; i++)
      ++*(int64_t *)payloads[i];
  }
  tk_key_batch_clear(&vocab->batch);
  return TK_OK;
}

tk_status tk_vocab_add(tk_context *cx, tk_vocab *vocab, const tk_value *value) {
  if (value->type == TK_NULL)
    return TK_OK;
  TK_TRY(tk_key_add_value(cx, &vocab->batch, value, true));
  return tk_key_end(&vocab->batch) ? count_batch(cx, vocab) : TK_OK;
}

tk_status tk_vocab_add_elements(tk_context *cx, tk_vocab *vocab, const tk_tensor *x) {
  for (size_t i = 0; i < x->count; i++) {
    tk_value element = tk_tensor_element(x, i);
    if (element.type != TK_REAL || !isnan(element.real))
      TK_TRY(tk_vocab_add(cx, vocab, &element));
  }
  return TK_OK;
}

tk_status tk_vocab_add_weighted(tk_context *cx, tk_vocab *vocab, const tk_value *value,
                                tk_value weight) {
  TK_TRY(tk_read_number(cx, weight, &weight));
  if (weight.type == TK_NULL || value->type == TK_NULL)
    return TK_OK;
  vocab->real_weights |= weight.type == TK_REAL;
  vocab->weights[vocab->batch.count] = weight;
  return tk_vocab_add(cx, vocab, value);
}

tk_status tk_vocab_add_chunk(tk_context *cx, tk_vocab *vocab, const tk_chunk *chunk,
                             tk_place *place) {
  place->column = vocab->options.weighted;
  for (place->row = 0; place->row < chunk->count; place->row++) {
    tk_value value = tk_chunk_value(chunk, 0, place->row);
    TK_TRY(vocab->options.weighted
               ? tk_vocab_add_weighted(cx, vocab, &value, tk_chunk_value(chunk, 1, place->row))
               : tk_vocab_add(cx, vocab, &value));
  }
  return TK_OK;
}

static tk_status append_candidates(tk_context *cx, tk_vocab *vocab, tk_keys *ranking) {
  void *payloads[TK_BATCH_KEYS];
  TK_TRY(tk_keys_append(cx, ranking, &vocab->batch, payloads));
  tk_key_batch_clear(&vocab->batch);
  return TK_OK;
}

static tk_status copy_best_candidates(tk_context *cx, tk_vocab *vocab, tk_keys_reader *reader,
                                      tk_keys *best) {
  TK_TRY(tk_keys_read(cx, &vocab->ranking, true, reader));
  for (int64_t i = 0; i < vocab->options.top_k; i++) {
    TK_TRY(tk_keys_next(cx, reader));
    TK_TRY(tk_key_add_bytes(cx, &vocab->batch, reader->key));
    if (tk_key_end(&vocab->batch))
      TK_TRY(append_candidates(cx, vocab, best));
  }
  vocab->least_count = tk_key_take_value(&reader->key, false, NULL);
  return append_candidates(cx, vocab, best);
}

/* Keeps the best top_k candidates, the last of which sets the count that others must reach. */
static tk_status cut_candidates(tk_context *cx, tk_vocab *vocab) {
  tk_keys best = {.may_spill = true, .descending = true};
  tk_keys_reader reader;
  tk_status status = copy_best_candidates(cx, vocab, &reader, &best);
  tk_keys_close(cx, &reader);
  tk_keys_free(cx, &vocab->ranking);
  vocab->ranking = best;
  return status;
}

static tk_status weighted_count(tk_context *cx, const tk_vocab *vocab, tk_value *count) {
  if (!vocab->real_weights)
    return tk_total_value(cx, vocab->reader.payload, count);
  *count = tk_real(tk_total_quotient(vocab->reader.payload, 1));
  return isnan(count->real) ? TK_FAIL(cx, "a value has weights of both inf and -inf") : TK_OK;
}

/* Adds the value that the reader is at, if its count is high enough. */
static tk_status add_candidate(tk_context *cx, tk_vocab *vocab) {
  tk_value count = tk_integer(*(const int64_t *)vocab->reader.payload);
  if (vocab->options.weighted)
    TK_TRY(weighted_count(cx, vocab, &count));
  if (tk_value_compare(count, vocab->least_count) < 0)
    return TK_OK;
  TK_TRY(tk_key_add_value(cx, &vocab->batch, &count, false));
  TK_TRY(tk_key_add_bytes(cx, &vocab->batch, vocab->reader.key));
  if (!tk_key_end(&vocab->batch))
    return TK_OK;
  TK_TRY(append_candidates(cx, vocab, &vocab->ranking));
  size_t candidates = vocab->ranking.count;
  bool too_many = candidates >= FEWEST_CANDIDATES && candidates / 4 > (size_t)vocab->options.top_k;
  return too_many ? cut_candidates(cx, vocab) : TK_OK;
}

static tk_status rank_values(tk_context *cx, tk_vocab *vocab) {
  TK_TRY(count_batch(cx, vocab));
  TK_TRY(tk_keys_read(cx, &vocab->counts, false, &vocab->reader));
  while (vocab->options.top_k != 0) {
    TK_TRY(tk_keys_next(cx, &vocab->reader));
    if (!vocab->reader.key.bytes)
      break;
    TK_TRY(add_candidate(cx, vocab));
  }
  return append_candidates(cx, vocab, &vocab->ranking);
}

tk_status tk_vocab_rewind(tk_context *cx, tk_vocab *vocab) {
  if (!vocab->ranked)
    TK_TRY(rank_values(cx, vocab));
  vocab->ranked = true;
  vocab->given = 0;
  tk_keys_close(cx, &vocab->reader);
  tk_keys_free(cx, &vocab->counts);
  return tk_keys_read(cx, &vocab->ranking, true, &vocab->reader);
}

tk_status tk_vocab_next(tk_context *cx, tk_vocab *vocab, tk_value *value, tk_value *count,
                        bool *found) {
  *found = false;
  if (vocab->given == vocab->options.top_k)
    return TK_OK;
  TK_TRY(tk_keys_next(cx, &vocab->reader));
  tk_text key = vocab->reader.key;
  if (!key.bytes)
    return TK_OK;
  *count = tk_key_take_value(&key, false, NULL);
  if (vocab->real_weights)
    *count = tk_real(tk_number_real(*count));
  *value = tk_key_take_value(&key, true, NULL);
  *found = true;
  vocab->given++;
  return TK_OK;
}

tk_status tk_vocab_json(tk_context *cx, tk_vocab *vocab, tk_buffer *out) {
  out->size = 0;
  TK_TRY(tk_vocab_rewind(cx, vocab));
  TK_TRY(tk_buffer_append_string(cx, out, "["));
  for (;;) {
    tk_value value;
    tk_value count;
    bool found;
    TK_TRY(tk_vocab_next(cx, vocab, &value, &count, &found));
    if (!found)
      return tk_buffer_append_string(cx, out, "]");
    if (vocab->given > 1)
      TK_TRY(tk_buffer_append_string(cx, out, ","));
    TK_TRY(tk_json_append_value(cx, out, value));
  }
}

void tk_vocab_free(tk_context *cx, tk_vocab *vocab) {
  if (!vocab)
    return;
  tk_keys_close(cx, &vocab->reader);
  tk_keys_free(cx, &vocab->counts);
  tk_keys_free(cx, &vocab->ranking);
  tk_key_batch_free(cx, &vocab->batch);
  tk_delete(cx, vocab);
}

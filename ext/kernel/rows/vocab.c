/* A vocabulary counts values in one key table. It then ranks them by sorting another, whose keys
 * are (count, value). Both spill, so it is exact at any size. */
#include "../base/total.h"
#include "../keys/partitions.h"
#include "rows.h"

/* Below this many candidates, cutting them back to top_k is not worth a sort. */
enum { FEWEST_CANDIDATES = 1024 };
/* The columns of a chunk. */
enum { WORD_COLUMN, WEIGHT_COLUMN, DOCUMENTS_COLUMN };

typedef struct vocab_tally {
  int64_t count, documents;
} vocab_tally;

struct tk_vocab {
  tk_vocab_options options;
  bool ranked, real_weights, has_documents;
  tk_chunk_builder rows; /* that were added one by one */
  tk_key_batch batch;
  tk_keys counts; /* payloads are int64_t, tk_total if weighted, or vocab_tally with documents */
  tk_partitions partitions; /* Helpers count in these. */
  tk_keys ranking;          /* payloads are the documents, if it has them */
  int64_t batch_documents[TK_BATCH_KEYS];
  tk_keys_reader reader;
  tk_value least_count; /* what a value needs to be ranked */
  int64_t given;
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
  *vocab = tk_new(cx, sizeof **vocab);
  if (!*vocab)
    return TK_NO_MEMORY;
  (*vocab)->options = *options;
  (*vocab)->rows.chunk.width = 1 + weighted;
  (*vocab)->counts = (tk_keys){.payload_size = weighted ? sizeof(tk_total) : sizeof(int64_t),
                               .may_spill = true,
                               .merge = weighted ? tk_merge_totals : tk_merge_counts};
  (*vocab)->partitions = (tk_partitions){.whole = &(*vocab)->counts, .workers = options->workers};
  (*vocab)->ranking = (tk_keys){.may_spill = true, .descending = true};
  if (options->frequency_threshold >= 0)
    (*vocab)->least_count = tk_integer(options->frequency_threshold);
  return TK_OK;
}

void tk_vocab_rank_all(tk_vocab *vocab) {
  assert(!vocab->ranked);
  vocab->options.top_k = vocab->options.frequency_threshold = -1;
  vocab->least_count = tk_null();
}

static void merge_word_tallies(void *payload, const void *later) {
  ((vocab_tally *)payload)->count += ((const vocab_tally *)later)->count;
  ((vocab_tally *)payload)->documents += ((const vocab_tally *)later)->documents;
}

void tk_vocab_keep_documents(tk_vocab *vocab) {
  assert(!vocab->options.weighted && vocab->rows.room == 0 && vocab->counts.room == 0);
  vocab->has_documents = true;
  vocab->rows.chunk.width = DOCUMENTS_COLUMN + 1;
  vocab->counts.payload_size = sizeof(vocab_tally);
  vocab->counts.merge = merge_word_tallies;
  vocab->ranking.payload_size = sizeof(int64_t);
}

typedef struct counted_chunk {
  const tk_vocab *vocab;
  const tk_column *columns;
} counted_chunk;

/* NULL is counted like any value, and left out of the ranking. Weights are numbers by now. */
static void count_rows(void *user, const tk_found_rows *found) {
  const counted_chunk *counted = user;
  const tk_column *columns = counted->columns;
  void *const *payloads = found->payloads;
  if (counted->vocab->options.weighted) {
    for (size_t i = 0; i < found->count; i++)
      tk_total_add(payloads[i], tk_column_value(&columns[WEIGHT_COLUMN], tk_found_row(found, i)));
  } else if (counted->vocab->has_documents) {
    for (size_t i = 0; i < found->count; i++)
      merge_word_tallies(
          payloads[i],
          &(vocab_tally){columns[WEIGHT_COLUMN].data[tk_found_row(found, i)].integer,
                         columns[DOCUMENTS_COLUMN].data[tk_found_row(found, i)].integer});
  } else {
    for (size_t i = 0, count = found->count; i < count; i++)
      ++*(int64_t *)payloads[i];
  }
}

static tk_status count_chunk(tk_context *cx, tk_vocab *vocab, const tk_chunk *chunk) {
  tk_key_columns key = {chunk, (const int[]){WORD_COLUMN}, 1};
  counted_chunk counted = {vocab, chunk->columns};
  void *payloads[TK_LOOKUP_ROWS];
  bool folded;
  assert(!vocab->ranked);
  TK_TRY(tk_partitions_fold(cx, &vocab->partitions, key, count_rows, &counted, &folded));
  for (tk_found_rows found = {.payloads = payloads}; !folded && found.first < chunk->count;
       found.first += found.count) {
    TK_TRY(tk_keys_lookup_rows(cx, &vocab->counts, &vocab->batch, key, found.first, chunk->count,
                               payloads, &found.count));
    count_rows(&counted, &found);
  }
  return TK_OK;
}

static tk_status count_collected_rows(tk_context *cx, tk_vocab *vocab) {
  if (vocab->rows.chunk.count > 0)
    TK_TRY(count_chunk(cx, vocab, tk_chunk_builder_finish(&vocab->rows)));
  tk_chunk_builder_clear(&vocab->rows);
  return TK_OK;
}

TK_INLINE tk_status collect_vocab_row(tk_context *cx, tk_vocab *vocab, const tk_value *row,
                                      int width) {
  assert(width == vocab->rows.chunk.width);
  TK_TRY(tk_chunk_builder_start_row(cx, &vocab->rows));
  for (int column = 0; column < width; column++)
    TK_TRY(tk_chunk_builder_set(cx, &vocab->rows, column, row[column]));
  return tk_chunk_builder_end_row(cx, &vocab->rows) ? count_collected_rows(cx, vocab) : TK_OK;
}

tk_status tk_vocab_add(tk_context *cx, tk_vocab *vocab, const tk_value *value) {
  return collect_vocab_row(cx, vocab, value, 1);
}

tk_status tk_vocab_add_weighted(tk_context *cx, tk_vocab *vocab, const tk_value *value,
                                tk_value weight) {
  if (weight.type != TK_INTEGER)
    TK_TRY(tk_read_data_number(cx, weight, &weight));
  if (weight.type == TK_NULL || value->type == TK_NULL)
    return TK_OK;
  vocab->real_weights |= weight.type == TK_REAL;
  return collect_vocab_row(cx, vocab, (tk_value[]){*value, weight}, 2);
}

tk_status tk_vocab_add_word(tk_context *cx, tk_vocab *vocab, tk_text word, int64_t count,
                            int64_t documents) {
  tk_value row[] = {tk_string(word), tk_integer(count), tk_integer(documents)};
  return collect_vocab_row(cx, vocab, row, 3);
}

tk_status tk_vocab_add_chunk(tk_context *cx, tk_vocab *vocab, const tk_chunk *chunk,
                             tk_place *place) {
  assert(!vocab->has_documents);
  if (!vocab->options.weighted)
    return count_chunk(cx, vocab, chunk);
  int weights = chunk->columns[WEIGHT_COLUMN].type;
  if ((weights == TK_INTEGER || weights == TK_REAL) &&
      !memchr(chunk->columns[WORD_COLUMN].types, TK_NULL, chunk->count)) {
    vocab->real_weights |= weights == TK_REAL;
    TK_TRY(count_collected_rows(cx, vocab));
    return count_chunk(cx, vocab, chunk);
  }
  place->column = WEIGHT_COLUMN;
  for (place->row = 0; place->row < chunk->count; place->row++) {
    tk_value value = tk_chunk_value(chunk, WORD_COLUMN, place->row);
    TK_TRY(
        tk_vocab_add_weighted(cx, vocab, &value, tk_chunk_value(chunk, WEIGHT_COLUMN, place->row)));
  }
  return TK_OK;
}

static tk_status append_candidates(tk_context *cx, tk_vocab *vocab, tk_keys *ranking) {
  void *payloads[TK_BATCH_KEYS];
  TK_TRY(tk_keys_append(cx, ranking, &vocab->batch, payloads));
  for (size_t i = 0; vocab->has_documents && i < vocab->batch.count; i++)
    *(int64_t *)payloads[i] = vocab->batch_documents[i];
  tk_key_batch_clear(&vocab->batch);
  return TK_OK;
}

static tk_status copy_best_candidates(tk_context *cx, tk_vocab *vocab, tk_keys_reader *reader,
                                      tk_keys *best) {
  TK_TRY(tk_keys_read(cx, &vocab->ranking, true, reader));
  for (int64_t i = 0; i < vocab->options.top_k; i++) {
    TK_TRY(tk_keys_next(cx, reader));
    TK_TRY(tk_key_add_bytes(cx, &vocab->batch, reader->key));
    if (vocab->has_documents)
      vocab->batch_documents[vocab->batch.count] = *(const int64_t *)reader->payload;
    if (tk_key_end(&vocab->batch))
      TK_TRY(append_candidates(cx, vocab, best));
  }
  vocab->least_count = tk_key_take_value(&reader->key, false, NULL);
  return append_candidates(cx, vocab, best);
}

/* Keeps the best top_k candidates, the last of which sets the count that others must reach. */
static tk_status cut_candidates(tk_context *cx, tk_vocab *vocab) {
  tk_keys best = {
      .payload_size = vocab->ranking.payload_size, .may_spill = true, .descending = true};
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
  bool too_rare = count.type == TK_INTEGER && vocab->least_count.type == TK_INTEGER
                      ? count.integer < vocab->least_count.integer
                      : tk_value_compare(count, vocab->least_count) < 0;
  if (too_rare || vocab->reader.key.bytes[0] == TK_TAG_NULL)
    return TK_OK;
  if (vocab->has_documents)
    vocab->batch_documents[vocab->batch.count] =
        ((const vocab_tally *)vocab->reader.payload)->documents;
  TK_TRY(tk_key_add_value(cx, &vocab->batch, &count, false));
  TK_TRY(tk_key_add_bytes(cx, &vocab->batch, vocab->reader.key));
  if (!tk_key_end(&vocab->batch))
    return TK_OK;
  TK_TRY(append_candidates(cx, vocab, &vocab->ranking));
  size_t candidates = vocab->ranking.count;
  bool too_many = candidates >= FEWEST_CANDIDATES && candidates / 4 > (size_t)vocab->options.top_k;
  return too_many ? cut_candidates(cx, vocab) : TK_OK;
}

static tk_status add_candidates(tk_context *cx, tk_vocab *vocab, tk_keys *counts) {
  tk_keys_close(cx, &vocab->reader);
  TK_TRY(tk_keys_read(cx, counts, false, &vocab->reader));
  while (vocab->options.top_k != 0) {
    TK_TRY(tk_keys_next(cx, &vocab->reader));
    if (!vocab->reader.key.bytes)
      break;
    TK_TRY(add_candidate(cx, vocab));
  }
  return TK_OK;
}

/* Partitions are ranked where they are, unless a run may have more of their keys' counts. */
static tk_status rank_vocab(tk_context *cx, tk_vocab *vocab) {
  tk_partitions *partitions = &vocab->partitions;
  TK_TRY(count_collected_rows(cx, vocab));
  if (tk_keys_spilled(&vocab->counts))
    TK_TRY(tk_partitions_gather(cx, partitions));
  tk_key_batch_clear(&vocab->batch);
  for (size_t i = 0; i < partitions->count; i++)
    TK_TRY(add_candidates(cx, vocab, &partitions->tables[i]));
  tk_partitions_free(cx, partitions);
  TK_TRY(add_candidates(cx, vocab, &vocab->counts));
  return append_candidates(cx, vocab, &vocab->ranking);
}

tk_status tk_vocab_rewind(tk_context *cx, tk_vocab *vocab) {
  if (!vocab->ranked)
    TK_TRY(rank_vocab(cx, vocab));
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

int64_t tk_vocab_documents(const tk_vocab *vocab) {
  assert(vocab->has_documents);
  return *(const int64_t *)vocab->reader.payload;
}

static tk_status write_vocab_json(tk_context *cx, tk_vocab *vocab, bool counted, tk_buffer *out) {
  out->size = 0;
  TK_TRY(tk_vocab_rewind(cx, vocab));
  TK_TRY(tk_buffer_append_string(cx, out, "["));
  for (;;) {
    tk_value pair[2];
    bool found;
    TK_TRY(tk_vocab_next(cx, vocab, &pair[0], &pair[1], &found));
    if (!found)
      return tk_buffer_append_string(cx, out, "]");
    if (vocab->given > 1)
      TK_TRY(tk_buffer_append_string(cx, out, ","));
    TK_TRY(counted ? tk_json_append_values(cx, out, pair, 2)
                   : tk_json_append_value(cx, out, pair[0]));
  }
}

tk_status tk_vocab_json(tk_context *cx, tk_vocab *vocab, tk_buffer *out) {
  return write_vocab_json(cx, vocab, false, out);
}

tk_status tk_vocab_counts_json(tk_context *cx, tk_vocab *vocab, tk_buffer *out) {
  return write_vocab_json(cx, vocab, true, out);
}

void tk_vocab_free(tk_context *cx, tk_vocab *vocab) {
  if (!vocab)
    return;
  tk_keys_close(cx, &vocab->reader);
  tk_keys_free(cx, &vocab->counts);
  tk_keys_free(cx, &vocab->ranking);
  tk_partitions_free(cx, &vocab->partitions);
  tk_key_batch_free(cx, &vocab->batch);
  tk_chunk_builder_free(cx, &vocab->rows);
  tk_delete(cx, vocab);
}

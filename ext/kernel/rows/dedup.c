/* Deduplicates a stream. Rows wait on a tape while their keys are looked up, and the key table maps
 * each key to the position of the row that it keeps.
 *
 * While the table fits in memory, each batch of keys decides its rows at once. After that the table
 * only collects (key, position) pairs, and a pass over them in order decides all the rows so far.
 * The stream is then read in stretches that grow fourfold, so it stays lazy at a linear cost.
 * Keeping the last row of each key is one such pass, at the end. */
#include "../keys/keys.h"
#include "row_tape.h"
#include "rows.h"

enum {
  ROWS_BEFORE_BATCHING = 1024, /* a short LIMIT reads no row that it does not need */
  LARGEST_WAITING_BATCH = 16 * 1024,
  DEAD_BYTES_ALLOWED = 128 * 1024
};

struct tk_dedup {
  tk_dedup_options options;
  int64_t position;    /* of the last row added */
  int64_t decided;     /* no row up to here is waiting */
  int64_t waiting;     /* rows on the tape */
  uint64_t live_bytes; /* on the tape when replaced rows were last dropped */
  bool giving;
  const tk_chunk *chunk;
  size_t taken; /* of its rows */
  tk_keys keys;
  tk_key_batch batch;
  tk_tape rows;
  tk_tape_reader replay;
  /* The rows to give: after a batch, a bit for each; after a pass, their positions. */
  uint64_t kept_bits;
  bool after_pass;
  tk_keys kept;
  tk_keys_reader kept_reader;
  tk_array last_key;
};

tk_status tk_dedup_new(tk_context *cx, const tk_dedup_options *options, tk_dedup **dedup) {
  *dedup = tk_new(cx, sizeof **dedup);
  if (!*dedup)
    return TK_NO_MEMORY;
  (*dedup)->options = *options;
  (*dedup)->keys = (tk_keys){.payload_size = sizeof(int64_t), .may_spill = true};
  (*dedup)->kept.may_spill = true;
  (*dedup)->replay.block = TK_TAPE_BLOCK;
  return TK_OK;
}

/* Does the row at `position` replace the one that its key has kept, at `kept` (0 if none)? */
static bool row_is_kept(const tk_dedup *dedup, int64_t kept, int64_t position) {
  int64_t window = dedup->options.window;
  return (kept == 0) | (window > 0 && position - kept > window) | dedup->options.keep_last;
}

static bool key_is_in_window(const void *payload, const void *user) {
  const tk_dedup *dedup = user;
  return !row_is_kept(dedup, *(const int64_t *)payload, dedup->decided + 1);
}

/* Forgets the keys that have left the window, once they are at least half of the table. */
static void forget_old_keys(tk_context *cx, tk_dedup *dedup) {
  size_t window = (size_t)dedup->options.window;
  if (window > 0 && dedup->keys.count / 2 > window + TK_BATCH_KEYS)
    tk_keys_retain(cx, &dedup->keys, key_is_in_window, dedup);
}

static tk_status file_batch(tk_context *cx, tk_dedup *dedup) {
  tk_keys *keys = &dedup->keys;
  void *payloads[TK_BATCH_KEYS];
  size_t count = dedup->batch.count;
  int64_t first = dedup->position - (int64_t)count + 1;
  if (!tk_keys_spilled(keys)) {
    forget_old_keys(cx, dedup);
    if (keys->count > 0 && !tk_keys_has_room(cx, keys, &dedup->batch)) {
      TK_TRY(tk_tape_flush(cx, &dedup->rows));
      TK_TRY(tk_keys_spill(cx, keys));
    }
  }
  TK_TRY(tk_keys_spilled(keys) ? tk_keys_append(cx, keys, &dedup->batch, payloads)
                               : tk_keys_lookup(cx, keys, &dedup->batch, payloads));
  uint64_t bits = 0;
  for (size_t i = 0; i < count; i++) {
    int64_t *kept = payloads[i];
    bool keep = row_is_kept(dedup, *kept, first + (int64_t)i);
    *kept = keep ? first + (int64_t)i : *kept;
    bits |= (UINT64_C(1) << i) * keep;
  }
  dedup->kept_bits = bits;
  tk_key_batch_clear(&dedup->batch);
  return TK_OK;
}

static tk_status file_kept_positions(tk_context *cx, tk_dedup *dedup) {
  void *payloads[TK_BATCH_KEYS];
  TK_TRY(tk_keys_append(cx, &dedup->kept, &dedup->batch, payloads));
  tk_key_batch_clear(&dedup->batch);
  return TK_OK;
}

static tk_status note_kept(tk_context *cx, tk_dedup *dedup, int64_t position) {
  tk_value key = tk_integer(position);
  if (position <= dedup->decided)
    return TK_OK;
  TK_TRY(tk_key_add_value(cx, &dedup->batch, &key, true));
  return tk_key_end(&dedup->batch) ? file_kept_positions(cx, dedup) : TK_OK;
}

/* Equal keys are together, and in the order of their positions. */
static tk_status find_kept_rows(tk_context *cx, tk_dedup *dedup, tk_keys_reader *pairs) {
  tk_array *last_key = &dedup->last_key;
  int64_t kept = 0;
  TK_TRY(tk_keys_read(cx, &dedup->keys, false, pairs));
  for (;;) {
    TK_TRY(tk_keys_next(cx, pairs));
    if (!pairs->key.bytes)
      break;
    int64_t position = *(const int64_t *)pairs->payload;
    bool new_key =
        kept == 0 || tk_text_compare(pairs->key, (tk_text){last_key->data, last_key->size});
    if (new_key) {
      TK_TRY(tk_array_grow(cx, last_key, pairs->key.size));
      memcpy(last_key->data, pairs->key.bytes, last_key->size = pairs->key.size);
    } else if (!row_is_kept(dedup, kept, position)) {
      continue;
    }
    if (new_key || !dedup->options.keep_last)
      TK_TRY(note_kept(cx, dedup, kept));
    kept = position;
  }
  TK_TRY(note_kept(cx, dedup, kept));
  return file_kept_positions(cx, dedup);
}

static tk_status decide_by_pass(tk_context *cx, tk_dedup *dedup) {
  tk_keys_reader pairs;
  tk_status status = find_kept_rows(cx, dedup, &pairs);
  tk_keys_close(cx, &pairs);
  TK_TRY(status);
  dedup->after_pass = true;
  return tk_keys_read(cx, &dedup->kept, true, &dedup->kept_reader);
}

static tk_status next_kept_position(tk_context *cx, tk_dedup *dedup, int64_t *position) {
  *position = 0;
  if (dedup->after_pass) {
    TK_TRY(tk_keys_next(cx, &dedup->kept_reader));
    if (dedup->kept_reader.key.bytes)
      *position = tk_key_take_value(&dedup->kept_reader.key, true, NULL).integer;
  } else if (dedup->kept_bits) {
    *position = dedup->decided + 1 + __builtin_ctzll(dedup->kept_bits);
    dedup->kept_bits &= dedup->kept_bits - 1;
  }
  return TK_OK;
}

/* record->bytes is NULL after the last one. */
static tk_status next_kept_record(tk_context *cx, tk_dedup *dedup, tk_text *record) {
  int64_t position;
  record->bytes = NULL;
  TK_TRY(next_kept_position(cx, dedup, &position));
  if (position == 0)
    return TK_OK;
  do
    TK_TRY(tk_tape_read_record(cx, &dedup->rows, &dedup->replay, record));
  while (tk_record_number(*record) != position);
  return TK_OK;
}

static void clear_waiting_rows(tk_context *cx, tk_dedup *dedup) {
  if (dedup->after_pass) {
    tk_keys_close(cx, &dedup->kept_reader);
    tk_keys_free(cx, &dedup->kept);
  }
  tk_tape_clear(cx, &dedup->rows);
  dedup->replay.at = 0;
  dedup->replay.window.size = 0;
  dedup->waiting = 0;
  dedup->after_pass = dedup->giving = false;
}

static tk_status copy_kept_rows(tk_context *cx, tk_dedup *dedup, tk_tape *live) {
  TK_TRY(decide_by_pass(cx, dedup));
  for (;;) {
    tk_text record;
    char *copy;
    TK_TRY(next_kept_record(cx, dedup, &record));
    if (!record.bytes)
      return TK_OK;
    TK_TRY(tk_tape_add_record(cx, live, record.size, &copy));
    memcpy(copy, record.bytes, record.size);
  }
}

/* Drops the rows that a later one has replaced, so that memory follows the keys. */
static tk_status drop_replaced_rows(tk_context *cx, tk_dedup *dedup) {
  tk_tape live = {0};
  tk_status status = copy_kept_rows(cx, dedup, &live);
  clear_waiting_rows(cx, dedup);
  tk_tape_free(cx, &dedup->rows);
  dedup->rows = live;
  dedup->live_bytes = tk_tape_size(&live);
  dedup->waiting = (int64_t)dedup->keys.count;
  return status;
}

static tk_status start_giving(tk_context *cx, tk_dedup *dedup) {
  dedup->giving = true;
  bool by_pass = dedup->options.keep_last || tk_keys_spilled(&dedup->keys);
  return by_pass ? decide_by_pass(cx, dedup) : TK_OK;
}

__attribute__((noinline)) static tk_status finish_batch(tk_context *cx, tk_dedup *dedup,
                                                        bool *ready) {
  TK_TRY(file_batch(cx, dedup));
  bool spilled = tk_keys_spilled(&dedup->keys);
  if (dedup->options.keep_last) {
    bool mostly_dead = dedup->waiting > 3 * (int64_t)dedup->keys.count &&
                       tk_tape_size(&dedup->rows) > 2 * dedup->live_bytes + DEAD_BYTES_ALLOWED;
    return mostly_dead && !spilled ? drop_replaced_rows(cx, dedup) : TK_OK;
  }
  if (spilled && dedup->waiting < 3 * dedup->decided)
    return dedup->rows.file ? TK_OK : tk_tape_flush(cx, &dedup->rows);
  *ready = true;
  return start_giving(cx, dedup);
}

tk_status tk_dedup_add(tk_context *cx, tk_dedup *dedup, const tk_value *row, bool *ready) {
  const tk_dedup_options *options = &dedup->options;
  *ready = false;
  dedup->waiting++;
  TK_TRY(tk_tape_add_row(cx, &dedup->rows, row, options->width, ++dedup->position));
  TK_TRY(tk_key_add_columns(cx, &dedup->batch, row, options->key, options->key_width));
  bool full =
      tk_key_end(&dedup->batch) || dedup->position <= ROWS_BEFORE_BATCHING ||
      (dedup->rows.tail.size > LARGEST_WAITING_BATCH && !dedup->rows.file && !options->keep_last);
  return full ? finish_batch(cx, dedup, ready) : TK_OK;
}

tk_status tk_dedup_end(tk_context *cx, tk_dedup *dedup) {
  if (dedup->waiting == 0)
    return TK_OK;
  if (dedup->batch.count > 0)
    TK_TRY(file_batch(cx, dedup));
  return start_giving(cx, dedup);
}

tk_status tk_dedup_add_chunk(tk_context *cx, tk_dedup *dedup, const tk_chunk *chunk) {
  (void)cx;
  dedup->chunk = chunk;
  dedup->taken = 0;
  return TK_OK;
}

static tk_status next_decided_row(tk_context *cx, tk_dedup *dedup, tk_value *row,
                                  int64_t *position) {
  tk_text record;
  *position = 0;
  if (!dedup->giving)
    return TK_OK;
  TK_TRY(next_kept_record(cx, dedup, &record));
  if (record.bytes) {
    *position = tk_record_number(record);
    tk_record_row(record, row, dedup->options.width);
  } else {
    clear_waiting_rows(cx, dedup);
    dedup->decided = dedup->position;
  }
  return TK_OK;
}

tk_status tk_dedup_next(tk_context *cx, tk_dedup *dedup, tk_value *row, int64_t *position) {
  for (;;) {
    TK_TRY(next_decided_row(cx, dedup, row, position));
    if (*position || !dedup->chunk)
      return TK_OK;
    tk_chunk_row(dedup->chunk, dedup->taken++, dedup->options.width, row);
    if (dedup->taken == dedup->chunk->count)
      dedup->chunk = NULL;
    TK_TRY(tk_dedup_add(cx, dedup, row, &(bool){false}));
  }
}

void tk_dedup_free(tk_context *cx, tk_dedup *dedup) {
  if (!dedup)
    return;
  tk_keys_close(cx, &dedup->kept_reader);
  tk_keys_free(cx, &dedup->kept);
  tk_keys_free(cx, &dedup->keys);
  tk_key_batch_free(cx, &dedup->batch);
  tk_tape_free(cx, &dedup->rows);
  tk_array_free(cx, &dedup->replay.window);
  tk_array_free(cx, &dedup->last_key);
  tk_delete(cx, dedup);
}

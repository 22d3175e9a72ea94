/* Deduplicates a stream. The key table maps each key to the last row that it kept.
 *
 * While the table fits in memory, each batch of keys decides its rows at once, and they are given
 * straight from their chunk. After that the rows wait on a tape, the table only collects (key,
 * position) pairs, and a *pass* over those in order decides all the rows so far. The stream is then
 * read in stretches that grow fourfold, so it stays lazy at a linear cost. Keeping the last row of
 * each key is one such pass, at the end. */
#include "../keys/partitions.h"
#include "row_tape.h"
#include "row_time.h"
#include "rows.h"

enum { DEAD_BYTES_ALLOWED = 128 * 1024, MARK_WORDS = TK_LONG_CHUNK_ROWS / 64 };

/* A key's payload. It ends before the time unless there is a `within`. */
typedef struct kept_row {
  int64_t position; /* It is 0 until the key has kept a row. */
  tk_row_time time;
} kept_row;

struct tk_dedup {
  tk_dedup_options options;
  tk_keys keys;
  tk_key_batch batch;
  int64_t position; /* of the last row that was looked up */
  int64_t decided;  /* no row up to here is waiting */

  const tk_chunk *chunk;
  tk_time_reader time_reader;
  size_t batch_start, taken;          /* the chunk's rows before the last batch, and after it */
  uint16_t kept_rows[TK_LOOKUP_ROWS]; /* within that batch */
  size_t kept_count, given;

  tk_partitions partitions;
  bool chunk_is_marked; /* The partitions have decided all of the chunk's rows. */
  uint64_t *marks;      /* Each partition has a bit for each row, which is set if it keeps it. */

  tk_tape rows;
  tk_array boxed_row;
  int64_t waiting;     /* rows on the tape */
  uint64_t live_bytes; /* on the tape when replaced rows were last dropped */
  bool after_pass;
  tk_tape_reader replay;
  tk_keys kept; /* the positions of the rows that the pass keeps */
  tk_keys_reader kept_reader;
  tk_array last_key;
};

static bool dedup_is_timed(const tk_dedup *dedup) {
  return dedup->options.within.type != TK_NULL;
}

tk_status tk_dedup_new(tk_context *cx, const tk_dedup_options *options, tk_dedup **dedup) {
  assert(options->within.type == TK_NULL || (!options->window && !options->keep_last));
  *dedup = tk_new(cx, sizeof **dedup);
  if (!*dedup)
    return TK_NO_MEMORY;
  (*dedup)->options = *options;
  size_t payload_size = dedup_is_timed(*dedup) ? sizeof(kept_row) : sizeof(int64_t);
  (*dedup)->keys = (tk_keys){.payload_size = payload_size, .may_spill = true};
  (*dedup)->partitions = (tk_partitions){.whole = &(*dedup)->keys, .workers = options->workers};
  (*dedup)->kept.may_spill = true;
  (*dedup)->replay.block = TK_TAPE_BLOCK;
  return TK_OK;
}

/* Does the row at `position` replace the one that its key has kept, at `kept` (0 if none)? */
static bool row_is_kept(const tk_dedup *dedup, int64_t kept, int64_t position) {
  int64_t window = dedup->options.window;
  return (kept == 0) | (window > 0 && position - kept > window) | dedup->options.keep_last;
}

/* Does a row at this time replace the one that its key has kept? */
static bool time_is_kept(const tk_dedup *dedup, const kept_row *kept, const tk_row_time *time) {
  return kept->position == 0 || !tk_times_are_within(&kept->time, time, dedup->options.within);
}

static bool key_is_in_window(const void *payload, const void *user) {
  const tk_dedup *dedup = user;
  return !row_is_kept(dedup, *(const int64_t *)payload, dedup->decided + 1);
}

/* Forgets the keys that have left the window, once they are at least half of the table. */
static void forget_old_keys(tk_dedup *dedup) {
  uint64_t window = (uint64_t)dedup->options.window;
  if (window > 0 && dedup->keys.count / 2 > window + TK_BATCH_KEYS)
    tk_keys_retain(&dedup->keys, key_is_in_window, dedup);
}

/* These two decide the chunk's next `count` rows, list those that are kept, and give how many. */

static size_t keep_by_position(tk_dedup *dedup, void *const *payloads, size_t count) {
  int64_t first = dedup->position + 1;
  size_t kept_count = 0;
  for (size_t i = 0; i < count; i++) {
    int64_t *kept = payloads[i];
    bool keep = row_is_kept(dedup, *kept, first + (int64_t)i);
    *kept = keep ? first + (int64_t)i : *kept;
    dedup->kept_rows[kept_count] = (uint16_t)i;
    kept_count += keep;
  }
  return kept_count;
}

static size_t keep_by_time(tk_dedup *dedup, void *const *payloads, size_t count) {
  const tk_row_time *times = (const tk_row_time *)dedup->time_reader.times.data + dedup->taken;
  size_t kept_count = 0;
  for (size_t i = 0; i < count; i++) {
    kept_row *kept = payloads[i];
    if (time_is_kept(dedup, kept, &times[i])) {
      *kept = (kept_row){dedup->position + 1 + (int64_t)i, times[i]};
      dedup->kept_rows[kept_count++] = (uint16_t)i;
    }
  }
  return kept_count;
}

static void mark_first_rows(void *user, const tk_found_rows *found) {
  const tk_dedup *dedup = user;
  uint64_t *marks = dedup->marks + found->partition * MARK_WORDS;
  int64_t first = dedup->position + 1;
  for (size_t i = 0, count = found->count; i < count; i++) {
    int64_t *kept = found->payloads[i];
    uint32_t row = found->rows[i];
    bool keep = *kept == 0;
    *kept |= (first + row) & -(int64_t)keep;
    marks[row / 64] |= (uint64_t)keep << row % 64;
  }
}

/* Helpers take part only where a row is kept for being its key's first. */
static tk_status mark_chunk(tk_context *cx, tk_dedup *dedup) {
  const tk_dedup_options *options = &dedup->options;
  tk_key_columns key = {dedup->chunk, options->key, options->key_width};
  dedup->chunk_is_marked = false;
  if (!tk_dedup_gains_from_long_chunks(options) || tk_keys_spilled(&dedup->keys) ||
      (!dedup->marks && dedup->chunk->count <= TK_CHUNK_ROWS))
    return TK_OK;
  if (!dedup->marks &&
      !(dedup->marks = tk_new(cx, sizeof(uint64_t[TK_MOST_PARTITIONS][MARK_WORDS]))))
    return TK_NO_MEMORY;
  return tk_partitions_fold(cx, &dedup->partitions, key, mark_first_rows, dedup,
                            &dedup->chunk_is_marked);
}

/* Lists the marked rows among the chunk's next `count`, clears their marks, and gives how many. */
static size_t keep_by_marks(tk_dedup *dedup, size_t count) {
  size_t kept_count = 0;
  for (size_t row = 0; row < count; row += 64) {
    uint64_t *marks = dedup->marks + (dedup->taken + row) / 64, kept = 0;
    for (size_t i = 0; i < dedup->partitions.count; i++, marks += MARK_WORDS) {
      kept |= *marks;
      *marks = 0;
    }
    for (; kept; kept &= kept - 1)
      dedup->kept_rows[kept_count++] = (uint16_t)(row + (size_t)__builtin_ctzll(kept));
  }
  return kept_count;
}

/* Files the keys of the chunk's next rows, and lists each row that replaces its key's. */
static tk_status file_keys(tk_context *cx, tk_dedup *dedup, size_t *filed) {
  tk_key_columns key = {dedup->chunk, dedup->options.key, dedup->options.key_width};
  size_t start = dedup->taken, end = dedup->chunk->count, count;
  tk_keys *keys = &dedup->keys;
  void *payloads[TK_LOOKUP_ROWS];
  if (!tk_keys_spilled(keys)) {
    forget_old_keys(dedup);
    if (tk_keys_is_full(cx, keys, &dedup->batch)) {
      TK_TRY(tk_tape_flush(cx, &dedup->rows));
      TK_TRY(tk_keys_spill(cx, keys));
    }
  }
  if (tk_keys_spilled(keys)) {
    TK_TRY(tk_key_batch_of_rows(cx, &dedup->batch, key, start, end));
    TK_TRY(tk_keys_append(cx, keys, &dedup->batch, payloads));
    count = dedup->batch.count;
  } else {
    TK_TRY(tk_keys_lookup_rows(cx, keys, &dedup->batch, key, start, end, payloads, &count));
  }
  dedup->kept_count = dedup_is_timed(dedup) ? keep_by_time(dedup, payloads, count)
                                            : keep_by_position(dedup, payloads, count);
  *filed = count;
  return TK_OK;
}

static tk_status file_batch(tk_context *cx, tk_dedup *dedup) {
  size_t start = dedup->taken, count = tk_min_size(dedup->chunk->count - start, TK_LOOKUP_ROWS);
  if (dedup->chunk_is_marked)
    dedup->kept_count = keep_by_marks(dedup, count);
  else
    TK_TRY(file_keys(cx, dedup, &count));
  dedup->given = 0;
  dedup->batch_start = start;
  dedup->taken += count;
  dedup->position += (int64_t)count;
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
  kept_row kept = {0}, row = {0};
  TK_TRY(tk_keys_read(cx, &dedup->keys, false, pairs));
  for (;;) {
    TK_TRY(tk_keys_next(cx, pairs));
    if (!pairs->key.bytes)
      break;
    memcpy(&row, pairs->payload, dedup->keys.payload_size);
    bool new_key = kept.position == 0 ||
                   tk_text_compare(pairs->key, (tk_text){last_key->data, last_key->size});
    if (new_key) {
      TK_TRY(tk_array_grow(cx, last_key, pairs->key.size));
      memcpy(last_key->data, pairs->key.bytes, last_key->size = pairs->key.size);
    } else if (dedup_is_timed(dedup) ? !time_is_kept(dedup, &kept, &row.time)
                                     : !row_is_kept(dedup, kept.position, row.position)) {
      continue;
    }
    if (new_key || !dedup->options.keep_last)
      TK_TRY(note_kept(cx, dedup, kept.position));
    kept = row;
  }
  TK_TRY(note_kept(cx, dedup, kept.position));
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

/* After a pass. record->bytes is NULL after the last one. */
static tk_status next_kept_record(tk_context *cx, tk_dedup *dedup, tk_text *record) {
  record->bytes = NULL;
  TK_TRY(tk_keys_next(cx, &dedup->kept_reader));
  if (!dedup->kept_reader.key.bytes)
    return TK_OK;
  int64_t position = tk_key_take_value(&dedup->kept_reader.key, true, NULL).integer;
  do
    TK_TRY(tk_tape_read_record(cx, &dedup->rows, &dedup->replay, record));
  while (tk_record_number(*record) != position);
  return TK_OK;
}

static void clear_waiting_rows(tk_context *cx, tk_dedup *dedup) {
  tk_keys_close(cx, &dedup->kept_reader);
  tk_keys_free(cx, &dedup->kept);
  tk_tape_clear(cx, &dedup->rows);
  dedup->replay.at = 0;
  dedup->replay.window.size = 0;
  dedup->waiting = 0;
  dedup->after_pass = false;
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

/* Puts the last batch's rows on the tape, and makes a pass if one is due. */
static tk_status make_batch_wait(tk_context *cx, tk_dedup *dedup) {
  int width = dedup->options.width;
  bool spilled = tk_keys_spilled(&dedup->keys);
  TK_TRY(tk_array_grow(cx, &dedup->boxed_row, (size_t)width * sizeof(tk_value)));
  if (spilled && !dedup->rows.file)
    TK_TRY(tk_tape_flush(cx, &dedup->rows));
  for (size_t row = dedup->batch_start; row < dedup->taken; row++, dedup->waiting++) {
    tk_chunk_row(dedup->chunk, row, width, dedup->boxed_row.data);
    TK_TRY(tk_tape_add_row(cx, &dedup->rows, dedup->boxed_row.data, width,
                           dedup->position + 1 - (int64_t)(dedup->taken - row)));
  }
  if (!dedup->options.keep_last)
    return dedup->waiting < 3 * dedup->decided ? TK_OK : decide_by_pass(cx, dedup);
  bool mostly_dead = dedup->waiting > 3 * (int64_t)dedup->keys.count &&
                     tk_tape_size(&dedup->rows) > 2 * dedup->live_bytes + DEAD_BYTES_ALLOWED;
  return mostly_dead && !spilled ? drop_replaced_rows(cx, dedup) : TK_OK;
}

static bool has_rows_to_give(const tk_dedup *dedup) {
  return dedup->given < dedup->kept_count || dedup->after_pass;
}

/* Takes the chunk's rows until there are some to give, or it has no more. */
static tk_status take_chunk_rows(tk_context *cx, tk_dedup *dedup) {
  while (dedup->chunk && !has_rows_to_give(dedup)) {
    if (dedup->taken == dedup->chunk->count) {
      dedup->chunk = NULL;
      break;
    }
    TK_TRY(file_batch(cx, dedup));
    if (dedup->options.keep_last || tk_keys_spilled(&dedup->keys)) {
      dedup->kept_count = 0;
      TK_TRY(make_batch_wait(cx, dedup));
    } else {
      dedup->decided = dedup->position;
    }
  }
  return TK_OK;
}

tk_status tk_dedup_add_chunk(tk_context *cx, tk_dedup *dedup, const tk_chunk *chunk,
                             tk_place *place) {
  assert(chunk->width == dedup->options.width);
  if (dedup_is_timed(dedup))
    TK_TRY(tk_read_row_times(cx, &dedup->time_reader, chunk, dedup->options.time, place));
  dedup->chunk = chunk;
  dedup->taken = 0;
  TK_TRY(mark_chunk(cx, dedup));
  return take_chunk_rows(cx, dedup);
}

tk_status tk_dedup_end(tk_context *cx, tk_dedup *dedup) {
  return dedup->waiting > 0 && !dedup->after_pass ? decide_by_pass(cx, dedup) : TK_OK;
}

/* *position is 0 once the pass has no more. */
static tk_status next_waiting_row(tk_context *cx, tk_dedup *dedup, tk_value *row,
                                  int64_t *position) {
  tk_text record;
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
  for (*position = 0; dedup->given == dedup->kept_count;) {
    TK_TRY(take_chunk_rows(cx, dedup));
    if (!has_rows_to_give(dedup))
      return TK_OK;
    if (dedup->after_pass)
      TK_TRY(next_waiting_row(cx, dedup, row, position));
    if (*position)
      return TK_OK;
  }
  size_t at = dedup->batch_start + dedup->kept_rows[dedup->given++];
  *position = dedup->position + 1 - (int64_t)(dedup->taken - at);
  tk_chunk_row(dedup->chunk, at, dedup->options.width, row);
  return TK_OK;
}

void tk_dedup_free(tk_context *cx, tk_dedup *dedup) {
  if (!dedup)
    return;
  tk_keys_close(cx, &dedup->kept_reader);
  tk_keys_free(cx, &dedup->kept);
  tk_keys_free(cx, &dedup->keys);
  tk_partitions_free(cx, &dedup->partitions);
  tk_delete(cx, dedup->marks);
  tk_key_batch_free(cx, &dedup->batch);
  tk_array_free(cx, &dedup->time_reader.times);
  tk_array_free(cx, &dedup->boxed_row);
  tk_tape_free(cx, &dedup->rows);
  tk_array_free(cx, &dedup->replay.window);
  tk_array_free(cx, &dedup->last_key);
  tk_delete(cx, dedup);
}

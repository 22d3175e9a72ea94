/* The key table in order: sorting it, spilling it as runs, and merging those.
 *
 * A run's record is a payload and then its key. Equal keys come out in the order of their arrival,
 * so a merge of payloads gives the same result every time. */
#include "keys.h"

enum { BYTES_IN_WORD = 7, SMALLEST_RUN_BLOCK = 1024, PREFETCH_AHEAD = 8 };

/* Seven bytes of a key from `start`, then how many it has from there, up to eight. */
static uint64_t key_word(tk_text key, size_t start) {
  size_t left = key.size - start;
  uint64_t word = 0;
  if (left > BYTES_IN_WORD)
    return (__builtin_bswap64(*(const tk_u64 *)(key.bytes + start)) & ~UINT64_C(0xff)) | 8;
  for (size_t i = 0; i < left; i++)
    word |= (uint64_t)(uint8_t)key.bytes[start + i] << (56 - 8 * i);
  return word | left;
}

static bool load_key_word(const void *table, tk_sort_item *items, size_t count, size_t depth) {
  const tk_keys *keys = table;
  uint64_t flip = keys->descending ? UINT64_MAX : 0;
  if (depth > 0 && ((items[0].word ^ flip) & 0xff) <= BYTES_IN_WORD)
    return false;
  for (size_t i = 0; i < count; i++)
    items[i].word = key_word(tk_keys_key(keys, items[i].position), depth * BYTES_IN_WORD) ^ flip;
  return true;
}

static tk_status sort_in_memory(tk_context *cx, tk_keys *keys, tk_keys_reader *reader) {
  if (keys->count < 2)
    return TK_OK;
  tk_array_free(cx, &keys->index);
  TK_TRY(tk_array_set_capacity(cx, &reader->order, 2 * keys->count * sizeof(tk_sort_item)));
  return tk_sort(cx, reader->order.data, keys->count, load_key_word, keys);
}

static void next_in_memory(tk_keys_reader *reader) {
  const tk_keys *keys = reader->keys;
  const tk_sort_item *order = reader->order.data;
  size_t position = reader->next;
  if (position == keys->count) {
    reader->key = (tk_text){0};
    return;
  }
  if (order && position + PREFETCH_AHEAD < keys->count)
    tk_keys_prefetch(keys, order[position + PREFETCH_AHEAD].position);
  if (order)
    position = order[position].position;
  reader->next++;
  reader->key = tk_keys_key(keys, position);
  reader->payload = tk_keys_payload(keys, position);
}

/* Writes all that `reader` has left as one run. */
static tk_status write_run(tk_context *cx, tk_keys_reader *reader, tk_tape *tape,
                           tk_array *run_ends) {
  size_t payload_size = reader->keys->payload_size;
  TK_TRY(tk_tape_flush(cx, tape));
  for (;;) {
    char *record;
    TK_TRY(tk_keys_next(cx, reader));
    if (!reader->key.bytes)
      break;
    TK_TRY(tk_tape_add_record(cx, tape, payload_size + reader->key.size, &record));
    memcpy(record, reader->payload, payload_size);
    memcpy(record + payload_size, reader->key.bytes, reader->key.size);
  }
  TK_TRY(tk_array_grow(cx, run_ends, run_ends->size + sizeof(uint64_t)));
  ((uint64_t *)run_ends->data)[run_ends->size / sizeof(uint64_t)] = tk_tape_size(tape);
  run_ends->size += sizeof(uint64_t);
  return TK_OK;
}

tk_status tk_keys_spill(tk_context *cx, tk_keys *keys) {
  for (size_t i = 0; keys->arena.size > SMALLEST_RUN_BLOCK && i < keys->count; i++)
    keys->longest_spilled_key = tk_max_size(keys->longest_spilled_key, tk_keys_key(keys, i).size);
  tk_keys_reader reader = {.keys = keys};
  tk_status status = sort_in_memory(cx, keys, &reader);
  if (status == TK_OK)
    status = write_run(cx, &reader, &keys->tape, &keys->run_ends);
  tk_keys_close(cx, &reader);
  tk_array_free(cx, &keys->index);
  keys->count = 0;
  keys->arena.size = 0;
  if (status != TK_OK || !tk_memory_is_crowded(cx))
    return status;
  tk_keys_free_entries(cx, keys);
  TK_TRY(tk_tape_flush(cx, &keys->tape));
  tk_array_free(cx, &keys->tape.tail);
  return TK_OK;
}

typedef struct spilled_run {
  uint64_t first_word; /* of the key, which settles most comparisons */
  tk_text key;
  uint64_t end;
  tk_tape_reader tape;
} spilled_run;

static size_t run_count(const tk_keys *keys) {
  return keys->run_ends.size / sizeof(uint64_t);
}

static bool run_comes_first(const tk_keys *keys, const spilled_run *a, const spilled_run *b) {
  if (a->first_word != b->first_word)
    return (a->first_word < b->first_word) != keys->descending;
  int order = tk_text_compare(a->key, b->key);
  return order ? (order < 0) != keys->descending : a < b;
}

static void sift_run_down(tk_keys_reader *reader, size_t at) {
  spilled_run **heap = reader->heap.data;
  size_t count = reader->heap.size / sizeof(spilled_run *);
  spilled_run *run = heap[at];
  for (size_t child; (child = 2 * at + 1) < count; at = child) {
    child += child + 1 < count && run_comes_first(reader->keys, heap[child + 1], heap[child]);
    if (run_comes_first(reader->keys, run, heap[child]))
      break;
    heap[at] = heap[child];
  }
  heap[at] = run;
}

/* Moves the run at heap[at] to its next key, or drops it if it has none. */
static tk_status advance_run(tk_context *cx, tk_keys_reader *reader, size_t at) {
  const tk_keys *keys = reader->keys;
  spilled_run **heap = reader->heap.data;
  spilled_run *run = heap[at];
  if (run->tape.at == run->end) {
    reader->heap.size -= sizeof(spilled_run *);
    heap[at] = heap[reader->heap.size / sizeof(spilled_run *)];
  } else {
    tk_text record;
    TK_TRY(tk_tape_read_record(cx, &keys->tape, &run->tape, &record));
    run->key = (tk_text){record.bytes + keys->payload_size, record.size - keys->payload_size};
    run->first_word = key_word(run->key, 0);
  }
  sift_run_down(reader, at);
  return TK_OK;
}

/* The bytes for the blocks of a merge. The rest is left for whatever its keys go into. */
static size_t merge_memory(const tk_context *cx) {
  return tk_memory_allowance(cx, 0) / 2;
}

static tk_status open_runs(tk_context *cx, tk_keys_reader *reader, size_t first, size_t count) {
  const uint64_t *ends = reader->keys->run_ends.data;
  size_t block = tk_min_size(TK_TAPE_BLOCK, merge_memory(cx) / count);
  TK_TRY(tk_array_set_capacity(cx, &reader->runs, count * sizeof(spilled_run)));
  TK_TRY(tk_array_set_capacity(cx, &reader->heap, count * sizeof(spilled_run *)));
  spilled_run *runs = reader->runs.data;
  spilled_run **heap = reader->heap.data;
  for (size_t i = 0; i < count; i++) {
    size_t run = first + i;
    runs[i] =
        (spilled_run){.end = ends[run], .tape = {.at = run ? ends[run - 1] : 0, .block = block}};
    heap[i] = &runs[i];
  }
  reader->runs.size = count * sizeof(spilled_run);
  reader->heap.size = count * sizeof(spilled_run *);
  for (size_t i = count; i-- > 0;)
    TK_TRY(advance_run(cx, reader, i));
  return TK_OK;
}

static tk_status next_merged(tk_context *cx, tk_keys_reader *reader) {
  const tk_keys *keys = reader->keys;
  spilled_run **heap = reader->heap.data;
  size_t payload_size = keys->payload_size;
  reader->key = (tk_text){0};
  if (reader->heap.size == 0)
    return TK_OK;
  /* Room for an aligned copy of a later payload, then this record. */
  tk_text key = heap[0]->key;
  TK_TRY(tk_array_grow(cx, &reader->current, 2 * payload_size + key.size));
  char *later = reader->current.data;
  char *payload = memcpy(later + payload_size, key.bytes - payload_size, payload_size + key.size);
  reader->payload = payload;
  reader->key = (tk_text){payload + payload_size, key.size};
  for (uint64_t first_word = heap[0]->first_word;;) {
    TK_TRY(advance_run(cx, reader, 0));
    if (!keys->merge || reader->heap.size == 0 || heap[0]->first_word != first_word ||
        tk_text_compare(heap[0]->key, reader->key) != 0)
      return TK_OK;
    keys->merge(payload, memcpy(later, heap[0]->key.bytes - payload_size, payload_size));
  }
}

/* Merges the runs, `width` at a time, onto a new tape. */
static tk_status merge_pass(tk_context *cx, tk_keys *keys, size_t width) {
  tk_keys merged = {0};
  tk_status status = TK_OK;
  for (size_t first = 0; status == TK_OK && first < run_count(keys); first += width) {
    tk_keys_reader reader = {.keys = keys};
    status = open_runs(cx, &reader, first, tk_min_size(width, run_count(keys) - first));
    if (status == TK_OK)
      status = write_run(cx, &reader, &merged.tape, &merged.run_ends);
    tk_keys_close(cx, &reader);
  }
  tk_keys_free(cx, keys);
  keys->tape = merged.tape;
  keys->run_ends = merged.run_ends;
  return status;
}

tk_status tk_keys_read(tk_context *cx, tk_keys *keys, bool sorted, tk_keys_reader *reader) {
  *reader = (tk_keys_reader){.keys = keys};
  if (!tk_keys_spilled(keys))
    return sorted ? sort_in_memory(cx, keys, reader) : TK_OK;
  if (keys->count > 0)
    TK_TRY(tk_keys_spill(cx, keys));
  tk_keys_free_entries(cx, keys);
  /* Each run in a merge holds a whole record. */
  size_t block = tk_max_size(SMALLEST_RUN_BLOCK, keys->payload_size + keys->longest_spilled_key);
  size_t width = tk_max_size(2, merge_memory(cx) / block);
  while (run_count(keys) > width)
    TK_TRY(merge_pass(cx, keys, width));
  return open_runs(cx, reader, 0, run_count(keys));
}

tk_status tk_keys_next(tk_context *cx, tk_keys_reader *reader) {
  TK_TRY(tk_tick(cx, 8));
  if (reader->runs.size > 0)
    return next_merged(cx, reader);
  next_in_memory(reader);
  return TK_OK;
}

void tk_keys_close(tk_context *cx, tk_keys_reader *reader) {
  spilled_run *runs = reader->runs.data;
  for (size_t i = 0; i < reader->runs.size / sizeof *runs; i++)
    tk_array_free(cx, &runs[i].tape.window);
  tk_array_free(cx, &reader->runs);
  tk_array_free(cx, &reader->heap);
  tk_array_free(cx, &reader->current);
  tk_array_free(cx, &reader->order);
}

/* The key table: exact, by the whole key, and the only thing that knows how to spill.
 *
 * Entries lie in one array in the order of their arrival: a key (inline up to 15 bytes, else in an
 * arena) and the user's payload. An open-addressed index points into it. Lookups go in batches, so
 * that their cache misses overlap. Past the memory limit a table that may spill writes its entries
 * to a tape as a sorted run and starts empty again; reading it in order merges the runs. */
#ifndef TK_KEYS_H
#define TK_KEYS_H

#include "../core/core.h"
#include "tape.h"

enum { TK_BATCH_KEYS = 64, TK_INLINE_KEY = 15 };

/* Keys that wait to be looked up together. Start it as {0}. A key is any bytes: add its parts, then
 * end it. */
typedef struct tk_key_batch {
  size_t count;
  uint32_t ends[TK_BATCH_KEYS];
  tk_array bytes;
} tk_key_batch;

/* encoding.c */

tk_status tk_key_add_bytes(tk_context *cx, tk_key_batch *batch, tk_text bytes);
/* Adds a value so that keys are equal and ordered, as bytes, just as their values are under
 * tk_value_compare. The `last` part of a key is shorter. A REAL is not NaN. */
tk_status tk_key_add_value(tk_context *cx, tk_key_batch *batch, const tk_value *value, bool last);
/* Takes the first value off `key`; a whole REAL comes back as an INTEGER. Text that is not `last`
 * is unescaped to *scratch, which advances and must have room for the whole key. */
tk_value tk_key_take_value(tk_text *key, bool last, char **scratch);

/* Ends a key. True if the batch is now full, and must be looked up and cleared. */
static inline bool tk_key_end(tk_key_batch *batch) {
  batch->ends[batch->count++] = (uint32_t)batch->bytes.size;
  return batch->count == TK_BATCH_KEYS || batch->bytes.size > 8192;
}

static inline tk_text tk_key_batch_key(const tk_key_batch *batch, size_t position) {
  size_t start = position ? batch->ends[position - 1] : 0;
  return (tk_text){(const char *)batch->bytes.data + start, batch->ends[position] - start};
}

static inline void tk_key_batch_clear(tk_key_batch *batch) {
  batch->count = 0;
  batch->bytes.size = 0;
}

void tk_key_batch_free(tk_context *cx, tk_key_batch *batch);

/* table.c */

/* Start it as {.payload_size = …}, with any of the other three settings. It allocates nothing until
 * its first key. */
typedef struct tk_keys {
  size_t payload_size; /* a multiple of 8 */
  bool may_spill;      /* else passing the limit is TK_MEMORY_LIMIT */
  bool descending;     /* the order in which it is read */
  /* Folds a key's payload from a later run into that from an earlier one. Without it, a reader
   * gives both. */
  void (*merge)(void *payload, const void *later);

  size_t count, room; /* entries in memory, and how many fit before it grows */
  tk_array entries, arena, index;
  tk_tape tape;
  tk_array run_ends; /* uint64_t offsets on the tape */
} tk_keys;

/* Finds or adds each key of the batch, and points payloads[i] at its payload, which is zero if the
 * key is new. The pointers last until the next change. */
tk_status tk_keys_lookup(tk_context *cx, tk_keys *keys, const tk_key_batch *batch, void **payloads);
/* Adds each key without looking for it, which makes the table a stable sorter. One table takes
 * lookups or appends between two spills, not both. */
tk_status tk_keys_append(tk_context *cx, tk_keys *keys, const tk_key_batch *batch, void **payloads);
/* Would a lookup of this batch leave everything in memory? */
bool tk_keys_has_room(const tk_context *cx, const tk_keys *keys, const tk_key_batch *batch);

/* The key of an entry. An inline one is padded with zeros, and its last byte is its size. */
typedef union tk_stored_key {
  uint64_t words[2];
  uint8_t bytes[TK_INLINE_KEY + 1];
  struct {
    uint32_t hash, size, offset, marker; /* the marker is all ones */
  } in_arena;
} tk_stored_key;

/* Entry `position` of those in memory, in the order of arrival. */
static inline tk_stored_key *tk_keys_entry(const tk_keys *keys, size_t position) {
  size_t entry_size = sizeof(tk_stored_key) + keys->payload_size;
  return (tk_stored_key *)((char *)keys->entries.data + position * entry_size);
}

static inline tk_text tk_keys_key(const tk_keys *keys, size_t position) {
  const tk_stored_key *key = tk_keys_entry(keys, position);
  if (key->bytes[TK_INLINE_KEY] <= TK_INLINE_KEY)
    return (tk_text){(const char *)key->bytes, key->bytes[TK_INLINE_KEY]};
  return (tk_text){(const char *)keys->arena.data + key->in_arena.offset, key->in_arena.size};
}

static inline void *tk_keys_payload(const tk_keys *keys, size_t position) {
  return tk_keys_entry(keys, position) + 1;
}

/* Which entry a payload from a lookup belongs to. */
static inline size_t tk_keys_position(const tk_keys *keys, const void *payload) {
  return (size_t)((const char *)payload - (const char *)tk_keys_payload(keys, 0)) /
         (sizeof(tk_stored_key) + keys->payload_size);
}

static inline bool tk_keys_spilled(const tk_keys *keys) {
  return keys->run_ends.size > 0;
}

/* Drops the entries in memory whose payload fails `keep`. */
void tk_keys_retain(tk_context *cx, tk_keys *keys,
                    bool (*keep)(const void *payload, const void *user), const void *user);
/* Gives back the memory of the entries, which it drops, and of the index. */
void tk_keys_free_entries(tk_context *cx, tk_keys *keys);
/* Empties the table, which keeps its settings. */
void tk_keys_free(tk_context *cx, tk_keys *keys);

/* runs.c */

/* Writes the entries in memory as a run, and drops them. */
tk_status tk_keys_spill(tk_context *cx, tk_keys *keys);

/* Reads all of a table's keys. The table must not change until the reader is closed. */
typedef struct tk_keys_reader {
  tk_text key;         /* key.bytes is NULL after the last one */
  const void *payload; /* aligned; both last until the next key */

  const tk_keys *keys;
  size_t next;
  tk_array order;               /* in memory */
  tk_array runs, heap, current; /* spilled */
} tk_keys_reader;

/* In the order of their bytes if `sorted`, else in whichever order is quickest. Close the reader
 * even if this fails. */
tk_status tk_keys_read(tk_context *cx, tk_keys *keys, bool sorted, tk_keys_reader *reader);
tk_status tk_keys_next(tk_context *cx, tk_keys_reader *reader);
void tk_keys_close(tk_context *cx, tk_keys_reader *reader);

#endif

/* The key table: exact, by the whole key, and the only thing that knows how to spill.
 *
 * Entries lie in one array in the order of their arrival: a key (inline up to 15 bytes, else in an
 * arena) and the user's payload. An open-addressed index points into it. Lookups go in batches, so
 * that their cache misses overlap. Past the memory limit a table that may spill writes its entries
 * to a tape as a sorted run and starts empty again; reading it in order merges the runs. */
#ifndef TK_KEYS_H
#define TK_KEYS_H

#include "encoding.h"
#include "tape.h"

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
  bool index_is_stale; /* The next lookup fills it again. */
  tk_tape tape;
  tk_array run_ends; /* uint64_t offsets on the tape */
  size_t longest_spilled_key;
} tk_keys;

/* Finds or adds each key of the batch, and points payloads[i] at its payload, which is zero if the
 * key is new. The pointers last until the next change. */
tk_status tk_keys_lookup(tk_context *cx, tk_keys *keys, const tk_key_batch *batch, void **payloads);
/* Adds each key without looking for it, which makes the table a stable sorter. One table takes
 * lookups or appends between two spills, not both. */
tk_status tk_keys_append(tk_context *cx, tk_keys *keys, const tk_key_batch *batch, void **payloads);

enum { TK_LOOKUP_ROWS = 512 };

/* As tk_keys_lookup, for *count rows from `start`: at least one, and at most TK_LOOKUP_ROWS before
 * `end`. `batch` is scratch. The table spills just before the first row that finds it full, so the
 * point of a spill does not depend on how the rows were cut into chunks. */
tk_status tk_keys_lookup_rows(tk_context *cx, tk_keys *keys, tk_key_batch *batch,
                              tk_key_columns key, size_t start, size_t end, void **payloads,
                              size_t *count);
/* Would tk_keys_lookup_rows spill first? */
bool tk_keys_is_full(const tk_context *cx, const tk_keys *keys, const tk_key_batch *batch);
/* The working memory that each key takes, beside the bytes of one that is not inline. */
size_t tk_keys_entry_cost(const tk_keys *keys);

static inline size_t tk_keys_memory(const tk_keys *keys) {
  return keys->entries.capacity + keys->arena.capacity + keys->index.capacity;
}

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

/* Both ends, since an entry often spans two cache lines. */
TK_INLINE void tk_keys_prefetch(const tk_keys *keys, size_t position) {
  __builtin_prefetch(tk_keys_entry(keys, position));
  __builtin_prefetch((const char *)tk_keys_entry(keys, position + 1) - 1);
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
void tk_keys_retain(tk_keys *keys, bool (*keep)(const void *payload, const void *user),
                    const void *user);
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

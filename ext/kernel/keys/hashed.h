/* Keys in the form in which a table holds them, and the steps of a lookup that only compute. Any
 * thread may take those, so the partitions use them as the table itself does. */
#ifndef TK_HASHED_H
#define TK_HASHED_H

#include "keys.h"

/* The offset of a long key counts from `long_keys`. */
typedef struct tk_hashed_keys {
  size_t count;
  const char *long_keys;
  tk_stored_key stored[TK_LOOKUP_ROWS];
  uint32_t hashes[TK_LOOKUP_ROWS];
} tk_hashed_keys;

static inline bool tk_key_is_long(const tk_stored_key *key) {
  return key->in_arena.marker == UINT32_MAX;
}

/* hashed.c */

/* Hashes the keys that are already stored, of which none is long. */
void tk_hash_inline_keys(tk_hashed_keys *hashed, uint64_t seed);
void tk_hash_batch(const tk_key_batch *batch, uint64_t seed, tk_hashed_keys *hashed);
/* Hashes up to `count` rows for as long as their keys are of the commonest kinds, which need no
 * batch. It gives false if that leaves too few to be worth a lookup. */
bool tk_hash_plain_rows(tk_key_columns key, size_t start, size_t count, uint64_t seed,
                        tk_hashed_keys *hashed);
/* The most bytes that tk_hash_rows can write to `long_keys`. */
size_t tk_long_keys_bound(tk_key_columns key, size_t start, size_t count);
/* Hashes `count` rows of any kind, and writes their long keys from long_keys + *offset on. */
void tk_hash_rows(tk_key_columns key, size_t start, size_t count, uint64_t seed, char *long_keys,
                  size_t *offset, tk_hashed_keys *hashed);
void tk_hash_entries(const tk_keys *keys, size_t start, size_t count, uint64_t seed,
                     uint32_t *hashes);

/* table.c */

/* Makes room for this many more keys and bytes of long ones, whatever the limit. */
tk_status tk_keys_reserve(tk_context *cx, tk_keys *keys, size_t count, size_t long_key_bytes);
/* The most memory that the table holds after that, with its index. */
size_t tk_keys_memory_to_reserve(const tk_keys *keys, size_t count, size_t long_key_bytes);
/* Gives the index its size for the table's room. That can leave it stale. */
tk_status tk_keys_size_index(tk_context *cx, tk_keys *keys);
/* Finds or adds each key, in a table that has the room and an index of its size. */
void tk_keys_probe(tk_keys *table, const tk_hashed_keys *hashed, uint64_t seed, void **payloads);
/* Copies an entry to a table that has room for it, and that lacks its key. */
void tk_keys_copy_entry(tk_keys *to, const tk_keys *from, size_t position);

#endif

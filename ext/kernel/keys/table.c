/* The key table in memory: lookups, and growth within the limit.
 *
 * The index is at most half full, with linear probing. The low bits of a key's 32-bit hash choose
 * its slot; the slot holds the other bits of the hash, and in the low bits the entry's position
 * plus one. So a probe seldom visits a wrong entry, and growth moves no entry. */
#include "hashed.h"

enum { SMALLEST_ROOM = 8, REINDEX_BATCH = 32, STAGE_KEYS = 16 };

static size_t table_entry_size(const tk_keys *keys) {
  return sizeof(tk_stored_key) + keys->payload_size;
}

static uint32_t index_mask(const tk_keys *keys) {
  return (uint32_t)(keys->index.size / sizeof(uint32_t) - 1);
}

static void reindex(tk_keys *keys, uint64_t seed) {
  uint32_t *index = memset(keys->index.data, 0, keys->index.size);
  uint32_t mask = index_mask(keys);
  for (size_t start = 0; start < keys->count; start += REINDEX_BATCH) {
    size_t count = tk_min_size(REINDEX_BATCH, keys->count - start);
    uint32_t hashes[REINDEX_BATCH];
    tk_hash_entries(keys, start, count, seed, hashes);
    for (size_t i = 0; i < count; i++)
      __builtin_prefetch(&index[hashes[i] & mask], 1);
    for (size_t i = 0; i < count; i++) {
      uint32_t slot = hashes[i] & mask;
      while (index[slot])
        slot = (slot + 1) & mask;
      index[slot] = (hashes[i] & ~mask) | (uint32_t)(start + i + 1);
    }
  }
  keys->index_is_stale = false;
}

tk_status tk_keys_size_index(tk_context *cx, tk_keys *keys) {
  if (keys->index.size >= 2 * keys->room * sizeof(uint32_t))
    return TK_OK;
  size_t size = sizeof(uint32_t) << (64 - __builtin_clzll(2 * keys->room - 1));
  tk_array_free(cx, &keys->index); /* Growing it would copy what is of no more use. */
  TK_TRY(tk_array_set_capacity(cx, &keys->index, size));
  keys->index.size = size;
  keys->index_is_stale = true;
  return tk_tick(cx, 4 * keys->count);
}

/* What the table would hold with every key of a batch added. */
typedef struct table_need {
  size_t count, arena;
} table_need;

static table_need need_with_batch(const tk_keys *keys, const tk_key_batch *batch) {
  return (table_need){keys->count + batch->count, keys->arena.size + batch->long_key_bytes};
}

static bool need_is_met(const tk_keys *keys, table_need need) {
  return need.count <= keys->room && need.arena <= keys->arena.capacity;
}

size_t tk_keys_entry_cost(const tk_keys *keys) {
  /* Sorting takes the index's place, and is the larger of the two. */
  return table_entry_size(keys) + 2 * sizeof(tk_sort_item);
}

/* How many times over the limit could meet this need. The batch is left out, since its size follows
 * the chunks. */
static double headroom(const tk_context *cx, const tk_keys *keys, const tk_key_batch *batch,
                       table_need need) {
  size_t held = tk_keys_memory(keys) + batch->bytes.capacity;
  size_t others = tk_min_size(cx->memory_used - held, cx->memory_limit);
  size_t allowed = keys->may_spill ? tk_memory_allowance(cx, held) : cx->memory_limit - others;
  return (double)allowed /
         ((double)need.count * (double)tk_keys_entry_cost(keys) + (double)need.arena);
}

bool tk_keys_is_full(const tk_context *cx, const tk_keys *keys, const tk_key_batch *batch) {
  return keys->count > 0 &&
         headroom(cx, keys, batch, (table_need){keys->count, keys->arena.size}) < 1;
}

/* Doubles `size` until it holds `needed`, but to no more than its share of the limit. */
static size_t grown_within(size_t size, size_t needed, double times) {
  while (size < needed)
    size *= 2;
  double share = times * (double)needed;
  return share < (double)size ? tk_max_size(needed, (size_t)share) : size;
}

static tk_status grow_table(tk_context *cx, tk_keys *keys, table_need need, double times) {
  size_t room = grown_within(tk_max_size(keys->room, SMALLEST_ROOM), need.count, times);
  size_t arena = grown_within(tk_max_size(keys->arena.capacity, 256), need.arena, times);
  if (room != keys->room)
    TK_TRY(tk_array_set_capacity(cx, &keys->entries, room * table_entry_size(keys)));
  keys->room = room;
  return arena && arena != keys->arena.capacity ? tk_array_set_capacity(cx, &keys->arena, arena)
                                                : TK_OK;
}

tk_status tk_keys_reserve(tk_context *cx, tk_keys *keys, size_t count, size_t long_key_bytes) {
  table_need need = {keys->count + count, keys->arena.size + long_key_bytes};
  return need_is_met(keys, need) ? TK_OK : grow_table(cx, keys, need, 2);
}

size_t tk_keys_memory_to_reserve(const tk_keys *keys, size_t count, size_t long_key_bytes) {
  table_need need = {keys->count + count, tk_add_sizes(keys->arena.size, long_key_bytes)};
  if (need_is_met(keys, need))
    return tk_keys_memory(keys);
  size_t room = need.count <= keys->room ? keys->room : 2 * need.count;
  size_t arena =
      need.arena <= keys->arena.capacity ? keys->arena.capacity : tk_multiply_sizes(2, need.arena);
  return tk_add_sizes(tk_multiply_sizes(room, table_entry_size(keys) + 4 * sizeof(uint32_t)),
                      arena);
}

static tk_status make_room(tk_context *cx, tk_keys *keys, const tk_key_batch *batch) {
  table_need need = need_with_batch(keys, batch);
  if (need_is_met(keys, need))
    return TK_OK;
  double times = headroom(cx, keys, batch, need);
  if (times < 1 && !keys->may_spill)
    return tk_fail_memory_limit(cx);
  if (times < 1 && keys->count > 0) {
    TK_TRY(tk_keys_spill(cx, keys));
    return make_room(cx, keys, batch);
  }
  return grow_table(cx, keys, need, times);
}

/* Adds an entry, and leaves its payload unset. */
TK_INLINE void *add_key(tk_keys *keys, const tk_stored_key *key, const char *long_keys) {
  tk_stored_key *entry = tk_keys_entry(keys, keys->count++);
  *entry = *key;
  if (tk_key_is_long(key)) {
    entry->in_arena.offset = (uint32_t)keys->arena.size;
    memcpy((char *)keys->arena.data + keys->arena.size, long_keys + key->in_arena.offset,
           key->in_arena.size);
    keys->arena.size += key->in_arena.size;
  }
  return entry + 1;
}

void tk_keys_copy_entry(tk_keys *to, const tk_keys *from, size_t position) {
  tk_u64 *payload = add_key(to, tk_keys_entry(from, position), from->arena.data);
  const tk_u64 *source = tk_keys_payload(from, position);
  for (size_t i = 0; i < from->payload_size / sizeof *payload; i++)
    payload[i] = source[i];
  to->index_is_stale = true;
}

TK_INLINE void *add_entry(tk_keys *keys, const tk_stored_key *key, const char *long_keys) {
  /* Most payloads are a word or three, for which a call to memset is slow. */
  tk_u64 *payload = add_key(keys, key, long_keys);
  if (keys->payload_size == 8)
    memset(payload, 0, 8);
  else if (keys->payload_size == 24)
    memset(payload, 0, 24);
  else
    memset(payload, 0, keys->payload_size);
  return payload;
}

TK_INLINE bool entry_has_key(const tk_keys *keys, const tk_stored_key *entry,
                             const tk_stored_key *key, const char *long_keys) {
  if (!tk_key_is_long(key))
    return entry->words[0] == key->words[0] && entry->words[1] == key->words[1];
  return entry->words[0] == key->words[0] && tk_key_is_long(entry) &&
         memcmp((const char *)keys->arena.data + entry->in_arena.offset,
                long_keys + key->in_arena.offset, key->in_arena.size) == 0;
}

/* The position plus one of the entry that the key's first two slots suggest, or 0. It has no
 * branch, since which of the two it is cannot be predicted. */
TK_INLINE uint32_t likely_entry(const uint32_t *index, uint32_t mask, uint32_t hash) {
  uint32_t first = index[hash & mask] ^ (hash & ~mask);
  uint32_t second = index[(hash + 1) & mask] ^ (hash & ~mask);
  uint32_t least = first < second ? first : second;
  return least & -(uint32_t)(least <= mask);
}

TK_INLINE void *find_or_add(tk_keys *keys, const tk_stored_key *key, uint32_t hash,
                            const char *long_keys) {
  uint32_t *index = keys->index.data;
  uint32_t mask = index_mask(keys);
  uint32_t slot = hash & mask;
  for (; index[slot]; slot = (slot + 1) & mask) {
    tk_stored_key *entry = tk_keys_entry(keys, (index[slot] & mask) - 1);
    if ((index[slot] ^ hash) <= mask && entry_has_key(keys, entry, key, long_keys))
      return entry + 1;
  }
  index[slot] = (hash & ~mask) | (uint32_t)(keys->count + 1);
  return add_entry(keys, key, long_keys);
}

/* This is a pipeline. A key's slot is fetched, some keys later its entry is, and some keys after
 * that it is used. */
void tk_keys_probe(tk_keys *table, const tk_hashed_keys *hashed, uint64_t seed,
                   void **restrict payloads) {
  if (table->index_is_stale)
    reindex(table, seed);
  tk_keys copy = *table; /* The compiler can hold a copy in registers across stores. */
  tk_keys *keys = &copy;
  size_t count = hashed->count;
  const uint32_t *index = keys->index.data;
  uint32_t mask = index_mask(keys);
  uint32_t likely[TK_LOOKUP_ROWS];
  assert(count <= TK_LOOKUP_ROWS);
  for (size_t slot_key = 0; slot_key < count + 2 * STAGE_KEYS; slot_key++) {
    size_t entry_key = slot_key - STAGE_KEYS, i = entry_key - STAGE_KEYS; /* they may wrap */
    if (slot_key < count)
      __builtin_prefetch(&index[hashed->hashes[slot_key] & mask]);
    if (entry_key < count) {
      likely[entry_key] = likely_entry(index, mask, hashed->hashes[entry_key]);
      tk_keys_prefetch(keys, likely[entry_key] - (likely[entry_key] != 0));
    }
    if (i >= count)
      continue;
    const tk_stored_key *key = &hashed->stored[i];
    tk_stored_key *entry = tk_keys_entry(keys, likely[i] - (likely[i] != 0));
    payloads[i] = likely[i] && entry_has_key(keys, entry, key, hashed->long_keys)
                      ? entry + 1
                      : find_or_add(keys, key, hashed->hashes[i], hashed->long_keys);
  }
  table->count = copy.count;
  table->arena.size = copy.arena.size;
}

tk_status tk_keys_lookup(tk_context *cx, tk_keys *keys, const tk_key_batch *batch,
                         void **payloads) {
  tk_hashed_keys hashed;
  if (batch->count == 0)
    return TK_OK;
  TK_TRY(tk_tick(cx, 16 * batch->count + batch->bytes.size));
  TK_TRY(make_room(cx, keys, batch));
  TK_TRY(tk_keys_size_index(cx, keys));
  tk_hash_batch(batch, cx->seed, &hashed);
  tk_keys_probe(keys, &hashed, cx->seed, payloads);
  return TK_OK;
}

tk_status tk_keys_lookup_rows(tk_context *cx, tk_keys *keys, tk_key_batch *batch,
                              tk_key_columns key, size_t start, size_t end, void **payloads,
                              size_t *count) {
  tk_hashed_keys hashed;
  assert(start < end && keys->may_spill);
  if (tk_keys_is_full(cx, keys, batch))
    TK_TRY(tk_keys_spill(cx, keys));
  tk_key_batch_clear(batch);
  if (!tk_hash_plain_rows(key, start, tk_min_size(end - start, TK_LOOKUP_ROWS), cx->seed,
                          &hashed)) {
    TK_TRY(tk_key_batch_of_rows(cx, batch, key, start, end));
    tk_hash_batch(batch, cx->seed, &hashed);
  }
  table_need need = {keys->count + hashed.count, keys->arena.size + batch->long_key_bytes};
  double times = headroom(cx, keys, batch, need);
  while (times < 1 && hashed.count > 1) { /* it could fill before the last of these rows */
    hashed.count = (hashed.count + 3) / 4;
    size_t key_bytes = batch->long_key_bytes ? batch->ends[hashed.count - 1] : 0;
    need = (table_need){keys->count + hashed.count, keys->arena.size + key_bytes};
    times = headroom(cx, keys, batch, need);
  }
  if (!need_is_met(keys, need))
    TK_TRY(grow_table(cx, keys, need, times));
  TK_TRY(tk_keys_size_index(cx, keys));
  tk_keys_probe(keys, &hashed, cx->seed, payloads);
  *count = hashed.count;
  return tk_tick(cx, 16 * hashed.count + batch->bytes.size);
}

tk_status tk_keys_append(tk_context *cx, tk_keys *keys, const tk_key_batch *batch,
                         void **payloads) {
  TK_TRY(tk_tick(cx, 8 * batch->count + batch->bytes.size));
  TK_TRY(make_room(cx, keys, batch));
  tk_hashed_keys hashed;
  tk_hash_batch(batch, cx->seed, &hashed);
  for (size_t i = 0; i < batch->count; i++)
    payloads[i] = add_entry(keys, &hashed.stored[i], hashed.long_keys);
  return TK_OK;
}

void tk_keys_retain(tk_keys *keys, bool (*keep)(const void *payload, const void *user),
                    const void *user) {
  size_t count = keys->count;
  keys->count = 0;
  keys->arena.size = 0;
  for (size_t i = 0; i < count; i++) {
    if (!keep(tk_keys_payload(keys, i), user))
      continue;
    tk_stored_key *entry =
        memmove(tk_keys_entry(keys, keys->count++), tk_keys_entry(keys, i), table_entry_size(keys));
    if (tk_key_is_long(entry)) {
      char *arena = keys->arena.data;
      memmove(arena + keys->arena.size, arena + entry->in_arena.offset, entry->in_arena.size);
      entry->in_arena.offset = (uint32_t)keys->arena.size;
      keys->arena.size += entry->in_arena.size;
    }
  }
  keys->index_is_stale = true;
}

void tk_keys_free_entries(tk_context *cx, tk_keys *keys) {
  tk_array_free(cx, &keys->entries);
  tk_array_free(cx, &keys->arena);
  tk_array_free(cx, &keys->index);
  keys->count = keys->room = 0;
}

void tk_keys_free(tk_context *cx, tk_keys *keys) {
  tk_keys_free_entries(cx, keys);
  tk_tape_free(cx, &keys->tape);
  tk_array_free(cx, &keys->run_ends);
}

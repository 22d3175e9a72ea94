/* Makes and hashes the stored form of keys. */
#include "hashed.h"

#include "hash.h"

TK_INLINE uint32_t inline_key_hash(const tk_stored_key *key, uint64_t seed) {
  return (uint32_t)XXH3_64bits_withSeed(key, sizeof *key, seed);
}

/* Gives the hash of a key that is at `offset` among the long keys, and has slack after it. */
TK_INLINE uint32_t make_stored_key(tk_text bytes, size_t offset, uint64_t seed,
                                   tk_stored_key *key) {
  static const uint8_t masks[32] = {255, 255, 255, 255, 255, 255, 255, 255,
                                    255, 255, 255, 255, 255, 255, 255, 255};
  if (bytes.size > TK_INLINE_KEY) {
    uint32_t hash = (uint32_t)XXH3_64bits_withSeed(bytes.bytes, bytes.size, seed);
    *key = (tk_stored_key){.in_arena = {hash, (uint32_t)bytes.size, (uint32_t)offset, UINT32_MAX}};
    return hash;
  }
  const tk_u64 *words = (const tk_u64 *)bytes.bytes;
  const tk_u64 *mask = (const tk_u64 *)(masks + 16 - bytes.size);
  tk_stored_key made = {{words[0] & mask[0], (words[1] & mask[1]) | (uint64_t)bytes.size << 56}};
  *key = made;
  return inline_key_hash(&made, seed);
}

void tk_hash_entries(const tk_keys *keys, size_t start, size_t count, uint64_t seed,
                     uint32_t *restrict hashes) {
  for (size_t i = 0; i < count; i++) {
    const tk_stored_key *key = tk_keys_entry(keys, start + i);
    hashes[i] = tk_key_is_long(key) ? key->in_arena.hash : inline_key_hash(key, seed);
  }
}

void tk_hash_inline_keys(tk_hashed_keys *hashed, uint64_t seed) {
  hashed->long_keys = NULL;
  for (size_t i = 0, count = hashed->count; i < count; i++)
    hashed->hashes[i] = inline_key_hash(&hashed->stored[i], seed);
}

void tk_hash_batch(const tk_key_batch *batch, uint64_t seed, tk_hashed_keys *restrict hashed) {
  const char *bytes = hashed->long_keys = batch->bytes.data;
  hashed->count = batch->count;
  for (size_t i = 0, start = 0; i < batch->count; start = batch->ends[i++])
    hashed->hashes[i] = make_stored_key((tk_text){bytes + start, batch->ends[i] - start}, start,
                                        seed, &hashed->stored[i]);
}

/* The commonest keys need no batch: one NULL, integer or short text. False for any other. */
TK_INLINE bool make_inline_key(const tk_column *column, size_t row, tk_stored_key *key) {
  size_t size = 1;
  *key = (tk_stored_key){{0, 0}};
  if (column->types[row] == TK_STRING) {
    tk_text text = {column->data[row].bytes, column->sizes[row]};
    if (text.size >= TK_INLINE_KEY)
      return false;
    key->bytes[0] = TK_TAG_STRING;
    if (text.size >= 4) {
      tk_copy_word(key->bytes + 1, text);
    } else if (text.size > 0) {
      key->bytes[1] = (uint8_t)text.bytes[0];
      key->bytes[1 + text.size / 2] = (uint8_t)text.bytes[text.size / 2];
      key->bytes[text.size] = (uint8_t)text.bytes[text.size - 1];
    }
    size += text.size;
  } else if (column->types[row] == TK_INTEGER) {
    size = (size_t)(tk_put_key_integer(key->bytes, column->data[row].integer) - key->bytes);
    if (column->data[row].integer == -1) /* the one integer that leaves ones after its key */
      memset(key->bytes + 1, 0, 8);
  } else if (column->types[row] == TK_NULL) {
    key->bytes[0] = TK_TAG_NULL;
  } else {
    return false;
  }
  key->bytes[TK_INLINE_KEY] = (uint8_t)size;
  return true;
}

bool tk_hash_plain_rows(tk_key_columns key, size_t start, size_t count, uint64_t seed,
                        tk_hashed_keys *restrict hashed) {
  size_t made = hashed->count = 0;
  if (key.count != 1)
    return false;
  tk_column column = key.chunk->columns[key.columns[0]];
  while (made < count && make_inline_key(&column, start + made, &hashed->stored[made]))
    made++;
  if (made < tk_min_size(count, TK_BATCH_KEYS))
    return false;
  hashed->count = made;
  /* This comes last, since a key that was just written in pieces is slow to read whole. */
  tk_hash_inline_keys(hashed, seed);
  return true;
}

size_t tk_long_keys_bound(tk_key_columns key, size_t start, size_t count) {
  uint64_t bound = TK_KEY_SLACK + (uint64_t)count * (uint64_t)key.count * TK_LONGEST_KEY_NUMBER;
  for (int i = 0; i < key.count; i++) {
    const tk_column *column = &key.chunk->columns[key.columns[i]];
    uint64_t text = 0;
    if (column->type == TK_MIXED || column->type >= TK_STRING)
      for (size_t row = start; row < start + count; row++)
        text += column->sizes[row] & -(uint32_t)(column->types[row] >= TK_STRING);
    bound += i == key.count - 1 ? text : 2 * text; /* Each zero byte is escaped. */
  }
  return tk_size_of_count(bound);
}

void tk_hash_rows(tk_key_columns key, size_t start, size_t count, uint64_t seed, char *long_keys,
                  size_t *offset, tk_hashed_keys *restrict hashed) {
  tk_hash_plain_rows(key, start, count, seed, hashed);
  for (size_t i = hashed->count; i < count; i++) {
    uint8_t *first = (uint8_t *)long_keys + *offset, *end = first;
    for (int part = 0; part < key.count; part++) {
      tk_value value = tk_chunk_value(key.chunk, key.columns[part], start + i);
      end = tk_put_key_value(end, &value, part == key.count - 1);
    }
    tk_text bytes = {(const char *)first, (size_t)(end - first)};
    hashed->hashes[i] = make_stored_key(bytes, *offset, seed, &hashed->stored[i]);
    *offset += bytes.size > TK_INLINE_KEY ? bytes.size : 0;
  }
  hashed->count = count;
  hashed->long_keys = long_keys;
}

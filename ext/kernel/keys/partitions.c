/* A chunk takes two jobs. The first hashes its rows by blocks, and sorts each block by partition,
 * so that a core reads no other's keys. In the second each partition looks up its own. In between,
 * the caller's thread makes room for the worst case. */
#include "partitions.h"

#include "hashed.h"

typedef struct key_block {
  tk_stored_key stored[TK_LOOKUP_ROWS];
  uint32_t hashes[TK_LOOKUP_ROWS];
  uint16_t rows[TK_LOOKUP_ROWS]; /* They count from the block's first. */
  uint16_t starts[TK_MOST_PARTITIONS + 1];
  size_t long_keys_start, long_keys_end;
} key_block;

typedef struct chunk_lookup {
  tk_partitions *partitions;
  tk_key_columns key;
  uint64_t seed;
  size_t blocks;
  tk_fold fold;
  void *user;
} chunk_lookup;

/* The low bits of a hash choose its slot, so the high ones choose its partition. */
TK_INLINE size_t partition_of(uint32_t hash, size_t partitions) {
  return (size_t)((uint64_t)hash * partitions >> 32);
}

static size_t wanted_partitions(const tk_partitions *partitions) {
  return tk_min_size((size_t)tk_workers_count(partitions->workers), TK_MOST_PARTITIONS);
}

/* This allows for every table to double while its old memory is still held, and so for gathering.
 * It is also more than the whole table would count for the same keys. */
static bool partitions_have_room(const tk_context *cx, const tk_partitions *partitions, size_t rows,
                                 size_t long_key_bytes) {
  const tk_keys *whole = partitions->whole;
  size_t held =
      tk_keys_memory(whole) + partitions->blocks.capacity + partitions->long_keys.capacity;
  double entry = (double)(sizeof(tk_stored_key) + whole->payload_size + 4 * sizeof(uint32_t));
  double added =
      (double)(whole->count + rows) * entry + (double)whole->arena.size + (double)long_key_bytes;
  double needed = (double)(wanted_partitions(partitions) + 1) * added;
  for (const tk_keys *keys = partitions->tables; keys < partitions->tables + partitions->count;
       keys++) {
    held += tk_keys_memory(keys);
    needed += (double)keys->count * entry + (double)keys->arena.size;
  }
  return (double)held + 2 * needed <= (double)tk_memory_allowance(cx, held);
}

/* Empties `from` into `count` tables. */
static tk_status deal_entries(tk_context *cx, tk_keys *from, tk_keys *to, size_t count) {
  uint32_t hashes[TK_LOOKUP_ROWS] = {0};
  for (size_t i = 0; i < count; i++)
    TK_TRY(tk_keys_reserve(cx, &to[i], from->count, from->arena.size));
  for (size_t start = 0; start < from->count; start += TK_LOOKUP_ROWS) {
    size_t entries = tk_min_size(from->count - start, TK_LOOKUP_ROWS);
    if (count > 1)
      tk_hash_entries(from, start, entries, cx->seed, hashes);
    for (size_t i = 0; i < entries; i++)
      tk_keys_copy_entry(&to[partition_of(hashes[i], count)], from, start + i);
    TK_TRY(tk_tick(cx, 8 * entries));
  }
  tk_keys_free_entries(cx, from);
  return TK_OK;
}

static tk_status divide_keys(tk_context *cx, tk_partitions *partitions) {
  partitions->count = wanted_partitions(partitions);
  for (size_t i = 0; i < partitions->count; i++)
    partitions->tables[i] = (tk_keys){.payload_size = partitions->whole->payload_size};
  return deal_entries(cx, partitions->whole, partitions->tables, partitions->count);
}

tk_status tk_partitions_gather(tk_context *cx, tk_partitions *partitions) {
  for (size_t i = 0; i < partitions->count; i++)
    TK_TRY(deal_entries(cx, &partitions->tables[i], partitions->whole, 1));
  tk_partitions_free(cx, partitions);
  return TK_OK;
}

static size_t rows_in_block(const tk_chunk *chunk, size_t block) {
  return tk_min_size(chunk->count - block * TK_LOOKUP_ROWS, TK_LOOKUP_ROWS);
}

static void hash_block(const chunk_lookup *lookup, size_t number) {
  key_block *block = (key_block *)lookup->partitions->blocks.data + number;
  size_t partitions = lookup->partitions->count, sorted = 0;
  tk_hashed_keys hashed;
  uint16_t order[TK_LOOKUP_ROWS + 1];
  tk_hash_rows(lookup->key, number * TK_LOOKUP_ROWS, rows_in_block(lookup->key.chunk, number),
               lookup->seed, lookup->partitions->long_keys.data, &block->long_keys_end, &hashed);
  block->starts[0] = 0;
  for (size_t partition = 0; partition < partitions;
       block->starts[++partition] = (uint16_t)sorted) {
    for (size_t i = 0; i < hashed.count; i++) {
      order[sorted] = (uint16_t)i;
      sorted += partition_of(hashed.hashes[i], partitions) == partition;
    }
  }
  for (size_t i = 0; i < sorted; i++) {
    block->stored[i] = hashed.stored[order[i]];
    block->hashes[i] = hashed.hashes[order[i]];
    block->rows[i] = order[i];
  }
}

/* A task takes several blocks, since one is done in microseconds. */
enum { BLOCKS_IN_TASK = 8 };

static void hash_blocks(void *user, size_t task, int worker) {
  const chunk_lookup *lookup = user;
  (void)worker;
  for (size_t i = task * BLOCKS_IN_TASK;
       i < tk_min_size((task + 1) * BLOCKS_IN_TASK, lookup->blocks); i++)
    hash_block(lookup, i);
}

static void fold_keys(const chunk_lookup *lookup, size_t partition, tk_hashed_keys *keys,
                      const uint32_t *rows) {
  void *payloads[TK_LOOKUP_ROWS];
  tk_keys_probe(&lookup->partitions->tables[partition], keys, lookup->seed, payloads);
  lookup->fold(lookup->user, &(tk_found_rows){keys->count, payloads, rows, .partition = partition});
  keys->count = 0;
}

static void fold_partition(void *user, size_t partition, int worker) {
  const chunk_lookup *lookup = user;
  tk_hashed_keys own;
  uint32_t rows[TK_LOOKUP_ROWS];
  (void)worker;
  own.long_keys = lookup->partitions->long_keys.data;
  own.count = 0;
  for (size_t number = 0; number < lookup->blocks; number++) {
    const key_block *block = (const key_block *)lookup->partitions->blocks.data + number;
    size_t start = block->starts[partition], count = block->starts[partition + 1] - start;
    if (own.count + count > TK_LOOKUP_ROWS)
      fold_keys(lookup, partition, &own, rows);
    memcpy(own.stored + own.count, block->stored + start, count * sizeof *own.stored);
    memcpy(own.hashes + own.count, block->hashes + start, count * sizeof *own.hashes);
    for (size_t i = 0; i < count; i++)
      rows[own.count + i] = (uint32_t)(number * TK_LOOKUP_ROWS + block->rows[start + i]);
    own.count += count;
  }
  fold_keys(lookup, partition, &own, rows);
}

static tk_status run_chunk_lookup(tk_context *cx, chunk_lookup *lookup, size_t long_keys_bound) {
  tk_partitions *partitions = lookup->partitions;
  size_t rows = lookup->key.chunk->count, long_key_bytes = 0;
  const key_block *blocks = partitions->blocks.data;
  tk_workers *workers = rows > TK_CHUNK_ROWS ? partitions->workers : NULL;
  TK_TRY(tk_array_grow(cx, &partitions->long_keys, long_keys_bound));
  tk_workers_run(workers, (lookup->blocks - 1) / BLOCKS_IN_TASK + 1, hash_blocks, lookup);
  for (size_t i = 0; i < lookup->blocks; i++)
    long_key_bytes += blocks[i].long_keys_end - blocks[i].long_keys_start;
  for (size_t i = 0; i < partitions->count; i++) {
    TK_TRY(tk_keys_reserve(cx, &partitions->tables[i], rows, long_key_bytes));
    TK_TRY(tk_keys_size_index(cx, &partitions->tables[i]));
  }
  tk_workers_run(workers, partitions->count, fold_partition, lookup);
  return tk_tick(cx, 16 * rows + long_key_bytes);
}

/* Gives each block its stretch of the long keys, and *bound the end of the last. */
static tk_status lay_out_blocks(tk_context *cx, const chunk_lookup *lookup, size_t *bound) {
  TK_TRY(tk_array_grow(cx, &lookup->partitions->blocks, lookup->blocks * sizeof(key_block)));
  key_block *blocks = lookup->partitions->blocks.data;
  for (size_t i = 0; i < lookup->blocks; i++) {
    blocks[i].long_keys_start = blocks[i].long_keys_end = *bound;
    *bound = tk_add_sizes(*bound, tk_long_keys_bound(lookup->key, i * TK_LOOKUP_ROWS,
                                                     rows_in_block(lookup->key.chunk, i)));
  }
  return TK_OK;
}

tk_status tk_partitions_fold(tk_context *cx, tk_partitions *partitions, tk_key_columns key,
                             tk_fold fold, void *user, bool *folded) {
  size_t rows = key.chunk->count, long_keys_bound = 0;
  chunk_lookup lookup = {partitions, key, cx->seed, (rows - 1) / TK_LOOKUP_ROWS + 1, fold, user};
  assert(partitions->whole->may_spill && rows <= TK_LONG_CHUNK_ROWS);
  /* Once the keys are divided they stay so for a short chunk, since gathering moves them all. */
  *folded =
      (partitions->count > 0 || (rows > TK_CHUNK_ROWS && wanted_partitions(partitions) > 1)) &&
      partitions_have_room(cx, partitions, rows, 0);
  if (*folded)
    TK_TRY(lay_out_blocks(cx, &lookup, &long_keys_bound));
  *folded = *folded && partitions_have_room(cx, partitions, rows, long_keys_bound);
  if (!*folded)
    return tk_partitions_gather(cx, partitions);
  if (partitions->count == 0)
    TK_TRY(divide_keys(cx, partitions));
  return run_chunk_lookup(cx, &lookup, long_keys_bound);
}

void tk_partitions_free(tk_context *cx, tk_partitions *partitions) {
  for (; partitions->count > 0; partitions->count--)
    tk_keys_free(cx, &partitions->tables[partitions->count - 1]);
  tk_array_free(cx, &partitions->blocks);
  tk_array_free(cx, &partitions->long_keys);
}

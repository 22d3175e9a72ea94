/* Shares the lookups of a key table among threads.
 *
 * The keys are divided by hash among tables of their own, and each table is one task. So each key
 * meets its rows in their order, and its payload gets the same bits as in the one table. Well
 * before that table would spill, the keys go back to it. So it also spills at the same row. */
#ifndef TK_PARTITIONS_H
#define TK_PARTITIONS_H

#include "../base/workers.h"
#include "keys.h"

enum { TK_MOST_PARTITIONS = 8 };

/* Some rows of a chunk, in ascending order, and the payloads of their keys. */
typedef struct tk_found_rows {
  size_t count;
  void *const *payloads;
  const uint32_t *rows; /* If it is NULL, they are the rows from `first` on. */
  size_t first;
  size_t partition;
} tk_found_rows;

TK_INLINE size_t tk_found_row(const tk_found_rows *found, size_t i) {
  return found->rows ? found->rows[i] : found->first + i;
}

/* Folds rows into their payloads. It runs on any thread, but on one at a time for each partition.
 */
typedef void (*tk_fold)(void *user, const tk_found_rows *found);

/* Start it with its first two members. */
typedef struct tk_partitions {
  tk_keys *whole; /* It must be able to spill, and it has no entries while the keys are divided. */
  tk_workers *workers;

  size_t count; /* It is 0 unless the keys are divided. */
  tk_keys tables[TK_MOST_PARTITIONS];
  tk_array blocks, long_keys; /* These hold the hashed keys of a chunk. */
} tk_partitions;

/* Looks up and folds all of a chunk's rows. If helpers would not gain or memory is short, *folded
 * is false instead, and all keys are in the whole table for the caller to go on with. */
tk_status tk_partitions_fold(tk_context *cx, tk_partitions *partitions, tk_key_columns key,
                             tk_fold fold, void *user, bool *folded);
/* Moves all keys back to the whole table, in no fixed order. */
tk_status tk_partitions_gather(tk_context *cx, tk_partitions *partitions);
void tk_partitions_free(tk_context *cx, tk_partitions *partitions);

#endif

/* Tells whether checkpoints have copied all of a WAL into the database file. The wal-index says so,
 * in a header that sqlite.org/walformat.html lays out and that every release must share.
 *
 * A reader holds one of two kinds of lock. With the first, it ignores the WAL, and no checkpoint
 * may write to the file. With the second, the WAL cannot start again, and no checkpoint may pass
 * the reader's last frame. Then copied frames <= our frames <= committed frames. If the outer two
 * are equal, the file is what we see, and it stays so for as long as we hold the lock. */
#include "pages.h"

enum { WAL_INDEX_REGION_SIZE = 32768, WAL_INDEX_VERSION = 3007000 };

/* The index starts with two copies of this header, and then the number of copied frames. */
typedef union wal_index_header {
  uint32_t words[12];
  struct {
    uint32_t version, padding, transactions;
    uint8_t is_initialized, checksum_order, page_size[2];
    uint32_t committed_frames;
  };
} wal_index_header;

/* Other processes write the index while we read it, so each read is kept apart from the next. */
static void read_index_words(sqlite3_file *handle, const volatile uint32_t *from, size_t count,
                             uint32_t *to) {
  for (size_t i = 0; i < count; i++)
    to[i] = from[i];
  handle->pMethods->xShmBarrier(handle);
}

bool tsql_wal_is_checkpointed(sqlite3_file *handle) {
  const sqlite3_io_methods *methods = handle->pMethods;
  volatile void *region = NULL;
  /* This gives the connection's own mapping, so xShmUnmap would take it from under SQLite. An index
   * that is read-only may be stale, and gives another code. */
  if (methods->iVersion < 2 || !methods->xShmMap || !methods->xShmBarrier ||
      methods->xShmMap(handle, 0, WAL_INDEX_REGION_SIZE, false, &region) != SQLITE_OK || !region)
    return false;
  const volatile uint32_t *index = region;
  wal_index_header seen[4];
  size_t words = TK_COUNT_OF(seen->words);
  uint32_t copied_frames;
  read_index_words(handle, index, words, seen[0].words);
  read_index_words(handle, index + words, words, seen[1].words);
  read_index_words(handle, index + 2 * words, 1, &copied_frames);
  read_index_words(handle, index, words, seen[2].words);
  read_index_words(handle, index + words, words, seen[3].words);
  for (size_t i = 1; i < TK_COUNT_OF(seen); i++)
    if (memcmp(seen[i].words, seen[0].words, sizeof seen->words) != 0)
      return false;
  /* A header of zeros agrees with itself too. */
  return seen->is_initialized && seen->version == WAL_INDEX_VERSION &&
         seen->committed_frames == copied_frames;
}

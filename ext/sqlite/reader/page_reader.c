/* Takes a table from its leaves to the sink.
 *
 * A *slab* is as many leaves as make about one chunk. The caller's thread reads a *round* of slabs,
 * any thread decodes each, and the caller's thread gives their chunks to the sink, in order. So the
 * sink sees the same rows for any number of helpers. With helpers, one round is decoded while the
 * round before it is given and the one after it is read. A sink that can share its own work among
 * the helpers gets the slabs of a round joined in one *long chunk*. */
#include "pages.h"

enum {
  MOST_SLABS_IN_ROUND = 32,
  SLAB_SHARE_OF_BUDGET = 16, /* Its pages get this, and its chunk as much again. */
  SLABS_BEFORE_HELPERS = 16  /* A small table is done before a thread could start. */
};

typedef struct page_slab {
  tsql_leaves leaves;
  void *memory; /* It holds the chunk and its hard rows. */
  size_t page_room;
  uint32_t *numbers;
  uint8_t *copies;
  size_t mapped;           /* So many pages are in SQLite's mapping. The rest are copies. */
  size_t given, completed; /* These count the chunk's rows, and its hard rows. */
  bool awaits_joining;     /* Its chunk is yet to be copied to row `joined_at` of the long one. */
  size_t joined_at;
} page_slab;

typedef struct page_round {
  const tsql_row_layout *layout;
  page_slab slabs[MOST_SLABS_IN_ROUND];
  size_t count, next;
} page_round;

struct tsql_page_reader {
  const tsql_reader *reader;
  tsql_page_scan scan;
  tsql_tree_walk walk;
  tsql_row_completer completer;
  size_t slab_pages, slabs_read;
  page_round rounds[2];
  tk_chunk picked; /* The sink sees these rows of a slab, by picked column. */
  tk_chunk joined; /* It is the long chunk, by picked column too. */
  void *joined_memory;
  tsql_progress progress;
  bool too_big; /* The next row passes the length limit. */
};

tk_status tsql_page_reader_open(const tsql_reader *reader, tsql_page_reader **opened) {
  tk_context *cx = reader->cx;
  tsql_page_scan scan;
  const char *obstacle;
  tk_status status = tsql_page_scan_open(cx, reader->source, reader->lazy, &scan, &obstacle);
  if (status == TK_OK && !obstacle && !(*opened = tk_new(cx, sizeof **opened)))
    status = TK_NO_MEMORY;
  if (status != TK_OK || obstacle) {
    tsql_page_scan_close(&scan);
    return status;
  }
  tsql_page_reader *pages = *opened;
  pages->reader = reader;
  pages->scan = scan;
  pages->completer.scan = &pages->scan;
  pages->rounds[0].layout = pages->rounds[1].layout = &pages->scan.layout;
  pages->slab_pages = 1;
  pages->picked.width = reader->source->width;
  pages->picked.columns = tk_new(cx, (size_t)pages->picked.width * sizeof(tk_column));
  if (!pages->picked.columns)
    return TK_NO_MEMORY;
  if (scan.is_empty)
    return TK_OK;
  return tsql_walk_start(cx, &pages->scan.file, scan.program.root_page, &pages->walk);
}

static size_t slab_bytes(const tsql_page_reader *pages) {
  return tk_chunk_budget(pages->scan.cx) / SLAB_SHARE_OF_BUDGET;
}

static size_t most_slab_rows(const tsql_page_reader *pages) {
  size_t row_bytes = tk_chunk_bytes(pages->scan.layout.width, TK_CHUNK_ROWS) / TK_CHUNK_ROWS;
  return tk_max_size(1, tk_min_size(slab_bytes(pages) / row_bytes, TK_CHUNK_ROWS));
}

static void unmap_slab(const tsql_page_reader *pages, page_slab *slab) {
  for (; slab->mapped > 0; slab->mapped--)
    tsql_unmap_page(&pages->scan.file, slab->numbers[slab->mapped - 1],
                    slab->leaves.pages[slab->mapped - 1]);
}

static void free_slab_pages(tk_context *cx, page_slab *slab) {
  tk_delete(cx, (void *)slab->leaves.pages);
  tk_delete(cx, slab->numbers);
  tk_delete(cx, slab->copies);
  slab->copies = NULL;
}

static tk_status prepare_slab(const tsql_page_reader *pages, page_slab *slab) {
  tk_context *cx = pages->scan.cx;
  tsql_leaves *leaves = &slab->leaves;
  unmap_slab(pages, slab);
  if (!slab->memory) {
    int width = pages->scan.layout.width;
    leaves->room = most_slab_rows(pages);
    size_t hard_bytes = leaves->room * sizeof *leaves->hard_rows;
    slab->memory = cx->host->reallocate(NULL, hard_bytes + tk_chunk_bytes(width, leaves->room));
    if (!slab->memory)
      return TK_NO_MEMORY;
    leaves->hard_rows = slab->memory;
    tk_chunk_lay_out(&leaves->chunk, width, leaves->room, (char *)slab->memory + hard_bytes);
  }
  if (slab->page_room < pages->slab_pages) {
    free_slab_pages(cx, slab);
    slab->page_room = pages->slab_pages;
    leaves->pages = tk_new(cx, slab->page_room * sizeof *leaves->pages);
    slab->numbers = tk_new(cx, slab->page_room * sizeof *slab->numbers);
  }
  leaves->count = 0;
  return leaves->pages && slab->numbers ? TK_OK : TK_NO_MEMORY;
}

/* A lazy reader maps nothing, since the application may write while its chunk is in use. */
static tk_status read_slab_pages(tsql_page_reader *pages, page_slab *slab) {
  tk_context *cx = pages->scan.cx;
  tsql_page_file *file = &pages->scan.file;
  tsql_leaves *leaves = &slab->leaves;
  for (; !pages->reader->lazy && slab->mapped < leaves->count; slab->mapped++) {
    TK_TRY(tsql_map_page(cx, file, slab->numbers[slab->mapped], &leaves->pages[slab->mapped]));
    if (!leaves->pages[slab->mapped])
      break;
  }
  for (size_t start = slab->mapped, end; start < leaves->count; start = end) {
    if (!slab->copies &&
        !(slab->copies = cx->host->reallocate(NULL, slab->page_room * file->page_size)))
      return TK_NO_MEMORY;
    for (end = start;
         end < leaves->count && slab->numbers[end] - slab->numbers[start] == end - start; end++)
      leaves->pages[end] = slab->copies + end * file->page_size;
    TK_TRY(tsql_read_pages(cx, file, slab->numbers[start], end - start,
                           slab->copies + start * file->page_size));
  }
  return TK_OK;
}

static tk_status read_slab(tsql_page_reader *pages, page_slab *slab) {
  tsql_leaves *leaves = &slab->leaves;
  TK_TRY(prepare_slab(pages, slab));
  while (leaves->count < pages->slab_pages && pages->walk.next_leaf) {
    slab->numbers[leaves->count++] = pages->walk.next_leaf;
    TK_TRY(tsql_walk_advance(pages->scan.cx, &pages->scan.file, &pages->walk));
  }
  TK_TRY(read_slab_pages(pages, slab));
  /* The next slab may be twice as large, if leaves like this one would still fit its chunk. */
  size_t cells = tsql_big_endian_16(leaves->pages[0] + TSQL_CELL_COUNT_AT);
  size_t fitting = tk_min_size(leaves->room / (cells + cells / 32 + 1),
                               slab_bytes(pages) / pages->scan.file.page_size);
  pages->slab_pages = tk_max_size(1, tk_min_size(2 * pages->slab_pages, fitting));
  pages->slabs_read++;
  return TK_OK;
}

static bool has_helpers(const tsql_page_reader *pages) {
  return pages->reader->workers && pages->slabs_read >= SLABS_BEFORE_HELPERS;
}

/* Two rounds keep to the budget for chunks. The round is empty after the last leaf. */
static tk_status read_round(tsql_page_reader *pages, page_round *round) {
  size_t bytes = 0, most_bytes = tk_chunk_budget(pages->scan.cx) / 2 - 2 * slab_bytes(pages);
  size_t most = has_helpers(pages) ? tk_min_size(pages->slabs_read / 2, MOST_SLABS_IN_ROUND) : 1;
  round->count = round->next = 0;
  while (round->count < most && bytes < most_bytes && pages->walk.next_leaf) {
    page_slab *slab = &round->slabs[round->count++];
    TK_TRY(read_slab(pages, slab));
    bytes += slab->page_room * pages->scan.file.page_size +
             tk_chunk_bytes(slab->leaves.chunk.width, slab->leaves.room);
  }
  return TK_OK;
}

static void decode_next_rows(const page_round *round, page_slab *slab) {
  tsql_decode_leaves(round->layout, &slab->leaves);
  slab->given = slab->completed = 0;
}

static void decode_slab(void *user, size_t task, int worker) {
  page_round *round = user;
  page_slab *slab = &round->slabs[task];
  (void)worker;
  slab->leaves.next_leaf = slab->leaves.next_cell = 0;
  decode_next_rows(round, slab);
}

/* Completes the slab's next hard rows, and gives the row at which the sink's chunk must end. */
static tk_status complete_hard_rows(tsql_page_reader *pages, page_slab *slab, size_t *end) {
  const tsql_leaves *leaves = &slab->leaves;
  pages->completer.used = 0;
  for (*end = leaves->chunk.count; slab->completed < leaves->hard_count; slab->completed++) {
    tsql_hard_row hard = leaves->hard_rows[slab->completed];
    size_t rows_before = hard.row - slab->given;
    bool done = false;
    tk_status status = tsql_complete_row(&pages->completer, leaves, hard,
                                         pages->progress.rows + (int64_t)rows_before, &done);
    if (status != TK_OK && rows_before > 0 &&
        tsql_error_code(pages->scan.cx, status) == SQLITE_TOOBIG) {
      pages->too_big = true; /* A LIMIT may end the query before this row. */
      done = false;
    } else {
      TK_TRY(status);
    }
    if (!done) {
      *end = hard.row;
      break;
    }
  }
  return TK_OK;
}

/* Points pages->picked at the slab's next rows, and counts them as given. */
static tk_status pick_chunk(tsql_page_reader *pages, page_slab *slab) {
  const tk_chunk *decoded = &slab->leaves.chunk;
  size_t start = slab->given, end;
  TK_TRY(tsql_page_scan_poll(&pages->scan));
  if (pages->too_big)
    return tsql_fail(pages->scan.cx, SQLITE_TOOBIG, sqlite3_errstr(SQLITE_TOOBIG));
  TK_TRY(complete_hard_rows(pages, slab, &end));
  assert(end > start);
  tk_chunk *chunk = &pages->picked;
  chunk->count = end - start;
  chunk->first_row = pages->progress.rows;
  for (int i = 0; i < chunk->width; i++)
    chunk->columns[i] = tsql_column_from(&decoded->columns[pages->scan.decoded_column[i]], start);
  slab->given = end;
  pages->progress.rows += (int64_t)chunk->count;
  if (pages->reader->lazy)
    pages->progress.last_rowid = tsql_rowid_of(&pages->scan.layout, &slab->leaves, end - 1);
  return TK_OK;
}

/* Gives the next slab of a decoded round that has rows to give or is damaged, or NULL. */
static page_slab *next_slab(page_round *round) {
  while (round->next < round->count) {
    page_slab *slab = &round->slabs[round->next];
    if (slab->given < slab->leaves.chunk.count || slab->leaves.damaged)
      return slab;
    if (slab->leaves.next_leaf < slab->leaves.count)
      decode_next_rows(round, slab);
    else
      round->next++;
  }
  return NULL;
}

static size_t most_joined_rows(const tsql_page_reader *pages) {
  size_t row_bytes = tk_chunk_bytes(pages->picked.width, TK_CHUNK_ROWS) / TK_CHUNK_ROWS;
  return tk_min_size(tk_chunk_budget(pages->scan.cx) / 4 / (row_bytes + 1), TK_LONG_CHUNK_ROWS);
}

/* A hard row is left for a chunk of its own slab, since it can fail and its text does not last. */
static bool can_join(const tsql_page_reader *pages, const page_slab *slab) {
  return slab && slab->given < slab->leaves.chunk.count && slab->leaves.hard_count == 0 &&
         pages->joined.count + slab->leaves.chunk.count <= most_joined_rows(pages);
}

typedef struct slab_joining {
  const tsql_page_reader *pages;
  page_round *round;
} slab_joining;

static void join_slab(void *user, size_t task, int worker) {
  const slab_joining *joining = user;
  const tsql_page_reader *pages = joining->pages;
  page_slab *slab = &joining->round->slabs[task];
  const tk_chunk *decoded = &slab->leaves.chunk;
  (void)worker;
  for (int i = 0; slab->awaits_joining && i < pages->joined.width; i++)
    tk_column_copy(&pages->joined.columns[i], slab->joined_at,
                   &decoded->columns[pages->scan.decoded_column[i]], decoded->count);
  slab->awaits_joining = false;
}

/* The copying is a job, so that rows stay in the cache of the core that decoded them. A slab that
 * has more to decode cannot wait for it. */
static tk_status join_slabs(tsql_page_reader *pages, page_round *round) {
  tk_chunk *joined = &pages->joined;
  if (!pages->joined_memory) {
    size_t room = most_joined_rows(pages);
    pages->joined_memory =
        pages->scan.cx->host->reallocate(NULL, tk_chunk_bytes(pages->picked.width, room) + 1);
    if (!pages->joined_memory)
      return TK_NO_MEMORY;
    tk_chunk_lay_out(joined, pages->picked.width, room, pages->joined_memory);
  }
  slab_joining joining = {pages, round};
  joined->first_row = pages->progress.rows;
  for (page_slab *slab; can_join(pages, slab = next_slab(round));) {
    TK_TRY(pick_chunk(pages, slab));
    assert(pages->picked.count == slab->leaves.chunk.count);
    slab->awaits_joining = true;
    slab->joined_at = joined->count;
    joined->count += pages->picked.count;
    if (slab->leaves.next_leaf < slab->leaves.count)
      join_slab(&joining, round->next, 0);
  }
  tk_workers_run(joined->count > TK_CHUNK_ROWS ? pages->reader->workers : NULL, round->count,
                 join_slab, &joining);
  return TK_OK;
}

/* Gives the next chunk of a decoded round, if it has one. */
static tk_status give_from_round(tsql_page_reader *pages, page_round *round, bool *given) {
  page_slab *slab = next_slab(round);
  *given = slab != NULL;
  if (!slab)
    return TK_OK;
  if (slab->given == slab->leaves.chunk.count)
    return tsql_fail_corrupt(pages->scan.cx);
  pages->joined.count = 0;
  bool joins = pages->reader->takes_long_chunks && round->count > 1 && can_join(pages, slab);
  tk_chunk *chunk = joins ? &pages->joined : &pages->picked;
  TK_TRY(joins ? join_slabs(pages, round) : pick_chunk(pages, slab));
  tk_chunk_find_types(chunk);
  return tsql_reader_deliver(pages->reader, chunk);
}

static tk_status give_round(tsql_page_reader *pages, page_round *round) {
  for (bool given = true; given;)
    TK_TRY(give_from_round(pages, round, &given));
  return TK_OK;
}

static tk_status read_and_decode_round(tsql_page_reader *pages, page_round *round) {
  TK_TRY(read_round(pages, round));
  tk_workers_run(pages->reader->workers, round->count, decode_slab, round);
  return TK_OK;
}

static tk_status read_one_chunk(tsql_page_reader *pages, bool *ended) {
  page_round *round = &pages->rounds[0];
  bool given;
  TK_TRY(give_from_round(pages, round, &given));
  if (!given) {
    TK_TRY(read_and_decode_round(pages, round));
    TK_TRY(give_from_round(pages, round, &given));
  }
  *ended = !given;
  return TK_OK;
}

static tk_status read_all_chunks(tsql_page_reader *pages) {
  tk_workers *workers = pages->reader->workers;
  page_round *decoded = &pages->rounds[0], *ahead = &pages->rounds[1];
  while (pages->walk.next_leaf && !has_helpers(pages)) {
    TK_TRY(read_and_decode_round(pages, decoded));
    TK_TRY(give_round(pages, decoded));
  }
  while (pages->walk.next_leaf) {
    TK_TRY(read_round(pages, ahead));
    tk_workers_start(workers, ahead->count, decode_slab, ahead); /* This finishes `decoded`. */
    TK_TRY(give_round(pages, decoded));
    page_round *free_round = decoded;
    decoded = ahead;
    ahead = free_round;
  }
  tk_workers_finish(workers);
  return give_round(pages, decoded);
}

tk_status tsql_page_reader_resume(const tsql_page_reader *pages, bool *unchanged,
                                  tsql_progress *progress) {
  *progress = pages->progress;
  return tsql_page_scan_resume(&pages->scan, progress->rows > 0, unchanged);
}

tk_status tsql_page_reader_read(tsql_page_reader *pages, bool *ended) {
  if (pages->reader->lazy)
    return read_one_chunk(pages, ended);
  tk_status status = read_all_chunks(pages);
  tk_workers_finish(pages->reader->workers); /* No helper may go on, even after an error. */
  *ended = true;
  return status;
}

void tsql_page_reader_close(tsql_page_reader *pages) {
  if (!pages)
    return;
  tk_context *cx = pages->scan.cx;
  for (page_round *round = pages->rounds; round < pages->rounds + 2; round++) {
    for (page_slab *slab = round->slabs; slab < round->slabs + MOST_SLABS_IN_ROUND; slab++) {
      unmap_slab(pages, slab);
      free_slab_pages(cx, slab);
      tk_delete(cx, slab->memory);
    }
  }
  tsql_walk_free(cx, &pages->walk);
  tsql_row_completer_free(&pages->completer);
  tsql_page_scan_close(&pages->scan);
  tk_delete(cx, pages->picked.columns);
  tk_delete(cx, pages->joined_memory);
  tk_delete(cx, pages);
}

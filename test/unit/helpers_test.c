/* Helpers and the partitions of a key table, against the one table on one thread. */
#include <setjmp.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "../../ext/kernel/keys/partitions.h"

#include <cmocka.h>

enum { LONG_ROWS = 2500, KEY_PARTS = 2 };

/* The host fails one allocation, and notes the most memory that was ever counted. */
static const tk_context *watched;
static size_t peak_memory, allocations_left;

static void *watched_reallocate(void *memory, size_t size) {
  peak_memory = tk_max_size(peak_memory, watched->memory_used + size);
  return --allocations_left == 0 ? NULL : realloc(memory, size);
}

typedef struct key_stream {
  int helpers, parts, chunks;
  size_t memory_limit;
  size_t failing_allocation; /* It is 0 for none. */

  tk_chunk chunk;
  int folded_chunks, gatherings;
  size_t keys, runs;
  uint64_t digest;
} key_stream;

static tk_value value_of_row(uint64_t row, int part) {
  static const char text[] =
      "a\0b\0\0\0cdefghijklmnopqrstuvwxyz0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ";
  uint64_t mixed = (row + (uint64_t)part) * 0x9e3779b97f4a7c15U >> 40;
  tk_text word = {text + mixed % 11, (size_t)(mixed % 37)};
  if (row / 700 % 3 || mixed % 5 == 0) /* Stretches of plain keys alternate with all the others. */
    return tk_integer(part ? 0 : (int64_t)(mixed % (row + 9)) - 2);
  return mixed % 5 == 1   ? tk_real((double)(mixed % 999) / 4)
         : mixed % 5 == 2 ? tk_string(word)
         : mixed % 5 == 3 ? tk_blob(word)
                          : tk_null();
}

/* These two depend on the order of a key's rows, and on the point of each spill. */

static void fold_in_order(void *user, const tk_found_rows *found) {
  const tk_chunk *chunk = user;
  for (size_t i = 0; i < found->count; i++) {
    uint64_t *payload = found->payloads[i];
    *payload = *payload * 31 + (uint64_t)chunk->first_row + tk_found_row(found, i);
  }
}

static void merge_in_order(void *payload, const void *later) {
  *(uint64_t *)payload = *(uint64_t *)payload * 37 + *(const uint64_t *)later;
}

static tk_status fold_stream(tk_context *cx, key_stream *stream, tk_partitions *partitions,
                             tk_key_batch *batch) {
  tk_chunk *chunk = &stream->chunk;
  tk_key_columns key = {chunk, (const int[]){0, 1}, stream->parts};
  void *payloads[TK_LOOKUP_ROWS];
  for (int i = 0; i < stream->chunks; i++, chunk->first_row += (int64_t)chunk->count) {
    bool folded, was_divided = partitions->count > 0;
    chunk->count = i % 4 ? LONG_ROWS : 1 + (size_t)i;
    for (size_t row = 0; row < chunk->count; row++)
      for (int part = 0; part < KEY_PARTS; part++)
        tk_column_set(&chunk->columns[part], row,
                      value_of_row((uint64_t)chunk->first_row + row, part));
    tk_chunk_find_types(chunk);
    TK_TRY(tk_partitions_fold(cx, partitions, key, fold_in_order, chunk, &folded));
    stream->folded_chunks += folded;
    stream->gatherings += was_divided && !folded;
    for (tk_found_rows found = {.payloads = payloads}; !folded && found.first < chunk->count;
         found.first += found.count) {
      TK_TRY(tk_keys_lookup_rows(cx, partitions->whole, batch, key, found.first, chunk->count,
                                 payloads, &found.count));
      fold_in_order(chunk, &found);
    }
  }
  return tk_partitions_gather(cx, partitions);
}

static tk_status digest_keys(tk_context *cx, tk_keys *keys, key_stream *stream) {
  tk_keys_reader reader;
  stream->runs = keys->run_ends.size / sizeof(uint64_t);
  tk_status status = tk_keys_read(cx, keys, true, &reader);
  while (status == TK_OK && (status = tk_keys_next(cx, &reader)) == TK_OK && reader.key.bytes) {
    stream->keys++;
    stream->digest = stream->digest * 41 + *(const uint64_t *)reader.payload;
    for (size_t i = 0; i < reader.key.size; i++)
      stream->digest = stream->digest * 43 + (uint8_t)reader.key.bytes[i];
  }
  tk_keys_close(cx, &reader);
  return status;
}

static tk_status run_stream(key_stream *stream) {
  tk_host host = *tk_libc_host();
  tk_context cx;
  tk_keys keys = {.payload_size = sizeof(uint64_t), .may_spill = true, .merge = merge_in_order};
  tk_partitions partitions = {.whole = &keys};
  tk_key_batch batch = {0};
  void *memory = calloc(1, tk_chunk_bytes(KEY_PARTS, LONG_ROWS));
  assert_non_null(memory);
  tk_chunk_lay_out(&stream->chunk, KEY_PARTS, LONG_ROWS, memory);
  host.reallocate = watched_reallocate;
  tk_context_init(&cx, &host);
  cx.memory_limit = stream->memory_limit;
  watched = &cx;
  peak_memory = 0;
  allocations_left = stream->failing_allocation;
  tk_status status = tk_workers_new(&cx, stream->helpers, &partitions.workers);
  if (status == TK_OK)
    status = fold_stream(&cx, stream, &partitions, &batch);
  if (status == TK_OK)
    status = digest_keys(&cx, &keys, stream);
  tk_partitions_free(&cx, &partitions);
  tk_keys_free(&cx, &keys);
  tk_key_batch_free(&cx, &batch);
  tk_workers_free(&cx, partitions.workers);
  free(memory);
  watched = NULL;
  assert_int_equal(cx.memory_used, 0);
  return status;
}

static void helpers_change_no_payload(void **unused) {
  (void)unused;
  for (int parts = 0; parts <= KEY_PARTS; parts++) {
    key_stream alone = {0, parts, 12, .memory_limit = TK_DEFAULT_MEMORY_LIMIT};
    assert_int_equal(run_stream(&alone), TK_OK);
    assert_int_equal(alone.folded_chunks, 0);
    for (int helpers = 1; helpers < TK_MAX_WORKERS; helpers = 3 * helpers + 1) {
      key_stream helped = {helpers, parts, 12, .memory_limit = alone.memory_limit};
      assert_int_equal(run_stream(&helped), TK_OK);
      assert_int_equal(helped.folded_chunks, helped.chunks - 1);
      assert_int_equal(helped.keys, alone.keys);
      assert_int_equal(helped.digest, alone.digest);
    }
  }
}

static void helpers_change_no_spill(void **unused) {
  (void)unused;
  key_stream alone = {0, KEY_PARTS, 100, .memory_limit = 2500000}, helped = alone;
  helped.helpers = 1;
  assert_int_equal(run_stream(&alone), TK_OK);
  size_t peak_alone = peak_memory;
  assert_int_equal(run_stream(&helped), TK_OK);
  assert_in_range(peak_memory, 1, tk_max_size(helped.memory_limit, peak_alone));
  assert_in_range(alone.runs, 1, 9);
  assert_in_range(helped.gatherings, 1, 9);
  assert_int_equal(helped.runs, alone.runs);
  assert_int_equal(helped.digest, alone.digest);
}

static void any_allocation_may_fail(void **unused) {
  (void)unused;
  for (size_t failing = 1;; failing++) {
    key_stream stream = {1, KEY_PARTS, 3, .memory_limit = TK_DEFAULT_MEMORY_LIMIT, failing};
    tk_status status = run_stream(&stream);
    if (status == TK_OK) {
      assert_in_range(allocations_left, 1, failing);
      assert_int_equal(stream.folded_chunks, 2);
      return;
    }
    assert_int_equal(status, TK_NO_MEMORY);
  }
}

typedef struct held_job {
  atomic_bool is_taken, may_end;
  bool done[2];
} held_job;

static void wait_on_helper(void *user, size_t task, int worker) {
  held_job *job = user;
  job->is_taken = true;
  while (worker > 0 && !job->may_end)
    continue;
  job->done[task] = true;
}

static void a_child_finishes_a_job_that_a_helper_had_begun(void **unused) {
  tk_context cx;
  tk_workers *workers;
  held_job job = {0};
  int exit_status;
  (void)unused;
  tk_context_init(&cx, tk_libc_host());
  assert_int_equal(tk_workers_new(&cx, 1, &workers), TK_OK);
  tk_workers_start(workers, 2, wait_on_helper, &job);
  while (!job.is_taken)
    continue;
  pid_t child = fork();
  if (child == 0)
    alarm(60);
  else
    job.may_end = true;
  tk_workers_finish(workers);
  tk_workers_free(&cx, workers);
  if (child == 0)
    _exit(!job.done[0] || !job.done[1]);
  assert_int_equal(waitpid(child, &exit_status, 0), child);
  assert_int_equal(exit_status, 0);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(helpers_change_no_payload),
      cmocka_unit_test(helpers_change_no_spill),
      cmocka_unit_test(any_allocation_may_fail),
      cmocka_unit_test(a_child_finishes_a_job_that_a_helper_had_begun),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}

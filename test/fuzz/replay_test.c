/* Runs each fuzz target on its corpus: whole, cut short at every length, and with each byte
 * damaged in turn. */
#include <stdlib.h>
#include <string.h>

#include "../faults/harness.h"
#include "targets.h"

/* From memory of exactly its size, so that ASan sees a read past it. */
static bool run_copy(fuzzer *running, const unsigned char *input, size_t size, unsigned char flip,
                     size_t position) {
  unsigned char *copy = malloc(size);
  if (!copy)
    abort();
  memcpy(copy, input, size);
  copy[position] ^= flip;
  bool accepted = fuzzer_run(running, copy, size);
  free(copy);
  return accepted;
}

static void replay(void **state) {
  sqlite3 *db;
  sqlite3_stmt *inputs;
  int accepted = 0;
  char *corpus = read_test_file("fuzz/corpus");
  fuzzer *running = fuzzer_open(*state);
  assert_int_equal(sqlite3_open(":memory:", &db), SQLITE_OK);
  assert_int_equal(sqlite3_tensor_init(db, NULL, NULL), SQLITE_OK);
  assert_int_equal(sqlite3_exec(db, corpus, NULL, NULL, NULL), SQLITE_OK);
  sqlite3_prepare_v2(db, "SELECT input FROM corpus WHERE target = ?", -1, &inputs, NULL);
  sqlite3_bind_text(inputs, 1, *state, -1, SQLITE_STATIC);
  while (sqlite3_step(inputs) == SQLITE_ROW) {
    /* As a BLOB, an empty input would be a null pointer. */
    const unsigned char *input = sqlite3_column_text(inputs, 0);
    size_t size = (size_t)sqlite3_column_bytes(inputs, 0);
    accepted += run_copy(running, input, size, 0, 0);
    for (size_t i = 0; i < size; i++) {
      run_copy(running, input, i + 1, 0, 0);
      run_copy(running, input, size, 0x01, i);
      run_copy(running, input, size, 0xc0, i);
    }
  }
  assert_int_equal(sqlite3_finalize(inputs), SQLITE_OK);
  assert_true(accepted >= 3); /* or fuzzing would start far from anything valid */
  sqlite3_close(db);
  fuzzer_close(running);
  free(corpus);
}

/* An argument names the one target to run. */
int main(int argc, char **argv) {
  static struct CMUnitTest tests[MOST_SCRIPTS];
  script_list targets;
  size_t count = 0;
  list_test_files("fuzz/targets", &targets);
  for (const char *const *name = targets.lines; *name; name++)
    if (argc < 2 || strcmp(*name, argv[1]) == 0)
      tests[count++] = (struct CMUnitTest){*name, replay, NULL, NULL, (void *)*name};
  int failed = count == 0 || _cmocka_run_group_tests("replay", tests, count, NULL, NULL);
  free(targets.text);
  return failed;
}

/* Connections on several threads run every script at once, and get the answers of a lone one.
 * Under ThreadSanitizer this shows that they share nothing but the operands, which they only read.
 */
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "harness.h"

enum { THREADS = 4 };

typedef struct worker {
  pthread_t thread;
  const fixture *made;
  const script_list *scripts;
  const char *setting;
  outcome outcomes[MOST_SCRIPTS];
} worker;

static void *run_scripts(void *argument) {
  worker *self = argument;
  for (int i = 0; self->scripts->lines[i]; i++) {
    sqlite3 *db = fixture_open(self->made);
    if (!db)
      abort();
    run_script(self->made, db, "PRAGMA threads = 2");
    run_script(self->made, db, self->setting);
    self->outcomes[i] = run_script(self->made, db, self->scripts->lines[i]);
    sqlite3_close(db);
  }
  return NULL;
}

static void threads_agree(void **state) {
  static worker workers[THREADS];
  fixture made;
  script_list scripts;
  fixture_make(&made, "faults/fixture", "UTF-8", 0);
  if (strcmp(*state, "faults/tables") == 0) /* which change nothing, and so can share a file */
    fixture_store(&made);
  read_scripts(*state, &scripts);
  const char *setting = strcmp(*state, "faults/spills") == 0 ? "SELECT tensor_memory_limit(20000)"
                                                             : "SELECT tensor_memory_limit(40000)";
  if (strcmp(*state, "faults/helpers") == 0)
    setting = "SELECT tensor_memory_limit(100000000)";
  for (worker *next = workers; next < workers + THREADS; next++) {
    *next = (worker){.made = &made, .scripts = &scripts, .setting = setting};
    assert_int_equal(pthread_create(&next->thread, NULL, run_scripts, next), 0);
  }
  for (worker *next = workers; next < workers + THREADS; next++)
    assert_int_equal(pthread_join(next->thread, NULL), 0);
  for (int i = 0; scripts.lines[i]; i++) {
    sqlite3 *db = fixture_open(&made);
    uint64_t expected = expected_digest(&made, db, scripts.lines[i]);
    sqlite3_close(db);
    for (const worker *next = workers; next < workers + THREADS; next++)
      if (next->outcomes[i].code != SQLITE_OK || next->outcomes[i].digest != expected)
        fail_msg("%s\n  differs on a thread: %s", scripts.lines[i], next->outcomes[i].message);
  }
  free(scripts.text);
  fixture_free(&made);
}

int main(int argc, char **argv) {
  const struct CMUnitTest tests[] = {{"functions", threads_agree, NULL, NULL, "faults/functions"},
                                     {"tables", threads_agree, NULL, NULL, "faults/tables"},
                                     {"schemas", threads_agree, NULL, NULL, "faults/schemas"},
                                     {"spills", threads_agree, NULL, NULL, "faults/spills"},
                                     {"helpers", threads_agree, NULL, NULL, "faults/helpers"}};
  /* SQLite's statistics take a lock at each allocation, which would order the threads and so hide
   * their races. */
  sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0);
  choose_subject(argc, argv);
  return cmocka_run_group_tests(tests, NULL, NULL);
}

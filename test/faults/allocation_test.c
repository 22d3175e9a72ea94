/* Fails the n-th allocation for every n: once, and from then on. Each run must give the usual
 * outcome or SQLITE_NOMEM, and closing the connection must give all memory back. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "harness.h"

static sqlite3_mem_methods heap;
static fault allocation;

static void *failing_malloc(int size) {
  return fault_strikes(&allocation) ? NULL : heap.xMalloc(size);
}

static void *failing_realloc(void *memory, int size) {
  return fault_strikes(&allocation) ? NULL : heap.xRealloc(memory, size);
}

static int install_failing_heap(void **state) {
  (void)state;
  sqlite3_config(SQLITE_CONFIG_GETMALLOC, &heap);
  sqlite3_mem_methods failing = heap;
  failing.xMalloc = failing_malloc;
  failing.xRealloc = failing_realloc;
  return sqlite3_config(SQLITE_CONFIG_MALLOC, &failing) ||
         sqlite3_config(SQLITE_CONFIG_LOOKASIDE, 0, 0) ||
         sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 1) || sqlite3_initialize();
}

/* Did the fault strike? */
static bool disarm(void) {
  bool struck = allocation.calls >= allocation.failing;
  allocation.failing = 0;
  return struck;
}

static void close_and_check(sqlite3 *db, sqlite3_int64 held_before, const char *script) {
  assert_int_equal(sqlite3_close(db), SQLITE_OK);
  if (sqlite3_memory_used() != held_before)
    fail_msg("%s\n  leaks %lld bytes", script, sqlite3_memory_used() - held_before);
}

typedef struct sweep {
  const char *file, *encoding;
  const char *setting; /* SQL to run on each connection first */
  int code;            /* what the scripts give with enough memory */
  bool reconnects;     /* for each run, and not only for each script */
  const char *stored;  /* a fixture to put in a file; without it, the usual one is in memory */
} sweep;

static sqlite3 *open_for_sweep(const sweep *plan, const fixture *made) {
  sqlite3 *db = fixture_open(made);
  expected_digest(made, db, plan->setting);
  return db;
}

/* With no memory to copy a message, SQLite keeps the code and gives its stock text. */
static bool same_outcome(const outcome *actual, const outcome *expected) {
  return actual->code == expected->code && actual->digest == expected->digest &&
         (strcmp(actual->message, expected->message) == 0 ||
          strstr(actual->message, sqlite3_errstr(actual->code)));
}

static void sweep_script(const sweep *plan, const fixture *made, const char *script,
                         bool persists) {
  sqlite3_int64 held = sqlite3_memory_used();
  sqlite3 *db = open_for_sweep(plan, made);
  outcome expected = run_script(made, db, script);
  if (expected.code != plan->code)
    fail_msg("%s\n  gives code %d: %s", script, expected.code, expected.message);
  bool struck = true;
  for (long n = 1; struck; n++) {
    if (plan->reconnects) {
      close_and_check(db, held, script);
      db = open_for_sweep(plan, made);
    }
    allocation = (fault){.failing = n, .persists = persists};
    outcome actual = run_script(made, db, script);
    struck = disarm();
    if (!(struck && actual.code == SQLITE_NOMEM) && !same_outcome(&actual, &expected))
      fail_msg("%s\n  with allocation %ld%s failing in %s, gives code %d: %s", script, n,
               persists ? " and later ones" : "", plan->encoding, actual.code,
               actual.code ? actual.message : "another answer");
  }
  close_and_check(db, held, script);
}

static void sweep_file(void **state) {
  const sweep *plan = *state;
  fixture made;
  script_list scripts;
  fixture_make(&made, plan->stored ? plan->stored : "faults/fixture", plan->encoding, 0);
  if (plan->stored)
    fixture_store(&made);
  read_scripts(plan->file, &scripts);
  for (const char *const *script = scripts.lines; *script; script++) {
    sweep_script(plan, &made, *script, false);
    sweep_script(plan, &made, *script, true);
  }
  free(scripts.text);
  fixture_free(&made);
}

static int copy_numbers(void *user_data, const double *in, double *out, size_t n) {
  (void)user_data;
  memcpy(out, in, n * sizeof *in);
  return SQLITE_OK;
}

static void count_destruction(void *count) {
  ++*(int *)count;
}

static bool load_with_fault(long n, bool persists) {
  sqlite3 *db;
  char *error = NULL;
  int defined = 0, destroyed = 0;
  sqlite3_int64 held = sqlite3_memory_used();
  assert_int_equal(sqlite3_open(":memory:", &db), SQLITE_OK);
  allocation = (fault){.failing = n, .persists = persists};
  int code = sqlite3_tensor_init(db, &error, NULL);
  if (code == SQLITE_OK) {
    code = sqlite3_tensor_define_unary(db, "copy", 0, copy_numbers, &destroyed, count_destruction);
    defined++;
  }
  bool struck = disarm();
  if (!struck || code != SQLITE_NOMEM) {
    assert_int_equal(code, SQLITE_OK);
    assert_int_equal(sqlite3_exec(db, "SELECT tensor_copy(tensor_abs('[1]'))", 0, 0, 0), SQLITE_OK);
  }
  sqlite3_free(error);
  close_and_check(db, held, "loading");
  assert_int_equal(destroyed, defined);
  return struck;
}

static void loading(void **state) {
  (void)state;
  for (int persists = 0; persists <= 1; persists++) {
    long n = 1;
    while (load_with_fault(n, persists))
      n++;
    assert_true(n > 100);
  }
}

/* An authorizer, which sees each name that a statement uses. */
static int note_name(void *used, int action, const char *first, const char *second,
                     const char *schema, const char *trigger) {
  (void)schema, (void)trigger;
  if (action == SQLITE_FUNCTION || action == SQLITE_CREATE_VTABLE || action == SQLITE_READ)
    sqlite3_str_appendf(used, " %s ", action == SQLITE_READ ? first : second);
  return SQLITE_OK;
}

static int note_names(void *names, int count, char **values, char **columns) {
  (void)count, (void)columns;
  sqlite3_str_appendf(names, " %s ", values[0]);
  return SQLITE_OK;
}

static int check_name_is_used(void *used, int count, char **values, char **columns) {
  char name[128];
  (void)count, (void)columns;
  snprintf(name, sizeof name, " %s ", values[0]);
  if (!strstr(used, name))
    fail_msg("%s needs a statement in test/faults/functions or tables", values[0]);
  return SQLITE_OK;
}

static void note_names_of_file(const fixture *made, const char *file, sqlite3_str *used) {
  script_list scripts;
  read_scripts(file, &scripts);
  for (const char *const *script = scripts.lines; *script; script++) {
    sqlite3 *db = fixture_open(made);
    sqlite3_set_authorizer(db, note_name, used);
    expected_digest(made, db, *script);
    sqlite3_close(db);
  }
  free(scripts.text);
}

static void every_name_is_swept(void **state) {
  static const char names[] =
      "SELECT name FROM pragma_function_list UNION SELECT name FROM pragma_module_list";
  sqlite3 *db;
  fixture made;
  sqlite3_str *used = sqlite3_str_new(NULL);
  (void)state;
  fixture_make(&made, "faults/fixture", "UTF-8", 0);
  note_names_of_file(&made, "faults/functions", used);
  note_names_of_file(&made, "faults/tables", used);
  note_names_of_file(&made, "faults/schemas", used);
  assert_int_equal(sqlite3_open(":memory:", &db), SQLITE_OK);
  assert_int_equal(sqlite3_exec(db, names, note_names, used, NULL), SQLITE_OK); /* SQLite's own */
  assert_int_equal(sqlite3_tensor_init(db, NULL, NULL), SQLITE_OK);
  assert_int_equal(sqlite3_exec(db, names, check_name_is_used, sqlite3_str_value(used), NULL),
                   SQLITE_OK);
  sqlite3_close(db);
  sqlite3_free(sqlite3_str_finish(used));
  fixture_free(&made);
}

#define SWEEP(name, encoding, ...)                                                                 \
  {                                                                                                \
    name " in " encoding, sweep_file, NULL, NULL, &(sweep) {                                       \
      "faults/" name, encoding, __VA_ARGS__                                                        \
    }                                                                                              \
  }

int main(int argc, char **argv) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(every_name_is_swept),
      cmocka_unit_test(loading),
      SWEEP("functions", "UTF-8", .setting = ""),
      SWEEP("functions", "UTF-16", .setting = ""),
      SWEEP("errors", "UTF-8", .setting = "", .code = SQLITE_ERROR),
      /* The page reader takes the first of these, where it can, and the SQL reader the second. */
      SWEEP("tables", "UTF-8", .setting = "", .stored = "faults/fixture"),
      SWEEP("tables", "UTF-16", .setting = ""),
      SWEEP("schemas", "UTF-8", .setting = "", .reconnects = true),
      SWEEP("spills", "UTF-8", .setting = "SELECT tensor_memory_limit(20000)"),
      SWEEP("pages", "UTF-8", .setting = "SELECT tensor_memory_limit(1000000); PRAGMA threads = 2",
            .stored = "faults/pages.sql"),
  };
  if (choose_subject(argc, argv))
    cmocka_set_test_filter("* in *");
  return cmocka_run_group_tests(tests, install_failing_heap, NULL);
}

/* sqlite3_interrupt stops each long operation from inside. SQLite would also notice it afterwards,
 * so the proof is that the error is the operation's own: it starts with its name. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "harness.h"

static void interrupt_now(sqlite3_context *sql, int argc, sqlite3_value **argv) {
  (void)argc, (void)argv;
  sqlite3_interrupt(sqlite3_context_db_handle(sql));
}

/* A trace hook. It interrupts as a table finishes reading its source and begins its own work. */
static int interrupt_after_source(unsigned event, void *db, void *statement, void *time) {
  (void)event, (void)time;
  const char *sql = sqlite3_sql(statement);
  if (strstr(sql, "tensor_internal_row") && !strstr(sql, "()"))
    sqlite3_interrupt(db);
  return 0;
}

/* `call` starts with the name of what is to be stopped. */
static bool is_stopped(const fixture *made, const char *start, const char *call) {
  char script[512];
  sqlite3_int64 held = sqlite3_memory_used();
  sqlite3 *db = fixture_open(made);
  sqlite3_create_function(db, "interrupt", 0, SQLITE_UTF8, NULL, interrupt_now, NULL, NULL);
  sqlite3_trace_v2(db, SQLITE_TRACE_PROFILE, interrupt_after_source, db);
  snprintf(script, sizeof script, "%s %s", start, call);
  outcome result = run_script(made, db, script);
  bool stopped =
      result.code == SQLITE_INTERRUPT && strncmp(result.message, call, strcspn(call, "(")) == 0;
  if (!stopped)
    print_error("%s\n  gives code %d: %s\n", script, result.code, result.message);
  expected_digest(made, db, "SELECT tensor_sum('[1,2]')");
  assert_int_equal(sqlite3_close(db), SQLITE_OK);
  assert_int_equal(sqlite3_memory_used(), held);
  return stopped;
}

static void long_operations_stop(void **state) {
  fixture made;
  script_list calls;
  int unstopped = 0;
  (void)state;
  fixture_make(&made, "faults/large", "UTF-8", 0);
  read_scripts("faults/interrupts", &calls);
  for (const char *const *call = calls.lines; *call; call++) {
    const char *start = strncmp(*call, "tensor", 6) == 0 ? "SELECT interrupt()," /* runs first */
                        : strstr(*call, "'SELECT")       ? "SELECT count(*) FROM"
                                                         : "SELECT min(interrupt()),";
    unstopped += !is_stopped(&made, start, *call);
  }
  assert_int_equal(unstopped, 0);
  free(calls.text);
  fixture_free(&made);
}

int main(int argc, char **argv) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(long_operations_stop)};
  choose_subject(argc, argv);
  return cmocka_run_group_tests(tests, NULL, NULL);
}

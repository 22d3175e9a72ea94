/* The loadable build says in plain words what a host lacks, and calls nothing that is missing. */
#define SQLITE_CORE /* so that SQLite's names are not macros over the table */
#include <dlfcn.h>
#include <sqlite3ext.h>
#include <string.h>

#include "harness.h"

static int old_version_number(void) {
  return 3034001;
}

static const char *old_version(void) {
  return "3.34.1";
}

static void an_old_host_gets_an_error(void **state) {
  static const sqlite3_api_routines api = {.libversion = old_version,
                                           .libversion_number = old_version_number,
                                           .mprintf = sqlite3_mprintf};
  int (*init)(sqlite3 *, char **, const sqlite3_api_routines *);
  char *error = NULL;
  (void)state;
  void *library = dlopen("./tensor.so", RTLD_NOW);
  assert_non_null(library);
  memcpy(&init, &(void *){dlsym(library, "sqlite3_tensor_init")}, sizeof init);
  assert_int_equal(init(NULL, &error, &api), SQLITE_ERROR);
  assert_string_equal(error, "tensor: needs SQLite 3.35 or later, not 3.34.1");
  assert_int_equal(init(NULL, NULL, &api), SQLITE_ERROR);
  sqlite3_free(error);
  dlclose(library);
}

static void a_dropped_fts5_is_not_used(void **state) {
  sqlite3 *db;
  (void)state;
  assert_int_equal(sqlite3_open(":memory:", &db), SQLITE_OK);
  sqlite3_enable_load_extension(db, 1);
  assert_int_equal(sqlite3_load_extension(db, "./tensor.so", NULL, NULL), SQLITE_OK);
  sqlite3_drop_modules(db, NULL);
  assert_int_equal(sqlite3_exec(db, "SELECT tensor_tokens('a')", NULL, NULL, NULL), SQLITE_ERROR);
  assert_non_null(strstr(sqlite3_errmsg(db), "needs FTS5"));
  assert_int_equal(sqlite3_close(db), SQLITE_OK);
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(an_old_host_gets_an_error),
                                     cmocka_unit_test(a_dropped_fts5_is_not_used)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}

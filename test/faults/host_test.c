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

typedef int (*entry_point)(sqlite3 *, char **, const sqlite3_api_routines *);

static entry_point open_library(void **library) {
  entry_point init;
  *library = dlopen("./tensor.so", RTLD_NOW);
  assert_non_null(*library);
  memcpy(&init, &(void *){dlsym(*library, "sqlite3_tensor_init")}, sizeof init);
  return init;
}

static sqlite3_api_routines copied_api;

static int copy_api(sqlite3 *db, char **error, const sqlite3_api_routines *api) {
  (void)db, (void)error;
  copied_api = *api;
  return SQLITE_OK;
}

static sqlite3 *open_and_copy_api(void) {
  sqlite3 *db;
  sqlite3_auto_extension((void (*)(void))copy_api);
  assert_int_equal(sqlite3_open(":memory:", &db), SQLITE_OK);
  sqlite3_reset_auto_extension();
  return db;
}

static int expect_one(void *rows, int count, char **values, char **columns) {
  (void)count, (void)columns;
  assert_string_equal(values[0], "1");
  ++*(int *)rows;
  return SQLITE_OK;
}

static void a_host_that_omits_routines_works(void **state) {
  static const char script[] =
      "CREATE TABLE t(i INTEGER); CREATE VIRTUAL TABLE d USING tdedup(t);"
      "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n LIMIT 9000)"
      "INSERT INTO t SELECT i FROM n;"
      "SELECT count(*) FROM d WHERE i = '7';"
      "SELECT tensor_memory_limit(1); SELECT count(*) = 9000 FROM tvocab('t')";
  void *library;
  int rows = 0;
  (void)state;
  entry_point init = open_library(&library);
  sqlite3 *db = open_and_copy_api();
  copied_api.column_decltype = NULL;
  copied_api.compileoption_used = NULL;
  assert_int_equal(init(db, NULL, &copied_api), SQLITE_OK);
  assert_int_equal(sqlite3_exec(db, script, expect_one, &rows, NULL), SQLITE_OK);
  assert_int_equal(rows, 3);
  assert_int_equal(sqlite3_close(db), SQLITE_OK);
  dlclose(library);
}

static void expect_refusal(entry_point init, const sqlite3_api_routines *api, const char *reason) {
  char *error = NULL;
  assert_int_equal(init(NULL, &error, api), SQLITE_ERROR);
  assert_non_null(strstr(error, reason));
  sqlite3_free(error);
}

static void a_second_copy_of_sqlite_gets_an_error(void **state) {
  void *library;
  (void)state;
  entry_point init = open_library(&library);
  sqlite3 *db = open_and_copy_api();
  sqlite3_api_routines other = copied_api;
  assert_int_equal(init(db, NULL, &copied_api), SQLITE_OK);
  expect_refusal(init, &other, "another copy of SQLite");
  other.create_module_v2 = NULL;
  expect_refusal(init, &other, "needs virtual tables");
  assert_int_equal(sqlite3_exec(db, "SELECT tensor('[1]')", NULL, NULL, NULL), SQLITE_OK);
  assert_int_equal(sqlite3_close(db), SQLITE_OK);
  dlclose(library);
}

static void an_old_host_gets_an_error(void **state) {
  static const sqlite3_api_routines api = {.libversion = old_version,
                                           .libversion_number = old_version_number,
                                           .mprintf = sqlite3_mprintf};
  void *library;
  (void)state;
  entry_point init = open_library(&library);
  expect_refusal(init, &api, "tensor: needs SQLite 3.35 or later, not 3.34.1");
  assert_int_equal(init(NULL, NULL, &api), SQLITE_ERROR);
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
                                     cmocka_unit_test(a_host_that_omits_routines_works),
                                     cmocka_unit_test(a_second_copy_of_sqlite_gets_an_error),
                                     cmocka_unit_test(a_dropped_fts5_is_not_used)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}

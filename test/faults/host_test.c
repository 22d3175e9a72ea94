/* The loadable build refuses a host older than 3.35 in plain words, before it calls anything that
 * such a host may lack. */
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

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(an_old_host_gets_an_error)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}

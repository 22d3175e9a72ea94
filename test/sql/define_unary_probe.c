/* Uses sqlite3_tensor_define_unary well and badly, and prints what happens for
 * test_define_unary.py. */
#include <stdio.h>
#include <string.h>

#include <sqlite_tensor.h>

typedef struct {
  double offset;
  int code;
} settings;

static int destroyed;

static void count_destruction(void *user_data) {
  destroyed += user_data != NULL;
}

static int double_and_shift(void *user_data, const double *in, double *out, size_t n) {
  const settings *given = user_data;
  for (size_t i = 0; i < n; i++)
    out[i] = 2 * in[i] + given->offset;
  return given->code;
}

static void report(const char *what, int code) {
  printf("%s: %d, destroyed %d\n", what, code, destroyed);
  destroyed = 0;
}

static int define(sqlite3 *db, const char *name, int flags, settings *given) {
  return sqlite3_tensor_define_unary(db, name, flags, double_and_shift, given, count_destruction);
}

static int print_value(void *unused, int count, char **values, char **names) {
  (void)unused, (void)count, (void)names;
  printf("0 %s\n", values[0] ? values[0] : "NULL");
  return 0;
}

static void query(sqlite3 *db, const char *sql) {
  int code = sqlite3_exec(db, sql, print_value, NULL, NULL);
  if (code != SQLITE_OK)
    printf("%d %s\n", code, sqlite3_errmsg(db));
}

int main(void) {
  settings twice = {0, SQLITE_OK}, plus_one = {1, SQLITE_OK};
  settings failing = {0, SQLITE_RANGE}, done = {0, SQLITE_DONE};
  const char *sparse =
      "SELECT tensor_json(tensor_f('{\"shape\":[9000000000],\"indices\":[[7]],\"values\":[3]}'))";
  char long_name[300] = {0};
  memset(long_name, 'x', sizeof long_name - 1);

  sqlite3 *db;
  sqlite3_open(":memory:", &db);
  report("before init", define(db, "f", 0, &twice));
  sqlite3_close(db);
  sqlite3_auto_extension((void (*)(void))sqlite3_tensor_init);
  sqlite3_open(":memory:", &db);
  report("no name", define(db, NULL, 0, &twice));
  report("no function", sqlite3_tensor_define_unary(db, "f", 0, NULL, &twice, count_destruction));
  report("long name", define(db, long_name, 0, &twice));

  report("twice", define(db, "f", SQLITE_UTF8 | SQLITE_DIRECTONLY, &twice));
  query(db, "SELECT tensor_f('2')");
  query(db, "SELECT tensor_f(NULL)");
  query(db, "SELECT tensor_json(tensor_f('[[1,null],[1,0]]'))");
  query(db, "SELECT tensor_dtype(tensor_f(tensor('[1]', 'float32')))");
  query(db, sparse);
  query(db, "CREATE VIEW v AS SELECT tensor_f(1); SELECT * FROM v");

  sqlite3_stmt *running;
  sqlite3_prepare_v2(db, "SELECT tensor_f(1)", -1, &running, NULL);
  sqlite3_step(running);
  report("in use", define(db, "f", 0, &plus_one));
  sqlite3_finalize(running);

  report("plus one", define(db, "f", SQLITE_INNOCUOUS, &plus_one));
  query(db, "SELECT tensor_json(tensor_f('[1]'))");
  query(db, "SELECT * FROM v");
  query(db, sparse);
  report("failing", define(db, "f", 0, &failing));
  query(db, "SELECT tensor_f(1)");
  report("done", define(db, "f", 0, &done));
  query(db, "SELECT tensor_f(1)");
  report("close", sqlite3_close(db));
  sqlite3_reset_auto_extension();
  return 0;
}

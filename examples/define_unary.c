/* Adds tensor_leaky_relu(x) to a connection, and prints one result.
 *
 *   cc -Iinclude examples/define_unary.c "$PWD/build/tensor.so" -lsqlite3 -o define_unary
 */
#include <stdio.h>

#include <sqlite_tensor.h>

static int leaky_relu(void *user_data, const double *in, double *out, size_t n) {
  const double *slope = user_data;
  for (size_t i = 0; i < n; i++)
    out[i] = in[i] < 0 ? *slope * in[i] : in[i];
  return SQLITE_OK;
}

static int print_row(void *file, int count, char **values, char **names) {
  for (int i = 0; i < count; i++)
    fprintf(file, "%s = %s\n", names[i], values[i] ? values[i] : "NULL");
  return 0;
}

int main(void) {
  double slope = 0.25;
  sqlite3 *db = NULL;
  int code = sqlite3_auto_extension((void (*)(void))sqlite3_tensor_init);
  if (code == SQLITE_OK)
    code = sqlite3_open(":memory:", &db);
  if (code == SQLITE_OK)
    code = sqlite3_tensor_define_unary(db, "leaky_relu", SQLITE_DETERMINISTIC | SQLITE_INNOCUOUS,
                                       leaky_relu, &slope, NULL);
  if (code == SQLITE_OK)
    code = sqlite3_exec(db, "SELECT tensor_json(tensor_leaky_relu('[-2, 0, 3]')) AS y", print_row,
                        stdout, NULL);
  if (code != SQLITE_OK)
    fprintf(stderr, "%s: %s\n", sqlite3_errstr(code), sqlite3_errmsg(db));
  sqlite3_close(db);
  sqlite3_reset_auto_extension();
  return code != SQLITE_OK;
}

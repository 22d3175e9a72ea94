/* Compiles the extension in from its amalgamation, and adds it to one connection.
 *
 *   cc -O3 -DSQLITE_CORE -I. amalgamated.c sqlite_tensor.c sqlite3.c -lutf8proc -lm */
#include "sqlite_tensor.h"
#include <stdio.h>

static int print_row(void *unused, int count, char **values, char **names) {
  (void)unused;
  for (int i = 0; i < count; i++)
    printf("%s=%s%c", names[i], values[i] ? values[i] : "NULL", i + 1 < count ? ' ' : '\n');
  return 0;
}

int main(void) {
  sqlite3 *db = NULL;
  char *error = NULL;
  int code = sqlite3_open(":memory:", &db);
  if (code == SQLITE_OK)
    code = sqlite3_tensor_init(db, &error, NULL);
  if (code == SQLITE_OK)
    code = sqlite3_exec(db,
                        "CREATE TABLE words(word);"
                        "INSERT INTO words VALUES ('to'), ('be'), ('to');"
                        "SELECT id, value, count FROM tvocab('words')",
                        print_row, NULL, &error);
  if (code != SQLITE_OK)
    fprintf(stderr, "%s\n", error ? error : sqlite3_errstr(code));

  sqlite3_free(error);
  sqlite3_close(db);
  return code != SQLITE_OK;
}

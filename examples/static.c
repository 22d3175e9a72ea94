/* Links the extension into the program, so that every connection has it.
 *
 *   cc static.c $(pkg-config --cflags --libs sqlite-tensor) */
#include <sqlite_tensor.h>
#include <stdio.h>

int main(void) {
  sqlite3 *db = NULL;
  sqlite3_stmt *query = NULL;
  const char *sql = "SELECT tensor_json(tsum(column1, 0)) FROM (VALUES ('[1,2]'), ('[10,20]'))";

  int failed = sqlite3_auto_extension((void (*)(void))sqlite3_tensor_init) != SQLITE_OK ||
               sqlite3_open(":memory:", &db) != SQLITE_OK ||
               sqlite3_prepare_v2(db, sql, -1, &query, NULL) != SQLITE_OK ||
               sqlite3_step(query) != SQLITE_ROW;
  if (failed)
    fprintf(stderr, "%s\n", sqlite3_errmsg(db));
  else
    printf("%s\n", (const char *)sqlite3_column_text(query, 0));

  sqlite3_finalize(query);
  sqlite3_close(db);
  return failed;
}

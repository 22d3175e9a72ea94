/* Damages a database file under an open connection, and compares the page reader with plain SQL.
 * The two need not notice the same damage, but rows that both give must be the same. */
#include "damage.h"

#include <stdlib.h>
#include <string.h>

enum { SCHEMA_BYTES = 512, CHANGE_COUNTER_AT = 24 };

static void expect(bool condition, const char *what) {
  if (condition)
    return;
  fprintf(stderr, "pages: %s\n", what);
  abort();
}

void damaged_file_open(damaged_file *self, sqlite3 *db) {
  sqlite3_int64 size;
  self->file = open_temporary_file(self->path);
  char *contents = read_test_file("fuzz/damaged.sql");
  char *sql = sqlite3_mprintf("ATTACH %Q AS damaged; %s", self->path, contents);
  int code = sqlite3_exec(db, sql, NULL, NULL, NULL);
  expect(code == SQLITE_OK, sqlite3_errmsg(db));
  sqlite3_free(sql);
  free(contents);
  self->sound = sqlite3_serialize(db, "damaged", &size, 0);
  self->damaged = malloc(self->size = (size_t)size);
  expect(self->sound && self->damaged, "out of memory");
}

void damaged_file_write(damaged_file *self, const unsigned char *input, size_t size) {
  self->sound[CHANGE_COUNTER_AT]++; /* so that SQLite drops its cache */
  memcpy(self->damaged, self->sound, self->size);
  for (; size >= 3; input += 3, size -= 3) {
    size_t place = (size_t)input[0] << 8 | input[1];
    self->damaged[SCHEMA_BYTES + place % (self->size - SCHEMA_BYTES)] ^= input[2];
  }
  expect(fseek(self->file, 0, SEEK_SET) == 0 &&
             fwrite(self->damaged, 1, self->size, self->file) == self->size &&
             fflush(self->file) == 0,
         "cannot write the file");
}

static bool have_same_value(sqlite3_stmt *a, sqlite3_stmt *b, int column) {
  int type = sqlite3_column_type(a, column);
  if (type != sqlite3_column_type(b, column))
    return false;
  if (type == SQLITE_FLOAT)
    return sqlite3_column_double(a, column) == sqlite3_column_double(b, column);
  const void *bytes = sqlite3_column_blob(a, column), *other = sqlite3_column_blob(b, column);
  int size = sqlite3_column_bytes(a, column);
  return size == sqlite3_column_bytes(b, column) &&
         (size == 0 || memcmp(bytes, other, (size_t)size) == 0);
}

/* Reads the rest of the rows. False if that meets damage, which may also show as a huge value. */
static bool ends_well(sqlite3_stmt *statement, int code) {
  while (code == SQLITE_ROW)
    code = sqlite3_step(statement);
  expect(code == SQLITE_DONE || code == SQLITE_CORRUPT || code == SQLITE_TOOBIG,
         sqlite3_errstr(code));
  sqlite3_reset(statement);
  return code == SQLITE_DONE;
}

bool compare_on_damaged_file(sqlite3_stmt *ours, sqlite3_stmt *plain) {
  int our_code, plain_code;
  do {
    our_code = sqlite3_step(ours);
    plain_code = sqlite3_step(plain);
    for (int i = 0;
         our_code == SQLITE_ROW && plain_code == SQLITE_ROW && i < sqlite3_column_count(ours); i++)
      expect(have_same_value(ours, plain, i), sqlite3_sql(ours));
  } while (our_code == SQLITE_ROW && plain_code == SQLITE_ROW);
  bool ours_ends = ends_well(ours, our_code), plain_ends = ends_well(plain, plain_code);
  expect(!ours_ends || !plain_ends || our_code == plain_code, "the numbers of rows differ");
  return ours_ends && plain_ends;
}

void damaged_file_close(damaged_file *self) {
  expect(fclose(self->file) == 0 && remove(self->path) == 0, "cannot remove the file");
  sqlite3_free(self->sound);
  free(self->damaged);
}

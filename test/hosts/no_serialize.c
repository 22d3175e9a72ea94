/* Python's sqlite3 module does not load without these two, which SQLite 3.35 leaves out by default.
 * Both fail, so a test that needs them cannot pass by accident. */
#include <sqlite3.h>
#include <stddef.h>

unsigned char *sqlite3_serialize(sqlite3 *db, const char *zSchema, sqlite3_int64 *piSize,
                                 unsigned mFlags) {
  (void)db, (void)zSchema, (void)mFlags;
  *piSize = -1;
  return NULL;
}

/* NOLINTNEXTLINE(readability-non-const-parameter): the signature is SQLite's */
int sqlite3_deserialize(sqlite3 *db, const char *zSchema, unsigned char *pData, sqlite3_int64 szDb,
                        sqlite3_int64 szBuf, unsigned mFlags) {
  (void)db, (void)zSchema, (void)pData, (void)szDb, (void)szBuf, (void)mFlags;
  return SQLITE_ERROR;
}

/* Decides whether a database's file is what a read transaction sees, and reads its pages.
 *
 * Under a read transaction no other connection changes the file: with a rollback journal we hold a
 * shared lock, and with a WAL that is all in the file our read mark keeps checkpoints out. No
 * public API says which of a WAL's other frames a reader sees, so those are left to SQL. */
#include "pages.h"

enum {
  FILE_PAGE_SIZE_AT = 16,
  FILE_READ_VERSION_AT = 19,
  FILE_RESERVED_BYTES_AT = 20,
  FILE_ENCODING_AT = 56,
  SMALLEST_PAGE = 512,
  LARGEST_PAGE = 65536,
  LONGEST_READ = 65536 /* The unix VFS of older hosts cuts a read of 128 KiB. */
};

tk_status tsql_fail_corrupt(tk_context *cx) {
  return tsql_fail(cx, SQLITE_CORRUPT, sqlite3_errstr(SQLITE_CORRUPT));
}

static tk_status check_page_call(tk_context *cx, int code) {
  if (code == SQLITE_IOERR_SHORT_READ)
    return tsql_fail_corrupt(cx);
  return code == SQLITE_OK ? TK_OK : tsql_fail(cx, code, sqlite3_errstr(code));
}

/* *answer is NULL if an authorizer hides the PRAGMA. */
static tk_status ask_pragma(tk_context *cx, const tsql_page_file *file, const char *name,
                            tsql_kept_value *answer) {
  sqlite3_stmt *pragma;
  tk_value value = tk_null();
  TK_TRY(tsql_prepare(cx, &pragma, "PRAGMA \"%w\".%s", file->transaction.schema, name));
  int code = sqlite3_step(pragma);
  tk_status status = tsql_check(cx, code);
  if (code == SQLITE_ROW)
    status = tsql_read_value(sqlite3_column_value(pragma, 0), &value);
  if (status == TK_OK)
    status = tsql_keep_value(answer, value);
  sqlite3_finalize(pragma);
  return status;
}

/* Sets *choice to the position of the PRAGMA's answer among `words`, which end with NULL. It is -1
 * for any other answer, and for none. */
static tk_status match_pragma(tk_context *cx, const tsql_page_file *file, const char *name,
                              const char *const *words, int *choice) {
  tsql_kept_value answer = {0};
  TK_TRY(ask_pragma(cx, file, name, &answer));
  *choice = -1;
  for (int i = 0; words[i]; i++)
    if (tk_value_compare(answer.value, tk_string(tk_text_of(words[i]))) == 0)
      *choice = i;
  tsql_kept_value_free(&answer);
  return TK_OK;
}

/* Under an exclusive lock the wal-index may be private to SQLite, and mapping would make another.
 */
static tk_status check_wal(tk_context *cx, const tsql_page_file *file, const char **obstacle) {
  int locking;
  TK_TRY(match_pragma(cx, file, "locking_mode", (const char *const[]){"normal", NULL}, &locking));
  if (locking < 0)
    *obstacle = "the WAL is not empty, and PRAGMA locking_mode is exclusive or hidden";
  else if (!tsql_wal_is_checkpointed(file->handle))
    *obstacle = "the WAL is ahead of the file; PRAGMA wal_checkpoint copies it there";
  return TK_OK;
}

/* A WAL that shows no file may keep its frames anywhere. */
static tk_status check_journal(tk_context *cx, const tsql_page_file *file, const char **obstacle) {
  enum { WAL_MODE };
  static const char *const modes[] = {"wal",    "delete", "truncate", "persist",
                                      "memory", "off",    NULL};
  sqlite3_file *journal = NULL;
  sqlite3_int64 size = -1;
  TK_TRY(check_page_call(cx, sqlite3_file_control(tsql_db(cx), file->transaction.schema,
                                                  SQLITE_FCNTL_JOURNAL_POINTER, &journal)));
  if (journal && journal->pMethods)
    TK_TRY(check_page_call(cx, journal->pMethods->xFileSize(journal, &size)));
  if (size == 0)
    return TK_OK;
  int mode;
  TK_TRY(match_pragma(cx, file, "journal_mode", modes, &mode));
  if (mode == WAL_MODE && size > 0)
    return check_wal(cx, file, obstacle);
  if (mode <= WAL_MODE)
    *obstacle = "PRAGMA journal_mode is hidden, or the journal is of an unknown kind";
  return TK_OK;
}

static const char *header_obstacle(const uint8_t *header, size_t page_size) {
  static const char magic[] = "SQLite format 3";
  uint32_t stored_size = tsql_big_endian_16(header + FILE_PAGE_SIZE_AT);
  if (memcmp(header, magic, sizeof magic) != 0 || header[FILE_READ_VERSION_AT] > 2 ||
      (stored_size == 1 ? LARGEST_PAGE : stored_size) != page_size)
    return "the file does not have SQLite's plain header";
  if (header[FILE_RESERVED_BYTES_AT] != 0)
    return "the file's pages have reserved bytes, as for encryption or checksums";
  if (tsql_big_endian_32(header + FILE_ENCODING_AT) != SQLITE_UTF8)
    return "the database is not in UTF-8";
  return NULL;
}

static tk_status check_file_header(tk_context *cx, tsql_page_file *file, const char **obstacle) {
  tsql_kept_value answer = {0};
  sqlite3_int64 file_size;
  TK_TRY(ask_pragma(cx, file, "page_size", &answer));
  int64_t page_size = answer.value.type == TK_INTEGER ? answer.value.integer : 0;
  tsql_kept_value_free(&answer);
  TK_TRY(check_page_call(cx, file->handle->pMethods->xFileSize(file->handle, &file_size)));
  if (page_size < SMALLEST_PAGE || page_size > LARGEST_PAGE || file_size < page_size ||
      file_size % page_size != 0 || file_size / page_size >= UINT32_MAX) {
    *obstacle = "the file is not known to be made of whole pages";
    return TK_OK;
  }
  file->page_size = (size_t)page_size;
  file->page_count = (uint32_t)(file_size / page_size);
  uint8_t *first_page = tk_new(cx, file->page_size);
  if (!first_page)
    return TK_NO_MEMORY;
  tk_status status = check_page_call(
      cx, file->handle->pMethods->xRead(file->handle, first_page, (int)page_size, 0));
  *obstacle = header_obstacle(first_page, file->page_size);
  tk_delete(cx, first_page);
  return status;
}

static const char *handle_obstacle(sqlite3 *db, tsql_page_file *file) {
  sqlite3_vfs *vfs = NULL;
  if (!file->transaction.schema)
    return "PRAGMA database_list is hidden";
  /* A database without a name keeps committed pages in its cache. */
  const char *path = sqlite3_db_filename(db, file->transaction.schema);
  sqlite3_file_control(db, file->transaction.schema, SQLITE_FCNTL_FILE_POINTER, &file->handle);
  sqlite3_file_control(db, file->transaction.schema, SQLITE_FCNTL_VFS_POINTER, &vfs);
  if (!path || !*path || !vfs || strcmp(vfs->zName, "memdb") == 0 || !file->handle ||
      !file->handle->pMethods)
    return "the database is in memory or temporary";
  if (sqlite3_txn_state(db, file->transaction.schema) == SQLITE_TXN_WRITE)
    return "a write transaction is open on the database";
  file->has_stock_vfs = strcmp(vfs->zName, "unix") == 0 || strcmp(vfs->zName, "win32") == 0;
  return NULL;
}

tk_status tsql_page_file_open(tk_context *cx, int database, tsql_page_file *file,
                              const char **obstacle) {
  TK_TRY(tsql_note_transaction(cx, database, &file->transaction));
  *obstacle = handle_obstacle(tsql_db(cx), file);
  if (!*obstacle)
    TK_TRY(check_journal(cx, file, obstacle));
  return *obstacle ? TK_OK : check_file_header(cx, file, obstacle);
}

/* Page 1 starts with the file's header, and belongs to the schema. */
static bool are_table_pages(const tsql_page_file *file, uint32_t first, size_t count) {
  return first > 1 && (uint64_t)first + count - 1 <= file->page_count &&
         (uint64_t)file->pages_read + count <= file->page_count;
}

static sqlite3_int64 page_offset(const tsql_page_file *file, uint32_t number) {
  return (sqlite3_int64)(number - 1) * (sqlite3_int64)file->page_size;
}

tk_status tsql_read_pages(tk_context *cx, tsql_page_file *file, uint32_t first, size_t count,
                          uint8_t *to) {
  if (!are_table_pages(file, first, count))
    return tsql_fail_corrupt(cx);
  file->pages_read += (uint32_t)count;
  size_t size = count * file->page_size;
  size_t step = file->has_stock_vfs ? LONGEST_READ : file->page_size;
  for (size_t at = 0; at < size; at += step)
    TK_TRY(check_page_call(
        cx, file->handle->pMethods->xRead(file->handle, to + at, (int)tk_min_size(step, size - at),
                                          page_offset(file, first) + (sqlite3_int64)at)));
  return TK_OK;
}

tk_status tsql_map_page(tk_context *cx, tsql_page_file *file, uint32_t number,
                        const uint8_t **page) {
  const sqlite3_io_methods *methods = file->handle->pMethods;
  void *mapped = NULL;
  if (file->has_stock_vfs && methods->iVersion >= 3 && methods->xFetch &&
      are_table_pages(file, number, 1))
    TK_TRY(check_page_call(cx, methods->xFetch(file->handle, page_offset(file, number),
                                               (int)file->page_size, &mapped)));
  file->pages_read += mapped != NULL;
  *page = mapped;
  return TK_OK;
}

void tsql_unmap_page(const tsql_page_file *file, uint32_t number, const uint8_t *page) {
  file->handle->pMethods->xUnfetch(file->handle, page_offset(file, number), (void *)page);
}

void tsql_page_file_close(tsql_page_file *file) {
  sqlite3_free(file->transaction.schema);
  *file = (tsql_page_file){0};
}

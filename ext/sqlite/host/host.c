/* The kernel's services, from SQLite: its heap, its interrupts and its temporary files. So its heap
 * limits and fault injection reach all of the kernel. */
#include <stdatomic.h>
#include <string.h>

#include "host.h"

/* SQLite cannot tell us that we are already loaded, so the process keeps a list. It is locked for a
 * moment when a connection loads us or closes. */
static tsql_connection *loaded_connections;
static atomic_flag loaded_connections_lock = ATOMIC_FLAG_INIT;

static void lock_loaded_connections(void) {
  while (atomic_flag_test_and_set(&loaded_connections_lock))
    sqlite3_sleep(1);
}

void tsql_connection_set_loaded(tsql_connection *connection) {
  lock_loaded_connections();
  connection->next_loaded = loaded_connections;
  loaded_connections = connection;
  connection->is_loaded = true;
  atomic_flag_clear(&loaded_connections_lock);
}

tsql_connection *tsql_connection_find_loaded(const sqlite3 *db) {
  lock_loaded_connections();
  tsql_connection *connection = loaded_connections;
  while (connection && connection->db != db)
    connection = connection->next_loaded;
  atomic_flag_clear(&loaded_connections_lock);
  if (connection)
    connection->holders++;
  return connection;
}

static void forget_loaded_connection(const tsql_connection *connection) {
  lock_loaded_connections();
  tsql_connection **link = &loaded_connections;
  while (*link != connection)
    link = &(*link)->next_loaded;
  *link = connection->next_loaded;
  atomic_flag_clear(&loaded_connections_lock);
}

void tsql_connection_release(void *held) {
  tsql_connection *connection = held;
  if (--connection->holders > 0)
    return;
  if (connection->is_loaded)
    forget_loaded_connection(connection);
  sqlite3_free(connection->spare_result.bytes);
  sqlite3_free(connection);
}

tk_status tsql_fail(tk_context *cx, int code, const char *message) {
  if ((code & 0xff) == SQLITE_NOMEM || code == SQLITE_IOERR_NOMEM)
    return TK_NO_MEMORY;
  tsql_connection_of(cx)->host_code = code;
  tk_set_message(cx, "%s", message);
  return TK_HOST;
}

tk_status tsql_check(tk_context *cx, int code) {
  if (code == SQLITE_OK || code == SQLITE_ROW || code == SQLITE_DONE)
    return TK_OK;
  return tsql_fail(cx, code, sqlite3_errmsg(tsql_db(cx)));
}

int tsql_error_code(const tk_context *cx, tk_status status) {
  switch (status) {
  case TK_OK:
    return SQLITE_OK;
  case TK_NO_MEMORY:
    return SQLITE_NOMEM;
  case TK_TOO_BIG:
    return SQLITE_TOOBIG;
  case TK_HOST:
    return tsql_connection_of(cx)->host_code;
  default:
    return SQLITE_ERROR;
  }
}

tk_status tsql_unless_refused(const tk_context *cx, tk_status status) {
  int code = status == TK_HOST ? tsql_error_code(cx, status) & 0xff : SQLITE_OK;
  return code == SQLITE_ERROR || code == SQLITE_AUTH || code == SQLITE_TOOBIG ? TK_OK : status;
}

tk_status tsql_query_integer(tk_context *cx, const char *sql, int *integer) {
  sqlite3_stmt *statement = NULL;
  int code = sqlite3_prepare_v2(tsql_db(cx), sql, -1, &statement, NULL);
  if (statement && (code = sqlite3_step(statement)) == SQLITE_ROW)
    *integer = sqlite3_column_int(statement, 0);
  tk_status status = tsql_check(cx, code);
  sqlite3_finalize(statement);
  return status;
}

/* Hosts before 3.41 show an interrupt only to a statement. One that was kept for the purpose would
 * make sqlite3_close fail, and a new one takes about a microsecond. The parser sees the interrupt
 * before an authorizer can refuse the statement. */
static tk_status host_poll(tk_context *cx) {
  return tsql_unless_refused(cx, tsql_query_integer(cx, "SELECT 1", &(int){0}));
}

/* A host that cannot say is taken to have the defaults. */
static bool host_was_built_with(const char *option) {
#ifndef SQLITE_OMIT_COMPILEOPTION_DIAGS
  if (TSQL_HOST_HAS(compileoption_used))
    return sqlite3_compileoption_used(option);
#endif
  (void)option;
  return false;
}

/* The VFS knows nothing of temp_store, so this applies SQLite's own rule for it. */
static tk_status check_temporary_files_allowed(tk_context *cx) {
  enum { STORE_FILE = 1, STORE_MEMORY = 2 };
  int store = -1;
  TK_TRY(tsql_unless_refused(cx, tsql_query_integer(cx, "PRAGMA temp_store", &store)));
  bool in_memory =
      host_was_built_with("TEMP_STORE=2") ? store != STORE_FILE : store == STORE_MEMORY;
  if (store >= 0 && !in_memory && !host_was_built_with("TEMP_STORE=3"))
    return TK_OK;
  tk_set_message(cx, "needs more working memory than the %zu bytes of tensor_memory_limit, and %s",
                 cx->memory_limit,
                 store < 0
                     ? "may not read PRAGMA temp_store to learn if a temporary file is allowed"
                     : "temp_store=MEMORY rules out a temporary file");
  return TK_MEMORY_LIMIT;
}

static tk_status check_file_call(tk_context *cx, int code) {
  if (code == SQLITE_OK)
    return TK_OK;
  tk_status status = tsql_fail(cx, code, sqlite3_errstr(code));
  return TK_AT(cx, status, "temporary file");
}

static void host_close_file(void *file) {
  sqlite3_file *opened = file;
  if (opened->pMethods)
    opened->pMethods->xClose(opened);
  sqlite3_free(opened);
}

static tk_status host_open_file(tk_context *cx, void **file) {
  TK_TRY(check_temporary_files_allowed(cx));
  sqlite3_vfs *vfs = NULL;
  sqlite3_file_control(tsql_db(cx), "main", SQLITE_FCNTL_VFS_POINTER, &vfs);
  if (!vfs || strcmp(vfs->zName, "memdb") == 0) /* Its files would be memory too. */
    vfs = sqlite3_vfs_find(NULL);
  sqlite3_file *opened = sqlite3_malloc(vfs->szOsFile);
  if (!opened)
    return TK_NO_MEMORY;
  memset(opened, 0, (size_t)vfs->szOsFile);
  int flags = SQLITE_OPEN_TEMP_JOURNAL | SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE |
              SQLITE_OPEN_EXCLUSIVE | SQLITE_OPEN_DELETEONCLOSE;
  int code = vfs->xOpen(vfs, NULL, opened, flags, &flags);
  if (code == SQLITE_OK)
    *file = opened;
  else
    host_close_file(opened);
  return check_file_call(cx, code);
}

static tk_status host_write_file(tk_context *cx, void *file, const void *bytes, size_t size,
                                 uint64_t at) {
  sqlite3_file *opened = file;
  return check_file_call(cx, opened->pMethods->xWrite(opened, bytes, (int)size, (sqlite3_int64)at));
}

static tk_status host_read_file(tk_context *cx, void *file, void *bytes, size_t size, uint64_t at) {
  sqlite3_file *opened = file;
  return check_file_call(cx, opened->pMethods->xRead(opened, bytes, (int)size, (sqlite3_int64)at));
}

static void *host_reallocate(void *memory, size_t size) {
  return sqlite3_realloc64(memory, size);
}

static void host_release(void *memory) {
  sqlite3_free(memory);
}

tsql_connection *tsql_connection_new(sqlite3 *db) {
  static const tk_host host = {host_reallocate, host_release,   host_poll,      host_open_file,
                               host_write_file, host_read_file, host_close_file};
  tsql_connection *connection = sqlite3_malloc(sizeof *connection);
  if (!connection)
    return NULL;
  *connection = (tsql_connection){.host = host,
                                  .db = db,
                                  .reads_pages = true,
                                  .holders = 1,
                                  .memory_limit = TK_DEFAULT_MEMORY_LIMIT};
  sqlite3_randomness(sizeof connection->seed, &connection->seed);
  return connection;
}

tsql_connection *tsql_connection_of(const tk_context *cx) {
  assert(cx->host->poll == host_poll);
  return (tsql_connection *)cx->host;
}

void tsql_context_init(tk_context *cx, tsql_connection *connection) {
  tk_context_init(cx, &connection->host);
  cx->value_limit = (size_t)sqlite3_limit(connection->db, SQLITE_LIMIT_LENGTH, -1);
  cx->memory_limit = connection->memory_limit;
  cx->seed = connection->seed;
}

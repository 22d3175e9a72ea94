/* The entry point: checks the host, and registers every name. */
#define _GNU_SOURCE /* This declares dladdr. */
#include "names.h"

#include "sqlite_tensor.h"

#ifndef SQLITE_CORE
#include <stdatomic.h>
#ifdef _WIN32
#include <windows.h>
#else
#include <dlfcn.h>
#endif
#endif

SQLITE_EXTENSION_INIT1

enum { OLDEST_HOST = 3035000 };
#define OLD_HOST_ERROR "tensor: needs SQLite 3.35 or later, not %s"

#ifndef SQLITE_CORE
/* This library reaches SQLite through one pointer, although a process can hold several copies of
 * SQLite. The first to load it keeps it. */
static bool is_our_host(const sqlite3_api_routines *api) {
  static atomic_flag lock = ATOMIC_FLAG_INIT;
  while (atomic_flag_test_and_set(&lock))
    continue;
  if (!sqlite3_api)
    sqlite3_api = api;
  atomic_flag_clear(&lock);
  return sqlite3_api == api;
}
#endif

static int adopt_host(const sqlite3_api_routines *api, char **error) {
#ifdef SQLITE_CORE
  (void)api;
  if (sqlite3_libversion_number() >= OLDEST_HOST)
    return SQLITE_OK;
  if (error)
    *error = sqlite3_mprintf(OLD_HOST_ERROR, sqlite3_libversion());
  return SQLITE_ERROR;
#else
  if (!api)
    return SQLITE_MISUSE;
  const char *refusal = NULL;
  if (api->libversion_number() < OLDEST_HOST)
    refusal = OLD_HOST_ERROR;
  else if (!api->create_module_v2)
    refusal = "tensor: needs virtual tables, which this SQLite %s was built without";
  else if (!is_our_host(api))
    refusal = "tensor: another copy of SQLite in this process has loaded this file; give this "
              "SQLite %s a copy of the file";
  if (refusal && error)
    *error = api->mprintf(refusal, api->libversion());
  return refusal ? SQLITE_ERROR : SQLITE_OK;
#endif
}

/* After a failure SQLite unloads the library, but keeps what was registered, and calls it. It
 * cannot be taken back while a statement is open or memory is short, so the library has to stay. */
static void stay_loaded(void) {
#if defined(SQLITE_CORE)
  /* It is a part of the program. */
#elif defined(_WIN32)
  static const char anchor;
  HMODULE library;
  GetModuleHandleExA(GET_MODULE_HANDLE_EX_FLAG_PIN | GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS,
                     &anchor, &library);
#else
  static const char anchor;
  Dl_info library;
  if (dladdr(&anchor, &library))
    (void)dlopen(library.dli_fname, RTLD_NOW | RTLD_NOLOAD);
#endif
}

static int load_into(sqlite3 *db, char **error) {
  tsql_connection *connection = tsql_connection_find_loaded(db);
  if (!connection && !(connection = tsql_connection_new(db)))
    return SQLITE_NOMEM;
  int code = tsql_register_names(connection);
  /* SQLite replaces no function while a statement is open, and ours are there already. */
  if (code == SQLITE_BUSY && connection->is_loaded)
    code = SQLITE_OK;
  if (code != SQLITE_OK)
    stay_loaded();
  else if (!connection->is_loaded)
    tsql_connection_set_loaded(connection);
  if (code != SQLITE_OK && code != SQLITE_NOMEM && error)
    *error = sqlite3_mprintf("tensor: %s", sqlite3_errmsg(db));
  tsql_connection_release(connection);
  return code;
}

int sqlite3_tensor_init(sqlite3 *db, char **error, const sqlite3_api_routines *api) {
  int code = adopt_host(api, error);
  return code == SQLITE_OK ? load_into(db, error) : code;
}

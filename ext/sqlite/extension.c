/* The entry point: checks the host, and registers every name. */
#include "extension.h"

#include "sqlite_tensor.h"

SQLITE_EXTENSION_INIT1

enum { OLDEST_HOST = 3035000 };

static int (*const registrars[])(tsql_connection *) = {
    tsql_register_values,     tsql_register_sparse,      tsql_register_analyzers,
    tsql_register_arrange,    tsql_register_elementwise, tsql_register_reductions,
    tsql_register_fits,       tsql_register_text,        tsql_register_stack,
    tsql_register_exchange,   tsql_register_uniques,     tsql_register_settings,
    tsql_register_each,       tsql_register_reading,     tsql_register_tables,
    tsql_register_profiles,   tsql_register_models,      tsql_register_training,
    tsql_register_similarity,
};

int sqlite3_tensor_init(sqlite3 *db, char **error, const sqlite3_api_routines *api) {
  SQLITE_EXTENSION_INIT2(api)
  if (sqlite3_libversion_number() < OLDEST_HOST) {
    if (error)
      *error = sqlite3_mprintf("tensor: needs SQLite 3.35 or later, not %s", sqlite3_libversion());
    return SQLITE_ERROR;
  }
  tsql_connection *connection = tsql_connection_new(db);
  if (!connection)
    return SQLITE_NOMEM;
  int code = SQLITE_OK;
  for (size_t i = 0; code == SQLITE_OK && i < sizeof registrars / sizeof registrars[0]; i++)
    code = registrars[i](connection);
  if (code != SQLITE_OK && code != SQLITE_NOMEM && error)
    *error = sqlite3_mprintf("tensor: %s", sqlite3_errmsg(db));
  tsql_connection_release(connection);
  return code;
}

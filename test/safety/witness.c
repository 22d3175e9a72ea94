/* An extension for the tests: what a database file must not reach, and a count of its uses.
 *
 *   marker(), pure_marker(x)   direct only; the second is deterministic
 *   plain_marker(x)            neither direct only nor innocuous
 *   marker_table               a direct-only table, called or created, that fails when it is read
 *   marker_uses()              the uses of all of these since it was last called
 *   peak_memory()              the rise of SQLite's heap, at its highest, since it was last called
 */
#include <sqlite3ext.h>
#include <stddef.h>
SQLITE_EXTENSION_INIT1

static int uses;

static void marker(sqlite3_context *sql, int argc, sqlite3_value **argv) {
  (void)argc, (void)argv;
  sqlite3_result_int(sql, 1);
  uses++;
}

static void marker_uses(sqlite3_context *sql, int argc, sqlite3_value **argv) {
  (void)argc, (void)argv;
  sqlite3_result_int(sql, uses);
  uses = 0;
}

static void peak_memory(sqlite3_context *sql, int argc, sqlite3_value **argv) {
  static sqlite3_int64 start;
  (void)argc, (void)argv;
  sqlite3_result_int64(sql, sqlite3_memory_highwater(1) - start);
  start = sqlite3_memory_used();
}

static int marker_connect(sqlite3 *db, void *data, int argc, const char *const *argv,
                          sqlite3_vtab **table, char **error) {
  (void)data, (void)argc, (void)argv, (void)error;
  int code = sqlite3_declare_vtab(db, "CREATE TABLE x(k, v)");
  if (code == SQLITE_OK)
    code = sqlite3_vtab_config(db, SQLITE_VTAB_DIRECTONLY);
  if (code != SQLITE_OK)
    return code;
  *table = sqlite3_malloc(sizeof **table);
  if (!*table)
    return SQLITE_NOMEM;
  **table = (sqlite3_vtab){0};
  return SQLITE_OK;
}

static int marker_disconnect(sqlite3_vtab *table) {
  sqlite3_free(table);
  return SQLITE_OK;
}

static int marker_best_index(sqlite3_vtab *table, sqlite3_index_info *info) {
  (void)table, (void)info;
  return SQLITE_OK;
}

static int marker_open(sqlite3_vtab *table, sqlite3_vtab_cursor **cursor) {
  (void)table, (void)cursor;
  uses++;
  return SQLITE_PERM;
}

int sqlite3_witness_init(sqlite3 *db, char **error, const sqlite3_api_routines *api);

int sqlite3_witness_init(sqlite3 *db, char **error, const sqlite3_api_routines *api) {
  static const sqlite3_module module = {.xCreate = marker_connect,
                                        .xConnect = marker_connect,
                                        .xBestIndex = marker_best_index,
                                        .xDisconnect = marker_disconnect,
                                        .xDestroy = marker_disconnect,
                                        .xOpen = marker_open};
  static const struct {
    const char *name;
    int arguments, flags;
    void (*call)(sqlite3_context *, int, sqlite3_value **);
  } functions[] = {
      {"marker", 0, SQLITE_DIRECTONLY, marker},
      {"pure_marker", 1, SQLITE_DIRECTONLY | SQLITE_DETERMINISTIC, marker},
      {"plain_marker", 1, SQLITE_DETERMINISTIC, marker},
      {"marker_uses", 0, 0, marker_uses},
      {"peak_memory", 0, 0, peak_memory},
  };
  SQLITE_EXTENSION_INIT2(api)
  (void)error;
  int code = sqlite3_create_module(db, "marker_table", &module, NULL);
  for (size_t i = 0; code == SQLITE_OK && i < sizeof functions / sizeof functions[0]; i++)
    code = sqlite3_create_function(db, functions[i].name, functions[i].arguments,
                                   SQLITE_UTF8 | functions[i].flags, NULL, functions[i].call, NULL,
                                   NULL);
  return code;
}

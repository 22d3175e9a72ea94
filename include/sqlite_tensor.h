/* For applications that embed sqlite-tensor. */
#ifndef SQLITE_TENSOR_H
#define SQLITE_TENSOR_H

#include <sqlite3.h>
#include <stddef.h>

#ifndef SQLITE_TENSOR_API
#ifdef _WIN32
#define SQLITE_TENSOR_API __declspec(dllexport)
#else
#define SQLITE_TENSOR_API __attribute__((visibility("default")))
#endif
#endif

#ifdef __cplusplus
extern "C" {
#endif

/* Registers every function and table on `db`. SQLite calls it when it loads the extension; a
 * program that links it statically passes it to sqlite3_auto_extension, or calls it with a NULL
 * `api`. */
SQLITE_TENSOR_API int sqlite3_tensor_init(sqlite3 *db, char **error,
                                          const sqlite3_api_routines *api);

#ifdef __cplusplus
}
#endif

#endif

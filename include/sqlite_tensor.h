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

/* Adds the elementwise function tensor_NAME(x) to `db`, once sqlite3_tensor_init has run. Like
 * tensor_exp it keeps shape, names and labels, keeps float32 and otherwise gives float64. A sparse
 * tensor stays sparse if the function maps 0 to 0, and is an error if not.
 *
 * `function` sets out[i] from in[i] alone, for each i below n; it is called as often as a tensor
 * needs. It returns SQLITE_OK, or the error code with which the statement is to fail.
 *
 * `flags` are those of sqlite3_create_function: 0, or any of SQLITE_DETERMINISTIC, SQLITE_INNOCUOUS
 * and SQLITE_DIRECTONLY. Unless it is NULL, `destroy` gets `user_data` exactly once: when the
 * function is replaced, when `db` closes, or before this call returns an error.
 *
 * Returns SQLITE_OK, SQLITE_MISUSE if `db`, `name` or `function` is missing, or an error of
 * sqlite3_create_function's. */
SQLITE_TENSOR_API int sqlite3_tensor_define_unary(sqlite3 *db, const char *name, int flags,
                                                  int (*function)(void *user_data, const double *in,
                                                                  double *out, size_t n),
                                                  void *user_data,
                                                  void (*destroy)(void *user_data));

#ifdef __cplusplus
}
#endif

#endif

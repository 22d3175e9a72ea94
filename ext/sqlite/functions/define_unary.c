/* sqlite3_tensor_define_unary: an application's own elementwise function. Whatever happens, its
 * `destroy` is called exactly once. */
#include "../host/host.h"
#include "sqlite_tensor.h"

typedef struct defined_unary {
  int (*function)(void *user_data, const double *in, double *out, size_t n);
  void *user_data;
  void (*destroy)(void *user_data);
} defined_unary;

static tk_status map_with_defined_unary(tk_context *cx, void *user, const double *in, double *out,
                                        size_t count) {
  const defined_unary *unary = user;
  int code = unary->function(unary->user_data, in, out, count);
  if (code == SQLITE_OK)
    return TK_OK;
  /* Passed on, SQLITE_ROW or SQLITE_DONE would make a failed step look like a good one. */
  int primary = code & 0xff;
  if (code < 0 || primary == SQLITE_OK || primary >= SQLITE_ROW)
    code = SQLITE_ERROR;
  return tsql_fail(cx, code, sqlite3_errstr(code));
}

static tk_status call_defined_unary(tsql_call *call) {
  return tk_map(call->cx, map_with_defined_unary, (void *)call->function->data,
                tsql_tensor(call, 0), &call->out);
}

static void destroy_defined_unary(void *data) {
  defined_unary *unary = data;
  if (unary->destroy)
    unary->destroy(unary->user_data);
  sqlite3_free(unary);
}

/* A loadable build reaches SQLite only through what sqlite3_tensor_init was given. */
static bool sqlite_is_reachable(void) {
#ifdef SQLITE_CORE
  return true;
#else
  return sqlite3_api != NULL;
#endif
}

int sqlite3_tensor_define_unary(sqlite3 *db, const char *name, int flags,
                                int (*function)(void *, const double *, double *, size_t),
                                void *user_data, void (*destroy)(void *)) {
  if (!db || !name || !*name || !function || !sqlite_is_reachable()) {
    if (destroy)
      destroy(user_data);
    return SQLITE_MISUSE;
  }
  char *full_name = sqlite3_mprintf("tensor_%s", name);
  tsql_connection *connection = tsql_connection_new(db);
  defined_unary *unary = full_name && connection ? sqlite3_malloc(sizeof *unary) : NULL;
  int code = SQLITE_NOMEM;
  if (unary) {
    const int encodings = SQLITE_UTF8 | SQLITE_UTF16LE | SQLITE_UTF16 | SQLITE_UTF16_ALIGNED;
    *unary = (defined_unary){function, user_data, destroy};
    tsql_function row = {.name = full_name,
                         .least = 1,
                         .most = 1,
                         .tensors = 1,
                         .result = TSQL_TENSOR,
                         .scalar = call_defined_unary,
                         .data = unary,
                         .own_flags = true,
                         .flags = flags & ~encodings,
                         .destroy = destroy_defined_unary};
    code = tsql_register(connection, &row);
  } else if (destroy) {
    destroy(user_data);
  }
  if (connection)
    tsql_connection_release(connection);
  sqlite3_free(full_name);
  return code;
}

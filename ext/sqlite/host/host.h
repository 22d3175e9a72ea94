/* What the files of the extension share: SQL values in, a kernel call, SQL values out.
 *
 * A function is a row of a table (tsql_function) and a C function that returns a tk_status. The
 * code behind this header does the rest for all of them: NULL arguments, freeing, and errors that
 * start with the function's name. */
#ifndef TSQL_HOST_H
#define TSQL_HOST_H

#include <sqlite3ext.h>
SQLITE_EXTENSION_INIT3

#include <assert.h>

#include "tkernel.h"

/* A host that was built with SQLITE_OMIT_... leaves gaps among the routines that it gives us. */
#ifdef SQLITE_CORE
#define TSQL_HOST_HAS(routine) true
#else
#define TSQL_HOST_HAS(routine) (sqlite3_api->routine != NULL)
#endif

/* host.c */

/* Each database connection has one, which is freed with the last function or module that holds it.
 * It is the kernel's host, and extends tk_host as a VFS extends sqlite3_vfs. */
typedef struct tsql_connection {
  tk_host host;
  int host_code; /* This is the SQLite code behind the last TK_HOST. */
  sqlite3 *db;
  int holders;
  size_t memory_limit;
  bool reads_pages;
  uint64_t seed;
  tk_buffer spare_result; /* It is empty, and saves allocating a small tensor for each row. */
  fts5_api *fts5;         /* It is NULL until a tokenizer is first needed. */
  const struct tsql_reading *reading; /* These sources are being read, the innermost first. */
  int connecting;           /* This many tables are being connected, each inside the one before. */
  char *postponed;          /* This table, if any, lay too deep among those: see chain.c. */
  int postponed_depth;      /* This many more tables wait for the first of them. */
  bool probed;              /* It is set when tensor_internal_row is called without arguments. */
  bool checks_schema_users; /* The running statements are being explained. */
  bool (*is_our_table)(const char *module); /* It looks in the list of tables, floors above. */
  bool is_loaded;                           /* Every name has been registered. */
  struct tsql_connection *next_loaded;
} tsql_connection;

/* It starts with one holder: the caller. It is NULL if there is no memory. */
tsql_connection *tsql_connection_new(sqlite3 *db);
void tsql_connection_release(void *held);
/* Notes that the extension is loaded, so that loading it again finds the connection and holds it.
 */
void tsql_connection_set_loaded(tsql_connection *connection);
tsql_connection *tsql_connection_find_loaded(const sqlite3 *db);

/* Makes a kernel context on SQLite's memory, temporary files and interrupts. */
void tsql_context_init(tk_context *cx, tsql_connection *connection);
/* `cx` must be from tsql_context_init. */
tsql_connection *tsql_connection_of(const tk_context *cx);

static inline sqlite3 *tsql_db(const tk_context *cx) {
  return tsql_connection_of(cx)->db;
}

/* Gives the status for a failure that SQLite reported as `code`, which the user will get. */
tk_status tsql_fail(tk_context *cx, int code, const char *message);
/* Gives TK_OK for SQLITE_OK, SQLITE_ROW and SQLITE_DONE, or else a failure with the connection's
 * message. */
tk_status tsql_check(tk_context *cx, int code);
int tsql_error_code(const tk_context *cx, tk_status status);
/* Gives TK_OK if the failure only says that the host will not take one of our own statements, as
 * through an authorizer or a limit. It is for a caller that has a safe way without the answer. */
tk_status tsql_unless_refused(const tk_context *cx, tk_status status);
/* Runs `sql` for its first integer, which is left as it was if there is no row. */
tk_status tsql_query_integer(tk_context *cx, const char *sql, int *integer);

/* value.c */

tk_status tsql_read_bytes(sqlite3_value *sql, int type, tk_value *value);

/* Text and BLOBs are borrowed for as long as `sql` is unchanged. */
static inline tk_status tsql_read_value(sqlite3_value *sql, tk_value *value) {
  int type = sqlite3_value_type(sql);
  if (type == SQLITE_INTEGER) {
    value->type = TK_INTEGER;
    value->integer = sqlite3_value_int64(sql);
  } else if (type == SQLITE_FLOAT) {
    value->type = TK_REAL;
    value->real = sqlite3_value_double(sql);
  } else if (type == SQLITE_NULL) {
    value->type = TK_NULL;
    value->integer = 0; /* Compilers test a REAL for NaN before its type, which valgrind reports. */
  } else {
    return tsql_read_bytes(sql, type, value);
  }
  return TK_OK;
}

/* This value owns its text. Start it as {0}, which is NULL. */
typedef struct tsql_kept_value {
  tk_value value;
  char *bytes;
} tsql_kept_value;

/* Unlike tk_value_compare, it tells 1 from 1.0. */
static inline bool tsql_is_same_value(tk_value a, tk_value b) {
  return a.type == b.type && tk_value_compare(a, b) == 0;
}

tk_status tsql_keep_value(tsql_kept_value *kept, tk_value value);
void tsql_kept_value_free(tsql_kept_value *kept);

/* This says what a buffer holds. A tensor of rank 0 becomes a plain value. */
typedef enum { TSQL_NOTHING, TSQL_TENSOR, TSQL_JSON, TSQL_TEXT, TSQL_BLOB } tsql_result;

/* Up to here SQLite's copy, into memory that it reuses, is cheaper than a new block each row. */
enum { TSQL_LARGEST_COPIED_RESULT = 8192 };

enum { TSQL_JSON_SUBTYPE = 'J' };

/* SQLite can hold this text as any number of results without copying it, also after its maker has
 * released it. It ends with a zero byte, and is NULL if there is no memory. */
char *tsql_shared_text_new(tk_text text);
void tsql_shared_text_release(void *text);
void tsql_result_shared_text(sqlite3_context *sql, tk_text shared);

/* Copies the value. */
void tsql_result_value(sqlite3_context *sql, const tk_value *value);
/* It may take the buffer's memory, but the caller still frees the buffer. */
void tsql_result_buffer(sqlite3_context *sql, tsql_result kind, tk_buffer *buffer);
void tsql_result_error(sqlite3_context *sql, const char *name, const tk_context *cx,
                       tk_status status);

/* call.c and aggregate.c */

enum { TSQL_MANY = -1, TSQL_CALL_INPUTS = 3, TSQL_MAX_OPTIONS = 2 };

typedef struct tsql_function tsql_function;

/* This is one call of a scalar function, or one step or result of an aggregate. */
typedef struct tsql_call {
  tk_context *cx;
  const tsql_function *function;
  sqlite3_context *sql;
  int argc; /* It is 0 for an aggregate's result. */
  sqlite3_value **argv;
  /* The function's `result` says what this holds. If nothing is written to it, the result is NULL,
   * or what was set on `sql`. */
  tk_buffer out;
  /* These start with the first `tensors` arguments. The others are ready for tk_input_read; all are
   * freed. */
  tk_input *inputs;
} tsql_call;

typedef struct tsql_aggregate {
  size_t state_size; /* The state starts as zeros, and is aligned to 8 bytes. */
  /* The arguments from here on must not change within a group. Errors call them by these names. */
  int first_option;
  const char *options[TSQL_MAX_OPTIONS];
  tk_status (*start)(tsql_call *call, void *state); /* If set, it precedes the first step. */
  tk_status (*step)(tsql_call *call, void *state);
  /* It is also called on a state that never started, but not on one that failed. */
  tk_status (*value)(tsql_call *call, void *state);
  /* With this it is a window function, and `value` is called many times. */
  tk_status (*inverse)(tsql_call *call, void *state);
  void (*release)(tk_context *cx, void *state); /* It takes any state. */
  /* If it is set, SQLite calls this in place of tsql_aggregate_step, to which it passes all but the
   * commonest rows. */
  void (*quick_step)(sqlite3_context *sql, int argc, sqlite3_value **argv);
} tsql_aggregate;

struct tsql_function {
  const char *name;
  int least, most; /* These count the arguments, and `most` may be TSQL_MANY. */
  /* This many leading arguments are read into call->inputs. If one is missing the result is NULL,
   * and `scalar` is not called. */
  int tensors;
  tsql_result result;
  tk_status (*scalar)(tsql_call *call);
  const tsql_aggregate *aggregate; /* It stands in place of `scalar`. */
  const void *data;                /* It lets one C function serve several names. */
  /* With own_flags, `flags` are SQLite's; without, it is deterministic and innocuous. */
  bool own_flags;
  int flags;
  void (*destroy)(void *data); /* It runs once, when the function goes or fails to register. */
};

/* Copies the row and its name, and returns a SQLite code. */
int tsql_register(tsql_connection *connection, const tsql_function *function);

/* Reads argument `position`, or NULL if the call has fewer. */
static inline tk_status tsql_argument(const tsql_call *call, int position, tk_value *value) {
  value->type = TK_NULL;
  return position < call->argc ? tsql_read_value(call->argv[position], value) : TK_OK;
}

/* Reads argument `position` where a number or a tensor is wanted. */
tk_status tsql_input(tsql_call *call, int position, tk_input *input);
/* These work as tk_option_integer, tk_option_flag and tk_option_dtype, on argument `position`. */
tk_status tsql_option_integer(tsql_call *call, int position, const char *name, int64_t least,
                              int64_t most, int64_t *integer);
tk_status tsql_option_flag(tsql_call *call, int position, const char *name, bool *flag);
tk_status tsql_option_dtype(tsql_call *call, int position, tk_dtype *dtype);

static inline const tk_tensor *tsql_tensor(const tsql_call *call, int position) {
  return &call->inputs[position].tensor;
}

/* SQLite checks the count, except for a function that takes TSQL_MANY. */
tk_status tsql_check_argument_count(const tsql_call *call);
/* Sets the call's result or its error, and disposes of `out`. */
void tsql_finish_call(tsql_call *call, tk_status status);

/* SQLite holds one for each registered function. */
typedef struct tsql_binding {
  tsql_function function;
  tsql_connection *connection;
  int holders; /* Each number of arguments is one. */
  char name[];
} tsql_binding;

/* SQLite holds one for each group of an aggregate. */
typedef struct tsql_group {
  const tsql_function *function; /* It is NULL until the first call. */
  bool running;                  /* It has started, and has not failed. */
  bool failed;
  tsql_kept_value options[TSQL_MAX_OPTIONS];
  tk_input inputs[TSQL_CALL_INPUTS];
  tk_context context;
  uint64_t state[];
} tsql_group;

void tsql_aggregate_step(sqlite3_context *sql, int argc, sqlite3_value **argv);
void tsql_aggregate_inverse(sqlite3_context *sql, int argc, sqlite3_value **argv);
void tsql_aggregate_value(sqlite3_context *sql);
void tsql_aggregate_final(sqlite3_context *sql);

/* Gives a quick_step the group, if it is running. */
static inline tsql_group *tsql_running_group(sqlite3_context *sql) {
  tsql_group *group = sqlite3_aggregate_context(sql, 0);
  return group && group->running ? group : NULL;
}

/* Tells a quick_step whether the options are the very integers that the group started with. */
static inline bool tsql_same_integer_options(const tsql_group *group, int count,
                                             sqlite3_value **options) {
  for (int i = 0; i < count; i++) {
    const tk_value *first = &group->options[i].value;
    if (first->type != TK_INTEGER || sqlite3_value_type(options[i]) != SQLITE_INTEGER ||
        sqlite3_value_int64(options[i]) != first->integer)
      return false;
  }
  return true;
}

/* Reports a failure of the group, which then gives no result. */
void tsql_group_fail(sqlite3_context *sql, tsql_group *group, tk_status status);

#endif

/* How SQLite's queries reach a table's rows: the plan, the row cache, and lookups in it. */
#ifndef TSQL_CURSOR_H
#define TSQL_CURSOR_H

#include "table.h"

enum { TSQL_LOOKUP_KEYS = 8 };

/* plan.c */

typedef struct tsql_key {
  int column; /* -1 is the rowid */
  bool null_matches, ignores_case;
} tsql_key;

/* What xBestIndex tells xFilter. The arguments come first in argv, then a value for each key. */
typedef struct tsql_plan {
  unsigned arguments; /* bit i: option i is given */
  int key_count;
  tsql_key keys[TSQL_LOOKUP_KEYS];
} tsql_plan;

int tsql_best_index(sqlite3_vtab *vtab, sqlite3_index_info *info);
void tsql_read_plan(int number, const char *keys, tsql_plan *plan);

/* row_cache.c */

typedef enum {
  TSQL_KEEP_NO_ROWS,
  TSQL_KEEP_FEW_ROWS,
  TSQL_KEEP_MANY_IN_FILE,
  TSQL_KEEP_ALL_ROWS
} tsql_keeping;

/* A table's rows for one set of arguments, as one statement sees them. They are streamed once, and
 * stored if they are needed again. */
typedef struct tsql_row_cache {
  tsql_table *table;
  int holders;
  const sqlite3_stmt *writer;  /* the statement whose cursors all share it, or NULL */
  struct tsql_row_cache *next; /* of the table's */
  tsql_kept_value arguments[TSQL_MOST_ARGUMENTS];

  tsql_stream stream;
  bool source_ended, stream_ended;
  tk_value *row;  /* the last that was streamed; NULL until the row cache is started */
  int64_t number; /* of that row; 0 at the end */
  struct tsql_position *streaming; /* that stands on it */

  tsql_keeping keeping;
  tk_row_store *store;
  bool is_stored; /* every row is */
  tk_context context;
} tsql_row_cache;

/* Holds the running writer's row cache for these arguments, or else a new one. Release it even if
 * this fails. */
tk_status tsql_row_cache_hold(tsql_table *table, const tk_value *arguments, tsql_row_cache **held);
void tsql_row_cache_release(tsql_row_cache *cache);
bool tsql_row_cache_has_arguments(const tsql_row_cache *cache, const tk_value *arguments);
/* Streams the first row, or else stores them all. A plan with keys is likely a join. */
tk_status tsql_row_cache_start(tsql_row_cache *cache, bool has_keys);
tk_status tsql_row_cache_next(tsql_row_cache *cache);
/* Ends the streaming. */
tk_status tsql_row_cache_store(tsql_row_cache *cache);

/* key_hash.c */

/* Hashes the values of one key such that they hash alike if they can be equal under any affinity.
 * Set the first two members, and zero the rest. */
typedef struct tsql_key_hasher {
  bool ignores_case;
  bool meets_numbers; /* so that text of many digits must hash as a number */
  unsigned indexed;   /* the kinds of value in the index */
} tsql_key_hasher;

/* Adds `value` to *hash, and its kind to *kinds. *converter starts as NULL, and is the caller's to
 * finalize. */
tk_status tsql_hash_key(tk_context *cx, const tsql_key_hasher *hasher, sqlite3_stmt **converter,
                        tk_value value, uint64_t *hash, unsigned *kinds);
/* True if this had to change the hasher for such a value, which outdates the index. */
bool tsql_hasher_adapts(tsql_key_hasher *hasher, unsigned sought);
/* False for the few kinds of value that can be equal without sharing a hash. */
bool tsql_can_look_up(const tsql_key_hasher *hasher, unsigned sought);
/* An application can replace NOCASE with a collation that folds more than ASCII. */
tk_status tsql_nocase_is_ascii(tk_context *cx, bool *is_ascii);

/* position.c */

/* One cursor's place in a row cache. Start it as {0} and a row cache, which it then holds. */
typedef struct tsql_position {
  tsql_row_cache *cache;
  const tk_value *row;
  int64_t number; /* of the row; 0 at the end */

  tk_row_store *stored; /* NULL while it streams */
  tk_value *stored_row;
  tsql_plan indexed; /* the keys that `stored` has its index on */
  bool must_scan;
  tsql_key_hasher hashers[TSQL_LOOKUP_KEYS];
  sqlite3_stmt *converter;
  tk_buffer scratch; /* of a computed column */
} tsql_position;

/* Goes to the first of some rows, among which are all that have the plan's keys. */
tk_status tsql_position_seek(tsql_position *position, const tsql_plan *plan, sqlite3_value **keys);
tk_status tsql_position_next(tsql_position *position);
tk_status tsql_position_value(tsql_position *position, int column_number, tk_value *value);
/* Leaves it all zeros. */
void tsql_position_close(tsql_position *position);

/* cursor.c */

int tsql_cursor_open(sqlite3_vtab *vtab, sqlite3_vtab_cursor **opened);
int tsql_cursor_close(sqlite3_vtab_cursor *base);
int tsql_cursor_filter(sqlite3_vtab_cursor *base, int number, const char *keys, int argc,
                       sqlite3_value **argv);
int tsql_cursor_next(sqlite3_vtab_cursor *base);
int tsql_cursor_eof(sqlite3_vtab_cursor *base);
int tsql_cursor_column(sqlite3_vtab_cursor *base, sqlite3_context *sql, int column_number);
int tsql_cursor_rowid(sqlite3_vtab_cursor *base, sqlite3_int64 *rowid);

#endif

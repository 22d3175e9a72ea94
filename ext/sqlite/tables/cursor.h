/* How SQLite's queries reach a table's rows: the plan, the snapshot, and lookups in it. */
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

/* snapshot.c */

typedef enum {
  TSQL_KEEP_NO_ROWS,
  TSQL_KEEP_FEW_ROWS,
  TSQL_KEEP_MANY_IN_FILE,
  TSQL_KEEP_ALL_ROWS
} tsql_keeping;

/* A table's rows for one set of arguments, as one statement sees them. They are streamed once, and
 * stored if they are needed again. */
typedef struct tsql_snapshot {
  tsql_table *table;
  int holders;
  const sqlite3_stmt *writer; /* the statement whose cursors all share it, or NULL */
  struct tsql_snapshot *next; /* of the table's */
  tsql_kept_value arguments[TSQL_TABLE_OPTIONS];

  tsql_stream stream;
  bool source_ended, stream_ended;
  tk_value *row;               /* the last that was streamed; NULL until the snapshot is started */
  int64_t number;              /* of that row; 0 at the end */
  struct tsql_view *streaming; /* that stands on it */

  tsql_keeping keeping;
  tk_row_store *store;
  bool is_stored; /* every row is */
  tk_context context;
} tsql_snapshot;

/* Holds the running writer's snapshot for these arguments, or else a new one. Release it even if
 * this fails. */
tk_status tsql_snapshot_hold(tsql_table *table, const tk_value *arguments, tsql_snapshot **held);
void tsql_snapshot_release(tsql_snapshot *snapshot);
bool tsql_snapshot_has_arguments(const tsql_snapshot *snapshot, const tk_value *arguments);
/* Streams the first row, or else stores them all. A plan with keys is likely a join. */
tk_status tsql_snapshot_start(tsql_snapshot *snapshot, bool has_keys);
tk_status tsql_snapshot_next(tsql_snapshot *snapshot);
/* Ends the streaming. */
tk_status tsql_snapshot_store(tsql_snapshot *snapshot);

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

/* view.c */

/* One cursor's place in a snapshot. Start it as {0} and a snapshot, which it then holds. */
typedef struct tsql_view {
  tsql_snapshot *snapshot;
  const tk_value *row;
  int64_t number; /* of the row; 0 at the end */

  tk_row_store *stored; /* NULL while it streams */
  tk_value *stored_row;
  tsql_plan indexed; /* the keys that `stored` has its index on */
  bool must_scan;
  tsql_key_hasher hashers[TSQL_LOOKUP_KEYS];
  sqlite3_stmt *converter;
  tk_buffer scratch; /* of a computed column */
} tsql_view;

/* Goes to the first of some rows, among which are all that have the plan's keys. */
tk_status tsql_view_seek(tsql_view *view, const tsql_plan *plan, sqlite3_value **keys);
tk_status tsql_view_next(tsql_view *view);
tk_status tsql_view_value(tsql_view *view, int position, tk_value *value);
/* Leaves it all zeros. */
void tsql_view_close(tsql_view *view);

/* cursor.c */

int tsql_cursor_open(sqlite3_vtab *vtab, sqlite3_vtab_cursor **opened);
int tsql_cursor_close(sqlite3_vtab_cursor *base);
int tsql_cursor_filter(sqlite3_vtab_cursor *base, int number, const char *keys, int argc,
                       sqlite3_value **argv);
int tsql_cursor_next(sqlite3_vtab_cursor *base);
int tsql_cursor_eof(sqlite3_vtab_cursor *base);
int tsql_cursor_column(sqlite3_vtab_cursor *base, sqlite3_context *sql, int position);
int tsql_cursor_rowid(sqlite3_vtab_cursor *base, sqlite3_int64 *rowid);

#endif

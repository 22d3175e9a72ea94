/* How SQLite's queries reach a table's rows: the row cache, filters on its source, and lookups. */
#ifndef TSQL_CURSOR_H
#define TSQL_CURSOR_H

#include "plan.h"

/* row_cache.c */

typedef enum {
  TSQL_KEEP_NO_ROWS,
  TSQL_KEEP_FEW_ROWS,
  TSQL_KEEP_MANY_IN_FILE,
  TSQL_KEEP_ALL_ROWS
} tsql_keeping;

/* This is the account of the filters that one cursor has sent to its source. */
typedef struct tsql_searches {
  uint64_t spent, budget;
  bool see_writes; /* The statement writes the source between them, so each must be made anew. */
} tsql_searches;

/* A row cache has a table's rows for one set of arguments, as one statement sees them. They are
 * streamed once, and stored if they are needed again. Under a filter it may lack the rows that fail
 * that, and has only one holder. */
typedef struct tsql_row_cache {
  tsql_table *table;
  int holders;
  const sqlite3_stmt *writer;  /* If it is set, all the cursors of this statement share the rows. */
  struct tsql_row_cache *next; /* This is the table's next one. */
  tsql_kept_value arguments[TSQL_MOST_ARGUMENTS];

  tsql_stream stream;
  tsql_searches searches;
  bool source_ended, stream_ended;
  tk_value *row;  /* This row was streamed last. It is NULL until the cache is started. */
  int64_t number; /* That row has this number, which is 0 at the end. */
  struct tsql_position *streaming; /* This position stands on that row, if any does. */
  bool is_unread;                  /* No pass has yet begun on these rows. */

  tsql_keeping keeping;
  tk_row_store *store;
  bool is_stored; /* The store has every row. */
  tk_context context;
} tsql_row_cache;

static inline bool tsql_row_cache_is_filtered(const tsql_row_cache *cache) {
  return cache->stream.source.filter.condition != NULL;
}

/* Holds a new row cache, or if it `may_share` the running writer's for these arguments. Release it
 * even if this fails. */
tk_status tsql_row_cache_hold(tsql_table *table, const tk_value *arguments, bool may_share,
                              tsql_row_cache **held);
void tsql_row_cache_release(tsql_row_cache *cache);
/* Streams the first row, or else stores them all. A pass with keys is likely a join. The terms of a
 * `plan`, if one is given, may filter the source. If they cannot, and the running writer has these
 * rows already, the cache stays unstarted. */
tk_status tsql_row_cache_start(tsql_row_cache *cache, tsql_plan *plan, sqlite3_value **values,
                               bool has_keys);
tk_status tsql_row_cache_next(tsql_row_cache *cache);
/* Ends the streaming. */
tk_status tsql_row_cache_store(tsql_row_cache *cache);
/* Stores the rows of another filter, which it takes over, in place of its own. */
tk_status tsql_row_cache_refill(tsql_row_cache *cache, tsql_filter *filter);

/* search.c */

typedef enum { TSQL_REUSE_ROWS, TSQL_SEARCH_AGAIN, TSQL_READ_WHOLE_SOURCE } tsql_next_pass;

/* Gives the newly opened source a filter, if that is safe and likely to pay. */
tk_status tsql_filter_first_pass(tsql_row_cache *cache, tsql_plan *plan, sqlite3_value **values,
                                 bool is_writing);
/* Chooses how a filtered cache serves another pass, and words that pass's filter. Start the filter
 * as {0}, and free it even if this fails. */
tk_status tsql_filter_next_pass(tsql_row_cache *cache, tsql_plan *plan, sqlite3_value **values,
                                bool has_keys, tsql_filter *filter, tsql_next_pass *next);

/* key_hash.c */

/* A hasher hashes the values of one key such that they hash alike if they can be equal under any
 * affinity. Set the first two members, and zero the rest. */
typedef struct tsql_key_hasher {
  bool ignores_case;
  bool meets_numbers; /* Text of many digits must then hash as a number. */
  unsigned indexed;   /* The index has these kinds of value. */
} tsql_key_hasher;

/* Adds `value` to *hash, and its kind to *kinds. *converter starts as NULL, and is the caller's to
 * finalize. */
tk_status tsql_hash_key(tk_context *cx, const tsql_key_hasher *hasher, sqlite3_stmt **converter,
                        tk_value value, uint64_t *hash, unsigned *kinds);
/* Gives true if it had to change the hasher for such a value, which outdates the index. */
bool tsql_hasher_adapts(tsql_key_hasher *hasher, unsigned sought);
/* Gives false for the few kinds of value that can be equal without sharing a hash. */
bool tsql_can_look_up(const tsql_key_hasher *hasher, unsigned sought);
/* An application can replace NOCASE with a collation that folds more than ASCII. */
tk_status tsql_nocase_is_ascii(tk_context *cx, bool *is_ascii);

/* position.c */

typedef struct tsql_key {
  int column; /* It is -1 for the rowid. */
  bool null_matches, ignores_case;
} tsql_key;

typedef struct tsql_keys {
  int count;
  tsql_key at[TSQL_MOST_TERMS];
  tk_value values[TSQL_MOST_TERMS];
} tsql_keys;

/* An argument that is a column of a table of one row cannot change until that is written. */
typedef struct tsql_argument_table {
  bool is_checked, has_one_row;
  tsql_read_transaction transaction;
} tsql_argument_table;

/* A position is one cursor's place in a row cache, which it holds. Start it as {0}. */
typedef struct tsql_position {
  tsql_row_cache *cache;
  const tk_value *row;
  int64_t number;             /* The row has this number, which is 0 at the end. */
  const tsql_plan *last_plan; /* The last pass had this plan. */
  unsigned checked_terms;     /* Bit i says that the rows suit its term i, of a row-value IN. */
  tsql_argument_table argument_tables[TSQL_MOST_ARGUMENTS]; /* They are in the order of argv. */

  tk_row_store *stored; /* It is NULL while the position streams. */
  tk_value *stored_row;
  tsql_keys indexed; /* `stored` has its index on these keys. */
  bool must_scan;
  tsql_key_hasher hashers[TSQL_MOST_TERMS];
  sqlite3_stmt *converter;
  tk_buffer scratch; /* A computed column may keep its value here. */
} tsql_position;

/* Goes to the first of some rows of a started cache, among which are all that have these keys. */
tk_status tsql_position_seek(tsql_position *position, const tsql_keys *keys);
tk_status tsql_position_next(tsql_position *position);
tk_status tsql_position_value(tsql_position *position, int column_number, tk_value *value);
/* Lets go of the cache's rows, so that they can be replaced. */
void tsql_position_leave_rows(tsql_position *position);
/* Leaves it all zeros. */
void tsql_position_close(tsql_position *position);

/* arguments.c */

/* Tells whether the position holds a row cache for these arguments. */
tk_status tsql_position_has_arguments(tsql_position *position, tsql_plan *plan,
                                      const tk_value *arguments, bool *has_them);
void tsql_forget_argument_tables(tsql_position *position);

/* pass.c */

/* Moves the position to the first row for a call of xFilter. */
tk_status tsql_start_pass(tsql_position *position, tsql_table *table, tsql_plan *plan,
                          sqlite3_value **argv);

/* cursor.c */

int tsql_cursor_open(sqlite3_vtab *vtab, sqlite3_vtab_cursor **opened);
int tsql_cursor_close(sqlite3_vtab_cursor *base);
int tsql_cursor_filter(sqlite3_vtab_cursor *base, int number, const char *plan, int argc,
                       sqlite3_value **argv);
int tsql_cursor_next(sqlite3_vtab_cursor *base);
int tsql_cursor_eof(sqlite3_vtab_cursor *base);
int tsql_cursor_column(sqlite3_vtab_cursor *base, sqlite3_context *sql, int column_number);
int tsql_cursor_rowid(sqlite3_vtab_cursor *base, sqlite3_int64 *rowid);

#endif

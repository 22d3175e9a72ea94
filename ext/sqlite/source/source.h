/* The source under every table: a name or one query, checked, and the columns that are picked of
 * it. */
#ifndef TSQL_SOURCE_H
#define TSQL_SOURCE_H

#include <string.h>

#include "../../kernel/base/basics.h"
#include "../host/host.h"

/* sql_text.c reads the little of SQL's syntax that must be known before SQLite may see it. */

/* Skips white space and comments. */
const char *tsql_skip_space(const char *sql);
/* Skips semicolons too. */
const char *tsql_skip_empty_statements(const char *sql);
/* If this keyword comes next, moves *sql to the token after it. */
bool tsql_take_word(const char **sql, const char *keyword);
/* Gives the end of the word or string that starts at `sql`, or `sql` if none does. */
const char *tsql_skip_token(const char *sql);
/* Copies a token without its quotes, for sqlite3_free. Gives NULL if there is no memory. */
char *tsql_dequote(const char *start, const char *end);
bool tsql_starts_like_query(const char *sql);

/* statements.c */

/* Prepares sqlite3_mprintf(format, ...). */
tk_status tsql_prepare(tk_context *cx, sqlite3_stmt **statement, const char *format, ...);
/* Ends `builder`. Its text is for sqlite3_free. */
tk_status tsql_finish_text(tk_context *cx, sqlite3_str *builder, char **text);
/* Copies the value. */
tk_status tsql_bind(tk_context *cx, sqlite3_stmt *statement, int position, tk_value value);

typedef tk_status (*tsql_row_visitor)(sqlite3_stmt *row, void *user);
/* Lets `visit` see each row of the statement, and finalizes it. */
tk_status tsql_each_row(tk_context *cx, sqlite3_stmt *statement, tsql_row_visitor visit,
                        void *user);

/* transaction.c */

/* Start it as {0}, and free `schema` with sqlite3_free. */
typedef struct tsql_read_transaction {
  char *schema; /* It stays NULL if an authorizer hides the database's name. */
  unsigned data_version;
} tsql_read_transaction;

/* Notes the present state of the database that has this number in a program. */
tk_status tsql_note_transaction(tk_context *cx, int database, tsql_read_transaction *noted);
/* Gives false once the application has begun or committed a write. */
bool tsql_transaction_is_unchanged(const tk_context *cx, const tsql_read_transaction *noted);

/* filter_values.c */

/* This says how a filter reaches the source's rows. A search uses an index or the rowid. */
typedef enum {
  TSQL_UNFILTERED,
  TSQL_SCANNED,
  TSQL_SEARCHED,
  TSQL_SEARCHED_BY_VALUE, /* Only the rows of one value in `varying_pick` keep their order. */
  TSQL_SEARCHED_AND_SORTED
} tsql_access;

enum { TSQL_MOST_TERMS = 8 };

typedef struct tsql_filter_term {
  int picked;
  int start, end; /* Its text lies between these offsets of the condition. */
  bool is_served; /* A table's search goes by it, and does not just check it on each row. */
} tsql_filter_term;

/* A filter is a condition on a source's picked columns, with a value for each of its parameters.
 * Start it as {0}, which is no filter. */
typedef struct tsql_filter {
  char *condition;
  tsql_kept_value *values;
  int value_count, room;
  tsql_filter_term terms[TSQL_MOST_TERMS];
  int term_count;
  int varying_pick; /* A range or a list is on this picked column, or else it is -1. */
  tsql_access access;
  bool seeks_rowids;   /* It names each row that a table's search will read. */
  bool relies_on_plan; /* Under another plan the rows could come in another order. */
} tsql_filter;

struct tsql_source;

/* Copies the value. */
tk_status tsql_filter_add_value(tsql_filter *filter, tk_value value);
/* Keeps only the first `count` values. */
void tsql_filter_cut_values(tsql_filter *filter, int count);
bool tsql_filters_have_same_condition(const tsql_filter *a, const tsql_filter *b);
bool tsql_filters_are_equal(const tsql_filter *a, const tsql_filter *b);
/* Binds the values of the source's filter, which follow the source's own parameters. */
tk_status tsql_filter_bind(tk_context *cx, const struct tsql_source *source,
                           sqlite3_stmt *statement);
void tsql_filter_free(tsql_filter *filter);

/* source.c */

/* In place of a column, a source may have its rowid picked. */
enum { TSQL_ROWID = -1 };

typedef struct tsql_source {
  const sqlite3_vtab *owner;
  const char *text;          /* It is borrowed. */
  const char *stored_schema; /* This database's file holds the owner, if any does. */
  bool absent;        /* The source is not what its table needs, and so seems to have any column. */
  tk_text parameters; /* They are borrowed from a tensor_query. */
  int parameter_count;

  bool is_open;
  char *name;  /* This is "schema"."name", or NULL for a query. */
  char *table; /* This is the name as `s`, with the words that keep a scan off the indexes. */
  char *query; /* A query is kept in a form that can go in parentheses. */
  char *order; /* These terms of an ORDER BY give an ordinary table's order, if it is known. */
  bool scans_backward; /* A scan needs that ORDER BY too. */
  bool is_view;
  bool is_ordinary;      /* It is a table, and not a virtual one. */
  bool has_collations;   /* It is a table in which some column's collation is not BINARY. */
  sqlite3_stmt *columns; /* This is the query, or SELECT * of the table. */
  char **names;
  int column_count;
  const char *rowid_name; /* A named table's rowid has this name, which no column hides. */
  bool hides_rowid;
  int key_column; /* It is a named table's whole primary key, or else -1. */

  int *picked; /* These columns make a row. */
  int width;
  char **types, **collations; /* They belong to the first of the picked columns. */
  int type_count, collation_count;
  tsql_filter filter; /* A reader may leave out the rows that fail it. */
} tsql_source;

/* Set the members before `is_open`, and zero the rest. Close it even if this fails. */
tk_status tsql_source_open(tk_context *cx, tsql_source *source);
void tsql_source_close(tsql_source *source);

/* columns.c */

/* A table's columns are selected from it under this name. */
#define TSQL_SOURCE_ALIAS "tensor source"

/* Reads the names from source->columns. */
tk_status tsql_source_name_columns(tk_context *cx, tsql_source *source);
int tsql_source_column_count(const tsql_source *source);
const char *tsql_source_column_name(const tsql_source *source, int column);
/* Finds a column as SQL would. `option` is what an error blames; without one, *column may be -1. */
tk_status tsql_source_find(tk_context *cx, const tsql_source *source, const char *option,
                           tk_text name, int *column);
/* Finds a column by the rule of tk_match_name. Unless it is `required`, *column may be -1. */
tk_status tsql_source_match(tk_context *cx, const tsql_source *source, tk_text name, bool required,
                            int *column);
/* Each of these adds a column to the row. Set `width` to 0 to pick afresh between two scans. */
tk_status tsql_source_pick_rowid(tk_context *cx, tsql_source *source);
tk_status tsql_source_pick(tsql_source *source, int column);
tk_status tsql_source_pick_named(tk_context *cx, tsql_source *source, const char *option,
                                 tk_text name);

/* types.c */

/* These are in the order of SQLite's own. */
typedef enum {
  TSQL_AFFINITY_NONE,
  TSQL_AFFINITY_TEXT,
  TSQL_AFFINITY_NUMERIC,
  TSQL_AFFINITY_INTEGER,
  TSQL_AFFINITY_REAL
} tsql_affinity;

/* `type` may be NULL. */
tsql_affinity tsql_affinity_of(const char *type);
/* Finds each picked column's collation and a type with its affinity, unless that was done. */
tk_status tsql_source_find_types(tk_context *cx, tsql_source *source);
/* Gives NULL if the column has no type. */
const char *tsql_source_picked_type(const tsql_source *source, int position);
/* Gives NULL for BINARY. */
const char *tsql_source_picked_collation(const tsql_source *source, int position);

/* query.c */

/* Sets the text and parameters from a name, a query or a tensor_query, which must outlast the
 * source. Text must have a zero byte after it. An error blames `what`. */
tk_status tsql_source_describe(tk_context *cx, const char *what, tk_value value,
                               tsql_source *source);
/* Binds the parameters to a statement that holds the source's query. */
tk_status tsql_source_bind(tk_context *cx, const tsql_source *source, sqlite3_stmt *statement);

/* catalog.c */

typedef struct tsql_name {
  const char *schema; /* It may be NULL. */
  const char *table;
  const char *quoted; /* This is both, as SQL. */
} tsql_name;

/* Is there such a table or view, even one that cannot be read? */
tk_status tsql_name_exists(tk_context *cx, const tsql_name *name, bool *exists);
/* Fails unless a table that is stored in the same file may read it. */
tk_status tsql_check_stored_source(tk_context *cx, const tsql_name *name);
/* Words the source's scan so that nothing changes its order. Its columns must have their names. */
tk_status tsql_describe_scan(tk_context *cx, tsql_source *source, const tsql_name *name);

/* nesting.c */

/* This notes one source that is being opened or read, and the one that led to it. */
typedef struct tsql_reading {
  const tsql_source *source;
  struct tsql_sql_reader *reader; /* If set, it takes the rows that the statement pushes. */
  const struct tsql_reading *outer;
} tsql_reading;

/* Fails if the source leads back to its table. After success, leave it before returning. */
tk_status tsql_enter_source(tk_context *cx, const tsql_source *source, tsql_reading *reading);
void tsql_leave_source(tk_context *cx, const tsql_reading *reading);
/* Gives the next statement that has started and may be using our tables, or NULL. */
sqlite3_stmt *tsql_next_running(sqlite3 *db, sqlite3_stmt *after);
/* Gives a statement on the connection that is in the middle of a write, or NULL. */
sqlite3_stmt *tsql_running_writer(sqlite3 *db);
/* Tells xCreate from xConnect, which must be one function for a module to have a called form. */
bool tsql_is_creating_table(sqlite3 *db);
/* This clock moves when a statement gives a row. */
uint64_t tsql_step_clock(sqlite3 *db);

typedef struct tsql_watch {
  bool is_needed;
  sqlite3_stmt *statement; /* It is NULL if an authorizer refuses it. */
} tsql_watch;

/* Put this pair around opening and reading sources from inside a statement. The second gives
 * `status`, or an error if the statement around us can no longer go on safely. */
tk_status tsql_watch_schema(tk_context *cx, tsql_watch *watch);
tk_status tsql_end_watch(tk_context *cx, const tsql_watch *watch, tk_status status);

#endif

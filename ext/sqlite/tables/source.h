/* The source under every table: a name or one query, checked, and the columns that are picked of
 * it. */
#ifndef TSQL_SOURCE_H
#define TSQL_SOURCE_H

#include "../extension.h"

/* sql_text.c: the little of SQL's syntax that has to be read before SQLite may see it. */

/* Skips white space and comments. */
const char *tsql_skip_space(const char *sql);
/* The end of the bare word, or quoted word or string, that starts at `sql`; `sql` if none does. */
const char *tsql_skip_token(const char *sql);
/* A copy of a token without its quotes, for sqlite3_free. NULL if there is no memory. */
char *tsql_dequote(const char *start, const char *end);
bool tsql_starts_like_query(const char *sql);
/* Prepares sqlite3_mprintf(format, ...). */
tk_status tsql_prepare(tk_context *cx, sqlite3_stmt **statement, const char *format, ...);
/* Ends `builder`. Its text is for sqlite3_free. */
tk_status tsql_finish_text(tk_context *cx, sqlite3_str *builder, char **text);

/* source.c */

/* In place of a column, a source may have its rowid picked. */
enum { TSQL_ROWID = -1 };

typedef struct tsql_source {
  const sqlite3_vtab *owner;
  const char *text;          /* borrowed */
  const char *stored_schema; /* the database whose file holds the owner, if one does */
  bool absent;               /* it could not be opened, and so seems to have any column */

  char *table; /* "schema"."name" and how to scan it; NULL for a query */
  bool is_view;
  sqlite3_stmt *columns; /* the query, or SELECT * of the table */
  int *picked;           /* the columns that make a row */
  int width;
  const char *rowid_name; /* of a named table: one that no column hides, or NULL */
} tsql_source;

/* Set the first three members, and zero the rest. Close it even if this fails. */
tk_status tsql_source_open(tk_context *cx, tsql_source *source);
void tsql_source_close(tsql_source *source);
int tsql_source_column_count(const tsql_source *source);
/* Both are NULL if there is no memory; the type is NULL too if the column has none. */
const char *tsql_source_column_name(const tsql_source *source, int column);
const char *tsql_source_picked_type(const tsql_source *source, int position);
/* Finds a column as SQL would. `option` is what an error blames; without one, *column may be -1. */
tk_status tsql_source_find(tk_context *cx, const tsql_source *source, const char *option,
                           tk_text name, int *column);
/* Finds a column by the rule of tk_match_name. Unless it is `required`, *column may be -1. */
tk_status tsql_source_match(tk_context *cx, const tsql_source *source, tk_text name, bool required,
                            int *column);
/* Each adds a column to the row. Set `width` to 0 to pick afresh between two scans. */
tk_status tsql_source_pick_rowid(tk_context *cx, tsql_source *source);
tk_status tsql_source_pick(tsql_source *source, int column);
tk_status tsql_source_pick_named(tk_context *cx, tsql_source *source, const char *option,
                                 tk_text name);

/* nesting.c */

/* One source being opened or read, and the one that led to it. */
typedef struct tsql_reading {
  const tsql_source *source;
  struct tsql_sql_reader *reader; /* that takes the rows which its statement pushes, or NULL */
  const struct tsql_reading *outer;
} tsql_reading;

/* Fails if the source leads back to its table. After success, leave it before returning. */
tk_status tsql_enter_source(tk_context *cx, const tsql_source *source, tsql_reading *reading);
void tsql_leave_source(tk_context *cx, const tsql_reading *reading);
/* Is any statement on the connection in the middle of a write? */
bool tsql_is_writing(sqlite3 *db);

/* table.c */

/* Was the last table of ours that a query was planned over the created one of this name? */
bool tsql_was_planned(const tsql_connection *connection, const char *schema, const char *name);

#endif

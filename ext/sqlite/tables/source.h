/* The source under every table: a name or one query, checked, and read a row at a time. */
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

/* What a sink says of a row that it was given. */
typedef struct tsql_receipt {
  bool ready;  /* it has rows to give, so the reading pauses */
  int culprit; /* if it finds the row invalid, the position of the value to blame */
} tsql_receipt;

typedef tk_status (*tsql_row_sink)(tk_context *cx, void *sink, const tk_value *row,
                                   tsql_receipt *receipt);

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

  /* reading.c */
  tk_context *cx;
  tsql_row_sink add;
  void *sink;
  sqlite3_stmt *rows;
  bool pushes;
  int lead; /* the position in a row of the first value that is pushed */
  tsql_receipt receipt;
  tk_status push_status;
  tk_value *row;
  int64_t rows_read;
} tsql_source;

/* Set the first three members, and zero the rest. Close it even if this fails. */
tk_status tsql_source_open(tk_context *cx, tsql_source *source);
void tsql_source_close(tsql_source *source);
int tsql_source_column_count(const tsql_source *source);
/* Both are NULL if there is no memory; the type is NULL too if the column has none. */
const char *tsql_source_column_name(const tsql_source *source, int column);
const char *tsql_source_picked_type(const tsql_source *source, int position);
/* `option` is what an error blames. */
tk_status tsql_source_find(tk_context *cx, const tsql_source *source, const char *option,
                           tk_text name, int *column);
/* Each adds a column to the row. */
tk_status tsql_source_pick(tsql_source *source, int column);
tk_status tsql_source_pick_named(tk_context *cx, tsql_source *source, const char *option,
                                 tk_text name);

/* reading.c */

/* One source being opened or read, and the one that led to it. */
typedef struct tsql_reading {
  tsql_source *source;
  const struct tsql_reading *outer;
} tsql_reading;

/* Fails if the source leads back to its table. After success, leave it before returning. */
tk_status tsql_enter_source(tk_context *cx, tsql_source *source, tsql_reading *reading);
void tsql_leave_source(tk_context *cx, const tsql_reading *reading);
/* `pauses` says that the sink may become ready. */
tk_status tsql_source_start(tk_context *cx, tsql_source *source, bool pauses, tsql_row_sink add,
                            void *sink);
/* Gives rows to the sink until it is ready or they end. */
tk_status tsql_source_read(tsql_source *source, bool *ended);
/* Is any statement on the connection in the middle of a write? */
bool tsql_is_writing(sqlite3 *db);

/* table.c */

/* Was the last table of ours that a query was planned over the created one of this name? */
bool tsql_was_planned(const tsql_connection *connection, const char *schema, const char *name);

#endif

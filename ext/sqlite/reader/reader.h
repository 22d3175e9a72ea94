/* Reads a source as chunks. The page reader decodes an ordinary table's pages itself. It is only
 * ever a faster way to the same rows, and whenever anything is in doubt the SQL reader runs. */
#ifndef TSQL_READER_H
#define TSQL_READER_H

#include "../../kernel/base/chunk.h"
#include "../../kernel/base/workers.h"
#include "../source/source.h"

/* A reader makes one pass over a source. Set the members up to `workers`, and zero the rest. */
typedef struct tsql_reader {
  tk_context *cx;
  const tsql_source *source;
  tk_sink add;
  void *state;
  bool lazy;              /* Each read gives one chunk, which lasts until the next. */
  bool takes_long_chunks; /* With helpers, the page reader then gives many slabs as one chunk. */
  tk_workers *workers;

  struct tsql_page_reader *pages;
  struct tsql_sql_reader *sql;
  uint64_t steps; /* SQLite has run this many instructions for the passes that had a filter. */
} tsql_reader;

/* reader.c */

/* Gives the sink all the rows, or if the reader is lazy at most one chunk, and then none once it
 * has *ended. A lazy reader has SQLite make no more than `most_rows` rows. */
tk_status tsql_reader_read(tsql_reader *reader, size_t most_rows, bool *ended);
/* After a pass that has ended, starts another with new values in the filter's same condition. */
tk_status tsql_reader_rewind(tsql_reader *reader);
/* Takes a reader that is all zeros too. */
void tsql_reader_close(tsql_reader *reader);
/* Gives a chunk to the sink, and says where an invalid value is. */
tk_status tsql_reader_deliver(const tsql_reader *reader, const tk_chunk *chunk);
/* Words where a row is, for an error. Under a filter its `number` counts only the rows that were
 * read, so a `rowid` that is not NULL is used instead. */
tk_phrase tsql_name_row(const tsql_source *source, int64_t number, tk_value rowid);
/* If `status` is TK_INVALID, puts the row and the source's column before the message. */
tk_status tsql_blame(tk_context *cx, const tsql_source *source, const tk_chunk *chunk,
                     tk_place place, tk_status status);

/* statement.c */

typedef enum {
  TSQL_ROWS_STEPPED,       /* They are the statement's results. */
  TSQL_ROWS_PUSHED,        /* They go to the aggregate tensor_internal_rows. */
  TSQL_ROWS_PUSHED_LAZILY, /* They go to tensor_internal_row, in a WHERE clause. */
} tsql_rows_form;

typedef struct tsql_rows {
  sqlite3_stmt *statement;
  /* Each picked column has this place among the results, or among the pushed arguments. */
  int *places;
} tsql_rows;

/* Words and prepares the statement that reads the source's picked columns. If the form cannot be
 * relied on for this source, rows->statement is NULL; the stepped form always can. A named
 * table may be read from `after_rowid` on, which is otherwise NULL. */
tk_status tsql_rows_prepare(tk_context *cx, const tsql_source *source, tsql_rows_form form,
                            const int64_t *after_rowid, tsql_rows *rows);
void tsql_rows_close(tsql_rows *rows);
/* Words a SELECT of the picked columns under the source's filter, for sqlite3_free. */
tk_status tsql_word_rows(tk_context *cx, const tsql_source *source, char **text);
/* Names a picked column as those statements do. */
void tsql_append_picked_column(const tsql_source *source, int picked, sqlite3_str *sql);

/* access.c */

/* This says how much of the order of its source a table needs. */
typedef enum {
  TSQL_ORDER_OF_ALL_ROWS,
  TSQL_ORDER_OF_RESULTS,  /* No value depends on it, so a view's order may change. */
  TSQL_ORDER_WITHIN_VALUE /* It matters only among the rows of one value in a filtered column. */
} tsql_order_need;

/* Sets the access of a filter that has a condition. */
tk_status tsql_choose_access(tk_context *cx, const tsql_source *source, tsql_order_need need,
                             tsql_filter *filter);
/* Finds whether a picked column has any text or BLOB, by an index if one starts with it. In doubt
 * it has. */
tk_status tsql_column_has_text(tk_context *cx, const tsql_source *source, int picked,
                               bool *has_text);
/* Finds whether the whole source has more than `count` rows, and reads no further. */
tk_status tsql_source_has_rows(tk_context *cx, const tsql_source *source, uint64_t count,
                               bool *has_them);

/* filter_cost.c */

/* Lowers the access of a filter to a scan, if it `may_scan`, or to none, where that is likely to be
 * faster. Any access gives the same rows. */
tk_status tsql_weigh_filter(const tsql_reader *reader, tsql_order_need need, bool may_scan,
                            tsql_filter *filter);

/* sql_reader.c */

typedef struct tsql_sql_reader tsql_sql_reader;

/* This says how far another reader has come in a named table. */
typedef struct tsql_progress {
  int64_t rows, last_rowid;
} tsql_progress;

/* Close *opened even if this fails. */
tk_status tsql_sql_reader_open(const tsql_reader *reader, tsql_progress progress,
                               tsql_sql_reader **opened);
tk_status tsql_sql_reader_read(tsql_sql_reader *sql, size_t most_rows, bool *ended);
/* After the end of a filtered pass, gives the instructions that it took, and whether it can be
 * rewound. */
bool tsql_sql_reader_park(tsql_sql_reader *sql, uint64_t *steps);
tk_status tsql_sql_reader_rewind(tsql_sql_reader *sql);
void tsql_sql_reader_close(tsql_sql_reader *sql);
/* Registers the functions to which a statement pushes its rows, and returns a SQLite code. */
int tsql_register_reading(tsql_connection *connection);

#endif

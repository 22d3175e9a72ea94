/* The skeleton of every table over a source. Each is a tsql_table_kind: it picks columns
 * of a source, takes its rows and gives rows of its own. The skeleton does the rest: both forms,
 * their options, planning, joins and writes. */
#ifndef TSQL_TABLE_H
#define TSQL_TABLE_H

#include "../../kernel/base/options.h"
#include "../reader/reader.h"

/* A table may have any number of options, of which its called form takes the first few. */
enum { TSQL_SOURCE_OPTION = 0, TSQL_MOST_ARGUMENTS = 8 };
#define TSQL_OPTIONS(...) TK_OPTIONS(TK_OPTION("source"), __VA_ARGS__)

/* This says where a column's value comes from. */
typedef enum {
  TSQL_FROM_ROW,    /* It is at that position of the kind's row, and is NULL past the row's end. */
  TSQL_COMPUTED,    /* The kind's `compute` is given that number, when the value is asked for. */
  TSQL_FROM_OPTION, /* It is an argument of the called form. */
  TSQL_SURPLUS      /* The column catches one argument too many. */
} tsql_origin;

typedef struct tsql_column {
  char *name;
  tsql_origin origin;
  int index;
  bool is_json;
  bool may_filter; /* In a created table, a term on it may go to the source. */
  bool is_shared;  /* Its text comes from tsql_shared_text_new. */
  tsql_affinity affinity;
  int typed_by;      /* It took the type of this picked column, or of none if this is -1. */
  char *source_name; /* It passes this column of the source through, if any. */
  char *collation;   /* That column had this collation, which is NULL for BINARY. */
} tsql_column;

typedef struct tsql_table {
  sqlite3_vtab base;
  const struct tsql_table_kind *kind;
  tsql_connection *connection;
  char *schema, *name;
  bool called;
  /* When the columns were declared, the source was missing or did not suit the options. */
  bool source_was_absent;
  bool source_had_columns; /* The source could be opened then, whether or not it suited. */
  tk_options options;      /* These are the created form's. */
  tsql_column *columns;
  int column_count;
  sqlite3_str *declaration;      /* It is set while the columns are being declared. */
  struct tsql_row_cache *caches; /* Its cursors hold these. */
  /* This cursor was opened last, and since then none has been started or closed. */
  struct tsql_cursor *unused_cursor;
} tsql_table;

/* A stream is one run of a kind over its source. */
typedef struct tsql_stream {
  tk_context *cx;
  const tsql_table *table;
  const tk_options *options; /* They are the table's, or `arguments` if it is called. */
  tk_options arguments;
  tsql_source source;
  void *state;
  int width; /* The kind's rows have this many values. */
  /* The source's rowid is at this position of those rows, and is NULL past their end. If this is
   * -1, a row's number is its rowid. */
  int rowid_at;
  bool declaring;      /* The stream is opened only to declare the columns, and will not be read. */
  bool passes_columns; /* The table passes its source's columns through. */
  bool reads_text_as_numbers; /* The kind does so in the columns that may be filtered. */
  tk_workers *workers;        /* These are the helpers that PRAGMA threads allows, or NULL. */
  size_t most_rows;           /* A lazy kind may lower this to the rows that it needs next. */
  tsql_reader reader;
} tsql_stream;

typedef struct tsql_table_kind {
  const char *name;
  /* TSQL_OPTIONS makes the list, which starts with the source. The called form, if there is one,
   * takes the first `arguments` of them. */
  const tk_option *options;
  int arguments;
  bool needs_second_argument; /* That argument may be NULL, but not left out. */
  bool called_only;
  size_t state_size; /* The state starts as zeros. */

  /* Reads the options, picks the source's columns, and sets the stream's width. */
  tk_status (*open)(tsql_stream *stream);
  /* Declares the columns, of the called form if `stream` is NULL. */
  tk_status (*declare)(tsql_table *table, const tsql_stream *stream);
  /* Takes a chunk of the picked columns. Unless the kind is blocking, the chunk lasts until `next`
   * has asked for more. */
  tk_sink add;
  /* In place of `add`, a blocking kind may read its sources itself, with tsql_scan. */
  tk_status (*run)(tsql_stream *stream);
  /* It is called after the last row of the source. A lazy kind need not have it. */
  tk_status (*end)(tk_context *cx, void *state);
  /* Gives a row and its number, from 1; or 0 if it needs more of the source, or has ended. */
  tk_status (*next)(tk_context *cx, void *state, tk_value *row, int64_t *number);
  /* A blocking kind gives no row before the end, after which `end` starts the rows again. */
  bool blocking;
  /* Sets *value, which starts as NULL and may point into `scratch`, which starts empty. It is given
   * rows that were kept for a join too, so it must not rely on where the stream is. */
  tk_status (*compute)(const tsql_stream *stream, int which, const tk_value *row,
                       tk_buffer *scratch, tk_value *value);
  /* If it is set, filters can reach the source. It gives the picked column that position `at` of
   * the kind's row repeats, or -1 unless the source's rows of one value in that column can be left
   * out without changing any other row. The picked columns have their types by then. */
  int (*filtered_pick)(const tsql_stream *stream, int at);
  /* With TSQL_ORDER_OF_RESULTS, a row that may be filtered comes from one row of the source alone,
   * and the state can take more rows after their end. */
  tsql_order_need order_need;
  void (*release)(tk_context *cx, void *state); /* It takes any state. */
} tsql_table_kind;

/* table.c */

/* Returns a SQLite code. */
int tsql_register_table(tsql_connection *connection, const tsql_table_kind *kind);
/* `type` may be NULL. */
tk_status tsql_declare(tsql_table *table, tk_text name, const char *type, tsql_origin origin,
                       int index);
/* Declares position `index` of the kind's row with the type of a picked column, which is checked
 * again for each query. Without a stream, as in the called form, it has no type. */
tk_status tsql_declare_like_picked(tsql_table *table, const tsql_stream *stream, tk_text name,
                                   int picked, int index);
tk_status tsql_declare_hidden(tsql_table *table, const char *name, tsql_origin origin, int index);
/* Makes the text of the last declared column JSON to SQLite's JSON functions. */
void tsql_mark_json(tsql_table *table);
/* Declares the called form's arg_source and the rest. Call it before any other hidden column. */
tk_status tsql_declare_arguments(tsql_table *table);
/* Sets the table's error from `status`, and gives the SQLite code. */
int tsql_table_error(tsql_table *table, const tk_context *cx, tk_status status);

/* chain.c */

/* Words a created table's columns as *sql. It may be tried several times. */
typedef tk_status (*tsql_connector)(tk_context *cx, tsql_table *table, char **sql);
/* Runs `attempt`, on a stack that does not grow with the chain of tables under this one. */
tk_status tsql_connect_in_chain(tk_context *cx, tsql_table *table, tsql_connector attempt,
                                char **sql);

/* stream.c */

/* Close the stream even if this fails. With `declaring`, it will not be read. Only a called table
 * needs `arguments`. */
tk_status tsql_stream_open(tk_context *cx, const tsql_table *table,
                           const tsql_kept_value *arguments, bool declaring, tsql_stream *stream);
/* After its last row, starts it again under another filter, which it takes over. */
tk_status tsql_stream_restart(tsql_stream *stream, tsql_filter *filter);
void tsql_stream_close(tsql_stream *stream);
/* Opens the value of `option` as another source, under the rules for the table's own. Start *source
 * as {0}, and close it even if this fails. */
tk_status tsql_open_source(const tsql_stream *stream, const char *option, tsql_source *source);
/* Makes one whole pass over a source's picked columns. A source may be scanned again, but a view or
 * a query may then give other rows. */
tk_status tsql_scan(const tsql_stream *stream, const tsql_source *source, tk_sink add, void *state);
/* For an option such as fit=NAME, it copies the value in the one row of that source, from the
 * column that has the option's name. */
tk_status tsql_read_named_value(const tsql_stream *stream, const char *option,
                                tsql_kept_value *value);

/* passthrough.c */

/* Picks each of the source's columns. Call it before any other pick, so that they lead the row. */
tk_status tsql_pick_source_columns(tsql_stream *stream);
/* Makes the source's rowid the table's, if it has one. The rowid is picked next, and must be at
 * that same position of the kind's row. */
tk_status tsql_pass_rowid(tsql_stream *stream);
/* Declares the first `count` picked columns at the same positions of the kind's row. One whose name
 * is among `ours`, which ends with NULL, gains underscores until it is free. */
tk_status tsql_declare_source_columns(tsql_table *table, const tsql_stream *stream, int count,
                                      const char *const *ours);
/* Declares a hidden column of ours, which gains underscores while another column has its name. */
tk_status tsql_declare_hidden_as_free(tsql_table *table, const char *name, tsql_origin origin,
                                      int index);

/* options.c */

/* Reads the arguments of CREATE VIRTUAL TABLE into the table's options. */
tk_status tsql_parse_options(tk_context *cx, tsql_table *table, int argc, const char *const *argv);

/* This list holds copies of names. Start it as {0}. */
typedef struct tsql_names {
  tk_text *names;
  int count;
} tsql_names;

tk_status tsql_names_add(tsql_names *list, tk_text name);
/* Adds the distinct, non-empty items of the stream's option, if it is given. */
tk_status tsql_option_names(const tsql_stream *stream, const char *option, tsql_names *list);
void tsql_names_free(tsql_names *list);

#endif

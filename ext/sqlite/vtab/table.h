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

/* Where a column's value comes from. */
typedef enum {
  TSQL_FROM_ROW,    /* that position of the kind's row; NULL past its end */
  TSQL_COMPUTED,    /* the kind's `compute`, given that number, and only when it is asked for */
  TSQL_FROM_OPTION, /* an argument of the called form */
  TSQL_SURPLUS      /* catches one argument too many */
} tsql_origin;

typedef struct tsql_column {
  char *name;
  tsql_origin origin;
  int index;
  bool is_json;
  tsql_affinity affinity;
  int typed_by;      /* the picked column whose type it took, or -1 */
  char *source_name; /* if it passes a column of the source through */
} tsql_column;

typedef struct tsql_table {
  sqlite3_vtab base;
  const struct tsql_table_kind *kind;
  tsql_connection *connection;
  char *schema, *name;
  bool called;
  bool source_was_absent;  /* or did not suit the options, when the columns were declared */
  bool source_had_columns; /* even so */
  tk_options options;      /* These are the created form's. */
  tsql_column *columns;
  int column_count;
  sqlite3_str *declaration;          /* while the columns are being declared */
  const tsql_source *declared_from;  /* likewise, unless it is called */
  struct tsql_row_cache *caches;     /* that its cursors hold */
  struct tsql_cursor *unused_cursor; /* the last that was opened, until any is started or closed */
} tsql_table;

/* One run of a kind over its source. */
typedef struct tsql_stream {
  tk_context *cx;
  const tsql_table *table;
  const tk_options *options; /* They are the table's, or `arguments` if it is called. */
  tk_options arguments;
  tsql_source source;
  void *state;
  int width;           /* of the kind's rows */
  bool declaring;      /* it is opened only to declare the columns, and will not be read */
  bool passes_columns; /* of its source through */
  tk_workers *workers; /* the helper threads that PRAGMA threads allows; may be NULL */
  size_t most_rows;    /* a lazy kind may lower this to the rows that it needs next */
  tsql_reader reader;
} tsql_stream;

typedef struct tsql_table_kind {
  const char *name;
  /* TSQL_OPTIONS makes the list, which starts with the source. The called form, if there is one,
   * takes the first `arguments` of them. */
  const tk_option *options;
  int arguments;
  bool needs_second_argument; /* it may be NULL, but not left out */
  bool called_only;
  size_t state_size; /* the state starts as zeros */

  /* Reads the options, picks the source's columns, and sets the stream's width. */
  tk_status (*open)(tsql_stream *stream);
  /* Declares the columns, of the called form if `stream` is NULL. */
  tk_status (*declare)(tsql_table *table, const tsql_stream *stream);
  /* Takes a chunk of the picked columns. Unless the kind is blocking, the chunk lasts until `next`
   * has asked for more. */
  tk_sink add;
  /* In place of `add`, a blocking kind may read its sources itself, with tsql_scan. */
  tk_status (*run)(tsql_stream *stream);
  tk_status (*end)(tk_context *cx, void *state); /* after the last source row; optional if lazy */
  /* Gives a row and its number, from 1; or 0 if it needs more of the source, or has ended. */
  tk_status (*next)(tk_context *cx, void *state, tk_value *row, int64_t *number);
  /* Set if no row comes before the end, after which `end` starts the rows again. */
  bool blocking;
  /* Sets *value, which starts as NULL and may point into `scratch`, which starts empty. It is given
   * rows that were kept for a join too, so it must not rely on where the stream is. */
  tk_status (*compute)(const tsql_stream *stream, int which, const tk_value *row,
                       tk_buffer *scratch, tk_value *value);
  void (*release)(tk_context *cx, void *state); /* on any state */
} tsql_table_kind;

/* table.c */

/* Returns a SQLite code. */
int tsql_register_table(tsql_connection *connection, const tsql_table_kind *kind);
/* `type` may be NULL. One from tsql_source_picked_type is checked again for each query. */
tk_status tsql_declare(tsql_table *table, tk_text name, const char *type, tsql_origin origin,
                       int index);
tk_status tsql_declare_hidden(tsql_table *table, const char *name, tsql_origin origin, int index);
/* Makes the text of the last declared column JSON to SQLite's JSON functions. */
void tsql_mark_json(tsql_table *table);
/* The called form's arg_source and the rest. Declare them before any other hidden column. */
tk_status tsql_declare_arguments(tsql_table *table);
/* Sets the table's error from `status`, and gives the SQLite code. */
int tsql_table_error(tsql_table *table, const tk_context *cx, tk_status status);

/* stream.c */

/* Close the stream even if this fails. With `declaring`, it will not be read. Only a called table
 * needs `arguments`. */
tk_status tsql_stream_open(tk_context *cx, const tsql_table *table,
                           const tsql_kept_value *arguments, bool declaring, tsql_stream *stream);
void tsql_stream_close(tsql_stream *stream);
/* Opens the value of `option` as another source, under the rules for the table's own. Start *source
 * as {0}, and close it even if this fails. */
tk_status tsql_open_source(const tsql_stream *stream, const char *option, tsql_source *source);
/* One whole pass over a source's picked columns. A source may be scanned again, but a view or a
 * query may then give other rows. */
tk_status tsql_scan(const tsql_stream *stream, const tsql_source *source, tk_sink add, void *state);
/* For fit=NAME: copies the value in the one row of that source, from the column that has the
 * option's name. */
tk_status tsql_read_named_value(const tsql_stream *stream, const char *option,
                                tsql_kept_value *value);

/* passthrough.c */

/* Picks each of the source's columns. Call it before any other pick, so that they lead the row. */
tk_status tsql_pick_source_columns(tsql_stream *stream);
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

/* Copies of names. Start it as {0}. */
typedef struct tsql_names {
  tk_text *names;
  int count;
} tsql_names;

tk_status tsql_names_add(tsql_names *list, tk_text name);
/* Adds the distinct, non-empty items of the stream's option, if it is given. */
tk_status tsql_option_names(const tsql_stream *stream, const char *option, tsql_names *list);
void tsql_names_free(tsql_names *list);

#endif

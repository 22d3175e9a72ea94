/* What xBestIndex tells xFilter: the arguments and the terms of WHERE that a pass is given. */
#ifndef TSQL_PLAN_H
#define TSQL_PLAN_H

#include "table.h"

enum { TSQL_MOST_WRITTEN_TREES = 32 };

/* A term compares a column with a value, and SQLite checks it again on every row that we give. */
typedef struct tsql_term {
  int column;         /* It is -1 for the rowid. */
  int op;             /* This is a SQLITE_INDEX_CONSTRAINT_ constant. */
  char collation[32]; /* SQLite reports this one, which is not always the one that it uses. */
  bool is_list;       /* It is an IN, whose values come all at once. */
  bool is_literal;
  bool is_key;     /* Stored rows can be looked up by it. */
  bool may_filter; /* It may go into the source's query. */

  /* The rest is found by tsql_plan_inspect. */
  bool is_compared;       /* Some comparison of the column was seen. */
  bool compares_numbers;  /* One of them reads text as a number. */
  bool varies_collation;  /* One of them has another collation than `collation`. */
  bool is_row_in;         /* It only looks like =, and is one column of a row-value IN. */
  bool row_in_converts;   /* That IN reads text as a number. */
  bool row_in_recollates; /* That IN has another collation than SQLite's check of our rows. */
} tsql_term;

typedef struct tsql_btree {
  int database, root_page;
} tsql_btree;

typedef struct tsql_written_tree {
  int database, root_page;
  bool takes_our_rows; /* An INSERT fills it while it reads our table. */
} tsql_written_tree;

/* SQLite keeps a plan as its idxStr, for as long as the compiled statement. The arguments come
 * first in argv, and then a value for each term. */
typedef struct tsql_plan {
  char text[160];     /* It comes first, so that EXPLAIN shows it and tells plans apart by it. */
  unsigned arguments; /* Bit i says that option i is given. */
  int argument_count, term_count;
  tsql_term terms[TSQL_MOST_TERMS];
  bool may_filter; /* Some term may. */

  /* The rest is found by tsql_plan_inspect. */
  bool is_inspected;
  bool is_found;              /* The plan was seen in a program. */
  bool may_be_hidden;         /* A running statement would not show its program. */
  bool reads_rowid;           /* The statement asks for the rowids of our rows. */
  unsigned varying_arguments; /* Bit i says that argv[i] may change while the statement runs. */
  bool runs_between_writes;   /* The statement may write between two passes. */
  int written_count;          /* It may exceed the room in `written`. */
  tsql_written_tree written[TSQL_MOST_WRITTEN_TREES];
  /* If entry i has a root page, argv[i] is a column of that table or index. */
  tsql_btree argument_btrees[TSQL_MOST_ARGUMENTS];
} tsql_plan;

static inline bool tsql_is_equality(const tsql_term *term) {
  return term->op == SQLITE_INDEX_CONSTRAINT_EQ || term->op == SQLITE_INDEX_CONSTRAINT_IS ||
         term->op == SQLITE_INDEX_CONSTRAINT_ISNULL;
}

/* plan.c */

int tsql_best_index(sqlite3_vtab *vtab, sqlite3_index_info *info);
/* Gives the column that a term compares. The rowid is an INTEGER at no position. */
const tsql_column *tsql_term_column(const tsql_table *table, int column);
/* Gives the term's operator as SQL. */
const char *tsql_term_operator(const tsql_term *term);

/* inspect.c */

/* Learns from the running statement's program what SQLite does not tell a table. It does so once
 * for a plan. */
tk_status tsql_plan_inspect(tk_context *cx, tsql_plan *plan);

/* filter.c */

/* Words the terms that can go into the source's query, given their values. Without any, the filter
 * has no condition. Start it as {0}, and free it even if this fails. */
tk_status tsql_word_filter(tsql_stream *stream, tsql_plan *plan, sqlite3_value **values,
                           tsql_filter *filter);

#endif

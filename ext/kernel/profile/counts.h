/* How often each value occurs in each column of a source, and where first. The columns share one
 * tally, so that a thousand of them keep to the memory limit as one does. A column may instead have
 * a table of its own, which any thread can fill and sort but which cannot spill. */
#ifndef TK_PROFILE_COUNTS_H
#define TK_PROFILE_COUNTS_H

#include "../keys/tally.h"

typedef struct tk_occurrences {
  int64_t count;
  int64_t first_row; /* from 1 */
} tk_occurrences;

/* Start it as {0}. Values can be added again after it has been read. */
typedef struct tk_column_counts {
  tk_tally shared;
  tk_array own;     /* It is empty, or has a tk_keys for each column. */
  bool own_numbers; /* The own tables hold only numbers. Otherwise they hold none. */
} tk_column_counts;

/* Gives each column a table of its own. Nothing has been added yet. */
tk_status tk_column_counts_divide(tk_context *cx, tk_column_counts *counts, int width,
                                  bool numbers);
/* Moves a column's values from its own table to the shared tally, for good. */
tk_status tk_column_counts_share(tk_context *cx, tk_column_counts *counts, int column);

/* Gives NULL if the column's values are in the shared tally. */
static inline tk_keys *tk_own_table(const tk_column_counts *counts, int column) {
  tk_keys *tables = counts->own.data;
  return tables && tables[column].payload_size ? &tables[column] : NULL;
}

/* In an own table, a number's key is its bits and its type. They need no decoding to be sorted. */
TK_INLINE void tk_set_own_number(tk_stored_key *key, tk_value number) {
  int64_t whole;
  if (number.type == TK_REAL && tk_is_whole(number.real, &whole))
    number = tk_integer(whole);
  key->words[0] = (uint64_t)number.integer;
  key->words[1] = number.type | (uint64_t)(sizeof whole + 1) << 56;
}

void tk_merge_occurrences(void *payload, const void *later);

/* `value` is neither NULL nor NaN. Numbers are the same if they are equal, so 1 is 1.0. */
TK_INLINE tk_status tk_column_counts_add(tk_context *cx, tk_column_counts *counts, int column,
                                         const tk_value *value, tk_occurrences occurrences) {
  /* A profile fills up to three of these at once. */
  static const tk_tally_kind kind = {sizeof occurrences, tk_merge_occurrences, .sharers = 3};
  tk_value number = tk_integer(column);
  if (tk_own_table(counts, column))
    TK_TRY(tk_column_counts_share(cx, counts, column));
  TK_TRY(tk_key_add_value(cx, &counts->shared.batch, &number, false));
  TK_TRY(tk_key_add_value(cx, &counts->shared.batch, value, true));
  return tk_tally_add(cx, &counts->shared, &kind, &occurrences);
}

/* One distinct value of a column. A whole REAL has become an INTEGER. */
typedef struct tk_counted {
  int column;
  tk_value value; /* its text lasts for the visit */
  int64_t count, first_row;
} tk_counted;

typedef tk_status (*tk_counted_visitor)(tk_context *cx, void *user, const tk_counted *counted);

/* Visits each once, in no fixed order. If `sorted`, it goes by column and then by value instead,
 * and leaves out the columns that have their own tables. */
tk_status tk_column_counts_each(tk_context *cx, tk_column_counts *counts, bool sorted,
                                tk_counted_visitor visit, void *user);
/* Sorts a column's own table of numbers in `order`, which has room for twice as many, and visits
 * them. A task may call it with no context, and then nothing is polled. */
tk_status tk_visit_own_numbers(tk_context *cx, const tk_column_counts *counts, int column,
                               tk_sort_item *order, tk_counted_visitor visit, void *user);
void tk_column_counts_free(tk_context *cx, tk_column_counts *counts);

#endif

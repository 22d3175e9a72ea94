/* How often each value occurs in each column of a source, and where first. All columns share one
 * key table, so that a thousand of them keep to the memory limit as one does. */
#ifndef TK_PROFILE_COUNTS_H
#define TK_PROFILE_COUNTS_H

#include "../keys/tally.h"

typedef struct tk_occurrences {
  int64_t count;
  int64_t first_row; /* from 1 */
} tk_occurrences;

/* Start it as {0}. Values can be added again after it has been read. */
typedef tk_tally tk_column_counts;

void tk_merge_occurrences(void *payload, const void *later);

/* `value` is neither NULL nor NaN. Numbers are the same if they are equal, so 1 is 1.0. */
TK_INLINE tk_status tk_column_counts_add(tk_context *cx, tk_column_counts *counts, int column,
                                         const tk_value *value, tk_occurrences occurrences) {
  /* A profile fills up to three of these at once. */
  static const tk_tally_kind kind = {sizeof occurrences, tk_merge_occurrences, .sharers = 3};
  tk_value number = tk_integer(column);
  TK_TRY(tk_key_add_value(cx, &counts->batch, &number, false));
  TK_TRY(tk_key_add_value(cx, &counts->batch, value, true));
  return tk_tally_add(cx, counts, &kind, &occurrences);
}

/* One distinct value of a column. A whole REAL has become an INTEGER. */
typedef struct tk_counted {
  int column;
  tk_value value; /* its text lasts for the visit */
  int64_t count, first_row;
} tk_counted;

typedef tk_status (*tk_counted_visitor)(tk_context *cx, void *user, const tk_counted *counted);

/* Visits each once: by column and then by value if `sorted`, and otherwise in no fixed order. */
tk_status tk_column_counts_each(tk_context *cx, tk_column_counts *counts, bool sorted,
                                tk_counted_visitor visit, void *user);
void tk_column_counts_free(tk_context *cx, tk_column_counts *counts);

#endif

/* A key is the column's number and then the value. */
#include "counts.h"

void tk_merge_occurrences(void *payload, const void *later) {
  tk_occurrences *sum = payload;
  const tk_occurrences *more = later;
  sum->count += more->count;
  if (sum->first_row == 0 || more->first_row < sum->first_row)
    sum->first_row = more->first_row;
}

typedef struct counted_visit {
  tk_counted_visitor visit;
  void *user;
} counted_visit;

static tk_status visit_counted(tk_context *cx, void *user, tk_text key, const void *payload) {
  const counted_visit *visit = user;
  const tk_occurrences *occurrences = payload;
  tk_counted counted = {.count = occurrences->count, .first_row = occurrences->first_row};
  TK_TRY(tk_tick(cx, 32 + key.size));
  counted.column = (int)tk_key_take_value(&key, false, NULL).integer;
  counted.value = tk_key_take_value(&key, true, NULL);
  return visit->visit(cx, visit->user, &counted);
}

tk_status tk_column_counts_each(tk_context *cx, tk_column_counts *counts, bool sorted,
                                tk_counted_visitor visit, void *user) {
  return tk_tally_each(cx, counts, sorted, visit_counted, &(counted_visit){visit, user});
}

void tk_column_counts_free(tk_context *cx, tk_column_counts *counts) {
  tk_tally_free(cx, counts);
}

/* Keeps the values of a filter, and binds them. */
#include "source.h"

tk_status tsql_filter_add_value(tsql_filter *filter, tk_value value) {
  if (filter->value_count == filter->room) {
    int room = 2 * filter->room + 4;
    tsql_kept_value *grown = sqlite3_realloc64(filter->values, (uint64_t)room * sizeof *grown);
    if (!grown)
      return TK_NO_MEMORY;
    filter->values = grown;
    filter->room = room;
  }
  tsql_kept_value *added = &filter->values[filter->value_count++];
  *added = (tsql_kept_value){0};
  return tsql_keep_value(added, value);
}

void tsql_filter_cut_values(tsql_filter *filter, int count) {
  while (filter->value_count > count)
    tsql_kept_value_free(&filter->values[--filter->value_count]);
}

bool tsql_filters_have_same_condition(const tsql_filter *a, const tsql_filter *b) {
  return a->condition && b->condition && strcmp(a->condition, b->condition) == 0;
}

bool tsql_filters_are_equal(const tsql_filter *a, const tsql_filter *b) {
  bool same = tsql_filters_have_same_condition(a, b);
  for (int i = 0; same && i < a->value_count; i++)
    same = tsql_is_same_value(a->values[i].value, b->values[i].value);
  return same;
}

tk_status tsql_filter_bind(tk_context *cx, const tsql_source *source, sqlite3_stmt *statement) {
  const tsql_filter *filter = &source->filter;
  for (int i = 0; i < filter->value_count; i++)
    TK_TRY(tsql_bind(cx, statement, source->parameter_count + i + 1, filter->values[i].value));
  return TK_OK;
}

void tsql_filter_free(tsql_filter *filter) {
  tsql_filter_cut_values(filter, 0);
  sqlite3_free(filter->values);
  sqlite3_free(filter->condition);
  *filter = (tsql_filter){0};
}

/* Starts a pass over a table: finds the row cache for its arguments and its terms. */
#include "cursor.h"

typedef struct table_pass {
  tsql_position *position;
  tsql_table *table;
  tsql_plan *plan;
  tk_value arguments[TSQL_MOST_ARGUMENTS];
  sqlite3_value **values; /* Each term has one. */
} table_pass;

static tk_status hold_rows(const table_pass *pass, bool may_share) {
  tsql_position_close(pass->position);
  return tsql_row_cache_hold(pass->table, pass->arguments, may_share, &pass->position->cache);
}

static bool is_number_type(int type) {
  return type == SQLITE_INTEGER || type == SQLITE_FLOAT;
}

/* A row-value IN gives us its rows as if they were values of =. SQLite then checks our rows by the
 * column's own affinity and collation, whatever the IN's were. */
static tk_status fail_row_in(const table_pass *pass, const tsql_term *term, const char *what) {
  return TK_FAIL(
      &pass->position->cache->context,
      "column %s and its side of a row-value IN differ in %s, which SQLite ignores for a "
      "virtual table; use EXISTS",
      tk_quote_text(tk_text_of(tsql_term_column(pass->table, term->column)->name)).text, what);
}

static tk_status check_term_of_row_in(const table_pass *pass, int at) {
  tk_context *cx = &pass->position->cache->context;
  tsql_term *term = &pass->plan->terms[at];
  tsql_affinity affinity = tsql_term_column(pass->table, term->column)->affinity;
  int type = sqlite3_value_type(pass->values[at]);
  bool is_number = is_number_type(type);
  if (term->op != SQLITE_INDEX_CONSTRAINT_EQ || term->is_list || term->is_literal ||
      !(type == SQLITE_TEXT || (is_number && affinity < TSQL_AFFINITY_NUMERIC)) ||
      sqlite3_value_frombind(pass->values[at]))
    return TK_OK;
  TK_TRY(tsql_plan_inspect(cx, pass->plan));
  if (!pass->plan->is_found && pass->plan->may_be_hidden)
    return TK_FAIL(cx, "a join needs EXPLAIN of its statement, which SQLite refuses");
  if (!term->is_row_in)
    return TK_OK;
  term->is_key &= !term->varies_collation;
  if (!is_number)
    return term->row_in_recollates ? fail_row_in(pass, term, "collation") : TK_OK;
  return affinity == TSQL_AFFINITY_TEXT ? fail_row_in(pass, term, "type") : TK_OK;
}

/* In a column without a type, text needs the conversion that SQLite leaves out. In a TEXT column, a
 * number from a UNION gets one that the IN may not have. */
static tk_status check_rows_for_row_in(const table_pass *pass, int at) {
  tsql_position *position = pass->position;
  const tsql_term *term = &pass->plan->terms[at];
  if (!term->is_row_in || position->checked_terms >> at & 1)
    return TK_OK;
  tsql_affinity affinity = tsql_term_column(pass->table, term->column)->affinity;
  bool refuses_numbers = affinity == TSQL_AFFINITY_TEXT;
  bool refuses_text = affinity == TSQL_AFFINITY_NONE && term->row_in_converts &&
                      is_number_type(sqlite3_value_type(pass->values[at]));
  if (!refuses_numbers && !refuses_text)
    return TK_OK;
  TK_TRY(tsql_position_seek(position, &(tsql_keys){0}));
  while (position->number) {
    tk_value value;
    TK_TRY(tsql_position_value(position, term->column, &value));
    if (refuses_text ? value.type == TK_STRING : value.type == TK_INTEGER || value.type == TK_REAL)
      return fail_row_in(pass, term, "type");
    TK_TRY(tsql_position_next(position));
  }
  position->checked_terms |= 1U << at;
  return TK_OK;
}

static tk_status read_keys(const table_pass *pass, tsql_keys *keys) {
  keys->count = 0;
  for (int i = 0; i < pass->plan->term_count; i++) {
    const tsql_term *term = &pass->plan->terms[i];
    if (!term->is_key)
      continue;
    keys->at[keys->count] = (tsql_key){term->column, term->op == SQLITE_INDEX_CONSTRAINT_IS,
                                       tk_lower_case(term->collation[0]) == 'n'};
    TK_TRY(tsql_read_value(pass->values[i], &keys->values[keys->count++]));
  }
  return TK_OK;
}

static tk_status leave_or_repeat_filter(const table_pass *pass, bool has_keys) {
  tsql_row_cache *cache = pass->position->cache;
  tsql_filter filter = {0};
  tsql_next_pass next;
  tk_status status =
      tsql_filter_next_pass(cache, pass->plan, pass->values, has_keys, &filter, &next);
  if (status == TK_OK && next == TSQL_SEARCH_AGAIN) {
    tsql_position_leave_rows(pass->position);
    status = tsql_row_cache_refill(cache, &filter);
  }
  tsql_filter_free(&filter);
  return status == TK_OK && next == TSQL_READ_WHOLE_SOURCE ? hold_rows(pass, true) : status;
}

static tk_status find_rows(const table_pass *pass, bool has_keys) {
  tsql_position *position = pass->position;
  bool may_filter = pass->plan->may_filter;
  if (tsql_row_cache_is_filtered(position->cache)) {
    may_filter = false;
    TK_TRY(leave_or_repeat_filter(pass, has_keys));
  }
  if (position->cache->row)
    return TK_OK;
  TK_TRY(tsql_row_cache_start(position->cache, may_filter ? pass->plan : NULL, pass->values,
                              has_keys));
  return position->cache->row ? TK_OK : hold_rows(pass, true);
}

static tk_status seek_rows(const table_pass *pass) {
  tsql_keys keys;
  for (int i = 0; i < pass->plan->term_count; i++)
    TK_TRY(check_term_of_row_in(pass, i));
  TK_TRY(read_keys(pass, &keys));
  TK_TRY(find_rows(pass, keys.count > 0));
  for (int i = 0; i < pass->plan->term_count; i++)
    TK_TRY(check_rows_for_row_in(pass, i));
  pass->position->last_plan = pass->plan;
  return tsql_position_seek(pass->position, &keys);
}

tk_status tsql_start_pass(tsql_position *position, tsql_table *table, tsql_plan *plan,
                          sqlite3_value **argv) {
  table_pass pass = {position, table, plan, .values = argv + plan->argument_count};
  bool are_held;
  for (int option = 0; plan->arguments >> option; option++)
    if (plan->arguments >> option & 1)
      TK_TRY(tsql_read_value(*argv++, &pass.arguments[option]));
  TK_TRY(tsql_position_has_arguments(position, plan, pass.arguments, &are_held));
  if (!are_held)
    TK_TRY(hold_rows(&pass, !plan->may_filter));
  if (position->last_plan != plan)
    position->checked_terms = 0;
  if (table->called && !(plan->arguments & 1U << TSQL_SOURCE_OPTION))
    return TK_FAIL(&position->cache->context, "the first argument must be a source");
  if (table->called && pass.arguments[TSQL_SOURCE_OPTION].type == TK_NULL)
    return TK_OK;
  if (table->called && table->kind->needs_second_argument && !(plan->arguments & 1U << 1))
    return TK_FAIL(&position->cache->context, "the argument %s is required",
                   table->kind->options[1].name);
  return seek_rows(&pass);
}

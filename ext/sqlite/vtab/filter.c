/* Words the terms of a plan as a condition on the source's own columns.
 *
 * The condition may keep more rows than match, but never fewer. There each value is a bound
 * parameter, which has no affinity, while the statement's comparison may have had one. A term is
 * left out unless the two are sure to agree. */
#include "plan.h"

typedef struct term_on_source {
  const tsql_term *term;
  int picked;
  tsql_affinity ours, sources; /* The table's column has the first, and the source's the second. */
} term_on_source;

static bool is_numeric_affinity(tsql_affinity affinity) {
  return affinity >= TSQL_AFFINITY_NUMERIC;
}

static bool value_needs_inspection(const term_on_source *on, tk_value value) {
  if (value.type == TK_NULL || value.type == TK_BLOB)
    return false;
  return value.type == TK_STRING || !is_numeric_affinity(on->sources);
}

static bool source_compares_alike(const term_on_source *on, tk_value value) {
  const tsql_term *term = on->term;
  bool is_text = value.type == TK_STRING;
  if (!term->is_compared || (is_text && term->varies_collation))
    return false;
  if (!is_numeric_affinity(on->sources) && term->compares_numbers)
    return false;
  /* The source may convert the value where the statement does not. That finds more equal rows, but
   * other rows in a range. */
  bool only_source_converts =
      is_text ? is_numeric_affinity(on->sources) && !is_numeric_affinity(on->ours)
              : on->sources == TSQL_AFFINITY_TEXT;
  return !only_source_converts || tsql_is_equality(term);
}

/* Adds the value to the filter, or else clears *fits. */
static tk_status add_filter_value(tk_context *cx, tsql_plan *plan, const term_on_source *on,
                                  sqlite3_value *given, tsql_filter *filter, bool *fits) {
  tk_value value;
  TK_TRY(tsql_read_value(given, &value));
  if (value_needs_inspection(on, value)) {
    TK_TRY(tsql_plan_inspect(cx, plan));
    *fits = source_compares_alike(on, value);
  }
  return *fits ? tsql_filter_add_value(filter, value) : TK_OK;
}

static tk_status add_filter_list(const tsql_stream *stream, tsql_plan *plan,
                                 const term_on_source *on, sqlite3_value *list, tsql_filter *filter,
                                 bool *fits) {
#if SQLITE_VERSION_NUMBER >= 3038000
  tk_context *cx = stream->cx;
  int room = sqlite3_limit(tsql_db(cx), SQLITE_LIMIT_VARIABLE_NUMBER, -1) -
             stream->source.parameter_count - TSQL_MOST_TERMS;
  sqlite3_value *item;
  int code = sqlite3_vtab_in_first(list, &item);
  for (; *fits && code == SQLITE_OK; code = sqlite3_vtab_in_next(list, &item)) {
    *fits = filter->value_count < room;
    if (*fits)
      TK_TRY(add_filter_value(cx, plan, on, item, filter, fits));
  }
  if (code != SQLITE_OK && code != SQLITE_DONE)
    return tsql_fail(cx, code, sqlite3_errstr(code));
#else
  (void)stream, (void)plan, (void)on, (void)list, (void)filter;
  *fits = false;
#endif
  return TK_OK;
}

/* Without text the collation plays no part, and the column's own lets its index serve. */
static void append_term(const tsql_source *source, const term_on_source *on, tsql_filter *filter,
                        int first_value, sqlite3_str *sql) {
  bool has_text = false;
  for (int i = first_value; i < filter->value_count; i++)
    has_text |= filter->values[i].value.type == TK_STRING;
  if (sqlite3_str_length(sql) > 0)
    sqlite3_str_appendall(sql, " AND ");
  int start = sqlite3_str_length(sql);
  tsql_append_picked_column(source, on->picked, sql);
  if (has_text)
    sqlite3_str_appendf(sql, " COLLATE \"%w\"", on->term->collation);
  sqlite3_str_appendf(sql, " %s (", tsql_term_operator(on->term));
  for (int i = first_value; i < filter->value_count; i++)
    sqlite3_str_appendall(sql, i > first_value ? ",?" : "?");
  sqlite3_str_appendall(sql, ")");
  filter->terms[filter->term_count++] =
      (tsql_filter_term){.picked = on->picked, .start = start, .end = sqlite3_str_length(sql)};
}

/* Gives false if the kind lets no filter on this column reach the source. */
static bool place_term(const tsql_stream *stream, const tsql_term *term, term_on_source *on) {
  const tsql_column *column = tsql_term_column(stream->table, term->column);
  int at = term->column < 0 ? stream->rowid_at : column->index;
  if (!term->may_filter || at < 0 || at >= stream->width)
    return false;
  int picked = stream->table->kind->filtered_pick(stream, at);
  if (picked < 0)
    return false;
  *on = (term_on_source){term, picked, column->affinity,
                         tsql_affinity_of(tsql_source_picked_type(&stream->source, picked))};
  return on->ours == TSQL_AFFINITY_NONE ||
         is_numeric_affinity(on->ours) == is_numeric_affinity(on->sources);
}

static tk_status word_terms(const tsql_stream *stream, tsql_plan *plan, sqlite3_value **values,
                            tsql_filter *filter, sqlite3_str *sql) {
  for (int i = 0; i < plan->term_count; i++) {
    term_on_source on;
    int first_value = filter->value_count;
    bool fits = true;
    if (!place_term(stream, &plan->terms[i], &on))
      continue;
    TK_TRY(on.term->is_list ? add_filter_list(stream, plan, &on, values[i], filter, &fits)
                            : add_filter_value(stream->cx, plan, &on, values[i], filter, &fits));
    if (fits && (on.term->is_list || !tsql_is_equality(on.term)))
      filter->varying_pick = on.picked;
    if (fits)
      append_term(&stream->source, &on, filter, first_value, sql);
    else
      tsql_filter_cut_values(filter, first_value);
  }
  return TK_OK;
}

tk_status tsql_word_filter(tsql_stream *stream, tsql_plan *plan, sqlite3_value **values,
                           tsql_filter *filter) {
  tk_context *cx = stream->cx;
  if (stream->rowid_at < 0) { /* A filter would change the numbers that stand in for rowids. */
    TK_TRY(tsql_plan_inspect(cx, plan));
    if (!plan->is_found || plan->reads_rowid)
      return TK_OK;
  }
  TK_TRY(tsql_source_find_types(cx, &stream->source));
  filter->varying_pick = -1;
  sqlite3_str *sql = sqlite3_str_new(NULL);
  tk_status status = word_terms(stream, plan, values, filter, sql);
  if (status == TK_OK && (sqlite3_str_length(sql) > 0 || sqlite3_str_errcode(sql) != SQLITE_OK))
    return tsql_finish_text(cx, sql, &filter->condition);
  sqlite3_free(sqlite3_str_finish(sql));
  return status;
}

/* Decides, for each pass over a table, whether its filter goes to the source.
 *
 * A search by an index is cheap, but a join makes one for each outer row. So searches go on only
 * until they have cost about as much as reading the whole source, which is then done once. Without
 * keys every pass would scan those rows, so there a single search must cost that much. */
#include "../source/program.h"
#include "cursor.h"

/* These costs are in SQLite's instructions. */
enum {
  ROW_COST = 4,
  WORDING_COST = 20,
  SEARCH_COST = 100,
  NEW_CONDITION_COST = 2000,
  FIRST_BUDGET = 500
};
/* In a large source, a search's instructions wait for pages, while a scan groups rows very fast. */
enum { LARGE_BUDGET = 1 << 15, SLOW_STEP_COST = 8 };

static bool terms_are_constant(const tsql_plan *plan, sqlite3_value **values) {
  for (int i = 0; i < plan->term_count; i++)
    if (!plan->terms[i].is_literal && !plan->terms[i].is_list && !sqlite3_value_frombind(values[i]))
      return false;
  return true;
}

typedef struct source_writes {
  bool are_made, take_our_rows;
} source_writes;

static tk_status find_source_writes(tk_context *cx, const tsql_source *source,
                                    const tsql_plan *plan, source_writes *writes) {
  tsql_program program;
  TK_TRY(tsql_unless_refused(cx, tsql_program_read(cx, sqlite3_sql(source->columns), &program)));
  writes->are_made = plan->written_count > TSQL_MOST_WRITTEN_TREES || program.count == 0;
  for (int i = 0; i < plan->written_count && i < TSQL_MOST_WRITTEN_TREES; i++) {
    const tsql_written_tree *tree = &plan->written[i];
    for (int at = 0; at < program.count; at++) {
      const tsql_instruction *open = &program.at[at];
      if (open->opcode == TSQL_OP_OpenRead && open->p2 == tree->root_page &&
          open->p3 == tree->database) {
        writes->are_made = true;
        writes->take_our_rows |= tree->takes_our_rows;
      }
    }
  }
  tsql_program_free(&program);
  return TK_OK;
}

/* As through a view, a subquery of an UPDATE sees the rows that were updated before, but an INSERT
 * never meets its own rows. */
static tk_status check_search_in_writer(tsql_row_cache *cache, tsql_plan *plan, tsql_filter *filter,
                                        bool *is_optional) {
  source_writes writes = {0};
  TK_TRY(tsql_plan_inspect(&cache->context, plan));
  TK_TRY(find_source_writes(&cache->context, &cache->stream.source, plan, &writes));
  if (!plan->is_found || writes.take_our_rows)
    filter->access = TSQL_UNFILTERED;
  *is_optional = plan->written_count > 0 && !writes.are_made;
  cache->searches.see_writes = writes.are_made && plan->runs_between_writes;
  return TK_OK;
}

/* We read more text as a number than a numeric column converts, such as digits after a no-break
 * space, and a filter would miss those rows. */
static tk_status choose_access_for(tsql_stream *stream, tsql_filter *filter) {
  if (!filter->condition)
    return TK_OK;
  TK_TRY(tsql_choose_access(stream->cx, &stream->source, stream->table->kind->order_need, filter));
  for (int i = 0; stream->reads_text_as_numbers && i < filter->term_count; i++) {
    bool may_miss = filter->access < TSQL_SEARCHED;
    if (!may_miss)
      TK_TRY(tsql_column_has_text(stream->cx, &stream->source, filter->terms[i].picked, &may_miss));
    if (may_miss)
      filter->access = TSQL_UNFILTERED;
  }
  return TK_OK;
}

/* Where a search would show a statement its own writes, its cost must not decide. */
static tk_status choose_first_access(tsql_row_cache *cache, tsql_plan *plan, sqlite3_value **values,
                                     bool is_writing, tsql_filter *filter) {
  tsql_stream *stream = &cache->stream;
  bool is_optional = true;
  /* A join would have to repeat a scan. */
  bool may_scan = !is_writing && terms_are_constant(plan, values);
  TK_TRY(tsql_word_filter(stream, plan, values, filter));
  TK_TRY(choose_access_for(stream, filter));
  if (filter->access == TSQL_SCANNED && !may_scan)
    filter->access = TSQL_UNFILTERED;
  if (filter->access != TSQL_UNFILTERED && is_writing)
    TK_TRY(check_search_in_writer(cache, plan, filter, &is_optional));
  if (filter->access == TSQL_UNFILTERED || !is_optional)
    return TK_OK;
  return tsql_weigh_filter(&stream->reader, stream->table->kind->order_need, may_scan, filter);
}

tk_status tsql_filter_first_pass(tsql_row_cache *cache, tsql_plan *plan, sqlite3_value **values,
                                 bool is_writing) {
  tsql_filter filter = {0};
  tk_status status = choose_first_access(cache, plan, values, is_writing, &filter);
  if (status == TK_OK && filter.access != TSQL_UNFILTERED)
    cache->stream.source.filter = filter;
  else
    tsql_filter_free(&filter);
  cache->searches.budget = FIRST_BUDGET;
  return status;
}

/* The source is counted only as far as the searches have already paid for. */
static tk_status afford_search(tsql_row_cache *cache, bool has_keys, uint64_t cost,
                               bool *is_affordable) {
  tsql_searches *searches = &cache->searches;
  bool steps_are_slow =
      searches->budget > LARGE_BUDGET && cache->table->kind->order_need != TSQL_ORDER_OF_RESULTS;
  searches->spent = (has_keys ? searches->spent + cost : 0) +
                    cache->stream.reader.steps * (steps_are_slow ? SLOW_STEP_COST : 1);
  cache->stream.reader.steps = 0;
  *is_affordable = searches->see_writes || searches->spent < searches->budget;
  if (*is_affordable)
    return TK_OK;
  searches->budget = 2 * searches->spent;
  return tsql_unless_refused(&cache->context,
                             tsql_source_has_rows(&cache->context, &cache->stream.source,
                                                  searches->spent / ROW_COST, is_affordable));
}

tk_status tsql_filter_next_pass(tsql_row_cache *cache, tsql_plan *plan, sqlite3_value **values,
                                bool has_keys, tsql_filter *filter, tsql_next_pass *next) {
  const tsql_filter *last = &cache->stream.source.filter;
  bool is_affordable;
  *next = TSQL_READ_WHOLE_SOURCE;
  TK_TRY(tsql_word_filter(&cache->stream, plan, values, filter));
  bool is_repeated = !cache->searches.see_writes && tsql_filters_are_equal(filter, last);
  uint64_t cost = (uint64_t)filter->value_count + (is_repeated ? WORDING_COST : SEARCH_COST);
  if (tsql_filters_have_same_condition(filter, last)) {
    filter->access = last->access;
    filter->relies_on_plan = last->relies_on_plan;
  } else {
    TK_TRY(choose_access_for(&cache->stream, filter));
    cost += NEW_CONDITION_COST;
  }
  if (!is_repeated && filter->access < TSQL_SEARCHED)
    return TK_OK;
  is_affordable = is_repeated && !has_keys;
  if (!is_affordable)
    TK_TRY(afford_search(cache, has_keys, cost, &is_affordable));
  if (is_affordable)
    *next = is_repeated ? TSQL_REUSE_ROWS : TSQL_SEARCH_AGAIN;
  return TK_OK;
}

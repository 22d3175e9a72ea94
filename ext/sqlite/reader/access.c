/* Asks SQLite's planner how a filter would reach a source's rows.
 *
 * The rows must be those of a scan, and in its order. A table has an ORDER BY for that. A view or a
 * query has none, so it takes a filter only if its plan is plain enough to tell. */
#include <stdlib.h>

#include "../source/program.h"
#include "reader.h"

typedef struct query_outline {
  tsql_source *source;
  int steps;
  bool searches, scans;
  bool is_unclear; /* It has a UNION or a subquery in FROM, either of which may convert values. */
} query_outline;

static bool step_is(const char *detail, const char *start) {
  return strncmp(detail, start, strlen(start)) == 0;
}

/* A search lists its terms as in "(day=? AND rowid>?)". */
static bool search_goes_by(const char *detail, const char *name) {
  size_t size = name ? strlen(name) : 0;
  for (const char *at = strchr(detail, '('); size && at; at = strpbrk(at + 1, " ("))
    if (strncmp(at + 1, name, size) == 0 && strspn(at + 1 + size, "=<>") > 0)
      return true;
  return false;
}

static void note_served_terms(tsql_source *source, const char *detail) {
  tsql_filter *filter = &source->filter;
  filter->seeks_rowids = strstr(detail, "(rowid=?)") != NULL;
  for (int i = 0; i < filter->term_count; i++) {
    int column = source->picked[filter->terms[i].picked];
    bool is_key = column == TSQL_ROWID || column == source->key_column;
    filter->terms[i].is_served = search_goes_by(detail, tsql_source_column_name(source, column)) ||
                                 (is_key && search_goes_by(detail, "rowid"));
  }
}

static tk_status note_query_step(sqlite3_stmt *row, void *user) {
  enum { DETAIL = 3 };
  static const char *const harmless[] = {"SEARCH ", "SCAN ",       "USE TEMP B-TREE", "SCALAR ",
                                         "LIST ",   "CORRELATED",  "MULTI-INDEX",     "INDEX ",
                                         "BLOOM ",  "CREATE BLOOM"};
  query_outline *outline = user;
  const char *detail = (const char *)sqlite3_column_text(row, DETAIL);
  if (!detail)
    return TK_NO_MEMORY;
  bool is_harmless = false;
  for (size_t i = 0; i < TK_COUNT_OF(harmless); i++)
    is_harmless |= step_is(detail, harmless[i]);
  outline->steps++;
  outline->is_unclear |=
      !is_harmless || strstr(detail, " CONSTANT ROW") || strstr(detail, " VALUES CLAUSE");
  outline->searches |= step_is(detail, "SEARCH ");
  outline->scans |= step_is(detail, "SCAN ") || strstr(detail, " USING AUTOMATIC ");
  if (outline->source->is_ordinary && step_is(detail, "SEARCH "))
    note_served_terms(outline->source, detail);
  return TK_OK;
}

static tk_status outline_query(tk_context *cx, tsql_source *source, query_outline *outline) {
  char *sql;
  sqlite3_stmt *explain;
  *outline = (query_outline){.source = source};
  TK_TRY(tsql_word_rows(cx, source, &sql));
  tk_status status = tsql_prepare(cx, &explain, "EXPLAIN QUERY PLAN %s", sql);
  sqlite3_free(sql);
  TK_TRY(status);
  return tsql_each_row(cx, explain, note_query_step, outline);
}

static bool index_serves(const query_outline *outline) {
  return outline->searches && !outline->scans;
}

/* An index has the rowid after its columns, so the rows that are equal in them all are in order. */
static bool follows_rowids(const tsql_program *program, bool may_use_index) {
  enum { SEEKS_EQUAL_KEYS = 0x02 };
  if (tsql_program_find(program, TSQL_OP_VOpen) || tsql_program_find(program, TSQL_OP_Prev))
    return false;
  const tsql_instruction *seek = tsql_program_find(program, TSQL_OP_SeekGE);
  for (const tsql_instruction *at = program->at; at < program->at + program->count; at++) {
    if (at->opcode != TSQL_OP_OpenRead || !at->p4 || !step_is(at->p4, "k("))
      continue;
    if (!may_use_index || !seek || !seek->p4 || !(at->p5 & SEEKS_EQUAL_KEYS) ||
        tsql_program_find(program, TSQL_OP_Rewind) ||
        strtol(seek->p4, NULL, 10) != strtol(at->p4 + 2, NULL, 10) - 1)
      return false;
  }
  return true;
}

typedef struct view_traits {
  bool follows_rowids;
  int function_calls;
} view_traits;

static tk_status find_view_traits(tk_context *cx, const tsql_source *source, view_traits *traits) {
  char *sql;
  tsql_program program;
  TK_TRY(tsql_word_rows(cx, source, &sql));
  tk_status status = tsql_program_read(cx, sql, &program);
  sqlite3_free(sql);
  *traits =
      (view_traits){.follows_rowids = follows_rowids(&program, source->filter.condition != NULL)};
  for (int i = 0; i < program.count; i++)
    traits->function_calls += program.at[i].opcode == TSQL_OP_Function;
  tsql_program_free(&program);
  return status;
}

/* A view keeps its order if it is one loop in the order of the rowids, with the filter or without.
 * A filter that calls a function would call it a second time, and random() then gives another
 * value. */
static tk_status choose_view_access(tk_context *cx, tsql_source *source, bool needs_order,
                                    tsql_access *access) {
  query_outline outline;
  view_traits with, without;
  tsql_source whole = *source;
  whole.filter = (tsql_filter){0};
  source->filter.access = TSQL_SCANNED;
  source->filter.relies_on_plan = needs_order;
  TK_TRY(outline_query(cx, source, &outline));
  if (outline.is_unclear)
    return TK_OK;
  TK_TRY(find_view_traits(cx, source, &with));
  TK_TRY(find_view_traits(cx, &whole, &without));
  bool keeps_order = outline.steps == 1 && with.follows_rowids && without.follows_rowids;
  if (with.function_calls <= without.function_calls && (keeps_order || !needs_order))
    *access = index_serves(&outline) ? TSQL_SEARCHED : TSQL_SCANNED;
  return TK_OK;
}

/* Sorting comes last. SQLite may prefer a scan to it, so that try hides the order from the planner.
 */
static tk_status choose_table_access(tk_context *cx, tsql_source *source, tsql_order_need need,
                                     tsql_access *access) {
  static const tsql_access tries[] = {TSQL_SEARCHED, TSQL_SEARCHED_BY_VALUE,
                                      TSQL_SEARCHED_AND_SORTED};
  bool may_go_by_value = need == TSQL_ORDER_WITHIN_VALUE && source->filter.varying_pick >= 0;
  for (size_t i = 0; source->order && i < TK_COUNT_OF(tries); i++) {
    query_outline outline;
    if (tries[i] == TSQL_SEARCHED_BY_VALUE && !may_go_by_value)
      continue;
    source->filter.access = tries[i];
    TK_TRY(outline_query(cx, source, &outline));
    if (index_serves(&outline) && (outline.steps == 1 || tries[i] == TSQL_SEARCHED_AND_SORTED)) {
      *access = tries[i];
      return TK_OK;
    }
  }
  *access = source->order ? TSQL_SCANNED : TSQL_UNFILTERED;
  return TK_OK;
}

tk_status tsql_choose_access(tk_context *cx, const tsql_source *source, tsql_order_need need,
                             tsql_filter *filter) {
  tsql_source trial = *source;
  tsql_access access = TSQL_UNFILTERED;
  tsql_reading reading;
  trial.filter = *filter;
  TK_TRY(tsql_enter_source(cx, source, &reading));
  tk_status status = source->is_ordinary
                         ? choose_table_access(cx, &trial, need, &access)
                         : choose_view_access(cx, &trial, need != TSQL_ORDER_OF_RESULTS, &access);
  tsql_leave_source(cx, &reading);
  *filter = trial.filter;
  filter->access = access;
  return tsql_unless_refused(cx, status);
}

tk_status tsql_source_has_rows(tk_context *cx, const tsql_source *source, uint64_t count,
                               bool *has_them) {
  sqlite3_stmt *statement;
  TK_TRY(tsql_prepare(cx, &statement,
                      source->name ? "SELECT 1 FROM %s LIMIT 1 OFFSET %lld"
                                   : "SELECT 1 FROM (%s) LIMIT 1 OFFSET %lld",
                      source->name ? source->name : source->query, (long long)count));
  tk_status status = tsql_source_bind(cx, source, statement);
  int code = status == TK_OK ? sqlite3_step(statement) : SQLITE_OK;
  *has_them = code == SQLITE_ROW;
  if (status == TK_OK)
    status = tsql_check(cx, code);
  sqlite3_finalize(statement);
  return status;
}

tk_status tsql_column_has_text(tk_context *cx, const tsql_source *source, int picked,
                               bool *has_text) {
  tsql_source probe = *source;
  tsql_rows rows;
  probe.order = NULL;
  probe.filter = (tsql_filter){.access = TSQL_SEARCHED};
  sqlite3_str *sql = sqlite3_str_new(NULL);
  tsql_append_picked_column(source, picked, sql);
  sqlite3_str_appendall(sql, " >= ''");
  TK_TRY(tsql_finish_text(cx, sql, &probe.filter.condition));
  tk_status status = tsql_rows_prepare(cx, &probe, TSQL_ROWS_STEPPED, NULL, &rows);
  int code = status == TK_OK ? sqlite3_step(rows.statement) : SQLITE_OK;
  *has_text = code != SQLITE_DONE;
  if (status == TK_OK)
    status = tsql_check(cx, code);
  tsql_rows_close(&rows);
  tsql_filter_free(&probe.filter);
  return tsql_unless_refused(cx, status);
}

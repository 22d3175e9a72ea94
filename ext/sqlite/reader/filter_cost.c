/* Estimates whether a filter pays, from a sample of its table.
 *
 * SQLite's planner knows neither the filter's values nor the page reader, which can be a hundred
 * times as fast for each row as an index that leads all over the table. The sample is a few
 * consecutive rows at each of some evenly spaced rowids, so it also shows whether the rows that
 * pass lie together. */
#include "pages.h"

enum { SAMPLE_SITES = 16, ROWS_AT_A_SITE = 16, FEWEST_ROWS_TO_WEIGH = 8192 };

/* These costs are for one row, in about nanoseconds. */
enum {
  PAGE_ROW_COST = 30,
  SQL_ROW_COST = 120,
  CHECKED_ROW_COST = 40,
  SEARCHED_ROW_COST = 150,
  SORTED_ROW_COST = 500,
  SKIP_COST = 300,      /* A search goes forward, past rows that fail. */
  JUMP_COST = 1500,     /* It goes to any page, which is seldom in SQLite's cache. */
  SCORED_ROW_COST = 150 /* A small model takes this. */
};

typedef struct filter_sample {
  const tsql_filter *filter;
  int64_t first_rowid, last_rowid; /* These are the table's. */
  int64_t site, rowid;             /* These are the last sampled row's. */
  bool was_found;
  int rows, passing;
  int found, gaps; /* A search finds these rows, and so many of them follow one that it does not. */
  bool passes_at_start;
} filter_sample;

static tk_status note_rowid_range(sqlite3_stmt *row, void *user) {
  filter_sample *sample = user;
  sample->first_rowid = sqlite3_column_int64(row, 0);
  sample->last_rowid = sqlite3_column_int64(row, 1);
  return TK_OK;
}

static tk_status note_sampled_row(sqlite3_stmt *row, void *user) {
  enum { SITE, ROWID, FIRST_TERM };
  filter_sample *sample = user;
  int64_t site = sqlite3_column_int64(row, SITE), rowid = sqlite3_column_int64(row, ROWID);
  bool passes = true, is_found = true;
  /* The sites in a long gap between rowids all lead to the same rows. */
  if (sample->rows > 0 && rowid <= sample->rowid)
    return TK_OK;
  for (int i = 0; i < sample->filter->term_count; i++) {
    bool holds = sqlite3_column_int(row, FIRST_TERM + i) != 0;
    passes &= holds;
    is_found &= holds || !sample->filter->terms[i].is_served;
  }
  sample->gaps += is_found && sample->rows > 0 && site == sample->site && !sample->was_found;
  sample->passes_at_start |= passes && site == sample->first_rowid;
  sample->rows++;
  sample->passing += passes;
  sample->found += is_found;
  sample->site = site;
  sample->rowid = rowid;
  sample->was_found = is_found;
  return TK_OK;
}

static uint64_t rowid_span(const filter_sample *sample) {
  return (uint64_t)sample->last_rowid - (uint64_t)sample->first_rowid;
}

static tk_status word_sample(tk_context *cx, const tsql_source *source, const filter_sample *sample,
                             char **text) {
  const tsql_filter *filter = &source->filter;
  const char *rowid = source->order;
  sqlite3_str *sql = sqlite3_str_new(NULL);
  sqlite3_str_appendf(sql, "SELECT site.column1, %s", rowid);
  for (const tsql_filter_term *term = filter->terms; term < filter->terms + filter->term_count;
       term++)
    sqlite3_str_appendf(sql, ",%.*s", term->end - term->start, filter->condition + term->start);
  int64_t site = sample->first_rowid;
  for (int i = 0; i < SAMPLE_SITES; i++, site += (int64_t)(rowid_span(sample) / SAMPLE_SITES))
    sqlite3_str_appendf(sql, i ? ",(%lld)" : " FROM (VALUES (%lld)", (long long)site);
  sqlite3_str_appendf(sql,
                      ") AS site CROSS JOIN %s WHERE %s BETWEEN site.column1 AND (SELECT %s FROM %s"
                      " WHERE %s >= site.column1 ORDER BY 1 LIMIT 1 OFFSET %d)",
                      source->table, rowid, rowid, source->table, rowid, ROWS_AT_A_SITE - 1);
  return tsql_finish_text(cx, sql, text);
}

/* A small table gets no sample. */
static tk_status take_filter_sample(tk_context *cx, const tsql_source *source,
                                    filter_sample *sample) {
  char *sql;
  sqlite3_stmt *statement;
  TK_TRY(tsql_prepare(cx, &statement, "SELECT (SELECT min(%s) FROM %s), (SELECT max(%s) FROM %s)",
                      source->order, source->table, source->order, source->table));
  TK_TRY(tsql_each_row(cx, statement, note_rowid_range, sample));
  if (rowid_span(sample) < FEWEST_ROWS_TO_WEIGH)
    return TK_OK;
  TK_TRY(word_sample(cx, source, sample, &sql));
  tk_status status = tsql_prepare(cx, &statement, "%s", sql);
  sqlite3_free(sql);
  TK_TRY(status);
  status = tsql_filter_bind(cx, source, statement);
  if (status == TK_OK)
    return tsql_each_row(cx, statement, note_sampled_row, sample);
  sqlite3_finalize(statement);
  return status;
}

static int cost_of_access(const filter_sample *sample, tsql_access access) {
  if (access == TSQL_SCANNED)
    return sample->rows * CHECKED_ROW_COST + sample->passing * SQL_ROW_COST;
  return sample->found * SEARCHED_ROW_COST +
         sample->gaps * (access == TSQL_SEARCHED ? SKIP_COST : JUMP_COST) +
         sample->passing * (access == TSQL_SEARCHED_AND_SORTED ? SORTED_ROW_COST : 0);
}

static tk_status would_read_pages(const tsql_reader *reader, bool *reads_pages) {
  tsql_page_scan scan;
  const char *obstacle;
  tk_status status =
      tsql_page_scan_open(reader->cx, reader->source, reader->lazy, &scan, &obstacle);
  *reads_pages = status == TK_OK && !obstacle;
  tsql_page_scan_close(&scan);
  return status;
}

static tk_status weigh_table_filter(const tsql_reader *reader, tsql_order_need need, bool may_scan,
                                    tsql_filter *filter) {
  filter_sample sample = {.filter = filter};
  tsql_source filtered = *reader->source;
  filtered.filter = *filter;
  TK_TRY(take_filter_sample(reader->cx, &filtered, &sample));
  /* Under a LIMIT, as in paging by the rowid, what counts is how soon the first rows come. */
  bool starts_sooner = reader->lazy && filter->access == TSQL_SEARCHED && !sample.passes_at_start;
  if (sample.rows < SAMPLE_SITES * ROWS_AT_A_SITE / 4 || starts_sooner)
    return TK_OK;
  if (may_scan && cost_of_access(&sample, TSQL_SCANNED) < cost_of_access(&sample, filter->access))
    filter->access = TSQL_SCANNED;
  int spared = need == TSQL_ORDER_OF_RESULTS ? (sample.rows - sample.passing) * SCORED_ROW_COST : 0;
  int cost = cost_of_access(&sample, filter->access) - spared;
  bool reads_pages = false;
  if (cost > sample.rows * PAGE_ROW_COST)
    TK_TRY(would_read_pages(reader, &reads_pages));
  if (reads_pages || (filter->access != TSQL_SCANNED && cost > sample.rows * SQL_ROW_COST))
    filter->access = TSQL_UNFILTERED;
  return TK_OK;
}

/* A view has no rowids to sample by. But a scan of pages beats SQL's, whatever the filter. */
static tk_status weigh_view_filter(const tsql_reader *reader, tsql_filter *filter) {
  bool reads_pages = false, is_large = false;
  if (filter->access == TSQL_SCANNED)
    TK_TRY(would_read_pages(reader, &reads_pages));
  if (reads_pages)
    TK_TRY(tsql_source_has_rows(reader->cx, reader->source, FEWEST_ROWS_TO_WEIGH, &is_large));
  if (is_large)
    filter->access = TSQL_UNFILTERED;
  return TK_OK;
}

tk_status tsql_weigh_filter(const tsql_reader *reader, tsql_order_need need, bool may_scan,
                            tsql_filter *filter) {
  const tsql_source *source = reader->source;
  tsql_reading reading;
  if (filter->seeks_rowids)
    return TK_OK;
  TK_TRY(tsql_enter_source(reader->cx, source, &reading));
  tk_status status = source->is_ordinary && source->rowid_name
                         ? weigh_table_filter(reader, need, may_scan, filter)
                         : weigh_view_filter(reader, filter);
  tsql_leave_source(reader->cx, &reading);
  return tsql_unless_refused(reader->cx, status);
}

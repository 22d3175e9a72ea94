/* Decides whether a source's pages may be read.
 *
 * The statement is stepped before the file is looked at, and then held. Before that step, another
 * connection's commit or VACUUM could make any check lie. */
#include <stdlib.h>

#include "pages.h"

/* Below this, SQLite's own checks of a value's length differ between releases. */
enum { LEAST_LENGTH_LIMIT = 128 };

static const char *source_obstacle(const tk_context *cx, const tsql_source *source, bool lazy) {
  if (!tsql_connection_of(cx)->reads_pages)
    return "tensor_page_reader is off";
  if (cx->value_limit < LEAST_LENGTH_LIMIT)
    return "the length limit is too low";
  /* After a write between two of its rows, it must be able to go on in SQL. */
  return lazy && !source->rowid_name ? "a lazy table needs a named table" : NULL;
}

static const char *program_obstacle(const tsql_page_scan *scan, const tsql_source *source) {
  if (scan->program.root_page == 0)
    return "the source is not just the stored columns of one table with a rowid";
  if (scan->program.root_page == 1)
    return "the source is the schema";
  /* A query's columns were picked by their positions, when it was first prepared. */
  bool same_width = sqlite3_column_count(scan->rows.statement) == tsql_source_column_count(source);
  return source->table || same_width ? NULL : "the schema has just changed";
}

/* EXPLAIN comes before the step, since the first step of any other query could be most of its
 * work. It describes the statement that was stepped unless that had to be prepared again. */
static tk_status step_source(tsql_page_scan *scan, const tsql_source *source,
                             const char **obstacle) {
  sqlite3_stmt *statement = scan->rows.statement;
  TK_TRY(tsql_explain_scan(scan->cx, statement, &scan->program));
  *obstacle = program_obstacle(scan, source);
  if (*obstacle)
    return TK_OK;
  int code = sqlite3_step(statement);
  TK_TRY(tsql_check(scan->cx, code));
  scan->is_empty = code == SQLITE_DONE;
  if (sqlite3_stmt_status(statement, SQLITE_STMTSTATUS_REPREPARE, 0) > 0)
    *obstacle = "the schema has just changed";
  return TK_OK;
}

static int compare_scan_fields(const void *a, const void *b) {
  const tsql_scan_field *x = a, *y = b;
  return (x->field > y->field) - (x->field < y->field);
}

/* A field that is picked twice is decoded once. If none is picked, the rowid stands in. */
static tk_status lay_out_row(tsql_page_scan *scan, int picks, const char **obstacle) {
  tk_context *cx = scan->cx;
  const tsql_scan_program *program = &scan->program;
  size_t room = tk_max_size((size_t)picks, 1), count = 0;
  tsql_scan_field *columns = tk_new(cx, room * sizeof *columns);
  scan->layout = (tsql_row_layout){scan->file.page_size, cx->value_limit, 0, columns};
  scan->decoded_column = tk_new(cx, room * sizeof(int));
  scan->result_column = tk_new(cx, room * sizeof(int));
  if (!columns || !scan->decoded_column || !scan->result_column)
    return TK_NO_MEMORY;
  columns[0] = (tsql_scan_field){.field = TSQL_ROWID};
  for (int i = 0; i < picks; i++)
    columns[i] = program->results[scan->rows.places[i]];
  qsort(columns, room, sizeof *columns, compare_scan_fields);
  for (size_t i = 0; i < room; i++)
    if (count == 0 || columns[i].field != columns[count - 1].field)
      columns[count++] = columns[i];
  scan->layout.width = (int)count;
  scan->result_column[0] = -1;
  for (int i = 0; i < picks; i++) {
    const tsql_scan_field *wanted = &program->results[scan->rows.places[i]];
    const tsql_scan_field *found =
        bsearch(wanted, columns, count, sizeof *columns, compare_scan_fields);
    assert(found);
    if (found->is_real != wanted->is_real)
      *obstacle = "the source reads one column in two ways";
    scan->decoded_column[i] = (int)(found - columns);
    scan->result_column[found - columns] = scan->rows.places[i];
  }
  return TK_OK;
}

/* A progress handler counts the instructions of each statement. This one has some dozens, and is
 * kept for the whole scan so that they add up. */
static tk_status prepare_poll(tsql_page_scan *scan) {
#define EIGHT_TIMES(text) text text text text text text text text
  return tsql_prepare(scan->cx, &scan->poll, "SELECT 0" EIGHT_TIMES(EIGHT_TIMES(",0")));
}

static tk_status check_scan(tsql_page_scan *scan, const tsql_source *source, bool lazy,
                            const char **obstacle) {
  tk_context *cx = scan->cx;
  TK_TRY(tsql_rows_prepare(cx, source, TSQL_ROWS_STEPPED, NULL, &scan->rows));
  TK_TRY(step_source(scan, source, obstacle));
  if (!*obstacle)
    TK_TRY(tsql_page_file_open(cx, scan->program.database, &scan->file, obstacle));
  if (*obstacle)
    return TK_OK;
  TK_TRY(prepare_poll(scan));
  if (lazy)
    TK_TRY(tsql_prepare(cx, &scan->first_rowid, "SELECT s.%s FROM %s ORDER BY 1",
                        source->rowid_name, source->table));
  return lay_out_row(scan, source->width, obstacle);
}

tk_status tsql_page_scan_open(tk_context *cx, const tsql_source *source, bool lazy,
                              tsql_page_scan *scan, const char **obstacle) {
  *scan = (tsql_page_scan){.cx = cx};
  *obstacle = source_obstacle(cx, source, lazy);
  tk_status status = *obstacle ? TK_OK : check_scan(scan, source, lazy, obstacle);
  /* An authorizer or a limit refused one of our statements. If the source itself is at fault, the
   * SQL reader will say so. */
  if (status != TK_OK)
    *obstacle = "SQLite refuses one of the checks";
  return tsql_unless_refused(cx, status);
}

tk_status tsql_page_scan_poll(const tsql_page_scan *scan) {
  int code = sqlite3_step(scan->poll);
  TK_TRY(tsql_check(scan->cx, code == SQLITE_ROW ? sqlite3_reset(scan->poll) : code));
  if (!tsql_transaction_is_unchanged(scan->cx, &scan->file.transaction))
    return TK_FAIL(scan->cx, "a callback wrote to the database while its pages were being read");
  return TK_OK;
}

static bool are_same_programs(const tsql_scan_program *a, const tsql_scan_program *b) {
  bool same = a->root_page == b->root_page && a->width == b->width;
  for (int i = 0; same && i < a->width; i++)
    same = a->results[i].field == b->results[i].field;
  return same;
}

/* The database is known by its name, since a DETACH renumbers those after it. */
static tk_status check_program_is(const tsql_page_scan *scan, sqlite3_stmt *statement,
                                  const tsql_scan_program *expected) {
  tk_context *cx = scan->cx;
  tsql_scan_program now = {0};
  tsql_read_transaction noted = {0};
  tk_status status = tsql_explain_scan(cx, statement, &now);
  if (status == TK_OK)
    status = tsql_note_transaction(cx, now.database, &noted);
  if (status == TK_OK && (!are_same_programs(expected, &now) ||
                          sqlite3_stricmp(noted.schema, scan->file.transaction.schema) != 0))
    status = TK_FAIL(cx, "the source was replaced or hidden while it was being read");
  sqlite3_free(noted.schema);
  tk_delete(cx, now.results);
  return status;
}

/* The SQL reader will find the table, its columns and its rowid by name. A new column can take the
 * rowid's name, and an authorizer can hide it. */
static tk_status check_sql_can_go_on(const tsql_page_scan *scan) {
  tsql_scan_program rowids = scan->program;
  rowids.width = 1;
  rowids.results = &(tsql_scan_field){.field = TSQL_ROWID};
  assert(scan->first_rowid);
  TK_TRY(check_program_is(scan, scan->rows.statement, &scan->program));
  return check_program_is(scan, scan->first_rowid, &rowids);
}

/* A write that could not be rolled back leaves the file half changed, and the only sign is an error
 * when SQLite is asked for a row. An authorizer that hides the rowid makes it NULL. */
static tk_status read_first_rowid(const tsql_page_scan *scan, bool *is_hidden) {
  int code = sqlite3_step(scan->first_rowid);
  tk_status status = tsql_check(scan->cx, code);
  *is_hidden = code == SQLITE_ROW && sqlite3_column_type(scan->first_rowid, 0) == SQLITE_NULL;
  sqlite3_reset(scan->first_rowid);
  return status;
}

tk_status tsql_page_scan_resume(const tsql_page_scan *scan, bool has_begun, bool *unchanged) {
  bool rowid_is_hidden = false;
  if (scan->first_rowid)
    TK_TRY(read_first_rowid(scan, &rowid_is_hidden));
  *unchanged = !rowid_is_hidden && tsql_transaction_is_unchanged(scan->cx, &scan->file.transaction);
  return *unchanged || !has_begun ? TK_OK : check_sql_can_go_on(scan);
}

void tsql_page_scan_close(tsql_page_scan *scan) {
  sqlite3_finalize(scan->poll);
  sqlite3_finalize(scan->first_rowid);
  tk_delete(scan->cx, scan->program.results);
  tsql_rows_close(&scan->rows);
  tsql_page_file_close(&scan->file);
  tk_delete(scan->cx, scan->layout.columns);
  tk_delete(scan->cx, scan->decoded_column);
  tk_delete(scan->cx, scan->result_column);
}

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

static tk_status explain_source(tsql_page_scan *scan, tsql_scan_program *program,
                                const char **obstacle) {
  TK_TRY(tsql_explain_scan(scan->cx, scan->rows.statement, program));
  if (program->root_page == 0)
    *obstacle = "the source is not just the stored columns of one table with a rowid";
  else if (program->root_page == 1)
    *obstacle = "the source is the schema";
  return TK_OK;
}

/* EXPLAIN comes first too, since the first step of any other query could be most of its work. */
static tk_status step_source(tsql_page_scan *scan, tsql_scan_program *program,
                             const char **obstacle) {
  sqlite3_stmt *statement = scan->rows.statement;
  TK_TRY(explain_source(scan, program, obstacle));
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

/* A field that is picked twice is decoded once. A lazy scan always needs the rowid. */
static tk_status lay_out_row(tsql_page_scan *scan, const tsql_scan_program *program, int picks,
                             bool lazy, const char **obstacle) {
  tk_context *cx = scan->cx;
  size_t room = (size_t)picks + 1, count = 0;
  tsql_scan_field *columns = tk_new(cx, room * sizeof *columns);
  scan->layout = (tsql_row_layout){scan->file.page_size, cx->value_limit, 0, columns};
  scan->decoded_column = tk_new(cx, room * sizeof(int));
  scan->result_column = tk_new(cx, room * sizeof(int));
  if (!columns || !scan->decoded_column || !scan->result_column)
    return TK_NO_MEMORY;
  for (int i = 0; i < picks; i++)
    columns[i] = program->results[scan->rows.places[i]];
  columns[picks] = (tsql_scan_field){.field = TSQL_ROWID};
  qsort(columns, room - !lazy, sizeof *columns, compare_scan_fields);
  for (size_t i = 0; i < room - !lazy; i++)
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

static tk_status check_scan(tsql_page_scan *scan, const tsql_source *source, bool lazy,
                            tsql_scan_program *program, const char **obstacle) {
  TK_TRY(tsql_rows_prepare(scan->cx, source, TSQL_ROWS_STEPPED, NULL, &scan->rows));
  TK_TRY(step_source(scan, program, obstacle));
  if (!*obstacle)
    TK_TRY(tsql_page_file_open(scan->cx, program->database, &scan->file, obstacle));
  scan->root_page = program->root_page;
  return *obstacle ? TK_OK : lay_out_row(scan, program, source->width, lazy, obstacle);
}

tk_status tsql_page_scan_open(tk_context *cx, const tsql_source *source, bool lazy,
                              tsql_page_scan *scan, const char **obstacle) {
  tsql_scan_program program = {0};
  *scan = (tsql_page_scan){.cx = cx};
  *obstacle = source_obstacle(cx, source, lazy);
  tk_status status = *obstacle ? TK_OK : check_scan(scan, source, lazy, &program, obstacle);
  tk_delete(cx, program.results);
  /* An authorizer or a limit refused one of our statements. If the source itself is at fault, the
   * SQL reader will say so. */
  int code = tsql_error_code(cx, status) & 0xff;
  if (code != SQLITE_ERROR && code != SQLITE_AUTH && code != SQLITE_TOOBIG)
    return status;
  *obstacle = "SQLite refuses one of the checks";
  return TK_OK;
}

void tsql_page_scan_close(tsql_page_scan *scan) {
  tsql_rows_close(&scan->rows);
  tsql_page_file_close(&scan->file);
  tk_delete(scan->cx, scan->layout.columns);
  tk_delete(scan->cx, scan->decoded_column);
  tk_delete(scan->cx, scan->result_column);
}

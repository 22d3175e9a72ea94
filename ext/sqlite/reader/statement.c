/* Words the statement that reads a source's picked columns.
 *
 * SQLite may move a WHERE term or a result column ahead of a view's or a query's own WHERE, ORDER
 * BY or LIMIT. An aggregate's arguments stay after them, but an aggregate cannot pause. So only a
 * table can push its rows lazily. */
#include "../source/program.h"
#include "reader.h"

/* SQLite parses a record's header up to each column that it reads, and is quickest when that is
 * done once. So pushed arguments start with the column that is furthest in. */
static int furthest_picked(const tsql_source *source) {
  int furthest = 0;
  for (int i = 1; i < source->width; i++)
    furthest = source->picked[i] > source->picked[furthest] ? i : furthest;
  return furthest;
}

/* Starts at picked column `lead`, and wraps around. */
static void append_picked_columns(const tsql_source *source, int lead, sqlite3_str *sql,
                                  int *places) {
  for (int i = 0; i < source->width; i++) {
    int picked = (lead + i) % source->width;
    const char *name = tsql_source_column_name(source, source->picked[picked]);
    places[picked] = i;
    /* It is qualified, or SQLite would take the name of a column that has gone for a string. */
    if (source->table)
      sqlite3_str_appendf(sql, "%ss.\"%w\"", i ? "," : "", name);
    else
      sqlite3_str_appendf(sql, "%sc%d", i ? "," : "", source->picked[picked]);
  }
}

/* Names a query's columns by position, since its own names need not be distinct. */
static void append_query_as_cte(const tsql_source *source, sqlite3_str *sql) {
  sqlite3_str_appendall(sql, "WITH \"tensor source\"(c0");
  for (int column = 1; column < tsql_source_column_count(source); column++)
    sqlite3_str_appendf(sql, ",c%d", column);
  sqlite3_str_appendf(sql, ") AS (%s) ", source->query);
}

static tk_status prepare_picked(tk_context *cx, const tsql_source *source, tsql_rows_form form,
                                const int64_t *after_rowid, tsql_rows *rows) {
  const char *from = source->table ? source->table : "\"tensor source\"";
  char condition[48] = "1";
  if (after_rowid)
    sqlite3_snprintf(sizeof condition, condition, "s.%s > %lld", source->rowid_name,
                     (long long)*after_rowid);
  sqlite3_str *sql = sqlite3_str_new(NULL);
  if (!source->table)
    append_query_as_cte(source, sql);
  if (form == TSQL_ROWS_PUSHED_LAZILY)
    sqlite3_str_appendf(sql, "SELECT 1 FROM %s WHERE %s AND tensor_internal_row(", from, condition);
  else
    sqlite3_str_appendall(sql,
                          form == TSQL_ROWS_PUSHED ? "SELECT tensor_internal_rows(" : "SELECT ");
  int lead = form == TSQL_ROWS_STEPPED ? 0 : furthest_picked(source);
  append_picked_columns(source, lead, sql, rows->places);
  if (form != TSQL_ROWS_STEPPED)
    sqlite3_str_appendall(sql, ")");
  if (form != TSQL_ROWS_PUSHED_LAZILY)
    sqlite3_str_appendf(sql, after_rowid ? " FROM %s WHERE %s" : " FROM %s", from, condition);
  if (source->scans_backward)
    sqlite3_str_appendf(sql, " ORDER BY %s", source->order);
  char *text;
  TK_TRY(tsql_finish_text(cx, sql, &text));
  tk_status status = tsql_prepare(cx, &rows->statement, "%s", text);
  sqlite3_free(text);
  return status;
}

/* A view or a query that SQLite does not merge into the aggregate gives its rows as a subquery.
 * That converts a UNION's values to one side's type, and may not keep their order. */
static tk_status refuse_subquery(tk_context *cx, tsql_rows *rows) {
  tsql_program program;
  TK_TRY(tsql_unless_refused(cx, tsql_program_read(cx, sqlite3_sql(rows->statement), &program)));
  bool is_refused = program.count == 0 || tsql_program_find(&program, TSQL_OP_InitCoroutine) ||
                    tsql_program_find(&program, TSQL_OP_OpenEphemeral);
  tsql_program_free(&program);
  if (is_refused) {
    sqlite3_finalize(rows->statement);
    rows->statement = NULL;
  }
  return TK_OK;
}

tk_status tsql_rows_prepare(tk_context *cx, const tsql_source *source, tsql_rows_form form,
                            const int64_t *after_rowid, tsql_rows *rows) {
  assert(source->width > 0 && (!after_rowid || source->rowid_name));
  *rows = (tsql_rows){.places = sqlite3_malloc64((size_t)source->width * sizeof *rows->places)};
  if (!rows->places)
    return TK_NO_MEMORY;
  if (form == TSQL_ROWS_STEPPED && !source->table) {
    memcpy(rows->places, source->picked, (size_t)source->width * sizeof *rows->places);
    TK_TRY(tsql_prepare(cx, &rows->statement, "%s", sqlite3_sql(source->columns)));
    return tsql_source_bind(cx, source, rows->statement);
  }
  if (form == TSQL_ROWS_STEPPED)
    return prepare_picked(cx, source, form, after_rowid, rows);
  bool is_table = source->table && !source->is_view;
  if (source->scans_backward || (form == TSQL_ROWS_PUSHED_LAZILY && !is_table))
    return TK_OK;
  tk_status status = prepare_picked(cx, source, form, after_rowid, rows);
  /* The host may refuse a push: for its number of arguments, or through an authorizer. */
  if (status == TK_HOST && tsql_error_code(cx, status) != SQLITE_INTERRUPT)
    return TK_OK;
  TK_TRY(status);
  TK_TRY(tsql_source_bind(cx, source, rows->statement));
  return is_table ? TK_OK : refuse_subquery(cx, rows);
}

void tsql_rows_close(tsql_rows *rows) {
  sqlite3_finalize(rows->statement);
  sqlite3_free(rows->places);
  *rows = (tsql_rows){0};
}

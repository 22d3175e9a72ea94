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

/* A name is qualified, or SQLite would take that of a column that has gone for a string. */
void tsql_append_picked_column(const tsql_source *source, int picked, sqlite3_str *sql) {
  if (source->table)
    sqlite3_str_appendf(sql, "s.\"%w\"", tsql_source_column_name(source, source->picked[picked]));
  else
    sqlite3_str_appendf(sql, "c%d", source->picked[picked]);
}

/* Starts at picked column `lead`, and wraps around. */
static void append_picked_columns(const tsql_source *source, int lead, sqlite3_str *sql) {
  for (int i = 0; i < source->width; i++) {
    sqlite3_str_appendall(sql, i ? "," : "");
    tsql_append_picked_column(source, (lead + i) % source->width, sql);
  }
}

static int leading_pick(const tsql_source *source, tsql_rows_form form) {
  return form == TSQL_ROWS_STEPPED ? 0 : furthest_picked(source);
}

static bool needs_order_by(const tsql_source *source) {
  return source->order && (source->scans_backward || source->filter.access >= TSQL_SEARCHED);
}

static void append_rows_wanted(const tsql_source *source, const int64_t *after_rowid,
                               sqlite3_str *sql) {
  if (source->filter.access >= TSQL_SEARCHED && source->name)
    sqlite3_str_appendf(sql, " FROM %s AS s", source->name);
  else
    sqlite3_str_appendf(sql, " FROM %s", source->table ? source->table : "\"tensor source\"");
  if (after_rowid)
    sqlite3_str_appendf(sql, " WHERE s.%s > %lld", source->rowid_name, (long long)*after_rowid);
  else if (source->filter.condition)
    sqlite3_str_appendf(sql, " WHERE %s", source->filter.condition);
}

static void append_order_by(const tsql_source *source, sqlite3_str *sql) {
  sqlite3_str_appendall(sql, " ORDER BY ");
  if (source->filter.access == TSQL_SEARCHED_BY_VALUE) {
    tsql_append_picked_column(source, source->filter.varying_pick, sql);
    sqlite3_str_appendall(sql, ",");
  }
  sqlite3_str_appendf(sql, "%s%s", source->filter.access == TSQL_SEARCHED_AND_SORTED ? "+" : "",
                      source->order);
}

/* Selects the picked columns, or pushes them to the aggregate. */
static void append_select(const tsql_source *source, const char *function, int lead,
                          const int64_t *after_rowid, sqlite3_str *sql) {
  sqlite3_str_appendf(sql, function ? "SELECT %s(" : "SELECT ", function);
  append_picked_columns(source, lead, sql);
  sqlite3_str_appendall(sql, function ? ")" : "");
  append_rows_wanted(source, after_rowid, sql);
}

static void append_position_names(int count, sqlite3_str *sql) {
  for (int column = 0; column < count; column++)
    sqlite3_str_appendf(sql, column ? ",c%d" : "(c%d", column);
  sqlite3_str_appendall(sql, ")");
}

/* The LIMIT keeps the push from moving ahead of the ORDER BY. */
static void append_ordered_push(const tsql_source *source, tsql_rows_form form,
                                const int64_t *after_rowid, sqlite3_str *sql) {
  sqlite3_str_appendall(sql, "WITH \"tensor source\"");
  append_position_names(source->width, sql);
  sqlite3_str_appendall(sql, " AS (");
  append_select(source, NULL, leading_pick(source, form), after_rowid, sql);
  append_order_by(source, sql);
  sqlite3_str_appendall(sql, " LIMIT -1) SELECT ");
  sqlite3_str_appendall(sql, form == TSQL_ROWS_PUSHED
                                 ? "tensor_internal_rows"
                                 : "1 FROM \"tensor source\" WHERE tensor_internal_row");
  append_position_names(source->width, sql);
  sqlite3_str_appendall(sql, form == TSQL_ROWS_PUSHED ? " FROM \"tensor source\"" : "");
}

static void append_lazy_push(const tsql_source *source, const int64_t *after_rowid,
                             sqlite3_str *sql) {
  sqlite3_str_appendall(sql, "SELECT 1");
  append_rows_wanted(source, after_rowid, sql);
  sqlite3_str_appendf(sql, " %s tensor_internal_row(",
                      after_rowid || source->filter.condition ? "AND" : "WHERE");
  append_picked_columns(source, furthest_picked(source), sql);
  sqlite3_str_appendall(sql, ")");
}

static tk_status word_picked(tk_context *cx, const tsql_source *source, tsql_rows_form form,
                             const int64_t *after_rowid, char **text) {
  sqlite3_str *sql = sqlite3_str_new(NULL);
  if (!source->table) { /* A query's own names for its columns need not be distinct. */
    sqlite3_str_appendall(sql, "WITH \"tensor source\"");
    append_position_names(source->column_count, sql);
    sqlite3_str_appendf(sql, " AS (%s) ", source->query);
  }
  if (form == TSQL_ROWS_STEPPED) {
    append_select(source, NULL, 0, after_rowid, sql);
    if (needs_order_by(source))
      append_order_by(source, sql);
  } else if (needs_order_by(source)) {
    append_ordered_push(source, form, after_rowid, sql);
  } else if (form == TSQL_ROWS_PUSHED) {
    append_select(source, "tensor_internal_rows", furthest_picked(source), after_rowid, sql);
  } else {
    append_lazy_push(source, after_rowid, sql);
  }
  return tsql_finish_text(cx, sql, text);
}

tk_status tsql_word_rows(tk_context *cx, const tsql_source *source, char **text) {
  return word_picked(cx, source, TSQL_ROWS_STEPPED, NULL, text);
}

static tk_status prepare_picked(tk_context *cx, const tsql_source *source, tsql_rows_form form,
                                const int64_t *after_rowid, tsql_rows *rows) {
  char *text;
  for (int i = 0, lead = leading_pick(source, form); i < source->width; i++)
    rows->places[(lead + i) % source->width] = i;
  TK_TRY(word_picked(cx, source, form, after_rowid, &text));
  tk_status status = tsql_prepare(cx, &rows->statement, "%s", text);
  sqlite3_free(text);
  TK_TRY(status);
  TK_TRY(tsql_source_bind(cx, source, rows->statement));
  return tsql_filter_bind(cx, source, rows->statement);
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
  assert(source->width > 0 && (!after_rowid || (source->rowid_name && !source->filter.condition)));
  *rows = (tsql_rows){.places = sqlite3_malloc64((size_t)source->width * sizeof *rows->places)};
  if (!rows->places)
    return TK_NO_MEMORY;
  if (form == TSQL_ROWS_STEPPED && !source->table && !source->filter.condition) {
    memcpy(rows->places, source->picked, (size_t)source->width * sizeof *rows->places);
    TK_TRY(tsql_prepare(cx, &rows->statement, "%s", sqlite3_sql(source->columns)));
    return tsql_source_bind(cx, source, rows->statement);
  }
  if (form == TSQL_ROWS_STEPPED)
    return prepare_picked(cx, source, form, after_rowid, rows);
  bool is_table = source->table && !source->is_view;
  if (source->scans_backward || (source->filter.condition && !source->is_ordinary) ||
      (form == TSQL_ROWS_PUSHED_LAZILY && !is_table))
    return TK_OK;
  tk_status status = prepare_picked(cx, source, form, after_rowid, rows);
  /* The host may refuse a push: for its number of arguments, or through an authorizer. */
  if (status == TK_HOST && !rows->statement && tsql_error_code(cx, status) != SQLITE_INTERRUPT)
    return TK_OK;
  TK_TRY(status);
  return is_table ? TK_OK : refuse_subquery(cx, rows);
}

void tsql_rows_close(tsql_rows *rows) {
  sqlite3_finalize(rows->statement);
  sqlite3_free(rows->places);
  *rows = (tsql_rows){0};
}

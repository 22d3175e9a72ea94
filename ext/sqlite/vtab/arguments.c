/* Tells whether a pass over a called table has the arguments of the pass before it.
 *
 * A join gives them again for each outer row, and comparing a large fit each time would be
 * quadratic. So a large argument is compared only if it could have changed. */
#include "cursor.h"

enum { LARGE_ARGUMENT = 2048 };

static tk_status count_two_rows(tk_context *cx, const char *schema, const unsigned char *name,
                                int *count) {
  char *sql =
      sqlite3_mprintf("SELECT count(*) FROM (SELECT 1 FROM \"%w\".\"%w\" LIMIT 2)", schema, name);
  tk_status status = sql ? tsql_query_integer(cx, sql, count) : TK_NO_MEMORY;
  sqlite3_free(sql);
  return status;
}

static tk_status check_lone_row(tk_context *cx, tsql_btree tree, tsql_argument_table *table) {
  sqlite3_stmt *names;
  int count = 0;
  table->is_checked = true;
  TK_TRY(tsql_note_transaction(cx, tree.database, &table->transaction));
  if (!tsql_transaction_is_unchanged(cx, &table->transaction))
    return TK_OK;
  const char *schema = table->transaction.schema;
  TK_TRY(tsql_prepare(cx, &names, "SELECT tbl_name FROM \"%w\".sqlite_master WHERE rootpage = %d",
                      schema, tree.root_page));
  int code = sqlite3_step(names);
  tk_status status = tsql_check(cx, code);
  if (code == SQLITE_ROW && sqlite3_column_type(names, 0) == SQLITE_TEXT) {
    const unsigned char *name = sqlite3_column_text(names, 0);
    status = name ? count_two_rows(cx, schema, name, &count) : TK_NO_MEMORY;
  }
  sqlite3_finalize(names);
  table->has_one_row = count == 1;
  return status;
}

static tk_status check_large_argument(tsql_position *position, tsql_plan *plan, int given,
                                      tk_value value, tk_value held, bool *is_held) {
  tk_context *cx = &position->cache->context;
  tsql_argument_table *table = &position->argument_tables[given];
  TK_TRY(tsql_plan_inspect(cx, plan));
  *is_held = (plan->is_found && !(plan->varying_arguments >> given & 1)) ||
             (table->has_one_row && tsql_transaction_is_unchanged(cx, &table->transaction)) ||
             tsql_is_same_value(value, held);
  if (!*is_held || table->is_checked || !plan->argument_btrees[given].root_page)
    return TK_OK;
  return tsql_unless_refused(cx, check_lone_row(cx, plan->argument_btrees[given], table));
}

tk_status tsql_position_has_arguments(tsql_position *position, tsql_plan *plan,
                                      const tk_value *arguments, bool *has_them) {
  *has_them = position->cache != NULL;
  if (position->last_plan != plan)
    tsql_forget_argument_tables(position);
  for (int option = 0, given = 0; *has_them && option < position->cache->table->kind->arguments;
       option++) {
    tk_value value = arguments[option], held = position->cache->arguments[option].value;
    if (position->last_plan == plan && value.type >= TK_STRING && value.type == held.type &&
        value.text.size >= LARGE_ARGUMENT && value.text.size == held.text.size)
      TK_TRY(check_large_argument(position, plan, given, value, held, has_them));
    else
      *has_them = tsql_is_same_value(value, held);
    given += (int)(plan->arguments >> option & 1);
  }
  return TK_OK;
}

void tsql_forget_argument_tables(tsql_position *position) {
  for (int given = 0; given < TSQL_MOST_ARGUMENTS; given++) {
    sqlite3_free(position->argument_tables[given].transaction.schema);
    position->argument_tables[given] = (tsql_argument_table){0};
  }
}

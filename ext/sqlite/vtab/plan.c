/* Plans a query over a table.
 *
 * A lookup or a filter may give more rows than match, so SQLite checks every term again. No order
 * is promised: text is in the order of its UTF-8, which is not that of a UTF-16 database. */
#include "plan.h"

/* Any plan may read the whole source once. One with terms must look cheaper than a scan, but two
 * must not: for an OR, SQLite would open a cursor, and so read the source, for each side and row.
 */
enum { SCAN_COST = 1000, SCAN_ROWS = 1000, FILTER_COST = 900, LOOKUP_COST = 700, LOOKUP_ROWS = 25 };
/* Newer hosts also prefer such an OR if it has fewer rows. They then check a called form's
 * arguments again with =, which is false for a NULL. */
enum { CALLED_LOOKUP_ROWS = 600 };
#define COST_WITHOUT_SOURCE 1e30
/* SQLite tells an IN from = only among this many constraints. */
enum { CONSTRAINTS_WITH_KNOWN_IN = 32 };

const tsql_column *tsql_term_column(const tsql_table *table, int column) {
  static const tsql_column rowid = {
      .name = "rowid", .origin = TSQL_FROM_ROW, .index = -1, .affinity = TSQL_AFFINITY_INTEGER};
  return column < 0 ? &rowid : &table->columns[column];
}

const char *tsql_term_operator(const tsql_term *term) {
  switch (term->op) {
  case SQLITE_INDEX_CONSTRAINT_EQ:
    return term->is_list ? "IN" : "=";
  case SQLITE_INDEX_CONSTRAINT_IS:
  case SQLITE_INDEX_CONSTRAINT_ISNULL:
    return "IS";
  case SQLITE_INDEX_CONSTRAINT_LT:
    return "<";
  case SQLITE_INDEX_CONSTRAINT_LE:
    return "<=";
  case SQLITE_INDEX_CONSTRAINT_GT:
    return ">";
  case SQLITE_INDEX_CONSTRAINT_GE:
    return ">=";
  default:
    return NULL;
  }
}

static int plan_argument(const tsql_table *table, sqlite3_index_info *info, int option,
                         tsql_plan *plan) {
  int code = SQLITE_OK;
  for (int i = 0; i < info->nConstraint; i++) {
    const tsql_column *column = tsql_term_column(table, info->aConstraint[i].iColumn);
    if (info->aConstraint[i].op != SQLITE_INDEX_CONSTRAINT_EQ ||
        column->origin != TSQL_FROM_OPTION || column->index != option)
      continue;
    if (info->aConstraint[i].usable) {
      info->aConstraintUsage[i].argvIndex = ++plan->argument_count;
      info->aConstraintUsage[i].omit = 1;
      plan->arguments |= 1U << option;
      return SQLITE_OK;
    }
    code = SQLITE_CONSTRAINT; /* A join would run without this argument, and give no rows. */
  }
  return code;
}

/* Before 3.38 an IN looks like =, and SQLite does not properly check the rows that we give for it.
 * So those hosts get no lookups, and no filter by =. */
static bool describe_operand(sqlite3_index_info *info, int constraint, tsql_term *term) {
#if SQLITE_VERSION_NUMBER >= 3038000
  sqlite3_value *literal;
  if (sqlite3_libversion_number() >= 3038000 && constraint < CONSTRAINTS_WITH_KNOWN_IN) {
    term->is_list = sqlite3_vtab_in(info, constraint, -1);
    term->is_literal = sqlite3_vtab_rhs_value(info, constraint, &literal) == SQLITE_OK;
    return true;
  }
#endif
  (void)info, (void)constraint, (void)term;
  return false;
}

static void take_list_at_once(sqlite3_index_info *info, int constraint) {
#if SQLITE_VERSION_NUMBER >= 3038000
  sqlite3_vtab_in(info, constraint, 1);
#endif
  (void)info, (void)constraint;
}

/* SQLite makes a range of a pattern's prefix, and that leaves out the BLOBs that match. */
static bool has_pattern(const sqlite3_index_info *info, int column) {
  for (int i = 0; i < info->nConstraint; i++)
    if (info->aConstraint[i].iColumn == column &&
        (info->aConstraint[i].op == SQLITE_INDEX_CONSTRAINT_LIKE ||
         info->aConstraint[i].op == SQLITE_INDEX_CONSTRAINT_GLOB))
      return true;
  return false;
}

/* A called table's arguments, and with them the columns that can filter, are not yet known. */
static bool column_may_filter(const tsql_table *table, int column) {
  if (column < 0)
    return table->kind->order_need == TSQL_ORDER_OF_RESULTS;
  return table->called
             ? table->kind->filtered_pick && table->columns[column].origin == TSQL_FROM_ROW
             : table->columns[column].may_filter;
}

static tsql_term describe_term(const tsql_table *table, sqlite3_index_info *info, int constraint) {
  tsql_term term = {.column = info->aConstraint[constraint].iColumn,
                    .op = info->aConstraint[constraint].op};
  if (!info->aConstraint[constraint].usable || !tsql_term_operator(&term))
    return term;
  tsql_origin origin = tsql_term_column(table, term.column)->origin;
  const char *collation = sqlite3_vtab_collation(info, constraint);
  bool knows_operand = describe_operand(info, constraint, &term);
  if (strlen(collation) >= sizeof term.collation ||
      (!knows_operand && term.op == SQLITE_INDEX_CONSTRAINT_EQ))
    return term;
  memcpy(term.collation, collation, strlen(collation) + 1);
  term.is_literal |= term.op == SQLITE_INDEX_CONSTRAINT_ISNULL;
  term.may_filter = column_may_filter(table, term.column) &&
                    (tsql_is_equality(&term) || !has_pattern(info, term.column));
  /* A literal or a list is cheapest to check in one scan. */
  term.is_key =
      knows_operand && tsql_is_equality(&term) && !term.is_list && !term.is_literal &&
      (origin == TSQL_FROM_ROW || origin == TSQL_COMPUTED) &&
      (sqlite3_stricmp(collation, "BINARY") == 0 || sqlite3_stricmp(collation, "NOCASE") == 0);
  return term;
}

/* Takes the keys, or else the terms that can only filter. Gives how many it took. */
static int plan_terms(const tsql_table *table, sqlite3_index_info *info, bool keys,
                      tsql_plan *plan) {
  int before = plan->term_count;
  for (int i = 0; i < info->nConstraint && plan->term_count < TSQL_MOST_TERMS; i++) {
    tsql_term term = describe_term(table, info, i);
    if (term.is_key != keys || !(term.is_key || term.may_filter))
      continue;
    if (term.is_list)
      take_list_at_once(info, i);
    plan->may_filter |= term.may_filter;
    plan->terms[plan->term_count++] = term;
    info->aConstraintUsage[i].argvIndex = plan->argument_count + plan->term_count;
  }
  return plan->term_count - before;
}

static void word_plan(const tsql_table *table, tsql_plan *plan) {
  size_t size = 0;
  for (const tsql_term *term = plan->terms; term < plan->terms + plan->term_count; term++) {
    sqlite3_snprintf((int)(sizeof plan->text - size), plan->text + size, "%d%s%.6s ", term->column,
                     tsql_term_operator(term), term->collation);
    size += strlen(plan->text + size);
  }
  sqlite3_snprintf((int)(sizeof plan->text - size), plan->text + size, "%s/%u", table->name,
                   plan->arguments);
}

int tsql_best_index(sqlite3_vtab *vtab, sqlite3_index_info *info) {
  tsql_table *table = (tsql_table *)vtab;
  for (int i = 0; i < info->nConstraint; i++) {
    if (info->aConstraint[i].op == SQLITE_INDEX_CONSTRAINT_EQ &&
        tsql_term_column(table, info->aConstraint[i].iColumn)->origin == TSQL_SURPLUS) {
      tk_context cx;
      return tsql_table_error(
          table, &cx, TK_FAIL(&cx, "too many arguments: it takes %d", table->kind->arguments));
    }
  }
  tsql_plan plan = {0};
  for (int option = 0; table->called && option < table->kind->arguments; option++) {
    int code = plan_argument(table, info, option, &plan);
    if (code != SQLITE_OK)
      return code;
  }
  int keys = plan_terms(table, info, true, &plan);
  int filters = plan_terms(table, info, false, &plan);
  word_plan(table, &plan);
  info->idxStr = sqlite3_malloc(sizeof plan);
  if (!info->idxStr)
    return SQLITE_NOMEM;
  memcpy(info->idxStr, &plan, sizeof plan);
  info->needToFreeIdxStr = 1;
  info->estimatedCost = keys ? LOOKUP_COST - 10 * keys : filters ? FILTER_COST : SCAN_COST;
  info->estimatedRows =
      keys ? (table->called ? CALLED_LOOKUP_ROWS : LOOKUP_ROWS) - 2 * keys : SCAN_ROWS;
  /* It is not yet an error, since SQLite also asks about each side of an OR without arguments. */
  if (table->called && !(plan.arguments & 1U << TSQL_SOURCE_OPTION))
    info->estimatedCost = COST_WITHOUT_SOURCE;
  return SQLITE_OK;
}

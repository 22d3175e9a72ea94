/* Plans a query over a table. In idxNum, bit i says that option i is an argument. In idxStr, each
 * key is its column, '=' or '~' for IS, and 'b' for BINARY or 'n' for NOCASE.
 *
 * A lookup may give more rows than match, so SQLite rechecks every key. No order is promised: text
 * is in the order of its UTF-8, which is not that of a UTF-16 database. */
#include <stdlib.h>

#include "cursor.h"

/* Any plan reads the whole source once. A lookup must look cheaper than a scan, but two must not:
 * for an OR, SQLite would open a cursor, and so read the source, for each side and each row. */
enum { SCAN_COST = 1000, SCAN_ROWS = 1000, LOOKUP_COST = 700, LOOKUP_ROWS = 25 };
/* Newer hosts also prefer such an OR if it has fewer rows. They then check a called form's
 * arguments again with =, which is false for a NULL. */
enum { CALLED_LOOKUP_ROWS = 600 };
#define COST_WITHOUT_SOURCE 1e30

static const tsql_column *constrained_column(const tsql_table *table,
                                             const sqlite3_index_info *info, int constraint) {
  static const tsql_column rowid = {.origin = TSQL_FROM_ROW};
  int column = info->aConstraint[constraint].iColumn;
  return column < 0 ? &rowid : &table->columns[column];
}

static int plan_argument(const tsql_table *table, sqlite3_index_info *info, int option, int *argc) {
  int code = SQLITE_OK;
  for (int i = 0; i < info->nConstraint; i++) {
    const tsql_column *column = constrained_column(table, info, i);
    if (info->aConstraint[i].op != SQLITE_INDEX_CONSTRAINT_EQ ||
        column->origin != TSQL_FROM_OPTION || column->index != option)
      continue;
    if (info->aConstraint[i].usable) {
      info->aConstraintUsage[i].argvIndex = ++*argc;
      info->aConstraintUsage[i].omit = 1;
      info->idxNum |= 1 << option;
      return SQLITE_OK;
    }
    code = SQLITE_CONSTRAINT; /* or a join would run without this argument, and give no rows */
  }
  return code;
}

/* A literal or an IN list is cheapest to check in one scan. Before 3.38 an IN looks like a join,
 * and SQLite does not properly check the rows that a lookup gives for it. So those hosts get none.
 */
static bool must_be_scanned(sqlite3_index_info *info, int constraint) {
#if SQLITE_VERSION_NUMBER >= 3038000
  sqlite3_value *literal;
  if (sqlite3_libversion_number() >= 3038000)
    return sqlite3_vtab_in(info, constraint, -1) ||
           sqlite3_vtab_rhs_value(info, constraint, &literal) == SQLITE_OK;
#endif
  (void)info;
  (void)constraint;
  return true;
}

static bool has_collation(sqlite3_index_info *info, int constraint, const char *name) {
  return sqlite3_stricmp(sqlite3_vtab_collation(info, constraint), name) == 0;
}

static bool is_lookup_key(const tsql_table *table, sqlite3_index_info *info, int constraint) {
  int op = info->aConstraint[constraint].op;
  tsql_origin origin = constrained_column(table, info, constraint)->origin;
  return info->aConstraint[constraint].usable &&
         (op == SQLITE_INDEX_CONSTRAINT_EQ || op == SQLITE_INDEX_CONSTRAINT_IS) &&
         (origin == TSQL_FROM_ROW || origin == TSQL_COMPUTED) &&
         (has_collation(info, constraint, "BINARY") || has_collation(info, constraint, "NOCASE")) &&
         !must_be_scanned(info, constraint);
}

static int plan_keys(const tsql_table *table, sqlite3_index_info *info, int argc) {
  int key_count = 0;
  for (int i = 0; i < info->nConstraint && key_count < TSQL_LOOKUP_KEYS; i++) {
    if (!is_lookup_key(table, info, i))
      continue;
    info->idxStr =
        sqlite3_mprintf("%z%d%c%c", info->idxStr, info->aConstraint[i].iColumn,
                        info->aConstraint[i].op == SQLITE_INDEX_CONSTRAINT_IS ? '~' : '=',
                        has_collation(info, i, "NOCASE") ? 'n' : 'b');
    if (!info->idxStr)
      return SQLITE_NOMEM;
    info->needToFreeIdxStr = 1;
    info->aConstraintUsage[i].argvIndex = argc + ++key_count;
  }
  info->estimatedCost = key_count ? LOOKUP_COST - 10 * key_count : SCAN_COST;
  info->estimatedRows =
      key_count ? (table->called ? CALLED_LOOKUP_ROWS : LOOKUP_ROWS) - 2 * key_count : SCAN_ROWS;
  return SQLITE_OK;
}

int tsql_best_index(sqlite3_vtab *vtab, sqlite3_index_info *info) {
  tsql_table *table = (tsql_table *)vtab;
  int argc = 0;
  for (int i = 0; i < info->nConstraint; i++) {
    if (constrained_column(table, info, i)->origin == TSQL_SURPLUS &&
        info->aConstraint[i].op == SQLITE_INDEX_CONSTRAINT_EQ) {
      tk_context cx;
      return tsql_table_error(
          table, &cx, TK_FAIL(&cx, "too many arguments: it takes %d", table->kind->arguments));
    }
  }
  for (int option = 0; table->called && option < table->kind->arguments; option++) {
    int code = plan_argument(table, info, option, &argc);
    if (code != SQLITE_OK)
      return code;
  }
  int code = plan_keys(table, info, argc);
  /* Not yet an error: SQLite also asks about each side of an OR without the arguments. */
  if (table->called && !(info->idxNum & 1 << TSQL_SOURCE_OPTION))
    info->estimatedCost = COST_WITHOUT_SOURCE;
  return code;
}

void tsql_read_plan(int number, const char *keys, tsql_plan *plan) {
  *plan = (tsql_plan){.arguments = (unsigned)number};
  for (char *end; keys && *keys; keys = end + 2) {
    int column = (int)strtol(keys, &end, 10);
    plan->keys[plan->key_count++] = (tsql_key){column, end[0] == '~', end[1] == 'n'};
  }
}

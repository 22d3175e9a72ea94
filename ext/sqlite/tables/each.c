/* tensor_each(x): a table-valued function with one row for each stored element, row-major. */
#include <string.h>

#include "each.h"

#define EACH_NAME "tensor_each"

/* SQLite binds arguments to the hidden columns in order, so arg_surplus catches one too many before
 * it can become a condition on i0. */
static const char each_schema[] =
    "CREATE TABLE x(coords, value, arg_x HIDDEN, arg_surplus HIDDEN,"
    " i0 INTEGER HIDDEN, i1 INTEGER HIDDEN, i2 INTEGER HIDDEN, i3 INTEGER HIDDEN,"
    " i4 INTEGER HIDDEN, i5 INTEGER HIDDEN, i6 INTEGER HIDDEN, i7 INTEGER HIDDEN,"
    " coord_labels HIDDEN)";

enum {
  EACH_COORDS,
  EACH_VALUE,
  EACH_ARGUMENT,
  EACH_SURPLUS,
  EACH_I0,
  EACH_LABELS = EACH_I0 + TK_MAX_RANK
};

typedef struct {
  sqlite3_vtab base;
  tsql_connection *connection;
} each_table;

typedef struct {
  sqlite3_vtab_cursor base;
  tk_context context;
  tsql_kept_value argument; /* SQLite's own copy lasts only for xFilter. */
  tk_input input;
  size_t position, count;
} each_cursor;

static int each_fail(sqlite3_vtab *table, int code, const char *message) {
  if (code == SQLITE_NOMEM)
    return code;
  sqlite3_free(table->zErrMsg);
  table->zErrMsg = sqlite3_mprintf(EACH_NAME ": %s", message);
  return table->zErrMsg ? code : SQLITE_NOMEM;
}

static int each_connect(sqlite3 *db, void *connection, int argc, const char *const *argv,
                        sqlite3_vtab **vtab, char **error) {
  (void)argc, (void)argv, (void)error;
  int code = sqlite3_declare_vtab(db, each_schema);
  if (code != SQLITE_OK)
    return code;
  /* It reads nothing but its argument, so an untrusted schema may use it. */
  sqlite3_vtab_config(db, SQLITE_VTAB_INNOCUOUS);
  each_table *table = sqlite3_malloc(sizeof *table);
  if (!table)
    return SQLITE_NOMEM;
  *table = (each_table){.connection = connection};
  *vtab = &table->base;
  return SQLITE_OK;
}

static int each_disconnect(sqlite3_vtab *table) {
  sqlite3_free(table);
  return SQLITE_OK;
}

static int each_best_index(sqlite3_vtab *table, sqlite3_index_info *info) {
  int argument = -1;
  bool unusable = false;
  for (int i = 0; i < info->nConstraint; i++) {
    const struct sqlite3_index_constraint *constraint = &info->aConstraint[i];
    if (constraint->op != SQLITE_INDEX_CONSTRAINT_EQ)
      continue;
    if (constraint->iColumn == EACH_SURPLUS)
      return each_fail(table, SQLITE_ERROR, "too many arguments");
    if (constraint->iColumn == EACH_ARGUMENT && constraint->usable)
      argument = i;
    else if (constraint->iColumn == EACH_ARGUMENT)
      unusable = true;
  }
  /* SQLite also asks about the branches of an OR without the argument, so its absence is an error
   * only in a plan that is run. */
  if (argument < 0)
    return unusable ? SQLITE_CONSTRAINT : SQLITE_OK;
  info->aConstraintUsage[argument].argvIndex = 1;
  info->aConstraintUsage[argument].omit = 1;
  info->estimatedCost = 100;
  info->estimatedRows = 100;
  return SQLITE_OK;
}

static int each_open(sqlite3_vtab *table, sqlite3_vtab_cursor **base) {
  each_cursor *cursor = sqlite3_malloc(sizeof *cursor);
  if (!cursor)
    return SQLITE_NOMEM;
  memset(cursor, 0, sizeof *cursor);
  tsql_context_init(&cursor->context, ((each_table *)table)->connection);
  *base = &cursor->base;
  return SQLITE_OK;
}

static int each_close(sqlite3_vtab_cursor *base) {
  each_cursor *cursor = (each_cursor *)base;
  tk_input_free(&cursor->context, &cursor->input);
  tsql_kept_value_free(&cursor->argument);
  sqlite3_free(cursor);
  return SQLITE_OK;
}

static tk_status each_start(each_cursor *cursor, int argc, sqlite3_value **argv) {
  tk_context *cx = &cursor->context;
  tk_value argument;
  cursor->position = cursor->count = 0;
  if (argc == 0)
    return TK_FAIL(cx, "expected a tensor as the argument");
  TK_TRY(tsql_read_value(argv[0], &argument));
  TK_TRY(tsql_keep_value(&cursor->argument, argument));
  TK_TRY(tk_input_read(cx, cursor->argument.value, &cursor->input));
  if (!cursor->input.missing)
    cursor->count = cursor->input.tensor.count;
  return TK_OK;
}

static int each_filter(sqlite3_vtab_cursor *base, int plan, const char *plan_text, int argc,
                       sqlite3_value **argv) {
  (void)plan, (void)plan_text;
  each_cursor *cursor = (each_cursor *)base;
  const tk_context *cx = &cursor->context;
  tk_status status = each_start(cursor, argc, argv);
  return status == TK_OK ? SQLITE_OK
                         : each_fail(base->pVtab, tsql_error_code(cx, status), cx->message);
}

static int each_next(sqlite3_vtab_cursor *base) {
  ((each_cursor *)base)->position++;
  return SQLITE_OK;
}

static int each_eof(sqlite3_vtab_cursor *base) {
  const each_cursor *cursor = (each_cursor *)base;
  return cursor->position >= cursor->count;
}

static void each_result_coordinates(each_cursor *cursor, sqlite3_context *sql, bool labeled) {
  tk_context *cx = &cursor->context;
  const tk_tensor *x = &cursor->input.tensor;
  int64_t coordinates[TK_MAX_RANK];
  tk_value items[TK_MAX_RANK];
  tk_tensor_coordinates(x, cursor->position, coordinates);
  for (int axis = 0; axis < x->rank; axis++)
    items[axis] =
        labeled ? tk_tensor_label(x, axis, coordinates[axis]) : tk_integer(coordinates[axis]);
  tk_buffer json = {0};
  tk_status status = tk_json_append_values(cx, &json, items, (size_t)x->rank);
  if (status == TK_OK)
    tsql_result_buffer(sql, TSQL_JSON, &json);
  else
    tsql_result_error(sql, EACH_NAME, cx, status);
  tk_buffer_free(cx, &json);
}

static int each_column(sqlite3_vtab_cursor *base, sqlite3_context *sql, int column) {
  each_cursor *cursor = (each_cursor *)base;
  const tk_tensor *x = &cursor->input.tensor;
  if (column == EACH_VALUE) {
    tk_value element = tk_tensor_element(x, cursor->position);
    tsql_result_value(sql, &element);
  } else if (column == EACH_COORDS || column == EACH_LABELS) {
    each_result_coordinates(cursor, sql, column == EACH_LABELS);
  } else if (column == EACH_ARGUMENT) {
    tsql_result_value(sql, &cursor->argument.value);
  } else if (column >= EACH_I0 && column < EACH_I0 + x->rank) {
    int64_t coordinates[TK_MAX_RANK];
    tk_tensor_coordinates(x, cursor->position, coordinates);
    sqlite3_result_int64(sql, coordinates[column - EACH_I0]);
  }
  return SQLITE_OK;
}

static int each_rowid(sqlite3_vtab_cursor *base, sqlite3_int64 *rowid) {
  *rowid = (sqlite3_int64)((each_cursor *)base)->position + 1;
  return SQLITE_OK;
}

/* Without xCreate it can only be called. */
static const sqlite3_module each_module = {
    .xConnect = each_connect,
    .xBestIndex = each_best_index,
    .xDisconnect = each_disconnect,
    .xOpen = each_open,
    .xClose = each_close,
    .xFilter = each_filter,
    .xNext = each_next,
    .xEof = each_eof,
    .xColumn = each_column,
    .xRowid = each_rowid,
};

int tsql_register_each(tsql_connection *connection) {
  connection->holders++; /* SQLite releases it, after a failure too. */
  return sqlite3_create_module_v2(connection->db, EACH_NAME, &each_module, connection,
                                  tsql_connection_release);
}

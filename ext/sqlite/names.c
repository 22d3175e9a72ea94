/* The list of tables and the list of function groups. X(tvocab) stands for the tsql_table_kind
 * tsql_tvocab, and X(sparse) for the array tsql_sparse_functions, which ends with a row of zeros.
 */
#include "names.h"

#include "../kernel/base/basics.h"
#include "functions/elementwise.h"
#include "tables/each.h"
#include "vtab/table.h"

/* clang-format off */
#define CORE_TABLES(X) \
  X(tbatch) \
  X(tdedup) \
  X(tnearest) \
  X(tneighbors) \
  X(treduce) \
  X(tvocab)

#define CORE_FUNCTIONS(X) \
  X(analyzer) \
  X(arrange) \
  X(exchange) \
  X(quantile) \
  X(query) \
  X(reduction) \
  X(setting) \
  X(similarity) \
  X(sketch) \
  X(sparse) \
  X(stack) \
  X(text) \
  X(uniques) \
  X(values) \
  X(written)

#ifdef TK_NO_LEARNING
#define LEARNING_TABLES(X)
#define LEARNING_FUNCTIONS(X)
#else
#define LEARNING_TABLES(X) \
  X(tapply) \
  X(tdrift) \
  X(tevaluate) \
  X(tfit) \
  X(timportance) \
  X(tpredict) \
  X(tprofile) \
  X(ttrain)

#define LEARNING_FUNCTIONS(X) \
  X(fit) \
  X(model) \
  X(training)
#endif
/* clang-format on */

#define TABLES(X) CORE_TABLES(X) LEARNING_TABLES(X)
#define FUNCTION_GROUPS(X) CORE_FUNCTIONS(X) LEARNING_FUNCTIONS(X)

#define DECLARE_TABLE(name) extern const tsql_table_kind tsql_##name;
#define DECLARE_GROUP(name) extern const tsql_function tsql_##name##_functions[];
TABLES(DECLARE_TABLE)
FUNCTION_GROUPS(DECLARE_GROUP)

#define TABLE_ROW(name) &tsql_##name,
#define GROUP_ROW(name) tsql_##name##_functions,
static const tsql_table_kind *const table_kinds[] = {TABLES(TABLE_ROW)};
static const tsql_function *const function_groups[] = {FUNCTION_GROUPS(GROUP_ROW)};

static bool is_our_table(const char *module) {
  for (size_t i = 0; i < TK_COUNT_OF(table_kinds); i++)
    if (sqlite3_stricmp(table_kinds[i]->name, module) == 0)
      return true;
  return false;
}

int tsql_register_names(tsql_connection *connection) {
  connection->is_our_table = is_our_table;
  int code = tsql_register_reading(connection);
  for (size_t i = 0; i < TK_COUNT_OF(function_groups); i++)
    for (const tsql_function *row = function_groups[i]; code == SQLITE_OK && row->name; row++)
      code = tsql_register(connection, row);
  for (size_t i = 0; code == SQLITE_OK && i < TK_COUNT_OF(table_kinds); i++)
    code = tsql_register_table(connection, table_kinds[i]);
  if (code == SQLITE_OK)
    code = tsql_register_elementwise(connection);
  return code == SQLITE_OK ? tsql_register_each(connection) : code;
}

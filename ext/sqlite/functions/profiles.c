/* The SQL names for looking at data. */
#include "../tables/profiling.h"

int tsql_register_profiles(tsql_connection *connection) {
  int code = tsql_register_table(connection, &tsql_tprofile);
  return code == SQLITE_OK ? tsql_register_table(connection, &tsql_tdrift) : code;
}

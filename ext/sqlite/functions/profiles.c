/* The SQL names of profiles. */
#include "../extension.h"

int tsql_register_profiles(tsql_connection *connection) {
  (void)connection;
  return SQLITE_OK;
}

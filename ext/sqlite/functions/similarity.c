/* The SQL names of similarity. */
#include "../extension.h"

int tsql_register_similarity(tsql_connection *connection) {
  (void)connection;
  return SQLITE_OK;
}

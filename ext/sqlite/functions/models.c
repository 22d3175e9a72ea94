/* The SQL names of models. */
#include "../extension.h"

int tsql_register_models(tsql_connection *connection) {
  (void)connection;
  return SQLITE_OK;
}

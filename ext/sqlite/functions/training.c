/* The SQL names of training. */
#include "../extension.h"

int tsql_register_training(tsql_connection *connection) {
  (void)connection;
  return SQLITE_OK;
}

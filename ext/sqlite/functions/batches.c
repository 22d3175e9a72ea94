#include "../extension.h"

int tsql_register_batches(tsql_connection *connection) {
  return tsql_register_all(connection, NULL, 0);
}

#include "../extension.h"

int tsql_register_sparse(tsql_connection *connection) {
  return tsql_register_all(connection, NULL, 0);
}

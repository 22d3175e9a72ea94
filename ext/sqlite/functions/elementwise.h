/* tensor_add and its kin take their names from the kernel's list of operations. */
#ifndef TSQL_ELEMENTWISE_H
#define TSQL_ELEMENTWISE_H

#include "../host/host.h"

/* Returns a SQLite code. */
int tsql_register_elementwise(tsql_connection *connection);

#endif

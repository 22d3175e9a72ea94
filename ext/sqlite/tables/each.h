/* tensor_each reads a value and no source, so it is a module of its own. */
#ifndef TSQL_EACH_H
#define TSQL_EACH_H

#include "../host/host.h"

/* Returns a SQLite code. */
int tsql_register_each(tsql_connection *connection);

#endif

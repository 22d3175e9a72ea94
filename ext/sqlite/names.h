/* Every name that the extension gives to SQL. */
#ifndef TSQL_NAMES_H
#define TSQL_NAMES_H

#include "host/host.h"

/* Returns a SQLite code. */
int tsql_register_names(tsql_connection *connection);

#endif

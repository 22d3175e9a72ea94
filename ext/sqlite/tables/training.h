/* The table that trains a model. */
#ifndef TSQL_TRAINING_H
#define TSQL_TRAINING_H

#include "table.h"

extern const tsql_table_kind tsql_ttrain;

#endif

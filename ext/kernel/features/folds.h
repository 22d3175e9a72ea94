/* Deals rows to folds, for the kind target and for cross-validation. */
#ifndef TK_FOLDS_H
#define TK_FOLDS_H

#include "../base/basics.h"

/* The fold of a row, where both count from 0. Each run of `folds` rows gives one to each fold.
 * Stored fits depend on this order, which docs/fit-format.md describes. */
int64_t tk_fold_of_row(int64_t row, int64_t folds);

#endif

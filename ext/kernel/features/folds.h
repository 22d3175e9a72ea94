/* Deals rows to folds, for the kind target and for cross-validation. */
#ifndef TK_FOLDS_H
#define TK_FOLDS_H

#include "encoder.h"

/* The fold of a row, where both count from 0. Each run of `folds` rows gives one to each fold.
 * Stored fits depend on this order, which docs/fit-format.md describes. */
int64_t tk_fold_of_row(int64_t row, int64_t folds);

/* A fold goes by a row's place, so any other rows than the fitted ones, or those in another order,
 * would see their own labels. A column that uses folds therefore ends its parameters with a digest,
 * which is the sum of this over its rows. The hash of a missing category is 0. */
uint64_t tk_digest_of_row(int64_t row, uint64_t category_hash, const tk_value *label);

/* Tells whether rows are the fitted ones. Start it as {0}. */
typedef struct tk_fitted_rows {
  int64_t count;
  uint64_t digest;
} tk_fitted_rows;

/* Adds a row that has a label. It fails if the fit had fewer. */
tk_status tk_fitted_rows_add(tk_context *cx, tk_fitted_rows *rows, tk_encoder *encoder,
                             const tk_value *inputs, const tk_value *label);
/* Fails unless those were all of the fitted rows, in their order. */
tk_status tk_fitted_rows_check(tk_context *cx, const tk_fitted_rows *rows,
                               const tk_encoder *encoder);

#endif

/* Each run starts at a fold of its own. If all started at the first, rows that repeat with the same
 * period, as weekdays do, would always share a fold. */
#include "folds.h"

#include "../keys/hash.h"

int64_t tk_fold_of_row(int64_t row, int64_t folds) {
  assert(row >= 0 && folds > 0);
  uint64_t run = (uint64_t)(row / folds);
  int64_t first = (int64_t)(XXH3_64bits(&run, sizeof run) % (uint64_t)folds);
  return (first + row % folds) % folds;
}

/* Says which rows train a fold's model, and which judge it.
 *
 * Rows are dealt to the folds, unless they have a group or a time. Groups are put in the order of
 * their hashes, times in their own, and either order is cut into blocks of about as many rows. A
 * fold is judged by its block of groups, and trained by the others. Times have one more block than
 * there are folds, so that each fold has earlier rows to train it. */
#ifndef TK_TRAINING_HOLDOUT_H
#define TK_TRAINING_HOLDOUT_H

#include "../keys/tally.h"
#include "examples.h"

typedef enum { TK_BY_GROUP, TK_BY_TIME, TK_HOLDOUT_KEYS } tk_holdout_key;

/* Counts the rows that have each key. Start it as {0}. */
typedef struct tk_key_counts {
  tk_tally tally;
  int64_t rows;
} tk_key_counts;

tk_status tk_key_counts_add(tk_context *cx, tk_key_counts *counts, int64_t key);

/* Start it as {0}. */
typedef struct tk_holdout {
  int64_t folds;
  /* Each has the least key of every block, or is empty. Few distinct keys make fewer blocks. */
  tk_array starts[TK_HOLDOUT_KEYS];
} tk_holdout;

/* `counts` has one for each kind of key, which is empty if the rows have no such key. */
tk_status tk_holdout_cut(tk_context *cx, tk_holdout *holdout, int64_t folds, tk_key_counts *counts);
void tk_holdout_free(tk_context *cx, tk_holdout *holdout);

static inline int64_t tk_holdout_blocks(const tk_holdout *holdout, tk_holdout_key key) {
  return (int64_t)(holdout->starts[key].size / sizeof(int64_t));
}

typedef enum { TK_TRAINS, TK_JUDGES, TK_SITS_OUT } tk_holdout_role;

/* `row` is the row's place in the deal, and `keys` has its group and its time. */
tk_holdout_role tk_role_in_fold(const tk_holdout *holdout, int64_t row, const int64_t *keys,
                                int64_t fold);

/* Cuts a holdout for a learner's trials. With times there is only one, which the latest fifth of
 * the rows judge. A key that all the rows share is dropped, since it could hold out none. */
tk_status tk_holdout_cut_trials(tk_context *cx, tk_holdout *holdout, tk_key_counts *counts);
tk_roles tk_roles_in_trials(const tk_holdout *holdout, int64_t row, const int64_t *keys);

#endif

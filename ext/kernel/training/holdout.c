/* See holdout.h. With both a group and a time, a row must pass both tests to have a role. */
#include "holdout.h"

#include "../base/total.h"
#include "../features/folds.h"

tk_status tk_key_counts_add(tk_context *cx, tk_key_counts *counts, int64_t key) {
  static const tk_tally_kind kind = {sizeof(int64_t), tk_merge_counts, .sharers = 8};
  tk_value value = tk_integer(key);
  counts->rows++;
  TK_TRY(tk_key_add_value(cx, &counts->tally.batch, &value, true));
  return tk_tally_add(cx, &counts->tally, &kind, &(int64_t){1});
}

typedef struct block_cutter {
  int64_t blocks, keys, rows; /* These count what is still to come. */
  int64_t block_rows;         /* The last block has this many so far. */
  tk_array *starts;
} block_cutter;

static tk_status count_distinct_key(tk_context *cx, void *user, tk_text key, const void *count) {
  (void)cx, (void)key, (void)count;
  ((block_cutter *)user)->keys++;
  return TK_OK;
}

/* A key starts a block if most of its rows would be past the last block's fair share. */
static tk_status cut_before_key(tk_context *cx, void *user, tk_text key, const void *payload) {
  block_cutter *cutter = user;
  int64_t count = *(const tk_i64 *)payload;
  int64_t share = (cutter->rows + cutter->block_rows) / (cutter->blocks + 1);
  if (cutter->blocks > 0 && (cutter->block_rows == 0 || cutter->keys <= cutter->blocks ||
                             cutter->block_rows + count / 2 >= share)) {
    int64_t start = tk_key_take_value(&key, true, NULL).integer;
    TK_TRY(tk_array_grow(cx, cutter->starts, cutter->starts->size + sizeof start));
    TK_TRY(tk_array_append(cx, cutter->starts, &start, sizeof start));
    cutter->blocks--;
    cutter->block_rows = 0;
  }
  cutter->block_rows += count;
  cutter->rows -= count;
  cutter->keys--;
  return TK_OK;
}

tk_status tk_holdout_cut(tk_context *cx, tk_holdout *holdout, int64_t folds,
                         tk_key_counts *counts) {
  holdout->folds = folds;
  for (int key = 0; key < TK_HOLDOUT_KEYS; key++) {
    block_cutter cutter = {.blocks = folds + (key == TK_BY_TIME),
                           .rows = counts[key].rows,
                           .starts = &holdout->starts[key]};
    if (cutter.rows == 0)
      continue;
    TK_TRY(tk_tally_each(cx, &counts[key].tally, false, count_distinct_key, &cutter));
    TK_TRY(tk_tally_each(cx, &counts[key].tally, true, cut_before_key, &cutter));
  }
  return TK_OK;
}

void tk_holdout_free(tk_context *cx, tk_holdout *holdout) {
  for (int key = 0; key < TK_HOLDOUT_KEYS; key++)
    tk_array_free(cx, &holdout->starts[key]);
}

static int64_t block_of_key(const tk_holdout *holdout, tk_holdout_key key, const int64_t *keys) {
  const int64_t *starts = holdout->starts[key].data;
  int64_t block = 0;
  for (int64_t span = tk_holdout_blocks(holdout, key); span > 1; span -= span / 2)
    block += starts[block + span / 2] <= keys[key] ? span / 2 : 0;
  return block;
}

static tk_holdout_role role_by_keys(const tk_holdout *holdout, const int64_t *keys,
                                    int64_t judging_group, int64_t judging_time) {
  tk_holdout_role by_group =
      block_of_key(holdout, TK_BY_GROUP, keys) == judging_group ? TK_JUDGES : TK_TRAINS;
  if (!tk_holdout_blocks(holdout, TK_BY_TIME))
    return by_group;
  int64_t time = block_of_key(holdout, TK_BY_TIME, keys);
  tk_holdout_role by_time = time < judging_time    ? TK_TRAINS
                            : time == judging_time ? TK_JUDGES
                                                   : TK_SITS_OUT;
  return by_time == by_group || !tk_holdout_blocks(holdout, TK_BY_GROUP) ? by_time : TK_SITS_OUT;
}

static bool holdout_has_keys(const tk_holdout *holdout) {
  return tk_holdout_blocks(holdout, TK_BY_GROUP) || tk_holdout_blocks(holdout, TK_BY_TIME);
}

tk_holdout_role tk_role_in_fold(const tk_holdout *holdout, int64_t row, const int64_t *keys,
                                int64_t fold) {
  if (holdout_has_keys(holdout))
    return role_by_keys(holdout, keys, fold, fold + 1);
  return tk_fold_of_row(row, holdout->folds) == fold ? TK_JUDGES : TK_TRAINS;
}

tk_status tk_holdout_cut_trials(tk_context *cx, tk_holdout *holdout, tk_key_counts *counts) {
  TK_TRY(tk_holdout_cut(cx, holdout, TK_TRIALS - (counts[TK_BY_TIME].rows > 0), counts));
  for (int key = 0; key < TK_HOLDOUT_KEYS; key++)
    if (tk_holdout_blocks(holdout, (tk_holdout_key)key) == 1)
      tk_array_free(cx, &holdout->starts[key]);
  return TK_OK;
}

tk_roles tk_roles_in_trials(const tk_holdout *holdout, int64_t row, const int64_t *keys) {
  int64_t times = tk_holdout_blocks(holdout, TK_BY_TIME);
  if (times) {
    tk_holdout_role role = role_by_keys(holdout, keys, 0, times - 1);
    return (tk_roles){role == TK_TRAINS, role == TK_JUDGES};
  }
  unsigned judges = 1U << (holdout_has_keys(holdout) ? block_of_key(holdout, TK_BY_GROUP, keys)
                                                     : tk_fold_of_row(row, TK_TRIALS));
  return (tk_roles){(uint8_t)(judges ^ ((1U << TK_TRIALS) - 1)), (uint8_t)judges};
}

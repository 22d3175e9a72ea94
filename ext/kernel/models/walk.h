/* One row's way through a stored tree. `single` is tk_model_is_single, as a constant. */
#ifndef TK_MODEL_WALK_H
#define TK_MODEL_WALK_H

#include "batch.h"

TK_INLINE double tk_split_threshold(const tk_stored_split *split, bool single) {
  return tk_stored_number(split + 1, 0, single);
}

TK_INLINE bool tk_passes_threshold(double value, double threshold, bool single) {
  return single ? value >= threshold : value > threshold;
}

TK_INLINE bool tk_counts_as_missing(double value, uint32_t flags) {
  return isnan(value) || ((flags & TK_SPLIT_ZERO_IS_MISSING) && fabs(value) <= TK_NEARLY_ZERO);
}

/* Both libraries cut a value to a whole code, but only LightGBM takes -0.5 for 0. */
TK_INLINE bool tk_split_lists(const tk_model *model, const tk_stored_split *split, double value,
                              bool single) {
  const tk_u32 *sets = (const tk_u32 *)model->sections[TK_SECTION_SETS].bytes;
  size_t size = tk_section_count(model, TK_SECTION_SETS, sizeof(uint32_t));
  size_t at = *(const tk_u32 *)(split + 1);
  if (!((single ? value >= 0 : value > -1) && value < INT32_MAX) || at >= size || sets[at] == 0 ||
      sets[at] >= size - at)
    return false;
  uint32_t code = (uint32_t)(int32_t)value;
  for (size_t span = sets[at++]; span > 1; span -= span / 2)
    at += sets[at + span / 2] <= code ? span / 2 : 0;
  return sets[at] == code;
}

TK_INLINE bool tk_goes_right(const tk_model *model, const tk_stored_split *split, double value,
                             bool single) {
  uint32_t flags = split->left_and_flags;
  bool missing_right = !(flags & TK_SPLIT_MISSING_LEFT);
  if (__builtin_expect(flags & (TK_SPLIT_CATEGORIES | TK_SPLIT_ZERO_IS_MISSING), 0)) {
    if (tk_counts_as_missing(value, flags))
      return missing_right;
    if (flags & TK_SPLIT_CATEGORIES)
      return !tk_split_lists(model, split, value, single);
  }
  /* No branch, since which way a row goes cannot be predicted. */
  return (int)tk_passes_threshold(value, tk_split_threshold(split, single), single) |
         ((value != value) & missing_right);
}

/* A subtree: where its splits start, how many it has, and its first leaf within the tree. */
typedef struct tk_subtree {
  uint32_t first_split, splits, first_leaf;
} tk_subtree;

TK_INLINE tk_subtree tk_subtree_child(tk_subtree parent, const tk_stored_split *split, bool right) {
  uint32_t left = tk_split_left_count(split, parent.splits);
  uint32_t mask = right ? UINT32_MAX : 0;
  return (tk_subtree){parent.first_split + 1 + (left & mask),
                      left + ((parent.splits - 1 - 2 * left) & mask),
                      parent.first_leaf + ((left + 1) & mask)};
}

/* The subtree has a split. */
TK_INLINE tk_subtree tk_subtree_step(const tk_model *model, tk_subtree at, const tk_features *row,
                                     bool single) {
  const tk_stored_split *split = tk_model_split(model, at.first_split, single);
  double value = tk_feature_value(row, split->feature, single);
  return tk_subtree_child(at, split, tk_goes_right(model, split, value, single));
}

#endif

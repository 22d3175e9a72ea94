/* Finds a leaf's best split in its histogram.
 *
 * A side with gradient g and curvature h lowers the loss by g² / (h + l2). Let a and b be the two
 * sides' shares of their summed h + l2. That sum is the same for every split of the leaf, so the
 * best split has the greatest score (g_left · b − g_right · a)² / (a · b). Unlike the gain, the
 * score is no small difference of large terms, and float32 is precise enough for it. */
#include "../../base/vector.h"
#include "histogram.h"

enum { SCORE_LANES = 8, MOST_CANDIDATES_OF_FEATURE = 2 * (TK_MOST_DENSE_BINS + 1) };

/* What a search needs for every candidate, where the compiler can keep it in registers. */
typedef struct split_judge {
  unsigned curvature_shift, gradient_shift;
  int32_t count_mask, curvature_mask, min_rows;
  int32_t count, curvature, gradient; /* These are the leaf's own. */
  float per_curvature, l2_share;
  double gain_per_score, cost; /* A split costs, since l2 then applies twice. */
} split_judge;

TK_INLINE int32_t count_of_sums(const split_judge *judge, tk_sums sums) {
  return (int32_t)(uint32_t)sums & judge->count_mask;
}

TK_INLINE int32_t curvature_of_sums(const split_judge *judge, tk_sums sums) {
  return (int32_t)(uint32_t)(sums >> judge->curvature_shift) & judge->curvature_mask;
}

TK_INLINE int32_t gradient_of_sums(const split_judge *judge, tk_sums sums) {
  return (int32_t)(uint32_t)(sums >> 32) >> (judge->gradient_shift - 32);
}

TK_INLINE split_judge judge_of_search(const tk_split_search *search) {
  tk_sums_layout layout = search->layout;
  split_judge judge = {.curvature_shift = layout.curvature_shift,
                       .gradient_shift = layout.gradient_shift,
                       .count_mask = (int32_t)((1U << layout.curvature_shift) - 1),
                       .curvature_mask =
                           (int32_t)((1U << (layout.gradient_shift - layout.curvature_shift)) - 1),
                       .min_rows = (int32_t)search->min_rows};
  judge.count = count_of_sums(&judge, search->total);
  judge.curvature = curvature_of_sums(&judge, search->total);
  judge.gradient = gradient_of_sums(&judge, search->total);
  judge.gain_per_score = 1 / (judge.curvature + 2 * search->l2);
  judge.per_curvature = (float)judge.gain_per_score;
  judge.l2_share = (float)(search->l2 * judge.gain_per_score);
  judge.cost = (double)judge.gradient * judge.gradient * judge.gain_per_score * search->l2 /
               (judge.curvature + search->l2);
  return judge;
}

/* Gives the bits of the score, which order as it does, or 0 if a side has too few rows. */
TK_INLINE int32_t score_of_split(const split_judge *judge, tk_sums right) {
  int32_t count = count_of_sums(judge, right), curvature = curvature_of_sums(judge, right);
  int32_t gradient = gradient_of_sums(judge, right), bits;
  float a = (float)(judge->curvature - curvature) * judge->per_curvature + judge->l2_share;
  float b = (float)curvature * judge->per_curvature + judge->l2_share;
  float apart = (float)(judge->gradient - gradient) * b - (float)gradient * a;
  float score = apart * apart / (a * b);
  memcpy(&bits, &score, sizeof bits);
  int32_t left_count = (judge->count - count) & judge->count_mask;
  return bits & ~(((count - judge->min_rows) | (left_count - judge->min_rows)) >> 31);
}

/* The sums that some splits would send right. They are those of `slots` slots, `step` apart, and
 * then perhaps the same with the missing rows. */
typedef struct split_candidates {
  uint32_t first_slot, step, slots, count;
  tk_sums sums[MOST_CANDIDATES_OF_FEATURE + SCORE_LANES];
} split_candidates;

/* Gives the first slot from `start` to `end` whose sums equal `sums`, or else differ from them, as
 * `equal` says. The slots after it do too. */
TK_INLINE uint32_t first_slot_where(const tk_sums *histogram, uint32_t start, uint32_t end,
                                    tk_sums sums, bool equal) {
  for (uint32_t span = end - start + 1; span > 1; span -= span / 2)
    start += span / 2 & -(uint32_t)((histogram[start + span / 2 - 1] == sums) != equal);
  return start;
}

/* A feature with more bins than it may try is tried at even steps over those that have rows. */
TK_INLINE void list_candidates(const tk_split_search *search, uint32_t first, uint32_t end,
                               bool thins, tk_sums missing, uint64_t random,
                               split_candidates *restrict list) {
  const tk_sums *histogram = search->histogram;
  uint32_t step = 1, count = 0;
  if (thins && end - first > search->thresholds) {
    uint32_t lowest = first_slot_where(histogram, first, end, histogram[first], false);
    end = first_slot_where(histogram, first, end, 0, true);
    first = lowest < end ? lowest : end;
    step = (end - first + search->thresholds - 1) / search->thresholds;
    for (uint32_t slot = first += (uint32_t)((random >> 32) * step >> 32); slot < end; slot += step)
      list->sums[count++] = histogram[slot];
  } else {
    count = end - first;
    memcpy(list->sums, histogram + first, count * sizeof *histogram);
  }
  list->first_slot = first;
  list->step = step;
  list->slots = list->count = count;
  for (uint32_t i = 0; missing && i < count; i++)
    list->sums[list->count++] = list->sums[i] + missing;
  memset(list->sums + list->count, 0, SCORE_LANES * sizeof *list->sums);
}

/* Says whether one of the candidates has replaced *best. */
TK_INLINE bool judge_candidates(const split_judge *judge, const split_candidates *list,
                                double factor, tk_leaf_split *best) {
  size_t padded = (list->count + SCORE_LANES - 1) / SCORE_LANES * (size_t)SCORE_LANES;
  int32_t scores[TK_COUNT_OF(list->sums)], greatest = 0;
  float score;
  for (size_t i = 0; i < padded; i++) {
    scores[i] = score_of_split(judge, list->sums[i]);
    greatest = scores[i] > greatest ? scores[i] : greatest;
  }
  memcpy(&score, &greatest, sizeof score);
  double gain = factor * (score * judge->gain_per_score - judge->cost);
  if (gain <= best->gain)
    return false;
  assert(padded > 0 && list->slots > 0);
  uint32_t at = 0;
  while (at + 1 < padded && scores[at] != greatest)
    at++;
  *best = (tk_leaf_split){.gain = gain,
                          .slot = list->first_slot + at % list->slots * list->step,
                          .missing_right = at >= list->slots,
                          .right = list->sums[at]};
  return true;
}

/* The categories of a column are judged together, since each has one candidate. The first slot of
 * any other feature parts the rows that have a value from those that have none. */
TK_INLINE void search_column_loop(const tk_split_search *search, size_t number,
                                  tk_leaf_split *best) {
  const tk_binned_column *column = tk_binned_column_at(search->binned, number);
  const split_judge judge = judge_of_search(search);
  bool together = column->form == TK_CATEGORY_COLUMN;
  tk_sums missing = column->form == TK_DENSE_COLUMN ? search->histogram[column->first_slot] : 0;
  split_candidates list;
  for (uint32_t i = 0; i < (together ? 1 : column->features); i++) {
    const tk_binned_feature *feature =
        tk_binned_feature_at(search->binned, column->first_feature + i);
    uint32_t first = feature->first_slot, slots = together ? column->features : feature->bins;
    if (column->form == TK_SPARSE_COLUMN &&
        count_of_sums(&judge, search->histogram[first]) < judge.min_rows)
      continue;
    uint64_t random = tk_random_bits(&(uint64_t){search->random + first});
    if (column->form == TK_SPARSE_COLUMN &&
        (double)(random & 0xffff) >= search->sparse_share * 0x10000)
      continue;
    double factor = 1 + search->noise * (double)(random >> 16 & 0xffff) / 0x10000;
    bool thins = column->form == TK_DENSE_COLUMN && !missing;
    list_candidates(search, first, first + slots, thins, missing, random, &list);
    if (judge_candidates(&judge, &list, factor, best))
      best->feature = column->first_feature + (together ? best->slot - first : i);
  }
}
TK_VECTORIZE(search_column, (const tk_split_search *search, size_t number, tk_leaf_split *best),
             (search, number, best))

void tk_search_column(const tk_split_search *search, size_t column, tk_leaf_split *best) {
  search_column(search->cx, search, column, best);
}

void tk_center_split(const tk_binned *binned, const tk_sums *histogram, tk_leaf_split *split) {
  const tk_binned_feature *feature = tk_binned_feature_at(binned, split->feature);
  tk_sums above = histogram[split->slot];
  uint32_t first = first_slot_where(histogram, feature->first_slot, split->slot, above, true);
  uint32_t end =
      first_slot_where(histogram, split->slot, feature->first_slot + feature->bins, above, false);
  /* A split of the missing values from the others takes no notice of their size. */
  split->slot = first == feature->first_slot ? first : first + (end - first - 1) / 2;
}

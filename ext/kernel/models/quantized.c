/* Quantizes the splits of a model, and finds leaves by them. */
#include "quantized.h"

#include "../base/vector.h"
#include "walk.h"

enum { QUANTIZED_MOST_SPLITS = 255, LANE_THRESHOLDS = 254, QUANTIZED_RULES = 4 };

/* A row is at a split if the leaf that it has so far is the split's first. If its byte in the lane
 * is then above the bound, it moves on by the leaves on the left. */
typedef struct quantized_test {
  uint32_t lane;
  int8_t bound;
  uint8_t first_leaf, left_leaves;
} quantized_test;

/* One feature's thresholds, and their lanes for each rule (a split's flags) that is used. A set of
 * categories is a group of its own, with one lane. */
typedef struct quantized_group {
  uint32_t feature;
  uint32_t first_threshold, threshold_count;
  uint32_t first_lanes[QUANTIZED_RULES]; /* UINT32_MAX for an unused rule */
  const tk_stored_split *categories;
} quantized_group;

typedef struct quantized_builder {
  const tk_model *model;
  tk_quantized_trees *quantized;
  bool single;
  tk_array splits; /* a pointer for each test */
  tk_array order;
} quantized_builder;

static const tk_stored_split *builder_split(const quantized_builder *builder, size_t test) {
  return ((const tk_stored_split *const *)builder->splits.data)[test];
}

static tk_status add_quantized_tests(tk_context *cx, quantized_builder *builder, tk_tree tree) {
  tk_subtree stack[QUANTIZED_MOST_SPLITS + 1] = {{tree.first_split, tree.split_count, 0}};
  for (size_t pending = 1; pending > 0;) {
    tk_subtree at = stack[--pending];
    if (at.splits == 0)
      continue;
    const tk_stored_split *split = tk_model_split(builder->model, at.first_split, builder->single);
    stack[pending++] = tk_subtree_child(at, split, true);
    stack[pending++] = tk_subtree_child(at, split, false);
    quantized_test test = {.first_leaf = (uint8_t)at.first_leaf,
                           .left_leaves = (uint8_t)(stack[pending - 1].splits + 1)};
    TK_TRY(tk_array_append(cx, &builder->quantized->tests, &test, sizeof test));
    TK_TRY(tk_array_append(cx, &builder->splits, (const void *)&split,
                           sizeof(const tk_stored_split *)));
  }
  return tk_tick(cx, 32 * (size_t)tree.split_count);
}

/* A lane of categories costs a search for each row, so a tree with many is quicker to walk. */
static bool can_quantize(const quantized_builder *builder, tk_tree tree) {
  enum { MOST_SETS = 6 };
  size_t sets = 0;
  if (tree.split_count > QUANTIZED_MOST_SPLITS)
    return false;
  for (size_t i = 0; i < tree.split_count; i++) {
    const tk_stored_split *split =
        tk_model_split(builder->model, tree.first_split + i, builder->single);
    sets += (split->left_and_flags & TK_SPLIT_CATEGORIES) != 0;
  }
  return sets <= MOST_SETS;
}

/* By feature, with its sets last, and then by threshold. */
static bool load_quantized_keys(const void *keys, tk_sort_item *items, size_t count, size_t depth) {
  const quantized_builder *builder = keys;
  for (size_t i = 0; i < count && depth < 2; i++) {
    const tk_stored_split *split = builder_split(builder, items[i].position);
    double threshold = tk_split_threshold(split, builder->single);
    uint64_t bits = *(const tk_u64 *)&threshold;
    if (depth == 0)
      items[i].word =
          (uint64_t)split->feature << 32 | (split->left_and_flags & TK_SPLIT_CATEGORIES);
    else
      items[i].word = bits >> 63 ? ~bits : bits | UINT64_C(1) << 63;
  }
  return depth < 2;
}

static size_t group_lane_count(const quantized_group *group) {
  return (group->threshold_count + LANE_THRESHOLDS - 1) / LANE_THRESHOLDS;
}

/* The tests are those of one feature's thresholds in order, or the one of a set. */
static tk_status add_quantized_group(tk_context *cx, quantized_builder *builder,
                                     const tk_sort_item *order, size_t count) {
  tk_quantized_trees *quantized = builder->quantized;
  quantized_test *tests = quantized->tests.data;
  const tk_stored_split *first = builder_split(builder, order[0].position);
  quantized_group group = {first->feature,
                           (uint32_t)(quantized->thresholds.size / sizeof(double)),
                           0,
                           {UINT32_MAX, UINT32_MAX, UINT32_MAX, UINT32_MAX},
                           first->left_and_flags & TK_SPLIT_CATEGORIES ? first : NULL};
  double last = NAN;
  for (size_t i = 0; i < count; i++) {
    double threshold =
        tk_split_threshold(builder_split(builder, order[i].position), builder->single);
    if (threshold != last) {
      TK_TRY(tk_array_append(cx, &quantized->thresholds, &threshold, sizeof threshold));
      group.threshold_count++;
    }
    last = threshold;
    quantized_test *test = &tests[order[i].position];
    test->lane = (group.threshold_count - 1) / LANE_THRESHOLDS;
    test->bound = (int8_t)((int)((group.threshold_count - 1) % LANE_THRESHOLDS) + INT8_MIN);
  }
  for (size_t i = 0; i < count; i++) {
    uint32_t rule = builder_split(builder, order[i].position)->left_and_flags % QUANTIZED_RULES;
    if (group.first_lanes[rule] == UINT32_MAX) {
      group.first_lanes[rule] = (uint32_t)quantized->lane_count;
      quantized->lane_count += group_lane_count(&group);
    }
    tests[order[i].position].lane += group.first_lanes[rule];
  }
  return tk_array_append(cx, &quantized->groups, &group, sizeof group);
}

static bool share_quantized_group(const tk_stored_split *a, const tk_stored_split *b) {
  return a->feature == b->feature &&
         !((a->left_and_flags | b->left_and_flags) & TK_SPLIT_CATEGORIES);
}

static tk_status fill_quantized(tk_context *cx, quantized_builder *builder) {
  tk_quantized_trees *quantized = builder->quantized;
  for (size_t i = 0; i < tk_model_tree_count(builder->model); i++) {
    tk_tree tree = tk_model_tree(builder->model, i);
    bool suits = can_quantize(builder, tree);
    uint32_t first =
        suits ? (uint32_t)(quantized->tests.size / sizeof(quantized_test)) : UINT32_MAX;
    TK_TRY(tk_array_append(cx, &quantized->first_tests, &first, sizeof first));
    if (suits)
      TK_TRY(add_quantized_tests(cx, builder, tree));
  }
  size_t count = quantized->tests.size / sizeof(quantized_test);
  TK_TRY(tk_array_resize(cx, &builder->order, count + 1, 2 * sizeof(tk_sort_item)));
  const tk_sort_item *order = builder->order.data;
  TK_TRY(tk_sort(cx, builder->order.data, count, load_quantized_keys, builder));
  for (size_t start = 0, end; start < count; start = end) {
    const tk_stored_split *first = builder_split(builder, order[start].position);
    for (end = start + 1; end < count; end++)
      if (!share_quantized_group(first, builder_split(builder, order[end].position)))
        break;
    TK_TRY(add_quantized_group(cx, builder, order + start, end - start));
  }
  return TK_OK;
}

tk_status tk_quantized_build(tk_context *cx, const tk_model *model, tk_quantized_trees *quantized) {
  quantized_builder builder = {
      .model = model, .quantized = quantized, .single = tk_model_is_single(model)};
  tk_status status = fill_quantized(cx, &builder);
  tk_array_free(cx, &builder.splits);
  tk_array_free(cx, &builder.order);
  return status;
}

void tk_quantized_free(tk_context *cx, tk_quantized_trees *quantized) {
  tk_array_free(cx, &quantized->first_tests);
  tk_array_free(cx, &quantized->tests);
  tk_array_free(cx, &quantized->groups);
  tk_array_free(cx, &quantized->thresholds);
  quantized->lane_count = 0;
}

/* Groups come in order of feature, so each sparse row is read once, from its cursor on. */
TK_INLINE double next_feature_value(const tk_features *row, uint32_t *cursor, uint32_t feature,
                                    bool single) {
  if (!row->positions)
    return tk_feature_value(row, feature, single);
  while (*cursor < row->count && row->positions[*cursor] < feature)
    ++*cursor;
  bool stored = *cursor < row->count && row->positions[*cursor] == feature;
  return stored ? row->values[*cursor] : tk_absent_feature(single);
}

/* A rank is the number of thresholds that a value passes. The rows' searches advance together, so
 * that none waits for its own last step. */
TK_INLINE void rank_values(const double *thresholds, uint32_t threshold_count, const double *values,
                           size_t count, uint32_t *ranks, bool single) {
  memset(ranks, 0, count * sizeof *ranks);
  for (uint32_t span = threshold_count + 1; span > 1; span -= span / 2) {
    const double *middle = thresholds + span / 2 - 1;
    for (size_t i = 0; i < count; i++)
      ranks[i] += span / 2 & -(uint32_t)tk_passes_threshold(values[i], middle[ranks[i]], single);
  }
}

TK_INLINE void fill_group_lanes(const quantized_group *group, const double *values,
                                const uint32_t *ranks, size_t count, int8_t *lanes) {
  for (uint32_t rule = 0; rule < QUANTIZED_RULES; rule++) {
    if (group->first_lanes[rule] == UINT32_MAX)
      continue;
    int32_t missing = rule & TK_SPLIT_MISSING_LEFT ? 0 : LANE_THRESHOLDS;
    for (size_t k = 0; k < group_lane_count(group); k++) {
      int8_t *lane = lanes + (group->first_lanes[rule] + k) * TK_BLOCK_ROWS;
      for (size_t i = 0; i < count; i++) {
        int32_t rank = (int32_t)ranks[i] - (int32_t)k * LANE_THRESHOLDS;
        rank = rank < 0 ? 0 : rank;
        rank = rank > LANE_THRESHOLDS ? LANE_THRESHOLDS : rank;
        lane[i] = (int8_t)((tk_counts_as_missing(values[i], rule) ? missing : rank) + INT8_MIN);
      }
    }
  }
}

TK_INLINE void rank_block(const tk_quantized_trees *quantized, const tk_model *model,
                          const tk_features *rows, size_t count, int8_t *lanes, bool single) {
  uint32_t cursors[TK_BLOCK_ROWS] = {0};
  uint32_t ranks[TK_BLOCK_ROWS];
  double values[TK_BLOCK_ROWS];
  const quantized_group *group = quantized->groups.data;
  for (size_t left = quantized->groups.size / sizeof *group; left > 0; left--, group++) {
    for (size_t i = 0; i < count; i++)
      values[i] = next_feature_value(&rows[i], &cursors[i], group->feature, single);
    if (group->categories)
      for (size_t i = 0; i < count; i++)
        ranks[i] = !tk_split_lists(model, group->categories, values[i], single);
    else
      rank_values((const double *)quantized->thresholds.data + group->first_threshold,
                  group->threshold_count, values, count, ranks, single);
    fill_group_lanes(group, values, ranks, count, lanes);
  }
}

void tk_quantized_rank(const tk_quantized_trees *quantized, const tk_model *model,
                       const tk_features *rows, size_t count, int8_t *lanes) {
  assert(count <= TK_BLOCK_ROWS);
  if (tk_model_is_single(model))
    rank_block(quantized, model, rows, count, lanes, true);
  else
    rank_block(quantized, model, rows, count, lanes, false);
}

TK_INLINE void run_quantized_tests_loop(const quantized_test *tests, size_t count,
                                        const int8_t *restrict lanes, uint8_t *restrict leaves) {
  memset(leaves, 0, TK_BLOCK_ROWS);
  for (size_t t = 0; t < count; t++) {
    quantized_test test = tests[t];
    const int8_t *lane = lanes + (size_t)test.lane * TK_BLOCK_ROWS;
#pragma GCC unroll 8
    for (size_t i = 0; i < TK_BLOCK_ROWS; i++) {
      uint8_t here = leaves[i] == test.first_leaf ? test.left_leaves : 0;
      uint8_t right = lane[i] > test.bound ? UINT8_MAX : 0;
      leaves[i] = (uint8_t)(leaves[i] + (here & right));
    }
  }
}
TK_VECTORIZE(run_quantized_tests,
             (const quantized_test *tests, size_t count, const int8_t *restrict lanes,
              uint8_t *restrict leaves),
             (tests, count, lanes, leaves))

void tk_quantized_leaves(const tk_context *cx, const tk_quantized_trees *quantized,
                         const tk_model *model, size_t tree, const int8_t *lanes, uint8_t *leaves) {
  size_t count = tk_model_tree(model, tree).split_count;
  uint32_t first = ((const uint32_t *)quantized->first_tests.data)[tree];
  run_quantized_tests(cx, count ? (const quantized_test *)quantized->tests.data + first : NULL,
                      count, lanes, leaves);
}

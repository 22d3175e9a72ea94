/* Reads XGBoost's trees. Each is an object of arrays, most with an item for each node. */
#include "xgboost.h"

typedef enum xgboost_array {
  XGBOOST_LEFT,
  XGBOOST_RIGHT,
  XGBOOST_FEATURES,
  XGBOOST_CONDITIONS, /* a split's threshold, or a leaf's one value */
  XGBOOST_DEFAULT_LEFT,
  XGBOOST_SPLIT_TYPES, /* a tree may lack this one and those after it */
  XGBOOST_COVERS,
  XGBOOST_BASE_WEIGHTS, /* these have other lengths */
  XGBOOST_LEAF_WEIGHTS,
  XGBOOST_CODES,
  XGBOOST_SET_NODES,
  XGBOOST_SET_STARTS,
  XGBOOST_SET_SIZES,
  XGBOOST_TREE_OUTPUTS, /* and these belong to the whole booster */
  XGBOOST_TREE_WEIGHTS,
  XGBOOST_ITERATION_ENDS,
  XGBOOST_ARRAY_COUNT
} xgboost_array;

static const char *const xgboost_tree_keys[] = {
    "left_children",    "right_children",   "split_indices",
    "split_conditions", "default_left",     "split_type",
    "sum_hessian",      "base_weights",     "leaf_weights",
    "categories",       "categories_nodes", "categories_segments",
    "categories_sizes", "tree_param",       NULL};

enum { XGBOOST_TREE_PARAMETERS = XGBOOST_SET_SIZES + 1 };

typedef struct xgboost_reader {
  tk_draft *draft;
  tk_array arrays[XGBOOST_ARRAY_COUNT];
  tk_array nodes;
} xgboost_reader;

static size_t xgboost_length(const xgboost_reader *reader, xgboost_array array) {
  return reader->arrays[array].size / sizeof(double);
}

static const double *xgboost_numbers(const xgboost_reader *reader, xgboost_array array) {
  return reader->arrays[array].data;
}

static tk_status read_xgboost_arrays(tk_context *cx, xgboost_reader *reader, const tk_item *members,
                                     bool vectors) {
  for (xgboost_array i = 0; i <= XGBOOST_SET_SIZES; i++) {
    bool weights = i == XGBOOST_BASE_WEIGHTS || i == XGBOOST_LEAF_WEIGHTS;
    bool single = weights || i == XGBOOST_CONDITIONS || i == XGBOOST_COVERS;
    reader->arrays[i].size = 0;
    if ((i >= XGBOOST_SPLIT_TYPES && !tk_item_exists(members[i])) || (weights && !vectors))
      continue;
    TK_TRY(tk_item_append_numbers(cx, members[i], single, &reader->arrays[i]));
    if (i <= XGBOOST_COVERS && xgboost_length(reader, i) != xgboost_length(reader, XGBOOST_LEFT))
      return TK_FAIL(cx, "%s and left_children differ in length", members[i].name);
  }
  return TK_OK;
}

/* From version 3.2 a leaf's right child is its row of leaf_weights. */
static tk_status find_xgboost_vector(tk_context *cx, const xgboost_reader *reader, size_t position,
                                     tk_node *leaf) {
  size_t outputs = reader->draft->header.outputs;
  bool apart = xgboost_length(reader, XGBOOST_LEAF_WEIGHTS) > 0;
  xgboost_array weights = apart ? XGBOOST_LEAF_WEIGHTS : XGBOOST_BASE_WEIGHTS;
  double row = apart ? leaf->right : (double)position;
  if (!tk_is_position(row, xgboost_length(reader, weights) / outputs))
    return TK_FAIL(cx, "a leaf's weights are out of range");
  leaf->values = xgboost_numbers(reader, weights) + (size_t)row * outputs;
  return TK_OK;
}

static tk_status make_xgboost_nodes(tk_context *cx, xgboost_reader *reader, bool vectors) {
  size_t count = xgboost_length(reader, XGBOOST_LEFT);
  bool has_covers = xgboost_length(reader, XGBOOST_COVERS) > 0;
  bool has_types = xgboost_length(reader, XGBOOST_SPLIT_TYPES) > 0;
  size_t leaves = 0;
  TK_TRY(tk_array_resize(cx, &reader->nodes, count, sizeof(tk_node)));
  for (size_t i = 0; i < count; i++) {
    tk_node *node = (tk_node *)reader->nodes.data + i;
    *node = (tk_node){
        .left = xgboost_numbers(reader, XGBOOST_LEFT)[i],
        .right = xgboost_numbers(reader, XGBOOST_RIGHT)[i],
        .feature = xgboost_numbers(reader, XGBOOST_FEATURES)[i],
        .threshold = xgboost_numbers(reader, XGBOOST_CONDITIONS)[i],
        .flags = xgboost_numbers(reader, XGBOOST_DEFAULT_LEFT)[i] != 0 ? TK_SPLIT_MISSING_LEFT : 0,
        .cover = has_covers ? xgboost_numbers(reader, XGBOOST_COVERS)[i] : (double)NAN,
        .values = xgboost_numbers(reader, XGBOOST_CONDITIONS) + i};
    node->is_leaf = node->left == -1;
    leaves += node->is_leaf;
    if (node->is_leaf && vectors)
      TK_TRY(find_xgboost_vector(cx, reader, i, node));
    /* Until it has its set, it is refused as a split without a threshold. */
    if (has_types && xgboost_numbers(reader, XGBOOST_SPLIT_TYPES)[i] != 0)
      node->threshold = NAN;
  }
  size_t rows = xgboost_length(reader, XGBOOST_LEAF_WEIGHTS) / reader->draft->header.outputs;
  return rows > 0 && leaves > rows ? TK_FAIL(cx, "leaf_weights is too short") : TK_OK;
}

/* XGBoost sends the listed categories right and the stored form left, so the children swap. */
static tk_status add_xgboost_sets(tk_context *cx, xgboost_reader *reader) {
  size_t count = xgboost_length(reader, XGBOOST_SET_NODES);
  size_t codes = xgboost_length(reader, XGBOOST_CODES);
  size_t unused = codes;
  if (xgboost_length(reader, XGBOOST_SET_STARTS) != count ||
      xgboost_length(reader, XGBOOST_SET_SIZES) != count)
    return TK_FAIL(cx, "the arrays of categories differ in length");
  for (size_t i = 0; i < count; i++) {
    double position = xgboost_numbers(reader, XGBOOST_SET_NODES)[i];
    double start = xgboost_numbers(reader, XGBOOST_SET_STARTS)[i];
    double size = xgboost_numbers(reader, XGBOOST_SET_SIZES)[i];
    if (!tk_is_position(position, xgboost_length(reader, XGBOOST_LEFT)) ||
        !tk_is_position(size, unused + 1) || !tk_is_position(start, codes - (size_t)size + 1))
      return TK_FAIL(cx, "a split's categories are out of range");
    unused -= (size_t)size;
    tk_node *node = (tk_node *)reader->nodes.data + (size_t)position;
    if (!isnan(node->threshold))
      continue;
    const double *set = size > 0 ? xgboost_numbers(reader, XGBOOST_CODES) + (size_t)start : NULL;
    TK_TRY(tk_draft_add_set(cx, reader->draft, set, (size_t)size, &node->threshold));
    double left = node->left;
    node->left = node->right;
    node->right = left;
    node->flags ^= TK_SPLIT_MISSING_LEFT | TK_SPLIT_CATEGORIES;
  }
  return TK_OK;
}

static tk_status read_xgboost_tree(tk_context *cx, xgboost_reader *reader, tk_item tree,
                                   size_t position) {
  tk_draft *draft = reader->draft;
  tk_item members[XGBOOST_TREE_PARAMETERS + 1];
  tk_item item;
  int64_t leaf_size = 0;
  TK_TRY(tk_item_members(cx, tree, xgboost_tree_keys, members));
  TK_TRY(tk_item_member(cx, members[XGBOOST_TREE_PARAMETERS], "size_leaf_vector", &item));
  TK_TRY(tk_xgboost_count(cx, draft, item, &leaf_size));
  bool vectors = leaf_size > 1;
  double output = xgboost_numbers(reader, XGBOOST_TREE_OUTPUTS)[position];
  if (vectors ? leaf_size != draft->header.outputs : !tk_is_position(output, draft->header.outputs))
    return TK_FAIL(cx, "its output is out of range: the model has %" PRIu32, draft->header.outputs);
  TK_TRY(read_xgboost_arrays(cx, reader, members, vectors));
  TK_TRY(make_xgboost_nodes(cx, reader, vectors));
  TK_TRY(add_xgboost_sets(cx, reader));
  bool weighted = xgboost_length(reader, XGBOOST_TREE_WEIGHTS) > 0;
  return tk_draft_add_tree(cx, draft, reader->nodes.data, xgboost_length(reader, XGBOOST_LEFT),
                           vectors ? TK_EVERY_OUTPUT : (uint32_t)output,
                           weighted ? xgboost_numbers(reader, XGBOOST_TREE_WEIGHTS)[position] : 1);
}

/* Before version 2 there is no iteration_indptr, and every iteration has as many trees. */
static tk_status read_xgboost_iterations(tk_context *cx, xgboost_reader *reader, tk_item ends,
                                         tk_item parameters) {
  tk_array *array = &reader->arrays[XGBOOST_ITERATION_ENDS];
  if (tk_item_exists(ends))
    return tk_item_append_numbers(cx, ends, false, array);
  int64_t parallel = 1;
  TK_TRY(tk_item_member(cx, parameters, "num_parallel_tree", &parameters));
  TK_TRY(tk_xgboost_count(cx, reader->draft, parameters, &parallel));
  uint64_t step = (uint64_t)parallel * reader->draft->header.outputs;
  for (uint64_t end = 0; step && end <= xgboost_length(reader, XGBOOST_TREE_OUTPUTS); end += step)
    TK_TRY(tk_array_append(cx, array, &(double){(double)end}, sizeof(double)));
  return TK_OK;
}

static tk_status read_xgboost_forest(tk_context *cx, xgboost_reader *reader, tk_item list) {
  size_t count = xgboost_length(reader, XGBOOST_TREE_OUTPUTS);
  size_t weights = xgboost_length(reader, XGBOOST_TREE_WEIGHTS);
  size_t bounds = xgboost_length(reader, XGBOOST_ITERATION_ENDS);
  const double *ends = xgboost_numbers(reader, XGBOOST_ITERATION_ENDS);
  if (weights > 0 && weights != count)
    return TK_FAIL(cx, "weight_drop and tree_info differ in length");
  tk_items trees;
  TK_TRY(tk_items_start(cx, list, &trees));
  size_t bound = 1;
  for (size_t i = 0;; i++) {
    tk_item tree;
    for (; bound < bounds && ends[bound] == (double)i; bound++)
      TK_TRY(tk_draft_end_iteration(cx, reader->draft));
    TK_TRY(tk_items_next(cx, &trees, &tree));
    if (tk_item_exists(tree) != (i < count))
      return TK_FAIL(cx, "trees and tree_info differ in length");
    if (i == count)
      break;
    tk_status status = read_xgboost_tree(cx, reader, tree, i);
    TK_TRY(TK_AT(cx, status, "tree %zu", i));
  }
  if (count > 0 && (bound != bounds || ends[bounds - 1] != (double)count))
    return TK_FAIL(cx, "the trees do not make whole iterations");
  return TK_OK;
}

static tk_status read_xgboost_model(tk_context *cx, xgboost_reader *reader, tk_item model,
                                    tk_item dart_weights) {
  enum { TREES, OUTPUTS, ENDS, PARAMETERS, WEIGHTS, CATS, MEMBER_COUNT };
  static const char *const keys[] = {
      "trees", "tree_info", "iteration_indptr", "gbtree_model_param", "weight_drop", "cats", NULL};
  tk_item members[MEMBER_COUNT];
  TK_TRY(tk_item_members(cx, model, keys, members));
  tk_item weights = tk_item_exists(dart_weights) ? dart_weights : members[WEIGHTS];
  TK_TRY(
      tk_item_append_numbers(cx, members[OUTPUTS], false, &reader->arrays[XGBOOST_TREE_OUTPUTS]));
  if (tk_item_exists(weights))
    TK_TRY(tk_item_append_numbers(cx, weights, true, &reader->arrays[XGBOOST_TREE_WEIGHTS]));
  TK_TRY(read_xgboost_iterations(cx, reader, members[ENDS], members[PARAMETERS]));
  if (tk_item_exists(members[CATS]))
    TK_TRY(tk_read_xgboost_categories(cx, reader->draft, members[CATS]));
  return read_xgboost_forest(cx, reader, members[TREES]);
}

tk_status tk_read_xgboost_trees(tk_context *cx, tk_draft *draft, tk_item booster) {
  enum { NAME, MODEL, INNER, WEIGHTS, MEMBER_COUNT };
  static const char *const keys[] = {"name", "model", "gbtree", "weight_drop", NULL};
  tk_item members[MEMBER_COUNT];
  tk_text name;
  TK_TRY(tk_item_members(cx, booster, keys, members));
  TK_TRY(tk_item_text(cx, members[NAME], &draft->scratch, &name));
  if (tk_text_compare(name, tk_text_of("dart")) == 0)
    TK_TRY(tk_item_member(cx, members[INNER], "model", &members[MODEL]));
  else if (tk_text_compare(name, tk_text_of("gbtree")) != 0)
    return TK_FAIL(cx, "XGBoost's booster %s is not supported, only gbtree and dart",
                   tk_quote_text(name).text);
  xgboost_reader reader = {.draft = draft};
  tk_status status = read_xgboost_model(cx, &reader, members[MODEL], members[WEIGHTS]);
  for (int i = 0; i < XGBOOST_ARRAY_COUNT; i++)
    tk_array_free(cx, &reader.arrays[i]);
  tk_array_free(cx, &reader.nodes);
  return status;
}

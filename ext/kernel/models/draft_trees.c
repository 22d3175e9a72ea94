/* Checks a tree from a file, and lays it out in preorder. */
#include "draft.h"

/* A node that waits to be written. */
typedef struct pending_node {
  uint32_t node;
  uint32_t depth;
  uint32_t parent; /* for a right child, its parent's place among the splits; else UINT32_MAX */
} pending_node;

typedef struct tree_layout {
  tk_draft *draft;
  const tk_node *nodes;
  size_t count, values_per_leaf;
  double weight;
  bool single;
  pending_node *stack; /* room for `count`, since no node is pushed twice */
  size_t pending;
  bool *seen;
} tree_layout;

static size_t draft_count(const tk_draft *draft, tk_model_section section, size_t item_size) {
  return draft->sections[section].size / item_size;
}

static tk_status draft_append_u32(tk_context *cx, tk_draft *draft, tk_model_section section,
                                  size_t number) {
  uint32_t word = (uint32_t)number;
  return tk_array_append(cx, &draft->sections[section], &word, sizeof word);
}

static tk_status layout_number(tk_context *cx, tree_layout *layout, tk_model_section section,
                               double number) {
  tk_array *numbers = &layout->draft->sections[section];
  float single = (float)number;
  return layout->single ? tk_array_append(cx, numbers, &single, sizeof single)
                        : tk_array_append(cx, numbers, &number, sizeof number);
}

static size_t layout_split_count(const tree_layout *layout) {
  return draft_count(layout->draft, TK_SECTION_SPLITS, tk_split_size(layout->single));
}

static size_t layout_leaf_count(const tree_layout *layout) {
  return draft_count(layout->draft, TK_SECTION_LEAVES, tk_stored_number_size(layout->single));
}

static tk_status layout_leaf(tk_context *cx, tree_layout *layout, const tk_node *node) {
  tk_array *terms = &layout->draft->sections[TK_SECTION_TERMS];
  tk_array *ends = &layout->draft->sections[TK_SECTION_TERM_ENDS];
  for (size_t i = 0; i < layout->values_per_leaf; i++) {
    double value = node->values[i] * layout->weight;
    if (!isfinite(layout->single ? (double)(float)value : value))
      return TK_FAIL(cx, "a leaf's value is not a finite number");
    TK_TRY(layout_number(cx, layout, TK_SECTION_LEAVES, value));
  }
  if (node->term_count)
    TK_TRY(tk_array_append(cx, terms, node->terms, node->term_count * sizeof *node->terms));
  if (terms->size == 0)
    return TK_OK;
  /* The leaves before the first linear one get their ends here too, as zeros. */
  size_t leaves = layout_leaf_count(layout);
  TK_TRY(tk_array_resize(cx, ends, leaves, sizeof(uint32_t)));
  ((uint32_t *)ends->data)[leaves - 1] = (uint32_t)(terms->size / sizeof *node->terms);
  return TK_OK;
}

static tk_status layout_push(tk_context *cx, tree_layout *layout, double node, uint32_t depth,
                             uint32_t parent) {
  if (!tk_is_position(node, layout->count))
    return TK_FAIL(cx, "a node's child is out of range");
  if (layout->seen[(size_t)node])
    return TK_FAIL(cx, "a node is reached twice, so the nodes form a cycle or share a child");
  layout->seen[(size_t)node] = true;
  layout->stack[layout->pending++] = (pending_node){(uint32_t)node, depth, parent};
  return TK_OK;
}

static tk_status layout_shares(tk_context *cx, tree_layout *layout, const tk_node *node) {
  double sides[] = {node->left, node->right};
  for (int i = 0; i < 2; i++) {
    double share = node->cover == 0 ? 0.5 : layout->nodes[(size_t)sides[i]].cover / node->cover;
    layout->draft->lacks_covers |= !(share >= 0 && isfinite((float)share));
    TK_TRY(layout_number(cx, layout, TK_SECTION_SHARES, share));
  }
  return TK_OK;
}

static tk_status layout_split(tk_context *cx, tree_layout *layout, const tk_node *node,
                              uint32_t depth) {
  tk_draft *draft = layout->draft;
  if (!tk_is_position(node->feature, draft->header.width))
    return TK_FAIL(cx, "a split's feature is out of range: the model has %" PRIu32,
                   draft->header.width);
  if (isnan(node->threshold))
    return TK_FAIL(cx, "a split's threshold is not a number");
  TK_TRY(layout_push(cx, layout, node->right, depth + 1, (uint32_t)layout_split_count(layout)));
  TK_TRY(layout_push(cx, layout, node->left, depth + 1, UINT32_MAX));
  TK_TRY(layout_shares(cx, layout, node));
  tk_stored_split split = {(uint32_t)node->feature, node->flags};
  TK_TRY(tk_array_append(cx, &draft->sections[TK_SECTION_SPLITS], &split, sizeof split));
  if (!(node->flags & TK_SPLIT_CATEGORIES))
    return layout_number(cx, layout, TK_SECTION_SPLITS, node->threshold);
  uint64_t set = (uint64_t)node->threshold;
  return tk_array_append(cx, &draft->sections[TK_SECTION_SPLITS], &set,
                         tk_stored_number_size(layout->single));
}

/* When a right child's turn comes, all that was written since its parent is on the left. */
static void layout_count_left(tree_layout *layout, uint32_t parent) {
  char *splits = layout->draft->sections[TK_SECTION_SPLITS].data;
  tk_stored_split *split = (tk_stored_split *)(splits + parent * tk_split_size(layout->single));
  split->left_and_flags |= (uint32_t)(layout_split_count(layout) - parent - 1)
                           << TK_SPLIT_FLAG_BITS;
}

tk_status tk_draft_add_tree(tk_context *cx, tk_draft *draft, const tk_node *nodes, size_t count,
                            uint32_t output, double weight) {
  if (count == 0 || count > TK_MAX_TREE_SPLITS)
    return TK_FAIL(cx, "a tree has from 1 to %d nodes, not %zu", TK_MAX_TREE_SPLITS, count);
  draft->scratch.size = 0;
  TK_TRY(tk_array_resize(cx, &draft->scratch, count, sizeof(pending_node) + sizeof(bool)));
  tree_layout layout = {.draft = draft,
                        .nodes = nodes,
                        .count = count,
                        .values_per_leaf = output == TK_EVERY_OUTPUT ? draft->header.outputs : 1,
                        .weight = weight,
                        .single = draft->header.kind == TK_MODEL_TREES32,
                        .stack = draft->scratch.data};
  layout.seen = (bool *)(layout.stack + count);
  TK_TRY(layout_push(cx, &layout, 0, 0, UINT32_MAX));
  while (layout.pending) {
    pending_node next = layout.stack[--layout.pending];
    const tk_node *node = &nodes[next.node];
    if (next.parent != UINT32_MAX)
      layout_count_left(&layout, next.parent);
    if (next.depth > draft->header.depth)
      draft->header.depth = next.depth;
    TK_TRY(node->is_leaf ? layout_leaf(cx, &layout, node)
                         : layout_split(cx, &layout, node, next.depth));
    TK_TRY(tk_tick(cx, 32 * layout.values_per_leaf));
  }
  tk_stored_tree tree = {(uint32_t)layout_split_count(&layout),
                         (uint32_t)layout_leaf_count(&layout), output};
  return tk_array_append(cx, &draft->sections[TK_SECTION_TREES], &tree, sizeof tree);
}

tk_status tk_draft_end_iteration(tk_context *cx, tk_draft *draft) {
  return draft_append_u32(cx, draft, TK_SECTION_ITERATIONS,
                          draft_count(draft, TK_SECTION_TREES, sizeof(tk_stored_tree)));
}

static bool load_set_codes(const void *codes, tk_sort_item *items, size_t count, size_t depth) {
  for (size_t i = 0; i < count && depth == 0; i++)
    items[i].word = (uint64_t)((const double *)codes)[items[i].position];
  return depth == 0;
}

tk_status tk_draft_add_set(tk_context *cx, tk_draft *draft, const double *codes, size_t count,
                           double *position) {
  for (size_t i = 0; i < count; i++)
    if (!tk_is_position(codes[i], INT32_MAX))
      return TK_FAIL(cx, "a split's category is out of range");
  TK_TRY(tk_array_resize(cx, &draft->scratch, count + 1, 2 * sizeof(tk_sort_item)));
  tk_sort_item *order = draft->scratch.data;
  TK_TRY(tk_sort(cx, order, count, load_set_codes, codes));
  *position = (double)draft_count(draft, TK_SECTION_SETS, sizeof(uint32_t));
  TK_TRY(draft_append_u32(cx, draft, TK_SECTION_SETS, count));
  for (size_t i = 0; i < count; i++)
    TK_TRY(draft_append_u32(cx, draft, TK_SECTION_SETS, (size_t)codes[order[i].position]));
  return TK_OK;
}

/* See forest.h. */
#include "forest.h"

#include "../../models/draft.h"

tk_status tk_forest_add(tk_context *cx, tk_forest *forest, const tk_grown_node *nodes, size_t count,
                        double weight) {
  void *added;
  TK_TRY(tk_array_extend(cx, &forest->nodes, count * sizeof *nodes, &added));
  tk_grown_node *copies = memcpy(added, nodes, count * sizeof *nodes);
  for (size_t i = 0; i < count; i++)
    copies[i].value *= weight;
  return tk_array_append(cx, &forest->sizes, &(uint32_t){(uint32_t)count}, sizeof(uint32_t));
}

static tk_status write_grown_trees(tk_context *cx, const tk_forest *forest, double unit,
                                   tk_draft *draft, tk_array *scratch) {
  const tk_grown_node *grown = forest->nodes.data;
  const uint32_t *sizes = forest->sizes.data;
  uint32_t outputs = draft->header.outputs;
  for (size_t tree = 0; tree < forest->sizes.size / sizeof *sizes; tree++) {
    TK_TRY(tk_array_grow(cx, scratch, sizes[tree] * sizeof(tk_node)));
    tk_node *nodes = scratch->data;
    for (size_t i = 0; i < sizes[tree]; i++, grown++)
      nodes[i] = (tk_node){.is_leaf = grown->left == 0,
                           .flags = grown->missing_right ? 0 : TK_SPLIT_MISSING_LEFT,
                           .left = grown->left,
                           .right = grown->left + 1,
                           .feature = grown->position,
                           .threshold = grown->threshold,
                           .cover = grown->cover,
                           .values = &grown->value};
    TK_TRY(tk_draft_add_tree(cx, draft, nodes, sizes[tree], (uint32_t)(tree % outputs), unit));
    if ((tree + 1) % outputs == 0)
      TK_TRY(tk_draft_end_iteration(cx, draft));
  }
  return TK_OK;
}

tk_status tk_forest_write(tk_context *cx, const tk_forest *forest, double unit, tk_draft *draft) {
  tk_array scratch = {0};
  tk_status status = write_grown_trees(cx, forest, unit, draft, &scratch);
  tk_array_free(cx, &scratch);
  return status;
}

void tk_forest_free(tk_context *cx, tk_forest *forest) {
  tk_array_free(cx, &forest->nodes);
  tk_array_free(cx, &forest->sizes);
}

/* A leaf is stored with a split and two shares. The forest and the draft live at once, in arrays
 * that may be half empty. */
size_t tk_forest_room(const tk_context *cx, size_t leaves) {
  enum { NODE_BYTES = 32 }; /* A sizeof would make the model depend on the platform. */
  _Static_assert(sizeof(tk_grown_node) <= NODE_BYTES, "a node has grown");
  size_t stored = leaves * (tk_split_size(false) + 3 * sizeof(double));
  size_t held = 2 * (stored + 2 * leaves * NODE_BYTES);
  return tk_min_size(cx->memory_limit / 3 / held, cx->value_limit / 2 / stored);
}

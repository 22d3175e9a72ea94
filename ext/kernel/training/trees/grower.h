/* Grows one tree, by always splitting the leaf that gains most. */
#ifndef TK_TREES_GROWER_H
#define TK_TREES_GROWER_H

#include "../../base/workers.h"
#include "forest.h"
#include "histogram.h"

typedef struct tk_tree_shape {
  size_t leaves, depth, min_rows;
  double l2;           /* This is in units of a row's mean weight. */
  double tree_share;   /* A tree draws this share of the columns, */
  double column_share; /* and each leaf draws this share of those. */
  uint32_t thresholds; /* A leaf tries a feature at no more than this many. */
  double noise;        /* A feature's gain is raised by a random share of itself, up to this. */
} tk_tree_shape;

typedef struct tk_leaf {
  tk_row_span training, held_out;
  tk_sums total;
  tk_leaf_split split;
  uint32_t node, depth;
} tk_leaf;

/* Set the first two members, and zero the rest. It can grow any number of trees. */
typedef struct tk_grower {
  const tk_binned *binned;
  tk_workers *workers;

  /* These hold the last tree. Its nodes have neither values nor covers yet. */
  tk_array nodes, leaves;
  size_t leaf_count;

  tk_array sums;       /* Before each tree, the caller sets a tk_sums for every row. */
  tk_array histograms; /* It has one for each leaf. */
  tk_array order, spare_order, spread, block_lefts;
  tk_array columns, drawn, task_splits;
} tk_grower;

/* What a tree is grown from. */
typedef struct tk_tree_task {
  const tk_tree_shape *shape;
  const uint32_t *rows; /* The training rows come first, and then those that are held out. */
  size_t training, held_out;
  tk_sums_layout layout;
  double curvature_scale; /* A curvature of 1 is this much in the sums. */
  uint64_t random;
} tk_tree_task;

enum { TK_GROWER_ROW_BYTES = sizeof(tk_sums) + 2 * sizeof(uint32_t) };

/* Makes room for trees of up to so many leaves. */
tk_status tk_grower_start(tk_context *cx, tk_grower *grower, size_t leaves);
tk_status tk_grow_tree(tk_context *cx, tk_grower *grower, const tk_tree_task *task);
void tk_grower_free(tk_context *cx, tk_grower *grower);

/* Gives the helpers only for a job of so many steps that waking them pays. */
static inline tk_workers *tk_grower_workers(const tk_grower *grower, size_t steps) {
  return steps >= 16384 ? grower->workers : NULL;
}

/* partition.c */

enum { TK_PARTITION_BLOCK = 8192 };

/* Parts a leaf's rows by its split, and keeps their order on each side. */
void tk_partition_leaf(tk_grower *grower, const tk_leaf *leaf, tk_leaf *left, tk_leaf *right);

#endif

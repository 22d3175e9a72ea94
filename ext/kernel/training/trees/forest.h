/* The trees that have been grown, until they are written to a model. */
#ifndef TK_TREES_FOREST_H
#define TK_TREES_FOREST_H

#include "../../base/memory.h"

typedef struct tk_grown_node {
  double value;  /* A leaf adds this to the margin. */
  float cover;   /* This is the weight of its training rows. */
  uint32_t left; /* A leaf has 0. The right child follows the left one in its tree. */
  uint32_t position;
  float threshold; /* A greater value goes right. */
  bool missing_right;
} tk_grown_node;

/* Each round has a tree for every output, in their order. Start it as {0}. */
typedef struct tk_forest {
  tk_array nodes;
  tk_array sizes; /* It has a uint32 for each tree, the number of its nodes. */
} tk_forest;

struct tk_draft;

/* The tree's values are multiplied by `weight`. */
tk_status tk_forest_add(tk_context *cx, tk_forest *forest, const tk_grown_node *nodes, size_t count,
                        double weight);
/* Adds the trees to a draft that has started, with their values multiplied by `unit`. */
tk_status tk_forest_write(tk_context *cx, const tk_forest *forest, double unit,
                          struct tk_draft *draft);
void tk_forest_free(tk_context *cx, tk_forest *forest);

/* Gives how many trees of so many leaves can be kept and written within the limits. */
size_t tk_forest_room(const tk_context *cx, size_t leaves);

#endif

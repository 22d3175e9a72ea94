/* Finds the leaves of a small tree for a block of rows at once.
 *
 * A walk waits for memory at every step. A quantized tree instead tests every split for every row,
 * on bytes, which vector instructions do many at a time. For that a value is replaced by its rank
 * among its feature's thresholds. A *lane* is a byte for each row of a block: the ranks of one
 * feature within up to 254 of its thresholds, under one rule for missing values. */
#ifndef TK_MODEL_QUANTIZED_H
#define TK_MODEL_QUANTIZED_H

#include "batch.h"

enum { TK_BLOCK_ROWS = 256 };

/* Start it as {0}. */
typedef struct tk_quantized_trees {
  tk_array first_tests; /* for each tree; UINT32_MAX if it is to be walked */
  tk_array tests, groups, thresholds;
  size_t lane_count;
} tk_quantized_trees;

tk_status tk_quantized_build(tk_context *cx, const tk_model *model, tk_quantized_trees *quantized);
void tk_quantized_free(tk_context *cx, tk_quantized_trees *quantized);

static inline bool tk_quantized_has_tree(const tk_quantized_trees *quantized, size_t tree) {
  return ((const uint32_t *)quantized->first_tests.data)[tree] != UINT32_MAX;
}

/* Fills `lanes`, of lane_count * TK_BLOCK_ROWS bytes, from up to TK_BLOCK_ROWS rows. */
void tk_quantized_rank(const tk_quantized_trees *quantized, const tk_model *model,
                       const tk_features *rows, size_t count, int8_t *lanes);
/* Sets all TK_BLOCK_ROWS of `leaves`, each to a leaf's number within the tree. `cx` is only read.
 */
void tk_quantized_leaves(const tk_context *cx, const tk_quantized_trees *quantized,
                         const tk_model *model, size_t tree, const int8_t *lanes, uint8_t *leaves);

#endif

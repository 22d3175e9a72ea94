/* Finds the leaves of a small tree for a block of rows at once.
 *
 * A walk waits for memory at every step. The sieve instead tests every split for every row, on
 * bytes, which vector instructions do many at a time. For that a value is replaced by its rank
 * among its feature's thresholds. A *lane* is a byte for each row of a block: the ranks of one
 * feature within up to 254 of its thresholds, under one rule for missing values. */
#ifndef TK_MODEL_SIEVE_H
#define TK_MODEL_SIEVE_H

#include "batch.h"

enum { TK_BLOCK_ROWS = 256 };

/* Start it as {0}. */
typedef struct tk_sieve {
  tk_array first_tests; /* for each tree; UINT32_MAX if it is to be walked */
  tk_array tests, groups, thresholds;
  size_t lane_count;
} tk_sieve;

tk_status tk_sieve_build(tk_context *cx, const tk_model *model, tk_sieve *sieve);
void tk_sieve_free(tk_context *cx, tk_sieve *sieve);

static inline bool tk_sieve_has_tree(const tk_sieve *sieve, size_t tree) {
  return ((const uint32_t *)sieve->first_tests.data)[tree] != UINT32_MAX;
}

/* Fills `lanes`, of lane_count * TK_BLOCK_ROWS bytes, from up to TK_BLOCK_ROWS rows. */
void tk_sieve_rank(const tk_sieve *sieve, const tk_model *model, const tk_features *rows,
                   size_t count, int8_t *lanes);
/* Sets all TK_BLOCK_ROWS of `leaves`, each to a leaf's number within the tree. `cx` is only read.
 */
void tk_sieve_leaves(const tk_context *cx, const tk_sieve *sieve, const tk_model *model,
                     size_t tree, const int8_t *lanes, uint8_t *leaves);

#endif

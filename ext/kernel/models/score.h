/* From rows of features to margins, and from a row's margins to its results. */
#ifndef TK_MODEL_SCORE_H
#define TK_MODEL_SCORE_H

#include "../base/workers.h"
#include "quantized.h"

/* score.c */

/* Start it as {0}, and use it for one model. */
typedef struct tk_scorer {
  tk_array margins; /* float64 [rows, outputs] */
  tk_array sums, lanes;
  tk_quantized_trees quantized;
  size_t rows_seen;
  enum { TK_QUANTIZED_UNTRIED, TK_QUANTIZED_READY, TK_QUANTIZED_TOO_BIG } quantized_state;
} tk_scorer;

/* Sets the margins. Their bits depend neither on the batch nor on the workers. */
tk_status tk_scorer_run(tk_context *cx, tk_scorer *scorer, const tk_model *model,
                        const tk_feature_batch *batch, tk_workers *workers);
void tk_scorer_free(tk_context *cx, tk_scorer *scorer);

/* link.c */

/* How many numbers a prediction has. */
size_t tk_prediction_size(const tk_model *model);
/* Turns a row's margins, none of them NaN, into its prediction, in place. */
tk_status tk_apply_link(tk_context *cx, const tk_model *model, double *margins);
/* The label of a class, or else its number. */
tk_status tk_model_class(tk_context *cx, const tk_model *model, size_t position, tk_value *label);
/* Gives the number of a classifier's likeliest class. */
size_t tk_likeliest_position(const tk_model *model, const double *margins);
/* Fails for a regression. */
tk_status tk_likeliest_class(tk_context *cx, const tk_model *model, const double *margins,
                             tk_value *label);

/* explain.c */

/* Which of an explanation's columns each feature adds to. */
typedef struct tk_grouping {
  size_t count;
  const uint32_t *ends; /* of each column's features; NULL if each feature is a column */
} tk_grouping;

static inline size_t tk_grouping_column(tk_grouping grouping, uint32_t feature) {
  if (!grouping.ends)
    return feature;
  size_t column = 0;
  for (size_t span = grouping.count; span > 1; span -= span / 2)
    column += grouping.ends[column + span / 2 - 1] <= feature ? span / 2 : 0;
  return column;
}

/* Fills `out`, of [outputs, grouping.count + 1]. The last of each row is the bias. */
tk_status tk_explain(tk_context *cx, const tk_model *model, const tk_features *row,
                     tk_grouping grouping, double *out);

#endif

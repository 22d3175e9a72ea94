/* The merge step of each analyzer. After it, the first holds the rows of both, as if those of the
 * second had followed its own. The two were made with the same arguments and context, and the
 * second keeps its result. Only a covariance can differ, by rounding, from that of one pass.
 *
 * A run of values needs no function of its own: view it as a vector, and add that as one row. */
#ifndef TK_ANALYZER_H
#define TK_ANALYZER_H

#include "tkernel.h"

tk_status tk_analyzer_merge(tk_context *cx, tk_analyzer *analyzer, tk_analyzer *other);
tk_status tk_quantiles_merge(tk_context *cx, tk_quantiles *quantiles, const tk_quantiles *other);
void tk_histogram_merge(tk_histogram *histogram, const tk_histogram *other);
tk_status tk_covariance_merge(tk_context *cx, tk_covariance *covariance, tk_covariance *other);

#endif

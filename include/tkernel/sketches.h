/* Sketches: small BLOBs that stand for the values that they were made from, and the aggregates that
 * take one in place of those values. docs/reference/sketches.md has each kind's promise.
 *
 * Each object is made by its _new, which leaves NULL on failure, and ended by its _free, which
 * takes NULL. It copies what it keeps of a value, and after a failure it can only be freed. A
 * `weight` is a null pointer if there is none. A stored sketch is checked whenever it is used. */
#ifndef TKERNEL_SKETCHES_H
#define TKERNEL_SKETCHES_H

#include "analyzers.h"
#include "rows.h"

/* Does it have the signature of a stored sketch? */
TK_API bool tk_is_sketch(const tk_value *value);

typedef struct tk_sketch tk_sketch;

/* Makes an empty sketch. `kind` is text such as "top(size=100)", or a stored sketch whose kind and
 * options it takes. */
TK_API tk_status tk_sketch_new(tk_context *cx, tk_value kind, tk_sketch **sketch);
/* Adds a value, the elements of a tensor, or a stored sketch of the same kind and options. */
TK_API tk_status tk_sketch_add(tk_context *cx, tk_sketch *sketch, const tk_value *value,
                               const tk_value *weight);
/* Leaves `out` empty if no value has counted. More values can follow. */
TK_API tk_status tk_sketch_store(tk_context *cx, tk_sketch *sketch, tk_buffer *out);
TK_API void tk_sketch_free(tk_context *cx, tk_sketch *sketch);

/* Appends an object with a stored sketch's kind, options and count, and whether it is exact. */
TK_API tk_status tk_json_append_sketch(tk_context *cx, tk_buffer *out, tk_value stored);

/* These are tk_analyzer_add and tk_analyzer_remove for the rows of a stored sketch of moments. */
TK_API tk_status tk_analyzer_add_sketch(tk_context *cx, tk_analyzer *analyzer, tk_value stored,
                                        const tk_value *weight);
TK_API tk_status tk_analyzer_remove_sketch(tk_context *cx, tk_analyzer *analyzer, tk_value stored,
                                           const tk_value *weight);

/* Each of the three objects below takes values, tensors and stored sketches of one kind. Its result
 * is exact as long as no sketch has been among them. */

/* Counts the distinct values. */
typedef struct tk_distinct_counter tk_distinct_counter;

TK_API tk_status tk_distinct_counter_new(tk_context *cx, tk_distinct_counter **counter);
TK_API tk_status tk_distinct_counter_add(tk_context *cx, tk_distinct_counter *counter,
                                         const tk_value *value);
TK_API tk_status tk_distinct_counter_result(tk_context *cx, tk_distinct_counter *counter,
                                            int64_t *count);
TK_API void tk_distinct_counter_free(tk_context *cx, tk_distinct_counter *counter);

/* Finds the quantiles of numbers, which are INTEGERs if every value is one. Until a sketch comes it
 * keeps every value, in 8 bytes of working memory. */
typedef struct tk_quantile_finder tk_quantile_finder;

enum { TK_MAX_BUCKETS = 10000000 };

TK_API tk_status tk_quantile_finder_new(tk_context *cx, tk_quantile_finder **finder);
TK_API tk_status tk_quantile_finder_add(tk_context *cx, tk_quantile_finder *finder,
                                        const tk_value *value);
/* Writes a JSON array, or nothing if there is no value. Boundary i, from 1 to buckets - 1, is the
 * value at i * count / buckets in sorted order. */
TK_API tk_status tk_quantile_finder_boundaries(tk_context *cx, tk_quantile_finder *finder,
                                               int64_t buckets, tk_buffer *out);
/* Fails unless `shares` is a number or a dense vector of numbers from 0 to 1. */
TK_API tk_status tk_check_shares(tk_context *cx, const tk_tensor *shares);
/* Finds the least value that has each share of the values at or below it. *result is a number, or
 * for a vector the JSON array that is now in `out`. It is NULL if there is no value. */
TK_API tk_status tk_quantile_finder_at(tk_context *cx, tk_quantile_finder *finder,
                                       const tk_tensor *shares, tk_buffer *out, tk_value *result);
TK_API void tk_quantile_finder_free(tk_context *cx, tk_quantile_finder *finder);

/* Ranks values by their counts, as tk_vocab does. */
typedef struct tk_top_finder tk_top_finder;

TK_API tk_status tk_top_finder_new(tk_context *cx, const tk_vocab_options *options,
                                   tk_top_finder **finder);
/* There is a weight if, and only if, the options say so. */
TK_API tk_status tk_top_finder_add(tk_context *cx, tk_top_finder *finder, const tk_value *value,
                                   const tk_value *weight);
/* Ends the adding, and writes a JSON array of the values, or of each with its count. */
TK_API tk_status tk_top_finder_json(tk_context *cx, tk_top_finder *finder, bool with_counts,
                                    tk_buffer *out);
TK_API void tk_top_finder_free(tk_context *cx, tk_top_finder *finder);

#endif

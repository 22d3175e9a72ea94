/* Analyzers: statistics of many rows. A row is a numeric tensor, dense or sparse, of any rank. Its
 * NaNs and absent entries never count.
 *
 * Each object copies what it needs of a row. A result can be asked for at any time, and more rows
 * can follow it. After a failure the object can only be freed. Freeing NULL does nothing. */
#ifndef TKERNEL_ANALYZERS_H
#define TKERNEL_ANALYZERS_H

#include "tensor.h"

typedef enum tk_statistic {
  TK_STATISTIC_SUM,
  TK_STATISTIC_MIN,
  TK_STATISTIC_MAX,
  TK_STATISTIC_MEAN,
  TK_STATISTIC_VARIANCE, /* It is the population's. */
  TK_STATISTIC_SIZE      /* It counts the values. */
} tk_statistic;

/* One statistic: of all elements together, or `per_position` of rows that agree in shape, layout
 * and axes. Its sums are exact, so the rows' order plays no part. */
typedef struct tk_analyzer tk_analyzer;

TK_API tk_status tk_analyzer_new(tk_context *cx, tk_statistic statistic, bool per_position,
                                 tk_analyzer **analyzer);
/* `weight` is a null pointer, except that a mean may have one: an INTEGER or a REAL. It is an error
 * if that is negative or infinite. */
TK_API tk_status tk_analyzer_add(tk_context *cx, tk_analyzer *analyzer, const tk_tensor *row,
                                 const tk_value *weight);
/* Makes that check alone, for the weight of a row that is missing. */
TK_API tk_status tk_check_weight(tk_context *cx, tk_value weight);
/* This is a quicker way to add an unweighted row of rank 0: an INTEGER or a REAL. */
TK_API tk_status tk_analyzer_add_number(tk_context *cx, tk_analyzer *analyzer,
                                        const tk_value *number);
/* Exactly undoes an earlier add of this row and weight. It is an error for a minimum or a
 * maximum. */
TK_API tk_status tk_analyzer_remove(tk_context *cx, tk_analyzer *analyzer, const tk_tensor *row,
                                    const tk_value *weight);
/* *result is a number, or a BLOB that points to the tensor now in `out`. It is NULL in place of
 * NaN, and when no value has counted; the size is then 0. `wide` asks for float64 where the tensor
 * would be float32. */
TK_API tk_status tk_analyzer_result(tk_context *cx, tk_analyzer *analyzer, bool wide,
                                    tk_buffer *out, tk_value *result);
TK_API void tk_analyzer_free(tk_context *cx, tk_analyzer *analyzer);

/* Counts of values by bin. A value's bin is the number of boundaries at or below it. */
typedef struct tk_histogram tk_histogram;

/* `boundaries` is a JSON array or a stored vector, of numbers that never decrease. */
TK_API tk_status tk_histogram_new(tk_context *cx, tk_value boundaries, tk_histogram **histogram);
TK_API tk_status tk_histogram_add(tk_context *cx, tk_histogram *histogram, const tk_tensor *row);
/* Gives the counts, which the histogram owns. There is one more bin than there are boundaries. */
TK_API const int64_t *tk_histogram_counts(const tk_histogram *histogram, size_t *bins);
TK_API void tk_histogram_free(tk_context *cx, tk_histogram *histogram);

/* The population covariance of dense vectors that agree in length and axes. A row with a NaN is
 * skipped whole. */
typedef struct tk_covariance tk_covariance;

TK_API tk_status tk_covariance_new(tk_context *cx, tk_covariance **covariance);
TK_API tk_status tk_covariance_add(tk_context *cx, tk_covariance *covariance, const tk_tensor *row);
/* Writes a float64 matrix without axis names. `out` is left empty if no row has counted. */
TK_API tk_status tk_covariance_result(tk_context *cx, tk_covariance *covariance, tk_buffer *out);
TK_API void tk_covariance_free(tk_context *cx, tk_covariance *covariance);

#endif

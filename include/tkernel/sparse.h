/* Making sparse tensors, taking them apart, and changing a tensor's layout. */
#ifndef TKERNEL_SPARSE_H
#define TKERNEL_SPARSE_H

#include "tensor.h"

/* Stores all but the zeros, or the empty strings. A sparse or rank-0 tensor stays as it is. */
TK_API tk_status tk_to_sparse(tk_context *cx, const tk_tensor *x, tk_buffer *out);
/* Absent entries become `fill`, which is 0 or empty text if it is NULL. The text "nan" is NaN here.
 * A fill that is not whole makes integers and bools float64. */
TK_API tk_status tk_to_dense(tk_context *cx, const tk_tensor *x, tk_value fill, tk_buffer *out);

/* Makes one from indices [n, rank] in any order and values [n]. NaNs are skipped and repeats are
 * summed. */
TK_API tk_status tk_sparse_from_parts(tk_context *cx, const tk_tensor *indices,
                                      const tk_tensor *values, tk_value shape, tk_buffer *out);
/* These write the parts of sparse `x`: int64 [n, rank], and [n]. */
TK_API tk_status tk_sparse_indices(tk_context *cx, const tk_tensor *x, tk_buffer *out);
TK_API tk_status tk_sparse_values(tk_context *cx, const tk_tensor *x, tk_buffer *out);

/* Collects a sparse tensor entry by entry, in working memory, by the rules of tk_sparse_from_parts.
 * It is int64 if every value is an integer, and otherwise float64. */
typedef struct tk_sparse_collector tk_sparse_collector;

/* Each entry has `rank` coordinates, which `shape` must match. The caller frees *collector. */
TK_API tk_status tk_sparse_collector_new(tk_context *cx, tk_value shape, int rank,
                                         tk_sparse_collector **collector);
TK_API tk_status tk_sparse_collector_add(tk_context *cx, tk_sparse_collector *collector,
                                         const tk_value *coordinates, tk_value value);
TK_API tk_status tk_sparse_collector_finish(tk_context *cx, tk_sparse_collector *collector,
                                            tk_buffer *out);
/* Takes NULL too. */
TK_API void tk_sparse_collector_free(tk_context *cx, tk_sparse_collector *collector);

#endif

/* Tensors to and from what other programs hold: plain values, headerless elements, NumPy's .npy
 * files, CSR arrays and lines of text. */
#ifndef TKERNEL_EXCHANGE_H
#define TKERNEL_EXCHANGE_H

#include "tensor.h"

/* Reads JSON, a number, a stored tensor or a .npy file, cast to `dtype` unless that is
 * TK_ANY_DTYPE. With TK_TEXT, text that is not JSON stands as it is. A missing value gives a rank-0
 * NaN. */
TK_API tk_status tk_tensor_from_value(tk_context *cx, tk_value value, tk_dtype dtype,
                                      tk_buffer *out);

/* Reads little-endian elements. `type` is a numeric dtype's name, or that of a type which is
 * widened: int8, uint8, int16, uint16, uint32, uint64, float16, bfloat16 or bit. A NULL `shape`
 * gives a vector. */
TK_API tk_status tk_tensor_from_raw(tk_context *cx, tk_text bytes, tk_value type, tk_value shape,
                                    tk_buffer *out);
/* Writes the elements of dense `x`, cast to a numeric `dtype` unless that is TK_ANY_DTYPE. */
TK_API tk_status tk_tensor_to_raw(tk_context *cx, const tk_tensor *x, tk_dtype dtype,
                                  tk_buffer *out);

TK_API bool tk_looks_like_npy(tk_text bytes);
/* `file` may hold anything; it is checked whole. */
TK_API tk_status tk_tensor_from_npy(tk_context *cx, tk_text file, tk_buffer *out);
/* `x` is dense. Its names and labels are left out. */
TK_API tk_status tk_tensor_to_npy(tk_context *cx, const tk_tensor *x, tk_buffer *out);

/* Writes one array of a sparse matrix's compressed rows. `part` is indptr, indices or data. */
TK_API tk_status tk_tensor_to_csr(tk_context *cx, const tk_tensor *x, tk_value part,
                                  tk_buffer *out);
/* Writes a vector as a line of LIBSVM text. A missing `label` is 0; `base` is the first index, 0
 * or 1. */
TK_API tk_status tk_tensor_to_libsvm(tk_context *cx, const tk_tensor *x, tk_value label,
                                     tk_value base, tk_buffer *out);
/* Draws a dense vector without negative numbers as block characters, in UTF-8. NaN is a space. */
TK_API tk_status tk_tensor_to_bars(tk_context *cx, const tk_tensor *x, tk_buffer *out);

#endif

/* The product of two dense matrices, by blocks. */
#ifndef TK_MULTIPLY_H
#define TK_MULTIPLY_H

#include "../core/core.h"

/* Writes the elements of `a` times `b`, both numeric and of rank 2, as the float `dtype`. Each has
 * the bits of the plain sum in float64, in the order of the inner axis. */
tk_status tk_multiply_dense(tk_context *cx, const tk_tensor *a, const tk_tensor *b, tk_dtype dtype,
                            void *values);

#endif

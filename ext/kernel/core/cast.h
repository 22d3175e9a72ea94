/* Changing numbers from one dtype to another, and requiring a kind of tensor. */
#ifndef TK_CAST_H
#define TK_CAST_H

#include "../base/basics.h"

/* Stores an INTEGER, a REAL or NULL (as NaN) at values[position], by the rules of tk_cast. The
 * dtype is not TK_TEXT. */
tk_status tk_store_number(tk_context *cx, tk_value number, tk_dtype dtype, void *values,
                          size_t position);
/* Converts stored elements [start, start + count) of `x` to `dtype` (not TK_TEXT) at `to`, by the
 * rules of tk_cast. Widening is vectorised, and cannot fail. NaNs keep their bits. */
tk_status tk_convert(tk_context *cx, const tk_tensor *x, size_t start, size_t count, tk_dtype dtype,
                     void *to);
/* The same for a change that no value can fail: to the same dtype, to a float, or to a wider
 * integer. */
void tk_widen(const tk_context *cx, tk_dtype from_dtype, const void *from, tk_dtype dtype, void *to,
              size_t count);
/* A number or NULL as an integer from `least` to `most`, or the error that type `name` cannot hold
 * it. */
tk_status tk_narrow_integer(tk_context *cx, tk_value number, const char *name, int64_t least,
                            int64_t most, int64_t *integer);
/* Fails if `x` is a text tensor. */
tk_status tk_require_numeric(tk_context *cx, const tk_tensor *x);
/* Fails, pointing to tensor_dense, if `x` is sparse. */
tk_status tk_require_dense(tk_context *cx, const tk_tensor *x);

#endif

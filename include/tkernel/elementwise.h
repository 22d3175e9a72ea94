/* Operations that work element by element: exp, add, less, where, ...
 *
 * Dtypes promote as in NumPy 2, and integers never wrap. Operands without axis names broadcast;
 * those with names align by name. A sparse operand gives a sparse result or an error, never a dense
 * one. An `out` that is used again keeps its memory. */
#ifndef TKERNEL_ELEMENTWISE_H
#define TKERNEL_ELEMENTWISE_H

#include "tensor.h"

enum { TK_MAX_OPERANDS = 3 };

/* A row of the kernel's constant table of operations. */
typedef struct tk_operation tk_operation;

/* These give NULL past the last one, or if none has this name ("exp", "add", "where"). */
TK_API const tk_operation *tk_operation_at(size_t position);
TK_API const tk_operation *tk_operation_named(const char *name);
TK_API const char *tk_operation_name(const tk_operation *operation);
TK_API int tk_operation_arity(const tk_operation *operation);

typedef struct tk_operand {
  const tk_tensor *tensor;
  bool weak; /* It is a plain number, which like Python's does not widen the other operand. */
} tk_operand;

/* There are as many `operands` as the operation's arity. */
TK_API tk_status tk_operate(tk_context *cx, const tk_operation *operation,
                            const tk_operand *operands, tk_buffer *out);

/* Sets out[i] from in[i] alone, for each i below `count`. Any status but TK_OK stops the map. */
typedef tk_status (*tk_mapper)(tk_context *cx, void *user, const double *in, double *out,
                               size_t count);

/* Applies a unary operation of the caller's, which keeps float32 and otherwise gives float64. If
 * `x` is sparse, `map` is first asked for its value at 0, which must be 0. */
TK_API tk_status tk_map(tk_context *cx, tk_mapper map, void *user, const tk_tensor *x,
                        tk_buffer *out);

#endif

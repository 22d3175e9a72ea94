/* An approximate inverse of the Hessian, which is what makes the solver blind to the features'
 * scales. It is exact among the leading columns of each output, and a diagonal elsewhere. */
#ifndef TK_LINEAR_PRECONDITIONER_H
#define TK_LINEAR_PRECONDITIONER_H

#include "risk.h"

/* Start it as {0}. */
typedef struct tk_preconditioner {
  tk_array diagonal, blocks, line;
} tk_preconditioner;

/* The leading columns that it has room for, with so many outputs. */
size_t tk_preconditioner_side(const tk_context *cx, size_t outputs);
/* At the weights that the risk last evaluated. */
tk_status tk_preconditioner_build(tk_context *cx, tk_preconditioner *preconditioner, tk_risk *risk);
void tk_preconditioner_apply(const tk_preconditioner *preconditioner, const tk_risk *risk,
                             const double *vector, double *result);
void tk_preconditioner_free(tk_context *cx, tk_preconditioner *preconditioner);

#endif

/* The leading eigenvalues and eigenvectors of a symmetric matrix. */
#ifndef TK_EIGEN_H
#define TK_EIGEN_H

#include "../core/core.h"

/* `matrix` has `size` rows, `stride` apart. Only its lower triangle is read, which must be finite
 * and is overwritten. Gives the `count` greatest eigenvalues, in decreasing order, and orthonormal
 * `vectors` [count, size]. Every processor gives the same bits. */
tk_status tk_symmetric_eigen(tk_context *cx, double *matrix, size_t size, size_t stride,
                             size_t count, double *values, double *vectors);

#endif

/* The kernel of sqlite-tensor: all of the computing, with no SQLite in it.
 *
 * A call that can fail takes a tk_context first and returns a tk_status; the context then holds the
 * message. A context, and whatever was made with it, belongs to one thread at a time. The kernel
 * has no global state. tkernel_learning.h adds fits, profiles, models and training. */
#ifndef TKERNEL_H
#define TKERNEL_H

#ifdef __cplusplus
extern "C" {
#endif

#include "tkernel/analyzers.h"
#include "tkernel/arrange.h"
#include "tkernel/base.h"
#include "tkernel/batch.h"
#include "tkernel/chunk.h"
#include "tkernel/elementwise.h"
#include "tkernel/exchange.h"
#include "tkernel/reduce.h"
#include "tkernel/rows.h"
#include "tkernel/sketches.h"
#include "tkernel/sparse.h"
#include "tkernel/tensor.h"
#include "tkernel/text.h"

#ifdef __cplusplus
}
#endif

#endif

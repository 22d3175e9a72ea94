/* The answers of a sketch of quantiles. */
#ifndef TK_QUANTILES_SKETCH_H
#define TK_QUANTILES_SKETCH_H

#include "../kind.h"

/* Estimates the value that is at `rank` in sorted order, counted from 0. */
tk_status tk_sketch_value_at(tk_context *cx, tk_sketch *sketch, int64_t rank, tk_value *value);

#endif

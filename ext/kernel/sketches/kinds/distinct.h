/* The answer of a sketch of distinct values. */
#ifndef TK_DISTINCT_SKETCH_H
#define TK_DISTINCT_SKETCH_H

#include "../kind.h"

int64_t tk_sketch_distinct_count(const tk_sketch *sketch);

#endif

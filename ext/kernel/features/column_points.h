/* What a value means as a point, for the kinds that learn from whole vectors. */
#ifndef TK_COLUMN_POINTS_H
#define TK_COLUMN_POINTS_H

#include "../similarity/points.h"
#include "number_reader.h"

/* As tk_point_read, but a number is a vector of length 1, and a vector that holds a marker is
 * missing. One that is empty, or so large that sums of its squares might overflow, is an error. */
tk_status tk_read_column_point(tk_context *cx, const tk_fit_column *column, const tk_raw_name *raw,
                               const tk_value *value, tk_point_reader *reader, tk_point *point,
                               bool *missing);

#endif

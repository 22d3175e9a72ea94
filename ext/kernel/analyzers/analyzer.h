/* How an analyzer takes numbers that have already been summed. */
#ifndef TK_ANALYZER_H
#define TK_ANALYZER_H

#include "moments.h"

/* Adds the numbers of `moments` as one row, or with a negative `sign` takes them out. It may change
 * `moments`. It is an error for an analyzer by position. */
tk_status tk_analyzer_change_by_moments(tk_context *cx, tk_analyzer *analyzer, tk_moments *moments,
                                        const tk_value *weight, int sign);

#endif

/* What number, zscore, scale01 and robust share: a number or a vector goes in, and each position
 * gives one feature. */
#ifndef TK_POSITIONAL_H
#define TK_POSITIONAL_H

#include "numeric.h"

/* As tk_numeric_start, for a kind that scales. */
tk_status tk_positional_start_scaled(tk_context *cx, tk_learner *learner);
tk_status tk_positional_learn(tk_context *cx, tk_learner *learner, tk_learning_rows *rows);
bool tk_positional_is_valid(const tk_fit_column *column);
tk_status tk_positional_encode(tk_context *cx, tk_encoder *encoder, const tk_fit_column *column,
                               const tk_value *value, tk_scaling scaling);
/* As tk_numeric_describe, with the counts of a vector's positions. */
tk_status tk_positional_describe(tk_context *cx, const tk_fit_column *column, tk_buffer *out);

#define TK_POSITIONAL_METHODS                                                                      \
  .options =                                                                                       \
      TK_KIND_OPTIONS(TK_OPTION("log"), TK_FILL_OPTIONS, TK_OPTION("raw"), TK_WRITING_OPTIONS),    \
  .parameters_size = sizeof(tk_numeric_parameters), .state_size = sizeof(tk_numeric_learner),      \
  .learn = tk_positional_learn, .is_valid = tk_positional_is_valid,                                \
  .name_position = tk_numeric_name_position, TK_NUMERIC_METHODS

#endif

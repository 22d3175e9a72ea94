/* Joins a library's model to the fit that makes its features. What the file leaves open is settled
 * here, once, so that scoring needs no rule for it. */
#ifndef TK_MODEL_JOIN_H
#define TK_MODEL_JOIN_H

#include "../features/stored.h"
#include "draft.h"

/* The model is a view, so a section that changes is first copied to the draft. */
typedef struct tk_join {
  tk_model *model;
  tk_draft *draft;
  tk_text fit;
} tk_join;

/* compile.c */

tk_status tk_join_edit(tk_context *cx, const tk_join *join, tk_model_section section, char **bytes);

/* join_names.c */

/* Libraries call the columns of a bare matrix 0, f0 or x0, and so on. The model has names. */
tk_status tk_model_names_are_made_up(tk_context *cx, const tk_model *model, bool *made_up);
/* Renumbers the model's features as those of the fit that have their names. */
tk_status tk_join_by_name(tk_context *cx, const tk_join *join);

/* join_absent.c */

typedef enum { TK_ABSENT_IS_MISSING, TK_ABSENT_IS_ZERO, TK_ABSENT_IS_UNKNOWN } tk_absent_rule;

/* Makes XGBoost's trees treat an entry that a sparse row lacks as training did. If `rule` does not
 * say how that was, the splits must. */
tk_status tk_join_absent_entries(tk_context *cx, const tk_join *join, tk_absent_rule rule);

#endif

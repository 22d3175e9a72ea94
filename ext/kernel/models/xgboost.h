/* What the two halves of the XGBoost reader share. */
#ifndef TK_MODEL_XGBOOST_H
#define TK_MODEL_XGBOOST_H

#include "draft.h"

/* A whole number that XGBoost writes as text. An absent one leaves *count as it is. */
tk_status tk_xgboost_count(tk_context *cx, tk_draft *draft, tk_item item, int64_t *count);
/* `booster` is the file's gradient_booster. */
tk_status tk_read_xgboost_trees(tk_context *cx, tk_draft *draft, tk_item booster);
/* The names of categories, which files have from version 3.1. */
tk_status tk_read_xgboost_categories(tk_context *cx, tk_draft *draft, tk_item cats);

#endif

/* What the floors above and the SQL layer need of a model, beyond tkernel/model.h.
 *
 * A model is passed as its stored bytes (docs/model-format.md). Every library's file is compiled to
 * that one form, so there is one scorer, in score.h, and nothing is parsed for a row. */
#ifndef TK_MODEL_H
#define TK_MODEL_H

#include "../core/core.h"
#include "tkernel_learning.h"

/* What turns margins into a prediction. The numbers are stored. */
typedef enum tk_link {
  TK_LINK_IDENTITY = 0,
  TK_LINK_LOGISTIC = 1, /* of each margin, times the model's scale */
  TK_LINK_SOFTMAX = 2,
  TK_LINK_EXP = 3,
  TK_LINK_STEP = 4,          /* 1 above zero, else 0 */
  TK_LINK_ARGMAX = 5,        /* the position of the greatest margin */
  TK_LINK_SIGNED_SQUARE = 6, /* m·|m| */
  TK_LINK_SOFTPLUS = 7,      /* ln(1 + exp(m)) */
  TK_LINK_SORT = 8,          /* ascending, so that quantiles do not cross */
  TK_LINK_GAPS = 9,          /* the first margin, then each adds its softplus to the last result */
  TK_LINK_COUNT
} tk_link;

/* What TK_LINK_GAPS adds to each gap, as XGBoost does. */
#define TK_LEAST_GAP 1e-6

enum { TK_MAX_MODEL_OUTPUTS = 100000, TK_MAX_MODEL_WIDTH = INT32_MAX };

/* Fails unless it is a BLOB with a model's signature. */
tk_status tk_require_model(tk_context *cx, tk_value value);

#endif

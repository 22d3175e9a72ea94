/* How good predictions are, as scikit-learn measures it. */
#ifndef TK_METRICS_H
#define TK_METRICS_H

#include "../core/core.h"

typedef struct tk_metric_tally tk_metric_tally;

/* Free *metric even if this fails. */
tk_status tk_metric_new(tk_context *cx, tk_value name, tk_metric_tally **metric);
/* A row is skipped if either value is missing. */
tk_status tk_metric_add(tk_context *cx, tk_metric_tally *metric, tk_value y, tk_value prediction);
/* NaN if the rows do not define it. Call it once. */
tk_status tk_metric_finish(tk_context *cx, tk_metric_tally *metric, double *result);
void tk_metric_free(tk_context *cx, tk_metric_tally *metric);

/* Gives one row's log-loss, from the probability that was given to its class. */
double tk_log_loss(double chance);

#endif

/* The SQL names of training: the aggregate tmetric, and the table ttrain. */
#include "../../../kernel/training/metrics.h"
#include "../../host/host.h"

typedef struct metric_state {
  tk_metric_tally *metric;
} metric_state;

static tk_status metric_start(tsql_call *call, void *state) {
  tk_value name;
  TK_TRY(tsql_argument(call, 0, &name));
  return tk_metric_new(call->cx, name, &((metric_state *)state)->metric);
}

static tk_status metric_step(tsql_call *call, void *state) {
  tk_value y, prediction;
  TK_TRY(tsql_argument(call, 1, &y));
  TK_TRY(tsql_argument(call, 2, &prediction));
  return tk_metric_add(call->cx, ((metric_state *)state)->metric, y, prediction);
}

static tk_status metric_value(tsql_call *call, void *state) {
  tk_metric_tally *metric = ((metric_state *)state)->metric;
  double result = NAN;
  if (metric)
    TK_TRY(tk_metric_finish(call->cx, metric, &result));
  sqlite3_result_double(call->sql, result);
  return TK_OK;
}

static void metric_release(tk_context *cx, void *state) {
  tk_metric_free(cx, ((metric_state *)state)->metric);
}

static const tsql_aggregate metric_aggregate = {.state_size = sizeof(metric_state),
                                                .options = {"name"},
                                                .start = metric_start,
                                                .step = metric_step,
                                                .value = metric_value,
                                                .release = metric_release};

const tsql_function tsql_training_functions[] = {
    {"tmetric", 3, 3, .aggregate = &metric_aggregate},
    {0},
};

/* tsum, tmin, tmax, tmean, tvar, tsize, thistogram and tcovariance. */
#include "../../kernel/base/data_text.h"
#include "../host/host.h"

/* The state points to the kernel's object, and is NULL in a group without rows. */
typedef union analyzer_state {
  tk_analyzer *analyzer;
  tk_histogram *histogram;
  tk_covariance *covariance;
} analyzer_state;

/* Gives the first argument, or a null pointer if it is missing. */
static tk_status read_analyzer_row(tsql_call *call, const tk_tensor **row) {
  TK_TRY(tsql_input(call, 0, &call->inputs[0]));
  *row = call->inputs[0].missing ? NULL : tsql_tensor(call, 0);
  return TK_OK;
}

static tk_statistic statistic_of(const tsql_call *call) {
  return *(const tk_statistic *)call->function->data;
}

static tk_status statistic_start(tsql_call *call, void *state) {
  bool reduce = true;
  TK_TRY(tsql_option_flag(call, 1, "reduce_instance_dims", &reduce));
  analyzer_state *own = state;
  return tk_analyzer_new(call->cx, statistic_of(call), !reduce, &own->analyzer);
}

static tk_status change_statistic_by_sketch(tsql_call *call, const analyzer_state *state,
                                            tk_value sketch, bool adds) {
  tk_value weight;
  TK_TRY(tsql_argument(call, 2, &weight));
  return (adds ? tk_analyzer_add_sketch : tk_analyzer_remove_sketch)(
      call->cx, state->analyzer, sketch, call->argc < 3 ? NULL : &weight);
}

static inline tk_status change_statistic(tsql_call *call, const analyzer_state *state, bool adds) {
  tk_status (*change)(tk_context *, tk_analyzer *, const tk_tensor *, const tk_value *) =
      adds ? tk_analyzer_add : tk_analyzer_remove;
  if (sqlite3_value_type(call->argv[0]) == SQLITE_BLOB) {
    tk_value blob;
    TK_TRY(tsql_read_bytes(call->argv[0], SQLITE_BLOB, &blob));
    if (tk_is_sketch(&blob))
      return change_statistic_by_sketch(call, state, blob, adds);
  }
  const tk_tensor *row;
  TK_TRY(read_analyzer_row(call, &row));
  if (call->argc < 3)
    return row ? change(call->cx, state->analyzer, row, NULL) : TK_OK;
  tk_value weight;
  TK_TRY(tsql_argument(call, 2, &weight));
  tk_status status = tk_read_data_number(call->cx, weight, &weight);
  TK_TRY(TK_AT(call->cx, status, "weight"));
  if (weight.type == TK_NULL)
    return TK_OK;
  return row ? change(call->cx, state->analyzer, row, &weight) : tk_check_weight(call->cx, weight);
}

static tk_status statistic_step(tsql_call *call, void *state) {
  return change_statistic(call, state, true);
}

static tk_status statistic_inverse(tsql_call *call, void *state) {
  return change_statistic(call, state, false);
}

/* A lone argument that is a number has no option to check and nothing to parse. */
static void statistic_quick_step(sqlite3_context *sql, int argc, sqlite3_value **argv) {
  tk_value number;
  int type = argc == 1 ? sqlite3_value_type(argv[0]) : SQLITE_NULL;
  tsql_group *group = type <= SQLITE_FLOAT ? tsql_running_group(sql) : NULL;
  if (!group) {
    tsql_aggregate_step(sql, argc, argv);
    return;
  }
  if (type == SQLITE_FLOAT) {
    number.type = TK_REAL;
    number.real = sqlite3_value_double(argv[0]);
  } else {
    number.type = TK_INTEGER;
    number.integer = sqlite3_value_int64(argv[0]);
  }
  const analyzer_state *state = (void *)group->state;
  tk_status status = tk_analyzer_add_number(&group->context, state->analyzer, &number);
  if (status != TK_OK)
    tsql_group_fail(sql, group, status);
}

static tk_status statistic_value(tsql_call *call, void *state) {
  tk_analyzer *analyzer = ((analyzer_state *)state)->analyzer;
  tk_value result = statistic_of(call) == TK_STATISTIC_SIZE ? tk_integer(0) : tk_null();
  if (analyzer)
    TK_TRY(tk_analyzer_result(call->cx, analyzer, false, &call->out, &result));
  if (result.type != TK_BLOB)
    tsql_result_value(call->sql, &result);
  return TK_OK;
}

static void statistic_release(tk_context *cx, void *state) {
  tk_analyzer_free(cx, ((analyzer_state *)state)->analyzer);
}

static tk_status histogram_start(tsql_call *call, void *state) {
  tk_value boundaries;
  TK_TRY(tsql_argument(call, 1, &boundaries));
  return tk_histogram_new(call->cx, boundaries, &((analyzer_state *)state)->histogram);
}

static tk_status histogram_step(tsql_call *call, void *state) {
  const tk_tensor *row;
  TK_TRY(read_analyzer_row(call, &row));
  return row ? tk_histogram_add(call->cx, ((analyzer_state *)state)->histogram, row) : TK_OK;
}

static tk_status histogram_value(tsql_call *call, void *state) {
  const tk_histogram *histogram = ((analyzer_state *)state)->histogram;
  if (!histogram)
    return TK_OK;
  size_t bins;
  const int64_t *counts = tk_histogram_counts(histogram, &bins);
  return tk_json_append_integers(call->cx, &call->out, counts, bins);
}

static void histogram_release(tk_context *cx, void *state) {
  tk_histogram_free(cx, ((analyzer_state *)state)->histogram);
}

static tk_status covariance_start(tsql_call *call, void *state) {
  return tk_covariance_new(call->cx, &((analyzer_state *)state)->covariance);
}

static tk_status covariance_step(tsql_call *call, void *state) {
  const tk_tensor *row;
  TK_TRY(read_analyzer_row(call, &row));
  return row ? tk_covariance_add(call->cx, ((analyzer_state *)state)->covariance, row) : TK_OK;
}

static tk_status covariance_value(tsql_call *call, void *state) {
  tk_covariance *covariance = ((analyzer_state *)state)->covariance;
  return covariance ? tk_covariance_result(call->cx, covariance, &call->out) : TK_OK;
}

static void covariance_release(tk_context *cx, void *state) {
  tk_covariance_free(cx, ((analyzer_state *)state)->covariance);
}

#define STATISTIC_AGGREGATE(inverse_step)                                                          \
  {                                                                                                \
    .state_size = sizeof(analyzer_state), .first_option = 1, .options = {"reduce_instance_dims"},  \
    .start = statistic_start, .step = statistic_step, .value = statistic_value,                    \
    .inverse = (inverse_step), .release = statistic_release, .quick_step = statistic_quick_step    \
  }

static const tsql_aggregate plain_statistic = STATISTIC_AGGREGATE(NULL);
static const tsql_aggregate window_statistic = STATISTIC_AGGREGATE(statistic_inverse);

static const tsql_aggregate histogram_aggregate = {.state_size = sizeof(analyzer_state),
                                                   .first_option = 1,
                                                   .options = {"boundaries"},
                                                   .start = histogram_start,
                                                   .step = histogram_step,
                                                   .value = histogram_value,
                                                   .release = histogram_release};

static const tsql_aggregate covariance_aggregate = {.state_size = sizeof(analyzer_state),
                                                    .start = covariance_start,
                                                    .step = covariance_step,
                                                    .value = covariance_value,
                                                    .release = covariance_release};

#define STATISTIC_FUNCTION(name, most, kind, statistic)                                            \
  {                                                                                                \
    name, 1, most, .result = TSQL_TENSOR, .aggregate = &(kind),                                    \
                   .data = &(const tk_statistic){statistic},                                       \
  }

const tsql_function tsql_analyzer_functions[] = {
    STATISTIC_FUNCTION("tsum", 2, window_statistic, TK_STATISTIC_SUM),
    STATISTIC_FUNCTION("tmin", 2, plain_statistic, TK_STATISTIC_MIN),
    STATISTIC_FUNCTION("tmax", 2, plain_statistic, TK_STATISTIC_MAX),
    STATISTIC_FUNCTION("tmean", 3, window_statistic, TK_STATISTIC_MEAN),
    STATISTIC_FUNCTION("tvar", 2, window_statistic, TK_STATISTIC_VARIANCE),
    STATISTIC_FUNCTION("tsize", 2, window_statistic, TK_STATISTIC_SIZE),
    {"thistogram", 2, 2, .result = TSQL_JSON, .aggregate = &histogram_aggregate},
    {"tcovariance", 1, 1, .result = TSQL_TENSOR, .aggregate = &covariance_aggregate},
    {0},
};

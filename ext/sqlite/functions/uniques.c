/* tuniques, tcounts and tdistinct: the distinct values of a group, and how many there are. */
#include "../host/host.h"

/* Either object is NULL in a group without rows. */
typedef union uniques_state {
  tk_top_finder *finder;
  tk_distinct_counter *counter;
} uniques_state;

static bool gives_counts(const tsql_function *function) {
  return *(const bool *)function->data;
}

/* The weight follows the options, of which tcounts has one fewer. */
static bool has_weight(const tsql_function *function, int argc) {
  return argc == function->most;
}

static tk_status uniques_start(tsql_call *call, void *state) {
  tk_value top_k;
  tk_value threshold = tk_null();
  tk_vocab_options options;
  TK_TRY(tsql_argument(call, 1, &top_k));
  if (!gives_counts(call->function))
    TK_TRY(tsql_argument(call, 2, &threshold));
  TK_TRY(tk_option_vocab(call->cx, top_k, threshold, &options));
  options.weighted = has_weight(call->function, call->argc);
  return tk_top_finder_new(call->cx, &options, &((uniques_state *)state)->finder);
}

static inline tk_status count_row(tk_context *cx, const uniques_state *state, sqlite3_value *given,
                                  sqlite3_value *given_weight) {
  tk_value value, weight;
  TK_TRY(tsql_read_value(given, &value));
  if (given_weight)
    TK_TRY(tsql_read_value(given_weight, &weight));
  return tk_top_finder_add(cx, state->finder, &value, given_weight ? &weight : NULL);
}

static tk_status uniques_step(tsql_call *call, void *state) {
  bool weighted = has_weight(call->function, call->argc);
  return count_row(call->cx, state, call->argv[0], weighted ? call->argv[call->argc - 1] : NULL);
}

static void uniques_quick_step(sqlite3_context *sql, int argc, sqlite3_value **argv) {
  tsql_group *group = tsql_running_group(sql);
  bool weighted = group && has_weight(group->function, argc);
  if (!group || !tsql_same_integer_options(group, argc - 1 - weighted, argv + 1)) {
    tsql_aggregate_step(sql, argc, argv);
    return;
  }
  tk_status status =
      count_row(&group->context, (void *)group->state, argv[0], weighted ? argv[argc - 1] : NULL);
  if (status != TK_OK)
    tsql_group_fail(sql, group, status);
}

static tk_status uniques_value(tsql_call *call, void *state) {
  tk_top_finder *finder = ((uniques_state *)state)->finder;
  if (!finder)
    return tk_buffer_append_string(call->cx, &call->out, "[]");
  return tk_top_finder_json(call->cx, finder, gives_counts(call->function), &call->out);
}

static void uniques_release(tk_context *cx, void *state) {
  tk_top_finder_free(cx, ((uniques_state *)state)->finder);
}

static tk_status distinct_start(tsql_call *call, void *state) {
  return tk_distinct_counter_new(call->cx, &((uniques_state *)state)->counter);
}

static tk_status distinct_step(tsql_call *call, void *state) {
  tk_value value;
  TK_TRY(tsql_read_value(call->argv[0], &value));
  return tk_distinct_counter_add(call->cx, ((uniques_state *)state)->counter, &value);
}

static tk_status distinct_value(tsql_call *call, void *state) {
  tk_distinct_counter *counter = ((uniques_state *)state)->counter;
  int64_t count = 0;
  if (counter)
    TK_TRY(tk_distinct_counter_result(call->cx, counter, &count));
  sqlite3_result_int64(call->sql, count);
  return TK_OK;
}

static void distinct_release(tk_context *cx, void *state) {
  tk_distinct_counter_free(cx, ((uniques_state *)state)->counter);
}

#define UNIQUES_AGGREGATE(...)                                                                     \
  {                                                                                                \
    .state_size = sizeof(uniques_state), .first_option = 1, .options = {__VA_ARGS__},              \
    .start = uniques_start, .step = uniques_step, .value = uniques_value,                          \
    .release = uniques_release, .quick_step = uniques_quick_step                                   \
  }

static const tsql_aggregate uniques_aggregate = UNIQUES_AGGREGATE("top_k", "frequency_threshold");
static const tsql_aggregate counts_aggregate = UNIQUES_AGGREGATE("top_k");
static const tsql_aggregate distinct_aggregate = {.state_size = sizeof(uniques_state),
                                                  .start = distinct_start,
                                                  .step = distinct_step,
                                                  .value = distinct_value,
                                                  .release = distinct_release};
static const bool values_alone = false, with_counts = true;

const tsql_function tsql_uniques_functions[] = {
    {"tuniques", 1, 4, .result = TSQL_JSON, .aggregate = &uniques_aggregate, .data = &values_alone},
    {"tcounts", 1, 3, .result = TSQL_JSON, .aggregate = &counts_aggregate, .data = &with_counts},
    {"tdistinct", 1, 1, .aggregate = &distinct_aggregate},
    {0},
};

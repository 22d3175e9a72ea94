/* tquantiles and tquantile. */
#include "../host/host.h"

/* The finder is NULL in a group without rows. */
typedef struct quantile_state {
  tk_quantile_finder *finder;
  int64_t buckets;
  tsql_kept_value given_shares;
  tk_input shares;
} quantile_state;

static tk_status boundaries_start(tsql_call *call, void *state) {
  quantile_state *own = state;
  TK_TRY(tsql_option_integer(call, 1, "num_buckets", 1, TK_MAX_BUCKETS, &own->buckets));
  if (own->buckets == 0)
    return TK_FAIL(call->cx, "num_buckets must be an integer, not NULL");
  return tk_quantile_finder_new(call->cx, &own->finder);
}

static tk_status shares_start(tsql_call *call, void *state) {
  quantile_state *own = state;
  tk_value given;
  TK_TRY(tsql_argument(call, 1, &given));
  TK_TRY(tsql_keep_value(&own->given_shares, given));
  tk_status status = tk_input_read(call->cx, own->given_shares.value, &own->shares);
  TK_TRY(TK_AT(call->cx, status, "q"));
  TK_TRY(tk_check_shares(call->cx, &own->shares.tensor));
  return tk_quantile_finder_new(call->cx, &own->finder);
}

static tk_status quantile_step(tsql_call *call, void *state) {
  tk_value value;
  TK_TRY(tsql_read_value(call->argv[0], &value));
  return tk_quantile_finder_add(call->cx, ((quantile_state *)state)->finder, &value);
}

static tk_status boundaries_value(tsql_call *call, void *state) {
  const quantile_state *own = state;
  return own->finder
             ? tk_quantile_finder_boundaries(call->cx, own->finder, own->buckets, &call->out)
             : TK_OK;
}

static tk_status shares_value(tsql_call *call, void *state) {
  const quantile_state *own = state;
  tk_value result = tk_null();
  if (own->finder)
    TK_TRY(tk_quantile_finder_at(call->cx, own->finder, &own->shares.tensor, &call->out, &result));
  if (result.type != TK_STRING)
    tsql_result_value(call->sql, &result);
  return TK_OK;
}

static void quantile_release(tk_context *cx, void *state) {
  quantile_state *own = state;
  tk_quantile_finder_free(cx, own->finder);
  tsql_kept_value_free(&own->given_shares);
  tk_input_free(cx, &own->shares);
}

#define QUANTILE_AGGREGATE(option, start_group, give_value)                                        \
  {                                                                                                \
    .state_size = sizeof(quantile_state), .first_option = 1, .options = {option},                  \
    .start = (start_group), .step = quantile_step, .value = (give_value),                          \
    .release = quantile_release                                                                    \
  }

static const tsql_aggregate boundaries_aggregate =
    QUANTILE_AGGREGATE("num_buckets", boundaries_start, boundaries_value);
static const tsql_aggregate shares_aggregate = QUANTILE_AGGREGATE("q", shares_start, shares_value);

const tsql_function tsql_quantile_functions[] = {
    {"tquantiles", 2, 2, .result = TSQL_JSON, .aggregate = &boundaries_aggregate},
    {"tquantile", 2, 2, .result = TSQL_JSON, .aggregate = &shares_aggregate},
    {0},
};

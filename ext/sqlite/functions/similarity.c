/* The SQL names that compare vectors. */
#include "../../kernel/similarity/points.h"
#include "../host/host.h"

static tk_status similarity_score(tsql_call *call) {
  tk_value a, b, raw_name;
  const tk_raw_type *raw = NULL;
  double score;
  TK_TRY(tsql_argument(call, 0, &a));
  TK_TRY(tsql_argument(call, 1, &b));
  TK_TRY(tsql_argument(call, 2, &raw_name));
  TK_TRY(tk_option_raw_type(call->cx, "raw", raw_name, &raw));
  TK_TRY(tk_score_values(call->cx, *(const tk_metric *)call->function->data, a, b, raw, &score));
  if (!isnan(score))
    sqlite3_result_double(call->sql, score);
  return TK_OK;
}

static tk_status similarity_normalize(tsql_call *call) {
  return tk_tensor_normalize(call->cx, tsql_tensor(call, 0), &call->out);
}

static const tk_metric similarity_metrics[] = {TK_DOT, TK_COSINE, TK_DISTANCE};

const tsql_function tsql_similarity_functions[] = {
    {"tensor_dot", 2, 3, 0, TSQL_NOTHING, similarity_score, .data = &similarity_metrics[0]},
    {"tensor_cosine", 2, 3, 0, TSQL_NOTHING, similarity_score, .data = &similarity_metrics[1]},
    {"tensor_distance", 2, 3, 0, TSQL_NOTHING, similarity_score, .data = &similarity_metrics[2]},
    {"tensor_normalize", 1, 1, 1, TSQL_TENSOR, .scalar = similarity_normalize},
    {0},
};

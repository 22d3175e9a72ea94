/* tfit, and the functions that apply and describe its result. A fit is read in place at each call,
 * so none of them keeps anything between rows. */
#include "tokenizer.h"

/* The arguments after the spec or the fit. */
typedef struct fit_row {
  size_t count;
  tk_value values[TK_MAX_FIT_COLUMNS];
} fit_row;

static tk_status read_fit_row(const tsql_call *call, fit_row *row) {
  row->count = (size_t)call->argc - 1;
  if (row->count > TK_MAX_FIT_COLUMNS)
    return TK_FAIL(call->cx, "expected at most %d values, not %zu", TK_MAX_FIT_COLUMNS, row->count);
  for (size_t i = 0; i < row->count; i++)
    TK_TRY(tsql_read_value(call->argv[i + 1], &row->values[i]));
  return TK_OK;
}

static tk_status tfit_start(tsql_call *call, void *fitter) {
  tk_value spec;
  TK_TRY(tsql_argument(call, 0, &spec));
  if (spec.type != TK_STRING)
    return TK_FAIL(call->cx, "spec must be text, not %s", tk_quote(spec).text);
  return tk_fitter_new(call->cx, spec.text, fitter);
}

static tk_status tfit_step(tsql_call *call, void *state) {
  fit_row row;
  tk_tokenizer tokenizer = tsql_tokenizer(NULL);
  TK_TRY(read_fit_row(call, &row));
  return tk_fitter_add(call->cx, *(tk_fitter **)state, &tokenizer, row.values, row.count);
}

static tk_status tfit_value(tsql_call *call, void *state) {
  tk_fitter *fitter = *(tk_fitter **)state;
  return fitter ? tk_fitter_finish(call->cx, fitter, &call->out) : TK_OK;
}

static void tfit_release(tk_context *cx, void *state) {
  tk_fitter_free(cx, *(tk_fitter **)state);
}

static const tsql_aggregate tfit_aggregate = {.state_size = sizeof(tk_fitter *),
                                              .options = {"spec"},
                                              .start = tfit_start,
                                              .step = tfit_step,
                                              .value = tfit_value,
                                              .release = tfit_release};

/* The first argument: a BLOB or NULL. */
static tk_status read_fit(const tsql_call *call, tk_value *fit) {
  TK_TRY(tsql_argument(call, 0, fit));
  if (fit->type == TK_BLOB || fit->type == TK_NULL)
    return TK_OK;
  return TK_FAIL(call->cx, "expected a fit from tfit, not %s", tk_quote(*fit).text);
}

static tk_status call_apply(tsql_call *call) {
  tk_value fit;
  fit_row row;
  TK_TRY(read_fit(call, &fit));
  if (fit.type == TK_NULL)
    return TK_OK;
  tk_tokenizer tokenizer = tsql_tokenizer(NULL);
  TK_TRY(read_fit_row(call, &row));
  return tk_fit_apply(call->cx, fit.text, &tokenizer, row.values, row.count, &call->out);
}

static tk_status call_apply_column(tsql_call *call) {
  tk_value fit;
  tk_value name;
  tk_value value;
  tk_value plain;
  TK_TRY(read_fit(call, &fit));
  if (fit.type == TK_NULL)
    return TK_OK;
  TK_TRY(tsql_argument(call, 1, &name));
  TK_TRY(tsql_argument(call, 2, &value));
  if (name.type != TK_STRING)
    return TK_FAIL(call->cx, "name must be text, not %s", tk_quote(name).text);
  tk_tokenizer tokenizer = tsql_tokenizer(NULL);
  TK_TRY(
      tk_fit_apply_column(call->cx, fit.text, &tokenizer, name.text, &value, &plain, &call->out));
  if (plain.type != TK_NULL)
    tsql_result_value(call->sql, &plain);
  return TK_OK;
}

static tk_status call_feature_names(tsql_call *call) {
  tk_value fit;
  TK_TRY(read_fit(call, &fit));
  return fit.type == TK_NULL ? TK_OK : tk_json_append_feature_names(call->cx, &call->out, fit.text);
}

static tk_status call_fit_json(tsql_call *call) {
  tk_value fit;
  TK_TRY(read_fit(call, &fit));
  return fit.type == TK_NULL ? TK_OK : tk_json_append_fit(call->cx, &call->out, fit.text);
}

static const tsql_function fit_functions[] = {
    {"tfit", 1, TSQL_MANY, .result = TSQL_BLOB, .aggregate = &tfit_aggregate},
    {"tensor_apply", 1, TSQL_MANY, .result = TSQL_TENSOR, .scalar = call_apply},
    {"tensor_apply_column", 3, 3, .result = TSQL_TENSOR, .scalar = call_apply_column},
    {"tensor_feature_names", 1, 1, .result = TSQL_JSON, .scalar = call_feature_names},
    {"tensor_fit_json", 1, 1, .result = TSQL_JSON, .scalar = call_fit_json},
};

int tsql_register_fits(tsql_connection *connection) {
  return TSQL_REGISTER(connection, fit_functions);
}

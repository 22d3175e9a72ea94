/* The aggregates that make fits and parts, and the functions that apply and describe a fit. A fit
 * is read in place at each call, so none of them keeps anything between rows. */
#include "../../../kernel/features/kind.h"
#include "../../../kernel/features/record.h"
#include "../../../kernel/models/model.h"
#include "../../host/tokenizer.h"

/* A row is made of the arguments after the spec or the fit. */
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

static tk_fitter_options fitter_options(bool makes_part) {
  return (tk_fitter_options){.tokenizers = tsql_tokenizers(), .makes_part = makes_part};
}

static tk_status start_fitter(tsql_call *call, bool makes_part, tk_fitter **fitter) {
  tk_fitter_options options = fitter_options(makes_part);
  tk_value spec;
  TK_TRY(tsql_argument(call, 0, &spec));
  if (spec.type != TK_STRING)
    return TK_FAIL(call->cx, "spec must be text, not %s", tk_describe_value(spec).text);
  TK_TRY(tk_fitter_of_spec(call->cx, spec.text, &options, fitter));
  tk_fitter_watch_labels(*fitter);
  return TK_OK;
}

static tk_status tfit_start(tsql_call *call, void *fitter) {
  return start_fitter(call, false, fitter);
}

static tk_status tfit_part_start(tsql_call *call, void *fitter) {
  return start_fitter(call, true, fitter);
}

static tk_status tfit_step(tsql_call *call, void *state) {
  fit_row row;
  TK_TRY(read_fit_row(call, &row));
  return tk_fitter_add_row(call->cx, *(tk_fitter **)state, row.values, row.count);
}

static tk_status tfit_merge_step(tsql_call *call, void *fitter) {
  tk_fitter_options options = fitter_options(true);
  tk_value part;
  TK_TRY(tsql_argument(call, 0, &part));
  if (part.type == TK_NULL)
    return TK_OK;
  if (part.type != TK_BLOB)
    return TK_FAIL(call->cx, "expected a part from tfit_part, not %s", tk_quote(part).text);
  return tk_fitter_add_part(call->cx, fitter, &options, part.text);
}

static tk_status tfit_value(tsql_call *call, void *state) {
  tk_fitter *fitter = *(tk_fitter **)state;
  return fitter ? tk_fitter_finish(call->cx, fitter, &call->out) : TK_OK;
}

static tk_status tfit_part_value(tsql_call *call, void *state) {
  tk_fitter *fitter = *(tk_fitter **)state;
  return fitter ? tk_fitter_write_part(call->cx, fitter, &call->out) : TK_OK;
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

static const tsql_aggregate tfit_part_aggregate = {.state_size = sizeof(tk_fitter *),
                                                   .options = {"spec"},
                                                   .start = tfit_part_start,
                                                   .step = tfit_step,
                                                   .value = tfit_part_value,
                                                   .release = tfit_release};

static const tsql_aggregate tfit_merge_aggregate = {.state_size = sizeof(tk_fitter *),
                                                    .step = tfit_merge_step,
                                                    .value = tfit_part_value,
                                                    .release = tfit_release};

/* Reads the first argument, which must be a BLOB or NULL. */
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
  TK_TRY(read_fit_row(call, &row));
  return tk_apply_to_row(call->cx, fit.text, tsql_tokenizers(), row.values, row.count, &call->out);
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
  TK_TRY(tk_apply_to_column(call->cx, fit.text, tsql_tokenizers(), name.text, &value, &plain,
                            &call->out));
  if (plain.type != TK_NULL)
    tsql_result_value(call->sql, &plain);
  return TK_OK;
}

typedef struct fit_description {
  tk_status (*append)(tk_context *cx, tk_buffer *out, tk_text fit);
} fit_description;

static tk_status call_describe_fit(tsql_call *call) {
  const fit_description *description = call->function->data;
  tk_value fit;
  TK_TRY(read_fit(call, &fit));
  return fit.type == TK_NULL ? TK_OK : description->append(call->cx, &call->out, fit.text);
}

static tk_status call_fit_spec(tsql_call *call) {
  tk_value fit;
  TK_TRY(read_fit(call, &fit));
  return fit.type == TK_NULL ? TK_OK : tk_fit_append_spec(call->cx, fit.text, &call->out);
}

static tk_status finish_part(tsql_call *call, tk_text part) {
  tk_fitter_options options = fitter_options(false);
  tk_fitter *fitter = NULL;
  tk_status status = tk_fitter_add_part(call->cx, &fitter, &options, part);
  if (status == TK_OK)
    status = tk_fitter_finish(call->cx, fitter, &call->out);
  tk_fitter_free(call->cx, fitter);
  return status;
}

static tk_status call_fit(tsql_call *call) {
  tk_value given;
  TK_TRY(tsql_argument(call, 0, &given));
  tk_blob_kind kind = given.type == TK_BLOB ? tk_blob_kind_of(given.text) : TK_BLOB_OTHER;
  if (given.type == TK_NULL)
    return TK_OK;
  if (kind == TK_BLOB_PART)
    return finish_part(call, given.text);
  if (kind == TK_BLOB_MODEL)
    TK_TRY(tk_model_fit(call->cx, given.text, &given.text));
  else if (kind != TK_BLOB_FIT)
    return TK_FAIL(call->cx, "expected a part, a model or a fit, not %s",
                   tk_describe_value(given).text);
  TK_TRY(tk_fit_open(call->cx, given.text, &(tk_fit){0}));
  return tk_buffer_append(call->cx, &call->out, given.text.bytes, given.text.size);
}

static tk_status write_record_of_arguments(tsql_call *call, tk_array *storage) {
  TK_TRY(tk_array_grow(call->cx, storage, (size_t)call->argc * sizeof(tk_value)));
  tk_value *pairs = storage->data;
  for (int i = 0; i < call->argc; i++)
    TK_TRY(tsql_read_value(call->argv[i], &pairs[i]));
  if (tk_is_record(pairs))
    return tk_record_join(call->cx, pairs, (size_t)call->argc, &call->out);
  return tk_record_write(call->cx, pairs, (size_t)call->argc / 2, &call->out);
}

static tk_status call_record(tsql_call *call) {
  tk_value first;
  TK_TRY(tsql_argument(call, 0, &first));
  if (call->argc == 1 && first.type == TK_STRING)
    return tk_record_of_json(call->cx, first.text, &call->out);
  if (call->argc == 1 && !tk_is_record(&first))
    return TK_FAIL(call->cx, "expected a JSON object, or names and values, not %s",
                   tk_describe_value(first).text);
  if (call->argc % 2 && !tk_is_record(&first))
    return TK_FAIL(call->cx, "expected a value after each name, but there are %d arguments",
                   call->argc);
  tk_array storage = {0};
  tk_status status = write_record_of_arguments(call, &storage);
  tk_array_free(call->cx, &storage);
  return status;
}

static const fit_description names_description = {tk_json_append_feature_names},
                             json_description = {tk_json_append_fit};

const tsql_function tsql_fit_functions[] = {
    {"tfit", 1, TSQL_MANY, .result = TSQL_BLOB, .aggregate = &tfit_aggregate},
    {"tfit_part", 1, TSQL_MANY, .result = TSQL_BLOB, .aggregate = &tfit_part_aggregate},
    {"tfit_merge", 1, 1, .result = TSQL_BLOB, .aggregate = &tfit_merge_aggregate},
    {"tensor_fit", 1, 1, .result = TSQL_BLOB, .scalar = call_fit},
    {"tensor_record", 1, TSQL_MANY, .result = TSQL_BLOB, .scalar = call_record},
    {"tensor_apply", 1, TSQL_MANY, .result = TSQL_TENSOR, .scalar = call_apply},
    {"tensor_apply_column", 3, 3, .result = TSQL_TENSOR, .scalar = call_apply_column},
    {"tensor_feature_names", 1, 1, .result = TSQL_JSON, .scalar = call_describe_fit,
     .data = &names_description},
    {"tensor_fit_json", 1, 1, .result = TSQL_JSON, .scalar = call_describe_fit,
     .data = &json_description},
    {"tensor_fit_spec", 1, 1, .result = TSQL_TEXT, .scalar = call_fit_spec},
    {0},
};

/* tensor_number and tensor_date, which read one value as a fit's column would. */
#include "../../kernel/base/data_text.h"
#include "../../kernel/syntax/dates.h"
#include "../../kernel/syntax/option_text.h"
#include "../host/host.h"

static const tk_option *const number_options = TK_OPTIONS(TK_WRITING_OPTIONS);

static tk_status parse_number_options(tk_context *cx, tk_value text, tk_writing *writing) {
  tk_options options = {.declared = number_options};
  tk_status status = tk_options_parse(cx, text, &options);
  if (status == TK_OK)
    status = tk_writing_of_options(cx, &options, writing);
  tk_options_free(cx, &options);
  return status;
}

/* Constant options are parsed once for a statement. */
static tk_status read_number_options(tsql_call *call, tk_writing *writing) {
  tk_writing *kept = sqlite3_get_auxdata(call->sql, 1);
  tk_value text;
  if (kept) {
    *writing = *kept;
    return TK_OK;
  }
  TK_TRY(tsql_argument(call, 1, &text));
  TK_TRY(parse_number_options(call->cx, text, writing));
  if (!(kept = sqlite3_malloc(sizeof *kept)))
    return TK_NO_MEMORY;
  *kept = *writing;
  sqlite3_set_auxdata(call->sql, 1, kept, sqlite3_free);
  return TK_OK;
}

static tk_status call_number(tsql_call *call) {
  tk_writing writing = tk_plain_writing;
  tk_value value;
  TK_TRY(tsql_argument(call, 0, &value));
  if (call->argc > 1)
    TK_TRY(read_number_options(call, &writing));
  TK_TRY(tk_read_written(call->cx, &writing, value, &value));
  tsql_result_value(call->sql, &value);
  return TK_OK;
}

static tk_status call_date(tsql_call *call) {
  tk_value value, format;
  int64_t pivot = 0;
  tk_date date;
  bool present;
  TK_TRY(tsql_argument(call, 0, &value));
  TK_TRY(tsql_argument(call, 1, &format));
  TK_TRY(tsql_option_integer(call, 2, "pivot", TK_LEAST_PIVOT, TK_GREATEST_PIVOT, &pivot));
  if (format.type == TK_STRING)
    TK_TRY(tk_check_date_format(call->cx, format.text));
  else if (format.type != TK_NULL)
    return TK_FAIL(call->cx, "format must be text, not %s", tk_quote(format).text);
  TK_TRY(tk_read_written_date(call->cx, &(tk_writing){.pivot = (uint16_t)pivot},
                              format.type == TK_STRING ? format.text : tk_text_of(""), &value,
                              &date, &present));
  return present ? tk_append_iso_date(call->cx, &call->out, date) : TK_OK;
}

const tsql_function tsql_written_functions[] = {
    {"tensor_number", 1, 2, .scalar = call_number},
    {"tensor_date", 1, 3, .result = TSQL_TEXT, .scalar = call_date},
    {0},
};

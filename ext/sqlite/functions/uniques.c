/* tuniques and tcounts: the distinct values of a group, most frequent first. */
#include "../../kernel/rows/rows.h"
#include "../host/host.h"

typedef struct uniques_state {
  tk_vocab *vocab;
} uniques_state;

static tk_status uniques_start(tsql_call *call, void *state) {
  tk_value top_k;
  tk_value threshold;
  tk_vocab_options options;
  TK_TRY(tsql_argument(call, 1, &top_k));
  TK_TRY(tsql_argument(call, 2, &threshold));
  TK_TRY(tk_option_vocab(call->cx, top_k, threshold, &options));
  return tk_vocab_new(call->cx, &options, &((uniques_state *)state)->vocab);
}

static tk_status count_elements(tk_context *cx, const uniques_state *state, tk_text bytes) {
  tk_tensor x;
  tk_status status = tk_tensor_decode(cx, bytes, &x);
  TK_TRY(TK_AT(cx, status, "to count whole BLOBs use tvocab"));
  return tk_vocab_add_elements(cx, state->vocab, &x);
}

static inline tk_status count_value(tk_context *cx, const uniques_state *state,
                                    const tk_value *value) {
  return value->type == TK_BLOB ? count_elements(cx, state, value->text)
                                : tk_vocab_add(cx, state->vocab, value);
}

static tk_status uniques_step(tsql_call *call, void *state) {
  tk_value value;
  TK_TRY(tsql_read_value(call->argv[0], &value));
  return count_value(call->cx, state, &value);
}

static void uniques_quick_step(sqlite3_context *sql, int argc, sqlite3_value **argv) {
  tsql_group *group = tsql_running_group(sql);
  tk_value value;
  if (!group || !tsql_same_integer_options(group, argc - 1, argv + 1)) {
    tsql_aggregate_step(sql, argc, argv);
    return;
  }
  tk_status status = tsql_read_value(argv[0], &value);
  if (status == TK_OK)
    status = count_value(&group->context, (void *)group->state, &value);
  if (status != TK_OK)
    tsql_group_fail(sql, group, status);
}

static tk_status uniques_value(tsql_call *call, void *state) {
  tk_vocab *vocab = ((uniques_state *)state)->vocab;
  const bool *counted = call->function->data;
  if (!vocab)
    return tk_buffer_append_string(call->cx, &call->out, "[]");
  return (*counted ? tk_vocab_counts_json : tk_vocab_json)(call->cx, vocab, &call->out);
}

static void uniques_release(tk_context *cx, void *state) {
  tk_vocab_free(cx, ((uniques_state *)state)->vocab);
}

static const tsql_aggregate uniques_aggregate = {.state_size = sizeof(uniques_state),
                                                 .first_option = 1,
                                                 .options = {"top_k", "frequency_threshold"},
                                                 .start = uniques_start,
                                                 .step = uniques_step,
                                                 .value = uniques_value,
                                                 .release = uniques_release,
                                                 .quick_step = uniques_quick_step};
static const bool values_alone = false, with_counts = true;

const tsql_function tsql_uniques_functions[] = {
    {"tuniques", 1, 3, .result = TSQL_JSON, .aggregate = &uniques_aggregate, .data = &values_alone},
    {"tcounts", 1, 2, .result = TSQL_JSON, .aggregate = &uniques_aggregate, .data = &with_counts},
    {0},
};

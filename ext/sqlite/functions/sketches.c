/* tsketch, tensor_sketch and tensor_sketch_json. */
#include "../../kernel/base/signature.h"
#include "../host/host.h"

typedef struct sketch_state {
  tk_sketch *sketch; /* It is NULL in a group without rows. */
} sketch_state;

static tk_status sketch_start(tsql_call *call, void *state) {
  tk_value kind;
  TK_TRY(tsql_argument(call, 0, &kind));
  if (tk_is_sketch(&kind))
    return TK_FAIL(call->cx, "the kind comes first, as in tsketch('distinct', x)");
  return tk_sketch_new(call->cx, kind, &((sketch_state *)state)->sketch);
}

static inline tk_status sketch_row(tk_context *cx, const sketch_state *state, int argc,
                                   sqlite3_value **argv) {
  tk_value value, weight;
  TK_TRY(tsql_read_value(argv[1], &value));
  if (argc > 2)
    TK_TRY(tsql_read_value(argv[2], &weight));
  return tk_sketch_add(cx, state->sketch, &value, argc > 2 ? &weight : NULL);
}

static tk_status sketch_step(tsql_call *call, void *state) {
  return sketch_row(call->cx, state, call->argc, call->argv);
}

/* A group runs only if its first kind was text, which is kept with a terminator. For so short a
 * word this loop is quicker than strcmp. */
static bool has_first_kind(const tsql_group *group, sqlite3_value *kind) {
  const char *first = group->options[0].bytes, *text = (const char *)sqlite3_value_text(kind);
  if (!text)
    return false;
  for (; *text == *first; text++, first++)
    if (!*text)
      return true;
  return false;
}

static void sketch_quick_step(sqlite3_context *sql, int argc, sqlite3_value **argv) {
  tsql_group *group = tsql_running_group(sql);
  if (!group || !has_first_kind(group, argv[0])) {
    tsql_aggregate_step(sql, argc, argv);
    return;
  }
  tk_status status = sketch_row(&group->context, (void *)group->state, argc, argv);
  if (status != TK_OK)
    tsql_group_fail(sql, group, status);
}

static tk_status sketch_value(tsql_call *call, void *state) {
  tk_sketch *sketch = ((sketch_state *)state)->sketch;
  return sketch ? tk_sketch_store(call->cx, sketch, &call->out) : TK_OK;
}

static void sketch_release(tk_context *cx, void *state) {
  tk_sketch_free(cx, ((sketch_state *)state)->sketch);
}

static tk_status add_and_store(tsql_call *call, tk_sketch *sketch, const tk_value *start,
                               const tk_value *added) {
  if (tk_is_sketch(start))
    TK_TRY(tk_sketch_add(call->cx, sketch, start, NULL));
  TK_TRY(tk_sketch_add(call->cx, sketch, added, NULL));
  return tk_sketch_store(call->cx, sketch, &call->out);
}

static tk_status extend_sketch(tsql_call *call) {
  tk_value start, added;
  TK_TRY(tsql_argument(call, 0, &start));
  TK_TRY(tsql_argument(call, 1, &added));
  if (start.type == TK_NULL && added.type == TK_NULL)
    return TK_OK;
  if (start.type == TK_NULL && !tk_is_sketch(&added))
    return TK_FAIL(call->cx, "a sketch of %s needs a kind, as in coalesce(s, 'distinct')",
                   tk_describe_value(added).text);
  tk_sketch *sketch;
  TK_TRY(tk_sketch_new(call->cx, start.type == TK_NULL ? added : start, &sketch));
  tk_status status = add_and_store(call, sketch, &start, &added);
  tk_sketch_free(call->cx, sketch);
  return status;
}

static tk_status describe_sketch(tsql_call *call) {
  tk_value stored;
  TK_TRY(tsql_argument(call, 0, &stored));
  return stored.type == TK_NULL ? TK_OK : tk_json_append_sketch(call->cx, &call->out, stored);
}

static const tsql_aggregate sketch_aggregate = {.state_size = sizeof(sketch_state),
                                                .options = {"kind"},
                                                .start = sketch_start,
                                                .step = sketch_step,
                                                .value = sketch_value,
                                                .release = sketch_release,
                                                .quick_step = sketch_quick_step};

const tsql_function tsql_sketch_functions[] = {
    {"tsketch", 2, 3, .result = TSQL_BLOB, .aggregate = &sketch_aggregate},
    {"tensor_sketch", 2, 2, .result = TSQL_BLOB, .scalar = extend_sketch},
    {"tensor_sketch_json", 1, 1, .result = TSQL_JSON, .scalar = describe_sketch},
    {0},
};

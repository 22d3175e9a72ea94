/* The life of an aggregate's group. SQLite may ask for a result before any row, and always asks for
 * a last one, even after an error; each state is released exactly once, there. */
#include "host.h"

/* Gives NULL after reporting that there is no memory. */
static tsql_group *open_group(sqlite3_context *sql) {
  const tsql_binding *binding = sqlite3_user_data(sql);
  size_t size = sizeof(tsql_group) + binding->function.aggregate->state_size;
  tsql_group *group = sqlite3_aggregate_context(sql, (int)size);
  if (!group) {
    sqlite3_result_error_nomem(sql);
  } else if (!group->function) {
    group->function = &binding->function;
    tsql_context_init(&group->context, binding->connection);
  }
  return group;
}

static tsql_call group_call(tsql_group *group, sqlite3_context *sql, int argc,
                            sqlite3_value **argv) {
  return (tsql_call){&group->context, group->function, sql, argc, argv, {0}, group->inputs};
}

void tsql_group_fail(sqlite3_context *sql, tsql_group *group, tk_status status) {
  group->running = false;
  group->failed = true;
  tsql_result_error(sql, group->function->name, &group->context, status);
}

/* Is it one option written in two ways, such as 3 and '3'? */
static bool same_option_meaning(tk_value a, tk_value b) {
  if (a.type == TK_STRING && b.type == TK_STRING)
    return false;
  bool numbers = (a.type != TK_STRING || tk_parse_number(a.text, &a)) &&
                 (b.type != TK_STRING || tk_parse_number(b.text, &b));
  return numbers && a.type != TK_NULL && tk_value_compare(a, b) == 0;
}

static tk_status check_group_options(tsql_call *call, tsql_group *group) {
  const tsql_aggregate *aggregate = call->function->aggregate;
  for (int i = 0; i < TSQL_MAX_OPTIONS && aggregate->options[i]; i++) {
    const tk_value *first = &group->options[i].value;
    tk_value value;
    if (aggregate->first_option + i >= call->argc)
      break;
    TK_TRY(tsql_read_value(call->argv[aggregate->first_option + i], &value));
    if (!group->running)
      TK_TRY(tsql_keep_value(&group->options[i], value));
    else if (value.type == TK_INTEGER && first->type == TK_INTEGER &&
             value.integer == first->integer)
      continue;
    else if (tk_value_compare(*first, value) != 0 && !same_option_meaning(*first, value))
      return TK_FAIL(call->cx, "%s must not change within a group: it was %s, and is now %s",
                     aggregate->options[i], tk_quote(*first).text, tk_quote(value).text);
  }
  return TK_OK;
}

static tk_status step_group(tsql_call *call, tsql_group *group) {
  const tsql_aggregate *aggregate = call->function->aggregate;
  TK_TRY(check_group_options(call, group));
  if (!group->running) {
    TK_TRY(tsql_check_argument_count(call));
    if (aggregate->start)
      TK_TRY(aggregate->start(call, group->state));
    group->running = true;
  }
  return aggregate->step(call, group->state);
}

void tsql_aggregate_step(sqlite3_context *sql, int argc, sqlite3_value **argv) {
  tsql_group *group = tsql_running_group(sql);
  if (!group && !(group = open_group(sql)))
    return;
  tsql_call call = group_call(group, sql, argc, argv);
  tk_status status = step_group(&call, group);
  if (status != TK_OK)
    tsql_group_fail(sql, group, status);
}

void tsql_aggregate_inverse(sqlite3_context *sql, int argc, sqlite3_value **argv) {
  tsql_group *group = tsql_running_group(sql);
  if (!group)
    return;
  tsql_call call = group_call(group, sql, argc, argv);
  tk_status status = group->function->aggregate->inverse(&call, group->state);
  if (status != TK_OK)
    tsql_group_fail(sql, group, status);
}

/* Gives the group, if there is one, after setting its result. */
static tsql_group *set_group_result(sqlite3_context *sql) {
  tsql_group *group = open_group(sql);
  if (group && !group->failed) {
    tsql_call call = group_call(group, sql, 0, NULL);
    tk_status status = group->function->aggregate->value(&call, group->state);
    group->failed = status != TK_OK;
    tsql_finish_call(&call, status);
  }
  return group;
}

void tsql_aggregate_value(sqlite3_context *sql) {
  set_group_result(sql);
}

void tsql_aggregate_final(sqlite3_context *sql) {
  tsql_group *group = set_group_result(sql);
  if (!group)
    return;
  tk_context *cx = &group->context;
  if (group->function->aggregate->release)
    group->function->aggregate->release(cx, group->state);
  for (int i = 0; i < TSQL_MAX_OPTIONS; i++)
    tsql_kept_value_free(&group->options[i]);
  for (int i = 0; i < TSQL_CALL_INPUTS; i++)
    tk_input_free(cx, &group->inputs[i]);
}

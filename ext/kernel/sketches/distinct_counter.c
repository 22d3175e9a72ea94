/* Counts distinct values: exactly, in a tally that spills, until the first sketch comes. The values
 * so far then join that sketch, as do all that follow. */
#include "../base/total.h"
#include "../keys/tally.h"
#include "kinds/distinct.h"

struct tk_distinct_counter {
  tk_tally tally;
  tk_sketch *sketch;
};

/* The keys are all that matters, but a payload cannot be empty. */
static const tk_tally_kind distinct_tally_kind = {.payload_size = sizeof(int64_t),
                                                  .merge = tk_merge_counts};

tk_status tk_distinct_counter_new(tk_context *cx, tk_distinct_counter **counter) {
  *counter = tk_new(cx, sizeof **counter);
  return *counter ? TK_OK : TK_NO_MEMORY;
}

void tk_distinct_counter_free(tk_context *cx, tk_distinct_counter *counter) {
  if (!counter)
    return;
  tk_tally_free(cx, &counter->tally);
  tk_sketch_free(cx, counter->sketch);
  tk_delete(cx, counter);
}

static tk_status tally_distinct_value(tk_context *cx, void *state, const tk_value *value,
                                      const tk_value *weight) {
  (void)weight;
  tk_tally *tally = state;
  TK_TRY(tk_key_add_value(cx, &tally->batch, value, true));
  return tk_tally_add(cx, tally, &distinct_tally_kind, &(int64_t){1});
}

static tk_status sketch_tallied_key(tk_context *cx, void *sketch, tk_text key,
                                    const void *payload) {
  (void)payload;
  tk_value value = tk_key_take_value(&key, true, NULL);
  return tk_sketch_add(cx, sketch, &value, NULL);
}

static tk_status start_distinct_sketch(tk_context *cx, tk_distinct_counter *counter,
                                       tk_value first) {
  tk_stored_sketch stored;
  TK_TRY(tk_sketch_open(cx, first, &tk_distinct_sketch, &stored));
  TK_TRY(tk_sketch_of_form(cx, stored.form, &counter->sketch));
  TK_TRY(tk_tally_each(cx, &counter->tally, false, sketch_tallied_key, counter->sketch));
  tk_tally_free(cx, &counter->tally);
  return TK_OK;
}

tk_status tk_distinct_counter_add(tk_context *cx, tk_distinct_counter *counter,
                                  const tk_value *value) {
  if (!counter->sketch && value->type == TK_BLOB && tk_is_sketch(value))
    TK_TRY(start_distinct_sketch(cx, counter, *value));
  if (counter->sketch)
    return tk_sketch_add(cx, counter->sketch, value, NULL);
  if (value->type == TK_BLOB)
    return tk_add_each_element(cx, value->text, tally_distinct_value, &counter->tally, NULL);
  if (value->type == TK_NULL || tk_is_nan_value(*value))
    return TK_OK;
  return tally_distinct_value(cx, &counter->tally, value, NULL);
}

static tk_status count_tallied_key(tk_context *cx, void *count, tk_text key, const void *payload) {
  (void)cx, (void)key, (void)payload;
  ++*(int64_t *)count;
  return TK_OK;
}

tk_status tk_distinct_counter_result(tk_context *cx, tk_distinct_counter *counter, int64_t *count) {
  *count = counter->sketch ? tk_sketch_distinct_count(counter->sketch) : 0;
  return tk_tally_each(cx, &counter->tally, false, count_tallied_key, count);
}

/* A sketch of moments is the exact state that the analyzers keep for a result of one number. */
#include "../../analyzers/analyzer.h"
#include "../kind.h"

static tk_status moments_sketch_add(tk_context *cx, void *state, const tk_value *value,
                                    const tk_value *weight) {
  (void)cx, (void)weight;
  tk_moments_add(state, *value);
  return TK_OK;
}

/* `moments` starts as {0}. */
static tk_status load_sketch_moments(tk_context *cx, const tk_stored_sketch *stored,
                                     tk_moments *moments) {
  tk_text rest = stored->body;
  tk_status status = tk_moments_load(cx, &rest, moments);
  TK_TRY(TK_AT(cx, status, "damaged sketch"));
  if (rest.size > 0 || moments->count != stored->count)
    return tk_damaged_sketch(cx, "its moments do not match its size or its count");
  /* A sum that a window has left with only integers is read as one, so it must be whole. */
  if (moments->reals == 0 && !tk_exact_is_whole(&moments->sum))
    return tk_damaged_sketch(cx, "its sum of integers is not whole");
  return TK_OK;
}

static tk_status moments_sketch_merge(tk_context *cx, void *state, const tk_stored_sketch *stored,
                                      const tk_value *weight) {
  (void)weight;
  tk_moments moments = {0};
  TK_TRY(load_sketch_moments(cx, stored, &moments));
  tk_moments_merge(state, &moments);
  return TK_OK;
}

static tk_status moments_sketch_store(tk_context *cx, void *state, tk_buffer *out, bool *exact) {
  *exact = true;
  return tk_moments_store(cx, state, out);
}

const tk_sketch_kind tk_moments_sketch = {.name = "moments",
                                          .reads_numbers = true,
                                          .state_size = sizeof(tk_moments),
                                          .add = moments_sketch_add,
                                          .merge = moments_sketch_merge,
                                          .store = moments_sketch_store};

static tk_status change_by_sketch(tk_context *cx, tk_analyzer *analyzer, tk_value value,
                                  const tk_value *given, int sign) {
  tk_stored_sketch stored;
  tk_moments moments = {0};
  tk_value weight;
  TK_TRY(tk_sketch_open(cx, value, &tk_moments_sketch, &stored));
  TK_TRY(load_sketch_moments(cx, &stored, &moments));
  if (given)
    TK_TRY(tk_read_sketch_weight(cx, *given, &weight));
  return tk_analyzer_change_by_moments(cx, analyzer, &moments, given ? &weight : NULL, sign);
}

tk_status tk_analyzer_add_sketch(tk_context *cx, tk_analyzer *analyzer, tk_value stored,
                                 const tk_value *weight) {
  return change_by_sketch(cx, analyzer, stored, weight, 1);
}

tk_status tk_analyzer_remove_sketch(tk_context *cx, tk_analyzer *analyzer, tk_value stored,
                                    const tk_value *weight) {
  return change_by_sketch(cx, analyzer, stored, weight, -1);
}

/* A short sorted list. The value that drops off its end hands its memory to the one that enters. */
#include "examples.h"

#include <stdio.h>

static bool beats_example(int64_t score, const tk_value *value, const tk_example *example) {
  if (score != example->score)
    return score > example->score;
  return tk_value_compare(*value, example->value) > 0;
}

/* Where a value that beats the last one belongs. The front is tried first, since values that are
 * all distinct often come in rising order. */
static size_t example_place(const tk_example *list, size_t last, int64_t score,
                            const tk_value *value) {
  if (last == 0 || beats_example(score, value, &list[0]))
    return 0;
  while (beats_example(score, value, &list[last - 1]))
    last--;
  return last;
}

tk_status tk_examples_reserve(tk_context *cx, tk_examples *examples, size_t most) {
  return tk_array_grow(cx, &examples->list, most * sizeof(tk_example));
}

static tk_status keep_example(tk_context *cx, tk_examples *examples, size_t most, int64_t score,
                              const tk_counted *counted) {
  if (examples->count < most) {
    TK_TRY(tk_examples_reserve(cx, examples, examples->count + 1));
    ((tk_example *)examples->list.data)[examples->count++] = (tk_example){0};
  } else if (!beats_example(score, &counted->value, tk_example_at(examples, most - 1))) {
    return TK_OK;
  }
  tk_example *list = examples->list.data;
  size_t last = examples->count - 1;
  tk_value value = counted->value;
  if (value.type == TK_STRING || value.type == TK_BLOB) {
    TK_TRY(tk_array_grow(cx, &list[last].text, value.text.size));
    value.text.bytes = memcpy(list[last].text.data, value.text.bytes, value.text.size);
  }
  tk_example entering = {score, counted->count, counted->first_row, value, list[last].text};
  size_t place = example_place(list, last, score, &value);
  memmove(list + place + 1, list + place, (last - place) * sizeof *list);
  list[place] = entering;
  return TK_OK;
}

tk_status tk_keep_commonest(tk_context *cx, tk_examples *examples, size_t most,
                            const tk_counted *counted) {
  return keep_example(cx, examples, most, counted->count, counted);
}

tk_status tk_keep_earliest(tk_context *cx, tk_examples *examples, size_t most,
                           const tk_counted *counted) {
  return keep_example(cx, examples, most, -counted->first_row, counted);
}

tk_status tk_keep_latest(tk_context *cx, tk_examples *examples, size_t most,
                         const tk_counted *counted) {
  return keep_example(cx, examples, most, counted->first_row, counted);
}

tk_located_value tk_locate_example(const tk_examples *examples, size_t position) {
  tk_located_value located = {""};
  if (position < examples->count)
    (void)snprintf(located.text, sizeof located.text, "%s in row %" PRId64,
                   tk_quote(tk_example_at(examples, position)->value).text,
                   tk_example_at(examples, position)->first_row);
  return located;
}

void tk_examples_free(tk_context *cx, tk_examples *examples) {
  tk_example *list = examples->list.data;
  for (size_t i = 0; i < examples->count; i++)
    tk_array_free(cx, &list[i].text);
  tk_array_free(cx, &examples->list);
  examples->count = 0;
}

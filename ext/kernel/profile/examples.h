/* The few best values of a column under some score: its commonest, or the first of its strays.
 * Ties go to the greater value, so the order in which they are offered does not matter. */
#ifndef TK_PROFILE_EXAMPLES_H
#define TK_PROFILE_EXAMPLES_H

#include "counts.h"

typedef struct tk_example {
  int64_t score, count, first_row;
  tk_value value;
  tk_array text; /* holds the value's */
} tk_example;

/* Best first. Start it as {0}. */
typedef struct tk_examples {
  tk_array list;
  size_t count;
} tk_examples;

static inline const tk_example *tk_example_at(const tk_examples *examples, size_t position) {
  return (const tk_example *)examples->list.data + position;
}

typedef struct tk_located_value {
  char text[sizeof(tk_phrase) + 32];
} tk_located_value;

/* Quotes an example with its row. The text is empty if there is no such example. */
tk_located_value tk_locate_example(const tk_examples *examples, size_t position);

/* Makes room for `most` numbers, after which keeping them needs no context. */
tk_status tk_examples_reserve(tk_context *cx, tk_examples *examples, size_t most);
/* These keep the best `most`, which is the same in every call. */
tk_status tk_keep_commonest(tk_context *cx, tk_examples *examples, size_t most,
                            const tk_counted *counted);
tk_status tk_keep_earliest(tk_context *cx, tk_examples *examples, size_t most,
                           const tk_counted *counted);
tk_status tk_keep_latest(tk_context *cx, tk_examples *examples, size_t most,
                         const tk_counted *counted);
void tk_examples_free(tk_context *cx, tk_examples *examples);

#endif

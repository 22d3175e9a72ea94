/* Ranks values in a vocabulary, to which a sketch gives its counters as weighted values. Nothing is
 * pruned here, so the order of the sketches plays no part, and raw rows are counted exactly. */
#include "../rows/rows.h"
#include "kinds/top_counters.h"

struct tk_top_finder {
  tk_vocab_options options; /* These are the vocabulary's, which a sketch makes weighted. */
  tk_vocab *vocab;
  tk_sketch_form form; /* Its kind is NULL until the first sketch. */
};

tk_status tk_top_finder_new(tk_context *cx, const tk_vocab_options *options,
                            tk_top_finder **finder) {
  *finder = tk_new(cx, sizeof **finder);
  if (!*finder)
    return TK_NO_MEMORY;
  (*finder)->options = *options;
  tk_status status = tk_vocab_new(cx, options, &(*finder)->vocab);
  if (status != TK_OK) {
    tk_delete(cx, *finder);
    *finder = NULL;
  }
  return status;
}

void tk_top_finder_free(tk_context *cx, tk_top_finder *finder) {
  if (finder)
    tk_vocab_free(cx, finder->vocab);
  tk_delete(cx, finder);
}

static tk_status count_top_value(tk_context *cx, void *state, const tk_value *value,
                                 const tk_value *weight) {
  const tk_top_finder *finder = state;
  if (!finder->options.weighted)
    return tk_vocab_add(cx, finder->vocab, value);
  return tk_vocab_add_weighted(cx, finder->vocab, value, weight ? *weight : tk_integer(1));
}

static tk_status copy_vocab_counts(tk_context *cx, tk_vocab *from, tk_vocab *to) {
  tk_vocab_rank_all(from);
  TK_TRY(tk_vocab_rewind(cx, from));
  for (;;) {
    tk_value value, count;
    bool found;
    TK_TRY(tk_vocab_next(cx, from, &value, &count, &found));
    if (!found)
      return TK_OK;
    TK_TRY(tk_vocab_add_weighted(cx, to, &value, count));
  }
}

/* Plain counts are quicker, so a vocabulary is weighted only once it has to be. */
static tk_status make_vocab_weighted(tk_context *cx, tk_top_finder *finder) {
  tk_vocab *plain = finder->vocab;
  finder->options.weighted = true;
  tk_status status = tk_vocab_new(cx, &finder->options, &finder->vocab);
  if (status == TK_OK)
    status = copy_vocab_counts(cx, plain, finder->vocab);
  tk_vocab_free(cx, plain);
  return status;
}

static tk_status open_top_sketch(tk_context *cx, tk_top_finder *finder, tk_value value,
                                 tk_top_reader *reader) {
  tk_stored_sketch stored;
  TK_TRY(tk_sketch_open(cx, value, &tk_top_sketch, &stored));
  if (!finder->form.kind)
    finder->form = stored.form;
  TK_TRY(tk_check_same_form(cx, finder->form, stored.form));
  TK_TRY(tk_top_reader_open(cx, &stored, reader));
  int64_t size = stored.form.option.integer, top_k = finder->options.top_k;
  if (reader->flags & TK_TOP_INEXACT && (top_k < 0 || top_k > size))
    return TK_FAIL(cx,
                   "a sketch of top(size=%" PRId64 ") has seen more values than it keeps, so top_k "
                   "must be at most %" PRId64 ", not %s",
                   size, size, tk_quote(top_k < 0 ? tk_null() : tk_integer(top_k)).text);
  return finder->options.weighted ? TK_OK : make_vocab_weighted(cx, finder);
}

static tk_status count_top_sketch(tk_context *cx, tk_top_finder *finder, tk_value value,
                                  const tk_value *given) {
  tk_top_reader reader;
  tk_value weight = tk_null();
  TK_TRY(open_top_sketch(cx, finder, value, &reader));
  if (given)
    TK_TRY(tk_read_sketch_weight(cx, *given, &weight));
  while (reader.left > 0) {
    TK_TRY(tk_top_reader_next(cx, &reader));
    if (given)
      TK_TRY(tk_top_counter_weigh(cx, &reader.counter, weight));
    TK_TRY(tk_vocab_add_weighted(cx, finder->vocab, &reader.counter.value, reader.counter.count));
  }
  return TK_OK;
}

tk_status tk_top_finder_add(tk_context *cx, tk_top_finder *finder, const tk_value *value,
                            const tk_value *weight) {
  assert(!weight || finder->options.weighted);
  if (value->type != TK_BLOB)
    return count_top_value(cx, finder, value, weight);
  if (tk_is_sketch(value))
    return count_top_sketch(cx, finder, *value, weight);
  return tk_add_each_element(cx, value->text, count_top_value, finder, weight);
}

tk_status tk_top_finder_json(tk_context *cx, tk_top_finder *finder, bool with_counts,
                             tk_buffer *out) {
  return (with_counts ? tk_vocab_counts_json : tk_vocab_json)(cx, finder->vocab, out);
}

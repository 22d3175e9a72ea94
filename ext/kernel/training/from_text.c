/* Training from a spec and options as people write them. */
#include "train.h"

tk_status tk_training_spec_parse(tk_context *cx, tk_text text, tk_spec *spec) {
  TK_TRY(tk_spec_parse(cx, text, spec));
  if (tk_spec_label(spec))
    return TK_OK;
  return TK_FAIL(cx, "the spec needs a label, the column to predict, as in 'price label, *'");
}

/* A caller's source, whose chunks are checked to have the columns that training will read. */
typedef struct checked_source {
  tk_training_source source;
  size_t width;
  tk_sink add;
  void *state;
} checked_source;

static tk_status add_checked_chunk(tk_context *cx, void *state, const tk_chunk *chunk,
                                   tk_place *place) {
  const checked_source *checked = state;
  if ((size_t)chunk->width < checked->width)
    return TK_FAIL(cx, "the rows have %d columns, but the spec and the options name %zu",
                   chunk->width, checked->width);
  return checked->add(cx, checked->state, chunk, place);
}

static tk_status scan_checked_source(void *user, tk_sink add, void *state) {
  checked_source *checked = user;
  checked->add = add;
  checked->state = state;
  return checked->source.scan(checked->source.user, add_checked_chunk, checked);
}

tk_status tk_train_model(tk_context *cx, tk_text spec, tk_value options,
                         const tk_fitter_options *fitting, tk_training_source source,
                         tk_trained *trained) {
  tk_spec parsed = {0};
  tk_training_options read = {0};
  tk_status status = tk_training_spec_parse(cx, spec, &parsed);
  if (status == TK_OK && parsed.has_star)
    status = TK_FAIL(cx, "* needs a source with names; write an item for each column");
  if (status == TK_OK)
    status = tk_training_options_read(cx, options, false, &read);
  checked_source checked = {.source = source, .width = parsed.count};
  for (int i = 0; i < TK_OPTION_COLUMNS; i++)
    checked.width += read.columns[i].type != TK_NULL;
  if (status == TK_OK)
    status = tk_train(cx, &parsed, &read, fitting,
                      (tk_training_source){scan_checked_source, &checked}, trained);
  tk_options_free(cx, &read.given);
  tk_spec_free(cx, &parsed);
  return status;
}

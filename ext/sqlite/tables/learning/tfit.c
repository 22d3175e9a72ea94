/* tfit as a table: one fit of a source, whose columns are found by name. */
#include "fitting.h"

typedef struct fit_state {
  tk_fitter *fitter;
  tk_spec given_spec, full_spec;
  tk_buffer spec, fit;
  bool given;
} fit_state;

static tk_status fit_open(tsql_stream *stream) {
  tk_value spec = tk_options_value(stream->options, "spec");
  stream->width = 1;
  if (spec.type == TK_BLOB)
    return tk_fit_append_spec(stream->cx, spec.text, &((fit_state *)stream->state)->spec);
  if (spec.type != TK_STRING)
    return TK_FAIL(stream->cx, "expected a spec or a fit after the source, not %s",
                   tk_quote(spec).text);
  return tk_spec_parse(stream->cx, spec.text, &((fit_state *)stream->state)->given_spec);
}

static tk_status fit_declare(tsql_table *table, const tsql_stream *stream) {
  (void)stream;
  TK_TRY(tsql_declare(table, tk_text_of("fit"), "BLOB", TSQL_FROM_ROW, 0));
  return tsql_declare_arguments(table);
}

static tk_status fit_add(tk_context *cx, void *fitter, const tk_chunk *chunk, tk_place *place) {
  return tk_fitter_add_chunk(cx, fitter, chunk, place);
}

/* Fits the spec that is written out in state->spec. The fitter is left for the caller. */
static tk_status fit_source(tsql_stream *stream, fit_state *state, const tsql_star *star) {
  tk_value spec = tk_options_value(stream->options, "spec");
  bool refits = spec.type == TK_BLOB;
  tk_fitter_options options = {.tokenizers = tsql_tokenizers(), .workers = stream->workers};
  if (refits)
    options.old_fit = spec.text;
  TK_TRY(tsql_pick_spec_columns(stream, &state->full_spec, refits));
  options.needs_record =
      state->given_spec.has_star && tsql_inputs_are_reordered(&stream->source, &state->full_spec);
  TK_TRY(tk_fitter_of_spec(stream->cx, tk_buffer_text(&state->spec), &options, &state->fitter));
  TK_TRY(tsql_scan_data(stream, star, NULL, fit_add, state->fitter));
  return tk_fitter_has_rows(state->fitter)
             ? tk_fitter_finish(stream->cx, state->fitter, &state->fit)
             : TK_OK;
}

static void drop_fitter(tk_context *cx, fit_state *state) {
  tk_fitter_free(cx, state->fitter);
  state->fitter = NULL;
}

/* A label such as NA is missing only among numbers. Few sources have one, so the labels are looked
 * at only once a fit has met one. */
static tk_status fit_again_by_labels(tsql_stream *stream, fit_state *state, tsql_star *star,
                                     tk_status first) {
  size_t before = state->spec.size;
  drop_fitter(stream->cx, state);
  state->spec.size = 0;
  stream->source.width = 0;
  TK_TRY(tsql_expand_spec(stream, &state->full_spec, star, &state->spec));
  return first == TK_OK && state->spec.size == before ? TK_OK : fit_source(stream, state, star);
}

static tk_status fit_run(tsql_stream *stream) {
  fit_state *state = stream->state;
  tsql_star star = {.left_out = {-1, -1}, .label_purpose = TK_LABEL_FITTED};
  bool has_star = state->given_spec.has_star;
  TK_TRY(has_star ? tsql_expand_spec(stream, &state->given_spec, &star, &state->spec)
                  : tk_spec_append_text(stream->cx, &state->given_spec, &state->spec));
  TK_TRY(tk_spec_parse(stream->cx, tk_buffer_text(&state->spec), &state->full_spec));
  tk_status status = fit_source(stream, state, &star);
  if ((status == TK_OK || status == TK_INVALID) && !has_star && state->fitter &&
      tk_fitter_met_missing_word(state->fitter))
    status = fit_again_by_labels(stream, state, &star, status);
  drop_fitter(stream->cx, state);
  return status;
}

static tk_status fit_end(tk_context *cx, void *state) {
  (void)cx;
  ((fit_state *)state)->given = false;
  return TK_OK;
}

static tk_status fit_next(tk_context *cx, void *user, tk_value *row, int64_t *number) {
  fit_state *state = user;
  (void)cx;
  *number = !state->given && state->fit.size;
  row[0] = tk_blob(tk_buffer_text(&state->fit));
  state->given = true;
  return TK_OK;
}

static void fit_release(tk_context *cx, void *user) {
  fit_state *state = user;
  tk_fitter_free(cx, state->fitter);
  tk_spec_free(cx, &state->given_spec);
  tk_spec_free(cx, &state->full_spec);
  tk_buffer_free(cx, &state->spec);
  tk_buffer_free(cx, &state->fit);
}

const tsql_table_kind tsql_tfit = {
    .name = "tfit",
    .options = TSQL_OPTIONS(TK_OPTION("spec")),
    .arguments = 2,
    .called_only = true,
    .state_size = sizeof(fit_state),
    .open = fit_open,
    .declare = fit_declare,
    .run = fit_run,
    .end = fit_end,
    .next = fit_next,
    .blocking = true,
    .release = fit_release,
};

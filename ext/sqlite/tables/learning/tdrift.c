/* tdrift: how each column of a source differs from a reference. A reference that is a source is
 * first made into a snapshot, so the two forms cannot disagree. */
#include "../../../kernel/profile/drift.h"
#include "profiling.h"

typedef struct drift_state {
  tk_drift *drift;
  int given;
} drift_state;

static tk_status drift_open(tsql_stream *stream) {
  tk_value reference = tk_options_value(stream->options, "reference");
  tk_value snapshot = tk_options_value(stream->options, "snapshot");
  stream->width = TK_DRIFT_FIELDS;
  if ((reference.type == TK_NULL) == (snapshot.type == TK_NULL))
    return TK_FAIL(stream->cx,
                   "expected a reference or a snapshot%s: tdrift(source, reference) or "
                   "tdrift(source, NULL, snapshot)",
                   reference.type == TK_NULL ? "" : ", not both");
  if (reference.type == TK_STRING && tk_looks_like_json(reference.text) &&
      tk_text_trim(reference.text).bytes[0] == '{')
    return TK_FAIL(stream->cx, "a snapshot is the third argument: tdrift(source, NULL, snapshot)");
  if (snapshot.type == TK_INTEGER || snapshot.type == TK_REAL)
    return TK_FAIL(stream->cx, "expected a snapshot from tprofile, not %s",
                   tk_quote(snapshot).text);
  return TK_OK;
}

static tk_status drift_declare(tsql_table *table, const tsql_stream *stream) {
  static const char *const fields[TK_DRIFT_FIELDS][2] = {
      {"name", "TEXT"}, {"missing_before", "REAL"}, {"missing_now", "REAL"},
      {"psi", "REAL"},  {"unseen", "REAL"},         {"verdict", "TEXT"}};
  (void)stream;
  for (int field = 0; field < TK_DRIFT_FIELDS; field++)
    TK_TRY(
        tsql_declare(table, tk_text_of(fields[field][0]), fields[field][1], TSQL_FROM_ROW, field));
  return tsql_declare_arguments(table);
}

static tk_status snapshot_reference(const tsql_stream *stream, tk_buffer *snapshot) {
  tsql_source source = {0};
  tk_tokenizers tokenizers = tsql_tokenizers();
  tk_profile *profile = NULL;
  tk_status status = tsql_open_source(stream, "reference", &source);
  if (status == TK_OK)
    status = tsql_pick_every_column(&source);
  if (status == TK_OK)
    status = tsql_profile_picked(stream, &source, &tokenizers, &profile);
  if (status == TK_OK)
    status = tk_profile_append_snapshot(stream->cx, profile, snapshot);
  tk_profile_free(stream->cx, profile);
  tsql_source_close(&source);
  return TK_AT(stream->cx, status, "reference");
}

static tk_status start_drift(tsql_stream *stream, tsql_names *names, tk_buffer *made) {
  tk_value snapshot = tk_options_value(stream->options, "snapshot");
  if (snapshot.type == TK_NULL) {
    TK_TRY(snapshot_reference(stream, made));
    snapshot.text = tk_buffer_text(made);
  }
  TK_TRY(tsql_pick_every_column(&stream->source));
  TK_TRY(tsql_name_picked_columns(&stream->source, names));
  return tk_drift_new(stream->cx, snapshot.text, names->names, names->count,
                      &((drift_state *)stream->state)->drift);
}

static tk_status add_drift_chunk(tk_context *cx, void *drift, const tk_chunk *chunk,
                                 tk_place *place) {
  (void)place;
  return tk_drift_add(cx, drift, chunk);
}

static tk_status drift_run(tsql_stream *stream) {
  drift_state *state = stream->state;
  tsql_names names = {0};
  tk_buffer snapshot = {0};
  tk_status status = start_drift(stream, &names, &snapshot);
  tsql_names_free(&names);
  tk_buffer_free(stream->cx, &snapshot);
  TK_TRY(status);
  TK_TRY(tsql_scan(stream, &stream->source, add_drift_chunk, state->drift));
  return tk_drift_finish(stream->cx, state->drift);
}

static tk_status drift_end(tk_context *cx, void *state) {
  (void)cx;
  ((drift_state *)state)->given = 0;
  return TK_OK;
}

static tk_status drift_next(tk_context *cx, void *sink, tk_value *row, int64_t *number) {
  drift_state *state = sink;
  (void)cx;
  *number = 0;
  if (state->given < tk_drift_row_count(state->drift)) {
    tk_drift_row(state->drift, state->given, row);
    *number = ++state->given;
  }
  return TK_OK;
}

static void drift_release(tk_context *cx, void *state) {
  tk_drift_free(cx, ((drift_state *)state)->drift);
}

const tsql_table_kind tsql_tdrift = {
    .name = "tdrift",
    .options = TSQL_OPTIONS(TK_OPTION("reference"), TK_OPTION("snapshot")),
    .arguments = 3,
    .called_only = true,
    .state_size = sizeof(drift_state),
    .open = drift_open,
    .declare = drift_declare,
    .run = drift_run,
    .end = drift_end,
    .next = drift_next,
    .blocking = true,
    .release = drift_release,
};

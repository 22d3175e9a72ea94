/* tprofile: a row for each column of a source. A row holds only that column's position, and each
 * field is put into words when SQLite asks for it. */
#include "../../../kernel/profile/star.h"
#include "profiling.h"

enum { PROFILE_SNAPSHOT = TK_PROFILE_FIELDS };

typedef struct profile_state {
  tk_profile *profile;
  tk_tokenizers tokenizers;
  tk_spec star;     /* It has a star only if options were given. */
  tk_text snapshot; /* Every row shares this text, once it has been asked for. */
  int width, given;
} profile_state;

tk_status tsql_pick_every_column(tsql_source *source) {
  for (int column = 0; column < tsql_source_column_count(source); column++)
    TK_TRY(tsql_source_pick(source, column));
  return TK_OK;
}

tk_status tsql_name_picked_columns(const tsql_source *source, tsql_names *names) {
  for (int i = 0; i < source->width; i++) {
    const char *name = tsql_source_column_name(source, source->picked[i]);
    if (!name)
      return TK_NO_MEMORY;
    TK_TRY(tsql_names_add(names, tk_text_of(name)));
  }
  return TK_OK;
}

tk_status tsql_start_profile(tk_context *cx, const tsql_source *source,
                             const tk_tokenizers *tokenizers, tk_profile **profile) {
  tsql_names names = {0};
  tk_status status = tsql_name_picked_columns(source, &names);
  if (status == TK_OK)
    status = tk_profile_new(cx, names.names, source->width, tokenizers, profile);
  tsql_names_free(&names);
  for (int c = 0; status == TK_OK && c < source->width; c++)
    tk_profile_hints(*profile, c)->is_key = source->picked[c] == source->key_column;
  return status;
}

static tk_status scan_into_profile(const tsql_stream *stream, const tsql_source *source,
                                   tk_profile *profile) {
  tk_profile_use_workers(profile, stream->workers);
  TK_TRY(tsql_scan(stream, source, tk_profile_sink, profile));
  return tk_profile_finish(stream->cx, profile);
}

tk_status tsql_profile_picked(const tsql_stream *stream, const tsql_source *source,
                              const tk_tokenizers *tokenizers, tk_profile **profile) {
  TK_TRY(tsql_start_profile(stream->cx, source, tokenizers, profile));
  return scan_into_profile(stream, source, *profile);
}

static tk_status parse_star_options(tk_context *cx, tk_value options, tk_spec *star) {
  if (options.type == TK_NULL || (options.type == TK_STRING && options.text.size == 0))
    return TK_OK;
  if (options.type != TK_STRING)
    return TK_FAIL(cx, "expected options such as 'decimal=comma', not %s", tk_quote(options).text);
  tk_buffer spec = {0};
  tk_status status = tk_buffer_append_string(cx, &spec, "*(");
  if (status == TK_OK)
    status = tk_buffer_append(cx, &spec, options.text.bytes, options.text.size);
  if (status == TK_OK)
    status = tk_buffer_append_string(cx, &spec, ")");
  if (status == TK_OK)
    status = tk_spec_parse(cx, tk_buffer_text(&spec), star);
  tk_buffer_free(cx, &spec);
  return status;
}

static tk_status profile_open(tsql_stream *stream) {
  profile_state *state = stream->state;
  stream->width = 1;
  stream->reader.takes_long_chunks = true;
  TK_TRY(
      parse_star_options(stream->cx, tk_options_value(stream->options, "options"), &state->star));
  return tsql_pick_every_column(&stream->source);
}

static tk_status profile_declare(tsql_table *table, const tsql_stream *stream) {
  static const char *const fields[TK_PROFILE_NOTES + 1][2] = {
      {"name", "TEXT"},       {"rows", "INTEGER"},   {"type", "TEXT"}, {"missing", "INTEGER"},
      {"uniques", "INTEGER"}, {"min", NULL},         {"max", NULL},    {"mean", "REAL"},
      {"deviation", "REAL"},  {"quantiles", "TEXT"}, {"top", "TEXT"},  {"bars", "TEXT"},
      {"spec", "TEXT"},       {"notes", "TEXT"}};
  static const char *const hidden[] = {"histogram", "choices", "heading_row", "total_row"};
  (void)stream;
  for (int field = 0; field <= TK_PROFILE_NOTES; field++) {
    TK_TRY(
        tsql_declare(table, tk_text_of(fields[field][0]), fields[field][1], TSQL_COMPUTED, field));
    if (field == TK_PROFILE_QUANTILES || field == TK_PROFILE_TOP)
      tsql_mark_json(table);
  }
  TK_TRY(tsql_declare_arguments(table));
  for (int field = TK_PROFILE_HISTOGRAM; field < TK_PROFILE_FIELDS; field++) {
    TK_TRY(tsql_declare_hidden(table, hidden[field - TK_PROFILE_HISTOGRAM], TSQL_COMPUTED, field));
    if (field == TK_PROFILE_HISTOGRAM || field == TK_PROFILE_CHOICES)
      tsql_mark_json(table);
  }
  TK_TRY(tsql_declare_hidden(table, "snapshot", TSQL_COMPUTED, PROFILE_SNAPSHOT));
  tsql_mark_json(table);
  table->columns[table->column_count - 1].is_shared = true;
  return TK_OK;
}

static tk_status profile_run(tsql_stream *stream) {
  profile_state *state = stream->state;
  state->tokenizers = tsql_tokenizers();
  state->width = stream->source.width;
  TK_TRY(tsql_start_profile(stream->cx, &stream->source, &state->tokenizers, &state->profile));
  if (state->star.has_star)
    tk_profile_read_as_star(state->profile, &state->star);
  return scan_into_profile(stream, &stream->source, state->profile);
}

static tk_status profile_end(tk_context *cx, void *state) {
  (void)cx;
  ((profile_state *)state)->given = 0;
  return TK_OK;
}

static tk_status profile_next(tk_context *cx, void *sink, tk_value *row, int64_t *number) {
  profile_state *state = sink;
  (void)cx;
  row[0] = tk_integer(state->given);
  *number = state->given < state->width ? ++state->given : 0;
  return TK_OK;
}

static tk_status profile_compute(const tsql_stream *stream, int which, const tk_value *row,
                                 tk_buffer *scratch, tk_value *value) {
  profile_state *state = stream->state;
  tk_profile *profile = state->profile;
  if (which != PROFILE_SNAPSHOT)
    return tk_profile_describe(stream->cx, profile, (int)row[0].integer, (tk_profile_field)which,
                               scratch, value);
  if (state->star.has_star)
    return TK_FAIL(stream->cx, "a snapshot cannot keep options; take it without them");
  if (!state->snapshot.bytes) {
    TK_TRY(tk_profile_append_snapshot(stream->cx, profile, scratch));
    state->snapshot = (tk_text){tsql_shared_text_new(tk_buffer_text(scratch)), scratch->size};
    if (!state->snapshot.bytes)
      return TK_NO_MEMORY;
  }
  *value = tk_string(state->snapshot);
  return TK_OK;
}

static void profile_release(tk_context *cx, void *sink) {
  profile_state *state = sink;
  tk_profile_free(cx, state->profile);
  tk_spec_free(cx, &state->star);
  tsql_shared_text_release((char *)state->snapshot.bytes);
}

const tsql_table_kind tsql_tprofile = {
    .name = "tprofile",
    .options = TSQL_OPTIONS(TK_OPTION("options")),
    .arguments = 2,
    .called_only = true,
    .state_size = sizeof(profile_state),
    .open = profile_open,
    .declare = profile_declare,
    .run = profile_run,
    .end = profile_end,
    .next = profile_next,
    .blocking = true,
    .compute = profile_compute,
    .release = profile_release,
};

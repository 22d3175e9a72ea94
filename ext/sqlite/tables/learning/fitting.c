/* Finds the columns of a spec or a fit in a source: see fitting.h. */
#include "fitting.h"

#include "../../reader/reader.h"
#include "profiling.h"

static tk_status read_source_head(const tsql_stream *stream, tk_profile *profile) {
  tsql_reader reader = {.cx = stream->cx,
                        .source = &stream->source,
                        .add = tk_profile_sink,
                        .state = profile,
                        .lazy = true};
  tk_status status = TK_OK;
  for (bool ended = false; status == TK_OK && !ended && !tk_profile_has_head(profile);)
    status = tsql_reader_read(&reader, TK_HEAD_ROWS, &ended);
  tsql_reader_close(&reader);
  return status;
}

/* A name is often absent because of how a file was imported, which its first rows show. If they
 * cannot be read, the absent name is still the error. */
static tk_status explain_absent_column(tsql_stream *stream, tk_text name) {
  tk_context *cx = stream->cx;
  tk_profile *profile = NULL;
  char message[TK_MESSAGE_SIZE];
  memcpy(message, cx->message, sizeof message);
  stream->source.width = 0;
  tk_status status = tsql_pick_every_column(&stream->source);
  if (status == TK_OK)
    status = tsql_start_profile(cx, &stream->source, NULL, &profile);
  if (status == TK_OK)
    status = read_source_head(stream, profile);
  if (status == TK_OK || tsql_error_code(cx, status) == SQLITE_ERROR) {
    memcpy(cx->message, message, sizeof message);
    if (status == TK_OK)
      tk_explain_absent_column(cx, profile, name);
    status = TK_INVALID;
  }
  tk_profile_free(cx, profile);
  return status;
}

static tk_status match_fit_column(tsql_stream *stream, tk_text name, bool required, int *column) {
  tk_status status = tsql_source_match(stream->cx, &stream->source, name, required, column);
  if (status == TK_INVALID && *column < 0 && !stream->declaring)
    return explain_absent_column(stream, name);
  TK_TRY(status);
  return tk_tick(stream->cx, 16 * (size_t)tsql_source_column_count(&stream->source));
}

tk_status tsql_pick_spec_columns(tsql_stream *stream, const tk_spec *spec, bool lenient) {
  for (size_t i = 0; i < spec->count; i++) {
    const tk_spec_item *item = tk_spec_item_at(spec, i);
    bool ignored = item->kind->role == TK_ROLE_IGNORED;
    int column;
    TK_TRY(match_fit_column(stream, tk_buffer_text(&item->name), !(lenient && ignored), &column));
    /* Nothing looks at an ignored value, so any column holds the place of an absent one. */
    TK_TRY(tsql_source_pick(&stream->source, column < 0 ? 0 : column));
  }
  return TK_OK;
}

bool tsql_inputs_are_reordered(const tsql_source *source, const tk_spec *spec) {
  int last = -1;
  for (size_t i = 0; i < spec->count; i++) {
    if (tk_spec_item_at(spec, i)->kind->role != TK_ROLE_INPUT)
      continue;
    if (source->picked[i] < last)
      return true;
    last = source->picked[i];
  }
  return false;
}

/* NAME may be filled later, so only its column is looked for. */
static tk_status check_named_source(const tsql_stream *stream, const char *name) {
  tsql_source source = {0};
  tk_status status = tsql_open_source(stream, name, &source);
  if (status == TK_OK)
    status = tsql_source_match(stream->cx, &source, tk_text_of(name), true, &(int){0});
  tsql_source_close(&source);
  return TK_AT(stream->cx, status, "%s %s", name,
               tk_quote(tk_options_value(stream->options, name)).text);
}

tk_status tsql_read_blob_option(const tsql_stream *stream, const char *name, const char *expected,
                                tsql_kept_value *blob) {
  if (stream->table->called)
    blob->value = tk_options_value(stream->options, name);
  else if (!tk_options_has(stream->options, name))
    return TK_FAIL(stream->cx, "expected %s=NAME: a table or view with one row and a column %s",
                   name, name);
  else if (stream->declaring)
    return tsql_is_creating_table(tsql_db(stream->cx)) ? check_named_source(stream, name) : TK_OK;
  else
    TK_TRY(tsql_read_named_value(stream, name, blob));
  if (blob->value.type == TK_BLOB)
    return TK_OK;
  return TK_FAIL(stream->cx, "expected %s, not %s", expected, tk_quote(blob->value).text);
}

tk_status tsql_pick_once(tsql_source *source, int column, int *place) {
  for (*place = 0; *place < source->width; ++*place)
    if (source->picked[*place] == column)
      return TK_OK;
  return tsql_source_pick(source, column);
}

static tk_status pick_fit_column(tsql_stream *stream, tk_text name, bool required, int *place) {
  TK_TRY(match_fit_column(stream, name, required, place));
  return *place < 0 ? TK_OK : tsql_pick_once(&stream->source, *place, place);
}

tk_status tsql_pick_fit_columns(tsql_stream *stream, const tk_encoder *encoder,
                                tsql_fit_places *places) {
  places->label = -1;
  places->inputs = sqlite3_malloc64((encoder->input_count + 1) * sizeof *places->inputs);
  places->values = sqlite3_malloc64((encoder->input_count + 1) * sizeof *places->values);
  if (!places->inputs || !places->values)
    return TK_NO_MEMORY;
  for (size_t i = 0; i < encoder->input_count; i++)
    TK_TRY(pick_fit_column(stream, encoder->inputs[i].name, true, &places->inputs[i]));
  return encoder->label.kind ? pick_fit_column(stream, encoder->label.name, false, &places->label)
                             : TK_OK;
}

const tk_value *tsql_picked_inputs(const tk_encoder *encoder, const tsql_fit_places *places,
                                   const tk_value *row) {
  for (size_t i = 0; i < encoder->input_count; i++)
    places->values[i] = row[places->inputs[i]];
  return places->values;
}

tk_value tsql_picked_label(tk_context *cx, const tk_encoder *encoder, const tsql_fit_places *places,
                           const tk_value *row) {
  tk_value label = places->label < 0 ? tk_null() : row[places->label];
  /* Applying needs no label, so one that cannot be read is given as it is. */
  if (places->label >= 0)
    (void)tk_read_label(cx, &encoder->label, &label);
  return label;
}

void tsql_fit_places_free(tsql_fit_places *places) {
  sqlite3_free(places->inputs);
  sqlite3_free(places->values);
}

/* Writes out the star of a spec. Only the columns that it stands for are profiled. */
#include "fitting.h"
#include "profiling.h"

static bool is_picked_among(const tsql_source *source, int count, int column) {
  for (int i = 0; i < count; i++)
    if (source->picked[i] == column)
      return true;
  return false;
}

/* The written spec will find the column by its name, so that must be possible. */
static tk_status pick_star_column(tk_context *cx, tsql_source *source, int column) {
  const char *name = tsql_source_column_name(source, column);
  if (!name)
    return TK_NO_MEMORY;
  if (*name)
    TK_TRY(tsql_source_match(cx, source, tk_text_of(name), true, &column));
  TK_TRY(tk_tick(cx, 16 * (size_t)tsql_source_column_count(source)));
  return tsql_source_pick(source, column);
}

static tk_status pick_star_columns(tsql_stream *stream, const tk_spec *spec,
                                   tsql_skipped_columns skipped) {
  tsql_source *source = &stream->source;
  TK_TRY(tsql_pick_spec_columns(stream, spec, false));
  int named = source->width;
  for (int column = 0; column < tsql_source_column_count(source); column++)
    if (column != skipped.weight && column != skipped.group &&
        !is_picked_among(source, named, column))
      TK_TRY(pick_star_column(stream->cx, source, column));
  if (source->width > TK_MAX_FIT_COLUMNS)
    return TK_FAIL(stream->cx, "with * the spec has %d columns, and a fit takes at most %d",
                   source->width, TK_MAX_FIT_COLUMNS);
  source->width -= named;
  for (int i = 0; i < source->width; i++)
    source->picked[i] = source->picked[named + i];
  return TK_OK;
}

/* A row is blank only if the columns that the star leaves alone are empty too. */
static tk_status profile_star_columns(tsql_stream *stream, int count, tk_profile **profile) {
  tsql_source *source = &stream->source;
  for (int column = 0; column < tsql_source_column_count(source); column++)
    if (!is_picked_among(source, count, column))
      TK_TRY(tsql_source_pick(source, column));
  return tsql_profile_picked(stream, source, count, NULL, profile);
}

/* A spec cannot speak of a column without a name, which a separator at the end of each line makes.
 */
static tk_status append_star_item(tsql_stream *stream, const tk_profile *profile, int position,
                                  tk_buffer *out) {
  int column = stream->source.picked[position];
  const char *name = tsql_source_column_name(&stream->source, column);
  if (!name)
    return TK_NO_MEMORY;
  if (!*name && tk_profile_ignores(profile, position))
    return TK_OK;
  if (!*name)
    return TK_FAIL(stream->cx, "column %d of the source has no name; give it one with AS",
                   column + 1);
  TK_TRY(tk_buffer_append_string(stream->cx, out, out->size ? ", " : ""));
  return tk_profile_append_item(stream->cx, profile, position, out);
}

tk_status tsql_expand_spec(tsql_stream *stream, tk_text spec, tsql_skipped_columns skipped,
                           tk_buffer *out) {
  tk_spec parsed = {0};
  tk_profile *profile = NULL;
  assert(out->size == 0 && stream->source.width == 0);
  tk_status status = tk_spec_parse(stream->cx, spec, &parsed);
  if (status == TK_OK)
    status = tk_spec_append_text(stream->cx, &parsed, out);
  if (status == TK_OK && parsed.has_star)
    status = pick_star_columns(stream, &parsed, skipped);
  int count = stream->source.width;
  if (status == TK_OK && count > 0)
    status = profile_star_columns(stream, count, &profile);
  for (int position = 0; status == TK_OK && position < count; position++)
    status = append_star_item(stream, profile, position, out);
  stream->source.width = 0;
  tk_profile_free(stream->cx, profile);
  tk_spec_free(stream->cx, &parsed);
  return status;
}

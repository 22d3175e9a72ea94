/* Gives the kernel a source as the star of a spec needs it, and skips the rows that are no data. */
#include "fitting.h"
#include "profiling.h"

enum { LONGEST_SHOWN_SOURCE = 160 };

/* The written spec will find the column by its name, so that must be possible. */
static tk_status check_star_name(tk_context *cx, const tsql_source *source, int column) {
  const char *name = tsql_source_column_name(source, column);
  if (*name)
    TK_TRY(tsql_source_match(cx, source, tk_text_of(name), true, &column));
  return tk_tick(cx, 16 * (size_t)tsql_source_column_count(source));
}

/* The spec's items have been picked. */
static tk_status assign_columns(tk_context *cx, const tsql_source *source, const tsql_star *star,
                                const tk_spec *spec, int *items) {
  int count = tsql_source_column_count(source), used = source->width;
  bool has_line_end = false;
  for (int column = 0; column < count; column++)
    items[column] = column == star->left_out[0] || column == star->left_out[1] ? TK_LEFT_OUT_COLUMN
                                                                               : TK_STAR_COLUMN;
  for (int i = 0; i < source->width; i++)
    if (spec->label < 0 || items[source->picked[i]] != spec->label)
      items[source->picked[i]] = i;
  for (int column = 0; column < count; column++) {
    if (items[column] != TK_STAR_COLUMN)
      continue;
    TK_TRY(check_star_name(cx, source, column));
    has_line_end |= strchr(tsql_source_column_name(source, column), '\r') != NULL;
    used++;
  }
  /* The whole file may be in the names, which is a better thing to say. */
  if (used > TK_MAX_FIT_COLUMNS && !has_line_end)
    return TK_FAIL(cx, "with * the spec has %d columns, and a fit takes at most %d", used,
                   TK_MAX_FIT_COLUMNS);
  return TK_OK;
}

/* A star needs every column. Without one, only the label is looked at. */
static tk_status pick_for_star(tsql_stream *stream, const tsql_star *star, const tk_spec *spec,
                               int *items) {
  tsql_source *source = &stream->source;
  TK_TRY(tsql_pick_spec_columns(stream, spec, !spec->has_star));
  if (spec->has_star)
    TK_TRY(assign_columns(stream->cx, source, star, spec, items));
  source->width = 0;
  if (spec->has_star)
    return tsql_pick_every_column(source);
  items[0] = spec->label;
  return spec->label < 0 ? TK_OK : tsql_source_pick(source, source->picked[spec->label]);
}

/* Gives the source as it would stand after FROM, for sqlite3_free. */
static char *source_after_from(const tsql_source *source) {
  if (strlen(source->text) > LONGEST_SHOWN_SOURCE)
    return sqlite3_mprintf("(...)");
  /* The query ends in a line break, which only a last comment needs. */
  if (source->query) {
    tk_text query = tk_text_of(source->query);
    query = strstr(source->query, "--") ? query : tk_text_trim(query);
    return sqlite3_mprintf("(%.*s)", (int)query.size, query.bytes);
  }
  const char *end = tsql_skip_token(source->text);
  bool is_sql = end > source->text && !*(*end == '.' ? tsql_skip_token(end + 1) : end) &&
                !sqlite3_keyword_check(source->text, (int)strlen(source->text));
  return sqlite3_mprintf(is_sql ? "%s" : "\"%w\"", source->text);
}

static tk_status scan_for_star(void *stream, tk_sink add, void *state) {
  return tsql_scan(stream, &((tsql_stream *)stream)->source, add, state);
}

tk_status tsql_expand_spec(tsql_stream *stream, const tk_spec *spec, tsql_star *star,
                           tk_buffer *out) {
  tsql_source *source = &stream->source;
  tsql_names names = {0};
  assert(out->size == 0 && source->width == 0);
  int *items = sqlite3_malloc64(((size_t)tsql_source_column_count(source) + 1) * sizeof *items);
  char *from = source_after_from(source);
  tk_status status = items && from ? pick_for_star(stream, star, spec, items) : TK_NO_MEMORY;
  if (status == TK_OK)
    status = tsql_name_picked_columns(source, &names);
  if (status == TK_OK)
    status = tk_expand_star(stream->cx, spec,
                            &(tk_star_source){source->width, names.names, items,
                                              spec->has_star ? source->key_column : -1, from,
                                              star->label_purpose, scan_for_star, stream},
                            out, &star->skipped);
  source->width = 0;
  tsql_names_free(&names);
  sqlite3_free(items);
  sqlite3_free(from);
  return status;
}

static tk_status scan_for_fit(const tsql_stream *stream, tsql_replay *replay, tk_sink add,
                              void *state) {
  return replay ? tsql_scan_alike(stream, replay, add, state)
                : tsql_scan(stream, &stream->source, add, state);
}

tk_status tsql_scan_data(const tsql_stream *stream, const tsql_star *star, tsql_replay *replay,
                         tk_sink add, void *state) {
  if (!star->skipped.blank && !star->skipped.headers)
    return scan_for_fit(stream, replay, add, state);
  tsql_names names = {0};
  tk_status status = tsql_name_picked_columns(&stream->source, &names);
  tk_row_filter filter = {star->skipped, names.names, add, state, {0}};
  if (status == TK_OK)
    status = scan_for_fit(stream, replay, tk_filter_rows, &filter);
  tk_array_free(stream->cx, &filter.columns);
  tsql_names_free(&names);
  return status;
}

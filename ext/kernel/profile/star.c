/* The whole source is profiled, since one column may show how another is written. An error's advice
 * comes from profiling its column again as advised, so it is the item that the clean file gets. */
#include "../features/kind.h"
#include "items.h"

/* One column may need a decimal mark, then invalid=missing, and then some markers. */
enum { MOST_REMEDIES = 5 };

typedef struct star_expansion {
  const tk_spec *spec;
  const tk_star_source *source;
  tk_profile *profile;
} star_expansion;

static bool is_label_column(const star_expansion *star, int c) {
  return star->spec->label >= 0 && star->source->items[c] == star->spec->label;
}

static tk_text format_option(const tk_spec_item *item) {
  tk_value format = tk_options_value(&item->options, "format");
  return format.type == TK_NULL ? tk_text_of("") : format.text;
}

static tk_column_hints hints_of_item(const tk_spec_item *item, tk_column_use use) {
  return (tk_column_hints){use, false, tk_buffer_text(&item->markers), format_option(item),
                           item->writing};
}

/* The star's unit leaves each column to show its own decimal mark. */
static tk_column_hints hints_of_star(const tk_spec *spec) {
  const tk_spec_item *numbers = tk_star_options(spec, "zscore");
  const tk_spec_item *dates = tk_star_options(spec, "date");
  tk_column_hints hints = hints_of_item(numbers, TK_USE_INPUT);
  hints.format = format_option(dates);
  hints.writing.pivot = dates->writing.pivot;
  if (!tk_options_has(&numbers->options, "decimal"))
    hints.writing.decimal = TK_DECIMAL_NONE;
  return hints;
}

void tk_profile_read_as_star(tk_profile *profile, const tk_spec *spec) {
  profile->star = spec;
  for (int c = 0; c < profile->width; c++) {
    tk_column_hints *hints = tk_profile_hints(profile, c);
    bool is_key = hints->is_key;
    *hints = hints_of_star(spec);
    hints->is_key = is_key;
  }
}

static tk_column_hints hints_of_column(const star_expansion *star, int c) {
  int position = star->source->items[c];
  if (position == TK_LEFT_OUT_COLUMN)
    return (tk_column_hints){.use = TK_USE_EVIDENCE};
  if (position == TK_STAR_COLUMN)
    return hints_of_star(star->spec);
  const tk_spec_item *item = tk_spec_item_at(star->spec, (size_t)position);
  if (!is_label_column(star, c))
    return hints_of_item(item, item->kind->role == TK_ROLE_IGNORED ? TK_USE_NONE : TK_USE_EVIDENCE);
  tk_column_hints hints = hints_of_item(item, TK_USE_LABEL);
  if (star->spec->has_star && !hints.writing.decimal)
    hints.writing.decimal = hints_of_star(star->spec).writing.decimal;
  return hints;
}

/* Column `changed`, unless it is -1, takes `hints`. Free *profile even if this fails. */
static tk_status profile_star_source(tk_context *cx, const star_expansion *star, int changed,
                                     const tk_column_hints *hints, tk_profile **profile) {
  const tk_star_source *source = star->source;
  TK_TRY(tk_profile_new(cx, source->names, source->width, NULL, profile));
  for (int c = 0; c < source->width; c++) {
    *tk_profile_hints(*profile, c) = c == changed ? *hints : hints_of_column(star, c);
    tk_profile_hints(*profile, c)->is_key = c == source->key;
  }
  TK_TRY(source->scan(source->user, tk_profile_sink, *profile));
  return tk_profile_finish(cx, *profile);
}

static tk_status append_column_item(tk_context *cx, const star_expansion *star,
                                    const tk_profile *profile, int c, tk_buffer *out) {
  const tk_column_profile *column = tk_profile_column(profile, c);
  return is_label_column(star, c) ? tk_append_label_item(cx, column, tk_spec_label(star->spec), out)
                                  : tk_append_star_item(cx, profile, column, star->spec, out);
}

/* Leaves `item` empty if no advice would settle the column. */
static tk_status find_advised_item(tk_context *cx, const star_expansion *star, int c,
                                   tk_profile **advised, tk_buffer *markers, tk_buffer *item) {
  const tk_column_profile *column = tk_profile_column(star->profile, c);
  tk_column_hints hints = column->hints;
  TK_TRY(tk_buffer_append(cx, markers, hints.markers.size ? hints.markers.bytes : "",
                          hints.markers.size));
  for (int remedies = 0; column->reading.doubt; remedies++) {
    bool has_remedy;
    TK_TRY(tk_remedy_doubt(cx, column, &hints, markers, &has_remedy));
    if (!has_remedy || remedies == MOST_REMEDIES)
      return TK_OK;
    tk_profile_free(cx, *advised);
    TK_TRY(profile_star_source(cx, star, c, &hints, advised));
    /* The column's doubt may have hidden a total, which would skew the advice. */
    if (star->spec->has_star)
      TK_TRY(tk_check_source_rows(cx, *advised, star->source->from));
    column = tk_profile_column(*advised, c);
  }
  return append_column_item(cx, star, *advised, c, item);
}

static tk_status refuse_column(tk_context *cx, const star_expansion *star, int c) {
  tk_profile *advised = NULL;
  tk_buffer markers = {0}, item = {0};
  tk_status status = find_advised_item(cx, star, c, &advised, &markers, &item);
  if (status == TK_OK)
    status = tk_fail_for_doubt(cx, tk_profile_column(star->profile, c), tk_buffer_text(&item));
  tk_profile_free(cx, advised);
  tk_buffer_free(cx, &markers);
  tk_buffer_free(cx, &item);
  return status;
}

/* Without a star nothing is found for the user, so training shows what to write. */
static tk_status refuse_written_label(tk_context *cx, const star_expansion *star, int c) {
  const tk_column_profile *column = tk_profile_column(star->profile, c);
  tk_buffer item = {0};
  tk_status status = append_column_item(cx, star, star->profile, c, &item);
  if (status == TK_OK)
    status = TK_FAIL(cx,
                     "the label %s has numbers as people write them, as %s; write %.*s; for "
                     "classes, give the option task=classification",
                     tk_quote_text(column->name).text, tk_locate_example(&column->sample, 0).text,
                     (int)tk_min_size(item.size, TK_MESSAGE_SIZE), item.bytes);
  tk_buffer_free(cx, &item);
  return status;
}

/* A fit has no way to say that its label is classes, so there only a wrong number is refused. */
static bool label_doubt_matters(const star_expansion *star, const tk_reading *reading) {
  return reading->mostly == TK_MOSTLY_NUMBERS && reading->doubt &&
         (star->source->label_purpose == TK_LABEL_TRAINED ||
          (star->source->label_purpose == TK_LABEL_FITTED && reading->doubt == TK_DOUBT_MARK));
}

static tk_status append_found_label(tk_context *cx, const star_expansion *star, int c,
                                    tk_buffer *out) {
  const tk_column_profile *column = tk_profile_column(star->profile, c);
  const tk_spec_item *item = tk_spec_label(star->spec);
  const tk_writing *found = &column->reading.writing;
  tk_label_purpose purpose = star->source->label_purpose;
  bool is_written = tk_type_is_numeric(column->type) && column->sample.count > 0 &&
                    (found->unit_size > item->writing.unit_size || !item->writing.decimal);
  if (label_doubt_matters(star, &column->reading))
    return refuse_column(cx, star, c);
  if (is_written && !star->spec->has_star && purpose == TK_LABEL_TRAINED)
    return refuse_written_label(cx, star, c);
  bool stays = star->spec->has_star ? is_written && found->unit_size && purpose == TK_LABEL_CLASSES
                                    : is_written || !tk_type_is_numeric(column->type);
  return stays ? tk_buffer_append(cx, out, item->text.bytes, item->text.size)
               : append_column_item(cx, star, star->profile, c, out);
}

static tk_status append_named_items(tk_context *cx, const star_expansion *star, tk_buffer *out) {
  int label = -1;
  for (int c = 0; c < star->source->width; c++)
    label = is_label_column(star, c) ? c : label;
  for (size_t i = 0; i < star->spec->count; i++) {
    const tk_buffer *text = &tk_spec_item_at(star->spec, i)->text;
    TK_TRY(tk_buffer_append_string(cx, out, i ? ", " : ""));
    TK_TRY(label >= 0 && (int)i == star->spec->label
               ? append_found_label(cx, star, label, out)
               : tk_buffer_append(cx, out, text->bytes, text->size));
  }
  return TK_OK;
}

/* A spec cannot speak of a column without a name, which a separator at the end of each line makes.
 */
static tk_status append_star_column(tk_context *cx, const star_expansion *star, int c,
                                    tk_buffer *out) {
  const tk_column_profile *column = tk_profile_column(star->profile, c);
  bool left_out = tk_is_left_out(star->profile, column);
  if (!column->name.size)
    return left_out
               ? TK_OK
               : TK_FAIL(cx, "column %d of the source has no name; give it one with AS", c + 1);
  if (column->reading.doubt && !left_out)
    return refuse_column(cx, star, c);
  TK_TRY(tk_buffer_append_string(cx, out, out->size ? ", " : ""));
  return append_column_item(cx, star, star->profile, c, out);
}

static tk_status append_expanded_spec(tk_context *cx, const star_expansion *star, tk_buffer *out,
                                      tk_skipped_rows *skipped) {
  if (star->spec->has_star) {
    TK_TRY(tk_check_source_rows(cx, star->profile, star->source->from));
    *skipped = (tk_skipped_rows){tk_blank_lines(star->profile) > 0, star->profile->header_rows > 0};
  }
  TK_TRY(append_named_items(cx, star, out));
  for (int c = 0; c < star->source->width; c++)
    if (star->source->items[c] == TK_STAR_COLUMN)
      TK_TRY(append_star_column(cx, star, c, out));
  return TK_OK;
}

static tk_status find_odd_label(tk_context *cx, void *found, const tk_chunk *chunk,
                                tk_place *place) {
  (void)place;
  bool has_text = chunk->columns->type != TK_INTEGER && chunk->columns->type != TK_REAL;
  for (size_t row = 0; has_text && !*(bool *)found && row < chunk->count; row++) {
    tk_value label = tk_chunk_value(chunk, 0, row);
    *(bool *)found = label.type == TK_STRING && !tk_parse_data_number(label.text, &(tk_value){0}) &&
                     tk_looks_written(label.text);
  }
  return tk_tick(cx, 16 * chunk->count);
}

tk_status tk_expand_star(tk_context *cx, const tk_spec *spec, const tk_star_source *source,
                         tk_buffer *out, tk_skipped_rows *skipped) {
  star_expansion star = {spec, source, NULL};
  bool needs_profile = spec->has_star;
  *skipped = (tk_skipped_rows){0};
  /* Most labels are plain, which is cheaper to see than to profile. */
  if (!spec->has_star && spec->label >= 0)
    TK_TRY(source->scan(source->user, find_odd_label, &needs_profile));
  if (!needs_profile)
    return tk_spec_append_text(cx, spec, out);
  tk_status status = profile_star_source(cx, &star, -1, NULL, &star.profile);
  if (status == TK_OK)
    status = append_expanded_spec(cx, &star, out, skipped);
  tk_profile_free(cx, star.profile);
  return status;
}

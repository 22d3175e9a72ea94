/* The item that `*` takes for a column. It aims at a good linear model. */
#include <stdio.h>

#include "../features/kind.h"
#include "items.h"

typedef struct item_writer {
  tk_context *cx;
  tk_buffer *out;
  const tk_options *given; /* These are the user's own, which no suggestion repeats. */
  bool has_options;
} item_writer;

static tk_status start_item_option(item_writer *writer) {
  const char *start = writer->has_options ? ", " : "(";
  writer->has_options = true;
  return tk_buffer_append_string(writer->cx, writer->out, start);
}

static tk_status write_option(item_writer *writer, const char *name, tk_text value) {
  TK_TRY(start_item_option(writer));
  TK_TRY(tk_buffer_append_string(writer->cx, writer->out, name));
  TK_TRY(tk_buffer_append_string(writer->cx, writer->out, "="));
  return tk_append_word(writer->cx, writer->out, value);
}

static bool is_given_option(const item_writer *writer, const char *name) {
  return writer->given && tk_options_has(writer->given, name);
}

static tk_status suggest_option(item_writer *writer, const char *name, const char *value) {
  return is_given_option(writer, name) ? TK_OK : write_option(writer, name, tk_text_of(value));
}

static tk_status end_item(const item_writer *writer) {
  return writer->has_options ? tk_buffer_append_string(writer->cx, writer->out, ")") : TK_OK;
}

/* Writes what `writing` has and `given` lacks. A unit implies a decimal point. */
static tk_status write_writing(item_writer *writer, const tk_writing *writing,
                               const tk_writing *given) {
  if (writing->unit_size && !given->unit_size)
    TK_TRY(write_option(writer, "unit", tk_writing_unit(writing)));
  if (writing->decimal && !given->decimal &&
      !(writing->unit_size && writing->decimal == TK_DECIMAL_POINT))
    TK_TRY(write_option(writer, "decimal", tk_text_of(tk_decimal_name(writing->decimal))));
  if (writing->pivot) {
    char year[8];
    (void)snprintf(year, sizeof year, "%d", writing->pivot);
    TK_TRY(write_option(writer, "pivot", tk_text_of(year)));
  }
  return writing->forgives && !given->forgives
             ? write_option(writer, "invalid", tk_text_of("missing"))
             : TK_OK;
}

/* Writes the markers that advice has added to the first `given` bytes. */
static tk_status write_added_markers(item_writer *writer, tk_text markers, size_t given) {
  for (tk_text_take(&markers, given); markers.size > 0;)
    TK_TRY(write_option(writer, "missing", tk_take_marker(&markers)));
  return TK_OK;
}

static tk_status suggest_for_ordered(item_writer *writer, const tk_profile *profile,
                                     const tk_column_profile *column) {
  const tk_examples *infinities = &column->distribution.infinities;
  TK_TRY(suggest_option(writer, "fill", "median"));
  if (column->type == TK_COLUMN_DATE)
    TK_TRY(suggest_option(writer, "scale", "1"));
  if (tk_is_time_format(column->reading.format))
    TK_TRY(suggest_option(writer, "parts", "hour minute"));
  else if (column->has_times)
    TK_TRY(suggest_option(writer, "parts", "days month weekday hour"));
  if (column->reading.format.size)
    TK_TRY(write_option(writer, "format", column->reading.format));
  if (column->missing > tk_blank_lines(profile) + profile->header_rows || infinities->count)
    TK_TRY(suggest_option(writer, "indicator", "1"));
  if (tk_is_skewed(column))
    TK_TRY(suggest_option(writer, "log", "both"));
  TK_TRY(write_writing(writer, &column->reading.writing, &tk_plain_writing));
  for (size_t i = 0; i < infinities->count; i++) {
    tk_phrase digits;
    TK_TRY(write_option(writer, "missing",
                        tk_category_text(&tk_example_at(infinities, i)->value, &digits)));
  }
  return TK_OK;
}

static tk_status suggest_for_text(item_writer *writer, const tk_column_profile *column) {
  TK_TRY(suggest_option(writer, "norm", "l2"));
  TK_TRY(suggest_option(writer, "min_df", "2"));
  TK_TRY(suggest_option(writer, "top_k", "20000"));
  return tk_lacks_spaces(column) && !is_given_option(writer, "ngrams")
             ? suggest_option(writer, "chars", "1-2")
             : TK_OK;
}

static tk_status suggest_nocase(item_writer *writer, const tk_column_profile *column) {
  tk_case_rule rule = tk_choose_case_rule(column);
  return rule ? suggest_option(writer, "nocase", rule == TK_FOLD_LOOSELY ? "loose" : "1") : TK_OK;
}

static bool holds_categories(const tk_column_profile *column) {
  return column->type == TK_COLUMN_CATEGORY || column->survey.text_tensors > 0;
}

static tk_status suggest_options(item_writer *writer, const tk_profile *profile,
                                 const tk_column_profile *column) {
  if (tk_type_is_ordered(column->type))
    return suggest_for_ordered(writer, profile, column);
  if (column->type == TK_COLUMN_TEXT)
    return suggest_for_text(writer, column);
  if (!holds_categories(column))
    return suggest_option(writer, "fill", "mean");
  TK_TRY(suggest_option(writer, "top_k", "1000"));
  return column->type == TK_COLUMN_CATEGORY ? suggest_nocase(writer, column) : TK_OK;
}

static const char *suggested_kind(const tk_column_profile *column) {
  if (column->type == TK_COLUMN_DATE || column->type == TK_COLUMN_TEXT)
    return column->type == TK_COLUMN_DATE ? "date" : "tfidf";
  return holds_categories(column) ? "onehot" : "zscore";
}

const tk_spec_item *tk_star_options(const tk_spec *spec, const char *kind) {
  const tk_spec_item *item = spec->star;
  while (strcmp(item->kind->name, kind) != 0)
    item++;
  return item;
}

tk_status tk_append_star_item(tk_context *cx, const tk_profile *profile,
                              const tk_column_profile *column, const tk_spec *spec,
                              tk_buffer *out) {
  const char *kind = suggested_kind(column);
  const tk_spec_item *star = spec ? tk_star_options(spec, kind) : NULL;
  item_writer writer = {cx, out, star ? &star->options : NULL, false};
  TK_TRY(tk_append_word(cx, out, column->name));
  TK_TRY(tk_buffer_append_string(cx, out, " "));
  if (tk_is_left_out(profile, column))
    return tk_buffer_append_string(cx, out, "ignore");
  TK_TRY(tk_buffer_append_string(cx, out, kind));
  TK_TRY(suggest_options(&writer, profile, column));
  if (star && star->text.size) {
    TK_TRY(start_item_option(&writer));
    TK_TRY(tk_buffer_append(cx, out, star->text.bytes, star->text.size));
  }
  if (star)
    TK_TRY(write_added_markers(&writer, column->hints.markers,
                               tk_star_options(spec, "zscore")->markers.size));
  return end_item(&writer);
}

tk_status tk_append_label_item(tk_context *cx, const tk_column_profile *column,
                               const tk_spec_item *item, tk_buffer *out) {
  tk_text text = tk_buffer_text(&item->text);
  item_writer writer = {cx, out, &item->options, text.bytes[text.size - 1] == ')'};
  tk_writing writing = column->reading.writing;
  TK_TRY(tk_buffer_append(cx, out, text.bytes, text.size - writer.has_options));
  if (tk_type_is_numeric(column->type)) {
    /* Only a label with a decimal mark is known to be a number, and so takes NA as missing. */
    if (!writing.decimal && !writing.forgives && column->survey.class_markers > 0)
      writing.decimal = TK_DECIMAL_POINT;
    TK_TRY(write_writing(&writer, &writing, &item->writing));
    TK_TRY(write_added_markers(&writer, column->hints.markers, item->markers.size));
  } else if (column->reading.mostly == TK_MOSTLY_NOTHING) {
    TK_TRY(suggest_nocase(&writer, column));
  }
  return end_item(&writer);
}

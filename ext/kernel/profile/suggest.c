/* The item that `*` takes for a column. It aims at a good linear model. Where a column looks like
 * numbers or dates that cannot all be read, any guess could be silently wrong, so it refuses. */
#include "../features/spec.h"
#include "column.h"

enum { FEWEST_IDENTIFIERS = 20, LONGEST_SHOWN_ITEM = 240 };

bool tk_is_identifier(const tk_profile *profile, const tk_column_profile *column) {
  int64_t count = profile->rows - column->missing;
  if (count < FEWEST_IDENTIFIERS || column->uniques < count || tk_needs_a_choice(column))
    return false;
  const tk_distribution *distribution = &column->distribution;
  /* An export that knows only floats writes its ids as 1.0, 2.0 and so on. */
  if (!tk_type_is_numeric(column->type) || distribution->has_fractions)
    return column->type == TK_COLUMN_CATEGORY;
  uint64_t range = (uint64_t)distribution->max.integer - (uint64_t)distribution->min.integer;
  return range / 2 < (uint64_t)count;
}

bool tk_needs_a_choice(const tk_column_profile *column) {
  return column->type == TK_COLUMN_CATEGORY && tk_has_few_strays(column) &&
         (column->mostly == TK_MOSTLY_NUMBERS || column->mostly == TK_MOSTLY_WRITTEN_NUMBERS ||
          column->mostly == TK_MOSTLY_DATES);
}

bool tk_has_usable_tensors(const tk_column_profile *column) {
  const tk_survey *survey = &column->survey;
  return survey->text_tensors == survey->filled ||
         (survey->dense_vectors == survey->filled &&
          survey->shortest_vector == survey->longest_vector);
}

static tk_status append_marker_option(tk_context *cx, tk_buffer *item, const tk_example *example) {
  tk_phrase digits;
  TK_TRY(tk_buffer_append_string(cx, item, ", missing="));
  return tk_append_word(cx, item, tk_category_text(&example->value, &digits));
}

static tk_status append_marker_options(tk_context *cx, tk_buffer *item, const tk_examples *list) {
  for (size_t i = 0; i < list->count; i++)
    TK_TRY(append_marker_option(cx, item, tk_example_at(list, i)));
  return TK_OK;
}

/* The kind and options for numbers or dates, without the closing parenthesis. */
static tk_status append_ordered_kind(tk_context *cx, const tk_profile *profile,
                                     const tk_column_profile *column, tk_buffer *item) {
  const tk_distribution *distribution = &column->distribution;
  bool dates = column->mostly == TK_MOSTLY_DATES;
  TK_TRY(tk_buffer_append_string(cx, item,
                                 dates ? " date(fill=median, scale=1" : " zscore(fill=median"));
  if (dates && column->date_format) {
    TK_TRY(tk_buffer_append_string(cx, item, ", format="));
    TK_TRY(tk_append_word(cx, item, tk_common_date_format(column->date_format)));
  }
  if (column->missing > tk_blank_lines(profile) || column->stray_rows || column->markers.count ||
      distribution->infinities.count)
    TK_TRY(tk_buffer_append_string(cx, item, ", indicator=1"));
  if (tk_type_is_numeric(column->type) && distribution->skewness > 2 &&
      tk_number_real(distribution->deciles[TK_DECILES / 2]) > 0)
    TK_TRY(tk_buffer_append_string(cx, item, ", log=1"));
  TK_TRY(append_marker_options(cx, item, &column->markers));
  return append_marker_options(cx, item, &distribution->infinities);
}

/* The item that takes the strays as missing, as far as a message has room. */
static tk_status append_forgiving_item(tk_context *cx, const tk_profile *profile,
                                       const tk_column_profile *column, tk_buffer *item) {
  size_t listed = 0;
  TK_TRY(append_ordered_kind(cx, profile, column, item));
  for (; listed < column->strays.count; listed++) {
    const tk_example *stray = tk_example_at(&column->strays, listed);
    if (item->size + stray->value.text.size > LONGEST_SHOWN_ITEM)
      break;
    TK_TRY(append_marker_option(cx, item, stray));
  }
  bool whole = (int64_t)listed == column->distinct_strays;
  return tk_buffer_append_string(cx, item, whole ? ")" : ", missing=...)");
}

/* `item` holds the column's name, as a spec writes it. */
static tk_status fail_for_a_choice(tk_context *cx, const tk_profile *profile,
                                   const tk_column_profile *column, tk_buffer *item) {
  int name_size = (int)tk_min_size(item->size, LONGEST_SHOWN_ITEM);
  bool has_sample = column->mostly == TK_MOSTLY_WRITTEN_NUMBERS ||
                    (column->mostly == TK_MOSTLY_DATES && column->rival_format);
  const tk_example *example = tk_example_at(has_sample ? &column->sample : &column->strays, 0);
  tk_phrase name = tk_quote_text(column->name), value = tk_quote(example->value);
  if (column->mostly == TK_MOSTLY_WRITTEN_NUMBERS)
    return TK_FAIL(cx,
                   "column %s has numbers with decimal commas or separators of thousands, as %s in "
                   "row %" PRId64 "; rewrite them with replace(), or before * write %.*s onehot, "
                   "or %.*s ignore",
                   name.text, value.text, example->first_row, name_size, item->bytes, name_size,
                   item->bytes);
  TK_TRY(append_forgiving_item(cx, profile, column, item));
  int item_size = (int)tk_min_size(item->size, TK_MESSAGE_SIZE);
  if (has_sample)
    return TK_FAIL(cx,
                   "column %s has dates that can be read in two ways, as %s in row %" PRId64
                   "; before * write %.*s, or the same with the format %s",
                   name.text, value.text, example->first_row, item_size, item->bytes,
                   tk_common_date_format(column->rival_format).bytes);
  bool commas = column->mostly == TK_MOSTLY_NUMBERS && column->sample.count > 0;
  return TK_FAIL(cx,
                 "column %s has %s, but also %s in row %" PRId64 "%s; correct that, or before * "
                 "write %.*s, or %.*s onehot",
                 name.text, column->mostly == TK_MOSTLY_DATES ? "dates" : "numbers", value.text,
                 example->first_row, commas ? " (a number has no commas or spaces)" : "", item_size,
                 item->bytes, name_size, item->bytes);
}

static const char *fixed_kind(const tk_column_profile *column) {
  if (column->type == TK_COLUMN_CATEGORY)
    return " onehot(top_k=1000)";
  if (column->type == TK_COLUMN_TEXT)
    return " tfidf(norm=l2, min_df=2, top_k=20000)";
  return column->survey.text_tensors ? " onehot(top_k=1000)" : " zscore(fill=mean)";
}

bool tk_profile_ignores(const tk_profile *profile, int position) {
  const tk_column_profile *column = tk_profile_column(profile, position);
  return column->uniques - (int64_t)column->distribution.infinities.count <= 1 ||
         tk_is_identifier(profile, column) || column->type == TK_COLUMN_BLOB ||
         (column->type == TK_COLUMN_TENSOR && !tk_has_usable_tensors(column));
}

tk_status tk_profile_append_item(tk_context *cx, const tk_profile *profile, int position,
                                 tk_buffer *spec) {
  const tk_column_profile *column = tk_profile_column(profile, position);
  bool ignored = tk_profile_ignores(profile, position);
  if (tk_needs_a_choice(column) && !ignored) {
    tk_buffer item = {0};
    tk_status status = tk_append_word(cx, &item, column->name);
    if (status == TK_OK)
      status = fail_for_a_choice(cx, profile, column, &item);
    tk_buffer_free(cx, &item);
    return status;
  }
  TK_TRY(tk_append_word(cx, spec, column->name));
  if (ignored)
    return tk_buffer_append_string(cx, spec, " ignore");
  if (!tk_type_is_ordered(column->type))
    return tk_buffer_append_string(cx, spec, fixed_kind(column));
  TK_TRY(append_ordered_kind(cx, profile, column, spec));
  return tk_buffer_append_string(cx, spec, ")");
}

/* A finished profile as the fields of tprofile. Each is written only when it is asked for. */
#include "../syntax/dates.h"
#include "items.h"

/* Midnight is left out. */
static tk_status append_iso_date(tk_context *cx, tk_buffer *out, double seconds) {
  return tk_append_iso_date(cx, out, (tk_date){seconds, fmod(seconds, TK_SECONDS_A_DAY) != 0});
}

/* The counts hold a whole REAL as an INTEGER. */
static tk_value in_column_type(const tk_column_profile *column, tk_value number) {
  return column->type == TK_COLUMN_REAL ? tk_real(tk_number_real(number)) : number;
}

static tk_status append_deciles(tk_context *cx, const tk_column_profile *column, tk_buffer *out) {
  tk_value deciles[TK_DECILES];
  for (int i = 0; i < TK_DECILES; i++)
    deciles[i] = in_column_type(column, column->distribution.deciles[i]);
  return tk_json_append_values(cx, out, deciles, TK_DECILES);
}

static tk_status append_top_counts(tk_context *cx, const tk_examples *top, tk_buffer *out) {
  for (size_t i = 0; i < tk_min_size(top->count, TK_TOP_SHOWN); i++) {
    tk_value pair[] = {tk_example_at(top, i)->value, tk_integer(tk_example_at(top, i)->count)};
    TK_TRY(tk_buffer_append_string(cx, out, i ? "," : "["));
    TK_TRY(tk_json_append_values(cx, out, pair, 2));
  }
  return top->count ? tk_buffer_append_string(cx, out, "]") : TK_OK;
}

static tk_status draw_column_bars(tk_context *cx, const tk_column_profile *column, tk_buffer *out) {
  int64_t heights[TK_PROFILE_BAR_COUNT];
  tk_tensor x = {.dtype = TK_INT64, .rank = 1, .values = heights};
  if (tk_type_is_ordered(column->type)) {
    x.count = (size_t)column->distribution.bar_count;
    x.values = column->distribution.bars;
  } else {
    for (; x.count < tk_min_size(column->top.count, TK_PROFILE_BAR_COUNT); x.count++)
      heights[x.count] = tk_example_at(&column->top, x.count)->count;
  }
  x.shape[0] = (int64_t)x.count;
  return tk_tensor_to_bars(cx, &x, out);
}

static tk_status append_bar_end(tk_context *cx, const tk_column_profile *column, tk_value end,
                                tk_buffer *out) {
  if (column->type != TK_COLUMN_DATE) {
    TK_TRY(tk_json_append_value(cx, out, in_column_type(column, end)));
    return tk_buffer_append_string(cx, out, ",");
  }
  TK_TRY(tk_buffer_append_string(cx, out, "\""));
  TK_TRY(append_iso_date(cx, out, tk_number_real(end)));
  return tk_buffer_append_string(cx, out, "\",");
}

static tk_status append_histogram(tk_context *cx, const tk_column_profile *column, tk_buffer *out) {
  for (int i = 0; i < TK_PROFILE_BAR_COUNT; i++) {
    const tk_bar *bar = &column->distribution.histogram.at[i];
    if (bar->count == 0)
      continue;
    TK_TRY(tk_buffer_append_string(cx, out, out->size ? "],[" : "[["));
    TK_TRY(append_bar_end(cx, column, bar->least, out));
    TK_TRY(append_bar_end(cx, column, bar->most, out));
    TK_TRY(tk_json_append_value(cx, out, tk_integer(bar->count)));
  }
  return out->size ? tk_buffer_append_string(cx, out, "]]") : TK_OK;
}

/* Leaves `out` empty for NULL. */
static tk_status write_profile_field(tk_context *cx, const tk_profile *profile, int position,
                                     tk_profile_field field, tk_buffer *out) {
  const tk_column_profile *column = tk_profile_column(profile, position);
  const tk_distribution *distribution = &column->distribution;
  bool is_in_doubt = column->reading.doubt && !tk_is_left_out(profile, column);
  switch (field) {
  case TK_PROFILE_TYPE:
    return tk_buffer_append_string(cx, out, tk_column_type_names[column->type]);
  case TK_PROFILE_MIN:
  case TK_PROFILE_MAX: {
    tk_value seconds = field == TK_PROFILE_MIN ? distribution->min : distribution->max;
    return column->type == TK_COLUMN_DATE ? append_iso_date(cx, out, tk_number_real(seconds))
                                          : TK_OK;
  }
  case TK_PROFILE_QUANTILES:
    return tk_type_is_numeric(column->type) ? append_deciles(cx, column, out) : TK_OK;
  case TK_PROFILE_TOP:
    return append_top_counts(cx, &column->top, out);
  case TK_PROFILE_BARS:
    return draw_column_bars(cx, column, out);
  case TK_PROFILE_SPEC:
    return is_in_doubt ? TK_OK : tk_append_star_item(cx, profile, column, profile->star, out);
  case TK_PROFILE_NOTES:
    return tk_append_notes(cx, profile, position, out);
  case TK_PROFILE_HISTOGRAM:
    return append_histogram(cx, column, out);
  case TK_PROFILE_CHOICES:
    return is_in_doubt ? tk_append_choices(cx, column, out) : TK_OK;
  default:
    return TK_OK;
  }
}

static tk_value real_unless_nan(double real) {
  return isnan(real) ? tk_null() : tk_real(real);
}

static tk_value row_unless_none(int64_t position) {
  return position ? tk_integer(position) : tk_null();
}

tk_status tk_profile_describe(tk_context *cx, const tk_profile *profile, int position,
                              tk_profile_field field, tk_buffer *storage, tk_value *value) {
  const tk_column_profile *column = tk_profile_column(profile, position);
  tk_value held[TK_PROFILE_FIELDS] = {[TK_PROFILE_NAME] = tk_string(column->name),
                                      [TK_PROFILE_ROWS] = tk_integer(profile->rows),
                                      [TK_PROFILE_MISSING] = tk_integer(column->missing),
                                      [TK_PROFILE_UNIQUES] = tk_integer(column->uniques)};
  if (tk_type_is_numeric(column->type)) {
    held[TK_PROFILE_MIN] = in_column_type(column, column->distribution.min);
    held[TK_PROFILE_MAX] = in_column_type(column, column->distribution.max);
    held[TK_PROFILE_MEAN] = real_unless_nan(column->distribution.mean);
    held[TK_PROFILE_DEVIATION] = real_unless_nan(column->distribution.deviation);
  }
  if (field == TK_PROFILE_HEADING_ROW)
    held[field] = row_unless_none(tk_find_heading_row(profile).position);
  if (profile->summary.is_refused && !profile->summary.is_first)
    held[TK_PROFILE_TOTAL_ROW] = tk_integer(profile->summary.position);
  storage->size = 0;
  TK_TRY(write_profile_field(cx, profile, position, field, storage));
  *value = storage->size ? tk_string(tk_buffer_text(storage)) : held[field];
  return TK_OK;
}

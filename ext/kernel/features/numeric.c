/* What the kinds of numbers share: see numeric.h. Nothing is stored that would turn every result
 * into NaN. */
#include "numeric.h"

/* REALs this close came from one number by different roundings. The logarithm adds its own. */
enum { CONSTANT_ULPS = 4, CONSTANT_ULPS_AFTER_LOG = 8 };

static tk_status read_fill_option(tk_context *cx, tk_value text, tk_numeric_learner *numeric) {
  tk_value number;
  if (text.type == TK_NULL)
    return TK_OK;
  if (tk_text_same_word(text.text, tk_text_of("mean"))) {
    numeric->parameters.fill = TK_FILL_MEAN;
    numeric->statistics.keeps_moments = numeric->needs_finite = true;
  } else if (tk_text_same_word(text.text, tk_text_of("median"))) {
    numeric->parameters.fill = TK_FILL_MEDIAN;
    numeric->statistics.keeps_values = true;
  } else if (tk_parse_number(text.text, &number) && number.type != TK_NULL &&
             isfinite(tk_number_real(number))) {
    numeric->parameters.fill = TK_FILL_NUMBER;
    numeric->fill = tk_number_real(number);
  } else {
    return TK_FAIL(cx, "fill must be mean, median or a finite number, not %s", tk_quote(text).text);
  }
  return TK_OK;
}

static tk_status read_log_option(tk_context *cx, tk_value text, tk_numeric_learner *numeric) {
  bool log = false;
  if (text.type != TK_NULL && tk_text_same_word(text.text, tk_text_of("both"))) {
    numeric->parameters.log = TK_LOG_BOTH;
    return tk_statistics_expect_width(cx, &numeric->statistics, 2);
  }
  if (tk_option_flag(cx, "log", text, &log) != TK_OK)
    return TK_FAIL(cx, "log must be 0 or 1, or both, not %s", tk_quote(text).text);
  numeric->parameters.log = log;
  return TK_OK;
}

tk_status tk_numeric_start(tk_context *cx, tk_learner *learner) {
  tk_numeric_learner *numeric = learner->state;
  tk_numeric_parameters *parameters = &numeric->parameters;
  numeric->reading = tk_item_column(learner->item);
  parameters->indicator = tk_options_flag(learner->options, "indicator");
  TK_TRY(read_fill_option(cx, tk_options_value(learner->options, "fill"), numeric));
  TK_TRY(tk_option_raw_name(cx, tk_options_value(learner->options, "raw"), &parameters->raw));
  TK_TRY(read_log_option(cx, tk_options_value(learner->options, "log"), numeric));
  return tk_buffer_append(cx, &learner->parameters, parameters, sizeof *parameters);
}

tk_status tk_numeric_read(tk_context *cx, tk_learner *learner, const tk_value *value,
                          bool *present) {
  tk_numeric_learner *numeric = learner->state;
  tk_numbers *numbers = &numeric->numbers;
  TK_TRY(tk_numeric_read_value(cx, &numeric->reading, &numeric->parameters, value, numbers));
  if (numbers->count && numbers->count != numeric->statistics.width)
    TK_TRY(tk_statistics_expect_width(cx, &numeric->statistics, numbers->count));
  for (size_t i = 0; i < numbers->count; i++) {
    double x = numbers->reals[i];
    if (isinf(x) && numeric->needs_finite)
      return TK_FAIL(cx, "%s needs finite numbers, not %s",
                     numeric->needs_values ? learner->item->kind->name : "fill=mean",
                     tk_format_real(x, false).text);
    *present |= !isnan(x);
    if (tk_numeric_takes_log(&numeric->parameters, i))
      numbers->reals[i] = tk_signed_log1p(x);
  }
  numeric->statistics.has_reals |=
      *present && (numbers->number.type != TK_INTEGER || numeric->parameters.log);
  return TK_OK;
}

static tk_status check_each_position_has_values(tk_context *cx, const tk_learner *learner) {
  const tk_statistics *statistics = &((const tk_numeric_learner *)learner->state)->statistics;
  const char *kind = learner->item->kind->name;
  for (size_t i = 0; i < statistics->width; i++)
    if (!tk_summary_at(statistics, i)->count)
      return learner->record.count ? TK_FAIL(cx, "no value at position %zu to fit %s to", i, kind)
                                   : TK_FAIL(cx, "no value to fit %s to", kind);
  return TK_OK;
}

static tk_status check_no_vast_number(tk_context *cx, const tk_numeric_learner *numeric) {
  const tk_magnitudes *magnitudes = numeric->magnitudes.data;
  for (size_t i = 0; magnitudes && i < numeric->statistics.width; i++) {
    double vast = tk_vast_number(&magnitudes[i]);
    if (vast != 0)
      return TK_FAIL(cx,
                     "%s is over 1e12 times the other numbers, which a linear model cannot take; "
                     "give the option missing=%s if it means unknown, or else log=1",
                     tk_format_real(vast, false).text, tk_format_real(vast, false).text);
  }
  return TK_OK;
}

static tk_status fill_position(tk_context *cx, tk_learner *learner, size_t position) {
  tk_numeric_learner *numeric = learner->state;
  const tk_summary *summary = tk_summary_at(&numeric->statistics, position);
  double given = tk_numeric_takes_log(&numeric->parameters, position)
                     ? tk_signed_log1p(numeric->fill)
                     : numeric->fill;
  double fill = numeric->parameters.fill == TK_FILL_NUMBER ? given
                : numeric->parameters.fill == TK_FILL_MEAN
                    ? summary->mean
                    : ((const tk_quartiles *)numeric->quartiles.data)[position].median;
  if (isnan(fill))
    return TK_FAIL(cx, "the numbers have no %s to fill with",
                   numeric->parameters.fill == TK_FILL_MEAN ? "mean" : "median");
  TK_TRY(tk_buffer_append(cx, &learner->parameters, &fill, sizeof fill));
  if (summary->count == learner->rows)
    return TK_OK;
  numeric->statistics.has_reals |= !tk_is_whole(fill, &(int64_t){0});
  return tk_statistics_add(cx, &numeric->statistics, position, tk_real(fill),
                           learner->rows - summary->count);
}

static tk_status make_position_entries(tk_context *cx, tk_learner *learner,
                                       const tk_statistics *statistics) {
  learner->record.entries = (uint32_t)statistics->width;
  for (size_t i = 0; i < statistics->width; i++)
    TK_TRY(tk_buffer_append(cx, &learner->entries,
                            &(tk_scale_entry){(uint64_t)tk_summary_at(statistics, i)->count, 0, 0},
                            learner->item->kind->entry_size));
  return TK_OK;
}

tk_status tk_numeric_finish(tk_context *cx, tk_learner *learner, bool has_entries_by_position) {
  tk_numeric_learner *numeric = learner->state;
  tk_statistics *statistics = &numeric->statistics;
  tk_fill fill = numeric->parameters.fill;
  TK_TRY(check_no_vast_number(cx, numeric));
  TK_TRY(tk_statistics_expect_width(cx, statistics, tk_max_size(statistics->width, 1)));
  TK_TRY(tk_learner_set_width(cx, learner,
                              (uint64_t)statistics->width + numeric->parameters.indicator));
  if (has_entries_by_position)
    TK_TRY(make_position_entries(cx, learner, statistics));
  if (fill == TK_FILL_MEAN || fill == TK_FILL_MEDIAN)
    TK_TRY(check_each_position_has_values(cx, learner));
  TK_TRY(tk_statistics_settle(cx, statistics));
  if (fill == TK_FILL_MEDIAN)
    TK_TRY(tk_statistics_quartiles(cx, statistics, &numeric->quartiles));
  for (size_t i = 0; fill != TK_NO_FILL && i < statistics->width; i++)
    TK_TRY(fill_position(cx, learner, i));
  if (numeric->needs_values)
    TK_TRY(check_each_position_has_values(cx, learner));
  return tk_statistics_settle(cx, statistics);
}

bool tk_numeric_differ_by_rounding(const tk_numeric_learner *numeric, tk_bounds ordinals) {
  uint64_t ulps = numeric->parameters.log ? CONSTANT_ULPS_AFTER_LOG : CONSTANT_ULPS;
  return numeric->statistics.has_reals &&
         (uint64_t)ordinals.greatest - (uint64_t)ordinals.least <= ulps;
}

tk_status tk_numeric_standardize(tk_context *cx, tk_learner *learner) {
  const tk_numeric_learner *numeric = learner->state;
  tk_scale_entry *entries = (tk_scale_entry *)learner->entries.bytes;
  for (size_t i = 0; i < learner->record.entries; i++) {
    const tk_summary *summary = tk_summary_at(&numeric->statistics, i);
    entries[i].origin = summary->mean;
    entries[i].extent =
        tk_numeric_differ_by_rounding(numeric, summary->ordinals) ? 0 : sqrt(summary->variance);
    if (!isfinite(entries[i].origin) || !isfinite(entries[i].extent))
      return TK_FAIL(cx, "overflow: the numbers are too large to have a variance");
  }
  return TK_OK;
}

void tk_numeric_release(tk_context *cx, void *state) {
  tk_numeric_learner *numeric = state;
  tk_array_free(cx, &numeric->numbers.vector);
  tk_array_free(cx, &numeric->quartiles);
  tk_array_free(cx, &numeric->magnitudes);
  tk_statistics_free(cx, &numeric->statistics);
}

tk_status tk_numeric_write_part(tk_context *cx, tk_learner *learner, tk_buffer *out) {
  return tk_statistics_write_part(cx, &((tk_numeric_learner *)learner->state)->statistics, out);
}

tk_status tk_numeric_read_part(tk_context *cx, tk_learner *learner, tk_text *rest, int64_t rows) {
  return tk_statistics_read_part(cx, &((tk_numeric_learner *)learner->state)->statistics, rest,
                                 rows);
}

bool tk_numeric_is_valid(const tk_fit_column *column, uint64_t positions, uint64_t own_size) {
  const tk_numeric_parameters *parameters = tk_numeric_of(column);
  return parameters->log <= TK_LOG_BOTH && parameters->indicator <= 1 &&
         parameters->fill <= TK_FILL_NUMBER && !parameters->reserved && !column->record->buckets &&
         positions > 0 && column->record->width == positions + parameters->indicator &&
         column->parameters.size == own_size + (parameters->fill ? positions * sizeof(double) : 0);
}

/* (x - origin) / (end - start), or x - origin if they are equal. */
static double rescale(double x, double origin, double start, double end) {
  if (start == end)
    return x - origin;
  if (isinf(x - origin) || isinf(end - start))
    return (x / 2 - origin / 2) / (end / 2 - start / 2);
  return (x - origin) / (end - start);
}

tk_status tk_numeric_encode(tk_context *cx, tk_encoder *encoder, const tk_fit_column *column,
                            const double *row, tk_scaling scaling) {
  const tk_numeric_parameters *parameters = tk_numeric_of(column);
  size_t positions = tk_numeric_positions(column);
  bool present = false;
  for (size_t i = 0; i < positions; i++) {
    double x = row ? row[i] : (double)NAN;
    present |= !isnan(x);
    if (tk_numeric_takes_log(parameters, i))
      x = tk_signed_log1p(x);
    if (parameters->fill && isnan(x))
      x = tk_numeric_fills(column)[i];
    if (scaling != TK_UNSCALED) {
      const tk_scale_entry *entry = (const tk_scale_entry *)column->entries + i;
      double start = scaling == TK_SCALE_TO_RANGE ? entry->origin : 0;
      if (!isfinite(entry->origin) || !isfinite(entry->extent) || entry->extent < start)
        return TK_FAIL_DAMAGED_FIT(cx, "statistics");
      x = rescale(x, entry->origin, start, entry->extent);
    }
    TK_TRY(tk_encoder_add(cx, encoder, (int64_t)i, x));
  }
  if (parameters->indicator)
    TK_TRY(tk_encoder_add(cx, encoder, (int64_t)positions, !present));
  return tk_tick(cx, 4 * positions);
}

tk_status tk_numeric_name_position(tk_context *cx, const tk_fit_column *column, size_t position,
                                   tk_buffer *name) {
  size_t positions = tk_numeric_positions(column);
  if (position == positions)
    return tk_buffer_append_string(cx, name, ":missing");
  if (tk_numeric_of(column)->log == TK_LOG_BOTH)
    return tk_buffer_append_string(cx, name, position ? ":log" : "");
  return positions > 1 ? tk_name_by_number(cx, position, name) : TK_OK;
}

tk_status tk_numeric_describe(tk_context *cx, const tk_fit_column *column, tk_buffer *out) {
  const tk_numeric_parameters *parameters = tk_numeric_of(column);
  size_t positions = tk_numeric_positions(column);
  if (parameters->log)
    TK_TRY(tk_describe_member(cx, out, "log",
                              parameters->log == TK_LOG_BOTH ? tk_string(tk_text_of("both"))
                                                             : tk_integer(1)));
  if (parameters->indicator)
    TK_TRY(tk_describe_member(cx, out, "indicator", tk_integer(1)));
  if (!parameters->fill)
    return TK_OK;
  return tk_describe_numbers(cx, out, "fill",
                             (tk_stored_numbers){TK_REAL, tk_numeric_fills(column), positions,
                                                 sizeof(double), positions == 1});
}

tk_status tk_numeric_describe_scale(tk_context *cx, const tk_fit_column *column, tk_buffer *out,
                                    const char *origin, const char *extent) {
  size_t count = column->record->entries;
  const tk_f64 *fields = column->entries;
  tk_stored_numbers numbers = {TK_REAL, fields + 1, count, sizeof(tk_scale_entry), count == 1};
  TK_TRY(tk_describe_numbers(cx, out, origin, numbers));
  numbers.first = fields + 2;
  return tk_describe_numbers(cx, out, extent, numbers);
}

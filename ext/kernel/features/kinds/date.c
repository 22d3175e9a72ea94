/* date: a position for each part of a date, such as its month. The parts are then numbers like any
 * others, to be filled and scaled. */
#include "../../syntax/dates.h"
#include "../numeric.h"

enum { DATE_PART_COUNT = 8 };

/* In the order of their stored codes. */
static const char *const date_part_names[DATE_PART_COUNT + 1] = {
    "year", "month", "day", "weekday", "yearday", "hour", "minute", "days"};

/* The format follows. */
typedef struct TK_STORED date_parameters {
  tk_numeric_parameters numeric;
  uint8_t parts[DATE_PART_COUNT];
  uint32_t format_size;
} date_parameters;

static tk_text date_format_of(const date_parameters *parameters) {
  return (tk_text){(const char *)(parameters + 1), parameters->format_size};
}

static tk_status read_date_part_names(tk_context *cx, tk_text rest, uint8_t *parts, size_t *count) {
  do {
    tk_text word = tk_take_word(&rest);
    int part = 0;
    TK_TRY(tk_option_word(cx, "parts", tk_string(word), date_part_names, &part));
    if (memchr(parts, part, *count))
      return TK_FAIL(cx, "parts has %s twice", date_part_names[part]);
    parts[(*count)++] = (uint8_t)part;
  } while (rest.size);
  return TK_OK;
}

static tk_status start_date(tk_context *cx, tk_learner *learner) {
  tk_numeric_learner *numeric = learner->state;
  tk_value parts = tk_options_value(learner->options, "parts");
  tk_value format = tk_options_value(learner->options, "format");
  tk_text format_text = format.type == TK_NULL ? tk_text_of("") : format.text;
  date_parameters own = {.format_size = (uint32_t)format_text.size};
  size_t count = 0;
  TK_TRY(read_date_part_names(cx,
                              parts.type == TK_NULL ? tk_text_of("days month weekday") : parts.text,
                              own.parts, &count));
  if (format.type != TK_NULL)
    TK_TRY(tk_check_date_format(cx, format_text));
  learner->record.variant = tk_options_flag(learner->options, "scale");
  numeric->statistics.keeps_moments = numeric->needs_values = learner->record.variant;
  TK_TRY(tk_numeric_start(cx, learner));
  TK_TRY(tk_buffer_append(cx, &learner->parameters, (const char *)&own + sizeof own.numeric,
                          sizeof own - sizeof own.numeric));
  TK_TRY(tk_buffer_append(cx, &learner->parameters, format_text.bytes, format_text.size));
  return tk_statistics_expect_width(cx, &numeric->statistics, count);
}

static bool date_is_marker(tk_text markers, const tk_value *value) {
  tk_value number = *value;
  if (value->type == TK_STRING) {
    tk_text text = tk_text_trim_unicode(value->text);
    if (tk_is_marker(markers, text))
      return true;
    if (!tk_parse_number(text, &number))
      return false;
  }
  return (number.type == TK_INTEGER || number.type == TK_REAL) &&
         tk_number_is_marker(markers, number, false);
}

static tk_status read_plain_date(tk_context *cx, tk_text format, const tk_value *value,
                                 tk_date *date, bool *present) {
  *present = !tk_is_nan_value(*value) && !tk_data_is_missing(*value);
  tk_date_reading reading = *present ? tk_read_exact_date(value, format, date) : TK_DATE_READ;
  return reading == TK_DATE_READ ? TK_OK : tk_fail_unread_date(cx, value, format, reading);
}

static tk_status read_date_parts(tk_context *cx, const tk_fit_column *column, size_t count,
                                 const tk_value *value, double *row, bool *present) {
  const date_parameters *parameters = (const date_parameters *)column->parameters.bytes;
  tk_date date = {0};
  *present = false;
  if (column->markers.size && date_is_marker(column->markers, value))
    return TK_OK;
  tk_text format = date_format_of(parameters);
  TK_TRY(column->rules->reads_plain_values
             ? read_plain_date(cx, format, value, &date, present)
             : tk_read_written_date(cx, column->writing, format, value, &date, present));
  if (!*present)
    return TK_OK;
  double seconds = date.seconds;
  tk_civil_time time = tk_civil_time_of(seconds);
  const double all[DATE_PART_COUNT] = {
      time.year,    time.month, time.day,    time.weekday,
      time.yearday, time.hour,  time.minute, seconds / TK_SECONDS_A_DAY};
  for (size_t i = 0; i < count; i++)
    row[i] = all[parameters->parts[i]];
  return tk_tick(cx, 64 + parameters->format_size);
}

static tk_status learn_date(tk_context *cx, tk_learner *learner, const tk_value *value,
                            bool *present) {
  tk_statistics *statistics = &((tk_numeric_learner *)learner->state)->statistics;
  tk_fit_column column = tk_learner_column(learner);
  double row[DATE_PART_COUNT];
  TK_TRY(read_date_parts(cx, &column, statistics->width, value, row, present));
  if (!*present)
    return TK_OK;
  statistics->origins |= value->type == TK_STRING ? TK_FROM_TEXT : TK_FROM_NUMBER;
  return tk_statistics_add_row(cx, statistics, row);
}

static tk_status learn_dates(tk_context *cx, tk_learner *learner, tk_learning_rows *rows) {
  return tk_learn_each(cx, learner, rows, learn_date);
}

static tk_status finish_date(tk_context *cx, tk_learner *learner) {
  /* With a format, a number is read as its text anyway. */
  learner->writing.refuses_numbers =
      ((tk_numeric_learner *)learner->state)->statistics.origins == TK_FROM_TEXT &&
      !tk_options_has(learner->options, "format");
  TK_TRY(tk_numeric_finish(cx, learner, true));
  return learner->record.variant ? tk_numeric_standardize(cx, learner) : TK_OK;
}

static bool date_is_valid(const tk_fit_column *column) {
  const date_parameters *parameters = (const date_parameters *)column->parameters.bytes;
  const tk_column_record *record = column->record;
  for (size_t i = 0; i < DATE_PART_COUNT; i++)
    if (parameters->parts[i] >= DATE_PART_COUNT)
      return false;
  return record->variant <= 1 && record->entries <= DATE_PART_COUNT && !parameters->numeric.log &&
         tk_numeric_is_valid(column, record->entries,
                             sizeof *parameters + (uint64_t)parameters->format_size);
}

static tk_status encode_date(tk_context *cx, tk_encoder *encoder, const tk_fit_column *column,
                             const tk_value *value) {
  double row[DATE_PART_COUNT];
  bool present;
  TK_TRY(read_date_parts(cx, column, column->record->entries, value, row, &present));
  return tk_numeric_encode(cx, encoder, column, present ? row : NULL,
                           column->record->variant ? TK_SCALE_BY_EXTENT : TK_UNSCALED);
}

static const char *date_part_name(const tk_fit_column *column, size_t position) {
  return date_part_names[((const date_parameters *)column->parameters.bytes)->parts[position]];
}

static tk_status name_date_position(tk_context *cx, const tk_fit_column *column, size_t position,
                                    tk_buffer *name) {
  if (position == column->record->entries)
    return tk_numeric_name_position(cx, column, position, name);
  TK_TRY(tk_buffer_append_string(cx, name, ":"));
  return tk_buffer_append_string(cx, name, date_part_name(column, position));
}

static tk_status describe_date(tk_context *cx, const tk_fit_column *column, tk_buffer *out) {
  tk_text format = date_format_of((const date_parameters *)column->parameters.bytes);
  TK_TRY(tk_describe_array(cx, out, "parts"));
  for (size_t i = 0; i < column->record->entries; i++)
    TK_TRY(tk_describe_item(cx, out, tk_string(tk_text_of(date_part_name(column, i)))));
  TK_TRY(tk_buffer_append_string(cx, out, "]"));
  if (format.size)
    TK_TRY(tk_describe_member(cx, out, "format", tk_string(format)));
  TK_TRY(tk_numeric_describe(cx, column, out));
  return column->record->variant ? tk_numeric_describe_scale(cx, column, out, "mean", "deviation")
                                 : TK_OK;
}

const tk_kind tk_kind_date = {
    .name = "date",
    .code = 9,
    .options =
        TK_KIND_OPTIONS(TK_OPTION("parts"), TK_OPTION("format"), TK_FLAG_OPTION("scale", false),
                        TK_WORD_OPTION("fill", TK_WORDS("mean", "median"), -1),
                        TK_FLAG_OPTION("indicator", false), TK_PIVOT_OPTION, TK_INVALID_OPTION),
    .entry_size = sizeof(tk_scale_entry),
    .parameters_size = sizeof(date_parameters),
    .state_size = sizeof(tk_numeric_learner),
    .start = start_date,
    .learn = learn_dates,
    .finish = finish_date,
    .is_valid = date_is_valid,
    .encode = encode_date,
    .name_position = name_date_position,
    .describe = describe_date,
    TK_NUMERIC_METHODS,
};

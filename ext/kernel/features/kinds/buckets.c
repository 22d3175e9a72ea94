/* buckets: how many of the quantiles are at or below x. Integers are compared as integers. */
#include "../numeric.h"

typedef struct buckets_learner {
  tk_numeric_learner numeric;
  int64_t buckets;
} buckets_learner;

static tk_status start_buckets(tk_context *cx, tk_learner *learner) {
  buckets_learner *state = learner->state;
  state->buckets = tk_options_integer(learner->options, "n");
  state->numeric.statistics.keeps_values = state->numeric.needs_values = true;
  TK_TRY(tk_numeric_start(cx, learner));
  return tk_statistics_expect_width(cx, &state->numeric.statistics, 1);
}

static tk_status learn_bucket_value(tk_context *cx, tk_learner *learner, const tk_value *value,
                                    bool *present) {
  tk_numeric_learner *numeric = learner->state;
  TK_TRY(tk_numeric_read(cx, learner, value, present));
  return *present ? tk_statistics_add(cx, &numeric->statistics, 0, numeric->numbers.number, 1)
                  : TK_OK;
}

static tk_status learn_buckets(tk_context *cx, tk_learner *learner, tk_learning_rows *rows) {
  return tk_learn_each(cx, learner, rows, learn_bucket_value);
}

/* Makes this number each boundary that is still wanted and whose rank it reaches. */
static tk_status take_boundaries(tk_context *cx, void *user, const tk_ranked_number *ranked) {
  tk_learner *learner = user;
  const buckets_learner *state = learner->state;
  int64_t count = tk_summary_at(&state->numeric.statistics, 0)->count, buckets = state->buckets;
  tk_value boundary =
      learner->record.variant ? ranked->number : tk_real(tk_number_real(ranked->number));
  if (learner->record.variant && boundary.type != TK_INTEGER)
    return TK_FAIL_DAMAGED_PART(cx, "values");
  /* No value is below a boundary at the minimum, so it would split nothing. The next takes it. */
  if (ranked->rank == 0 && ranked->count < count)
    return TK_OK;
  for (int64_t i = learner->record.entries + 1; i < buckets; i++, learner->record.entries++) {
    if (count / buckets * i + count % buckets * i / buckets >= ranked->rank + ranked->count)
      break;
    TK_TRY(tk_buffer_append(cx, &learner->entries, &boundary.integer, sizeof(int64_t)));
    TK_TRY(tk_tick(cx, 16));
  }
  return TK_OK;
}

static tk_status finish_buckets(tk_context *cx, tk_learner *learner) {
  tk_statistics *statistics = &((tk_numeric_learner *)learner->state)->statistics;
  TK_TRY(tk_numeric_finish(cx, learner, false));
  learner->record.variant = !statistics->has_reals;
  return tk_statistics_each_value(cx, statistics, take_boundaries, learner);
}

static bool buckets_are_valid(const tk_fit_column *column) {
  return column->record->variant <= 1 && !tk_numeric_of(column)->log &&
         tk_numeric_is_valid(column, 1, sizeof(tk_numeric_parameters));
}

static tk_status count_boundaries(tk_context *cx, const tk_fit_column *column, tk_value number,
                                  double *bucket) {
  size_t low = 0, high = column->record->entries;
  while (low < high) {
    size_t middle = (low + high) / 2;
    tk_value boundary = tk_integer(((const tk_i64 *)column->entries)[middle]);
    boundary.type = column->record->variant ? TK_INTEGER : TK_REAL;
    if (tk_is_nan_value(boundary) || tk_is_nan_value(number))
      return TK_FAIL_DAMAGED_FIT(cx, "boundaries");
    if (tk_value_compare(boundary, number) <= 0)
      low = middle + 1;
    else
      high = middle;
  }
  *bucket = (double)low;
  return TK_OK;
}

static tk_status encode_bucket(tk_context *cx, tk_encoder *encoder, const tk_fit_column *column,
                               const tk_value *value) {
  const tk_numeric_parameters *parameters = tk_numeric_of(column);
  tk_numbers *numbers = &encoder->numbers;
  double bucket = NAN;
  TK_TRY(tk_read_numbers(cx, column, &parameters->raw, value, numbers));
  if (numbers->count)
    TK_TRY(tk_check_numbers_width(cx, numbers, 1));
  bool missing = numbers->number.type == TK_NULL;
  if (!missing || parameters->fill)
    TK_TRY(count_boundaries(
        cx, column, missing ? tk_real(*tk_numeric_fills(column)) : numbers->number, &bucket));
  TK_TRY(tk_encoder_add(cx, encoder, 0, bucket));
  return parameters->indicator ? tk_encoder_add(cx, encoder, 1, missing) : TK_OK;
}

static tk_status describe_buckets(tk_context *cx, const tk_fit_column *column, tk_buffer *out) {
  const tk_column_record *record = column->record;
  TK_TRY(tk_numeric_describe(cx, column, out));
  return tk_describe_numbers(cx, out, "boundaries",
                             (tk_stored_numbers){record->variant ? TK_INTEGER : TK_REAL,
                                                 column->entries, record->entries, 8, false});
}

const tk_kind tk_kind_buckets = {
    .name = "buckets",
    .code = 3,
    .options = TK_KIND_OPTIONS(TK_INTEGER_OPTION("n", 1, TK_MAX_BUCKETS, 10), TK_FILL_OPTIONS,
                               TK_WRITING_OPTIONS),
    .is_in_version_1 = true,
    .gives_integers = true,
    .entry_size = sizeof(int64_t),
    .parameters_size = sizeof(tk_numeric_parameters),
    .state_size = sizeof(buckets_learner),
    .start = start_buckets,
    .learn = learn_buckets,
    .finish = finish_buckets,
    .is_valid = buckets_are_valid,
    .encode = encode_bucket,
    .name_position = tk_numeric_name_position,
    .describe = describe_buckets,
    TK_NUMERIC_METHODS,
};

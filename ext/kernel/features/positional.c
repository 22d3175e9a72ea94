/* Kinds that give a feature for each position of a number or a vector: see positional.h. */
#include "positional.h"

tk_status tk_positional_start_scaled(tk_context *cx, tk_learner *learner) {
  tk_numeric_learner *numeric = learner->state;
  numeric->needs_finite = numeric->needs_values = true;
  return tk_numeric_start(cx, learner);
}

static tk_status note_magnitudes(tk_context *cx, tk_numeric_learner *numeric) {
  const tk_numbers *numbers = &numeric->numbers;
  if (!numeric->magnitudes.data)
    TK_TRY(tk_array_resize_short(cx, &numeric->magnitudes, numbers->count, sizeof(tk_magnitudes)));
  for (size_t i = 0; i < numbers->count; i++)
    if (!tk_numeric_takes_log(&numeric->parameters, i))
      tk_magnitudes_add((tk_magnitudes *)numeric->magnitudes.data + i, numbers->reals[i], 1);
  return TK_OK;
}

static tk_status learn_positions(tk_context *cx, tk_learner *learner, const tk_value *value,
                                 bool *present) {
  tk_numeric_learner *numeric = learner->state;
  TK_TRY(tk_numeric_read(cx, learner, value, present));
  if (*present && learner->refuses_vast)
    TK_TRY(note_magnitudes(cx, numeric));
  return *present ? tk_statistics_add_row(cx, &numeric->statistics, numeric->numbers.reals) : TK_OK;
}

tk_status tk_positional_learn(tk_context *cx, tk_learner *learner, tk_learning_rows *rows) {
  return tk_learn_each(cx, learner, rows, learn_positions);
}

bool tk_positional_is_valid(const tk_fit_column *column) {
  return !column->record->variant &&
         (tk_numeric_of(column)->log != TK_LOG_BOTH || column->record->entries == 2) &&
         tk_numeric_is_valid(column, column->record->entries, sizeof(tk_numeric_parameters));
}

tk_status tk_positional_encode(tk_context *cx, tk_encoder *encoder, const tk_fit_column *column,
                               const tk_value *value, tk_scaling scaling) {
  tk_numbers *numbers = &encoder->numbers;
  TK_TRY(tk_numeric_read_value(cx, column, tk_numeric_of(column), value, numbers));
  if (numbers->count)
    TK_TRY(tk_check_numbers_width(cx, numbers, column->record->entries));
  return tk_numeric_encode(cx, encoder, column, numbers->count ? numbers->reals : NULL, scaling);
}

tk_status tk_positional_describe(tk_context *cx, const tk_fit_column *column, tk_buffer *out) {
  size_t count = column->record->entries;
  TK_TRY(tk_numeric_describe(cx, column, out));
  if (count == 1)
    return TK_OK;
  return tk_describe_numbers(
      cx, out, "counts",
      (tk_stored_numbers){TK_INTEGER, column->entries, count, column->kind->entry_size, false});
}

/* The features that move one row's margin most, by name. They come from the ordinary explanation,
 * before that sums the features of each column. */
#include "../features/kind.h"
#include "predictor.h"

enum { MOST_REASONS = 10 };

/* Lists the positions of the greatest magnitudes but 0, and gives how many. The first wins a tie.
 */
static size_t find_strongest_parts(const double *parts, size_t width, size_t *strongest) {
  size_t count = 0;
  for (size_t feature = 0; feature < width; feature++) {
    double size = fabs(parts[feature]);
    if (!(size > (count < MOST_REASONS ? 0 : fabs(parts[strongest[count - 1]]))))
      continue;
    count += count < MOST_REASONS;
    size_t at = count - 1;
    for (; at > 0 && size > fabs(parts[strongest[at - 1]]); at--)
      strongest[at] = strongest[at - 1];
    strongest[at] = feature;
  }
  return count;
}

static tk_status name_reason(tk_context *cx, const tk_predictor *predictor, size_t feature,
                             tk_buffer *scratch, tk_value *name) {
  size_t input = tk_predictor_input_of(predictor, feature);
  if (!predictor->has_fit)
    return tk_predictor_input_name(cx, predictor, input, name);
  const tk_fit_column *column = &predictor->encoder.inputs[input];
  if (feature - column->record->offset >= column->record->width)
    return tk_fail_damaged_model(cx, "fit");
  TK_TRY(tk_name_feature(cx, column, feature - column->record->offset, scratch));
  *name = tk_string(tk_buffer_text(scratch));
  return TK_OK;
}

static tk_status write_reasons_with(tk_context *cx, const tk_predictor *predictor,
                                    const tk_features *row, size_t output, tk_array *explanation,
                                    tk_buffer *scratch, tk_buffer *out) {
  const tk_model *model = &predictor->model;
  size_t width = model->header.width, strongest[MOST_REASONS];
  size_t size = tk_multiply_sizes(width + 1, model->header.outputs * sizeof(double));
  TK_TRY(tk_check_value_size(cx, size)); /* A small file can claim billions of features. */
  TK_TRY(tk_array_reserve(cx, explanation, size));
  TK_TRY(tk_explain(cx, model, row, (tk_grouping){width, NULL}, explanation->data));
  const double *parts = (const double *)explanation->data + output * (width + 1);
  out->size = 0;
  TK_TRY(tk_buffer_append_string(cx, out, "["));
  for (size_t i = 0, count = find_strongest_parts(parts, width, strongest); i < count; i++) {
    tk_value pair[] = {tk_null(), tk_real(parts[strongest[i]])};
    TK_TRY(name_reason(cx, predictor, strongest[i], scratch, &pair[0]));
    TK_TRY(tk_describe_separator(cx, out));
    TK_TRY(tk_json_append_values(cx, out, pair, TK_COUNT_OF(pair)));
  }
  return tk_buffer_append_string(cx, out, "]");
}

tk_status tk_write_reasons(tk_context *cx, const tk_predictor *predictor, const tk_features *row,
                           const double *margins, tk_buffer *out) {
  const tk_model *model = &predictor->model;
  size_t outputs = model->header.outputs;
  if (outputs > 1 && model->header.classes == 0)
    return TK_FAIL(cx,
                   "the model has %zu margins and no classes to choose one by; use tensor_explain",
                   outputs);
  tk_array explanation = {0};
  tk_buffer scratch = {0};
  tk_status status = write_reasons_with(cx, predictor, row,
                                        outputs > 1 ? tk_likeliest_position(model, margins) : 0,
                                        &explanation, &scratch, out);
  tk_array_free(cx, &explanation);
  tk_buffer_free(cx, &scratch);
  return status;
}

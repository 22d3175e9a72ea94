/* pca: a dense vector's coordinates on the leading principal components. */
#include "../../similarity/pca.h"
#include "../column_points.h"
#include "../kind.h"

/* The mean follows, and then the components. An entry is the variance along one of them. */
typedef struct TK_STORED pca_parameters {
  tk_raw_name raw;
  uint8_t whiten, reserved[7];
  uint32_t length;
} pca_parameters;

typedef struct pca_state {
  pca_parameters parameters;
  tk_point_reader reader;
  tk_scatter scatter;
} pca_state;

static tk_status start_pca(tk_context *cx, tk_learner *learner) {
  pca_parameters *parameters = &((pca_state *)learner->state)->parameters;
  parameters->whiten = tk_options_flag(learner->options, "whiten");
  TK_TRY(tk_option_raw_name(cx, tk_options_value(learner->options, "raw"), &parameters->raw));
  return tk_learner_set_width(cx, learner, (uint64_t)tk_options_integer(learner->options, "n"));
}

static tk_status read_pca_point(tk_context *cx, const tk_fit_column *column,
                                const pca_parameters *parameters, const tk_value *value,
                                tk_point_reader *reader, tk_point *point, bool *missing) {
  TK_TRY(tk_read_column_point(cx, column, &parameters->raw, value, reader, point, missing));
  return *missing ? TK_OK : tk_require_dense(cx, &reader->input.tensor);
}

/* The first vector, or the first part that has any, sets the length. */
static tk_status set_pca_length(tk_context *cx, tk_learner *learner, size_t length) {
  tk_scatter *scatter = &((pca_state *)learner->state)->scatter;
  if (scatter->length && scatter->length != length)
    return TK_FAIL(cx, "expected vectors of length %zu, not %zu", scatter->length, length);
  if (learner->record.width > length)
    return TK_FAIL(cx, "n must be at most the length of the vectors, %zu, not %" PRIu32, length,
                   learner->record.width);
  return scatter->length ? TK_OK : tk_scatter_start(cx, scatter, length);
}

static tk_status add_pca_value(tk_context *cx, tk_learner *learner, const tk_value *value,
                               bool *present) {
  pca_state *state = learner->state;
  tk_point point;
  bool missing;
  tk_fit_column column = tk_learner_column(learner);
  TK_TRY(read_pca_point(cx, &column, &state->parameters, value, &state->reader, &point, &missing));
  *present = !missing;
  if (missing)
    return TK_OK;
  TK_TRY(set_pca_length(cx, learner, point.count));
  return tk_scatter_add(cx, &state->scatter, &point, learner->fitting->workers);
}

static tk_status learn_pca(tk_context *cx, tk_learner *learner, tk_learning_rows *rows) {
  return tk_learn_each(cx, learner, rows, add_pca_value);
}

static tk_status finish_pca(tk_context *cx, tk_learner *learner) {
  pca_state *state = learner->state;
  tk_scatter *scatter = &state->scatter;
  size_t count = learner->record.width, least = tk_max_size(count, 2), length = scatter->length;
  TK_TRY(tk_scatter_settle(cx, scatter, learner->fitting->workers));
  if (scatter->count < least)
    return TK_FAIL(cx, "pca(n=%zu) needs at least %zu vectors, not %" PRIu64, count, least,
                   scatter->count);
  TK_TRY(tk_scatter_solve(cx, scatter, count));
  state->parameters.length = (uint32_t)length;
  learner->record.entries = (uint32_t)count;
  tk_buffer *out = &learner->parameters;
  TK_TRY(tk_buffer_append(cx, out, &state->parameters, sizeof state->parameters));
  TK_TRY(tk_buffer_append(cx, out, scatter->mean, length * sizeof(double)));
  TK_TRY(tk_buffer_append(cx, out, scatter->components, count * length * sizeof(double)));
  return tk_buffer_append(cx, &learner->entries, scatter->variances, count * sizeof(double));
}

static void release_pca(tk_context *cx, void *any) {
  pca_state *state = any;
  tk_point_reader_free(cx, &state->reader);
  tk_scatter_free(cx, &state->scatter);
}

static tk_status write_pca_part(tk_context *cx, tk_learner *learner, tk_buffer *out) {
  tk_scatter *scatter = &((pca_state *)learner->state)->scatter;
  TK_TRY(tk_scatter_settle(cx, scatter, learner->fitting->workers));
  TK_TRY(tk_part_append_count(cx, out, (int64_t)scatter->count));
  if (scatter->count == 0)
    return TK_OK;
  TK_TRY(tk_part_append_count(cx, out, (int64_t)scatter->length));
  TK_TRY(tk_buffer_append(cx, out, scatter->mean, scatter->length * sizeof(double)));
  for (size_t i = 0; i < scatter->length; i++)
    TK_TRY(
        tk_buffer_append(cx, out, scatter->sums + i * scatter->stride, (i + 1) * sizeof(double)));
  return TK_OK;
}

static tk_status read_pca_part(tk_context *cx, tk_learner *learner, tk_text *rest, int64_t rows) {
  int64_t count, length;
  TK_TRY(tk_part_take_count(cx, rest, rows, &count));
  if (count == 0)
    return TK_OK;
  TK_TRY(tk_part_take_count(cx, rest, INT32_MAX / 8, &length));
  size_t size = tk_size_of_count((uint64_t)(length * (length + 3) / 2) * sizeof(double));
  const tk_f64 *mean = tk_text_take(rest, size);
  if (!mean || length == 0)
    return TK_FAIL_DAMAGED_PART(cx, "length");
  TK_TRY(set_pca_length(cx, learner, (size_t)length));
  return tk_scatter_merge(cx, &((pca_state *)learner->state)->scatter, (uint64_t)count, mean,
                          mean + length);
}

static const pca_parameters *pca_parameters_of(const tk_fit_column *column) {
  return (const pca_parameters *)column->parameters.bytes;
}

static const tk_f64 *pca_mean_of(const tk_fit_column *column) {
  return (const tk_f64 *)(pca_parameters_of(column) + 1);
}

static bool is_valid_pca(const tk_fit_column *column) {
  uint64_t count = column->record->width, length = pca_parameters_of(column)->length;
  return count > 0 && count <= length && count == column->record->entries &&
         (column->parameters.size - sizeof(pca_parameters)) / sizeof(double) ==
             (count + 1) * length;
}

static tk_status project_point(tk_context *cx, tk_encoder *encoder, const tk_fit_column *column,
                               const tk_point *point) {
  const tk_f64 *mean = pca_mean_of(column), *variances = column->entries;
  size_t length = point->count;
  TK_TRY(tk_array_grow(cx, &encoder->scratch, length * sizeof(double)));
  double *deviations = encoder->scratch.data;
  for (size_t i = 0; i < length; i++)
    deviations[i] = tk_point_value(point, i) - mean[i];
  for (size_t i = 0; i < column->record->width; i++) {
    tk_point centered = {deviations, .count = length};
    tk_point component = {mean + (i + 1) * length, .count = length};
    double coordinate = tk_score(cx, TK_DOT, &centered, &component);
    /* As in zscore, what did not vary is not scaled. */
    if (pca_parameters_of(column)->whiten && variances[i] > 0)
      coordinate /= sqrt(variances[i]);
    TK_TRY(tk_encoder_add(cx, encoder, (int64_t)i, coordinate));
    TK_TRY(tk_tick(cx, length / 4));
  }
  return TK_OK;
}

static tk_status encode_pca(tk_context *cx, tk_encoder *encoder, const tk_fit_column *column,
                            const tk_value *value) {
  const pca_parameters *parameters = pca_parameters_of(column);
  tk_point_reader reader = {.has_length = true, .length = parameters->length};
  tk_point point;
  bool missing;
  tk_status status = read_pca_point(cx, column, parameters, value, &reader, &point, &missing);
  if (status == TK_OK && !missing)
    status = project_point(cx, encoder, column, &point);
  for (uint32_t i = 0; status == TK_OK && missing && i < column->record->width; i++)
    status = tk_encoder_add(cx, encoder, i, (double)NAN);
  tk_point_reader_free(cx, &reader);
  return status;
}

static tk_status name_pca_position(tk_context *cx, const tk_fit_column *column, size_t position,
                                   tk_buffer *name) {
  (void)column;
  return tk_name_by_number(cx, position, name);
}

static tk_status describe_pca(tk_context *cx, const tk_fit_column *column, tk_buffer *out) {
  size_t count = column->record->width, length = pca_parameters_of(column)->length;
  const tk_f64 *mean = pca_mean_of(column);
  TK_TRY(tk_describe_member(cx, out, "whiten", tk_integer(pca_parameters_of(column)->whiten)));
  TK_TRY(tk_describe_numbers(cx, out, "mean",
                             (tk_stored_numbers){TK_REAL, mean, length, .stride = sizeof *mean}));
  TK_TRY(tk_describe_matrix(cx, out, "components", mean + length, count, length));
  return tk_describe_numbers(
      cx, out, "explained_variance",
      (tk_stored_numbers){TK_REAL, column->entries, count, .stride = sizeof *mean});
}

const tk_kind tk_kind_pca = {
    .name = "pca",
    .code = 13,
    .options = TK_KIND_OPTIONS(TK_INTEGER_OPTION("n", 1, TK_MAX_FIT_WIDTH, 2),
                               TK_FLAG_OPTION("whiten", false), TK_OPTION("raw")),
    .entry_size = sizeof(double),
    .parameters_size = sizeof(pca_parameters),
    .state_size = sizeof(pca_state),
    .start = start_pca,
    .learn = learn_pca,
    .finish = finish_pca,
    .release = release_pca,
    .write_part = write_pca_part,
    .read_part = read_pca_part,
    .is_valid = is_valid_pca,
    .encode = encode_pca,
    .name_position = name_pca_position,
    .describe = describe_pca,
};

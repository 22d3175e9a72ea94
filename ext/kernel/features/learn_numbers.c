/* Learns a numeric column with the analyzers, so a fit holds what tmean, tvar, tmin, tmax and
 * tquantiles give. It never stores a statistic that would turn every result into NaN. */
#include "learners.h"

static tk_status start_number_learner(tk_context *cx, tk_number_learner *learner,
                                      const tk_column_spec *spec) {
  bool zscore = spec->kind == TK_KIND_ZSCORE;
  learner->width = spec->kind == TK_KIND_BUCKETS ? 1 : learner->numbers.count;
  TK_TRY(tk_array_resize(cx, &learner->counts, learner->width, sizeof(uint64_t)));
  if (spec->kind == TK_KIND_NUMBER)
    return TK_OK;
  if (spec->kind == TK_KIND_BUCKETS)
    return tk_quantiles_new(cx, spec->quantiles, &learner->quantiles);
  TK_TRY(tk_analyzer_new(cx, zscore ? TK_STATISTIC_MEAN : TK_STATISTIC_MIN, learner->width > 1,
                         &learner->origin));
  return tk_analyzer_new(cx, zscore ? TK_STATISTIC_VARIANCE : TK_STATISTIC_MAX, learner->width > 1,
                         &learner->extent);
}

static tk_status learn_quantiles(tk_context *cx, tk_number_learner *learner) {
  const tk_value *number = &learner->numbers.number;
  tk_tensor row = {.dtype = number->type == TK_INTEGER ? TK_INT64 : TK_FLOAT64,
                   .count = 1,
                   .values = &number->integer};
  return tk_quantiles_add(cx, learner->quantiles, &row);
}

static tk_status learn_scale(tk_context *cx, tk_number_learner *learner) {
  if (learner->width == 1) {
    /* A REAL, as it will be when it is applied. */
    tk_value number = {.type = TK_REAL, .real = learner->numbers.reals[0]};
    TK_TRY(tk_analyzer_add_number(cx, learner->origin, &number));
    return tk_analyzer_add_number(cx, learner->extent, &number);
  }
  tk_tensor row = {.dtype = TK_FLOAT64,
                   .rank = 1,
                   .count = learner->width,
                   .values = learner->numbers.reals,
                   .shape = {(int64_t)learner->width}};
  TK_TRY(tk_analyzer_add(cx, learner->origin, &row, NULL));
  return tk_analyzer_add(cx, learner->extent, &row, NULL);
}

tk_status tk_number_learner_add(tk_context *cx, tk_number_learner *learner,
                                const tk_column_spec *spec, const tk_value *value, bool *present) {
  const tk_numbers *numbers = &learner->numbers;
  *present = false;
  TK_TRY(tk_read_numbers(cx, tk_buffer_text(&spec->markers), value, &learner->numbers));
  if (!numbers->count)
    return TK_OK;
  if (!learner->width)
    TK_TRY(start_number_learner(cx, learner, spec));
  TK_TRY(tk_check_numbers_width(cx, numbers, learner->width));
  uint64_t *counts = learner->counts.data;
  for (size_t i = 0; i < numbers->count; i++) {
    double x = numbers->reals[i];
    if (isinf(x) && learner->origin)
      return TK_FAIL(cx, "%s needs finite numbers, not %s", tk_kind_names()[spec->kind],
                     tk_format_real(x, false).text);
    counts[i] += (uint64_t)!isnan(x);
    *present |= !isnan(x);
  }
  if (!*present || spec->kind == TK_KIND_NUMBER)
    return TK_OK;
  return learner->quantiles ? learn_quantiles(cx, learner) : learn_scale(cx, learner);
}

tk_status tk_number_learner_plan(tk_context *cx, const tk_number_learner *learner,
                                 const tk_column_spec *spec, tk_column_record *record) {
  const uint64_t *counts = learner->counts.data;
  record->entries = spec->kind == TK_KIND_BUCKETS ? (uint32_t)(spec->quantiles - 1)
                                                  : (uint32_t)tk_max_size(learner->width, 1);
  if (spec->kind == TK_KIND_NUMBER)
    return TK_OK;
  if (!record->count)
    return TK_FAIL(cx, "no value to fit %s to", tk_kind_names()[spec->kind]);
  for (size_t i = 0; i < learner->width; i++)
    if (!counts[i])
      return TK_FAIL(cx, "no value at position %zu to fit %s to", i, tk_kind_names()[spec->kind]);
  return TK_OK;
}

static tk_status write_boundaries(tk_context *cx, tk_quantiles *quantiles, tk_column_record *record,
                                  tk_i64 *boundaries) {
  tk_value least;
  tk_value next;
  TK_TRY(tk_quantiles_least(cx, quantiles, &least, &next));
  record->variant = least.type == TK_INTEGER;
  for (uint32_t i = 0; i < record->entries; i++) {
    tk_value boundary;
    TK_TRY(tk_quantiles_boundary(cx, quantiles, (int64_t)i + 1, &boundary));
    /* No value is below a boundary at the minimum, so it would split nothing. */
    if (next.type != TK_NULL && tk_value_compare(boundary, least) == 0)
      boundary = next;
    boundaries[i] = boundary.integer; /* or a REAL's bits */
    TK_TRY(tk_tick(cx, 8));
  }
  return TK_OK;
}

/* Sets the field at `offset` of each entry to the analyzer's result, or to its square root. */
static tk_status write_statistic(tk_context *cx, tk_analyzer *analyzer, bool root,
                                 tk_scale_entry *entries, size_t offset, tk_buffer *scratch) {
  tk_value result;
  tk_tensor vector = {.count = 1};
  TK_TRY(tk_analyzer_result(cx, analyzer, true, scratch, &result));
  if (result.type == TK_BLOB)
    TK_TRY(tk_tensor_decode(cx, result.text, &vector));
  for (size_t i = 0; i < vector.count; i++) {
    tk_value number = result.type == TK_BLOB ? tk_tensor_element(&vector, i) : result;
    if (number.type == TK_NULL || !isfinite(number.real))
      return TK_FAIL(cx, "overflow: the numbers are too large to have a variance");
    *(tk_f64 *)((char *)&entries[i] + offset) = root ? sqrt(number.real) : number.real;
  }
  return TK_OK;
}

static tk_status write_scale(tk_context *cx, tk_number_learner *learner, tk_kind kind,
                             tk_scale_entry *entries) {
  tk_buffer scratch = {0};
  tk_status status = write_statistic(cx, learner->origin, false, entries,
                                     offsetof(tk_scale_entry, origin), &scratch);
  if (status == TK_OK)
    status = write_statistic(cx, learner->extent, kind == TK_KIND_ZSCORE, entries,
                             offsetof(tk_scale_entry, extent), &scratch);
  tk_buffer_free(cx, &scratch);
  return status;
}

tk_status tk_number_learner_write(tk_context *cx, tk_number_learner *learner,
                                  tk_column_record *record, char *fit) {
  char *entries = fit + tk_lay_out_column(record).entries;
  if (learner->quantiles)
    return write_boundaries(cx, learner->quantiles, record, (tk_i64 *)entries);
  const uint64_t *counts = learner->counts.data;
  for (size_t i = 0; i < learner->width; i++)
    *(tk_u64 *)(entries + i * tk_entry_size(record->kind)) = counts[i];
  return learner->origin ? write_scale(cx, learner, record->kind, (tk_scale_entry *)entries)
                         : TK_OK;
}

void tk_number_learner_free(tk_context *cx, tk_number_learner *learner) {
  tk_array_free(cx, &learner->numbers.vector);
  tk_array_free(cx, &learner->counts);
  tk_analyzer_free(cx, learner->origin);
  tk_analyzer_free(cx, learner->extent);
  tk_quantiles_free(cx, learner->quantiles);
}

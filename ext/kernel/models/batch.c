/* Collects rows of features. A sparse row is kept dense where that costs little, since a tree finds
 * a feature of a dense row without a search. */
#include "batch.h"

#define DENSE_SPAN UINT32_MAX

typedef struct feature_span {
  uint32_t count, first_value;
  uint32_t first_position; /* or DENSE_SPAN */
} feature_span;

static tk_status extend_batch_array(tk_context *cx, tk_array *array, size_t count, size_t item_size,
                                    void **added) {
  size_t size = tk_add_sizes(array->size, tk_multiply_sizes(count, item_size));
  TK_TRY(tk_array_grow(cx, array, size));
  *added = (char *)array->data + array->size;
  array->size = size;
  return TK_OK;
}

static tk_status add_feature_span(tk_context *cx, tk_feature_batch *batch, size_t count,
                                  uint32_t first_position, double **values) {
  uint32_t first_value = (uint32_t)(batch->values.size / sizeof(double));
  void *added;
  TK_TRY(extend_batch_array(cx, &batch->values, count, sizeof(double), &added));
  *values = added;
  TK_TRY(extend_batch_array(cx, &batch->spans, 1, sizeof(feature_span), &added));
  *(feature_span *)added = (feature_span){(uint32_t)count, first_value, first_position};
  batch->count++;
  return tk_tick(cx, count);
}

tk_status tk_feature_batch_add_dense(tk_context *cx, tk_feature_batch *batch, const tk_model *model,
                                     double **values) {
  return add_feature_span(cx, batch, model->header.width, DENSE_SPAN, values);
}

void tk_round_features(const tk_model *model, double *values) {
  size_t count = model->header.width;
  if (model->header.kind == TK_MODEL_TREES32)
    for (size_t i = 0; i < count; i++)
      values[i] = (double)(float)values[i];
  else if (model->header.kind == TK_MODEL_TREES64)
    for (size_t i = 0; i < count; i++)
      values[i] = fabs(values[i]) <= TK_NEARLY_ZERO ? 0 : values[i];
}

tk_status tk_feature_batch_add_sparse(tk_context *cx, tk_feature_batch *batch,
                                      const tk_model *model, size_t count, tk_entry_slots *slots) {
  size_t width = model->header.width;
  if (model->header.kind != TK_MODEL_LINEAR && width / 8 <= count + 8) {
    slots->positions = NULL;
    TK_TRY(tk_feature_batch_add_dense(cx, batch, model, &slots->values));
    for (size_t i = 0; i < width; i++)
      slots->values[i] = tk_absent_feature(tk_model_is_single(model));
    return TK_OK;
  }
  uint32_t first = (uint32_t)(batch->positions.size / sizeof(uint32_t));
  void *positions;
  TK_TRY(extend_batch_array(cx, &batch->positions, count, sizeof(uint32_t), &positions));
  slots->positions = positions;
  return add_feature_span(cx, batch, count, first, &slots->values);
}

tk_status tk_feature_batch_add(tk_context *cx, tk_feature_batch *batch, const tk_model *model,
                               const tk_tensor *vector) {
  tk_entry_slots slots;
  assert(vector->rank == 1 && (uint64_t)vector->shape[0] == model->header.width);
  if (!vector->sparse) {
    TK_TRY(tk_feature_batch_add_dense(cx, batch, model, &slots.values));
    TK_TRY(tk_convert(cx, vector, 0, vector->count, TK_FLOAT64, slots.values));
    tk_round_features(model, slots.values);
    return TK_OK;
  }
  /* LightGBM drops what is nearly zero only from a dense row. */
  TK_TRY(tk_feature_batch_add_sparse(cx, batch, model, vector->count, &slots));
  for (size_t i = 0; i < vector->count; i++) {
    double value = tk_number_real(tk_tensor_element(vector, i));
    tk_set_entry(slots, i, vector->indices[i],
                 tk_model_is_single(model) ? (double)(float)value : value);
  }
  return TK_OK;
}

tk_features tk_feature_batch_row(const tk_feature_batch *batch, size_t row) {
  assert(row < batch->count);
  feature_span span = ((const feature_span *)batch->spans.data)[row];
  bool dense = span.first_position == DENSE_SPAN;
  return (tk_features){span.count,
                       dense ? NULL : (const uint32_t *)batch->positions.data + span.first_position,
                       (const double *)batch->values.data + span.first_value};
}

void tk_feature_batch_cut(tk_feature_batch *batch, size_t count) {
  for (; batch->count > count; batch->count--) {
    feature_span span = ((const feature_span *)batch->spans.data)[batch->count - 1];
    batch->spans.size -= sizeof span;
    batch->values.size = span.first_value * sizeof(double);
    if (span.first_position != DENSE_SPAN)
      batch->positions.size = span.first_position * sizeof(uint32_t);
  }
}

void tk_feature_batch_free(tk_context *cx, tk_feature_batch *batch) {
  tk_array_free(cx, &batch->spans);
  tk_array_free(cx, &batch->positions);
  tk_array_free(cx, &batch->values);
}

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

static tk_status add_feature_spans(tk_context *cx, tk_feature_batch *batch, size_t rows,
                                   size_t count, uint32_t first_position, double **values) {
  size_t first_value = batch->values.size / sizeof(double);
  void *added;
  TK_TRY(extend_batch_array(cx, &batch->values, tk_multiply_sizes(rows, count), sizeof(double),
                            &added));
  *values = added;
  TK_TRY(extend_batch_array(cx, &batch->spans, rows, sizeof(feature_span), &added));
  for (size_t i = 0; i < rows; i++)
    ((feature_span *)added)[i] =
        (feature_span){(uint32_t)count, (uint32_t)(first_value + i * count), first_position};
  batch->count += rows;
  return TK_OK;
}

tk_status tk_feature_batch_add_dense(tk_context *cx, tk_feature_batch *batch, const tk_model *model,
                                     size_t count, double **values) {
  return add_feature_spans(cx, batch, count, model->header.width, DENSE_SPAN, values);
}

void tk_round_features(const tk_model *model, double *values, size_t count) {
  if (model->header.kind == TK_MODEL_TREES32)
    for (size_t i = 0; i < count; i++)
      values[i] = (double)(float)values[i];
  else if (model->header.kind == TK_MODEL_TREES64)
    for (size_t i = 0; i < count; i++)
      values[i] = fabs(values[i]) <= TK_NEARLY_ZERO ? 0 : values[i];
}

/* LightGBM drops what is nearly zero only from a dense row. */
static double sparse_feature(const tk_tensor *vector, size_t entry, bool single) {
  double value = vector->dtype == TK_FLOAT32 ? (double)((const tk_f32 *)vector->values)[entry]
                                             : tk_number_real(tk_tensor_element(vector, entry));
  return single ? (double)(float)value : value;
}

tk_status tk_feature_batch_add(tk_context *cx, tk_feature_batch *batch, const tk_model *model,
                               const tk_tensor *vector) {
  size_t width = model->header.width;
  bool single = tk_model_is_single(model);
  double *values;
  assert(vector->rank == 1 && (uint64_t)vector->shape[0] == width);
  if (!vector->sparse) {
    TK_TRY(tk_feature_batch_add_dense(cx, batch, model, 1, &values));
    TK_TRY(tk_convert(cx, vector, 0, width, TK_FLOAT64, values));
    tk_round_features(model, values, width);
  } else if (model->header.kind != TK_MODEL_LINEAR && width / 8 <= vector->count + 8) {
    TK_TRY(tk_feature_batch_add_dense(cx, batch, model, 1, &values));
    for (size_t i = 0; i < width; i++)
      values[i] = tk_absent_feature(single);
    for (size_t i = 0; i < vector->count; i++)
      values[vector->indices[i]] = sparse_feature(vector, i, single);
  } else {
    uint32_t first = (uint32_t)(batch->positions.size / sizeof(uint32_t));
    void *positions;
    TK_TRY(extend_batch_array(cx, &batch->positions, vector->count, sizeof(uint32_t), &positions));
    TK_TRY(add_feature_spans(cx, batch, 1, vector->count, first, &values));
    for (size_t i = 0; i < vector->count; i++) {
      ((uint32_t *)positions)[i] = (uint32_t)vector->indices[i];
      values[i] = sparse_feature(vector, i, single);
    }
  }
  return tk_tick(cx, vector->count);
}

tk_feature_batch tk_feature_batch_slice(const tk_feature_batch *batch, size_t first, size_t count) {
  tk_feature_batch slice = *batch;
  assert(count > 0 && first + count <= batch->count);
  slice.count = count;
  slice.spans.data = (feature_span *)batch->spans.data + first;
  return slice;
}

tk_features tk_feature_batch_row(const tk_feature_batch *batch, size_t row) {
  assert(row < batch->count);
  feature_span span = ((const feature_span *)batch->spans.data)[row];
  bool dense = span.first_position == DENSE_SPAN;
  return (tk_features){span.count,
                       dense ? NULL : (const uint32_t *)batch->positions.data + span.first_position,
                       (const double *)batch->values.data + span.first_value};
}

void tk_feature_batch_clear(tk_feature_batch *batch) {
  batch->count = batch->spans.size = batch->positions.size = batch->values.size = 0;
}

void tk_feature_batch_free(tk_context *cx, tk_feature_batch *batch) {
  tk_array_free(cx, &batch->spans);
  tk_array_free(cx, &batch->positions);
  tk_array_free(cx, &batch->values);
}

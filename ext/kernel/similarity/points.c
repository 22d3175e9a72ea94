/* From values and tensors to points, and the functions of one or two of them. Floats are used where
 * they lie, whether in a tensor or in a headerless BLOB. */
#include "points.h"
#include "../syntax/syntax.h"

static tk_status view_elements(tk_context *cx, const tk_tensor *x, size_t start, size_t count,
                               tk_array *converted, tk_point *point) {
  *point = (tk_point){.count = count, .single = x->dtype == TK_FLOAT32};
  if (tk_dtype_is_float(x->dtype)) {
    point->values = (const char *)x->values + start * tk_dtype_size(x->dtype);
    return TK_OK;
  }
  TK_TRY(tk_array_grow(cx, converted, tk_multiply_sizes(count, sizeof(double))));
  point->values = converted->data;
  return tk_convert(cx, x, start, count, TK_FLOAT64, converted->data);
}

/* Labels that differ mean that one position holds different things. */
static tk_status check_point_labels(tk_context *cx, tk_point_reader *reader, const tk_tensor *x) {
  int last = x->rank - 1;
  tk_text labels = x->axes[last].labels;
  if (!reader->labels.data)
    return tk_array_append(cx, &reader->labels, labels.bytes, labels.size);
  tk_tensor first = {.named = true, .rank = 1, .shape = {reader->length}};
  first.axes[0] = (tk_axis){x->axes[last].name, {reader->labels.data, reader->labels.size}};
  return tk_check_axes_agree(cx, &first, 0, x, last);
}

tk_status tk_point_reader_check(tk_context *cx, tk_point_reader *reader, const tk_tensor *x) {
  int64_t length = x->shape[x->rank - 1];
  TK_TRY(tk_require_numeric(cx, x));
  if (reader->has_length && length != reader->length)
    return TK_FAIL(cx, "expected a vector of length %" PRId64 ", not %" PRId64, reader->length,
                   length);
  reader->has_length = true;
  reader->length = length;
  return x->named && x->axes[x->rank - 1].labels.bytes ? check_point_labels(cx, reader, x) : TK_OK;
}

tk_status tk_point_reader_take(tk_context *cx, tk_point_reader *reader, tk_value value) {
  return tk_input_read_raw(cx, value, reader->raw, &reader->input);
}

/* Leaves the point in `input` and `converted`, and not yet measured. */
static tk_status read_point_into(tk_context *cx, tk_point_reader *reader, tk_input *input,
                                 tk_array *converted, tk_point *point) {
  const tk_tensor *x = &input->tensor;
  if (x->rank != 1)
    return TK_FAIL(cx, "expected a vector, not shape %s", tk_quote_shape(x).text);
  TK_TRY(tk_point_reader_check(cx, reader, x));
  TK_TRY(view_elements(cx, x, 0, x->count, converted, point));
  point->indices = x->sparse ? x->indices : NULL;
  return tk_tick(cx, x->count / 4 + 16);
}

tk_status tk_point_reader_view(tk_context *cx, tk_point_reader *reader, tk_point *point) {
  return read_point_into(cx, reader, &reader->input, &reader->converted, point);
}

tk_status tk_point_read(tk_context *cx, tk_point_reader *reader, tk_value value, tk_point *point,
                        bool *missing) {
  TK_TRY(tk_point_reader_take(cx, reader, value));
  *missing = reader->input.missing;
  if (*missing)
    return TK_OK;
  TK_TRY(tk_point_reader_view(cx, reader, point));
  tk_point_measure(cx, point);
  *missing = isnan(point->squares);
  return TK_OK;
}

void tk_point_reader_free(tk_context *cx, tk_point_reader *reader) {
  tk_array_free(cx, &reader->labels);
  tk_input_free(cx, &reader->input);
  tk_array_free(cx, &reader->converted);
}

/* The two readers share the first one's checks. */
static tk_status score_with_readers(tk_context *cx, tk_metric metric, const tk_value *values,
                                    tk_point_reader *readers, double *score) {
  tk_point points[2];
  for (int i = 0; i < 2; i++)
    TK_TRY(tk_point_reader_take(cx, &readers[i], values[i]));
  if (readers[0].input.missing || readers[1].input.missing)
    return TK_OK;
  for (int i = 0; i < 2; i++) {
    TK_TRY(read_point_into(cx, readers, &readers[i].input, &readers[i].converted, &points[i]));
    if (metric == TK_COSINE)
      tk_point_measure(cx, &points[i]);
  }
  *score = tk_score(cx, metric, &points[0], &points[1]);
  return TK_OK;
}

tk_status tk_score_values(tk_context *cx, tk_metric metric, tk_value a, tk_value b,
                          const tk_raw_type *raw, double *score) {
  tk_point_reader readers[2] = {{.raw = raw}, {.raw = raw}};
  *score = (double)NAN;
  tk_status status = score_with_readers(cx, metric, (tk_value[]){a, b}, readers, score);
  tk_point_reader_free(cx, &readers[0]);
  tk_point_reader_free(cx, &readers[1]);
  return status;
}

/* Where the run along the last axis that starts at stored element `start` ends. */
static size_t last_axis_run_end(const tk_tensor *x, size_t start) {
  size_t rank = (size_t)x->rank, end = start + 1;
  if (!x->sparse)
    return start + (size_t)x->shape[rank - 1];
  const char *indices = (const char *)x->indices;
  while (end < x->count &&
         memcmp(indices + 8 * rank * start, indices + 8 * rank * end, 8 * (rank - 1)) == 0)
    end++;
  return end;
}

/* `converted` and `indices` are scratch. */
static tk_status visit_point_runs(tk_context *cx, const tk_tensor *x, int64_t rows,
                                  tk_point_visitor visit, void *user, tk_array *converted,
                                  tk_array *indices) {
  size_t start = 0, rank = (size_t)x->rank;
  for (int64_t row = 0; rows < 0 ? start < x->count : row < rows; row++) {
    tk_point point;
    bool empty =
        start == x->count || (rows >= 0 && x->sparse && rank == 2 && x->indices[2 * start] != row);
    size_t end = empty ? start : last_axis_run_end(x, start);
    TK_TRY(view_elements(cx, x, start, end - start, converted, &point));
    if (x->sparse) {
      TK_TRY(tk_array_grow(cx, indices, point.count * sizeof(int64_t)));
      for (size_t i = start; i < end; i++)
        ((int64_t *)indices->data)[i - start] = x->indices[(i + 1) * rank - 1];
      point.indices = indices->data;
    }
    point.number = row;
    tk_point_measure(cx, &point);
    TK_TRY(visit(cx, user, &point));
    TK_TRY(tk_tick(cx, 2 * point.count + 16));
    start = end;
  }
  return TK_OK;
}

tk_status tk_each_point(tk_context *cx, const tk_tensor *x, int64_t rows, tk_point_visitor visit,
                        void *user) {
  tk_array converted = {0}, indices = {0};
  tk_status status = visit_point_runs(cx, x, rows, visit, user, &converted, &indices);
  tk_array_free(cx, &converted);
  tk_array_free(cx, &indices);
  return status;
}

static tk_status write_normalized(tk_context *cx, void *user, tk_point *point) {
  char **next = user;
  (void)cx;
  tk_point_normalize(point, *next);
  *next += point->count * (point->single ? 4 : 8);
  return TK_OK;
}

tk_status tk_tensor_normalize(tk_context *cx, const tk_tensor *x, tk_buffer *out) {
  TK_TRY(tk_require_numeric(cx, x));
  if (x->rank == 0)
    return TK_FAIL(cx, "expected a tensor with an axis, not shape []");
  tk_tensor form = *x;
  tk_slots slots;
  form.dtype = x->dtype == TK_FLOAT32 ? TK_FLOAT32 : TK_FLOAT64;
  TK_TRY(tk_tensor_allocate(cx, &form, out, &slots));
  if (x->sparse)
    memcpy(slots.indices, (const char *)x->indices, x->count * (size_t)x->rank * sizeof(int64_t));
  char *next = slots.values;
  TK_TRY(tk_each_point(cx, x, -1, write_normalized, &next));
  tk_unify_nans(cx, form.dtype, slots.values, slots.values, slots.count);
  return TK_OK;
}

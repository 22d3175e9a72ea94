/* Scores to probabilities along one axis, in float64. The exponentials are of differences from the
 * greatest score, so none overflows. */
#include "../core/core.h"

enum { SOFTMAX_WORK_PER_ELEMENT = 16 };

/* `line` has room for the `length` elements that lie `stride` apart from `start` on. */
static tk_status softmax_line(tk_context *cx, const tk_tensor *x, size_t start, size_t stride,
                              size_t length, double *line, void *results) {
  double peak = -INFINITY, sum = 0;
  for (size_t i = 0; i < length; i++) {
    line[i] = tk_number_real(tk_tensor_element(x, start + i * stride));
    peak = line[i] > peak ? line[i] : peak;
    TK_TRY(tk_tick(cx, SOFTMAX_WORK_PER_ELEMENT));
  }
  for (size_t i = 0; i < length; i++) {
    line[i] = exp(line[i] - peak);
    sum += line[i];
    TK_TRY(tk_tick(cx, SOFTMAX_WORK_PER_ELEMENT));
  }
  for (size_t i = 0; i < length; i++) {
    double share = isnan(sum) ? (double)NAN : line[i] / sum;
    if (x->dtype == TK_FLOAT32)
      ((float *)results)[start + i * stride] = (float)share;
    else
      ((double *)results)[start + i * stride] = share;
  }
  return TK_OK;
}

static tk_status softmax_lines(tk_context *cx, const tk_tensor *x, int axis, tk_array *line,
                               void *results) {
  size_t length = x->rank > 0 ? (size_t)x->shape[axis] : 1, stride = 1;
  for (int later = axis + 1; later < x->rank; later++)
    stride *= (size_t)x->shape[later];
  TK_TRY(tk_array_resize(cx, line, length, sizeof(double)));
  for (size_t block = 0; block < x->count; block += length * stride)
    for (size_t start = block; start < block + stride; start++)
      TK_TRY(softmax_line(cx, x, start, stride, length, line->data, results));
  return TK_OK;
}

tk_status tk_tensor_softmax(tk_context *cx, const tk_tensor *x, int axis, tk_buffer *out) {
  TK_TRY(tk_require_numeric(cx, x));
  TK_TRY(tk_require_dense(cx, x));
  tk_tensor form = *x;
  form.dtype = x->dtype == TK_FLOAT32 ? TK_FLOAT32 : TK_FLOAT64;
  tk_slots slots;
  TK_TRY(tk_tensor_allocate(cx, &form, out, &slots));
  if (slots.count == 0)
    return TK_OK;
  tk_array line = {0};
  tk_status status = softmax_lines(cx, x, axis, &line, slots.values);
  tk_array_free(cx, &line);
  return status;
}

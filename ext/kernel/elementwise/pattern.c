/* Which entries a sparse elementwise result stores. Time and memory follow the entries of the
 * operands and of the result, never a sparse operand's shape. */
#include "operation.h"

void tk_rewrites_free(tk_context *cx, tk_rewrites *rewrites) {
  tk_array_free(cx, &rewrites->indices);
  tk_array_free(cx, &rewrites->values);
  for (size_t i = 0; i < TK_COUNT_OF(rewrites->bytes); i++)
    tk_buffer_free(cx, &rewrites->bytes[i]);
}

tk_status tk_check_zero_stays(tk_context *cx, tk_value image) {
  if (tk_number_real(image) == 0)
    return TK_OK;
  return TK_FAIL(cx,
                 "the absent entries of a sparse tensor would become %s; use tensor_dense first",
                 tk_quote(image).text);
}

tk_status tk_allocate_like(tk_context *cx, const tk_tensor *x, tk_dtype dtype, tk_buffer *out,
                           tk_slots *slots) {
  tk_tensor form = *x;
  form.dtype = dtype;
  TK_TRY(tk_tensor_allocate(cx, &form, out, slots));
  if (x->sparse && x->count > 0)
    memcpy(slots->indices, x->indices, x->count * (size_t)x->rank * sizeof(int64_t));
  return TK_OK;
}

/* The axes of the result along which the operand's entries repeat. */
static tk_axes repeating_axes(const tk_aligned *operand, const tk_tensor *result) {
  bool own[TK_MAX_RANK] = {false};
  for (int axis = 0; axis < operand->x->rank; axis++)
    own[operand->axis[axis]] = operand->x->shape[axis] == result->shape[operand->axis[axis]];
  tk_axes repeating = {0};
  for (int axis = 0; axis < result->rank; axis++)
    if (!own[axis])
      repeating.axis[repeating.count++] = axis;
  return repeating;
}

/* Lists the operand's entries on the result's axes, in no order. */
static tk_status spread_entries(tk_context *cx, const tk_aligned *operand, tk_rewrites *rewrites,
                                tk_tensor *entries) {
  const tk_tensor *x = operand->x;
  tk_axes repeating = repeating_axes(operand, entries);
  size_t copies = 1, rank = (size_t)entries->rank, size = tk_dtype_size(x->dtype);
  for (int i = 0; i < repeating.count; i++)
    copies = tk_multiply_sizes(copies, tk_size_of_count(entries->shape[repeating.axis[i]]));
  entries->dtype = x->dtype;
  entries->count = tk_multiply_sizes(x->count, copies);
  TK_TRY(tk_check_value_size(cx, tk_multiply_sizes(entries->count, rank * sizeof(int64_t))));
  TK_TRY(tk_array_resize(cx, &rewrites->indices, entries->count, rank * sizeof(int64_t)));
  TK_TRY(tk_array_resize(cx, &rewrites->values, entries->count, size));
  entries->indices = rewrites->indices.data;
  entries->values = rewrites->values.data;

  for (size_t i = 0; i < entries->count; i++) {
    size_t entry = i / copies, copy = i % copies;
    int64_t *coordinates = (int64_t *)rewrites->indices.data + i * rank;
    for (int axis = 0; axis < x->rank; axis++)
      coordinates[operand->axis[axis]] = x->indices[entry * (size_t)x->rank + (size_t)axis];
    for (int k = repeating.count - 1; k >= 0; k--) {
      size_t length = (size_t)entries->shape[repeating.axis[k]];
      coordinates[repeating.axis[k]] = (int64_t)(copy % length);
      copy /= length;
    }
    memcpy((char *)rewrites->values.data + i * size, (const char *)x->values + entry * size, size);
    TK_TRY(tk_tick(cx, TK_STEPS_PER_ELEMENT));
  }
  return TK_OK;
}

/* Leaves sparse operand `which` on the result's axes, transposed and repeated if need be. */
static tk_status conform_sparse(tk_context *cx, tk_aligned *operands, int which,
                                tk_rewrites *rewrites, const tk_tensor *result) {
  tk_aligned *operand = &operands[which];
  bool conforms = tk_same_shape(operand->x, result);
  for (int axis = 0; axis < operand->x->rank; axis++)
    conforms &= operand->axis[axis] == axis;
  if (conforms)
    return TK_OK;

  tk_tensor entries = *result;
  entries.named = false;
  TK_TRY(spread_entries(cx, operand, rewrites, &entries));
  TK_TRY(tk_assemble_sparse(cx, &entries, &rewrites->bytes[which]));
  TK_TRY(tk_tensor_decode(cx, tk_buffer_text(&rewrites->bytes[which]), &rewrites->views[which]));
  operand->x = &rewrites->views[which];
  for (int axis = 0; axis < result->rank; axis++)
    operand->axis[axis] = axis;
  return TK_OK;
}

static bool entry_is_finite(const tk_tensor *x, size_t entry) {
  if (x->dtype == TK_FLOAT32)
    return isfinite(((const tk_f32 *)x->values)[entry]);
  return x->dtype != TK_FLOAT64 || isfinite(((const tk_f64 *)x->values)[entry]);
}

/* Counts the coordinates that either operand stores, and copies them unless `indices` is NULL. If
 * `absorbing`, a finite entry that the other operand lacks is left out. */
static tk_status merge_patterns(tk_context *cx, const tk_tensor *a, const tk_tensor *b,
                                bool absorbing, int64_t *indices, size_t *count) {
  size_t rank = (size_t)a->rank, i = 0, j = 0, kept = 0;
  while (i < a->count || j < b->count) {
    int order = i == a->count ? 1 : -1;
    if (i < a->count && j < b->count)
      order = tk_order_coordinates(a->indices + i * rank, b->indices + j * rank, rank);
    const tk_tensor *x = order <= 0 ? a : b;
    size_t entry = order <= 0 ? i : j;
    if (order == 0 || !absorbing || !entry_is_finite(x, entry)) {
      if (indices)
        memcpy(indices + kept * rank, x->indices + entry * rank, rank * sizeof(int64_t));
      kept++;
    }
    i += order <= 0;
    j += order >= 0;
    TK_TRY(tk_tick(cx, TK_STEPS_PER_ELEMENT));
  }
  *count = kept;
  return TK_OK;
}

static tk_status check_layouts(tk_context *cx, tk_sparsity sparsity, const tk_aligned *operands,
                               const tk_tensor *result) {
  const tk_tensor *a = operands[0].x, *b = operands[1].x;
  if (sparsity == TK_SPARSE_NEVER)
    return TK_FAIL(cx, "expected dense operands, not a sparse one; use tensor_dense first");
  bool both = a->sparse && b->sparse;
  if ((sparsity == TK_SPARSE_BOTH && !both) || (sparsity == TK_SPARSE_FIRST && b->sparse))
    return TK_FAIL(cx,
                   "a %s operand of shape %s and a %s one of shape %s give no sparse result; "
                   "use tensor_dense first",
                   a->sparse ? "sparse" : "dense", tk_quote_shape(a).text,
                   b->sparse ? "sparse" : "dense", tk_quote_shape(b).text);
  if (both &&
      repeating_axes(&operands[0], result).count + repeating_axes(&operands[1], result).count)
    return TK_FAIL(cx,
                   "two sparse operands must have the same axes, and those of shapes %s and %s "
                   "differ; use tensor_dense first",
                   tk_quote_shape(a).text, tk_quote_shape(b).text);
  return TK_OK;
}

tk_status tk_allocate_pattern(tk_context *cx, tk_sparsity sparsity, tk_aligned *operands,
                              tk_rewrites *rewrites, tk_tensor *result, tk_buffer *out,
                              tk_slots *slots) {
  if (sparsity == TK_SPARSE_IF_ZERO_STAYS)
    return tk_allocate_like(cx, operands[0].x, result->dtype, out, slots);
  TK_TRY(check_layouts(cx, sparsity, operands, result));
  for (int i = 0; i < 2; i++)
    if (operands[i].x->sparse)
      TK_TRY(conform_sparse(cx, operands, i, rewrites, result));

  const tk_tensor *a = operands[0].x, *b = operands[1].x;
  if (!a->sparse || !b->sparse) {
    const tk_tensor *sparse = a->sparse ? a : b;
    result->count = sparse->count;
    result->indices = sparse->indices;
    return tk_allocate_like(cx, result, result->dtype, out, slots);
  }
  bool absorbing = sparsity == TK_SPARSE_EITHER;
  TK_TRY(merge_patterns(cx, a, b, absorbing, NULL, &result->count));
  TK_TRY(tk_tensor_allocate(cx, result, out, slots));
  return merge_patterns(cx, a, b, absorbing, slots->indices, &result->count);
}

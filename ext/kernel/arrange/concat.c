/* Joins tensors along one axis, once their other axes are known to agree. */
#include "moves.h"

/* A part with its axes in the first part's order, and in the result's layout. */
typedef struct {
  tk_tensor x;
  tk_buffer transposed, sparse;
} concat_part;

typedef struct {
  concat_part *parts;
  size_t count;
  int axis;
  tk_tensor form;
  tk_label_list labels;
} concatenation;

static tk_status align_concat_part(tk_context *cx, const tk_tensor *first, concat_part *part) {
  tk_tensor *x = &part->x;
  if (x->rank != first->rank)
    return TK_FAIL(cx, "shapes %s and %s differ in rank", tk_quote_shape(first).text,
                   tk_quote_shape(x).text);
  TK_TRY(tk_check_named_alike(cx, first, x));
  if (!x->named)
    return TK_OK;
  tk_axes order = {.count = x->rank};
  for (int axis = 0; axis < x->rank; axis++) {
    order.axis[axis] = tk_find_axis(x, first->axes[axis].name);
    if (order.axis[axis] < 0)
      return TK_FAIL(cx, "expected axes %s, not %s", tk_quote_names(first).text,
                     tk_quote_names(x).text);
  }
  return tk_transpose_view(cx, x, &order, &part->transposed);
}

static tk_status check_concat_part(tk_context *cx, const tk_tensor *first, const tk_tensor *x,
                                   int joined) {
  if ((first->dtype == TK_TEXT) != (x->dtype == TK_TEXT))
    return TK_FAIL(cx, "cannot join %s and %s", tk_dtype_name(first->dtype),
                   tk_dtype_name(x->dtype));
  if (tk_axis_has_labels(first, joined) != tk_axis_has_labels(x, joined))
    return TK_FAIL(cx, "axis %s has labels in one part and none in another",
                   tk_quote_axis(x, joined).text);
  for (int axis = 0; axis < x->rank; axis++) {
    if (axis != joined && x->named)
      TK_TRY(tk_check_axes_agree(cx, first, axis, x, axis));
    else if (axis != joined && first->shape[axis] != x->shape[axis])
      return TK_FAIL(cx, "shapes %s and %s differ on axis %d", tk_quote_shape(first).text,
                     tk_quote_shape(x).text, axis);
  }
  return TK_OK;
}

static tk_status add_part_to_form(tk_context *cx, concatenation *job, const tk_tensor *x) {
  tk_tensor *form = &job->form;
  int64_t *size = &form->shape[job->axis], added = x->shape[job->axis];
  if (added > INT64_MAX - *size)
    return TK_FAIL(cx, "sizes %" PRId64 " and %" PRId64 " overflow axis %s", *size, added,
                   tk_quote_axis(x, job->axis).text);
  *size += added;
  form->sparse |= x->sparse;
  if (form->dtype != TK_TEXT)
    form->dtype = tk_dtype_promote(form->dtype, x->dtype);
  for (int64_t position = 0; tk_axis_has_labels(x, job->axis) && position < added; position++) {
    TK_TRY(tk_label_list_add(cx, &job->labels, tk_tensor_label(x, job->axis, position)));
    TK_TRY(tk_tick(cx, 16));
  }
  return TK_OK;
}

static tk_status make_concat_form(tk_context *cx, concatenation *job, const tk_tensor *parts) {
  job->form = parts[0];
  job->form.shape[job->axis] = 0;
  job->form.count = 0;
  for (size_t i = 0; i < job->count; i++) {
    concat_part *part = &job->parts[i];
    part->x = parts[i];
    TK_TRY(align_concat_part(cx, &parts[0], part));
    TK_TRY(check_concat_part(cx, &parts[0], &part->x, job->axis));
    TK_TRY(add_part_to_form(cx, job, &part->x));
  }
  if (!tk_axis_has_labels(&job->form, job->axis))
    return TK_OK;
  TK_TRY(tk_label_list_finish(cx, &job->labels, &job->form.axes[job->axis].labels));
  return tk_check_distinct_labels(cx, &job->form, job->axis);
}

static tk_status concat_dense(tk_context *cx, const concatenation *job, tk_buffer *out) {
  tk_copier copier;
  TK_TRY(tk_copier_start(cx, &job->form, out, &copier));
  if (tk_shape_product(&job->form) == 0)
    return TK_OK;
  size_t rows = 1;
  for (int axis = 0; axis < job->axis; axis++)
    rows *= (size_t)job->form.shape[axis];
  for (size_t row = 0; row < rows; row++) {
    for (size_t i = 0; i < job->count; i++) {
      const tk_tensor *x = &job->parts[i].x;
      size_t width = x->count / rows;
      TK_TRY(tk_copier_add(cx, &copier, x, row * width, 1, width));
    }
    TK_TRY(tk_tick(cx, job->count));
  }
  return tk_copier_finish(cx, &copier, 0);
}

static tk_status concat_sparse(tk_context *cx, concatenation *job, tk_buffer *out) {
  for (size_t i = 0; i < job->count; i++) {
    concat_part *part = &job->parts[i];
    if (!part->x.sparse) {
      TK_TRY(tk_to_sparse(cx, &part->x, &part->sparse));
      TK_TRY(tk_tensor_decode(cx, tk_buffer_text(&part->sparse), &part->x));
    }
    job->form.count = tk_add_sizes(job->form.count, part->x.count);
  }
  tk_copier copier;
  TK_TRY(tk_copier_start(cx, &job->form, out, &copier));
  int64_t offset = 0;
  for (size_t i = 0; i < job->count; i++) {
    const tk_tensor *x = &job->parts[i].x;
    for (size_t entry = 0; entry < x->count; entry++) {
      int64_t coordinates[TK_MAX_RANK];
      tk_tensor_coordinates(x, entry, coordinates);
      coordinates[job->axis] += offset;
      TK_TRY(tk_copier_add_entry(cx, &copier, x, entry, coordinates));
    }
    offset += x->shape[job->axis];
  }
  return tk_copier_finish(cx, &copier, job->axis);
}

tk_status tk_tensor_concat(tk_context *cx, const tk_tensor *parts, size_t count, int axis,
                           tk_buffer *out) {
  concatenation job = {.count = count, .axis = axis};
  job.parts = tk_new(cx, tk_multiply_sizes(count, sizeof *job.parts));
  if (!job.parts)
    return TK_NO_MEMORY;
  tk_status status = make_concat_form(cx, &job, parts);
  if (status == TK_OK)
    status = job.form.sparse ? concat_sparse(cx, &job, out) : concat_dense(cx, &job, out);
  for (size_t i = 0; i < count; i++) {
    tk_buffer_free(cx, &job.parts[i].transposed);
    tk_buffer_free(cx, &job.parts[i].sparse);
  }
  tk_delete(cx, job.parts);
  tk_label_list_free(cx, &job.labels);
  return status;
}

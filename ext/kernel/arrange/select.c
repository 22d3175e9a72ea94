/* Turns positions, labels, masks and axis orders into gathers, refusing what the tensor lacks. */
#include "moves.h"

static tk_status read_position(tk_context *cx, const tk_tensor *x, int axis, tk_value value,
                               bool listed, int64_t *position) {
  /* In a list, true and false are more likely a mask than the positions 1 and 0. */
  if (!(listed ? tk_value_is_integer : tk_data_is_integer)(value, position))
    return TK_FAIL(cx, "expected an integer position on axis %s, not %s",
                   tk_quote_axis(x, axis).text, tk_quote(value).text);
  if (*position >= x->shape[axis] || *position < -x->shape[axis])
    return TK_FAIL(cx, "position %" PRId64 " is out of range for axis %s of size %" PRId64,
                   *position, tk_quote_axis(x, axis).text, x->shape[axis]);
  if (*position < 0)
    *position += x->shape[axis];
  return TK_OK;
}

static tk_status fail_unknown_label(tk_context *cx, const tk_tensor *x, int axis, tk_value label) {
  return TK_FAIL(cx, "axis %s has no label %s", tk_quote_axis(x, axis).text, tk_quote(label).text);
}

/* For one label a scan is quicker than building a table. */
static tk_status scan_for_label(tk_context *cx, const tk_tensor *x, int axis, tk_value label,
                                int64_t *position) {
  for (*position = 0; *position < x->shape[axis]; ++*position) {
    if (tk_value_compare(tk_tensor_label(x, axis, *position), label) == 0)
      return TK_OK;
    TK_TRY(tk_tick(cx, 8));
  }
  return fail_unknown_label(cx, x, axis, label);
}

static void drop_gathered_axis(tk_gather *gather, int axis, int64_t position) {
  tk_axes *kept = &gather->kept;
  int count = 0;
  for (int i = 0; i < kept->count; i++)
    if (kept->axis[i] != axis)
      kept->axis[count++] = kept->axis[i];
  kept->count = count;
  gather->picks[axis] = (tk_pick){.start = position, .count = 1};
}

tk_status tk_tensor_at(tk_context *cx, const tk_tensor *x, const tk_value *positions, int count,
                       tk_buffer *out) {
  if (count > x->rank)
    return TK_FAIL(cx, "too many positions for shape %s: %d", tk_quote_shape(x).text, count);
  tk_gather gather;
  tk_gather_init(&gather, x);
  for (int axis = 0; axis < count; axis++) {
    int64_t position = 0;
    TK_TRY(read_position(cx, x, axis, positions[axis], false, &position));
    drop_gathered_axis(&gather, axis, position);
  }
  return tk_gather_run(cx, &gather, x, out);
}

tk_status tk_tensor_select(tk_context *cx, const tk_tensor *x, int axis, tk_value label,
                           tk_buffer *out) {
  int64_t position = 0;
  TK_TRY(tk_axis_has_labels(x, axis) ? scan_for_label(cx, x, axis, label, &position)
                                     : read_position(cx, x, axis, label, false, &position));
  tk_gather gather;
  tk_gather_init(&gather, x);
  drop_gathered_axis(&gather, axis, position);
  return tk_gather_run(cx, &gather, x, out);
}

typedef struct {
  const tk_tensor *x;
  int axis;
  bool untyped; /* The list is comma-separated text, in which 7 may be either kind of label. */
  tk_numbering labels;
  tk_array positions; /* Each is an int64_t. */
} taken_positions;

static tk_status look_up_label(tk_context *cx, taken_positions *taken, tk_value label,
                               int64_t *position) {
  size_t number = SIZE_MAX;
  if (label.type != TK_REAL || !isnan(label.real))
    TK_TRY(tk_number_values(cx, &taken->labels, &label, 1, &number));
  size_t size = (size_t)taken->x->shape[taken->axis];
  tk_value integer = {.type = TK_INTEGER};
  if (number >= size && taken->untyped && tk_value_is_integer(label, &integer.integer))
    TK_TRY(tk_number_values(cx, &taken->labels, &integer, 1, &number));
  if (number >= size)
    return fail_unknown_label(cx, taken->x, taken->axis, label);
  *position = (int64_t)number;
  return TK_OK;
}

static tk_status add_taken_position(tk_context *cx, void *user, tk_value item) {
  taken_positions *taken = user;
  int64_t position = 0;
  TK_TRY(tk_axis_has_labels(taken->x, taken->axis)
             ? look_up_label(cx, taken, item, &position)
             : read_position(cx, taken->x, taken->axis, item, true, &position));
  TK_TRY(tk_array_append(cx, &taken->positions, &position, sizeof position));
  return tk_tick(cx, 16);
}

static tk_status gather_positions(tk_context *cx, const tk_tensor *x, int axis,
                                  const tk_array *positions, tk_buffer *out) {
  tk_gather gather;
  tk_gather_init(&gather, x);
  gather.picks[axis].list = positions->data;
  gather.picks[axis].count = (int64_t)(positions->size / sizeof(int64_t));
  return tk_gather_run(cx, &gather, x, out);
}

static tk_status take_listed(tk_context *cx, taken_positions *taken, tk_value labels,
                             tk_buffer *out) {
  if (tk_axis_has_labels(taken->x, taken->axis))
    TK_TRY(tk_number_labels(cx, &taken->labels, taken->x, taken->axis));
  TK_TRY(tk_list_each(cx, labels, add_taken_position, taken));
  tk_numbering_free(cx, &taken->labels);
  return gather_positions(cx, taken->x, taken->axis, &taken->positions, out);
}

tk_status tk_tensor_take(tk_context *cx, const tk_tensor *x, int axis, tk_value labels,
                         tk_buffer *out) {
  taken_positions taken = {.x = x,
                           .axis = axis,
                           .untyped = labels.type == TK_STRING && !tk_looks_like_json(labels.text)};
  tk_status status = take_listed(cx, &taken, labels, out);
  tk_numbering_free(cx, &taken.labels);
  tk_array_free(cx, &taken.positions);
  return status;
}

static tk_status check_mask(tk_context *cx, const tk_tensor *x, const tk_tensor *keep) {
  tk_status status = tk_require_numeric(cx, keep);
  TK_TRY(TK_AT(cx, status, "keep"));
  if (x->rank == 0)
    return TK_FAIL(cx, "expected a tensor with an axis, not a number");
  if (keep->rank != 1 || keep->shape[0] != x->shape[0])
    return TK_FAIL(cx, "expected shape [%" PRId64 "] for keep, not %s", x->shape[0],
                   tk_quote_shape(keep).text);
  if (!x->named || !keep->named)
    return TK_OK;
  if (tk_find_axis(x, keep->axes[0].name) != 0)
    return TK_FAIL(cx, "expected keep along the first axis, %s, not along %s",
                   tk_quote_axis(x, 0).text, tk_quote_axis(keep, 0).text);
  return tk_check_axes_agree(cx, x, 0, keep, 0);
}

static tk_status list_kept_positions(tk_context *cx, const tk_tensor *keep, tk_array *positions) {
  for (size_t i = 0; i < keep->count; i++) {
    double truth = tk_number_real(tk_tensor_element(keep, i));
    int64_t position = keep->sparse ? keep->indices[i] : (int64_t)i;
    if (isnan(truth))
      return TK_FAIL(cx, "keep is missing (NULL or NaN) at position %" PRId64, position);
    if (truth != 0)
      TK_TRY(tk_array_append(cx, positions, &position, sizeof position));
    TK_TRY(tk_tick(cx, 8));
  }
  return TK_OK;
}

tk_status tk_tensor_mask(tk_context *cx, const tk_tensor *x, const tk_tensor *keep,
                         tk_buffer *out) {
  TK_TRY(check_mask(cx, x, keep));
  tk_array positions = {0};
  tk_status status = list_kept_positions(cx, keep, &positions);
  if (status == TK_OK)
    status = gather_positions(cx, x, 0, &positions, out);
  tk_array_free(cx, &positions);
  return status;
}

static int64_t clamp_slice_end(int64_t end, int64_t size) {
  if (end < 0)
    return end < -size ? 0 : end + size;
  return end < size ? end : size;
}

tk_status tk_tensor_slice(tk_context *cx, const tk_tensor *x, int axis, int64_t start, int64_t stop,
                          tk_buffer *out) {
  start = clamp_slice_end(start, x->shape[axis]);
  stop = clamp_slice_end(stop, x->shape[axis]);
  tk_gather gather;
  tk_gather_init(&gather, x);
  gather.picks[axis] = (tk_pick){.start = start, .count = stop > start ? stop - start : 0};
  return tk_gather_run(cx, &gather, x, out);
}

tk_status tk_tensor_transpose(tk_context *cx, const tk_tensor *x, const tk_axes *order,
                              tk_buffer *out) {
  if (order && order->count != x->rank)
    return TK_FAIL(cx, "expected all %d axes of shape %s, not %d", x->rank, tk_quote_shape(x).text,
                   order->count);
  tk_gather gather;
  tk_gather_init(&gather, x);
  for (int i = 0; i < x->rank; i++)
    gather.kept.axis[i] = order ? order->axis[i] : x->rank - 1 - i;
  return tk_gather_run(cx, &gather, x, out);
}

tk_status tk_transpose_view(tk_context *cx, tk_tensor *x, const tk_axes *order,
                            tk_buffer *storage) {
  bool moves = false;
  for (int i = 0; i < order->count; i++)
    moves |= order->axis[i] != i;
  if (!moves)
    return TK_OK;
  TK_TRY(tk_tensor_transpose(cx, x, order, storage));
  return tk_tensor_decode(cx, tk_buffer_text(storage), x);
}

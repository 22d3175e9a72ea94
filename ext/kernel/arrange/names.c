/* Reads, writes and changes axis names and labels. Names stay unique, and so do an axis's labels.
 */
#include "../syntax/json.h"
#include "moves.h"

/* Axes that are being read. The tensor's names and labels point into the buffers. */
typedef struct {
  tk_json json;
  tk_tensor tensor;
  tk_buffer names[TK_MAX_RANK];
  tk_label_list labels[TK_MAX_RANK];
} names_reader;

static tk_status read_axis_label(tk_context *cx, tk_json *json, tk_value *label) {
  char next = tk_json_peek(json);
  int64_t whole;
  if (next == 't' || next == 'f')
    return TK_FAIL(cx, "a label must be a string or an integer, not a boolean");
  TK_TRY(tk_json_scalar(cx, json, label));
  /* A larger REAL may have been rounded from the integer that was written. */
  if (label->type == TK_REAL && fabs(label->real) < 0x1p53 && tk_is_whole(label->real, &whole))
    *label = tk_integer(whole);
  return TK_OK;
}

static tk_status read_axis_labels(tk_context *cx, names_reader *reader, int axis) {
  tk_tensor *x = &reader->tensor;
  size_t count = 0;
  TK_TRY(tk_json_expect(cx, &reader->json, '['));
  for (;; count++) {
    bool more;
    TK_TRY(tk_json_next(cx, &reader->json, count, ']', &more));
    if (!more)
      break;
    tk_value label = tk_null();
    TK_TRY(read_axis_label(cx, &reader->json, &label));
    TK_TRY(tk_label_list_add(cx, &reader->labels[axis], label));
    TK_TRY(tk_tick(cx, 32));
  }
  if ((int64_t)count != x->shape[axis])
    return TK_FAIL(cx, "expected %" PRId64 " labels for axis %s, not %zu", x->shape[axis],
                   tk_quote_axis(x, axis).text, count);
  TK_TRY(tk_label_list_finish(cx, &reader->labels[axis], &x->axes[axis].labels));
  return tk_check_distinct_labels(cx, x, axis);
}

static tk_status read_named_axis(tk_context *cx, names_reader *reader, int axis) {
  tk_json *json = &reader->json;
  bool labeled = tk_json_accept(json, '{');
  if (tk_json_peek(json) != '"')
    return tk_json_fail(cx, json, "an axis name");
  tk_value name;
  TK_TRY(tk_json_scalar(cx, json, &name));
  TK_TRY(tk_buffer_append(cx, &reader->names[axis], name.text.bytes, name.text.size));
  reader->tensor.axes[axis] = (tk_axis){.name = tk_buffer_text(&reader->names[axis])};
  if (!labeled)
    return TK_OK;
  TK_TRY(tk_json_expect(cx, json, ':'));
  TK_TRY(read_axis_labels(cx, reader, axis));
  return tk_json_expect(cx, json, '}');
}

static tk_status read_named_axes(tk_context *cx, names_reader *reader) {
  tk_tensor *x = &reader->tensor;
  int count = 0;
  x->named = true;
  TK_TRY(tk_json_expect(cx, &reader->json, '['));
  for (;; count++) {
    bool more;
    TK_TRY(tk_json_next(cx, &reader->json, (size_t)count, ']', &more));
    if (!more)
      break;
    if (count == x->rank)
      return TK_FAIL(cx, "expected %d axes for shape %s, not %d or more", x->rank,
                     tk_quote_shape(x).text, count + 1);
    TK_TRY(read_named_axis(cx, reader, count));
  }
  TK_TRY(tk_json_expect_end(cx, &reader->json));
  x->named = count > 0;
  if (x->named && count < x->rank)
    return TK_FAIL(cx, "expected %d axes for shape %s, not %d", x->rank, tk_quote_shape(x).text,
                   count);
  return x->named ? tk_check_axis_names(cx, x) : TK_OK;
}

tk_status tk_tensor_set_axes(tk_context *cx, const tk_tensor *x, tk_text json, tk_buffer *out) {
  names_reader reader = {.json.text = json, .tensor = *x};
  tk_status status = read_named_axes(cx, &reader);
  if (status == TK_OK)
    status = tk_tensor_encode(cx, &reader.tensor, out);
  tk_json_free(cx, &reader.json);
  for (int axis = 0; axis < x->rank; axis++) {
    tk_buffer_free(cx, &reader.names[axis]);
    tk_label_list_free(cx, &reader.labels[axis]);
  }
  return status;
}

static tk_status append_named_axis(tk_context *cx, tk_buffer *out, const tk_tensor *x, int axis) {
  tk_value name = tk_string(x->axes[axis].name);
  if (!tk_axis_has_labels(x, axis))
    return tk_json_append_value(cx, out, name);
  TK_TRY(tk_buffer_append_string(cx, out, "{"));
  TK_TRY(tk_json_append_value(cx, out, name));
  TK_TRY(tk_buffer_append_string(cx, out, ":["));
  for (int64_t position = 0; position < x->shape[axis]; position++) {
    TK_TRY(tk_buffer_append_string(cx, out, position ? "," : ""));
    TK_TRY(tk_json_append_value(cx, out, tk_tensor_label(x, axis, position)));
    TK_TRY(tk_tick(cx, 32));
  }
  return tk_buffer_append_string(cx, out, "]}");
}

tk_status tk_json_append_axes(tk_context *cx, tk_buffer *out, const tk_tensor *x) {
  TK_TRY(tk_buffer_append_string(cx, out, "["));
  for (int axis = 0; x->named && axis < x->rank; axis++) {
    TK_TRY(tk_buffer_append_string(cx, out, axis ? "," : ""));
    TK_TRY(append_named_axis(cx, out, x, axis));
  }
  return tk_buffer_append_string(cx, out, "]");
}

tk_status tk_tensor_rename(tk_context *cx, const tk_tensor *x, int axis, tk_text name,
                           tk_buffer *out) {
  if (!x->named)
    return TK_FAIL(cx, "axis %d has no name to change to %s; see tensor_label", axis,
                   tk_quote_text(name).text);
  tk_tensor renamed = *x;
  renamed.axes[axis].name = name;
  TK_TRY(tk_check_axis_names(cx, &renamed));
  return tk_tensor_encode(cx, &renamed, out);
}

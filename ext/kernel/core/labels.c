/* Axis names and labels: their stored form, and what makes two axes agree.
 *
 * An axis's labels are each one's end (uint32), then the labels: 'i' and an int64, or 's' and text.
 */
#include "core.h"

enum { LABEL_INTEGER = 'i', LABEL_STRING = 's' };

tk_status tk_label_list_add(tk_context *cx, tk_label_list *list, tk_value label) {
  bool integer = label.type == TK_INTEGER;
  if (!integer && label.type != TK_STRING)
    return TK_FAIL(cx, "a label must be a string or an integer, not %s", tk_quote(label).text);
  tk_text bytes = integer ? (tk_text){(const char *)&label.integer, 8} : label.text;
  TK_TRY(tk_buffer_append(cx, &list->labels, &(char){integer ? LABEL_INTEGER : LABEL_STRING}, 1));
  TK_TRY(tk_buffer_append(cx, &list->labels, bytes.bytes, bytes.size));
  return tk_buffer_append(cx, &list->ends, &(uint32_t){(uint32_t)list->labels.size}, 4);
}

tk_status tk_label_list_finish(tk_context *cx, tk_label_list *list, tk_text *labels) {
  TK_TRY(tk_buffer_append(cx, &list->ends, list->labels.bytes, list->labels.size));
  *labels = tk_buffer_text(&list->ends);
  return TK_OK;
}

void tk_label_list_free(tk_context *cx, tk_label_list *list) {
  tk_buffer_free(cx, &list->ends);
  tk_buffer_free(cx, &list->labels);
}

bool tk_labels_are_valid(tk_text labels, int64_t count) {
  if ((uint64_t)count > labels.size / 4)
    return false;
  const tk_u32 *ends = (const tk_u32 *)labels.bytes;
  const char *bytes = labels.bytes + 4 * count;
  size_t size = labels.size - 4 * (size_t)count;
  size_t start = 0;
  for (int64_t i = 0; i < count; start = ends[i++]) {
    if (ends[i] <= start || ends[i] > size)
      return false;
    if (bytes[start] != LABEL_STRING && (bytes[start] != LABEL_INTEGER || ends[i] - start != 9))
      return false;
  }
  return start == size;
}

tk_value tk_tensor_label(const tk_tensor *x, int axis, int64_t position) {
  const char *labels = x->named ? x->axes[axis].labels.bytes : NULL;
  if (!labels)
    return tk_integer(position);
  tk_text label =
      tk_stored_string((const tk_u32 *)labels, labels + 4 * x->shape[axis], (size_t)position);
  if (label.bytes[0] == LABEL_INTEGER)
    return tk_integer(*(const tk_i64 *)(label.bytes + 1));
  return tk_string((tk_text){label.bytes + 1, label.size - 1});
}

int tk_find_axis(const tk_tensor *x, tk_text name) {
  for (int axis = 0; x->named && axis < x->rank; axis++)
    if (tk_text_compare(x->axes[axis].name, name) == 0)
      return axis;
  return -1;
}

/* Why a list of axes could not mention this name; NULL if it could. */
static const char *axis_name_fault(tk_text name) {
  tk_value number;
  if (name.size == 0)
    return "is empty";
  if (tk_text_trim(name).size != name.size)
    return "starts or ends with white space";
  if (memchr(name.bytes, ',', name.size))
    return "has a comma";
  if (tk_parse_number(name, &number) && number.type == TK_INTEGER)
    return "spells an integer";
  return NULL;
}

tk_status tk_check_axis_names(tk_context *cx, const tk_tensor *x) {
  for (int axis = 0; x->named && axis < x->rank; axis++) {
    tk_text name = x->axes[axis].name;
    const char *fault = tk_find_axis(x, name) != axis ? "is repeated" : axis_name_fault(name);
    if (fault)
      return TK_FAIL(cx, "axis name %s %s", tk_quote_text(name).text, fault);
  }
  return TK_OK;
}

tk_phrase tk_quote_axis(const tk_tensor *x, int axis) {
  return tk_quote(x->named ? tk_string(x->axes[axis].name) : tk_integer(axis));
}

tk_phrase tk_quote_names(const tk_tensor *x) {
  tk_phrase names = {"["};
  size_t size = 1;
  for (int axis = 0; axis < x->rank; axis++) {
    tk_text name = x->axes[axis].name;
    size_t shown = tk_min_size(name.size, sizeof names.text / (size_t)x->rank - 2);
    while (shown > 0 && shown < name.size && (name.bytes[shown] & 0xc0) == 0x80)
      shown--; /* Half of a UTF-8 character is never shown. */
    memcpy(names.text + size, name.bytes, shown);
    size += shown;
    names.text[size++] = axis + 1 < x->rank ? ',' : ']';
  }
  return names;
}

tk_status tk_check_named_alike(tk_context *cx, const tk_tensor *a, const tk_tensor *b) {
  if (a->named == b->named)
    return TK_OK;
  return TK_FAIL(cx, "cannot align axes %s with the unlabeled shape %s; see tensor_label",
                 tk_quote_names(a->named ? a : b).text, tk_quote_shape(a->named ? b : a).text);
}

tk_status tk_check_axes_agree(tk_context *cx, const tk_tensor *a, int a_axis, const tk_tensor *b,
                              int b_axis) {
  tk_text a_labels = a->named ? a->axes[a_axis].labels : (tk_text){0};
  tk_text b_labels = b->named ? b->axes[b_axis].labels : (tk_text){0};
  if (a->shape[a_axis] != b->shape[b_axis])
    return TK_FAIL(cx, "axis %s has size %" PRId64 " on one side and %" PRId64 " on the other",
                   tk_quote_axis(a, a_axis).text, a->shape[a_axis], b->shape[b_axis]);
  if (!a_labels.bytes != !b_labels.bytes)
    return TK_FAIL(cx, "axis %s has labels on one side and none on the other",
                   tk_quote_axis(a, a_axis).text);
  if (!a_labels.bytes || tk_text_compare(a_labels, b_labels) == 0)
    return TK_OK;
  int64_t at = 0;
  while (tk_value_compare(tk_tensor_label(a, a_axis, at), tk_tensor_label(b, b_axis, at)) == 0)
    at++;
  return TK_FAIL(cx, "axis %s has label %s on one side and %s on the other, at position %" PRId64,
                 tk_quote_axis(a, a_axis).text, tk_quote(tk_tensor_label(a, a_axis, at)).text,
                 tk_quote(tk_tensor_label(b, b_axis, at)).text, at);
}

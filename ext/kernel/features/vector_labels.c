/* The labels of a column's vectors: see vector_labels.h. They are stored as a u32 count, and then
 * as a tensor's axis has them. */
#include "vector_labels.h"

#include "../syntax/json.h"

/* Views stored labels as those of a vector without elements. */
static bool open_vector_labels(tk_text stored, tk_tensor *axis) {
  const tk_u32 *count = tk_text_take(&stored, sizeof *count);
  *axis = (tk_tensor){.rank = 1, .named = true, .shape = {count ? *count : 0}};
  axis->axes[0].labels = stored;
  return count && tk_labels_are_valid(stored, *count);
}

static tk_status append_vector_labels(tk_context *cx, const tk_tensor *axis, tk_buffer *out) {
  for (int64_t i = 0; i < axis->shape[0]; i++) {
    TK_TRY(tk_buffer_append_string(cx, out, i ? "," : ""));
    TK_TRY(tk_json_append_value(cx, out, tk_tensor_label(axis, 0, i)));
    TK_TRY(tk_tick(cx, 32));
  }
  return tk_buffer_append_string(cx, out, "]");
}

/* *labels is empty unless the value is a vector that has some. */
static tk_status read_vector_labels(tk_context *cx, const tk_value *value, tk_tensor *x,
                                    tk_text *labels) {
  *labels = (tk_text){0};
  if (value->type != TK_BLOB || !tk_is_named_tensor(value->text))
    return TK_OK;
  TK_TRY(tk_tensor_decode(cx, value->text, x));
  if (x->rank == 1)
    *labels = x->axes[0].labels;
  return TK_OK;
}

static bool vector_labels_are(tk_text stored, tk_text labels) {
  return tk_text_take(&stored, sizeof(uint32_t)) && tk_text_compare(stored, labels) == 0;
}

static tk_status take_stored_labels(tk_context *cx, const tk_tensor *x, const tk_tensor *axis,
                                    tk_buffer *list, tk_buffer *out) {
  TK_TRY(tk_buffer_append_string(cx, list, "["));
  TK_TRY(append_vector_labels(cx, axis, list));
  tk_status status = tk_tensor_take(cx, x, 0, tk_string(tk_buffer_text(list)), out);
  return TK_AT(cx, status, "the vector lacks a label of the fitted ones");
}

tk_status tk_align_vector(tk_context *cx, tk_text stored, tk_value *value, tk_buffer *room) {
  tk_tensor x, axis;
  tk_text labels;
  TK_TRY(read_vector_labels(cx, value, &x, &labels));
  if (!labels.size || vector_labels_are(stored, labels))
    return TK_OK;
  if (!open_vector_labels(stored, &axis))
    return TK_FAIL_DAMAGED_FIT(cx, "labels");
  if (x.shape[0] != axis.shape[0])
    return TK_FAIL(cx,
                   "expected a vector with the %" PRId64 " labels that were fitted, not %" PRId64,
                   axis.shape[0], x.shape[0]);
  tk_buffer list = {0};
  tk_status status = take_stored_labels(cx, &x, &axis, &list, room);
  tk_buffer_free(cx, &list);
  *value = tk_blob(tk_buffer_text(room));
  return status;
}

/* Sets *differ if any vector has other labels than the first. */
static tk_status find_first_labels(tk_context *cx, tk_learner *learner, tk_learning_rows *rows,
                                   bool *differ) {
  for (rows->at = 0; rows->at < rows->count && !*differ; rows->at++) {
    tk_value value = tk_column_value(rows->values, tk_learning_row(rows));
    tk_tensor x;
    tk_text labels;
    TK_TRY(read_vector_labels(cx, &value, &x, &labels));
    if (labels.size && !learner->text.size) {
      TK_TRY(tk_buffer_append(cx, &learner->text, &(uint32_t){(uint32_t)x.shape[0]},
                              sizeof(uint32_t)));
      TK_TRY(tk_buffer_append(cx, &learner->text, labels.bytes, labels.size));
    }
    *differ = labels.size && !vector_labels_are(tk_buffer_text(&learner->text), labels);
  }
  return TK_OK;
}

/* Each row keeps its place, so one that is not learned is copied as NULL. */
static tk_status copy_aligned_vectors(tk_context *cx, const tk_learner *learner,
                                      tk_learning_rows *rows, tk_chunk_builder *copy,
                                      tk_buffer *room) {
  rows->at = 0;
  for (size_t row = 0; rows->at < rows->count; row++) {
    bool is_learned = row == tk_learning_row(rows);
    tk_value value = is_learned ? tk_column_value(rows->values, row) : tk_null();
    TK_TRY(tk_align_vector(cx, tk_buffer_text(&learner->text), &value, room));
    TK_TRY(tk_chunk_builder_add(cx, copy, &value, &(bool){0}));
    rows->at += is_learned;
  }
  rows->values = tk_chunk_builder_finish(copy)->columns;
  return TK_OK;
}

tk_status tk_learn_vector_labels(tk_context *cx, tk_learner *learner, tk_learning_rows *rows,
                                 tk_chunk_builder *copy) {
  bool differ = false;
  if (rows->values->type == TK_BLOB || rows->values->type == TK_MIXED)
    TK_TRY(find_first_labels(cx, learner, rows, &differ));
  if (!differ)
    return TK_OK;
  tk_buffer room = {0};
  tk_status status = copy_aligned_vectors(cx, learner, rows, copy, &room);
  tk_buffer_free(cx, &room);
  return status;
}

tk_status tk_merge_vector_labels(tk_context *cx, tk_learner *learner, tk_text stored) {
  if (!stored.size)
    return TK_OK;
  if (!open_vector_labels(stored, &(tk_tensor){0}))
    return TK_FAIL_DAMAGED_PART(cx, "labels");
  if (!learner->text.size)
    return tk_buffer_append(cx, &learner->text, stored.bytes, stored.size);
  if (tk_text_compare(tk_buffer_text(&learner->text), stored) == 0)
    return TK_OK;
  return TK_FAIL(cx, "the parts' vectors have other labels, or another order of them; give all "
                     "vectors one order with tensor_take");
}

tk_status tk_describe_vector_labels(tk_context *cx, const tk_fit_column *column, tk_buffer *out) {
  tk_tensor axis;
  if (column->kind->has_words || !column->record->text_size)
    return TK_OK;
  if (!open_vector_labels((tk_text){column->text, column->record->text_size}, &axis))
    return TK_FAIL_DAMAGED_FIT(cx, "labels");
  TK_TRY(tk_describe_array(cx, out, "labels"));
  return append_vector_labels(cx, &axis, out);
}

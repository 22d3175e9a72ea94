/* The columns of a feature batch. The dense kinds are stacks whose rows have a known shape; the
 * sparse kinds store whatever a row holds, but a NaN only if they are asked to. */
#include "values.h"

struct tk_batch {
  tk_batch_kind kind;
  int64_t width; /* For TK_BATCH_SPARSE_INT, it is that of the longest row so far. */
  tk_input input;
  tk_stack *stack;    /* The dense kinds use it. */
  tk_builder entries; /* The sparse kinds use it. */
  int64_t rows;
  bool keeps_nan;
};

static tk_status batch_parse_detail(tk_context *cx, tk_text detail, tk_batch_spec *spec) {
  if (spec->kind == TK_BATCH_SPARSE_INT)
    return TK_FAIL(cx, "expected no width, not %s", tk_quote_text(detail).text);
  if (detail.size == 0)
    return TK_FAIL(cx, "expected a %s in the parentheses",
                   spec->kind == TK_BATCH_CARRY ? "dtype" : "width");
  if (spec->kind == TK_BATCH_CARRY)
    return tk_option_dtype(cx, tk_string(detail), &spec->dtype);
  return tk_option_integer(cx, "width", tk_string(detail), 1, INT64_MAX, &spec->width);
}

tk_status tk_batch_parse(tk_context *cx, tk_batch_kind kind, tk_text item, tk_batch_spec *spec) {
  static const tk_dtype dtypes[] = {[TK_BATCH_DENSE_FLOAT] = TK_FLOAT32,
                                    [TK_BATCH_SPARSE_FLOAT] = TK_FLOAT32,
                                    [TK_BATCH_SPARSE_INT] = TK_INT64,
                                    [TK_BATCH_CARRY] = TK_FLOAT64};
  item = tk_text_trim(item);
  *spec = (tk_batch_spec){kind, item, 1, dtypes[kind]};
  size_t inside = item.size; /* It moves to just after the last opening parenthesis. */
  while (inside > 0 && item.bytes[inside - 1] != '(')
    inside--;
  if (inside > 0 && item.bytes[item.size - 1] == ')') {
    tk_text detail = {item.bytes + inside, item.size - inside - 1};
    spec->name = tk_text_trim((tk_text){item.bytes, inside - 1});
    tk_status status = batch_parse_detail(cx, tk_text_trim(detail), spec);
    TK_TRY(TK_AT(cx, status, "%s", tk_quote_text(item).text));
  }
  if (spec->name.size == 0)
    return TK_FAIL(cx, "expected a column's name, not %s", tk_quote_text(item).text);
  return TK_OK;
}

static tk_status batch_start(tk_context *cx, const tk_batch_spec *spec, tk_batch *batch) {
  batch->kind = spec->kind;
  batch->width = spec->kind == TK_BATCH_SPARSE_INT ? 0 : spec->width;
  if (spec->kind == TK_BATCH_SPARSE_FLOAT || spec->kind == TK_BATCH_SPARSE_INT) {
    batch->entries.form = (tk_tensor){.dtype = spec->dtype, .sparse = true, .rank = 2};
    return TK_OK;
  }
  tk_tensor row = {
      .dtype = spec->dtype, .rank = spec->kind == TK_BATCH_CARRY ? 0 : 1, .shape = {spec->width}};
  TK_TRY(tk_stack_new(cx, spec->dtype, &batch->stack));
  if (spec->kind == TK_BATCH_CARRY)
    tk_stack_keep_ids(batch->stack);
  return tk_stack_expect(cx, batch->stack, &row);
}

tk_status tk_batch_new(tk_context *cx, const tk_batch_spec *spec, tk_batch **batch) {
  *batch = tk_new(cx, sizeof **batch);
  tk_status status = *batch ? batch_start(cx, spec, *batch) : TK_NO_MEMORY;
  if (status != TK_OK) {
    tk_batch_free(cx, *batch);
    *batch = NULL;
  }
  return status;
}

void tk_batch_keep_nan(tk_batch *batch) {
  assert(batch->kind == TK_BATCH_SPARSE_FLOAT);
  batch->keeps_nan = true;
}

void tk_batch_free(tk_context *cx, tk_batch *batch) {
  if (!batch)
    return;
  tk_input_free(cx, &batch->input);
  tk_stack_free(cx, batch->stack);
  tk_builder_free(cx, &batch->entries);
  tk_delete(cx, batch);
}

/* Sees a row as a vector without names, and checks that it suits the column. */
static tk_status batch_check_row(tk_context *cx, const tk_batch *batch, tk_tensor *row) {
  TK_TRY(tk_require_numeric(cx, row));
  if (batch->kind == TK_BATCH_DENSE_FLOAT && tk_require_dense(cx, row) != TK_OK)
    return TK_FAIL(cx, "%s, or list the column under sparse_float", cx->message);
  if (row->rank == 0) {
    row->rank = 1;
    row->shape[0] = 1;
  }
  row->named = false;
  TK_TRY(tk_require_vector(cx, row));
  if (batch->kind != TK_BATCH_SPARSE_INT && row->shape[0] != batch->width)
    return TK_FAIL(cx, "expected width %" PRId64 ", not %" PRId64, batch->width, row->shape[0]);
  return TK_OK;
}

static tk_status batch_add_entries(tk_context *cx, tk_batch *batch, const tk_tensor *row) {
  bool packs = batch->kind == TK_BATCH_SPARSE_INT;
  int64_t stored = 0;
  for (size_t i = 0; i < row->count; i++) {
    tk_value element;
    TK_TRY(tk_read_number_as(cx, tk_tensor_element(row, i), batch->entries.form.dtype, &element));
    TK_TRY(tk_tick(cx, 16));
    if (element.type == TK_NULL && !batch->keeps_nan)
      continue;
    int64_t position = row->sparse ? row->indices[i] : (int64_t)i;
    int64_t coordinates[] = {batch->rows, packs ? stored : position};
    TK_TRY(tk_builder_add(cx, &batch->entries, coordinates, element));
    stored++;
  }
  if (packs && stored > batch->width)
    batch->width = stored;
  return TK_OK;
}

tk_status tk_batch_add(tk_context *cx, tk_batch *batch, tk_value row) {
  if (batch->kind == TK_BATCH_CARRY)
    return tk_stack_add(cx, batch->stack, row);
  bool integers = batch->kind == TK_BATCH_SPARSE_INT; /* An int64 could not hold their nulls. */
  TK_TRY(tk_input_read_as(cx, row, integers ? TK_ANY_DTYPE : TK_FLOAT32, &batch->input));
  tk_tensor *vector = batch->input.missing ? NULL : &batch->input.tensor;
  if (vector)
    TK_TRY(batch_check_row(cx, batch, vector));
  if (batch->stack)
    return tk_stack_add_tensor(cx, batch->stack, vector);
  if (integers)
    TK_TRY(tk_input_keep_digits(cx, row, &batch->input));
  if (vector)
    TK_TRY(batch_add_entries(cx, batch, vector));
  batch->rows++;
  return TK_OK;
}

tk_status tk_batch_take(tk_context *cx, tk_batch *batch, tk_buffer *out) {
  if (batch->stack)
    return tk_stack_take(cx, batch->stack, out);
  batch->entries.form.shape[0] = batch->rows;
  batch->entries.form.shape[1] = batch->width;
  TK_TRY(tk_builder_finish(cx, &batch->entries, out));
  tk_builder_clear(&batch->entries);
  batch->rows = 0;
  if (batch->kind == TK_BATCH_SPARSE_INT)
    batch->width = 0;
  return TK_OK;
}

tk_status tk_batch_size(tk_context *cx, const tk_tensor *feature, int64_t *size) {
  if (feature->rank == 0)
    return TK_FAIL(cx, "expected a feature with a first axis, not one of rank 0");
  if (*size >= 0 && feature->shape[0] != *size)
    return TK_FAIL(cx, "expected batch size %" PRId64 ", not %" PRId64, *size, feature->shape[0]);
  *size = feature->shape[0];
  return TK_OK;
}

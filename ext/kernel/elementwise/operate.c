/* Carries out any row of the table of operations: chooses the dtypes, allocates the result, and
 * fills it in one pass. An integer that does not fit is an error that quotes its operands. */
#include "operation.h"

typedef struct elementwise_job {
  const tk_operation *operation;
  tk_aligned operands[TK_MAX_OPERANDS];
  tk_dtype read_as[TK_MAX_OPERANDS];
  tk_dtype computed; /* It picks the loop. */
  bool by_order;     /* The operands are text, so the loop compares their order with 0. */
  tk_tensor result;
  tk_rewrites rewrites;
} elementwise_job;

/* NumPy 2's rule: a weak number counts for its kind (integer or float), and not for its width. */
static tk_dtype promote_operands(tk_operand a, tk_operand b) {
  if (a.weak == b.weak)
    return tk_dtype_promote(a.tensor->dtype, b.tensor->dtype);
  tk_dtype weak = (a.weak ? a : b).tensor->dtype, strong = (a.weak ? b : a).tensor->dtype;
  if (tk_dtype_is_float(strong) || (strong != TK_BOOL && !tk_dtype_is_float(weak)))
    return strong;
  return tk_dtype_promote(strong, weak);
}

static tk_status choose_text_dtypes(tk_context *cx, elementwise_job *job, const tk_tensor *a,
                                    const tk_tensor *b) {
  tk_family family = job->operation->family;
  if (family != TK_FAMILY_COMPARISON && family != TK_FAMILY_CHOICE)
    return tk_require_numeric(cx, a->dtype == TK_TEXT ? a : b);
  if (a->dtype != b->dtype)
    return TK_FAIL(cx, "cannot mix %s with %s", tk_dtype_name(a->dtype), tk_dtype_name(b->dtype));
  job->by_order = family == TK_FAMILY_COMPARISON;
  job->computed = TK_TEXT;
  job->result.dtype = job->by_order ? TK_BOOL : TK_TEXT;
  return TK_OK;
}

static tk_status choose_number_dtypes(tk_context *cx, elementwise_job *job, tk_operand a,
                                      tk_operand b) {
  const tk_operation *operation = job->operation;
  tk_dtype promoted = promote_operands(a, b);
  job->result.dtype = job->computed = promoted;
  if (operation->family == TK_FAMILY_REAL) {
    job->result.dtype = job->computed = promoted == TK_FLOAT32 ? TK_FLOAT32 : TK_FLOAT64;
  } else if (operation->family == TK_FAMILY_LOGIC) {
    job->result.dtype = job->computed = TK_BOOL;
  } else if (operation->family == TK_FAMILY_COMPARISON) {
    job->result.dtype = TK_BOOL;
    job->computed = tk_dtype_is_float(promoted) ? promoted : TK_INT64;
  } else if (promoted == TK_BOOL) {
    if (operation->of_bools == TK_ANY_DTYPE)
      return TK_FAIL(cx, "expected numbers, not bool; cast with tensor(x, 'int32')");
    job->result.dtype = job->computed = operation->of_bools;
  }
  return TK_OK;
}

static tk_status choose_dtypes(tk_context *cx, elementwise_job *job, const tk_operand *operands) {
  int arity = job->operation->arity;
  int first = job->operation->family == TK_FAMILY_CHOICE ? 1 : 0;
  tk_operand a = operands[first], b = operands[arity - 1];
  if (first > 0) {
    TK_TRY(tk_require_numeric(cx, operands[0].tensor));
    job->read_as[0] = TK_BOOL;
  }
  if (a.tensor->dtype == TK_TEXT || b.tensor->dtype == TK_TEXT)
    TK_TRY(choose_text_dtypes(cx, job, a.tensor, b.tensor));
  else
    TK_TRY(choose_number_dtypes(cx, job, a, b));

  for (int i = first; i < arity; i++)
    job->read_as[i] = job->computed;
  if (job->by_order)
    job->computed = TK_FLOAT64;
  return TK_OK;
}

static tk_status compare_by_order(tk_context *cx, const elementwise_job *job, tk_block block) {
  static const double zeros[TK_BLOCK] = {0};
  double orders[TK_BLOCK];
  const tk_text *a = block.in[0], *b = block.in[1];
  for (size_t i = 0; i < block.count; i++) {
    orders[i] = tk_text_compare(a[i], b[i]);
    TK_TRY(tk_tick(cx, tk_min_size(a[i].size, b[i].size) / 16));
  }
  tk_block ordered = {block.count, {orders, zeros, orders}, block.out, 0};
  job->operation->loops[TK_FLOAT64](cx, &ordered);
  return TK_OK;
}

/* Gives the faults. */
static unsigned compute_numbers(const tk_context *cx, const elementwise_job *job, tk_block block) {
  job->operation->loops[job->computed](cx, &block);
  return block.faults;
}

static tk_value first_element_at(const void *values, tk_dtype dtype) {
  tk_tensor scalar = {.dtype = dtype, .count = 1, .values = values};
  return tk_tensor_element(&scalar, 0);
}

/* Goes through a block of integers again, to quote the first element that has no result. */
static tk_status report_integer_fault(tk_context *cx, const elementwise_job *job, tk_block block) {
  int arity = job->operation->arity;
  unsigned faults;
  block.count = 1;
  while (!(faults = compute_numbers(cx, job, block)))
    for (int i = 0; i < arity; i++)
      block.in[i] = (const char *)block.in[i] + tk_dtype_size(job->read_as[i]);

  const char *dtype = tk_dtype_name(job->result.dtype);
  int64_t first = first_element_at(block.in[0], job->computed).integer;
  int64_t last = first_element_at(block.in[arity - 1], job->computed).integer;
  if (arity == 1)
    return TK_FAIL(cx, "%s overflow at %" PRId64, dtype, first);
  if (faults & TK_FAULT_ZERO_DIVISOR)
    return TK_FAIL(cx, "cannot divide the integer %" PRId64 " by zero", first);
  if (faults & TK_FAULT_NEGATIVE_POWER)
    return TK_FAIL(cx,
                   "cannot raise the integer %" PRId64 " to the negative power %" PRId64
                   "; make either one a float",
                   first, last);
  return TK_FAIL(cx, "%s overflow at %" PRId64 " and %" PRId64, dtype, first, last);
}

/* Text follows the slots in `out`, which may move as it grows; so they are given by offset. */
static tk_status append_chosen_text(tk_context *cx, const tk_block *block, size_t ends_offset,
                                    size_t text_offset, tk_buffer *out) {
  for (size_t i = 0; i < block->count; i++) {
    const tk_text *texts = block->in[((const uint8_t *)block->in[0])[i] ? 1 : 2];
    TK_TRY(tk_buffer_append(cx, out, texts[i].bytes, texts[i].size));
    ((tk_u32 *)(out->bytes + ends_offset))[i] = (uint32_t)(out->size - text_offset);
  }
  return TK_OK;
}

static tk_status fill_result(tk_context *cx, const elementwise_job *job, size_t values_offset,
                             tk_buffer *out) {
  int arity = job->operation->arity;
  tk_operand_reader readers[TK_MAX_OPERANDS];
  bool staged = job->by_order;
  for (int i = 0; i < arity; i++) {
    tk_operand_reader_init(&readers[i], &job->operands[i], &job->result, job->read_as[i]);
    staged |= !readers[i].in_place;
  }
  size_t step = staged ? TK_BLOCK : 64 * TK_BLOCK, text_offset = out->size;
  for (size_t start = 0; start < job->result.count; start += step) {
    size_t offset = values_offset + start * tk_dtype_size(job->result.dtype);
    tk_block block = {tk_min_size(step, job->result.count - start), {NULL}, out->bytes + offset, 0};
    TK_TRY(tk_operand_read(cx, &readers[0], start, block.count, &block.in[0]));
    for (int i = 1; i < TK_MAX_OPERANDS; i++) {
      block.in[i] = block.in[0];
      if (i < arity)
        TK_TRY(tk_operand_read(cx, &readers[i], start, block.count, &block.in[i]));
    }
    if (job->by_order)
      TK_TRY(compare_by_order(cx, job, block));
    else if (job->computed == TK_TEXT)
      TK_TRY(append_chosen_text(cx, &block, offset, text_offset, out));
    else if (compute_numbers(cx, job, block))
      return report_integer_fault(cx, job, block);
    TK_TRY(tk_tick(cx, block.count * TK_STEPS_PER_ELEMENT));
  }
  return TK_OK;
}

static tk_value image_of_zero(const tk_context *cx, const elementwise_job *job) {
  tk_i64 zero = 0, image = 0; /* Zero bits are 0 in every dtype. */
  compute_numbers(cx, job, (tk_block){1, {&zero, &zero, &zero}, &image, 0});
  return first_element_at(&image, job->result.dtype);
}

static tk_status run_elementwise_job(tk_context *cx, elementwise_job *job,
                                     const tk_operand *operands, tk_buffer *out) {
  const tk_operation *operation = job->operation;
  tk_tensor *result = &job->result;
  for (int i = 0; i < operation->arity; i++) {
    job->operands[i].x = operands[i].tensor;
    result->sparse |= operands[i].tensor->sparse;
  }
  TK_TRY(choose_dtypes(cx, job, operands));
  TK_TRY(tk_align(cx, job->operands, operation->arity, result));

  tk_slots slots;
  if (result->sparse) {
    if (operation->sparsity == TK_SPARSE_IF_ZERO_STAYS)
      TK_TRY(tk_check_zero_stays(cx, image_of_zero(cx, job)));
    TK_TRY(tk_allocate_pattern(cx, operation->sparsity, job->operands, &job->rewrites, result, out,
                               &slots));
    result->indices = slots.indices;
  } else {
    TK_TRY(tk_tensor_allocate(cx, result, out, &slots));
  }
  result->count = slots.count;
  return fill_result(cx, job, (size_t)((char *)slots.values - out->bytes), out);
}

tk_status tk_operate(tk_context *cx, const tk_operation *operation, const tk_operand *operands,
                     tk_buffer *out) {
  elementwise_job job = {.operation = operation};
  tk_status status = run_elementwise_job(cx, &job, operands, out);
  tk_rewrites_free(cx, &job.rewrites);
  return status;
}

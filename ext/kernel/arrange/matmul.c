/* Matrix products. Each row of the result is a weighted sum of the right operand's rows, added in
 * their order, so a sparse left operand gives the bits of a dense one. Floats accumulate in
 * float64; integers are exact, and fail only if an element of the result overflows. */
#include "../base/vector.h"
#include "../core/core.h"
#include "moves.h"

enum { MATMUL_TERMS = 64, MATMUL_COLUMNS = 512 };

/* One product can nearly fill an int128, so a sum of them counts how often it wrapped. */
typedef struct {
  tk_int128 low;
  int64_t wraps;
} matmul_total;

/* Some elements of one row of `a`, and where the rows of `b` that they weigh start. */
typedef struct {
  size_t count, starts[MATMUL_TERMS];
  union {
    double reals[MATMUL_TERMS];
    int64_t integers[MATMUL_TERMS];
  };
} matmul_terms;

/* Part of one row of the result. */
typedef union {
  double reals[MATMUL_COLUMNS];
  matmul_total totals[MATMUL_COLUMNS];
} matmul_sums;

typedef struct {
  tk_tensor a, b, form; /* the last axis of `a` meets the first of `b` */
  size_t inner, columns;
  tk_buffer a_storage, b_storage;
  tk_array b_values;
} multiplication;

TK_INLINE double matmul_real(const void *values, size_t at, bool single) {
  return single ? ((const tk_f32 *)values)[at] : ((const tk_f64 *)values)[at];
}

/* Four rows at a time, so that a sum is loaded and stored once for four products. The one sum of a
 * dot product stays in a register. */
TK_INLINE void weigh_rows(double *restrict sums, size_t width, const matmul_terms *terms,
                          const void *b, bool single) {
  size_t term = 0;
  if (width == 1) {
    double sum = *sums;
    for (; term < terms->count; term++)
      sum += terms->reals[term] * matmul_real(b, terms->starts[term], single);
    *sums = sum;
  }
  for (; term + 4 <= terms->count; term += 4) {
    const double *weights = terms->reals + term;
    const size_t *starts = terms->starts + term;
    for (size_t i = 0; i < width; i++)
      sums[i] = sums[i] + weights[0] * matmul_real(b, starts[0] + i, single) +
                weights[1] * matmul_real(b, starts[1] + i, single) +
                weights[2] * matmul_real(b, starts[2] + i, single) +
                weights[3] * matmul_real(b, starts[3] + i, single);
  }
  for (; term < terms->count; term++)
    for (size_t i = 0; i < width; i++)
      sums[i] += terms->reals[term] * matmul_real(b, terms->starts[term] + i, single);
}

TK_INLINE void weigh_real_rows_loop(double *restrict sums, size_t width, const matmul_terms *terms,
                                    const void *b, bool single) {
  if (single)
    weigh_rows(sums, width, terms, b, true);
  else
    weigh_rows(sums, width, terms, b, false);
}

TK_VECTORIZE(weigh_real_rows,
             (double *restrict sums, size_t width, const matmul_terms *terms, const void *b,
              bool single),
             (sums, width, terms, b, single))

static void weigh_integer_rows(matmul_total *totals, size_t width, const matmul_terms *terms,
                               const tk_i64 *b) {
  for (size_t term = 0; term < terms->count; term++) {
    for (size_t i = 0; i < width; i++) {
      tk_int128 product = (tk_int128)terms->integers[term] * b[terms->starts[term] + i];
      if (__builtin_add_overflow(totals[i].low, product, &totals[i].low))
        totals[i].wraps += product < 0 ? -1 : 1;
    }
  }
}

/* Sums `width` columns, from `column` on, over the row of `a` that is stored in [start, end). */
static tk_status sum_matmul_row(tk_context *cx, const multiplication *job, size_t start, size_t end,
                                size_t column, size_t width, matmul_sums *sums) {
  const tk_tensor *a = &job->a, *b = &job->b;
  bool real = tk_dtype_is_float(job->form.dtype);
  memset(sums, 0, width * (real ? sizeof(double) : sizeof(matmul_total)));
  for (size_t at = start; at < end; at += MATMUL_TERMS) {
    matmul_terms terms;
    terms.count = tk_min_size(end - at, MATMUL_TERMS);
    TK_TRY(tk_convert(cx, a, at, terms.count, real ? TK_FLOAT64 : TK_INT64, terms.reals));
    for (size_t i = at; i < at + terms.count; i++) {
      size_t row = a->sparse ? (size_t)a->indices[(i + 1) * (size_t)a->rank - 1] : i - start;
      terms.starts[i - at] = row * job->columns + column;
    }
    if (real)
      weigh_real_rows(cx, sums->reals, width, &terms, b->values, b->dtype == TK_FLOAT32);
    else
      weigh_integer_rows(sums->totals, width, &terms, b->values);
    TK_TRY(tk_tick(cx, terms.count * width));
  }
  return tk_tick(cx, width);
}

static tk_status store_matmul_total(tk_context *cx, const matmul_total *total, tk_dtype dtype,
                                    void *values, size_t at) {
  int64_t most = dtype == TK_INT32 ? INT32_MAX : INT64_MAX;
  if (total->wraps || total->low > most || total->low < -most - 1) {
    double about = ldexp((double)total->wraps, 128) + (double)total->low;
    return TK_FAIL(cx, "integer overflow: an element of about %s does not fit %s",
                   tk_format_real(about, false).text, tk_dtype_name(dtype));
  }
  int64_t integer = dtype == TK_BOOL ? total->low != 0 : (int64_t)total->low;
  return tk_store_number(cx, tk_integer(integer), dtype, values, at);
}

static tk_status store_matmul_row(tk_context *cx, const matmul_sums *sums, tk_dtype dtype,
                                  void *values, size_t at, size_t width) {
  for (size_t i = 0; i < width; i++) {
    if (dtype == TK_FLOAT64)
      ((double *)values)[at + i] = sums->reals[i];
    else if (dtype == TK_FLOAT32)
      ((float *)values)[at + i] = (float)sums->reals[i];
    else
      TK_TRY(store_matmul_total(cx, &sums->totals[i], dtype, values, at + i));
  }
  return TK_OK;
}

/* Where `row` of `a`, which is stored from `start` on, ends. */
static size_t matmul_row_end(const multiplication *job, size_t row, size_t start) {
  const tk_tensor *a = &job->a;
  if (!a->sparse)
    return start + job->inner;
  if (a->rank == 1)
    return a->count;
  while (start < a->count && (size_t)a->indices[2 * start] == row)
    start++;
  return start;
}

/* Leaves `b` as floats for a float result, and as int64 for any other. */
static tk_status widen_right_operand(tk_context *cx, multiplication *job) {
  tk_tensor *b = &job->b;
  tk_dtype wide = tk_dtype_is_float(job->form.dtype) ? TK_FLOAT64 : TK_INT64;
  if (b->dtype == wide || b->dtype == TK_FLOAT32 || b->count == 0)
    return TK_OK;
  TK_TRY(tk_array_resize(cx, &job->b_values, b->count, tk_dtype_size(wide)));
  TK_TRY(tk_convert(cx, b, 0, b->count, wide, job->b_values.data));
  b->dtype = wide;
  b->values = job->b_values.data;
  return TK_OK;
}

static tk_status multiply_matrices(tk_context *cx, multiplication *job, tk_buffer *out) {
  tk_slots slots;
  TK_TRY(tk_tensor_allocate(cx, &job->form, out, &slots));
  TK_TRY(widen_right_operand(cx, job));
  for (size_t row = 0, start = 0; row * job->columns < slots.count; row++) {
    size_t end = matmul_row_end(job, row, start);
    for (size_t column = 0; column < job->columns; column += MATMUL_COLUMNS) {
      size_t width = tk_min_size(job->columns - column, MATMUL_COLUMNS);
      matmul_sums sums;
      TK_TRY(sum_matmul_row(cx, job, start, end, column, width, &sums));
      TK_TRY(store_matmul_row(cx, &sums, job->form.dtype, slots.values, row * job->columns + column,
                              width));
    }
    start = end;
  }
  if (tk_dtype_is_float(job->form.dtype))
    tk_unify_nans(cx, job->form.dtype, slots.values, slots.values, slots.count);
  return TK_OK;
}

/* Moves the one shared axis to the end of `a` and to the start of `b`. */
static tk_status align_matmul_names(tk_context *cx, multiplication *job) {
  tk_tensor *a = &job->a, *b = &job->b;
  int shared = 0, in_a = 0, in_b = 0;
  for (int axis = 0; axis < a->rank; axis++) {
    int found = tk_find_axis(b, a->axes[axis].name);
    if (found >= 0) {
      shared++;
      in_a = axis;
      in_b = found;
    }
  }
  if (shared != 1)
    return TK_FAIL(cx, "expected axes %s and %s to share one name, not %d", tk_quote_names(a).text,
                   tk_quote_names(b).text, shared);
  TK_TRY(tk_check_axes_agree(cx, a, in_a, b, in_b));
  const tk_axes swapped = {2, {1, 0}};
  if (in_a != a->rank - 1)
    TK_TRY(tk_transpose_view(cx, a, &swapped, &job->a_storage));
  return in_b != 0 ? tk_transpose_view(cx, b, &swapped, &job->b_storage) : TK_OK;
}

static void add_matmul_axis(tk_tensor *form, const tk_tensor *x, int axis) {
  form->named = x->named;
  form->shape[form->rank] = x->shape[axis];
  form->axes[form->rank++] = x->axes[axis];
}

static tk_status plan_matmul(tk_context *cx, multiplication *job) {
  const tk_tensor *a = &job->a, *b = &job->b;
  TK_TRY(tk_require_numeric(cx, a));
  TK_TRY(tk_require_numeric(cx, b));
  if (b->sparse)
    return TK_FAIL(cx, "expected a dense second operand, not a sparse one; see tensor_dense");
  if (a->rank < 1 || a->rank > 2 || b->rank < 1 || b->rank > 2)
    return TK_FAIL(cx, "expected operands of rank 1 or 2, not shapes %s and %s",
                   tk_quote_shape(a).text, tk_quote_shape(b).text);
  TK_TRY(tk_check_named_alike(cx, a, b));
  if (a->named)
    TK_TRY(align_matmul_names(cx, job));
  if (a->shape[a->rank - 1] != b->shape[0])
    return TK_FAIL(cx, "shapes %s and %s differ in their inner size", tk_quote_shape(a).text,
                   tk_quote_shape(b).text);
  job->form.dtype = tk_dtype_promote(a->dtype, b->dtype);
  if (a->rank == 2)
    add_matmul_axis(&job->form, a, 0);
  if (b->rank == 2)
    add_matmul_axis(&job->form, b, 1);
  job->inner = (size_t)b->shape[0];
  job->columns = b->rank == 2 ? (size_t)b->shape[1] : 1;
  return TK_OK;
}

tk_status tk_tensor_matmul(tk_context *cx, const tk_tensor *a, const tk_tensor *b, tk_buffer *out) {
  multiplication job = {.a = *a, .b = *b};
  tk_status status = plan_matmul(cx, &job);
  if (status == TK_OK)
    status = multiply_matrices(cx, &job, out);
  tk_buffer_free(cx, &job.a_storage);
  tk_buffer_free(cx, &job.b_storage);
  tk_array_free(cx, &job.b_values);
  return status;
}

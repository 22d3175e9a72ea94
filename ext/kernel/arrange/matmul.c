/* Matrix products. Each row of the result is a weighted sum of the right operand's rows, added in
 * their order, so sparse operands and the blocked product give the same bits. Floats accumulate in
 * float64; integers are exact, and fail only if an element of the result overflows. */
#include "../algebra/multiply.h"
#include "../base/vector.h"
#include "../base/wide.h"
#include "../core/core.h"
#include "moves.h"

enum { MATMUL_TERMS = 64, MATMUL_COLUMNS = 512, LEAST_BLOCKED_SIZE = 6 };

/* One product can nearly fill 128 bits, so a sum of them counts how often it wrapped. */
typedef struct {
  tk_wide low;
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
  int64_t column;
  double real;
  matmul_total total;
  bool touched;
} sparse_sum;

typedef struct {
  tk_tensor a, b, form; /* The last axis of `a` meets the first of `b`. */
  size_t inner, columns;
  tk_buffer a_storage, b_storage;
  tk_array b_values;

  /* For a sparse `b`. Its columns that store anything are numbered in order as *places*, so that
   * nothing costs by its width. */
  tk_array places;         /* Each entry has its place here, as a uint32_t. */
  tk_array place_sums;     /* Each is a sparse_sum. */
  tk_array touched, order; /* These hold the places of the present row. */
  tk_builder result;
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

TK_INLINE void add_integer_product(matmul_total *total, int64_t a, int64_t b) {
  tk_wide product = tk_wide_multiply(a, b), sum = tk_wide_add(total->low, product);
  if (((sum.high ^ product.high) & (sum.high ^ total->low.high)) < 0)
    total->wraps += product.high < 0 ? -1 : 1;
  total->low = sum;
}

static void weigh_integer_rows(matmul_total *totals, size_t width, const matmul_terms *terms,
                               const tk_i64 *b) {
  for (size_t term = 0; term < terms->count; term++)
    for (size_t i = 0; i < width; i++)
      add_integer_product(&totals[i], terms->integers[term], b[terms->starts[term] + i]);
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

static tk_status read_matmul_total(tk_context *cx, const matmul_total *total, tk_dtype dtype,
                                   tk_value *element) {
  int64_t most = dtype == TK_INT32 ? INT32_MAX : INT64_MAX, integer;
  if (total->wraps || !tk_wide_fits(total->low, &integer) || integer > most ||
      integer < -most - 1) {
    double about = ldexp((double)total->wraps, 128) + tk_wide_real(total->low);
    return TK_FAIL(cx, "integer overflow: an element of about %s does not fit %s",
                   tk_format_real(about, false).text, tk_dtype_name(dtype));
  }
  *element = tk_integer(dtype == TK_BOOL ? integer != 0 : integer);
  return TK_OK;
}

static tk_status store_matmul_total(tk_context *cx, const matmul_total *total, tk_dtype dtype,
                                    void *values, size_t at) {
  tk_value element;
  TK_TRY(read_matmul_total(cx, total, dtype, &element));
  return tk_store_number(cx, element, dtype, values, at);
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

static tk_status multiply_by_rows(tk_context *cx, multiplication *job, tk_slots slots) {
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
  return TK_OK;
}

static tk_status multiply_by_dense(tk_context *cx, multiplication *job, tk_buffer *out) {
  const tk_tensor *form = &job->form;
  tk_slots slots;
  TK_TRY(tk_tensor_allocate(cx, form, out, &slots));
  if (!tk_dtype_is_float(form->dtype))
    return multiply_by_rows(cx, job, slots);
  bool blocked = !job->a.sparse && form->rank == 2 && form->shape[0] >= LEAST_BLOCKED_SIZE &&
                 form->shape[1] >= LEAST_BLOCKED_SIZE;
  TK_TRY(blocked ? tk_multiply_dense(cx, &job->a, &job->b, form->dtype, slots.values)
                 : multiply_by_rows(cx, job, slots));
  tk_unify_nans(cx, form->dtype, slots.values, slots.values, slots.count);
  return TK_OK;
}

static int64_t entry_coordinate(const tk_tensor *x, size_t entry, int axis) {
  return x->indices[entry * (size_t)x->rank + (size_t)axis];
}

static tk_status number_right_columns(tk_context *cx, multiplication *job) {
  const tk_tensor *b = &job->b;
  size_t count = 0;
  TK_TRY(tk_sort_entries(cx, b, &(tk_axes){b->rank - 1, {1}}, &job->order));
  TK_TRY(tk_array_resize(cx, &job->places, b->count, sizeof(uint32_t)));
  for (size_t i = 0; i < b->count; i++) {
    size_t entry = ((const tk_sort_item *)job->order.data)[i].position;
    sparse_sum next = {.column = b->rank == 2 ? entry_coordinate(b, entry, 1) : 0};
    if (count == 0 || ((sparse_sum *)job->place_sums.data)[count - 1].column != next.column) {
      TK_TRY(tk_array_append(cx, &job->place_sums, &next, sizeof next));
      count++;
    }
    ((uint32_t *)job->places.data)[entry] = (uint32_t)(count - 1);
  }
  TK_TRY(tk_array_reserve(cx, &job->touched, count * sizeof(uint32_t)));
  return tk_array_resize(cx, &job->order, count, 2 * sizeof(tk_sort_item));
}

/* The first entry of `b` whose row is not below `row`. */
static size_t find_right_row(const tk_tensor *b, int64_t row) {
  size_t low = 0;
  for (size_t high = b->count; low < high;) {
    size_t middle = low + (high - low) / 2;
    if (entry_coordinate(b, middle, 0) < row)
      low = middle + 1;
    else
      high = middle;
  }
  return low;
}

/* Adds the row of `b` that this entry of `a` weighs. *count is of the touched places. */
static tk_status weigh_sparse_row(tk_context *cx, multiplication *job, size_t entry,
                                  size_t *count) {
  const tk_tensor *b = &job->b;
  bool real = tk_dtype_is_float(job->form.dtype);
  int64_t row = entry_coordinate(&job->a, entry, job->a.rank - 1);
  size_t start = find_right_row(b, row), at = start;
  union {
    double real;
    int64_t integer;
  } weight;
  TK_TRY(tk_convert(cx, &job->a, entry, 1, real ? TK_FLOAT64 : TK_INT64, &weight));
  for (; at < b->count && entry_coordinate(b, at, 0) == row; at++) {
    uint32_t place = ((const uint32_t *)job->places.data)[at];
    sparse_sum *sum = (sparse_sum *)job->place_sums.data + place;
    if (!sum->touched)
      ((uint32_t *)job->touched.data)[(*count)++] = place;
    sum->touched = true;
    if (real)
      sum->real += weight.real * matmul_real(b->values, at, b->dtype == TK_FLOAT32);
    else
      add_integer_product(&sum->total, weight.integer, ((const tk_i64 *)b->values)[at]);
  }
  return tk_tick(cx, 4 * (at - start) + 64);
}

static bool load_touched_places(const void *keys, tk_sort_item *items, size_t count, size_t depth) {
  for (size_t i = 0; depth == 0 && i < count; i++)
    items[i].word = ((const uint32_t *)keys)[i];
  return depth == 0;
}

static tk_status store_sparse_row(tk_context *cx, multiplication *job, int64_t row, size_t count) {
  const uint32_t *touched = job->touched.data;
  tk_sort_item *order = job->order.data;
  TK_TRY(tk_sort(cx, order, count, load_touched_places, touched));
  for (size_t i = 0; i < count; i++) {
    sparse_sum *sum = (sparse_sum *)job->place_sums.data + touched[order[i].position];
    int64_t coordinates[] = {row, sum->column};
    tk_value element = tk_real(job->form.dtype == TK_FLOAT32 ? (float)sum->real : sum->real);
    if (!tk_dtype_is_float(job->form.dtype))
      TK_TRY(read_matmul_total(cx, &sum->total, job->form.dtype, &element));
    TK_TRY(tk_builder_add(cx, &job->result, coordinates + (job->a.rank == 1), element));
    *sum = (sparse_sum){.column = sum->column};
  }
  return tk_check_value_size(cx, job->result.indices.size + job->result.values.size);
}

/* Gustavson's method. An element is stored if its row and its column share a position. */
static tk_status multiply_by_sparse(tk_context *cx, multiplication *job, tk_buffer *out) {
  const tk_tensor *a = &job->a;
  job->result.form = job->form;
  job->result.form.sparse = job->form.rank > 0;
  TK_TRY(widen_right_operand(cx, job));
  TK_TRY(number_right_columns(cx, job));
  for (size_t entry = 0; entry < a->count;) {
    int64_t row = entry_coordinate(a, entry, 0);
    size_t count = 0;
    for (; entry < a->count && (a->rank == 1 || entry_coordinate(a, entry, 0) == row); entry++)
      TK_TRY(weigh_sparse_row(cx, job, entry, &count));
    TK_TRY(store_sparse_row(cx, job, row, count));
  }
  if (job->form.rank == 0 && job->result.form.count == 0)
    TK_TRY(tk_builder_add(cx, &job->result, NULL, tk_integer(0)));
  return tk_builder_finish(cx, &job->result, out);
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
  if (b->sparse && !a->sparse)
    return TK_FAIL(
        cx,
        "a dense operand cannot be multiplied by a sparse one; see tensor_dense and tensor_sparse");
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
    status = b->sparse ? multiply_by_sparse(cx, &job, out) : multiply_by_dense(cx, &job, out);
  tk_buffer_free(cx, &job.a_storage);
  tk_buffer_free(cx, &job.b_storage);
  tk_array_free(cx, &job.b_values);
  tk_array_free(cx, &job.places);
  tk_array_free(cx, &job.place_sums);
  tk_array_free(cx, &job.touched);
  tk_array_free(cx, &job.order);
  tk_builder_free(cx, &job.result);
  return status;
}

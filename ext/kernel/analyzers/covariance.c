/* The covariance of vectors, by Welford's method on their distances from the first one. A large
 * offset cancels before anything is multiplied, and the mean moves away from a first outlier. */
#include "../base/vector.h"
#include "../core/core.h"
#include "segment.h"

/* Rows wait until there are this many, and then share one pass over the products. */
enum { COVARIANCE_WAITING = 8 };

struct tk_covariance {
  tk_row_form shared;
  size_t width, waiting;
  double rows;
  double factors[COVARIANCE_WAITING]; /* (n - 1) / n, for the waiting row that was the n-th */
  tk_array memory;
  /* All in `memory`. Distances are halved, so that none between finite values overflows. */
  double *origin, *mean, *values, *residues; /* [width] */
  double *deviations;                        /* [COVARIANCE_WAITING, width] */
  double *products;                          /* the lower triangle, row after row */
};

tk_status tk_covariance_new(tk_context *cx, tk_covariance **covariance) {
  *covariance = tk_new(cx, sizeof **covariance);
  return *covariance ? TK_OK : TK_NO_MEMORY;
}

void tk_covariance_free(tk_context *cx, tk_covariance *covariance) {
  if (!covariance)
    return;
  tk_array_free(cx, &covariance->shared.text);
  tk_array_free(cx, &covariance->memory);
  tk_delete(cx, covariance);
}

static tk_status allocate_covariance(tk_context *cx, tk_covariance *covariance, size_t width) {
  size_t square = tk_multiply_sizes(width, width);
  TK_TRY(tk_check_value_size(cx, tk_multiply_sizes(square, sizeof(double))));
  size_t count = (4 + COVARIANCE_WAITING) * width + (square + width) / 2;
  TK_TRY(tk_array_resize(cx, &covariance->memory, tk_max_size(count, 1), sizeof(double)));
  covariance->width = width;
  covariance->origin = covariance->memory.data;
  covariance->mean = covariance->origin + width;
  covariance->values = covariance->mean + width;
  covariance->residues = covariance->values + width;
  covariance->deviations = covariance->residues + width;
  covariance->products = covariance->deviations + COVARIANCE_WAITING * width;
  return TK_OK;
}

TK_INLINE void add_product_row_loop(const double *restrict deviations, size_t width,
                                    const double *restrict factors, size_t row,
                                    double *restrict products) {
  double scales[COVARIANCE_WAITING];
  for (size_t k = 0; k < COVARIANCE_WAITING; k++)
    scales[k] = factors[k] * deviations[k * width + row];
  for (size_t i = 0; i <= row; i++) {
    double sum = products[i];
#pragma GCC unroll 8
    for (size_t k = 0; k < COVARIANCE_WAITING; k++)
      sum += scales[k] * deviations[k * width + i];
    products[i] = sum;
  }
}
TK_VECTORIZE(add_product_row,
             (const double *deviations, size_t width, const double *factors, size_t row,
              double *products),
             (deviations, width, factors, row, products))

static tk_status add_waiting_rows(tk_context *cx, tk_covariance *covariance) {
  size_t width = covariance->width, waiting = covariance->waiting;
  memset(covariance->deviations + waiting * width, 0,
         (COVARIANCE_WAITING - waiting) * width * sizeof(double));
  covariance->waiting = 0;
  for (size_t row = 0; row < width; row++) {
    add_product_row(cx, covariance->deviations, width, covariance->factors, row,
                    covariance->products + row * (row + 1) / 2);
    TK_TRY(tk_tick(cx, row + 1));
  }
  return TK_OK;
}

/* Moves the mean toward `values`, and leaves their deviations from the old one waiting. */
static void queue_deviations(tk_covariance *covariance) {
  size_t width = covariance->width;
  const double *values = covariance->values, *residues = covariance->residues;
  double *origin = covariance->origin, *mean = covariance->mean;
  double *deviations = covariance->deviations + covariance->waiting * width;
  if (covariance->rows == 0)
    memcpy(origin, values, width * sizeof *origin);
  double share = 1 / ++covariance->rows;
  covariance->factors[covariance->waiting++] = (covariance->rows - 1) / covariance->rows;
  for (size_t i = 0; i < width; i++) {
    deviations[i] = 0.5 * values[i] - 0.5 * origin[i] + 0.5 * residues[i] - mean[i];
    mean[i] += deviations[i] * share;
  }
}

tk_status tk_covariance_add(tk_context *cx, tk_covariance *covariance, const tk_tensor *row) {
  TK_TRY(tk_require_numeric(cx, row));
  TK_TRY(tk_require_dense(cx, row));
  if (row->rank != 1)
    return TK_FAIL(cx, "expected a vector, not shape %s", tk_quote_shape(row).text);
  TK_TRY(tk_row_form_check(cx, &covariance->shared, row));
  if (!covariance->origin)
    TK_TRY(allocate_covariance(cx, covariance, row->count));
  if (row->count > 0)
    tk_read_with_residues(cx, row, 0, row->count, covariance->values, covariance->residues);
  if (tk_has_nan(cx, TK_FLOAT64, covariance->values, row->count))
    return TK_OK;
  queue_deviations(covariance);
  return covariance->waiting == COVARIANCE_WAITING ? add_waiting_rows(cx, covariance) : TK_OK;
}

tk_status tk_covariance_result(tk_context *cx, tk_covariance *covariance, tk_buffer *out) {
  out->size = 0;
  if (covariance->rows == 0)
    return TK_OK;
  TK_TRY(add_waiting_rows(cx, covariance));
  size_t width = covariance->width;
  tk_tensor form = {.dtype = TK_FLOAT64, .rank = 2, .shape = {(int64_t)width, (int64_t)width}};
  tk_slots slots;
  TK_TRY(tk_tensor_allocate(cx, &form, out, &slots));
  double *matrix = slots.values;
  const double *product = covariance->products;
  for (size_t row = 0; row < width; row++) {
    for (size_t i = 0; i <= row; i++, product++) {
      /* An infinity leaves products that depend on when it came, but never a finite mean. */
      bool defined = isfinite(covariance->mean[row]) && isfinite(covariance->mean[i]);
      matrix[row * width + i] = matrix[i * width + row] =
          defined ? *product / covariance->rows * 4 : (double)NAN;
    }
    TK_TRY(tk_tick(cx, 4 * row));
  }
  tk_unify_nans(cx, TK_FLOAT64, matrix, matrix, slots.count);
  return TK_OK;
}

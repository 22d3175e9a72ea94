/* Householder reflections make the matrix tridiagonal, and QR steps with Wilkinson's shift then
 * make it diagonal. Few eigenvectors are usually wanted, so the reflections and rotations are only
 * recorded, and later undone on the unit vectors of the chosen eigenvalues. Each such vector costs
 * the square of the size, and they come out orthogonal even where eigenvalues are equal. */
#include <float.h>

#include "../base/vector.h"
#include "eigen.h"

/* Convergence is cubic, and takes about two steps for each eigenvalue. */
enum { EIGEN_MOST_STEPS = 60 };

typedef struct eigen_rotation {
  double cosine, sine;
} eigen_rotation;

/* One QR step: a rotation of each pair of neighbors from `first` to `last`. */
typedef struct eigen_step {
  size_t first, last;
} eigen_step;

typedef struct eigen_problem {
  double *matrix; /* Row i ends up holding the unit normal of the reflection that cleared it. */
  size_t size, stride;
  double *diagonal, *beside, *work; /* The number beside[i] joins i and i + 1. */
  tk_array memory, rotations, steps, columns;
} eigen_problem;

/* Adds row `count` of a lower triangle, and the column that mirrors it, times `v` to `product`. */
TK_INLINE void multiply_mirrored_loop(const double *restrict row, const double *restrict v,
                                      size_t count, double *restrict product) {
  tk_f64x4 sums = {0};
  double weight = v[count], rest = row[count] * weight;
  size_t i = 0;
  for (; i + 4 <= count; i += 4) {
    tk_f64x4 part = *(const tk_f64x4 *)(row + i);
    sums += part * *(const tk_f64x4 *)(v + i);
    *(tk_f64x4 *)(product + i) += part * weight;
  }
  for (; i < count; i++) {
    rest += row[i] * v[i];
    product[i] += row[i] * weight;
  }
  product[count] = (sums[0] + sums[1]) + (sums[2] + sums[3]) + rest;
}
TK_VECTORIZE(multiply_mirrored, (const double *row, const double *v, size_t count, double *product),
             (row, v, count, product))

TK_INLINE void subtract_outer_loop(double *restrict row, const double *restrict v,
                                   const double *restrict w, size_t last) {
  for (size_t i = 0; i <= last; i++)
    row[i] -= v[last] * w[i] + w[last] * v[i];
}
TK_VECTORIZE(subtract_outer, (double *row, const double *v, const double *w, size_t last),
             (row, v, w, last))

static double eigen_dot(const double *a, const double *b, size_t count) {
  double sum = 0;
  for (size_t i = 0; i < count; i++)
    sum += a[i] * b[i];
  return sum;
}

/* With entries of at most 1 no square overflows, and what underflows does not matter. Gives the
 * power of two that was taken out. */
static int scale_eigen_problem(const eigen_problem *problem) {
  double most = 0;
  int exponent;
  for (size_t i = 0; i < problem->size; i++)
    for (size_t j = 0; j <= i; j++)
      most = fmax(most, fabs(problem->matrix[i * problem->stride + j]));
  frexp(most, &exponent);
  for (size_t i = 0; i < problem->size; i++)
    for (double *at = problem->matrix + i * problem->stride, *last = at + i; at <= last; at++)
      *at = ldexp(*at, -exponent);
  return exponent;
}

/* Below this an entry counts as zero, which keeps the squares of the others normal. */
#define EIGEN_NEGLIGIBLE 0x1p-400

/* Clears the first `count` - 1 entries of row `count`, by reflecting the rows above it. */
static tk_status reflect_eigen_row(tk_context *cx, eigen_problem *problem, size_t count) {
  double *v = problem->matrix + count * problem->stride, *w = problem->work;
  double others = eigen_dot(v, v, count - 1), last = v[count - 1];
  if (others < EIGEN_NEGLIGIBLE * EIGEN_NEGLIGIBLE) {
    problem->beside[count - 1] = last;
    memset(v, 0, count * sizeof *v);
    return TK_OK;
  }
  problem->beside[count - 1] = -copysign(sqrt(others + last * last), last);
  v[count - 1] -= problem->beside[count - 1];
  double length = sqrt(others + v[count - 1] * v[count - 1]);
  for (size_t i = 0; i < count; i++)
    v[i] /= length;
  for (size_t i = 0; i < count; i++)
    multiply_mirrored(cx, problem->matrix + i * problem->stride, v, i, w);
  double along = eigen_dot(v, w, count);
  for (size_t i = 0; i < count; i++)
    w[i] = 2 * (w[i] - along * v[i]);
  for (size_t i = 0; i < count; i++)
    subtract_outer(cx, problem->matrix + i * problem->stride, v, w, i);
  return tk_tick(cx, count * count);
}

static tk_status take_qr_step(tk_context *cx, eigen_problem *problem, eigen_step step) {
  double *d = problem->diagonal, *e = problem->beside;
  double half = (d[step.last - 1] - d[step.last]) / 2, square = e[step.last - 1] * e[step.last - 1];
  double shift = d[step.last] - square / (half + copysign(sqrt(half * half + square), half));
  double x = d[step.first] - shift, bulge = e[step.first];
  for (size_t i = step.first; i < step.last; i++) {
    double most = fmax(fabs(x), fabs(bulge)), c = 1, s = 0, length = 0;
    if (most > 0) {
      length = sqrt((x / most) * (x / most) + (bulge / most) * (bulge / most));
      c = x / most / length;
      s = bulge / most / length;
    }
    if (i > step.first)
      e[i - 1] = most * length;
    double turn = (d[i + 1] - d[i]) * s + 2 * c * e[i];
    d[i] += s * turn;
    d[i + 1] -= s * turn;
    x = e[i] = c * turn - e[i];
    if (i + 1 < step.last) {
      bulge = s * e[i + 1];
      e[i + 1] *= c;
    }
    TK_TRY(tk_array_append(cx, &problem->rotations, &(eigen_rotation){c, s}, 2 * sizeof c));
  }
  TK_TRY(tk_array_append(cx, &problem->steps, &step, sizeof step));
  return tk_tick(cx, 32 * (step.last - step.first));
}

static bool eigen_splits_after(const eigen_problem *problem, size_t i) {
  double scale = fabs(problem->diagonal[i]) + fabs(problem->diagonal[i + 1]);
  return fabs(problem->beside[i]) <= DBL_EPSILON / 2 * scale + EIGEN_NEGLIGIBLE;
}

static tk_status diagonalize(tk_context *cx, eigen_problem *problem) {
  for (size_t row = problem->size; row-- > 1;)
    TK_TRY(reflect_eigen_row(cx, problem, row));
  for (size_t i = 0; i < problem->size; i++)
    problem->diagonal[i] = problem->matrix[i * problem->stride + i];
  size_t steps_left = EIGEN_MOST_STEPS * problem->size;
  for (size_t last = problem->size - 1; last > 0;) {
    size_t first = last;
    while (first > 0 && !eigen_splits_after(problem, first - 1))
      first--;
    if (first > 0)
      problem->beside[first - 1] = 0;
    if (first == last)
      last--;
    else if (steps_left-- == 0)
      return TK_FAIL(cx, "the eigenvalues did not converge");
    else
      TK_TRY(take_qr_step(cx, problem, (eigen_step){first, last}));
  }
  return TK_OK;
}

TK_INLINE void undo_qr_step_loop(double *columns, size_t count, eigen_step step,
                                 const eigen_rotation *rotations) {
  for (size_t i = step.last; i-- > step.first;) {
    eigen_rotation by = rotations[i - step.first];
    double *restrict upper = columns + i * count, *restrict lower = upper + count;
    for (size_t j = 0; j < count; j++) {
      double kept = upper[j];
      upper[j] = by.cosine * kept - by.sine * lower[j];
      lower[j] = by.sine * kept + by.cosine * lower[j];
    }
  }
}
TK_VECTORIZE(undo_qr_step,
             (double *columns, size_t count, eigen_step step, const eigen_rotation *rotations),
             (columns, count, step, rotations))

TK_INLINE void undo_reflection_loop(double *restrict columns, size_t count,
                                    const double *restrict v, size_t length,
                                    double *restrict along) {
  memset(along, 0, count * sizeof *along);
  for (size_t i = 0; i < length; i++)
    for (size_t j = 0; j < count; j++)
      along[j] += v[i] * columns[i * count + j];
  for (size_t i = 0; i < length; i++)
    for (size_t j = 0; j < count; j++)
      columns[i * count + j] -= 2 * v[i] * along[j];
}
TK_VECTORIZE(undo_reflection,
             (double *columns, size_t count, const double *v, size_t length, double *along),
             (columns, count, v, length, along))

/* Turns `columns` [size, count] from unit vectors into eigenvectors. */
static tk_status undo_diagonalizing(tk_context *cx, const eigen_problem *problem, size_t count) {
  const eigen_step *steps = problem->steps.data;
  size_t rotation = problem->rotations.size / sizeof(eigen_rotation);
  for (size_t i = problem->steps.size / sizeof *steps; i-- > 0;) {
    rotation -= steps[i].last - steps[i].first;
    undo_qr_step(cx, problem->columns.data, count, steps[i],
                 (const eigen_rotation *)problem->rotations.data + rotation);
    TK_TRY(tk_tick(cx, (count + 4) * (steps[i].last - steps[i].first)));
  }
  for (size_t row = 1; row < problem->size; row++) {
    undo_reflection(cx, problem->columns.data, count, problem->matrix + row * problem->stride, row,
                    problem->work);
    TK_TRY(tk_tick(cx, (count + 4) * row));
  }
  return TK_OK;
}

static tk_status solve_eigen_problem(tk_context *cx, eigen_problem *problem, size_t count,
                                     double *values, double *vectors) {
  size_t size = problem->size;
  TK_TRY(tk_array_resize(cx, &problem->memory, size, 3 * sizeof(double)));
  TK_TRY(tk_array_resize(cx, &problem->columns, size * count, sizeof(double)));
  problem->diagonal = problem->memory.data;
  problem->beside = problem->diagonal + size;
  problem->work = problem->beside + size;
  int exponent = scale_eigen_problem(problem);
  TK_TRY(diagonalize(cx, problem));
  double *columns = problem->columns.data;
  for (size_t j = 0; j < count; j++) {
    size_t greatest = 0;
    for (size_t i = 1; i < size; i++)
      greatest = problem->diagonal[i] > problem->diagonal[greatest] ? i : greatest;
    values[j] = ldexp(problem->diagonal[greatest], exponent);
    problem->diagonal[greatest] = -(double)INFINITY;
    columns[greatest * count + j] = 1;
  }
  TK_TRY(undo_diagonalizing(cx, problem, count));
  for (size_t j = 0; j < count; j++)
    for (size_t i = 0; i < size; i++)
      vectors[j * size + i] = columns[i * count + j];
  return TK_OK;
}

tk_status tk_symmetric_eigen(tk_context *cx, double *matrix, size_t size, size_t stride,
                             size_t count, double *values, double *vectors) {
  assert(count >= 1 && count <= size && size <= stride);
  eigen_problem problem = {.matrix = matrix, .size = size, .stride = stride};
  tk_status status = solve_eigen_problem(cx, &problem, count, values, vectors);
  tk_array_free(cx, &problem.memory);
  tk_array_free(cx, &problem.rotations);
  tk_array_free(cx, &problem.steps);
  tk_array_free(cx, &problem.columns);
  return status;
}

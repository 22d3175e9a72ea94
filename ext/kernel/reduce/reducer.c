/* The arithmetic of the eight reductions: what a cell holds, how an element changes it, and what it
 * gives in the end. The order of additions is fixed, so every processor gives the same bits.
 *
 * fold_element is written once and compiled for each operation and dtype. */
#include "reducer.h"

#include "../base/vector.h"
#include "../base/wide.h"
#include "../core/core.h"

enum {
  REDUCER_LANES = 16, /* One run is folded into this many independent cells. */
  REDUCER_ROWS = 8,
  /* It is in bytes. The processor's own prefetching stops at each page. */
  REDUCER_LOOKAHEAD = 2048,
  /* Elements of a cell between two ticks. A run's lanes start afresh, which keeps rounding small.
   */
  REDUCER_STRETCH = 2048
};

/* The sum of exponentials is exp(peak) * (1 + rest). */
typedef struct __attribute__((packed, may_alias)) {
  double peak, rest;
} fold_exponentials;

typedef enum { REDUCER_REAL, REDUCER_INTEGER, REDUCER_WIDE, REDUCER_EXPONENTIALS } fold_cell;

TK_INLINE fold_cell fold_cell_of(tk_tensor_reduction op, tk_dtype dtype) {
  if (op == TK_TENSOR_LOGSUMEXP)
    return REDUCER_EXPONENTIALS;
  if (op == TK_TENSOR_ALL || op == TK_TENSOR_ANY)
    return REDUCER_INTEGER;
  if (tk_dtype_is_float(dtype))
    return REDUCER_REAL;
  return op == TK_TENSOR_MIN || op == TK_TENSOR_MAX ? REDUCER_INTEGER : REDUCER_WIDE;
}

TK_INLINE size_t fold_cell_size(fold_cell cell) {
  return cell == REDUCER_REAL || cell == REDUCER_INTEGER ? sizeof(double) : TK_REDUCER_CELL_SIZE;
}

tk_reducer tk_reducer_make(tk_tensor_reduction op, tk_dtype dtype, double group_size) {
  return (tk_reducer){op, dtype, fold_cell_size(fold_cell_of(op, dtype)), group_size};
}

tk_dtype tk_reducer_result_dtype(const tk_reducer *reducer) {
  tk_tensor_reduction op = reducer->op;
  if (op == TK_TENSOR_ALL || op == TK_TENSOR_ANY)
    return TK_BOOL;
  if (op == TK_TENSOR_MIN || op == TK_TENSOR_MAX || tk_dtype_is_float(reducer->dtype))
    return reducer->dtype;
  return op == TK_TENSOR_SUM || op == TK_TENSOR_PROD ? TK_INT64 : TK_FLOAT64;
}

TK_INLINE void start_fold_cells(tk_tensor_reduction op, fold_cell cell, void *cells, size_t count) {
  int identity = op == TK_TENSOR_PROD || op == TK_TENSOR_ALL;
  double real = op == TK_TENSOR_MIN ? INFINITY : op == TK_TENSOR_MAX ? -INFINITY : (double)identity;
  int64_t integer = op == TK_TENSOR_MIN ? INT64_MAX : op == TK_TENSOR_MAX ? INT64_MIN : identity;
  for (size_t i = 0; i < count; i++) {
    if (cell == REDUCER_REAL)
      ((tk_f64 *)cells)[i] = real;
    else if (cell == REDUCER_INTEGER)
      ((tk_i64 *)cells)[i] = integer;
    else if (cell == REDUCER_WIDE)
      ((tk_wide *)cells)[i] = tk_wide_of(identity);
    else
      ((fold_exponentials *)cells)[i] = (fold_exponentials){-INFINITY, 0};
  }
}

void tk_reducer_start(const tk_reducer *reducer, void *cells, size_t count) {
  start_fold_cells(reducer->op, fold_cell_of(reducer->op, reducer->dtype), cells, count);
}

TK_INLINE int64_t fold_read_integer(tk_dtype dtype, const void *values, size_t at) {
  if (dtype == TK_BOOL)
    return ((const uint8_t *)values)[at];
  return dtype == TK_INT32 ? ((const tk_i32 *)values)[at] : ((const tk_i64 *)values)[at];
}

TK_INLINE double fold_read_real(tk_dtype dtype, const void *values, size_t at) {
  if (!tk_dtype_is_float(dtype))
    return (double)fold_read_integer(dtype, values, at);
  return dtype == TK_FLOAT32 ? ((const tk_f32 *)values)[at] : ((const tk_f64 *)values)[at];
}

/* `|` in place of `||` leaves no branch for the vectorizer to stop at. */
TK_INLINE double fold_real(tk_tensor_reduction op, double cell, double x) {
  switch (op) {
  case TK_TENSOR_PROD:
    return cell * x;
  case TK_TENSOR_MIN:
    return ((x < cell) | (isnan(x) != 0)) ? x : cell;
  case TK_TENSOR_MAX:
    return ((x > cell) | (isnan(x) != 0)) ? x : cell;
  default:
    return cell + x;
  }
}

/* The product so far has at most 64 bits beside its sign. Only a zero brings a greater one back
 * into range, so all of those are held as 2^64 - 1. */
TK_INLINE tk_wide fold_integer_product(tk_wide cell, int64_t x) {
  uint64_t magnitude = cell.high < 0 ? 0 - cell.low : cell.low;
  tk_wide product = tk_wide_multiply_unsigned(magnitude, x < 0 ? 0 - (uint64_t)x : (uint64_t)x);
  if (product.high != 0)
    return (tk_wide){UINT64_MAX, 0};
  return (cell.high < 0) != (x < 0) ? tk_wide_negate(product) : product;
}

static void fold_exponential(fold_exponentials *cell, double x) {
  if (x > cell->peak) {
    cell->rest = (cell->rest + 1) * exp(cell->peak - x);
    cell->peak = x;
  } else if (x != cell->peak) {
    cell->rest += exp(x - cell->peak);
  } else {
    cell->rest += 1; /* Two infinities have no difference. */
  }
}

TK_INLINE void fold_element(tk_tensor_reduction op, tk_dtype dtype, void *cells, size_t cell,
                            const void *values, size_t at) {
  fold_cell kind = fold_cell_of(op, dtype);
  if (kind == REDUCER_REAL) {
    tk_f64 *real = (tk_f64 *)cells + cell;
    *real = fold_real(op, *real, fold_read_real(dtype, values, at));
  } else if (op == TK_TENSOR_ALL || op == TK_TENSOR_ANY) {
    tk_i64 *truth = (tk_i64 *)cells + cell;
    int64_t x = tk_dtype_is_float(dtype) ? fold_read_real(dtype, values, at) != 0
                                         : fold_read_integer(dtype, values, at) != 0;
    *truth = op == TK_TENSOR_ALL ? *truth & x : *truth | x;
  } else if (kind == REDUCER_INTEGER) {
    tk_i64 *extreme = (tk_i64 *)cells + cell;
    int64_t x = fold_read_integer(dtype, values, at);
    *extreme = (op == TK_TENSOR_MIN ? x < *extreme : x > *extreme) ? x : *extreme;
  } else if (kind == REDUCER_WIDE) {
    tk_wide *wide = (tk_wide *)cells + cell;
    int64_t x = fold_read_integer(dtype, values, at);
    *wide =
        op == TK_TENSOR_PROD ? fold_integer_product(*wide, x) : tk_wide_add(*wide, tk_wide_of(x));
  } else {
    fold_exponential((fold_exponentials *)cells + cell, fold_read_real(dtype, values, at));
  }
}

/* Float sums are the commonest fold by far, so they alone have loops over vector types. */
TK_INLINE bool is_float_sum(tk_tensor_reduction op, tk_dtype dtype) {
  return op == TK_TENSOR_SUM && tk_dtype_is_float(dtype);
}

TK_INLINE void add_four_floats(tk_f64x4 *sums, tk_dtype dtype, const void *values, size_t at) {
  const tk_f32 *singles = (const tk_f32 *)values + at;
  *sums += dtype == TK_FLOAT32 ? (tk_f64x4){singles[0], singles[1], singles[2], singles[3]}
                               : *(const tk_f64x4 *)((const tk_f64 *)values + at);
}

/* Adds REDUCER_ROWS rows, so that a cell is loaded and stored once for all of them. */
TK_INLINE void sum_float_rows(tk_dtype dtype, tk_f64 *cells, const void *values, size_t start,
                              tk_reducer_block block) {
  size_t i = 0;
  for (; i + 4 <= block.width; i += 4) {
    tk_f64x4 sums = *(tk_f64x4 *)(cells + i);
#pragma GCC unroll 8
    for (size_t row = 0; row < REDUCER_ROWS; row++)
      add_four_floats(&sums, dtype, values, start + row * block.stride + i);
    *(tk_f64x4 *)(cells + i) = sums;
  }
  for (; i < block.width; i++)
    for (size_t row = 0; row < REDUCER_ROWS; row++)
      cells[i] += fold_read_real(dtype, values, start + row * block.stride + i);
}

TK_INLINE void fold_rows(tk_tensor_reduction op, tk_dtype dtype, void *restrict cells,
                         const void *restrict values, tk_reducer_block block) {
  size_t row = 0;
  for (; is_float_sum(op, dtype) && row + REDUCER_ROWS <= block.depth; row += REDUCER_ROWS)
    sum_float_rows(dtype, cells, values, row * block.stride, block);
  for (; row < block.depth; row++)
    for (size_t i = 0; i < block.width; i++)
      fold_element(op, dtype, cells, i, values, row * block.stride + i);
}

TK_INLINE double sum_float_lanes(tk_dtype dtype, const void *values, size_t start, size_t end) {
  tk_f64x4 a = {0}, b = {0}, c = {0}, d = {0};
  for (size_t at = start; at < end; at += REDUCER_LANES) {
    uintptr_t ahead = (uintptr_t)values + at * tk_dtype_size(dtype) + REDUCER_LOOKAHEAD;
    __builtin_prefetch((const void *)ahead);
    if (dtype == TK_FLOAT64)
      __builtin_prefetch((const void *)(ahead + 64));
    add_four_floats(&a, dtype, values, at);
    add_four_floats(&b, dtype, values, at + 4);
    add_four_floats(&c, dtype, values, at + 8);
    add_four_floats(&d, dtype, values, at + 12);
  }
  a = (a + b) + (c + d);
  return (a[0] + a[1]) + (a[2] + a[3]);
}

/* Folds [start, end), a multiple of REDUCER_LANES long, into a real or integer `cell`. */
TK_INLINE void fold_lanes(tk_tensor_reduction op, tk_dtype dtype, void *cell, const void *values,
                          size_t start, size_t end) {
  if (is_float_sum(op, dtype)) {
    *(tk_f64 *)cell += sum_float_lanes(dtype, values, start, end);
    return;
  }
  fold_cell kind = fold_cell_of(op, dtype);
  double lanes[REDUCER_LANES];
  start_fold_cells(op, kind, lanes, REDUCER_LANES);
  for (size_t at = start; at < end; at += REDUCER_LANES)
    for (size_t lane = 0; lane < REDUCER_LANES; lane++)
      fold_element(op, dtype, lanes, lane, values, at + lane);
  for (size_t lane = 0; lane < REDUCER_LANES; lane++)
    fold_element(op, kind == REDUCER_REAL ? TK_FLOAT64 : TK_INT64, cell, 0, lanes, lane);
}

/* A product keeps its order: in lanes, 1e200, 1e-200, 1e200, ... would overflow. */
TK_INLINE void fold_runs(tk_tensor_reduction op, tk_dtype dtype, void *restrict cells,
                         const void *restrict values, tk_reducer_block block) {
  size_t size = fold_cell_size(fold_cell_of(op, dtype));
  bool has_lanes = size == sizeof(double) && op != TK_TENSOR_PROD;
  size_t in_lanes = has_lanes ? block.depth - block.depth % REDUCER_LANES : 0;
  for (size_t i = 0; i < block.width; i++) {
    char cell[TK_REDUCER_CELL_SIZE]; /* This copy can stay in registers. */
    size_t start = i * block.stride;
    memcpy(cell, (char *)cells + i * size, size);
    if (in_lanes > 0)
      fold_lanes(op, dtype, cell, values, start, start + in_lanes);
    for (size_t at = in_lanes; at < block.depth; at++)
      fold_element(op, dtype, cell, 0, values, start + at);
    memcpy((char *)cells + i * size, cell, size);
  }
}

TK_INLINE void fold_typed(tk_tensor_reduction op, tk_dtype dtype, void *cells, const void *values,
                          tk_reducer_block block) {
  if (block.targets) {
    for (size_t i = 0; i < block.depth; i++)
      fold_element(op, dtype, cells, block.targets[i], values, i);
  } else if (block.runs) {
    fold_runs(op, dtype, cells, values, block);
  } else {
    fold_rows(op, dtype, cells, values, block);
  }
}

TK_INLINE void fold_any_dtype(tk_tensor_reduction op, tk_dtype dtype, void *cells,
                              const void *values, tk_reducer_block block) {
  if (dtype == TK_FLOAT32)
    fold_typed(op, TK_FLOAT32, cells, values, block);
  else if (dtype == TK_FLOAT64)
    fold_typed(op, TK_FLOAT64, cells, values, block);
  else if (dtype == TK_INT32)
    fold_typed(op, TK_INT32, cells, values, block);
  else if (dtype == TK_INT64)
    fold_typed(op, TK_INT64, cells, values, block);
  else
    fold_typed(op, TK_BOOL, cells, values, block);
}

TK_INLINE void fold_block_loop(const tk_reducer *reducer, void *restrict cells,
                               const void *restrict values, tk_reducer_block block) {
  tk_tensor_reduction op = reducer->op;
  if (op == TK_TENSOR_SUM || op == TK_TENSOR_MEAN)
    fold_any_dtype(TK_TENSOR_SUM, reducer->dtype, cells, values, block);
  else if (op == TK_TENSOR_PROD)
    fold_any_dtype(TK_TENSOR_PROD, reducer->dtype, cells, values, block);
  else if (op == TK_TENSOR_MIN)
    fold_any_dtype(TK_TENSOR_MIN, reducer->dtype, cells, values, block);
  else if (op == TK_TENSOR_MAX)
    fold_any_dtype(TK_TENSOR_MAX, reducer->dtype, cells, values, block);
  else if (op == TK_TENSOR_ALL)
    fold_any_dtype(TK_TENSOR_ALL, reducer->dtype, cells, values, block);
  else if (op == TK_TENSOR_ANY)
    fold_any_dtype(TK_TENSOR_ANY, reducer->dtype, cells, values, block);
  else /* An exp costs far more than a test of the dtype. */
    fold_typed(TK_TENSOR_LOGSUMEXP, reducer->dtype, cells, values, block);
}

TK_VECTORIZE(fold_block,
             (const tk_reducer *reducer, void *restrict cells, const void *restrict values,
              tk_reducer_block block),
             (reducer, cells, values, block))

tk_status tk_reducer_add(tk_context *cx, const tk_reducer *reducer, void *cells, const void *values,
                         tk_reducer_block block) {
  assert(!block.targets || block.width == 1);
  size_t step = tk_dtype_size(reducer->dtype) * (block.runs || block.targets ? 1 : block.stride);
  for (size_t done = 0, depth = block.depth; done < depth; done += REDUCER_STRETCH) {
    block.depth = tk_min_size(depth - done, REDUCER_STRETCH);
    fold_block(cx, reducer, cells, (const char *)values + done * step, block);
    if (block.targets)
      block.targets += block.depth;
    TK_TRY(tk_tick(cx, block.width * block.depth));
  }
  return TK_OK;
}

static double fold_real_result(const tk_reducer *reducer, fold_cell kind, const void *cells,
                               size_t i) {
  if (kind == REDUCER_EXPONENTIALS) {
    const fold_exponentials *cell = (const fold_exponentials *)cells + i;
    return cell->peak + log1p(cell->rest);
  }
  double real =
      kind == REDUCER_WIDE ? tk_wide_real(((const tk_wide *)cells)[i]) : ((const tk_f64 *)cells)[i];
  return reducer->op == TK_TENSOR_MEAN ? real / reducer->group_size : real;
}

static tk_status fold_wide_result(tk_context *cx, const tk_reducer *reducer, tk_wide wide,
                                  int64_t *result) {
  if (reducer->op == TK_TENSOR_PROD && !tk_wide_fits(wide, result))
    return TK_FAIL(cx, "integer overflow: a product of %s elements does not fit int64",
                   tk_dtype_name(reducer->dtype));
  return tk_wide_sum_result(cx, wide, result);
}

tk_status tk_reducer_finish(tk_context *cx, const tk_reducer *reducer, const void *cells,
                            size_t count, void *results) {
  fold_cell kind = fold_cell_of(reducer->op, reducer->dtype);
  tk_dtype dtype = tk_reducer_result_dtype(reducer);
  for (size_t i = 0; i < count; i++) {
    if (dtype == TK_FLOAT64)
      ((double *)results)[i] = fold_real_result(reducer, kind, cells, i);
    else if (dtype == TK_FLOAT32)
      ((float *)results)[i] = (float)fold_real_result(reducer, kind, cells, i);
    else if (kind == REDUCER_WIDE)
      TK_TRY(fold_wide_result(cx, reducer, ((const tk_wide *)cells)[i], (int64_t *)results + i));
    else
      TK_TRY(tk_store_number(cx, tk_integer(((const tk_i64 *)cells)[i]), dtype, results, i));
  }
  if (tk_dtype_is_float(dtype))
    tk_unify_nans(cx, dtype, results, results, count);
  return tk_tick(cx, count);
}

/* Every elementwise operation. To add one, add a row: its SQL function, dtypes, broadcasting,
 * labels and sparsity follow from it.
 *
 * ARITHMETIC(name, arity, sparsity, dtype of bools alone, on floats, on integers)
 * REAL(name, arity, sparsity, on floats)
 * WIDE(name, on floats)              a unary REAL that is worth compiling for AVX-512 too
 * SLEEF(name, accuracy)              a unary REAL: libm's of that name, or SLEEF's
 * COMPARISON(name, on any dtype)
 * LOGIC(name, arity, sparsity, on truths)
 *
 * The expressions are over the elements a and b. */
#include "loops.h"
#include "scalars.h"

/* clang-format off */
#define TK_OPERATIONS(ARITHMETIC, REAL, WIDE, SLEEF, COMPARISON, LOGIC)                            \
  ARITHMETIC(abs,    1, IF_ZERO_STAYS, BOOL, fabs(a), a < 0 ? tk_checked_sub(0, a, &faults) : a)   \
  ARITHMETIC(neg,    1, IF_ZERO_STAYS, ANY_DTYPE, -a, tk_checked_sub(0, a, &faults))               \
  ARITHMETIC(sign,   1, IF_ZERO_STAYS, BOOL, a > 0 ? 1 : a < 0 ? -1 : a + 0, (a > 0) - (a < 0))    \
  ARITHMETIC(square, 1, IF_ZERO_STAYS, BOOL, a * a, tk_checked_square(a, &faults))                 \
  ARITHMETIC(round,  1, IF_ZERO_STAYS, BOOL, rint(a), a)                                           \
  ARITHMETIC(ceil,   1, IF_ZERO_STAYS, BOOL, ceil(a), a)                                           \
  ARITHMETIC(floor,  1, IF_ZERO_STAYS, BOOL, floor(a), a)                                          \
  ARITHMETIC(relu,   1, IF_ZERO_STAYS, BOOL, a <= 0 ? 0 : a, a <= 0 ? 0 : a)                       \
  REAL(reciprocal, 1, IF_ZERO_STAYS, 1 / a)                                                        \
  REAL(sqrt,       1, IF_ZERO_STAYS, sqrt(a))                                                      \
  REAL(rsqrt,      1, IF_ZERO_STAYS, 1 / sqrt(a))                                                  \
  REAL(lgamma,     1, IF_ZERO_STAYS, tk_lgamma(a))                                                 \
  REAL(digamma,    1, IF_ZERO_STAYS, tk_digamma(a))                                                \
  REAL(erf,        1, IF_ZERO_STAYS, erf(a))                                                       \
  REAL(erfc,       1, IF_ZERO_STAYS, TK_ERFC(a))                                                   \
  REAL(sigmoid,    1, IF_ZERO_STAYS, tk_sigmoid(a))                                                \
  WIDE(tanh, TK_TANH(a))                                                                           \
  SLEEF(exp,  u10)                                                                                 \
  SLEEF(log,  u35)                                                                                 \
  SLEEF(cos,  u35)                                                                                 \
  SLEEF(sin,  u35)                                                                                 \
  SLEEF(tan,  u35)                                                                                 \
  SLEEF(acos, u35)                                                                                 \
  SLEEF(asin, u35)                                                                                 \
  SLEEF(atan, u35)                                                                                 \
  LOGIC(logical_not, 1, IF_ZERO_STAYS, a ^ 1)                                                      \
                                                                                                   \
  ARITHMETIC(add, 2, BOTH,   BOOL,      a + b,                tk_checked_add(a, b, &faults))       \
  ARITHMETIC(sub, 2, BOTH,   ANY_DTYPE, a - b,                tk_checked_sub(a, b, &faults))       \
  ARITHMETIC(mul, 2, EITHER, BOOL,      a * b,                tk_checked_mul(a, b, &faults))       \
  ARITHMETIC(mod, 2, NEVER,  INT32,     tk_floored_mod(a, b), tk_checked_mod(a, b, &faults))       \
  ARITHMETIC(pow, 2, NEVER,  INT32,     pow(a, b),            tk_checked_pow(a, b, &faults))       \
  ARITHMETIC(maximum, 2, NEVER, BOOL, ((a > b) | (a != a)) ? a : b, a > b ? a : b)                 \
  ARITHMETIC(minimum, 2, NEVER, BOOL, ((a < b) | (a != a)) ? a : b, a < b ? a : b)                 \
  ARITHMETIC(squared_difference, 2, NEVER, ANY_DTYPE, (a - b) * (a - b),                           \
             tk_checked_square(tk_checked_sub(a, b, &faults), &faults))                            \
  REAL(div, 2, FIRST, a / b)                                                                       \
  COMPARISON(equal,         a == b)                                                                \
  COMPARISON(not_equal,     a != b)                                                                \
  COMPARISON(less,          a < b)                                                                 \
  COMPARISON(less_equal,    a <= b)                                                                \
  COMPARISON(greater,       a > b)                                                                 \
  COMPARISON(greater_equal, a >= b)                                                                \
  LOGIC(logical_and, 2, NEVER, a & b)                                                              \
  LOGIC(logical_or,  2, NEVER, a | b)                                                              \
  LOGIC(logical_xor, 2, NEVER, a ^ b)
/* clang-format on */

/* The rows are read twice: first for their loops. */

#define REAL_LOOPS(name, arity, sparsity, on_floats)                                               \
  TK_LOOP(each_##name##_f32, f32, f32, f32, on_floats)                                             \
  TK_LOOP(each_##name##_f64, f64, f64, f64, on_floats)
#define ARITHMETIC_LOOPS(name, arity, sparsity, of_bools, on_floats, on_integers)                  \
  REAL_LOOPS(name, arity, sparsity, on_floats)                                                     \
  TK_LOOP(each_##name##_i32, i32, i32, i32, on_integers)                                           \
  TK_LOOP(each_##name##_i64, i64, i64, i64, on_integers)                                           \
  TK_PLAIN_LOOP(each_##name##_i8, i8, on_integers)
#define WIDE_LOOPS(name, on_floats)                                                                \
  TK_WIDE_LOOP(each_##name##_f32, f32, on_floats)                                                  \
  TK_WIDE_LOOP(each_##name##_f64, f64, on_floats)
/* glibc reduces a huge angle with too few digits for 4 ULP, except in long double. */
#define SLEEF_LOOPS(name, accuracy)                                                                \
  TK_SLEEF_LOOP(each_##name##_f32, f32, name(a), name, accuracy, f4, f8, f16)                      \
  TK_SLEEF_LOOP(each_##name##_f64, f64, fabs(a) > 1e8 ? name##l(a) : name(a), name, accuracy, d2,  \
                d4, d8)
#define COMPARISON_LOOPS(name, test)                                                               \
  TK_LOOP(each_##name##_f32, f32, f32, i8, test)                                                   \
  TK_LOOP(each_##name##_f64, f64, f64, i8, test)                                                   \
  TK_LOOP(each_##name##_i64, i64, i64, i8, test)
#define LOGIC_LOOPS(name, arity, sparsity, on_truths) TK_PLAIN_LOOP(each_##name##_i8, i8, on_truths)

TK_OPERATIONS(ARITHMETIC_LOOPS, REAL_LOOPS, WIDE_LOOPS, SLEEF_LOOPS, COMPARISON_LOOPS, LOGIC_LOOPS)
TK_LOOP(each_where_f32, i8, f32, f32, a ? b : c)
TK_LOOP(each_where_f64, i8, f64, f64, a ? b : c)
TK_LOOP(each_where_i32, i8, i32, i32, a ? b : c)
TK_LOOP(each_where_i64, i8, i64, i64, a ? b : c)
TK_PLAIN_LOOP(each_where_i8, i8, a ? b : c)

/* Then for the table. */

#define OPERATION_ROW(name, arity, family, sparsity, of_bools, ...)                                \
  {#name, arity, TK_FAMILY_##family, TK_SPARSE_##sparsity, TK_##of_bools, {__VA_ARGS__}},
#define ON_FLOATS(name) [TK_FLOAT32] = each_##name##_f32, [TK_FLOAT64] = each_##name##_f64
#define ON_INT64(name) [TK_INT64] = each_##name##_i64
#define ON_BOOL(name) [TK_BOOL] = each_##name##_i8
#define ON_NUMBERS(name)                                                                           \
  ON_FLOATS(name), [TK_INT32] = each_##name##_i32, ON_INT64(name), ON_BOOL(name)

#define ARITHMETIC_ROW(name, arity, sparsity, of_bools, on_floats, on_integers)                    \
  OPERATION_ROW(name, arity, ARITHMETIC, sparsity, of_bools, ON_NUMBERS(name))
#define REAL_ROW(name, arity, sparsity, on_floats)                                                 \
  OPERATION_ROW(name, arity, REAL, sparsity, FLOAT64, ON_FLOATS(name))
#define WIDE_ROW(name, on_floats) REAL_ROW(name, 1, IF_ZERO_STAYS, on_floats)
#define SLEEF_ROW(name, accuracy) REAL_ROW(name, 1, IF_ZERO_STAYS, name(a))
#define COMPARISON_ROW(name, test)                                                                 \
  OPERATION_ROW(name, 2, COMPARISON, NEVER, BOOL, ON_FLOATS(name), ON_INT64(name))
#define LOGIC_ROW(name, arity, sparsity, on_truths)                                                \
  OPERATION_ROW(name, arity, LOGIC, sparsity, BOOL, ON_BOOL(name))

static const tk_operation elementwise_operations[] = {
    TK_OPERATIONS(ARITHMETIC_ROW, REAL_ROW, WIDE_ROW, SLEEF_ROW, COMPARISON_ROW, LOGIC_ROW)
        OPERATION_ROW(where, 3, CHOICE, NEVER, BOOL, ON_NUMBERS(where))};

const tk_operation *tk_operation_at(size_t position) {
  return position < TK_COUNT_OF(elementwise_operations) ? &elementwise_operations[position] : NULL;
}

const tk_operation *tk_operation_named(const char *name) {
  for (size_t i = 0; i < TK_COUNT_OF(elementwise_operations); i++)
    if (strcmp(elementwise_operations[i].name, name) == 0)
      return &elementwise_operations[i];
  return NULL;
}

const char *tk_operation_name(const tk_operation *operation) {
  return operation->name;
}

int tk_operation_arity(const tk_operation *operation) {
  return operation->arity;
}

/* What SQL cannot reach of the analyzers: the far ends of an exact sum, the portable loops, rows at
 * odd addresses, and the calls that only fits and embedders make. */
#include <float.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "../../ext/kernel/analyzers/moments.h"

#define OK(call) assert_int_equal(call, TK_OK)

static uint64_t next_random(uint64_t *state) {
  *state = *state * 6364136223846793005U + 1442695040888963407U;
  return *state ^ *state >> 29;
}

static double random_finite(uint64_t *state) {
  double real;
  do {
    uint64_t bits = next_random(state);
    memcpy(&real, &bits, sizeof real);
  } while (!isfinite(real));
  return real;
}

/* One operation of the processor is correctly rounded too. */
static void exact_sums_round_as_the_processor_does(void **unused) {
  (void)unused;
  uint64_t state = 1;
  for (int i = 0; i < 50000; i++) {
    double a = random_finite(&state), b = random_finite(&state);
    double near = a * ldexp((double)(next_random(&state) % 2001) - 1000, -10 - i % 60);
    uint64_t count = next_random(&state) % 1000 + 1;
    tk_exact sum = {0}, product = {0};
    tk_exact_add(&sum, tk_term_of_real(a));
    assert_true(tk_leading_quotient(tk_exact_leading(&sum), tk_leading_of_product(count, 1)) ==
                a / (double)count);
    tk_exact_add(&sum, tk_term_of_real(near));
    assert_true(tk_leading_real(tk_exact_leading(&sum)) == a + near);
    tk_exact_add_product(&product, tk_term_of_real(a), tk_term_of_real(b));
    assert_true(tk_leading_real(tk_exact_leading(&product)) == a * b);
  }
}

static void exact_sums_hold_the_largest_and_the_smallest(void **unused) {
  (void)unused;
  tk_term huge = tk_term_of_real(DBL_MAX), tiny = tk_term_of_real(DBL_TRUE_MIN);
  tk_exact sum = {0}, squares = {0};
  /* As if there had been 2^62 rows of DBL_MAX. */
  tk_term many = {huge.magnitude, huge.exponent + 62, false};
  tk_exact_add(&sum, many);
  tk_exact_add_product(&squares, many, huge);
  assert_true(tk_exact_variance(&sum, &squares, (uint64_t)1 << 62) == 0);

  tk_exact_add_product(&squares, tiny, tiny);
  many.negative = true;
  tk_exact_add_product(&squares, many, huge);
  tk_leading left = tk_exact_leading(&squares);
  assert_true(left.high == (uint64_t)1 << 63 && left.low == 0 && !left.more && !left.negative);
  assert_int_equal(left.exponent + 127, -2148);
}

enum { WIDTH = 301 };

/* Six rows, at an odd address if `odd`. The fifth has NaNs. */
static void analyze(tk_context *cx, tk_statistic statistic, bool per_position, tk_dtype dtype,
                    bool odd, tk_buffer *out) {
  tk_analyzer *analyzer;
  OK(tk_analyzer_new(cx, statistic, per_position, &analyzer));
  uint64_t state = 2, memory[WIDTH + 1];
  void *values = (char *)memory + odd;
  tk_tensor row = {.dtype = dtype, .rank = 1, .count = WIDTH, .values = values, .shape = {WIDTH}};
  for (int r = 0; r < 6; r++) {
    for (size_t i = 0; i < WIDTH; i++) {
      int64_t integer = (int64_t)next_random(&state) / 4096;
      double real = r == 4 && i % 5 == 0 ? NAN : (double)integer / 1e15;
      if (dtype == TK_INT64)
        ((tk_i64 *)values)[i] = integer;
      else if (dtype == TK_FLOAT64)
        ((tk_f64 *)values)[i] = real;
      else
        ((tk_f32 *)values)[i] = (float)real;
    }
    OK(tk_analyzer_add(cx, analyzer, &row, NULL));
  }
  tk_value result;
  OK(tk_analyzer_result(cx, analyzer, true, out, &result));
  assert_int_equal(result.type == TK_BLOB, per_position);
  if (!per_position)
    OK(tk_json_append_value(cx, out, result));
  tk_analyzer_free(cx, analyzer);
  assert_int_equal(cx->memory_used, 0);
}

static void portable_and_unaligned_give_the_same_bits(void **unused) {
  (void)unused;
  static const tk_dtype dtypes[] = {TK_FLOAT32, TK_FLOAT64, TK_INT64};
  tk_context vector, portable;
  tk_context_init(&vector, tk_libc_host());
  tk_context_init(&portable, tk_libc_host());
  portable.portable = true;
  for (int statistic = TK_STATISTIC_SUM; statistic <= TK_STATISTIC_SIZE; statistic++) {
    for (size_t i = 0; i < 2 * TK_COUNT_OF(dtypes); i++) {
      tk_buffer a = {0}, b = {0};
      analyze(&vector, (tk_statistic)statistic, i % 2, dtypes[i / 2], true, &a);
      analyze(&portable, (tk_statistic)statistic, i % 2, dtypes[i / 2], false, &b);
      assert_int_equal(tk_text_compare(tk_buffer_text(&a), tk_buffer_text(&b)), 0);
      tk_buffer_free(&vector, &a);
      tk_buffer_free(&portable, &b);
    }
  }
}

static tk_tensor vector_of(const double *values, size_t count) {
  return (tk_tensor){
      .dtype = TK_FLOAT64, .rank = 1, .count = count, .values = values, .shape = {(int64_t)count}};
}

static void portable_covariance_gives_the_same_bits(void **unused) {
  (void)unused;
  tk_context cx;
  tk_context_init(&cx, tk_libc_host());
  tk_buffer out[2] = {{0}, {0}};
  for (int portable = 0; portable < 2; portable++) {
    cx.portable = portable;
    tk_covariance *covariance;
    OK(tk_covariance_new(&cx, &covariance));
    uint64_t state = 3;
    for (int r = 0; r < 20; r++) {
      double values[11];
      for (size_t i = 0; i < TK_COUNT_OF(values); i++)
        values[i] = (double)next_random(&state) / 1e19;
      tk_tensor row = vector_of(values, TK_COUNT_OF(values));
      OK(tk_covariance_add(&cx, covariance, &row));
      if (portable || r == 19) /* a result on the way changes nothing */
        OK(tk_covariance_result(&cx, covariance, &out[portable]));
    }
    tk_covariance_free(&cx, covariance);
  }
  assert_int_equal(tk_text_compare(tk_buffer_text(&out[0]), tk_buffer_text(&out[1])), 0);
  tk_buffer_free(&cx, &out[0]);
  tk_buffer_free(&cx, &out[1]);
}

enum { MIXED_ROWS = 7 };

/* Gives row r of some that start as integers and go on as reals, with NaNs and an infinity. It
 * lasts until the next call. */
static tk_tensor mixed_row(size_t r) {
  static int64_t memory[WIDTH];
  tk_dtype dtype = r < 2 ? TK_INT64 : r % 2 ? TK_FLOAT32 : TK_FLOAT64;
  tk_tensor row = {dtype, .rank = 1, .values = memory, .shape = {WIDTH}};
  uint64_t state = r;
  for (size_t i = 0; i < WIDTH; i++, row.count++) {
    int64_t integer = (int64_t)next_random(&state) / 16;
    double real = r == 4 && i % 5 == 0 ? NAN : (double)integer / 1e15;
    if (dtype == TK_INT64)
      memory[row.count] = integer;
    else if (dtype == TK_FLOAT64)
      ((tk_f64 *)memory)[row.count] = real;
    else
      ((tk_f32 *)memory)[row.count] = r == 5 && i == 2 ? INFINITY : (float)real;
  }
  return row;
}

static void assert_same_bytes(tk_context *cx, tk_buffer *a, tk_buffer *b) {
  assert_true(a->size > 0);
  assert_int_equal(tk_text_compare(tk_buffer_text(a), tk_buffer_text(b)), 0);
  tk_buffer_free(cx, a);
  tk_buffer_free(cx, b);
}

static void stored_moments_merge_and_refuse_every_cut(void **unused) {
  (void)unused;
  tk_context cx;
  tk_context_init(&cx, tk_libc_host());
  tk_moments direct = {0}, loaded = {0};
  for (size_t r = 0; r < MIXED_ROWS; r++) {
    tk_tensor row = mixed_row(r);
    tk_moments part = {0};
    tk_buffer stored = {0};
    for (size_t i = 0; i < row.count; i++)
      tk_moments_add(&direct, tk_tensor_element(&row, i));
    tk_moments_add_elements(&cx, &part, row.dtype, row.values, row.count);
    OK(tk_moments_store(&cx, &part, &stored));
    for (size_t size = 0; size <= stored.size; size++)
      assert_int_equal(tk_moments_load(&cx, &(tk_text){stored.bytes, size}, &loaded),
                       size < stored.size ? TK_INVALID : TK_OK);
    tk_buffer_free(&cx, &stored);
  }
  tk_buffer a = {0}, b = {0};
  OK(tk_moments_store(&cx, &direct, &a));
  OK(tk_moments_store(&cx, &loaded, &b));
  assert_same_bytes(&cx, &a, &b);
}

static void misuse_is_an_error(void **unused) {
  (void)unused;
  tk_context cx;
  tk_context_init(&cx, tk_libc_host());
  tk_tensor row = vector_of((const double[]){1, 2}, 2);
  tk_value one = tk_integer(1);
  tk_analyzer *analyzers[3];
  OK(tk_analyzer_new(&cx, TK_STATISTIC_MIN, false, &analyzers[0]));
  assert_int_equal(tk_analyzer_remove(&cx, analyzers[0], &row, NULL), TK_INVALID);
  OK(tk_analyzer_new(&cx, TK_STATISTIC_SUM, false, &analyzers[1]));
  assert_int_equal(tk_analyzer_add(&cx, analyzers[1], &row, &one), TK_INVALID);
  OK(tk_analyzer_new(&cx, TK_STATISTIC_SUM, true, &analyzers[2]));
  OK(tk_analyzer_add(&cx, analyzers[2], &row, NULL));
  assert_int_equal(tk_analyzer_add_number(&cx, analyzers[2], &one), TK_INVALID);
  for (size_t i = 0; i < TK_COUNT_OF(analyzers); i++)
    tk_analyzer_free(&cx, analyzers[i]);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(exact_sums_round_as_the_processor_does),
      cmocka_unit_test(exact_sums_hold_the_largest_and_the_smallest),
      cmocka_unit_test(portable_and_unaligned_give_the_same_bits),
      cmocka_unit_test(portable_covariance_gives_the_same_bits),
      cmocka_unit_test(stored_moments_merge_and_refuse_every_cut),
      cmocka_unit_test(misuse_is_an_error),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}

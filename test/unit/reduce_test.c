/* Reductions and matrix products give the same bits on the vector and the portable path, wherever
 * the elements lie, and stop when the host asks. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "../../ext/kernel/core/core.h"

enum { ROWS = 37, COLUMNS = 53, ELEMENTS = ROWS * COLUMNS };

/* A matrix of arbitrary numbers, `offset` bytes into `bytes`. */
static tk_tensor make_matrix(tk_context *cx, tk_dtype dtype, char *bytes, size_t offset) {
  static double aligned[ELEMENTS];
  uint64_t state = 1;
  for (size_t i = 0; i < ELEMENTS; i++) {
    state = state * 6364136223846793005U + 1442695040888963407U;
    tk_value number = tk_integer((int64_t)(state >> 63));
    if (tk_dtype_is_float(dtype))
      number = tk_real(i == 100 ? NAN : (double)(state >> 11) / 3e15 - 1);
    assert_int_equal(tk_store_number(cx, number, dtype, aligned, i), TK_OK);
  }
  memcpy(bytes + offset, aligned, ELEMENTS * tk_dtype_size(dtype));
  return (tk_tensor){.dtype = dtype,
                     .rank = 2,
                     .count = ELEMENTS,
                     .values = bytes + offset,
                     .shape = {ROWS, COLUMNS}};
}

/* Appends every reduction of the matrix, and its product with a reshaping of itself. */
static void append_results(tk_context *cx, tk_dtype dtype, size_t offset, tk_buffer *all) {
  static _Alignas(8) char bytes[(ELEMENTS + 1) * sizeof(double)];
  static const tk_axes choices[] = {{0, {0}}, {1, {0}}, {1, {1}}, {2, {0, 1}}};
  tk_tensor x = make_matrix(cx, dtype, bytes, offset), tall = x;
  tk_buffer out = {0};
  for (int op = TK_TENSOR_SUM; op <= TK_TENSOR_LOGSUMEXP; op++) {
    for (size_t i = 0; i < TK_COUNT_OF(choices); i++) {
      assert_int_equal(tk_tensor_reduce(cx, &x, (tk_tensor_reduction)op, &choices[i], false, &out),
                       TK_OK);
      assert_int_equal(tk_buffer_append(cx, all, out.bytes, out.size), TK_OK);
    }
  }
  tall.shape[0] = COLUMNS;
  tall.shape[1] = ROWS;
  assert_int_equal(tk_tensor_matmul(cx, &x, &tall, &out), TK_OK);
  assert_int_equal(tk_buffer_append(cx, all, out.bytes, out.size), TK_OK);
  tk_buffer_free(cx, &out);
}

static void paths_and_addresses_agree(void **state) {
  (void)state;
  tk_context cx;
  tk_context_init(&cx, tk_libc_host());
  for (int dtype = TK_FLOAT32; dtype <= TK_BOOL; dtype++) {
    tk_buffer expected = {0}, actual = {0};
    cx.portable = true;
    append_results(&cx, (tk_dtype)dtype, 0, &expected);
    for (size_t offset = 0; offset < 4; offset++) {
      cx.portable = offset == 3;
      actual.size = 0;
      append_results(&cx, (tk_dtype)dtype, offset, &actual);
      assert_int_equal(actual.size, expected.size);
      assert_memory_equal(actual.bytes, expected.bytes, expected.size);
    }
    tk_buffer_free(&cx, &expected);
    tk_buffer_free(&cx, &actual);
  }
  assert_int_equal(cx.memory_used, 0);
}

static tk_status always_stop(tk_context *cx) {
  (void)cx;
  return TK_HOST;
}

static void long_work_can_be_stopped(void **state) {
  (void)state;
  enum { SIDE = 1500 };
  static uint8_t zeros[SIDE * SIDE];
  tk_tensor x = {
      .dtype = TK_BOOL, .rank = 2, .count = sizeof zeros, .values = zeros, .shape = {SIDE, SIDE}};
  tk_host host = *tk_libc_host();
  host.poll = always_stop;
  tk_context cx;
  tk_context_init(&cx, &host);
  tk_buffer out = {0};
  assert_int_equal(tk_tensor_reduce(&cx, &x, TK_TENSOR_SUM, &(tk_axes){2, {0, 1}}, false, &out),
                   TK_HOST);
  assert_int_equal(tk_tensor_transpose(&cx, &x, NULL, &out), TK_HOST);
  assert_int_equal(tk_tensor_concat(&cx, &x, 1, 0, &out), TK_HOST);
  assert_int_equal(tk_tensor_matmul(&cx, &x, &x, &out), TK_HOST);
  assert_int_equal(tk_tensor_unique(&cx, &x, &out), TK_HOST);
  assert_int_equal(cx.memory_used, 0);
  tk_buffer_free(&cx, &out);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(paths_and_addresses_agree),
      cmocka_unit_test(long_work_can_be_stopped),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}

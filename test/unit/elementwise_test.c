/* What SQL cannot reach: the portable path, odd addresses, a reused buffer, and interrupts. */
#include <setjmp.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdlib.h>

#include <cmocka.h>

#include "../../ext/kernel/core/core.h"

/* Long enough for several blocks, the widest vectors and a tail. */
enum { COUNT = 777 };

typedef struct {
  tk_tensor tensor;
  _Alignas(8) char bytes[1 + 8 * COUNT];
} odd_vector;

/* Integers are 1 to 9, so that no operation fails. */
static void fill(odd_vector *vector, tk_dtype dtype, unsigned seed) {
  static const double special[] = {0.0, -0.0, INFINITY, -INFINITY, -NAN, 1e30, 1e-40, -3};
  void *values = vector->bytes + 1;
  srand(seed);
  for (size_t i = 0; i < COUNT; i++) {
    double real = ldexp((double)rand() / RAND_MAX - 0.5, rand() % 12 - 4);
    if (rand() % 10 == 0)
      real = special[(size_t)rand() % TK_COUNT_OF(special)];
    if (dtype == TK_FLOAT32)
      ((tk_f32 *)values)[i] = (float)real;
    else if (dtype == TK_FLOAT64)
      ((tk_f64 *)values)[i] = real;
    else if (dtype == TK_INT32)
      ((tk_i32 *)values)[i] = 1 + rand() % 9;
    else
      ((tk_i64 *)values)[i] = 1 + rand() % 9;
  }
  vector->tensor =
      (tk_tensor){.dtype = dtype, .rank = 1, .shape = {COUNT}, .count = COUNT, .values = values};
}

static tk_tensor operate(tk_context *cx, const tk_operation *operation, const tk_operand *operands,
                         tk_buffer *out) {
  tk_tensor result;
  assert_int_equal(tk_operate(cx, operation, operands, out), TK_OK);
  assert_int_equal(tk_tensor_decode(cx, tk_buffer_text(out), &result), TK_OK);
  return result;
}

static bool may_use_sleef(const tk_operation *operation) {
  static const char *const names[] = {"exp", "log", "cos", "sin", "tan", "acos", "asin", "atan"};
  for (size_t i = 0; i < TK_COUNT_OF(names); i++)
    if (operation == tk_operation_named(names[i]))
      return true;
  return false;
}

/* Floats of one sign are in the order of their bits. */
static void assert_within_four_ulp(const tk_tensor *a, const tk_tensor *b) {
  size_t size = tk_dtype_size(a->dtype);
  for (size_t i = 0; i < a->count; i++) {
    uint64_t x = 0, y = 0;
    memcpy(&x, (const char *)a->values + i * size, size);
    memcpy(&y, (const char *)b->values + i * size, size);
    assert_in_range(x > y ? x - y : y - x, 0, isfinite(tk_tensor_element(a, i).real) ? 4 : 0);
  }
}

static void vector_and_portable_paths_agree(void **state) {
  tk_context cx, portable;
  tk_context_init(&cx, tk_libc_host());
  portable = cx;
  portable.portable = true;
  tk_buffer fast = {0}, plain = {0};
  static odd_vector vectors[TK_MAX_OPERANDS];
  for (tk_dtype dtype = TK_FLOAT32; dtype <= TK_INT64; dtype++) {
    tk_operand operands[TK_MAX_OPERANDS];
    for (unsigned i = 0; i < TK_MAX_OPERANDS; i++) {
      fill(&vectors[i], dtype, i + 1);
      operands[i] = (tk_operand){&vectors[i].tensor, false};
    }
    for (size_t i = 0; tk_operation_at(i); i++) {
      tk_tensor a = operate(&cx, tk_operation_at(i), operands, &fast);
      tk_tensor b = operate(&portable, tk_operation_at(i), operands, &plain);
      assert_int_equal(fast.size, plain.size);
      if (may_use_sleef(tk_operation_at(i)))
        assert_within_four_ulp(&a, &b);
      else
        assert_memory_equal(fast.bytes, plain.bytes, fast.size);
    }
  }
  tk_buffer_free(&cx, &fast);
  tk_buffer_free(&cx, &plain);
  (void)state;
}

static void operations_are_found_by_name(void **state) {
  for (size_t i = 0; tk_operation_at(i); i++)
    assert_ptr_equal(tk_operation_named(tk_operation_name(tk_operation_at(i))), tk_operation_at(i));
  assert_int_equal(tk_operation_arity(tk_operation_named("where")), 3);
  assert_null(tk_operation_named("nothing"));
  (void)state;
}

static void *refuse_memory(void *memory, size_t size) {
  (void)memory, (void)size;
  return NULL;
}

static tk_status interrupt(tk_context *cx) {
  (void)cx;
  return TK_HOST;
}

static void a_reused_buffer_needs_no_memory(void **state) {
  tk_host host = *tk_libc_host();
  tk_context cx;
  tk_context_init(&cx, &host);
  static odd_vector x;
  fill(&x, TK_FLOAT64, 1);
  tk_operand operands[] = {{&x.tensor, false}, {&x.tensor, false}};
  tk_buffer out = {0};
  operate(&cx, tk_operation_named("exp"), operands, &out);
  host.reallocate = refuse_memory;
  assert_int_equal(tk_operate(&cx, tk_operation_named("add"), operands, &out), TK_OK);
  tk_buffer_free(&cx, &out);
  (void)state;
}

static void a_long_operation_is_interrupted(void **state) {
  tk_host host = *tk_libc_host();
  host.poll = interrupt;
  tk_context cx;
  tk_context_init(&cx, &host);
  static odd_vector row;
  fill(&row, TK_FLOAT32, 1);
  tk_tensor column = row.tensor;
  column.rank = 2;
  column.shape[1] = 1;
  tk_operand operands[] = {{&row.tensor, false}, {&column, false}};
  tk_buffer out = {0};
  assert_int_equal(tk_operate(&cx, tk_operation_named("mul"), operands, &out), TK_HOST);
  tk_buffer_free(&cx, &out);
  (void)state;
}

static tk_status negate(tk_context *cx, void *user, const double *in, double *out, size_t count) {
  assert_int_equal(((uintptr_t)in | (uintptr_t)out) % _Alignof(double), 0);
  for (size_t i = 0; i < count; i++)
    out[i] = -in[i];
  (void)cx, (void)user;
  return TK_OK;
}

static void a_map_is_like_a_built_in_operation(void **state) {
  tk_context cx;
  tk_context_init(&cx, tk_libc_host());
  tk_buffer mapped = {0}, built_in = {0};
  for (tk_dtype dtype = TK_FLOAT32; dtype <= TK_FLOAT64; dtype++) {
    static odd_vector x;
    fill(&x, dtype, 1);
    x.tensor.named = true;
    x.tensor.axes[0].name = tk_text_of("time");
    operate(&cx, tk_operation_named("neg"), &(tk_operand){&x.tensor, false}, &built_in);
    assert_int_equal(tk_map(&cx, negate, NULL, &x.tensor, &mapped), TK_OK);
    assert_int_equal(mapped.size, built_in.size);
    assert_memory_equal(mapped.bytes, built_in.bytes, mapped.size);
  }
  tk_buffer_free(&cx, &mapped);
  tk_buffer_free(&cx, &built_in);
  (void)state;
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(vector_and_portable_paths_agree),
      cmocka_unit_test(operations_are_found_by_name),
      cmocka_unit_test(a_reused_buffer_needs_no_memory),
      cmocka_unit_test(a_long_operation_is_interrupted),
      cmocka_unit_test(a_map_is_like_a_built_in_operation),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}

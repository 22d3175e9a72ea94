/* Sketches through the public API alone, where it allows what SQL never does. */
#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "tkernel.h"

#define OK(call) assert_int_equal((call), TK_OK)

static void add_integers(tk_context *cx, tk_sketch *sketch, int64_t from, int64_t to) {
  for (int64_t i = from; i < to; i++) {
    tk_value value = tk_integer(i % 1500);
    OK(tk_sketch_add(cx, sketch, &value, NULL));
  }
}

static void storing_leaves_a_sketch_as_it_was(void **unused) {
  (void)unused;
  const char *kinds[] = {"moments", "distinct", "quantiles", "top(size=2000)"};
  tk_context cx;
  tk_context_init(&cx, tk_libc_host());
  for (size_t i = 0; i < sizeof kinds / sizeof *kinds; i++) {
    tk_sketch *whole, *resumed;
    tk_buffer expected = {0}, found = {0};
    tk_value nan = tk_real(NAN);
    OK(tk_sketch_new(&cx, tk_string(tk_text_of(kinds[i])), &whole));
    OK(tk_sketch_add(&cx, whole, &nan, NULL));
    OK(tk_sketch_store(&cx, whole, &found));
    assert_int_equal(found.size, 0);
    add_integers(&cx, whole, 0, 700);
    OK(tk_sketch_store(&cx, whole, &found));

    tk_value first = tk_blob(tk_buffer_text(&found));
    OK(tk_sketch_new(&cx, first, &resumed));
    OK(tk_sketch_add(&cx, resumed, &first, NULL));
    for (int64_t start = 700; start < 3500; start += 700) {
      add_integers(&cx, resumed, start, start + 700);
      OK(tk_sketch_store(&cx, resumed, &found));
    }
    add_integers(&cx, whole, 700, 3500);
    OK(tk_sketch_store(&cx, whole, &expected));
    assert_int_equal(tk_text_compare(tk_buffer_text(&expected), tk_buffer_text(&found)), 0);
    tk_buffer_free(&cx, &expected);
    tk_buffer_free(&cx, &found);
    tk_sketch_free(&cx, whole);
    tk_sketch_free(&cx, resumed);
  }
  assert_int_equal(cx.memory_used, 0);
}

static int64_t median_of(tk_context *cx, tk_quantile_finder *finder) {
  tk_tensor half = {.dtype = TK_FLOAT64, .count = 1, .values = &(double){0.5}};
  tk_buffer unused = {0};
  tk_value median;
  OK(tk_quantile_finder_at(cx, finder, &half, &unused, &median));
  assert_int_equal(median.type, TK_INTEGER);
  return median.integer;
}

static void values_can_follow_a_quantile(void **unused) {
  (void)unused;
  tk_context cx;
  tk_context_init(&cx, tk_libc_host());
  tk_sketch *sketch;
  tk_quantile_finder *finder;
  tk_buffer stored = {0};
  OK(tk_sketch_new(&cx, tk_string(tk_text_of("quantiles")), &sketch));
  add_integers(&cx, sketch, 4, 8);
  OK(tk_sketch_store(&cx, sketch, &stored));
  const tk_value rows[] = {tk_string(tk_text_of("[3,1,2]")), tk_blob(tk_buffer_text(&stored)),
                           tk_string(tk_text_of("[8,9,10,11]"))};
  OK(tk_quantile_finder_new(&cx, &finder));
  for (int i = 0; i < 3; i++) {
    OK(tk_quantile_finder_add(&cx, finder, &rows[i]));
    assert_int_equal(median_of(&cx, finder), 2 * (i + 1));
  }
  assert_int_equal(tk_quantile_finder_boundaries(&cx, finder, 0, &stored), TK_INVALID);
  tk_buffer_free(&cx, &stored);
  tk_quantile_finder_free(&cx, finder);
  tk_sketch_free(&cx, sketch);
  assert_int_equal(cx.memory_used, 0);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(storing_leaves_a_sketch_as_it_was),
      cmocka_unit_test(values_can_follow_a_quantile),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}

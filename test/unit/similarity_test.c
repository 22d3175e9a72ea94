/* What SQL cannot reach: a processor without vector instructions learns the same bytes. */
#include <setjmp.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdlib.h>

#include <cmocka.h>

#include "../../ext/kernel/core/core.h"
#include "tkernel_learning.h"

/* Enough for several blocks, for each width of the product, and for a tail. */
enum { ROWS = 300, LENGTH = 53 };

static void learn(tk_context *cx, const char *spec, tk_buffer *fit) {
  tk_fitter *fitter;
  tk_chunk_builder rows = {.chunk.width = 2};
  assert_int_equal(tk_fitter_of_spec(cx, tk_text_of(spec), &(tk_fitter_options){0}, &fitter),
                   TK_OK);
  srand(1);
  for (size_t row = 0; row < ROWS; row++) {
    double doubles[LENGTH];
    float singles[LENGTH];
    for (size_t i = 0; i < LENGTH; i++) {
      doubles[i] = (double)rand() / RAND_MAX * (double)(i + 1);
      singles[i] = (float)doubles[i];
    }
    tk_value values[] = {tk_blob((tk_text){(const char *)singles, sizeof singles}),
                         tk_blob((tk_text){(const char *)doubles, sizeof doubles})};
    bool full;
    assert_int_equal(tk_chunk_builder_add(cx, &rows, values, &full), TK_OK);
    if (!full && row + 1 < ROWS)
      continue;
    const tk_chunk *chunk = tk_chunk_builder_finish(&rows);
    assert_int_equal(tk_fitter_add_chunk(cx, fitter, chunk, &(tk_place){0}), TK_OK);
    tk_chunk_builder_clear(&rows);
  }
  tk_chunk_builder_free(cx, &rows);
  assert_int_equal(tk_fitter_finish(cx, fitter, fit), TK_OK);
  tk_fitter_free(cx, fitter);
}

static void portable_code_learns_the_same(void **state) {
  tk_context cx;
  tk_buffer fits[2] = {{0}};
  tk_context_init(&cx, tk_libc_host());
  learn(&cx, *state, &fits[0]);
  cx.portable = true;
  learn(&cx, *state, &fits[1]);
  assert_int_equal(fits[0].size, fits[1].size);
  assert_memory_equal(fits[0].bytes, fits[1].bytes, fits[0].size);
  tk_buffer_free(&cx, &fits[0]);
  tk_buffer_free(&cx, &fits[1]);
}

int main(void) {
  static char pca[] = "a pca(n=3, raw=float32), b pca(n=3, raw=float64)";
  static char kmeans[] = "a kmeans(n=100, iterations=2, raw=float32), b kmeans(raw=float64)";
  const struct CMUnitTest tests[] = {
      cmocka_unit_test_prestate(portable_code_learns_the_same, pca),
      cmocka_unit_test_prestate(portable_code_learns_the_same, kmeans),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}

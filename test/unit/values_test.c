/* Batch columns at the kernel's API, and foreign bytes at every alignment. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include <cmocka.h>

#include "tkernel.h"

static void assert_json(tk_context *cx, const tk_buffer *tensor, const char *expected) {
  tk_tensor x;
  tk_buffer json = {0};
  assert_int_equal(tk_tensor_decode(cx, tk_buffer_text(tensor), &x), TK_OK);
  assert_int_equal(tk_json_append_tensor(cx, &json, &x), TK_OK);
  assert_int_equal(tk_buffer_append(cx, &json, "", 1), TK_OK);
  assert_string_equal(json.bytes, expected);
  tk_buffer_free(cx, &json);
}

#define SPARSE(shape, indices, values)                                                             \
  "{\"shape\":" shape ",\"indices\":" indices ",\"values\":" values "}"

static const struct {
  tk_batch_kind kind;
  const char *item, *rows[3];
  const char *first_two, *third;
} batch_cases[] = {
    {TK_BATCH_DENSE_FLOAT, "x", {"", "2", "[3]"}, "[[null],[2.0]]", "[[3.0]]"},
    {TK_BATCH_DENSE_FLOAT,
     " x ( 2 ) ",
     {"[1,2]", "[3,null]", ""},
     "[[1.0,2.0],[3.0,null]]",
     "[[null,null]]"},
    {TK_BATCH_SPARSE_FLOAT,
     "x(2)",
     {"[0,null]", SPARSE("[2]", "[[1]]", "[5]"), ""},
     SPARSE("[2,2]", "[[0,0],[1,1]]", "[0.0,5.0]"),
     SPARSE("[1,2]", "[]", "[]")},
    {TK_BATCH_SPARSE_INT,
     "x",
     {"[4,null,9]", SPARSE("[9]", "[[8]]", "[5]"), "7"},
     SPARSE("[2,2]", "[[0,0],[0,1],[1,0]]", "[4,9,5]"),
     SPARSE("[1,1]", "[[0,0]]", "[7]")},
    {TK_BATCH_CARRY, "x", {"1", "", "3"}, "[1.0,null]", "[3.0]"},
    {TK_BATCH_CARRY, "x(text)", {"a", "", "[1]"}, "[\"a\",\"\"]", "[\"[1]\"]"},
};

static void batches_start_afresh(void **state) {
  (void)state;
  tk_context cx;
  tk_context_init(&cx, tk_libc_host());
  for (size_t i = 0; i < sizeof batch_cases / sizeof batch_cases[0]; i++) {
    tk_batch_spec spec;
    tk_batch *batch;
    tk_buffer out = {0};
    assert_int_equal(
        tk_batch_parse(&cx, batch_cases[i].kind, tk_text_of(batch_cases[i].item), &spec), TK_OK);
    assert_int_equal(tk_text_compare(spec.name, tk_text_of("x")), 0);
    assert_int_equal(tk_batch_new(&cx, &spec, &batch), TK_OK);
    for (int row = 0; row < 3; row++) {
      tk_value value = tk_string(tk_text_of(batch_cases[i].rows[row]));
      assert_int_equal(tk_batch_add(&cx, batch, value), TK_OK);
      if (row == 0)
        continue;
      assert_int_equal(tk_batch_take(&cx, batch, &out), TK_OK);
      assert_json(&cx, &out, row == 1 ? batch_cases[i].first_two : batch_cases[i].third);
    }
    tk_batch_free(&cx, batch);
    tk_buffer_free(&cx, &out);
    assert_int_equal(cx.memory_used, 0);
  }
}

static const struct {
  tk_batch_kind kind;
  const char *item, *row, *words;
} refusals[] = {
    {TK_BATCH_DENSE_FLOAT, "x(0)", "", "width"},
    {TK_BATCH_DENSE_FLOAT, "x()", "", "width"},
    {TK_BATCH_DENSE_FLOAT, "(2)", "", "name"},
    {TK_BATCH_SPARSE_INT, "x(2)", "", "no width"},
    {TK_BATCH_CARRY, "x(2)", "", "dtype"},
    {TK_BATCH_DENSE_FLOAT, "x(2)", "1", "width 2, not 1"},
    {TK_BATCH_DENSE_FLOAT, "x", SPARSE("[1]", "[]", "[]"), "tensor_dense"},
    {TK_BATCH_SPARSE_FLOAT, "x", "[[1]]", "vector"},
    {TK_BATCH_SPARSE_INT, "x", "[1.5]", "1.5"},
    {TK_BATCH_SPARSE_INT, "x", "[\"1\"]", "text"},
    {TK_BATCH_CARRY, "x", "[1]", "shape [], not [1]"},
    {TK_BATCH_CARRY, "x(int64)", "", "missing"},
};

static void batches_refuse_what_does_not_suit(void **state) {
  (void)state;
  tk_context cx;
  tk_context_init(&cx, tk_libc_host());
  for (size_t i = 0; i < sizeof refusals / sizeof refusals[0]; i++) {
    tk_batch_spec spec;
    tk_batch *batch = NULL;
    tk_status status = tk_batch_parse(&cx, refusals[i].kind, tk_text_of(refusals[i].item), &spec);
    if (status == TK_OK)
      status = tk_batch_new(&cx, &spec, &batch);
    if (status == TK_OK)
      status = tk_batch_add(&cx, batch, tk_string(tk_text_of(refusals[i].row)));
    tk_batch_free(&cx, batch);
    assert_int_equal(status, TK_INVALID);
    assert_non_null(strstr(cx.message, refusals[i].words));
  }
}

static void raw_elements_may_lie_anywhere(void **state) {
  (void)state;
  static const char *const types[] = {"float16", "float32", "float64", "int16", "int32",
                                      "int64",   "uint16",  "uint32",  "uint64"};
  enum { SIZE = 328 };
  _Alignas(8) char bytes[SIZE + 8];
  tk_context cx;
  tk_context_init(&cx, tk_libc_host());
  for (size_t i = 0; i < sizeof types / sizeof types[0]; i++) {
    tk_buffer results[2] = {{0}, {0}};
    for (size_t offset = 0; offset < 8; offset++) {
      /* The top byte of every eight is 0x7f, which makes NaNs and keeps uint64 in range. */
      for (size_t at = 0; at < SIZE; at++)
        bytes[offset + at] = (char)(at % 8 == 7 ? 0x7f : at * 37);
      cx.portable = offset % 2;
      tk_buffer *out = &results[offset > 0];
      assert_int_equal(tk_tensor_from_raw(&cx, (tk_text){bytes + offset, SIZE},
                                          tk_string(tk_text_of(types[i])), tk_null(), out),
                       TK_OK);
      assert_int_equal(tk_text_compare(tk_buffer_text(out), tk_buffer_text(&results[0])), 0);
    }
    tk_buffer_free(&cx, &results[0]);
    tk_buffer_free(&cx, &results[1]);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(batches_start_afresh),
      cmocka_unit_test(batches_refuse_what_does_not_suit),
      cmocka_unit_test(raw_elements_may_lie_anywhere),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}

/* The way from rows to a prediction, through the public headers alone. */
#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdint.h>
#include <string.h>

#include <cmocka.h>

#include "tkernel_learning.h"

#define OK(call) assert_int_equal(call, TK_OK)

enum { ROWS = 60, COLUMNS = 3 };

typedef struct homes {
  tk_context cx;
  tk_chunk_builder rows;
  const tk_chunk *chunk;
  tk_trained trained;
  tk_buffer spec, out;
} homes;

static tk_value word(const char *text) {
  return tk_string(tk_text_of(text));
}

/* A room costs 100, and a home in Bern 50 more. */
static int make_homes(void **state) {
  homes *made = *state = test_calloc(1, sizeof *made);
  tk_context_init(&made->cx, tk_libc_host());
  made->rows.chunk.width = COLUMNS;
  for (int i = 0; i < ROWS; i++) {
    tk_value row[] = {tk_integer(100 * (1 + i % 5) + 50 * (i % 2)), tk_real(1 + i % 5),
                      word(i % 2 ? "Bern" : "Thun")};
    OK(tk_chunk_builder_add(&made->cx, &made->rows, row, &(bool){false}));
  }
  made->chunk = tk_chunk_builder_finish(&made->rows);
  return 0;
}

static int free_homes(void **state) {
  homes *made = *state;
  tk_chunk_builder_free(&made->cx, &made->rows);
  tk_buffer_free(&made->cx, &made->trained.model);
  tk_buffer_free(&made->cx, &made->spec);
  tk_buffer_free(&made->cx, &made->out);
  assert_int_equal(made->cx.memory_used, 0);
  test_free(made);
  return 0;
}

static tk_status scan_homes(void *user, tk_sink add, void *state) {
  homes *source = user;
  return add(&source->cx, state, source->chunk, &(tk_place){0});
}

static tk_status train(homes *source, tk_text spec, const char *options) {
  return tk_train_model(&source->cx, spec, word(options), &(tk_fitter_options){0},
                        (tk_training_source){scan_homes, source}, &source->trained);
}

static void suggest_spec(homes *source) {
  const tk_text names[] = {tk_text_of("price"), tk_text_of("rooms"), tk_text_of("town")};
  tk_context *cx = &source->cx;
  tk_profile *profile;
  OK(tk_profile_new(cx, names, COLUMNS, NULL, &profile));
  OK(tk_profile_add(cx, profile, source->chunk));
  OK(tk_profile_finish(cx, profile));
  OK(tk_buffer_append_string(cx, &source->spec, "price label"));
  for (int column = 1; column < COLUMNS; column++) {
    tk_value item;
    OK(tk_profile_describe(cx, profile, column, TK_PROFILE_SPEC, &source->out, &item));
    OK(tk_buffer_append_string(cx, &source->spec, ", "));
    OK(tk_buffer_append(cx, &source->spec, item.text.bytes, item.text.size));
  }
  tk_profile_free(cx, profile);
}

static void vector_instructions_change_no_byte_of_a_model(void **state) {
  homes *source = *state;
  const char *const options[] = {"model=auto", "model=auto, task=classification",
                                 "quantile=0.8, rounds=9"};
  const char *const specs[] = {"price label, rooms number, town onehot",
                               "price number, rooms number, town label"};
  for (size_t i = 0; i < 4; i++) {
    source->cx.portable = false;
    OK(train(source, tk_text_of(specs[i / 3]), options[i % 3]));
    tk_buffer_free(&source->cx, &source->out);
    source->out = source->trained.model;
    source->trained = (tk_trained){0};
    source->cx.portable = true;
    OK(train(source, tk_text_of(specs[i / 3]), options[i % 3]));
    assert_int_equal(source->trained.model.size, source->out.size);
    assert_memory_equal(source->trained.model.bytes, source->out.bytes, source->out.size);
  }
}

static void a_profile_leads_to_a_prediction(void **state) {
  homes *source = *state;
  const char *const options[] = {"l2=0.001", "model=trees, rounds=100, rate=0.5, min_rows=1"};
  suggest_spec(source);
  for (size_t i = 0; i < 2; i++) {
    tk_value home[] = {tk_integer(3), word("Bern")}, price;
    OK(train(source, tk_buffer_text(&source->spec), options[i]));
    assert_int_equal(source->trained.rows, ROWS);
    OK(tk_predict(&source->cx, tk_buffer_text(&source->trained.model), (tk_tokenizers){0},
                  TK_ANSWER_PREDICTION, home, 2, &source->out, &price));
    assert_true(fabs(price.real - 350) < 0.5);
    tk_buffer_free(&source->cx, &source->trained.model);
    source->trained = (tk_trained){0};
  }
}

static void what_cannot_be_trained(void **state) {
  const char *const cases[][3] = {
      {"price label, *", "", "write an item for each column"},
      {"price number", "", "needs a label"},
      {"price label, rooms number", "l3=1", "unknown option 'l3'"},
      {"price label, rooms number, town tfidf", "", "needs a tokenizer"},
      {"price label, rooms number, town onehot, area number", "", "3 columns"},
      {"price label, rooms number, town onehot", "weight=w", "3 columns"}};
  homes *source = *state;
  for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
    assert_int_equal(train(source, tk_text_of(cases[i][0]), cases[i][1]), TK_INVALID);
    assert_non_null(strstr(source->cx.message, cases[i][2]));
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test_setup_teardown(a_profile_leads_to_a_prediction, make_homes, free_homes),
      cmocka_unit_test_setup_teardown(vector_instructions_change_no_byte_of_a_model, make_homes,
                                      free_homes),
      cmocka_unit_test_setup_teardown(what_cannot_be_trained, make_homes, free_homes)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}

/* Trains a model and scores a row with the kernel alone: there is no SQLite in this program.
 *
 *   cc train.c $(pkg-config --cflags --libs tkernel) */
#include <stdio.h>
#include <tkernel_learning.h>

enum { HOMES = 60, COLUMNS = 3 };

typedef struct homes {
  tk_context *cx;
  tk_chunk_builder rows;
} homes;

/* A room costs 100, and a home in Bern 50 more. Training reads the rows several times. */
static tk_status scan_homes(void *user, tk_sink add, void *state) {
  homes *source = user;
  tk_context *cx = source->cx;
  tk_chunk_builder_free(cx, &source->rows);
  source->rows = (tk_chunk_builder){.chunk.width = COLUMNS};
  for (int i = 0; i < HOMES; i++) {
    int rooms = 1 + i % 5;
    bool in_bern = i % 2, full;
    tk_value row[COLUMNS] = {tk_integer(100 * rooms + 50 * in_bern), tk_integer(rooms),
                             tk_string(tk_text_of(in_bern ? "Bern" : "Thun"))};
    TK_TRY(tk_chunk_builder_add(cx, &source->rows, row, &full));
    if (!full && i + 1 < HOMES)
      continue;
    TK_TRY(add(cx, state, tk_chunk_builder_finish(&source->rows), &(tk_place){0}));
    tk_chunk_builder_clear(&source->rows);
  }
  return TK_OK;
}

static tk_status print_price(homes *source, tk_trained *trained, tk_buffer *out) {
  /* No column is text to be split, so it needs no tokenizers. */
  const tk_fitter_options fitting = {0};
  TK_TRY(tk_train_model(source->cx, tk_text_of("price label, rooms zscore, town onehot"),
                        tk_string(tk_text_of("l2=0.001")), &fitting,
                        (tk_training_source){scan_homes, source}, trained));
  tk_value home[] = {tk_integer(3), tk_string(tk_text_of("Bern"))}, price;
  TK_TRY(tk_predict(source->cx, tk_buffer_text(&trained->model), fitting.tokenizers,
                    TK_ANSWER_PREDICTION, home, 2, out, &price));
  printf("3 rooms in Bern: %.0f\n", price.real);
  return TK_OK;
}

int main(void) {
  tk_context cx;
  tk_context_init(&cx, tk_libc_host());
  homes source = {.cx = &cx};
  tk_trained trained = {0};
  tk_buffer out = {0};
  tk_status status = print_price(&source, &trained, &out);
  if (status != TK_OK)
    fprintf(stderr, "%s\n", cx.message);

  tk_chunk_builder_free(&cx, &source.rows);
  tk_buffer_free(&cx, &trained.model);
  tk_buffer_free(&cx, &out);
  return status != TK_OK;
}

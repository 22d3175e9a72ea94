/* Sums the columns of a matrix with the kernel alone: there is no SQLite in this program.
 *
 *   cc kernel.c $(pkg-config --cflags --libs tkernel) */
#include <stdio.h>
#include <tkernel.h>

typedef struct buffers {
  tk_buffer matrix, sums, json;
} buffers;

static tk_status print_sums(tk_context *cx, const char *json, buffers *owned) {
  const tk_axes first_axis = {1, {0}};
  tk_tensor matrix, sums;
  TK_TRY(tk_tensor_from_json(cx, tk_text_of(json), &owned->matrix));
  TK_TRY(tk_tensor_decode(cx, tk_buffer_text(&owned->matrix), &matrix));
  TK_TRY(tk_tensor_reduce(cx, &matrix, TK_TENSOR_SUM, &first_axis, false, &owned->sums));
  TK_TRY(tk_tensor_decode(cx, tk_buffer_text(&owned->sums), &sums));
  TK_TRY(tk_json_append_tensor(cx, &owned->json, &sums));
  printf("%.*s\n", (int)owned->json.size, owned->json.bytes);
  return TK_OK;
}

int main(void) {
  tk_context cx;
  tk_context_init(&cx, tk_libc_host());
  buffers owned = {0};
  tk_status status = print_sums(&cx, "[[1,2,3],[10,20,30]]", &owned);
  if (status != TK_OK)
    fprintf(stderr, "%s\n", cx.message);

  tk_buffer_free(&cx, &owned.matrix);
  tk_buffer_free(&cx, &owned.sums);
  tk_buffer_free(&cx, &owned.json);
  return status != TK_OK;
}

/* Hands on the runs of rows between those that are skipped, as views of the chunk. */
#include "items.h"

static bool filter_skips_row(const tk_row_filter *filter, const tk_chunk *chunk, size_t row) {
  if (tk_row_is_blank(chunk, row))
    return filter->skipped.blank;
  for (int c = 0; filter->skipped.headers && c < chunk->width; c++)
    if (!tk_repeats_name(tk_chunk_value(chunk, c, row), filter->names[c]))
      return false;
  return filter->skipped.headers;
}

static tk_status hand_on_rows(tk_context *cx, const tk_row_filter *filter, const tk_chunk *chunk,
                              size_t start, size_t end, tk_place *place) {
  tk_chunk run = {end - start, chunk->width, chunk->first_row + (int64_t)start,
                  filter->columns.data};
  for (int c = 0; c < chunk->width; c++) {
    const tk_column *whole = &chunk->columns[c];
    run.columns[c] =
        (tk_column){whole->type, whole->types + start, whole->data + start, whole->sizes + start};
  }
  *place = (tk_place){0, -1};
  tk_status status = filter->add(cx, filter->state, &run, place);
  place->row += start;
  return status;
}

tk_status tk_filter_rows(tk_context *cx, void *state, const tk_chunk *chunk, tk_place *place) {
  tk_row_filter *filter = state;
  TK_TRY(tk_array_grow(cx, &filter->columns, (size_t)chunk->width * sizeof(tk_column)));
  for (size_t start = 0, end = 0; start < chunk->count; start = ++end) {
    while (end < chunk->count && !filter_skips_row(filter, chunk, end))
      end++;
    if (end > start)
      TK_TRY(hand_on_rows(cx, filter, chunk, start, end, place));
  }
  return tk_tick(cx, 8 * chunk->count);
}

/* The pass over the rows. Numbers are counted apart from text, because only they have to be
 * sorted afterwards. */
#include "rules/rules.h"

static tk_status copy_profile_names(tk_context *cx, tk_profile *profile, const tk_text *names) {
  size_t size = 1;
  for (int c = 0; c < profile->width; c++)
    size = tk_add_sizes(size, names[c].size);
  TK_TRY(tk_array_grow(cx, &profile->names, size));
  char *copy = profile->names.data;
  for (int c = 0; c < profile->width; copy += names[c++].size) {
    tk_column_profile *column = tk_profile_column(profile, c);
    column->name = (tk_text){memcpy(copy, names[c].bytes, names[c].size), names[c].size};
    column->sense = tk_sense_of_name(column->name);
    column->least = INFINITY;
    column->most = -INFINITY;
  }
  return TK_OK;
}

tk_status tk_profile_new(tk_context *cx, const tk_text *names, int width,
                         const tk_tokenizers *tokenizers, tk_profile **profile) {
  size_t size = (size_t)width * sizeof(tk_column_profile);
  tk_profile *made = *profile = tk_new(cx, sizeof *made);
  if (!made)
    return TK_NO_MEMORY;
  TK_TRY(tk_array_set_capacity(cx, &made->columns, size + 1));
  memset(made->columns.data, 0, size);
  made->width = width;
  made->tokenizers = tokenizers;
  return copy_profile_names(cx, made, names);
}

tk_column_hints *tk_profile_hints(tk_profile *profile, int position) {
  return &tk_profile_column(profile, position)->hints;
}

void tk_profile_use_workers(tk_profile *profile, tk_workers *workers) {
  assert(profile->rows == 0);
  profile->workers = workers;
}

void tk_profile_free(tk_context *cx, tk_profile *profile) {
  if (!profile)
    return;
  for (int c = 0; c < profile->width; c++) {
    tk_column_profile *column = tk_profile_column(profile, c);
    tk_examples *lists[] = {
        &column->top,    &column->stray,     &column->sample, &column->header,
        &column->totals, &column->spellings, &column->flawed, &column->distribution.infinities};
    for (size_t i = 0; i < TK_COUNT_OF(lists); i++)
      tk_examples_free(cx, lists[i]);
    tk_array_free(cx, &column->hashes);
    tk_array_free(cx, &column->order);
  }
  tk_end_counting(cx, profile);
  tk_array_free(cx, &profile->columns);
  tk_array_free(cx, &profile->names);
  tk_array_free(cx, &profile->head.cells);
  tk_array_free(cx, &profile->tail.cells);
  tk_column_counts_free(cx, &profile->texts);
  tk_column_counts_free(cx, &profile->numbers);
  tk_column_counts_free(cx, &profile->folded);
  tk_buffer_free(cx, &profile->scratch);
  tk_delete(cx, profile);
}

static bool profile_row_is_header(const tk_profile *profile, const tk_chunk *chunk, size_t row) {
  for (int c = 0; c < profile->width; c++) {
    const tk_column_profile *column = tk_profile_column(profile, c);
    if (!tk_repeats_name(tk_chunk_value(chunk, c, row), column->name))
      return false;
  }
  return true;
}

/* Counts the rows up to the next that repeats the header, and moves *start past that one. */
static tk_status count_rows_to_header(tk_context *cx, tk_profile *profile, const tk_chunk *chunk,
                                      size_t *start) {
  size_t end = *start;
  for (; end < chunk->count; end++) {
    bool blank = tk_row_is_blank(chunk, end);
    if (!blank && profile_row_is_header(profile, chunk, end))
      break;
    if (blank && profile->blank_rows++ == 0)
      profile->first_blank_row = profile->rows + (int64_t)end + 1;
  }
  if (end < chunk->count && profile->header_rows++ == 0)
    profile->first_header_row = profile->rows + (int64_t)end + 1;
  TK_TRY(tk_count_rows(cx, profile, chunk, *start, end));
  *start = end + 1;
  return TK_OK;
}

static tk_status keep_edge_rows(tk_context *cx, tk_profile *profile, const tk_chunk *chunk) {
  size_t last[TK_TAIL_ROWS], count = 0;
  for (size_t row = 0; row < chunk->count && profile->head.count < TK_HEAD_ROWS; row++)
    TK_TRY(tk_edge_rows_add(cx, &profile->head, TK_HEAD_ROWS, chunk, row,
                            profile->rows + (int64_t)row + 1));
  for (size_t row = chunk->count; row-- > 0 && count < TK_TAIL_ROWS;)
    if (!tk_row_is_blank(chunk, row) && !profile_row_is_header(profile, chunk, row))
      last[count++] = row;
  while (count-- > 0)
    TK_TRY(tk_edge_rows_add(cx, &profile->tail, TK_TAIL_ROWS, chunk, last[count],
                            profile->rows + (int64_t)last[count] + 1));
  return TK_OK;
}

tk_status tk_profile_add(tk_context *cx, tk_profile *profile, const tk_chunk *chunk) {
  assert(chunk->width == profile->width);
  if (profile->rows == 0)
    TK_TRY(tk_start_counting(cx, profile));
  for (size_t start = 0; start < chunk->count;)
    TK_TRY(count_rows_to_header(cx, profile, chunk, &start));
  TK_TRY(keep_edge_rows(cx, profile, chunk));
  profile->rows += (int64_t)chunk->count;
  return TK_OK;
}

tk_status tk_profile_sink(tk_context *cx, void *profile, const tk_chunk *chunk, tk_place *place) {
  (void)place;
  return tk_profile_add(cx, profile, chunk);
}

tk_status tk_profile_finish(tk_context *cx, tk_profile *profile) {
  tk_end_counting(cx, profile);
  TK_TRY(tk_survey_columns(cx, profile));
  TK_TRY(tk_summarize_texts(cx, profile));
  TK_TRY(tk_summarize_numbers(cx, profile));
  tk_column_counts_free(cx, &profile->numbers);
  for (int c = 0; c < profile->width; c++)
    tk_judge_magnitudes(tk_profile_column(profile, c));
  profile->summary = tk_find_summary_row(profile);
  return TK_OK;
}

/* The pass over the rows. Numbers are counted apart from text, because only they have to be
 * sorted afterwards. */
#include "column.h"

static tk_status copy_profile_names(tk_context *cx, tk_profile *profile, const tk_text *names) {
  size_t size = 0;
  for (int c = 0; c < profile->width; c++)
    size = tk_add_sizes(size, names[c].size);
  TK_TRY(tk_array_grow(cx, &profile->names, size));
  char *copy = profile->names.data;
  for (int c = 0; c < profile->width; copy += names[c++].size) {
    tk_column_profile *column = tk_profile_column(profile, c);
    column->name = (tk_text){memcpy(copy, names[c].bytes, names[c].size), names[c].size};
    column->survey = (tk_survey){.least = INFINITY, .most = -INFINITY, .shortest_vector = SIZE_MAX};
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

void tk_profile_free(tk_context *cx, tk_profile *profile) {
  if (!profile)
    return;
  for (int c = 0; c < profile->width; c++) {
    tk_column_profile *column = tk_profile_column(profile, c);
    tk_examples *lists[] = {&column->top,       &column->markers, &column->strays,
                            &column->sample,    &column->header,  &column->total,
                            &column->spellings, &column->flawed,  &column->distribution.infinities};
    for (size_t i = 0; i < TK_COUNT_OF(lists); i++)
      tk_examples_free(cx, lists[i]);
  }
  tk_array_free(cx, &profile->columns);
  tk_array_free(cx, &profile->names);
  tk_column_counts_free(cx, &profile->texts);
  tk_column_counts_free(cx, &profile->numbers);
  tk_column_counts_free(cx, &profile->folded);
  tk_buffer_free(cx, &profile->scratch);
  tk_delete(cx, profile);
}

static tk_status count_chunk_column(tk_context *cx, tk_profile *profile, const tk_chunk *chunk,
                                    int c) {
  tk_survey *survey = &tk_profile_column(profile, c)->survey;
  for (size_t row = 0; row < chunk->count; row++) {
    tk_value value = tk_chunk_value(chunk, c, row);
    if (!tk_trim_filled(&value))
      continue;
    bool is_number = value.type == TK_INTEGER || value.type == TK_REAL;
    survey->filled++;
    if (is_number) {
      survey->typed_numbers++;
      survey->has_reals |= value.type == TK_REAL;
      tk_survey_widen(survey, tk_number_real(value));
    }
    TK_TRY(tk_column_counts_add(cx, is_number ? &profile->numbers : &profile->texts, c, &value,
                                (tk_occurrences){1, profile->rows + (int64_t)row + 1}));
  }
  return tk_tick(cx, chunk->count);
}

static void count_blank_rows(tk_profile *profile, const tk_chunk *chunk) {
  for (size_t row = 0; row < chunk->count; row++) {
    bool blank = true;
    for (int c = 0; blank && c < chunk->width; c++) {
      tk_value value = tk_chunk_value(chunk, c, row);
      blank = !tk_trim_filled(&value);
    }
    if (blank && profile->blank_rows++ == 0)
      profile->first_blank_row = profile->rows + (int64_t)row + 1;
  }
}

tk_status tk_profile_add(tk_context *cx, tk_profile *profile, const tk_chunk *chunk) {
  bool each_has_a_gap = true;
  for (int c = 0; c < profile->width; c++) {
    const tk_survey *survey = &tk_profile_column(profile, c)->survey;
    int64_t before = survey->filled;
    TK_TRY(count_chunk_column(cx, profile, chunk, c));
    each_has_a_gap &= survey->filled - before < (int64_t)chunk->count;
  }
  profile->has_lone_column = chunk->width == 1;
  if (each_has_a_gap)
    count_blank_rows(profile, chunk);
  profile->rows += (int64_t)chunk->count;
  return TK_OK;
}

tk_status tk_profile_finish(tk_context *cx, tk_profile *profile) {
  TK_TRY(tk_survey_columns(cx, profile));
  TK_TRY(tk_summarize_texts(cx, profile));
  TK_TRY(tk_summarize_numbers(cx, profile));
  tk_column_counts_free(cx, &profile->numbers);
  return TK_OK;
}

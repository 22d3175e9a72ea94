/* Applies and describes a column of words or hash buckets: see words.h. */
#include "../base/sort.h"
#include "spellings.h"
#include "words.h"

bool tk_categories_are_valid(const tk_fit_column *column) {
  const tk_column_record *record = column->record;
  uint64_t ids = (uint64_t)record->entries + record->buckets;
  return record->width == (column->kind->sparse ? ids : 1) &&
         (column->kind->has_words || (record->buckets && !record->entries)) &&
         column->parameters.size == sizeof(tk_category_parameters) &&
         *(const tk_u32 *)column->parameters.bytes <= 1;
}

tk_status tk_category_id(tk_context *cx, const tk_word_encoder *words, tk_text category,
                         int64_t *id) {
  const tk_fit_column *column = words->column;
  const tk_column_record *record = column->record;
  *id = -1;
  if (record->entries) {
    TK_TRY(tk_column_find_word(cx, column, category, id));
    if (*id < 0 && words->reader->is_number)
      TK_TRY(tk_find_spelled_number(cx, column, category, id));
  }
  if (*id >= 0)
    return TK_OK;
  words->encoder->met_unseen = column->kind->has_words;
  if (record->buckets)
    *id = (int64_t)(record->entries + tk_category_hash(category) % record->buckets);
  return TK_OK;
}

static tk_status encode_category(tk_context *cx, void *user, tk_text category) {
  const tk_word_encoder *words = user;
  int64_t id;
  TK_TRY(tk_category_id(cx, words, category, &id));
  return id < 0 ? TK_OK : tk_encoder_add(cx, words->encoder, id, 1);
}

static bool load_feature_positions(const void *features, tk_sort_item *items, size_t count,
                                   size_t depth) {
  for (size_t i = 0; depth == 0 && i < count; i++)
    items[i].word = (uint64_t)((const tk_feature *)features)[items[i].position].position;
  return depth == 0;
}

tk_status tk_merge_word_features(tk_context *cx, tk_encoder *encoder, size_t first, bool counts) {
  size_t count = encoder->count - first, kept = 0;
  tk_feature *features = encoder->features + first;
  if (count < 2)
    return TK_OK;
  TK_TRY(tk_array_reserve(cx, &encoder->order, tk_multiply_sizes(count, 2 * sizeof(tk_sort_item))));
  tk_sort_item *items = encoder->order.data;
  TK_TRY(tk_sort(cx, items, count, load_feature_positions, features));
  load_feature_positions(features, items, count, 0);
  for (size_t i = 0; i < count; i++) {
    if (i == 0 || items[i].word != items[i - 1].word)
      features[kept++] = (tk_feature){(int64_t)items[i].word, 1};
    else if (counts)
      features[kept - 1].value++;
  }
  encoder->count = first + kept;
  return TK_OK;
}

tk_status tk_encode_categories(tk_context *cx, tk_encoder *encoder, const tk_fit_column *column,
                               const tk_value *value, bool counts) {
  size_t first = encoder->count;
  tk_category_reader reader;
  tk_start_encoder_categories(&reader, encoder, column);
  TK_TRY(tk_each_category(cx, &reader, value, encode_category,
                          &(tk_word_encoder){encoder, column, &reader}));
  encoder->gave_nothing = !reader.present;
  return tk_merge_word_features(cx, encoder, first, counts);
}

tk_status tk_words_name_position(tk_context *cx, const tk_fit_column *column, size_t position,
                                 tk_buffer *name) {
  tk_text word;
  if (position >= column->record->entries)
    return tk_name_by_number(cx, position - column->record->entries, name);
  TK_TRY(tk_word_name(cx, column, position, &word));
  TK_TRY(tk_buffer_append_string(cx, name, "="));
  return tk_buffer_append(cx, name, word.bytes, word.size);
}

tk_status tk_words_describe(tk_context *cx, const tk_fit_column *column, tk_buffer *out) {
  size_t count = column->record->entries;
  TK_TRY(tk_describe_member(cx, out, "size", tk_integer((int64_t)count)));
  TK_TRY(tk_describe_array(cx, out, "vocabulary"));
  for (size_t id = 0; id < count; id++) {
    tk_text word;
    TK_TRY(tk_word_name(cx, column, id, &word));
    TK_TRY(tk_describe_item(cx, out, tk_string(word)));
  }
  TK_TRY(tk_buffer_append_string(cx, out, "]"));
  return tk_describe_numbers(
      cx, out, "counts",
      (tk_stored_numbers){TK_INTEGER, column->entries, count, column->kind->entry_size, false});
}

tk_status tk_categories_describe(tk_context *cx, const tk_fit_column *column, tk_buffer *out) {
  return tk_column_folds(column) ? tk_describe_member(cx, out, "fold", tk_integer(1)) : TK_OK;
}

tk_status tk_words_describe_categories(tk_context *cx, const tk_fit_column *column,
                                       tk_buffer *out) {
  TK_TRY(tk_categories_describe(cx, column, out));
  TK_TRY(tk_describe_member(cx, out, "oov_buckets", tk_integer(column->record->buckets)));
  return tk_words_describe(cx, column, out);
}

/* The categories that a model's file names, and their codes.
 *
 * A name is kept as text, a number too, so that a column imported as TEXT finds it. The names are
 * in order of feature and then of trimmed text. */
#include "draft.h"

/* 2.0 is the category 2. */
static tk_phrase category_number_text(tk_value number) {
  int64_t whole;
  if (number.type == TK_REAL && tk_is_whole(number.real, &whole))
    number = tk_integer(whole);
  return tk_format_number(number, false);
}

tk_status tk_draft_add_category(tk_context *cx, tk_draft *draft, uint32_t feature, uint32_t code,
                                tk_value name) {
  tk_category_code entry = {feature, code};
  tk_phrase digits;
  if (name.type == TK_INTEGER || name.type == TK_REAL) {
    digits = category_number_text(name);
    name = tk_string(tk_text_of(digits.text));
  }
  TK_TRY(tk_list_builder_add(cx, &draft->category_names, name));
  return tk_array_append(cx, &draft->sections[TK_SECTION_CATEGORY_CODES], &entry, sizeof entry);
}

tk_status tk_draft_add_categories(tk_context *cx, tk_draft *draft, uint32_t feature, tk_item names,
                                  int64_t mask) {
  tk_items items;
  TK_TRY(tk_items_start(cx, names, &items));
  for (uint32_t code = 0;; code++) {
    tk_item item;
    tk_value name;
    TK_TRY(tk_items_next(cx, &items, &item));
    if (!tk_item_exists(item))
      return TK_OK;
    TK_TRY(tk_item_scalar(cx, item, &draft->scratch, &name));
    if (name.type == TK_INTEGER)
      name.integer &= mask;
    TK_TRY(tk_draft_add_category(cx, draft, feature, code, name));
  }
}

/* After the feature, each word has seven bytes of the name and then how many of them there are. */
static bool load_category_words(const void *keys, tk_sort_item *items, size_t count, size_t depth) {
  const tk_draft *draft = keys;
  const tk_category_code *entries = draft->sections[TK_SECTION_CATEGORY_CODES].data;
  bool more = depth == 0;
  for (size_t i = 0; i < count; i++) {
    uint64_t word = entries[items[i].position].feature;
    if (depth > 0) {
      tk_value name = tk_list_builder_item(&draft->category_names, items[i].position);
      tk_text text = tk_text_trim_unicode(name.text);
      size_t start = tk_min_size(7 * (depth - 1), text.size);
      size_t size = tk_min_size(text.size - start, 7);
      word = size;
      for (size_t k = 0; k < size; k++)
        word |= (uint64_t)(uint8_t)text.bytes[start + k] << (56 - 8 * k);
      more |= size > 0;
    }
    items[i].word = word;
  }
  return more;
}

static tk_status order_categories(tk_context *cx, tk_draft *draft, tk_array *codes,
                                  tk_list_builder *names) {
  const tk_category_code *entries = draft->sections[TK_SECTION_CATEGORY_CODES].data;
  size_t count = tk_list_builder_count(&draft->category_names);
  TK_TRY(tk_array_resize(cx, &draft->scratch, count + 1, 2 * sizeof(tk_sort_item)));
  tk_sort_item *order = draft->scratch.data;
  TK_TRY(tk_sort(cx, order, count, load_category_words, draft));
  for (size_t i = 0; i < count; i++) {
    size_t position = order[i].position;
    TK_TRY(tk_array_append(cx, codes, &entries[position], sizeof *entries));
    TK_TRY(tk_list_builder_add(cx, names, tk_list_builder_item(&draft->category_names, position)));
  }
  return tk_list_builder_write(cx, names, &draft->sections[TK_SECTION_CATEGORY_NAMES]);
}

tk_status tk_draft_end_categories(tk_context *cx, tk_draft *draft) {
  tk_array codes = {0};
  tk_list_builder names = {0};
  tk_status status = order_categories(cx, draft, &codes, &names);
  tk_list_builder_free(cx, &names);
  tk_array_free(cx, &draft->sections[TK_SECTION_CATEGORY_CODES]);
  draft->sections[TK_SECTION_CATEGORY_CODES] = codes;
  return status;
}

static const tk_category_code *model_category_codes(const tk_model *model) {
  return (const tk_category_code *)model->sections[TK_SECTION_CATEGORY_CODES].bytes;
}

/* The first entry of this feature or a later one. */
static size_t first_category_of(const tk_model *model, uint32_t feature) {
  size_t low = 0;
  size_t high = tk_section_count(model, TK_SECTION_CATEGORY_CODES, sizeof(tk_category_code));
  while (low < high) {
    size_t middle = low + (high - low) / 2;
    if (model_category_codes(model)[middle].feature < feature)
      low = middle + 1;
    else
      high = middle;
  }
  return low;
}

bool tk_model_names_categories(const tk_model *model, uint32_t feature) {
  return first_category_of(model, feature) < first_category_of(model, feature + 1);
}

static tk_status category_name_at(tk_context *cx, const tk_model *model, size_t position,
                                  tk_text *name) {
  tk_value value;
  TK_TRY(tk_value_list_item(cx, model->sections[TK_SECTION_CATEGORY_NAMES], position, &value));
  *name = value.text;
  return value.type == TK_STRING ? TK_OK : tk_fail_damaged_model(cx, "names");
}

/* Leaves *code as it is if there is no such name. Padding matters only between names that differ in
 * nothing else. */
static tk_status find_category(tk_context *cx, const tk_model *model, uint32_t feature,
                               tk_text wanted, double *code) {
  tk_text trimmed = tk_text_trim_unicode(wanted);
  tk_text name;
  size_t low = first_category_of(model, feature);
  size_t end = first_category_of(model, feature + 1);
  for (size_t high = end; low < high;) {
    size_t middle = low + (high - low) / 2;
    TK_TRY(category_name_at(cx, model, middle, &name));
    if (tk_text_compare(tk_text_trim_unicode(name), trimmed) < 0)
      low = middle + 1;
    else
      high = middle;
  }
  for (size_t i = low; i < end; i++) {
    TK_TRY(category_name_at(cx, model, i, &name));
    if (tk_text_compare(tk_text_trim_unicode(name), trimmed) != 0)
      break;
    if (i == low || tk_text_compare(name, wanted) == 0)
      *code = model_category_codes(model)[i].code;
  }
  return TK_OK;
}

tk_status tk_model_category_code(tk_context *cx, const tk_model *model, uint32_t feature,
                                 tk_value category, double *code) {
  if (category.type == TK_BLOB)
    return TK_FAIL(cx, "expected a category, not %s", tk_describe_value(category).text);
  tk_value number = category;
  bool is_number = true;
  *code = NAN;
  if (category.type == TK_STRING) {
    TK_TRY(find_category(cx, model, feature, category.text, code));
    is_number = isnan(*code) && tk_parse_data_number(category.text, &number);
  }
  if (is_number && number.type == TK_NULL)
    return TK_OK;
  if (is_number)
    TK_TRY(find_category(cx, model, feature, tk_text_of(category_number_text(number).text), code));
  /* XGBoost takes an unseen category as one that no split lists, and LightGBM as missing. */
  if (isnan(*code) && tk_model_is_single(model))
    *code = -1;
  return TK_OK;
}

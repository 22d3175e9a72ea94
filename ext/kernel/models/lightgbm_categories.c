/* Finds the features that a LightGBM file's names of categories belong to.
 *
 * The file has a list of names for each category column of a frame, but does not say which columns
 * those were. By default they are its categorical features. But an ordered column is a number to
 * LightGBM, and categorical_feature may name other columns. */
#include "../base/data_text.h"
#include "lightgbm.h"

/* The feature's values in training were whole numbers from 0, all below `codes`. */
typedef struct coded_feature {
  int64_t codes; /* It is 0 if they were anything else. */
  bool is_categorical;
} coded_feature;

/* A list of names, and the categorical feature that it is taken to be for. */
typedef struct category_list {
  int64_t size, codes;
  bool has_only_numbers, names_are_codes;
} category_list;

typedef struct category_matcher {
  tk_draft *draft;
  tk_array features, lists;
} category_matcher;

/* feature_infos gives a number's range in brackets, a category's codes, or "none" for an unused
 * feature of either kind. */
static coded_feature read_feature_info(tk_text info) {
  int64_t least, code;
  if (tk_lightgbm_starts(info, "[")) {
    tk_text_take(&info, 1);
    bool is_coded = tk_value_is_integer(tk_string(tk_lightgbm_take(&info, ':')), &least) &&
                    tk_value_is_integer(tk_string(tk_lightgbm_take(&info, ']')), &code) &&
                    least >= 0 && code < INT32_MAX;
    return (coded_feature){is_coded ? code + 1 : 0, false};
  }
  bool used = !tk_lightgbm_is(info, "none");
  coded_feature feature = {used, used};
  while (info.size)
    if (tk_value_is_integer(tk_string(tk_lightgbm_take(&info, ':')), &code) &&
        code >= feature.codes)
      feature.codes = code + (code < INT64_MAX);
  return feature;
}

static tk_status find_coded_features(tk_context *cx, category_matcher *matcher, tk_text infos,
                                     tk_text parameter) {
  size_t count = 0;
  for (; infos.size && count < matcher->draft->header.width; count++) {
    coded_feature feature = read_feature_info(tk_lightgbm_take(&infos, ' '));
    TK_TRY(tk_array_append(cx, &matcher->features, &feature, sizeof feature));
  }
  coded_feature *features = matcher->features.data;
  int64_t listed;
  while (parameter.size)
    if (tk_value_is_integer(tk_string(tk_lightgbm_take(&parameter, ',')), &listed) &&
        (uint64_t)listed < count && !features[listed].is_categorical)
      features[listed] = (coded_feature){1, true};
  return TK_OK;
}

static tk_status add_category_list(tk_context *cx, category_matcher *matcher, uint32_t feature,
                                   tk_item names, category_list *list) {
  const tk_list_builder *all = &matcher->draft->category_names;
  size_t first = tk_list_builder_count(all);
  TK_TRY(tk_draft_add_categories(cx, matcher->draft, feature, names, -1));
  list->has_only_numbers = list->names_are_codes = true;
  for (size_t i = first; i < tk_list_builder_count(all); i++, list->size++) {
    tk_value number = tk_null();
    list->has_only_numbers &= tk_parse_data_number(tk_list_builder_item(all, i).text, &number);
    list->names_are_codes &= number.type == TK_INTEGER && number.integer == list->size;
  }
  return tk_array_append(cx, &matcher->lists, list, sizeof *list);
}

/* Would a feature of so many codes suit the list as well as its own does? */
static bool list_suits_codes(const category_list *list, int64_t codes) {
  return codes >= list->codes && codes <= list->size;
}

/* A list may really be that of a column that LightGBM took as a number. If it has words, that
 * column's values fail to be read as numbers. But numbers would be read, as the wrong codes. */
static tk_status find_doubtful_list(tk_context *cx, category_matcher *matcher) {
  const category_list *lists = matcher->lists.data;
  const coded_feature *features = matcher->features.data;
  size_t count = matcher->lists.size / sizeof *lists;
  size_t width = matcher->features.size / sizeof *features;
  for (size_t i = 0; i < count; i++) {
    bool moves_others = (i > 0 && list_suits_codes(&lists[i - 1], lists[i].codes)) ||
                        (i + 1 < count && list_suits_codes(&lists[i + 1], lists[i].codes));
    if (!lists[i].has_only_numbers || (lists[i].names_are_codes && !moves_others))
      continue;
    for (size_t k = 0; k < width; k++)
      matcher->draft->doubts_categories |=
          !features[k].is_categorical && list_suits_codes(&lists[i], features[k].codes);
    TK_TRY(tk_tick(cx, width));
  }
  return TK_OK;
}

static tk_status match_lightgbm_categories(tk_context *cx, category_matcher *matcher,
                                           tk_item lists) {
  const coded_feature *features = matcher->features.data;
  tk_items items;
  tk_item names;
  TK_TRY(tk_items_start(cx, lists, &items));
  TK_TRY(tk_items_next(cx, &items, &names));
  if (!tk_item_exists(names))
    return TK_OK;
  bool agrees = true;
  for (uint32_t i = 0; i < matcher->features.size / sizeof *features && agrees; i++) {
    category_list list = {.codes = features[i].codes};
    if (!features[i].is_categorical)
      continue;
    agrees = tk_item_exists(names);
    if (!agrees)
      break;
    TK_TRY(add_category_list(cx, matcher, i, names, &list));
    agrees = list.size >= list.codes;
    TK_TRY(tk_items_next(cx, &items, &names));
  }
  if (!agrees || tk_item_exists(names))
    matcher->draft->header.flags |= TK_MODEL_CODES_ONLY;
  TK_TRY(find_doubtful_list(cx, matcher));
  return tk_draft_end_categories(cx, matcher->draft);
}

tk_status tk_read_lightgbm_categories(tk_context *cx, tk_draft *draft, tk_text rest,
                                      tk_text infos) {
  tk_text parameter = {"", 0};
  tk_text json = tk_text_of("null");
  while (rest.size) {
    tk_text line = tk_lightgbm_take(&rest, '\n');
    tk_text key = tk_lightgbm_take(&line, ':');
    if (tk_lightgbm_is(key, "[categorical_feature"))
      parameter = tk_lightgbm_take(&line, ']');
    else if (tk_lightgbm_is(key, "pandas_categorical"))
      json = line;
    TK_TRY(tk_tick(cx, 64));
  }
  if (tk_lightgbm_is(json, "null"))
    return TK_OK;
  tk_item lists;
  TK_TRY(tk_document_open(cx, json, false, "pandas_categorical", &lists));
  category_matcher matcher = {.draft = draft};
  tk_status status = find_coded_features(cx, &matcher, infos, parameter);
  if (status == TK_OK)
    status = match_lightgbm_categories(cx, &matcher, lists);
  tk_array_free(cx, &matcher.features);
  tk_array_free(cx, &matcher.lists);
  return status;
}

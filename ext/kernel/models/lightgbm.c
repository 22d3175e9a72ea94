/* Reads what a LightGBM file says about the whole model: its size, objective and names. */
#include "lightgbm.h"

#include <stdio.h>

typedef struct lightgbm_objective {
  const char *name;
  tk_link link;
  bool classifies;
} lightgbm_objective;

static const lightgbm_objective lightgbm_objectives[] = {
    {"binary", TK_LINK_LOGISTIC, true},
    {"cross_entropy", TK_LINK_LOGISTIC, true},
    {"cross_entropy_lambda", TK_LINK_SOFTPLUS, false},
    {"fair", TK_LINK_IDENTITY, false},
    {"gamma", TK_LINK_EXP, false},
    {"huber", TK_LINK_IDENTITY, false},
    {"lambdarank", TK_LINK_IDENTITY, false},
    {"mape", TK_LINK_IDENTITY, false},
    {"multiclass", TK_LINK_SOFTMAX, true},
    {"multiclassova", TK_LINK_LOGISTIC, true},
    {"poisson", TK_LINK_EXP, false},
    {"quantile", TK_LINK_IDENTITY, false},
    {"rank_xendcg", TK_LINK_IDENTITY, false},
    {"regression", TK_LINK_IDENTITY, false},
    {"regression_l1", TK_LINK_IDENTITY, false},
    {"tweedie", TK_LINK_EXP, false},
};

tk_text tk_lightgbm_take(tk_text *rest, char separator) {
  const char *end = rest->size ? memchr(rest->bytes, separator, rest->size) : NULL;
  tk_text taken = {rest->bytes, end ? (size_t)(end - rest->bytes) : rest->size};
  rest->bytes += taken.size + (end != NULL);
  rest->size -= taken.size + (end != NULL);
  return tk_text_trim(taken);
}

static bool lightgbm_is(tk_text text, const char *word) {
  return tk_text_compare(text, tk_text_of(word)) == 0;
}

tk_status tk_lightgbm_block(tk_context *cx, tk_text *rest, const char *const *keys,
                            tk_text *values) {
  for (size_t i = 0; keys[i]; i++)
    values[i] = (tk_text){NULL, 0};
  while (!tk_lightgbm_starts(*rest, "Tree=") && !tk_lightgbm_starts(*rest, "end of trees")) {
    if (rest->size == 0)
      return TK_FAIL(cx, "the file is cut short: it has no line \"end of trees\"");
    tk_text line = tk_lightgbm_take(rest, '\n');
    tk_text key = tk_lightgbm_take(&line, '=');
    for (size_t i = 0; keys[i]; i++)
      if (lightgbm_is(key, keys[i]))
        values[i] = line;
    TK_TRY(tk_tick(cx, 64 + line.size));
  }
  return TK_OK;
}

/* Such as "binary sigmoid:0.6" or "regression sqrt". */
static tk_status read_lightgbm_objective(tk_context *cx, tk_draft *draft, tk_text line) {
  tk_text name = line.size ? tk_lightgbm_take(&line, ' ') : tk_text_of("custom");
  const lightgbm_objective *objective = NULL;
  for (size_t i = 0; i < TK_COUNT_OF(lightgbm_objectives); i++)
    if (lightgbm_is(name, lightgbm_objectives[i].name))
      objective = &lightgbm_objectives[i];
  if (!objective)
    return TK_FAIL(cx, "LightGBM's objective %s is not supported", tk_quote_text(name).text);
  tk_link link = objective->link;
  while (line.size) {
    tk_text value = tk_lightgbm_take(&line, ' ');
    tk_text key = tk_lightgbm_take(&value, ':');
    tk_value scale;
    /* LightGBM reads huber without its sqrt. */
    if (lightgbm_is(key, "sqrt") && link == TK_LINK_IDENTITY && !lightgbm_is(name, "huber"))
      link = TK_LINK_SIGNED_SQUARE;
    if (!lightgbm_is(key, "sigmoid"))
      continue;
    if (!tk_parse_number(value, &scale) || scale.type == TK_NULL || tk_number_real(scale) <= 0)
      return TK_FAIL(cx, "sigmoid must be above 0, not %s", tk_quote_text(value).text);
    draft->header.scale = tk_number_real(scale);
  }
  tk_draft_set_link(draft, link, objective->classifies);
  /* Each class has its own logistic, but one class is chosen. */
  if (lightgbm_is(name, "multiclassova"))
    draft->header.classes = (uint32_t)tk_max_size(draft->header.outputs, 2);
  return tk_draft_append(cx, draft, TK_SECTION_OBJECTIVE, name);
}

/* LightGBM makes up names of the form Column_0 if it is given none. */
static tk_status read_lightgbm_names(tk_context *cx, tk_draft *draft, tk_text line) {
  tk_list_builder names = {0};
  tk_status status = TK_OK;
  bool given = false;
  for (size_t i = 0; line.size && status == TK_OK; i++) {
    char made_up[32];
    (void)snprintf(made_up, sizeof made_up, "Column_%zu", i);
    tk_text name = tk_lightgbm_take(&line, ' ');
    given |= !lightgbm_is(name, made_up);
    status = tk_list_builder_add(cx, &names, tk_string(name));
  }
  if (status == TK_OK)
    status = tk_draft_set_names(cx, draft, &names);
  if (!given)
    draft->sections[TK_SECTION_NAMES].size = 0;
  tk_list_builder_free(cx, &names);
  return status;
}

/* Sets, for each feature, how many codes it is known to have: 0 if it is a number. feature_infos
 * gives a number's range in brackets, a category's codes, or "none" for an unused feature of either
 * kind, which is why the training's parameter counts too. */
static tk_status find_lightgbm_categoricals(tk_context *cx, tk_text infos, tk_text parameter,
                                            tk_array *features) {
  while (infos.size) {
    tk_text info = tk_lightgbm_take(&infos, ' ');
    bool numeric = tk_lightgbm_starts(info, "[") || lightgbm_is(info, "none");
    int64_t codes = !numeric;
    int64_t code;
    while (!numeric && info.size)
      if (tk_value_is_integer(tk_string(tk_lightgbm_take(&info, ':')), &code) && code >= codes)
        codes = code + (code < INT64_MAX);
    TK_TRY(tk_array_append(cx, features, &codes, sizeof codes));
  }
  int64_t *counts = features->data;
  int64_t feature;
  while (parameter.size)
    if (tk_value_is_integer(tk_string(tk_lightgbm_take(&parameter, ',')), &feature) &&
        (uint64_t)feature < features->size / sizeof *counts && counts[feature] == 0)
      counts[feature] = 1;
  return TK_OK;
}

/* The file has a list of names for each categorical column of a frame, but does not say which
 * columns those were. They are taken to be the categorical features, if that adds up. */
static tk_status match_lightgbm_categories(tk_context *cx, tk_draft *draft, tk_item lists,
                                           const tk_array *features) {
  const int64_t *codes = features->data;
  size_t count = tk_min_size(features->size / sizeof *codes, draft->header.width);
  tk_items items;
  tk_item list;
  TK_TRY(tk_items_start(cx, lists, &items));
  TK_TRY(tk_items_next(cx, &items, &list));
  if (!tk_item_exists(list))
    return TK_OK;
  bool agrees = true;
  for (size_t feature = 0; feature < count && agrees; feature++) {
    if (codes[feature] == 0)
      continue;
    size_t before = tk_list_builder_count(&draft->category_names);
    agrees = tk_item_exists(list);
    if (!agrees)
      break;
    TK_TRY(tk_draft_add_categories(cx, draft, (uint32_t)feature, list));
    agrees = tk_list_builder_count(&draft->category_names) - before >= (uint64_t)codes[feature];
    TK_TRY(tk_items_next(cx, &items, &list));
  }
  if (!agrees || tk_item_exists(list))
    draft->header.flags |= TK_MODEL_CODES_ONLY;
  return tk_draft_end_categories(cx, draft);
}

static tk_status read_lightgbm_categories(tk_context *cx, tk_draft *draft, tk_text rest,
                                          tk_text infos) {
  tk_text parameter = {"", 0};
  tk_text json = tk_text_of("null");
  while (rest.size) {
    tk_text line = tk_lightgbm_take(&rest, '\n');
    tk_text key = tk_lightgbm_take(&line, ':');
    if (lightgbm_is(key, "[categorical_feature"))
      parameter = tk_lightgbm_take(&line, ']');
    else if (lightgbm_is(key, "pandas_categorical"))
      json = line;
    TK_TRY(tk_tick(cx, 64));
  }
  if (lightgbm_is(json, "null"))
    return TK_OK;
  tk_item lists;
  TK_TRY(tk_document_open(cx, json, false, "pandas_categorical", &lists));
  tk_array features = {0};
  tk_status status = find_lightgbm_categoricals(cx, infos, parameter, &features);
  if (status == TK_OK)
    status = match_lightgbm_categories(cx, draft, lists, &features);
  tk_array_free(cx, &features);
  return status;
}

static tk_status lightgbm_count(tk_context *cx, const char *key, tk_text value, int64_t *count) {
  if (!value.bytes)
    return TK_FAIL(cx, "the file has no %s", key);
  return tk_option_integer(cx, key, tk_string(value), 0, INT32_MAX, count);
}

tk_status tk_read_lightgbm(tk_context *cx, tk_draft *draft, tk_text file) {
  enum { LAST_FEATURE, OUTPUTS, OBJECTIVE, AVERAGES, NAMES, INFOS, KEY_COUNT };
  static const char *const keys[] = {
      "max_feature_idx", "num_tree_per_iteration", "objective", "average_output",
      "feature_names",   "feature_infos",          NULL};
  tk_text values[KEY_COUNT];
  int64_t last_feature;
  int64_t outputs;
  TK_TRY(tk_lightgbm_block(cx, &file, keys, values));
  TK_TRY(lightgbm_count(cx, keys[LAST_FEATURE], values[LAST_FEATURE], &last_feature));
  TK_TRY(lightgbm_count(cx, keys[OUTPUTS], values[OUTPUTS], &outputs));
  TK_TRY(tk_draft_start(cx, draft, TK_MODEL_TREES64, last_feature + 1, outputs));
  if (values[AVERAGES].bytes)
    draft->header.flags |= TK_MODEL_AVERAGES;
  TK_TRY(tk_draft_append(cx, draft, TK_SECTION_ORIGIN, tk_text_of("LightGBM")));
  TK_TRY(read_lightgbm_objective(cx, draft, values[OBJECTIVE]));
  TK_TRY(read_lightgbm_names(cx, draft, values[NAMES]));
  TK_TRY(tk_read_lightgbm_trees(cx, draft, &file));
  return read_lightgbm_categories(cx, draft, file, values[INFOS]);
}

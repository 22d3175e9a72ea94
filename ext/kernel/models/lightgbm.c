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

/* In an old file the trees end only where the next part of the file starts. */
static bool ends_lightgbm_block(tk_text rest) {
  static const char *const starts[] = {
      "Tree=",       "end of trees",       "feature importances:", "feature_importances:",
      "parameters:", "pandas_categorical:"};
  for (size_t i = 0; i < TK_COUNT_OF(starts); i++)
    if (tk_lightgbm_starts(rest, starts[i]))
      return true;
  return false;
}

tk_status tk_lightgbm_block(tk_context *cx, tk_text *rest, const char *const *keys,
                            tk_text *values) {
  for (size_t i = 0; keys[i]; i++)
    values[i] = (tk_text){NULL, 0};
  while (!ends_lightgbm_block(*rest)) {
    if (rest->size == 0)
      return TK_FAIL(cx, "the file is cut short: it has no line \"end of trees\"");
    tk_text line = tk_lightgbm_take(rest, '\n');
    tk_text key = tk_lightgbm_take(&line, '=');
    for (size_t i = 0; keys[i]; i++)
      if (tk_lightgbm_is(key, keys[i]))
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
    if (tk_lightgbm_is(name, lightgbm_objectives[i].name))
      objective = &lightgbm_objectives[i];
  if (!objective)
    return TK_FAIL(cx, "LightGBM's objective %s is not supported", tk_quote_text(name).text);
  tk_link link = objective->link;
  while (line.size) {
    tk_text value = tk_lightgbm_take(&line, ' ');
    tk_text key = tk_lightgbm_take(&value, ':');
    tk_value scale;
    /* LightGBM reads huber without its sqrt. */
    if (tk_lightgbm_is(key, "sqrt") && link == TK_LINK_IDENTITY && !tk_lightgbm_is(name, "huber"))
      link = TK_LINK_SIGNED_SQUARE;
    if (!tk_lightgbm_is(key, "sigmoid"))
      continue;
    if (!tk_parse_number(value, &scale) || scale.type == TK_NULL || tk_number_real(scale) <= 0)
      return TK_FAIL(cx, "sigmoid must be above 0, not %s", tk_quote_text(value).text);
    draft->header.scale = tk_number_real(scale);
  }
  tk_draft_set_link(draft, link, objective->classifies);
  /* Each class has its own logistic, but one class is chosen. */
  if (tk_lightgbm_is(name, "multiclassova"))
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
    given |= !tk_lightgbm_is(name, made_up);
    status = tk_list_builder_add(cx, &names, tk_string(name));
  }
  if (status == TK_OK)
    status = tk_draft_set_names(cx, draft, &names);
  if (!given)
    draft->sections[TK_SECTION_NAMES].size = 0;
  tk_list_builder_free(cx, &names);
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
  return tk_read_lightgbm_categories(cx, draft, file, values[INFOS]);
}

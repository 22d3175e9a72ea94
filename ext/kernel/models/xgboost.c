/* Reads what an XGBoost file says about the whole model: its size, objective and names. */
#include "xgboost.h"

#include <stdio.h>

typedef struct xgboost_objective {
  const char *name;
  tk_link link;
  bool classifies;
} xgboost_objective;

static const xgboost_objective xgboost_objectives[] = {
    {"binary:hinge", TK_LINK_STEP, true},
    {"binary:logistic", TK_LINK_LOGISTIC, true},
    {"binary:logitraw", TK_LINK_IDENTITY, true},
    {"count:poisson", TK_LINK_EXP, false},
    {"multi:softmax", TK_LINK_ARGMAX, true},
    {"multi:softprob", TK_LINK_SOFTMAX, true},
    {"rank:map", TK_LINK_IDENTITY, false},
    {"rank:ndcg", TK_LINK_IDENTITY, false},
    {"rank:pairwise", TK_LINK_IDENTITY, false},
    {"reg:absoluteerror", TK_LINK_IDENTITY, false},
    {"reg:expectileerror", TK_LINK_GAPS, false},
    {"reg:gamma", TK_LINK_EXP, false},
    {"reg:linear", TK_LINK_IDENTITY, false},
    {"reg:logistic", TK_LINK_LOGISTIC, false},
    {"reg:pseudohubererror", TK_LINK_IDENTITY, false},
    {"reg:quantileerror", TK_LINK_SORT, false},
    {"reg:squarederror", TK_LINK_IDENTITY, false},
    {"reg:squaredlogerror", TK_LINK_IDENTITY, false},
    {"reg:tweedie", TK_LINK_EXP, false},
    {"survival:aft", TK_LINK_EXP, false},
    {"survival:cox", TK_LINK_EXP, false},
};

tk_status tk_xgboost_count(tk_context *cx, tk_draft *draft, tk_item item, int64_t *count) {
  if (!tk_item_exists(item))
    return TK_OK;
  tk_value value;
  TK_TRY(tk_item_scalar(cx, item, &draft->scratch, &value));
  return tk_option_integer(cx, item.name, value, 0, INT32_MAX, count);
}

/* What depends on the version that wrote the file. */
typedef struct xgboost_rules {
  bool bounds_probability; /* base_score is kept from 0 and 1, which constant labels give */
  bool sorts_quantiles;
  bool keeps_utf8; /* else the names of categories may be cut by characters, not by bytes */
} xgboost_rules;

static tk_status read_xgboost_version(tk_context *cx, tk_draft *draft, tk_item item,
                                      xgboost_rules *rules) {
  draft->scratch.size = 0;
  TK_TRY(tk_item_append_numbers(cx, item, false, &draft->scratch));
  const double *parts = draft->scratch.data;
  if (draft->scratch.size != 3 * sizeof *parts || !tk_is_position(parts[0], 1000) ||
      !tk_is_position(parts[1], 1000) || !tk_is_position(parts[2], 1000))
    return TK_FAIL(cx, "expected three numbers in version");
  int release = 1000 * (int)parts[0] + (int)parts[1];
  if (release < 1007)
    return TK_FAIL(cx,
                   "the file is from XGBoost %d.%d, and the oldest that is supported is 1.7; load "
                   "it in a newer one and save it again",
                   (int)parts[0], (int)parts[1]);
  *rules = (xgboost_rules){.bounds_probability = release >= 3002,
                           .sorts_quantiles = release >= 3003,
                           .keeps_utf8 = release >= 3004};
  char origin[48];
  (void)snprintf(origin, sizeof origin, "XGBoost %d.%d.%d", (int)parts[0], (int)parts[1],
                 (int)parts[2]);
  return tk_draft_append(cx, draft, TK_SECTION_ORIGIN, tk_text_of(origin));
}

static tk_status read_xgboost_objective(tk_context *cx, tk_draft *draft, tk_item item) {
  tk_text name;
  TK_TRY(tk_item_member(cx, item, "name", &item));
  TK_TRY(tk_item_text(cx, item, &draft->scratch, &name));
  for (size_t i = 0; i < TK_COUNT_OF(xgboost_objectives); i++) {
    const xgboost_objective *objective = &xgboost_objectives[i];
    if (tk_text_compare(name, tk_text_of(objective->name)) == 0) {
      tk_draft_set_link(draft, objective->link, objective->classifies);
      return tk_draft_append(cx, draft, TK_SECTION_OBJECTIVE, name);
    }
  }
  return TK_FAIL(cx, "XGBoost's objective %s is not supported", tk_quote_text(name).text);
}

/* base_score is a prediction, so it goes back through the link. The steps round as XGBoost's do. */
static double xgboost_base_margin(tk_link link, xgboost_rules rules, const double *scores,
                                  size_t output) {
  float score = (float)scores[output];
  if (link == TK_LINK_LOGISTIC) {
    if (rules.bounds_probability && score >= 0 && score <= 1)
      score = fminf(fmaxf(score, 1e-6F), 1 - 1e-6F);
    float inverse = 1 / score;
    float odds = inverse - 1;
    return -log((double)odds);
  }
  if (link == TK_LINK_GAPS && output > 0) {
    double gap = fmax(scores[output] - scores[output - 1] - TK_LEAST_GAP, TK_LEAST_GAP);
    return gap + log(-expm1(-gap));
  }
  return link == TK_LINK_EXP ? log((double)score) : (double)score;
}

/* It is text: one number, or from version 3.1 a JSON array of them. */
static tk_status read_xgboost_scores(tk_context *cx, tk_draft *draft, tk_item item,
                                     tk_array *scores) {
  tk_text text;
  TK_TRY(tk_item_text(cx, item, &draft->scratch, &text));
  TK_TRY(tk_document_open(cx, text, false, item.name, &item));
  if (item.type == TK_ITEM_ARRAY)
    return tk_item_append_numbers(cx, item, true, scores);
  TK_TRY(tk_array_resize(cx, scores, 1, sizeof(double)));
  return tk_item_number(cx, item, true, scores->data);
}

static tk_status set_xgboost_intercepts(tk_context *cx, tk_draft *draft, xgboost_rules rules,
                                        tk_array *scores) {
  size_t outputs = draft->header.outputs;
  size_t count = scores->size / sizeof(double);
  if (count != 1 && count != outputs)
    return TK_FAIL(cx, "base_score has %zu numbers for %zu outputs", count, outputs);
  TK_TRY(tk_array_resize(cx, scores, outputs, sizeof(double)));
  double *score = scores->data;
  double *intercepts = draft->sections[TK_SECTION_INTERCEPTS].data;
  for (size_t i = 0; i < outputs; i++) {
    score[i] = score[count == 1 ? 0 : i];
    intercepts[i] = (double)(float)xgboost_base_margin(draft->header.link, rules, score, i);
    /* Counts that are all 0 give a base_score of 0, and then every prediction is 0. */
    if (!isfinite(intercepts[i]) && !(draft->header.link == TK_LINK_EXP && score[i] == 0))
      return TK_FAIL(cx, "base_score %s does not suit the objective",
                     tk_format_real(score[i], true).text);
  }
  return TK_OK;
}

static tk_status read_xgboost_parameters(tk_context *cx, tk_draft *draft, tk_item parameters,
                                         tk_item objective, xgboost_rules rules) {
  static const char *const keys[] = {"num_feature", "num_class", "num_target", "base_score", NULL};
  tk_item members[4];
  int64_t counts[] = {0, 0, 1};
  TK_TRY(tk_item_members(cx, parameters, keys, members));
  for (size_t i = 0; i < TK_COUNT_OF(counts); i++)
    TK_TRY(tk_xgboost_count(cx, draft, members[i], &counts[i]));
  int64_t outputs = counts[1] > counts[2] ? counts[1] : counts[2];
  TK_TRY(tk_draft_start(cx, draft, TK_MODEL_TREES32, counts[0], outputs));
  TK_TRY(read_xgboost_objective(cx, draft, objective));
  tk_array scores = {0};
  tk_status status = read_xgboost_scores(cx, draft, members[3], &scores);
  if (status == TK_OK)
    status = set_xgboost_intercepts(cx, draft, rules, &scores);
  tk_array_free(cx, &scores);
  return status;
}

/* A scikit-learn class saves JSON about itself, and version 1.7 has all of its parameters there. */
static tk_status read_xgboost_estimator(tk_context *cx, tk_draft *draft, tk_item item,
                                        tk_array *json) {
  static const char *const keys[] = {"_estimator_type", "missing", NULL};
  tk_item members[2];
  tk_text text = tk_text_of("");
  double missing = NAN;
  TK_TRY(tk_item_text(cx, item, json, &text));
  TK_TRY(tk_document_open(cx, text, false, item.name, &item));
  TK_TRY(tk_item_members(cx, item, keys, members));
  if (tk_item_exists(members[1]))
    TK_TRY(tk_item_number(cx, members[1], false, &missing));
  if (!isnan(missing))
    return TK_FAIL(
        cx,
        "the estimator takes %s as missing, and a model takes only NULL and NaN so; save its "
        "get_booster(), and give that value to the fit's option missing or pass NULL for it",
        tk_format_real(missing, false).text);
  if (tk_item_exists(members[0]))
    TK_TRY(tk_item_text(cx, members[0], &draft->scratch, &text));
  if (draft->header.link == TK_LINK_LOGISTIC &&
      tk_text_compare(text, tk_text_of("classifier")) == 0)
    tk_draft_set_link(draft, TK_LINK_LOGISTIC, true);
  return TK_OK;
}

/* Booster.predict uses every tree. Only the scikit-learn classes stop at the best iteration. */
static tk_status read_xgboost_attributes(tk_context *cx, tk_draft *draft, tk_item attributes) {
  static const char *const keys[] = {"scikit_learn", "best_iteration", NULL};
  tk_item members[2];
  int64_t best = -1;
  if (!tk_item_exists(attributes))
    return TK_OK;
  TK_TRY(tk_item_members(cx, attributes, keys, members));
  if (!tk_item_exists(members[0]))
    return TK_OK;
  TK_TRY(tk_xgboost_count(cx, draft, members[1], &best));
  draft->best_iterations = (size_t)(best + 1);
  tk_array json = {0};
  tk_status status = read_xgboost_estimator(cx, draft, members[0], &json);
  tk_array_free(cx, &json);
  return status;
}

static tk_status read_xgboost_names(tk_context *cx, tk_draft *draft, tk_item item) {
  if (!tk_item_exists(item))
    return TK_OK;
  tk_list_builder names = {0};
  tk_status status = tk_item_append_values(cx, item, &names);
  if (status == TK_OK)
    status = tk_draft_set_names(cx, draft, &names);
  tk_list_builder_free(cx, &names);
  return status;
}

/* Names are UTF-8, one after another, with each byte written as a number that may be negative. */
static tk_status add_xgboost_words(tk_context *cx, tk_draft *draft, uint32_t feature,
                                   const tk_array *offsets, const tk_array *numbers) {
  size_t size = numbers->size / sizeof(double);
  TK_TRY(tk_array_resize(cx, &draft->scratch, size + 1, 1));
  uint8_t *bytes = draft->scratch.data;
  for (size_t i = 0; i < size; i++) {
    double byte = ((const double *)numbers->data)[i];
    if (!tk_is_position(byte + 128, 128 + 256))
      return TK_FAIL(cx, "expected bytes in the values of cats");
    bytes[i] = (uint8_t)(int)byte;
  }
  const double *ends = offsets->data;
  size_t count = offsets->size / sizeof(double);
  for (size_t i = 1; i < count; i++) {
    if (!tk_is_position(ends[i], size + 1) || !tk_is_position(ends[i - 1], (size_t)ends[i] + 1))
      return TK_FAIL(cx, "the offsets of cats are out of range");
    tk_text name = {(const char *)bytes + (size_t)ends[i - 1], (size_t)(ends[i] - ends[i - 1])};
    TK_TRY(tk_draft_add_category(cx, draft, feature, (uint32_t)(i - 1), tk_string(name)));
  }
  return TK_OK;
}

/* UBJSON has no unsigned integers of 16 or 32 bits, so XGBoost writes them as signed ones, and says
 * which they were by a code for their type. */
static tk_status add_xgboost_numbers(tk_context *cx, tk_draft *draft, uint32_t feature,
                                     tk_item type, tk_item names) {
  enum { UINT16_ARRAY = 12, UINT32_ARRAY = 14 };
  int64_t code = 0;
  TK_TRY(tk_xgboost_count(cx, draft, type, &code));
  int64_t mask = code == UINT16_ARRAY   ? UINT16_MAX
                 : code == UINT32_ARRAY ? (int64_t)UINT32_MAX
                                        : -1;
  return tk_draft_add_categories(cx, draft, feature, names, mask);
}

static tk_status read_xgboost_encoding(tk_context *cx, tk_draft *draft, uint32_t feature,
                                       tk_item encoding) {
  static const char *const keys[] = {"offsets", "values", "type", NULL};
  tk_item members[3];
  TK_TRY(tk_item_members(cx, encoding, keys, members));
  if (!tk_item_exists(members[0]))
    return add_xgboost_numbers(cx, draft, feature, members[2], members[1]);
  tk_array offsets = {0};
  tk_array bytes = {0};
  tk_status status = tk_item_append_numbers(cx, members[0], false, &offsets);
  if (status == TK_OK)
    status = tk_item_append_numbers(cx, members[1], false, &bytes);
  if (status == TK_OK)
    status = add_xgboost_words(cx, draft, feature, &offsets, &bytes);
  tk_array_free(cx, &offsets);
  tk_array_free(cx, &bytes);
  return status;
}

tk_status tk_read_xgboost_categories(tk_context *cx, tk_draft *draft, tk_item cats) {
  tk_item item;
  tk_items encodings;
  TK_TRY(tk_item_member(cx, cats, "enc", &item));
  TK_TRY(tk_items_start(cx, item, &encodings));
  for (uint32_t feature = 0;; feature++) {
    TK_TRY(tk_items_next(cx, &encodings, &item));
    if (!tk_item_exists(item))
      return tk_draft_end_categories(cx, draft);
    if (feature == draft->header.width)
      return TK_FAIL(cx, "cats has more features than the model");
    TK_TRY(read_xgboost_encoding(cx, draft, feature, item));
  }
}

static bool xgboost_categories_are_ascii(const tk_draft *draft) {
  for (size_t i = 0; i < tk_list_builder_count(&draft->category_names); i++) {
    tk_text name = tk_list_builder_item(&draft->category_names, i).text;
    for (size_t k = 0; k < name.size; k++)
      if ((uint8_t)name.bytes[k] > 127)
        return false;
  }
  return true;
}

tk_status tk_read_xgboost(tk_context *cx, tk_draft *draft, tk_item learner, tk_item version) {
  enum { PARAMETERS, OBJECTIVE, BOOSTER, ATTRIBUTES, NAMES, MEMBER_COUNT };
  static const char *const keys[] = {"learner_model_param", "objective",     "gradient_booster",
                                     "attributes",          "feature_names", NULL};
  tk_item members[MEMBER_COUNT];
  xgboost_rules rules;
  TK_TRY(tk_item_members(cx, learner, keys, members));
  TK_TRY(read_xgboost_version(cx, draft, version, &rules));
  TK_TRY(read_xgboost_parameters(cx, draft, members[PARAMETERS], members[OBJECTIVE], rules));
  if (draft->header.link == TK_LINK_SORT && !rules.sorts_quantiles)
    draft->header.link = TK_LINK_IDENTITY;
  TK_TRY(read_xgboost_attributes(cx, draft, members[ATTRIBUTES]));
  TK_TRY(read_xgboost_names(cx, draft, members[NAMES]));
  TK_TRY(tk_read_xgboost_trees(cx, draft, members[BOOSTER]));
  if (!rules.keeps_utf8 && !xgboost_categories_are_ascii(draft))
    draft->header.flags |= TK_MODEL_CODES_ONLY;
  return TK_OK;
}

/* Matches the names of a model's features to those of a fit.
 *
 * XGBoost and LightGBM refuse or replace some characters of a name, and pandas writes town_Bern for
 * town=Bern. So the names that have no exact match are compared again, ever more loosely. */
#include <stdio.h>

#include "../keys/keys.h"
#include "join.h"

enum { NAMES_EXACTLY, NAMES_WITH_ANY_MARKS, NAMES_WITHOUT_MARKS_OR_CASE, NAME_PASSES };

#define UNMATCHED_FEATURE UINT32_MAX

typedef struct name_matcher {
  tk_buffer json, spelling;
  tk_list_builder fit_names;
  tk_keys keys; /* Each payload is a name_owners. */
  tk_key_batch batch;
  tk_array places; /* Each of the model's features has its place in the fit here. */
  tk_array taken;  /* Each of the fit's has a bool. */
  tk_array weights;
} name_matcher;

/* This many of the fit's unmatched features have one spelling, and the last is at this place. */
typedef struct name_owners {
  uint32_t count, place;
} name_owners;

static tk_status joined_feature_name(tk_context *cx, const tk_model *model, size_t feature,
                                     tk_text *name) {
  tk_value value;
  TK_TRY(tk_value_list_item(cx, model->sections[TK_SECTION_NAMES], feature, &value));
  *name = value.text;
  return value.type == TK_STRING ? TK_OK : tk_fail_damaged_model(cx, "names");
}

tk_status tk_model_names_are_made_up(tk_context *cx, const tk_model *model, bool *made_up) {
  *made_up = true;
  for (size_t i = 0; *made_up && i < model->header.width; i++) {
    char digits[24];
    tk_text name;
    TK_TRY(joined_feature_name(cx, model, i, &name));
    if (name.size && (name.bytes[0] == 'f' || name.bytes[0] == 'x'))
      tk_text_take(&name, 1);
    (void)snprintf(digits, sizeof digits, "%zu", i);
    *made_up = tk_text_compare(name, tk_text_of(digits)) == 0;
    TK_TRY(tk_tick(cx, 64));
  }
  return TK_OK;
}

static tk_status find_name_owners(tk_context *cx, name_matcher *matcher, tk_text name, int pass,
                                  name_owners **owners) {
  matcher->spelling.size = 0;
  for (size_t i = 0; i < name.size; i++) {
    char c = name.bytes[i], lower = (char)tk_lower_case(c);
    bool is_mark = (uint8_t)c < 128 && !(lower >= 'a' && lower <= 'z') && !(c >= '0' && c <= '9');
    if (pass == NAMES_WITHOUT_MARKS_OR_CASE)
      TK_TRY(tk_buffer_append(cx, &matcher->spelling, &lower, !is_mark));
    else
      TK_TRY(tk_buffer_append(cx, &matcher->spelling, is_mark && pass ? "_" : &c, 1));
  }
  void *payload;
  tk_value key = tk_string(tk_buffer_text(&matcher->spelling));
  tk_key_batch_clear(&matcher->batch);
  TK_TRY(tk_key_add_value(cx, &matcher->batch, &key, true));
  tk_key_end(&matcher->batch);
  TK_TRY(tk_keys_lookup(cx, &matcher->keys, &matcher->batch, &payload));
  *owners = payload;
  return TK_OK;
}

static tk_status match_names_once(tk_context *cx, name_matcher *matcher, const tk_model *model,
                                  int pass) {
  uint32_t *places = matcher->places.data;
  bool *taken = matcher->taken.data;
  name_owners *owners;
  tk_keys_free(cx, &matcher->keys);
  for (uint32_t place = 0; place < model->header.width; place++) {
    if (taken[place])
      continue;
    tk_text name = tk_list_builder_item(&matcher->fit_names, place).text;
    TK_TRY(find_name_owners(cx, matcher, name, pass, &owners));
    *owners = (name_owners){owners->count + 1, place};
  }
  for (uint32_t feature = 0; feature < model->header.width; feature++) {
    tk_text name;
    if (places[feature] != UNMATCHED_FEATURE)
      continue;
    TK_TRY(joined_feature_name(cx, model, feature, &name));
    TK_TRY(find_name_owners(cx, matcher, name, pass, &owners));
    if (owners->count != 1)
      continue;
    places[feature] = owners->place;
    taken[owners->place] = true;
    owners->count = 0;
  }
  return TK_OK;
}

static tk_status fail_unmatched_name(tk_context *cx, const name_matcher *matcher,
                                     const tk_model *model, size_t feature) {
  tk_text name;
  size_t place = 0;
  while (((const bool *)matcher->taken.data)[place])
    place++;
  TK_TRY(joined_feature_name(cx, model, feature, &name));
  return TK_FAIL(cx,
                 "the model's feature %s matches none of the fit's, such as %s; train with the "
                 "names of tensor_feature_names or, if the order is the fit's, give the option "
                 "match=position",
                 tk_quote_text(name).text,
                 tk_quote(tk_list_builder_item(&matcher->fit_names, place)).text);
}

/* Both a split and a linear leaf's term start with their feature. */
static tk_status renumber_features(tk_context *cx, const tk_join *join, tk_model_section section,
                                   size_t item_size, const uint32_t *places) {
  char *items;
  TK_TRY(tk_join_edit(cx, join, section, &items));
  size_t count = tk_section_count(join->model, section, item_size);
  for (size_t i = 0; i < count; i++) {
    tk_u32 *feature = (tk_u32 *)(items + i * item_size);
    if (*feature >= join->model->header.width)
      return tk_fail_damaged_model(cx, "trees");
    *feature = places[*feature];
  }
  return tk_tick(cx, count);
}

static tk_status reorder_model(tk_context *cx, name_matcher *matcher, const tk_join *join) {
  tk_model *model = join->model;
  const uint32_t *places = matcher->places.data;
  size_t split_size = tk_split_size(tk_model_is_single(model));
  TK_TRY(renumber_features(cx, join, TK_SECTION_SPLITS, split_size, places));
  TK_TRY(renumber_features(cx, join, TK_SECTION_TERMS, sizeof(tk_leaf_term), places));
  /* The fit names the inputs from now on. */
  model->sections[TK_SECTION_NAMES].size = 0;
  model->sections[TK_SECTION_CATEGORY_CODES].size = 0;
  model->sections[TK_SECTION_CATEGORY_NAMES].size = 0;
  tk_text weights = model->sections[TK_SECTION_WEIGHTS];
  if (weights.size == 0)
    return TK_OK;
  size_t row_size = weights.size / model->header.width;
  char *reordered;
  TK_TRY(tk_array_append(cx, &matcher->weights, weights.bytes, weights.size));
  TK_TRY(tk_join_edit(cx, join, TK_SECTION_WEIGHTS, &reordered));
  for (size_t i = 0; i < model->header.width; i++)
    memcpy(reordered + places[i] * row_size, (char *)matcher->weights.data + i * row_size,
           row_size);
  return TK_OK;
}

static tk_status match_joined_names(tk_context *cx, name_matcher *matcher, const tk_join *join) {
  const tk_model *model = join->model;
  size_t width = model->header.width;
  tk_item names;
  TK_TRY(tk_json_append_feature_names(cx, &matcher->json, join->fit));
  TK_TRY(tk_document_open(cx, tk_buffer_text(&matcher->json), false, "the fit's names", &names));
  TK_TRY(tk_item_append_values(cx, names, &matcher->fit_names));
  if (tk_list_builder_count(&matcher->fit_names) != width)
    return TK_FAIL_DAMAGED_FIT(cx, "width");
  TK_TRY(tk_array_resize(cx, &matcher->taken, width, sizeof(bool)));
  TK_TRY(tk_array_resize(cx, &matcher->places, width, sizeof(uint32_t)));
  uint32_t *places = matcher->places.data;
  for (size_t i = 0; i < width; i++)
    places[i] = UNMATCHED_FEATURE;
  for (int pass = 0; pass < NAME_PASSES; pass++)
    TK_TRY(match_names_once(cx, matcher, model, pass));
  bool made_up, in_order = true;
  TK_TRY(tk_model_names_are_made_up(cx, model, &made_up));
  for (size_t i = 0; i < width; i++) {
    if (places[i] == UNMATCHED_FEATURE)
      return made_up ? TK_OK : fail_unmatched_name(cx, matcher, model, i);
    in_order &= places[i] == i;
  }
  return in_order ? TK_OK : reorder_model(cx, matcher, join);
}

tk_status tk_join_by_name(tk_context *cx, const tk_join *join) {
  if (join->model->sections[TK_SECTION_NAMES].size == 0)
    return TK_OK;
  name_matcher matcher = {.keys.payload_size = sizeof(name_owners)};
  tk_status status = match_joined_names(cx, &matcher, join);
  tk_buffer_free(cx, &matcher.json);
  tk_buffer_free(cx, &matcher.spelling);
  tk_list_builder_free(cx, &matcher.fit_names);
  tk_keys_free(cx, &matcher.keys);
  tk_key_batch_free(cx, &matcher.batch);
  tk_array_free(cx, &matcher.places);
  tk_array_free(cx, &matcher.taken);
  tk_array_free(cx, &matcher.weights);
  return status;
}

/* Linear models, from C or from JSON. The weights are stored feature by feature, so that a sparse
 * row reads one run of them for each entry, however many outputs there are. */
#include "draft.h"

static tk_status set_linear_classes(tk_context *cx, tk_draft *draft,
                                    const tk_linear_model *linear) {
  size_t classes = tk_max_size(linear->outputs, 2);
  if (linear->link == TK_LINK_SOFTMAX && linear->outputs == 1)
    return TK_FAIL(cx, "the softmax link needs a row of weights for each class, not one row");
  if (linear->link == TK_LINK_EXP && linear->class_count)
    return TK_FAIL(cx, "the exp link is for a regression, which has no classes");
  if (linear->class_count && linear->class_count != classes)
    return TK_FAIL(cx, "expected %zu classes for %zu row%s of weights, not %zu", classes,
                   linear->outputs, linear->outputs == 1 ? "" : "s", linear->class_count);
  if (linear->class_count || linear->link == TK_LINK_LOGISTIC || linear->link == TK_LINK_SOFTMAX)
    draft->header.classes = (uint32_t)classes;
  tk_list_builder labels = {.ends.holds_value = true, .items.holds_value = true};
  tk_status status = TK_OK;
  for (size_t i = 0; i < linear->class_count && status == TK_OK; i++)
    status = tk_list_builder_add(cx, &labels, linear->classes[i]);
  if (status == TK_OK)
    status = tk_list_builder_write(cx, &labels, &draft->sections[TK_SECTION_CLASSES]);
  tk_list_builder_free(cx, &labels);
  return status;
}

static tk_status set_linear_weights(tk_context *cx, tk_draft *draft,
                                    const tk_linear_model *linear) {
  size_t outputs = linear->outputs, width = linear->weights ? linear->width : 0;
  TK_TRY(tk_array_resize(cx, &draft->sections[TK_SECTION_WEIGHTS], width,
                         (outputs + (linear->means != NULL)) * sizeof(double)));
  double *weights = draft->sections[TK_SECTION_WEIGHTS].data;
  if (linear->means)
    memcpy(weights + width * outputs, linear->means, width * sizeof(double));
  double *intercepts = draft->sections[TK_SECTION_INTERCEPTS].data;
  bool finite = true;
  for (size_t output = 0; output < outputs; output++) {
    intercepts[output] = linear->intercepts[output];
    finite &= isfinite(intercepts[output]) != 0;
    for (size_t feature = 0; feature < width; feature++) {
      double weight = weights[feature * outputs + output] =
          linear->weights[output * width + feature];
      finite &= isfinite(weight) != 0;
    }
    TK_TRY(tk_tick(cx, width));
  }
  return finite ? TK_OK : TK_FAIL(cx, "a linear model's weights must be finite numbers");
}

tk_status tk_draft_linear(tk_context *cx, tk_draft *draft, const tk_linear_model *linear) {
  assert(linear->link <= TK_LINK_EXP);
  TK_TRY(tk_draft_start(cx, draft, linear->is_blend ? TK_MODEL_BLEND : TK_MODEL_LINEAR,
                        (int64_t)linear->width, (int64_t)linear->outputs));
  draft->header.link = (uint8_t)linear->link;
  TK_TRY(set_linear_classes(cx, draft, linear));
  TK_TRY(set_linear_weights(cx, draft, linear));
  const char *objective = draft->header.classes ? "classification" : "regression";
  TK_TRY(tk_draft_append(cx, draft, TK_SECTION_OBJECTIVE,
                         tk_text_of(linear->objective ? linear->objective : objective)));
  return tk_draft_append(cx, draft, TK_SECTION_ORIGIN, tk_text_of(linear->origin));
}

enum { LINEAR_COEF, LINEAR_INTERCEPT, LINEAR_LINK, LINEAR_CLASSES, LINEAR_NAMES, LINEAR_KEY_COUNT };

typedef struct linear_reader {
  tk_linear_model linear;
  tk_array weights, intercepts, classes;
  tk_list_builder labels, names;
} linear_reader;

static tk_status read_linear_weights(tk_context *cx, linear_reader *reader, tk_item coef) {
  tk_linear_model *linear = &reader->linear;
  tk_items rows;
  tk_item row;
  TK_TRY(tk_items_start(cx, coef, &rows));
  TK_TRY(tk_items_next(cx, &rows, &row));
  if (row.type != TK_ITEM_ARRAY) {
    TK_TRY(tk_item_append_numbers(cx, coef, false, &reader->weights));
    linear->outputs = 1;
    linear->width = reader->weights.size / sizeof(double);
    return TK_OK;
  }
  while (tk_item_exists(row)) {
    size_t before = reader->weights.size;
    TK_TRY(tk_item_append_numbers(cx, row, false, &reader->weights));
    size_t width = (reader->weights.size - before) / sizeof(double);
    if (linear->outputs++ > 0 && width != linear->width)
      return TK_FAIL(cx, "the rows of coef have %zu and %zu weights", linear->width, width);
    linear->width = width;
    TK_TRY(tk_items_next(cx, &rows, &row));
  }
  return TK_OK;
}

/* One number serves for every output. */
static tk_status read_linear_intercepts(tk_context *cx, linear_reader *reader, tk_item intercept) {
  size_t outputs = reader->linear.outputs;
  if (intercept.type == TK_ITEM_ARRAY) {
    TK_TRY(tk_item_append_numbers(cx, intercept, false, &reader->intercepts));
    size_t count = reader->intercepts.size / sizeof(double);
    if (count != outputs)
      return TK_FAIL(cx, "expected an intercept for each of %zu rows of coef, not %zu", outputs,
                     count);
    return TK_OK;
  }
  double shared = 0;
  if (tk_item_exists(intercept))
    TK_TRY(tk_item_number(cx, intercept, false, &shared));
  for (size_t i = 0; i < outputs; i++)
    TK_TRY(tk_array_append(cx, &reader->intercepts, &shared, sizeof shared));
  return TK_OK;
}

static tk_status read_linear_link(tk_context *cx, tk_draft *draft, tk_item item, tk_link *link) {
  static const char *const links[] = {"identity", "logistic", "softmax", "exp", NULL};
  tk_value name = tk_null();
  int choice = TK_LINK_IDENTITY;
  if (tk_item_exists(item))
    TK_TRY(tk_item_scalar(cx, item, &draft->scratch, &name));
  TK_TRY(tk_option_word(cx, "link", name, links, &choice));
  *link = (tk_link)choice;
  return TK_OK;
}

static tk_status read_linear_members(tk_context *cx, tk_draft *draft, linear_reader *reader,
                                     tk_item document) {
  static const char *const keys[] = {"coef", "intercept", "link", "classes", "feature_names", NULL};
  tk_linear_model *linear = &reader->linear;
  tk_item members[LINEAR_KEY_COUNT];
  TK_TRY(tk_item_only_members(cx, document, keys, members));
  TK_TRY(read_linear_weights(cx, reader, members[LINEAR_COEF]));
  TK_TRY(read_linear_intercepts(cx, reader, members[LINEAR_INTERCEPT]));
  TK_TRY(read_linear_link(cx, draft, members[LINEAR_LINK], &linear->link));
  if (tk_item_exists(members[LINEAR_CLASSES]))
    TK_TRY(tk_item_append_values(cx, members[LINEAR_CLASSES], &reader->labels));
  linear->class_count = tk_list_builder_count(&reader->labels);
  for (size_t i = 0; i < linear->class_count; i++) {
    tk_value label = tk_list_builder_item(&reader->labels, i);
    TK_TRY(tk_array_append(cx, &reader->classes, &label, sizeof label));
  }
  linear->classes = reader->classes.data;
  linear->weights = reader->weights.data;
  linear->intercepts = reader->intercepts.data;
  TK_TRY(tk_draft_linear(cx, draft, linear));
  if (tk_item_exists(members[LINEAR_NAMES]))
    TK_TRY(tk_item_append_values(cx, members[LINEAR_NAMES], &reader->names));
  return tk_draft_set_names(cx, draft, &reader->names);
}

tk_status tk_read_linear(tk_context *cx, tk_draft *draft, tk_item document) {
  linear_reader reader = {.linear.origin = "linear"};
  tk_status status = read_linear_members(cx, draft, &reader, document);
  tk_array_free(cx, &reader.weights);
  tk_array_free(cx, &reader.intercepts);
  tk_array_free(cx, &reader.classes);
  tk_list_builder_free(cx, &reader.labels);
  tk_list_builder_free(cx, &reader.names);
  return status;
}

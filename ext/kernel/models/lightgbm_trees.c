/* Reads LightGBM's trees. Each has arrays for its splits and others for its leaves, and a negative
 * child is a leaf. */
#include "lightgbm.h"

typedef enum lightgbm_array {
  LIGHTGBM_FEATURES, /* an item for each split */
  LIGHTGBM_THRESHOLDS,
  LIGHTGBM_DECISIONS,
  LIGHTGBM_LEFT,
  LIGHTGBM_RIGHT,
  LIGHTGBM_SPLIT_COVERS,
  LIGHTGBM_VALUES, /* an item for each leaf */
  LIGHTGBM_LEAF_COVERS,
  LIGHTGBM_CONSTANTS,
  LIGHTGBM_TERM_COUNTS,
  LIGHTGBM_TERM_FEATURES, /* other lengths */
  LIGHTGBM_COEFFICIENTS,
  LIGHTGBM_SET_BOUNDS,
  LIGHTGBM_SET_WORDS,
  LIGHTGBM_LEAF_COUNT,
  LIGHTGBM_IS_LINEAR,
  LIGHTGBM_ARRAY_COUNT
} lightgbm_array;

static const char *const lightgbm_tree_keys[] = {
    "split_feature",  "threshold",  "decision_type",  "left_child",    "right_child",
    "internal_count", "leaf_value", "leaf_count",     "leaf_const",    "num_features",
    "leaf_features",  "leaf_coeff", "cat_boundaries", "cat_threshold", "num_leaves",
    "is_linear",      NULL};

/* The bits of decision_type. */
enum {
  LIGHTGBM_CATEGORICAL = 1,
  LIGHTGBM_DEFAULT_LEFT = 2,
  LIGHTGBM_MISSING_ZERO = 4,
  LIGHTGBM_MISSING_NAN = 8
};

typedef struct lightgbm_reader {
  tk_draft *draft;
  size_t splits; /* of the present tree */
  tk_array arrays[LIGHTGBM_ARRAY_COUNT];
  tk_array nodes; /* the splits, then the leaves */
  tk_array terms, codes, sets;
} lightgbm_reader;

static size_t lightgbm_length(const lightgbm_reader *reader, lightgbm_array array) {
  return reader->arrays[array].size / sizeof(double);
}

static double lightgbm_item(const lightgbm_reader *reader, lightgbm_array array, size_t position) {
  return position < lightgbm_length(reader, array)
             ? ((const double *)reader->arrays[array].data)[position]
             : (double)NAN;
}

static tk_status read_lightgbm_numbers(tk_context *cx, const char *key, tk_text line,
                                       tk_array *numbers) {
  numbers->size = 0;
  while (line.size) {
    tk_text word = tk_lightgbm_take(&line, ' ');
    tk_value value;
    if (word.size == 0)
      continue;
    if (!tk_parse_number(word, &value))
      return TK_FAIL(cx, "expected a number in %s, not %s", key, tk_quote_text(word).text);
    double number = value.type == TK_NULL ? (double)NAN : tk_number_real(value);
    TK_TRY(tk_array_append(cx, numbers, &number, sizeof number));
    TK_TRY(tk_tick(cx, 64));
  }
  return TK_OK;
}

static tk_status read_lightgbm_arrays(tk_context *cx, lightgbm_reader *reader, tk_text *rest) {
  tk_text lines[LIGHTGBM_ARRAY_COUNT];
  TK_TRY(tk_lightgbm_block(cx, rest, lightgbm_tree_keys, lines));
  for (int i = 0; i < LIGHTGBM_ARRAY_COUNT; i++)
    TK_TRY(read_lightgbm_numbers(cx, lightgbm_tree_keys[i], lines[i], &reader->arrays[i]));
  size_t leaves = lightgbm_length(reader, LIGHTGBM_VALUES);
  if (leaves == 0 || lightgbm_item(reader, LIGHTGBM_LEAF_COUNT, 0) != (double)leaves)
    return TK_FAIL(cx, "leaf_value does not have num_leaves numbers");
  reader->splits = leaves - 1;
  for (lightgbm_array i = 0; i <= LIGHTGBM_RIGHT; i++)
    if (lightgbm_length(reader, i) != reader->splits)
      return TK_FAIL(cx, "%s does not have a number for each split", lightgbm_tree_keys[i]);
  return TK_OK;
}

/* A set is a run of 32-bit words, with a bit for each category. */
static tk_status add_lightgbm_set(tk_context *cx, lightgbm_reader *reader, size_t set) {
  double start = lightgbm_item(reader, LIGHTGBM_SET_BOUNDS, set);
  double end = lightgbm_item(reader, LIGHTGBM_SET_BOUNDS, set + 1);
  if (!tk_is_position(end, lightgbm_length(reader, LIGHTGBM_SET_WORDS) + 1) ||
      !tk_is_position(start, (size_t)end + 1))
    return TK_FAIL(cx, "cat_boundaries is out of range");
  reader->codes.size = 0;
  for (size_t i = 0; i < (size_t)(end - start); i++) {
    double word = lightgbm_item(reader, LIGHTGBM_SET_WORDS, (size_t)start + i);
    if (!(word >= 0 && word <= UINT32_MAX))
      return TK_FAIL(cx, "cat_threshold is out of range");
    for (uint32_t bits = (uint32_t)word; bits; bits &= bits - 1) {
      double code = 32 * (double)i + __builtin_ctz(bits);
      TK_TRY(tk_array_append(cx, &reader->codes, &code, sizeof code));
    }
  }
  double position;
  TK_TRY(tk_draft_add_set(cx, reader->draft, reader->codes.data,
                          reader->codes.size / sizeof(double), &position));
  return tk_array_append(cx, &reader->sets, &position, sizeof position);
}

static double lightgbm_child(const lightgbm_reader *reader, double child) {
  double splits = (double)reader->splits;
  return child < 0 ? splits - child - 1 : child < splits ? child : -1;
}

static tk_status make_lightgbm_split(tk_context *cx, lightgbm_reader *reader, size_t position,
                                     tk_node *node) {
  *node =
      (tk_node){.left = lightgbm_child(reader, lightgbm_item(reader, LIGHTGBM_LEFT, position)),
                .right = lightgbm_child(reader, lightgbm_item(reader, LIGHTGBM_RIGHT, position)),
                .feature = lightgbm_item(reader, LIGHTGBM_FEATURES, position),
                .threshold = lightgbm_item(reader, LIGHTGBM_THRESHOLDS, position),
                .cover = lightgbm_item(reader, LIGHTGBM_SPLIT_COVERS, position)};
  double decision = lightgbm_item(reader, LIGHTGBM_DECISIONS, position);
  if (!tk_is_position(decision, LIGHTGBM_MISSING_ZERO | LIGHTGBM_MISSING_NAN))
    return TK_FAIL(cx, "decision_type is out of range");
  unsigned bits = (unsigned)decision;
  if (bits & LIGHTGBM_CATEGORICAL) {
    if (!tk_is_position(node->threshold, reader->sets.size / sizeof(double)))
      return TK_FAIL(cx, "a split's categories are out of range");
    node->threshold = ((const double *)reader->sets.data)[(size_t)node->threshold];
    node->flags = TK_SPLIT_CATEGORIES;
    return TK_OK;
  }
  /* Where training saw nothing missing, NaN counts as 0. */
  bool has_default = bits & (LIGHTGBM_MISSING_ZERO | LIGHTGBM_MISSING_NAN);
  if (has_default ? (bits & LIGHTGBM_DEFAULT_LEFT) != 0 : node->threshold >= 0)
    node->flags |= TK_SPLIT_MISSING_LEFT;
  if (bits & LIGHTGBM_MISSING_ZERO)
    node->flags |= TK_SPLIT_ZERO_IS_MISSING;
  return TK_OK;
}

static tk_status make_lightgbm_terms(tk_context *cx, lightgbm_reader *reader, tk_node *leaves) {
  size_t available = lightgbm_length(reader, LIGHTGBM_TERM_FEATURES);
  size_t used = 0;
  TK_TRY(tk_array_resize(cx, &reader->terms, available + reader->splits + 1, sizeof(tk_leaf_term)));
  tk_leaf_term *term = reader->terms.data;
  for (size_t leaf = 0; leaf <= reader->splits; leaf++) {
    double count = lightgbm_item(reader, LIGHTGBM_TERM_COUNTS, leaf);
    if (!tk_is_position(count, available - used + 1))
      return TK_FAIL(cx, "num_features is out of range");
    leaves[leaf].terms = term;
    leaves[leaf].term_count = (size_t)count + 1;
    *term++ = (tk_leaf_term){0, lightgbm_item(reader, LIGHTGBM_CONSTANTS, leaf)};
    for (size_t end = used + (size_t)count; used < end; used++) {
      double feature = lightgbm_item(reader, LIGHTGBM_TERM_FEATURES, used);
      if (!tk_is_position(feature, reader->draft->header.width))
        return TK_FAIL(cx, "leaf_features is out of range");
      *term++ =
          (tk_leaf_term){(uint32_t)feature, lightgbm_item(reader, LIGHTGBM_COEFFICIENTS, used)};
    }
  }
  for (const tk_leaf_term *made = reader->terms.data; made < term; made++)
    if (!isfinite(made->coefficient))
      return TK_FAIL(cx, "a linear leaf lacks a finite coefficient");
  return TK_OK;
}

static tk_status read_lightgbm_tree(tk_context *cx, lightgbm_reader *reader, tk_text *rest,
                                    uint32_t output) {
  TK_TRY(read_lightgbm_arrays(cx, reader, rest));
  reader->sets.size = 0;
  for (size_t set = 0; set + 1 < lightgbm_length(reader, LIGHTGBM_SET_BOUNDS); set++)
    TK_TRY(add_lightgbm_set(cx, reader, set));
  size_t splits = reader->splits;
  TK_TRY(tk_array_resize(cx, &reader->nodes, 2 * splits + 1, sizeof(tk_node)));
  tk_node *nodes = reader->nodes.data;
  for (size_t i = 0; i < splits; i++)
    TK_TRY(make_lightgbm_split(cx, reader, i, &nodes[i]));
  for (size_t i = 0; i <= splits; i++)
    nodes[splits + i] = (tk_node){.is_leaf = true,
                                  .cover = lightgbm_item(reader, LIGHTGBM_LEAF_COVERS, i),
                                  .values = (double *)reader->arrays[LIGHTGBM_VALUES].data + i};
  if (lightgbm_item(reader, LIGHTGBM_IS_LINEAR, 0) == 1)
    TK_TRY(make_lightgbm_terms(cx, reader, nodes + splits));
  return tk_draft_add_tree(cx, reader->draft, nodes, 2 * splits + 1, output, 1);
}

static tk_status read_lightgbm_forest(tk_context *cx, lightgbm_reader *reader, tk_text *rest) {
  uint32_t outputs = reader->draft->header.outputs;
  size_t count = 0;
  while (tk_lightgbm_starts(*rest, "Tree=")) {
    tk_lightgbm_take(rest, '\n');
    tk_status status = read_lightgbm_tree(cx, reader, rest, (uint32_t)(count % outputs));
    TK_TRY(TK_AT(cx, status, "tree %zu", count));
    if (++count % outputs == 0)
      TK_TRY(tk_draft_end_iteration(cx, reader->draft));
  }
  return count % outputs ? TK_FAIL(cx, "the trees do not make whole iterations") : TK_OK;
}

tk_status tk_read_lightgbm_trees(tk_context *cx, tk_draft *draft, tk_text *rest) {
  lightgbm_reader reader = {.draft = draft};
  tk_status status = read_lightgbm_forest(cx, &reader, rest);
  for (int i = 0; i < LIGHTGBM_ARRAY_COUNT; i++)
    tk_array_free(cx, &reader.arrays[i]);
  tk_array_free(cx, &reader.nodes);
  tk_array_free(cx, &reader.terms);
  tk_array_free(cx, &reader.codes);
  tk_array_free(cx, &reader.sets);
  return status;
}

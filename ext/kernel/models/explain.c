/* What each feature adds to a margin: exact Shapley values.
 *
 * For a tree they are those of TreeSHAP (Lundberg and others, 2020), computed as an integral. Let z
 * be the share of the training rows that pass a path's tests of one feature, and o be 1 if this row
 * passes them, else 0. A leaf of value v gives that feature
 *
 *     v · (o − z) · ∫ ∏ f(t) dt,  over t from 0 to 1, where f(t) = z·(1 − t) + o·t,
 *
 * and the product is over the path's other features. That is a polynomial, so Gauss–Legendre
 * quadrature with half as many points as there are features is exact. As in Linear TreeShap (Yu and
 * others, 2022), products pass down the tree and sums pass up, and each edge credits its feature
 * with the change in (o − z)/f. No step divides by a share, so none loses precision to a rare path.
 */
#include "score.h"

#include "walk.h"

enum { EXPLAIN_MAX_DEPTH = 1000 };

/* A split on the path from the root. */
typedef struct shap_frame {
  tk_subtree at;
  uint32_t feature;
  int next_side; /* 0 is left, 1 is right, and 2 is done */
  bool row_goes_right;
  bool passed_before, passed; /* o: above this split, and with the side being visited */
  double share_before, share; /* z, likewise */
  double reach;               /* the share of the training rows that come here */
} shap_frame;

typedef struct explainer {
  const tk_model *model;
  const tk_features *row;
  tk_grouping grouping;
  bool single;
  size_t depth, points;
  double *nodes;           /* of the quadrature */
  double *products, *sums; /* [depth + 1, points] */
  shap_frame *frames;
  double *out; /* the present output's row */
} explainer;

/* Newton's method on the Legendre polynomial, from its recurrence. */
static void find_quadrature(size_t count, double *nodes, double *weights) {
  double n = (double)count;
  for (size_t i = 0; i < count; i++) {
    double x = cos(3.141592653589793 * ((double)i + 0.75) / (n + 0.5));
    double slope = 1;
    for (int round = 0; round < 6; round++) {
      double value = 1;
      double previous = 0;
      for (size_t degree = 1; degree <= count; degree++) {
        double k = (double)degree;
        double next = ((2 * k - 1) * x * value - (k - 1) * previous) / k;
        previous = value;
        value = next;
      }
      slope = n * (x * value - previous) / (x * x - 1);
      x -= value / slope;
    }
    nodes[i] = (1 + x) / 2;
    weights[i] = 1 / ((1 - x * x) * slope * slope);
  }
}

static tk_status enter_shap_split(tk_context *cx, explainer *e, size_t level, tk_subtree at,
                                  double reach) {
  const tk_stored_split *split = tk_model_split(e->model, at.first_split, e->single);
  if (level >= e->depth || split->feature >= e->model->header.width)
    return tk_fail_damaged_model(cx, "trees");
  double value = tk_feature_value(e->row, split->feature, e->single);
  shap_frame *frame = &e->frames[level];
  *frame = (shap_frame){.at = at,
                        .feature = split->feature,
                        .row_goes_right = tk_goes_right(e->model, split, value, e->single),
                        .passed_before = true,
                        .share_before = 1,
                        .reach = reach};
  for (size_t above = level; above-- > 0;) {
    if (e->frames[above].feature == frame->feature) {
      frame->passed_before = e->frames[above].passed;
      frame->share_before = e->frames[above].share;
      break;
    }
  }
  memset(e->sums + level * e->points, 0, e->points * sizeof(double));
  return tk_tick(cx, 16 * e->points);
}

/* Goes down one side: the feature's factor in the product is replaced. */
static void descend_shap_edge(explainer *e, size_t level, bool right, double share) {
  shap_frame *frame = &e->frames[level];
  const double *above = e->products + level * e->points;
  double *below = e->products + (level + 1) * e->points;
  frame->passed = frame->passed_before && right == frame->row_goes_right;
  frame->share = frame->share_before * share;
  for (size_t q = 0; q < e->points; q++) {
    double t = e->nodes[q];
    double ratio = share;
    if (frame->passed_before)
      ratio =
          (frame->share * (1 - t) + (frame->passed ? t : 0)) / (frame->share_before * (1 - t) + t);
    below[q] = above[q] * ratio;
  }
}

/* Comes back up with the side's sums. Where o is 0, (o − z)/f is −1/(1 − t) whatever z is. */
static void ascend_shap_edge(explainer *e, size_t level) {
  const shap_frame *frame = &e->frames[level];
  const double *below = e->sums + (level + 1) * e->points;
  double *above = e->sums + level * e->points;
  for (size_t q = 0; q < e->points; q++)
    above[q] += below[q];
  if (!frame->passed_before)
    return;
  double credit = 0;
  for (size_t q = 0; q < e->points; q++) {
    double t = e->nodes[q];
    double before = (1 - frame->share_before) / (frame->share_before * (1 - t) + t);
    double now = frame->passed ? (1 - frame->share) / (frame->share * (1 - t) + t) : -1 / (1 - t);
    credit += below[q] * (now - before);
  }
  e->out[tk_grouping_column(e->grouping, frame->feature)] += credit;
}

/* Leaf i of the tree is the stored number first_value + i * stride. */
static tk_status explain_tree(tk_context *cx, explainer *e, tk_tree tree, size_t first_value,
                              size_t stride) {
  const char *leaves = e->model->sections[TK_SECTION_LEAVES].bytes;
  const char *shares = e->model->sections[TK_SECTION_SHARES].bytes;
  double *bias = &e->out[e->grouping.count];
  if (tree.split_count == 0) {
    *bias += tk_stored_number(leaves, first_value, e->single);
    return TK_OK;
  }
  TK_TRY(enter_shap_split(cx, e, 0, (tk_subtree){tree.first_split, tree.split_count, 0}, 1));
  for (size_t level = 0;;) {
    shap_frame *frame = &e->frames[level];
    if (frame->next_side == 2) {
      if (level == 0)
        return TK_OK;
      ascend_shap_edge(e, --level);
      continue;
    }
    bool right = frame->next_side++;
    size_t position = frame->at.first_split;
    double share = tk_stored_number(shares, 2 * position + right, e->single);
    tk_subtree child =
        tk_subtree_child(frame->at, tk_model_split(e->model, position, e->single), right);
    descend_shap_edge(e, level, right, share);
    if (child.splits > 0) {
      TK_TRY(enter_shap_split(cx, e, ++level, child, frame->reach * share));
      continue;
    }
    double value = tk_stored_number(leaves, first_value + child.first_leaf * stride, e->single);
    *bias += value * frame->reach * share;
    for (size_t q = (level + 1) * e->points; q < (level + 2) * e->points; q++)
      e->sums[q] = value * e->products[q];
    ascend_shap_edge(e, level);
  }
}

static tk_status explain_forest(tk_context *cx, explainer *e, tk_array *memory, double *out) {
  size_t outputs = e->model->header.outputs;
  size_t numbers = (1 + 2 * (e->depth + 1)) * e->points;
  TK_TRY(tk_array_grow(cx, memory, numbers * sizeof(double) + e->depth * sizeof(shap_frame)));
  e->nodes = memory->data;
  e->products = e->nodes + e->points;
  e->sums = e->products + (e->depth + 1) * e->points;
  e->frames = (shap_frame *)(e->nodes + numbers);
  /* The product at the root is 1, so it can carry the weights of the points. */
  find_quadrature(e->points, e->nodes, e->products);
  for (size_t i = 0; i < tk_model_tree_count(e->model); i++) {
    tk_tree tree = tk_model_tree(e->model, i);
    bool vectors = tree.output == TK_EVERY_OUTPUT;
    size_t stride = vectors ? outputs : 1;
    for (size_t k = 0; k < stride; k++) {
      e->out = out + (vectors ? k : tree.output) * (e->grouping.count + 1);
      TK_TRY(explain_tree(cx, e, tree, tree.first_leaf + k, stride));
    }
  }
  return TK_OK;
}

static tk_status explain_trees(tk_context *cx, const tk_model *model, const tk_features *row,
                               tk_grouping grouping, double *out) {
  size_t depth = model->header.depth;
  if (model->sections[TK_SECTION_TERMS].size)
    return TK_FAIL(cx, "a model with linear leaves cannot be explained");
  if (model->sections[TK_SECTION_SPLITS].size && !model->sections[TK_SECTION_SHARES].size)
    return TK_FAIL(cx, "the model cannot be explained: its file does not say how many training "
                       "rows reached each node");
  if (depth > EXPLAIN_MAX_DEPTH)
    return TK_FAIL(cx, "a tree more than %d deep cannot be explained", EXPLAIN_MAX_DEPTH);
  explainer e = {.model = model,
                 .row = row,
                 .grouping = grouping,
                 .single = tk_model_is_single(model),
                 .depth = depth,
                 .points = (tk_min_size(tk_max_size(depth, 1), model->header.width) + 1) / 2};
  tk_array memory = {0};
  tk_status status = explain_forest(cx, &e, &memory, out);
  tk_array_free(cx, &memory);
  return status;
}

static void explain_linear(const tk_model *model, const tk_features *row, tk_grouping grouping,
                           double *out) {
  size_t outputs = model->header.outputs;
  const tk_f64 *weights = (const tk_f64 *)model->sections[TK_SECTION_WEIGHTS].bytes;
  for (size_t i = 0; i < row->count; i++) {
    uint32_t feature = row->positions ? row->positions[i] : (uint32_t)i;
    size_t column = tk_grouping_column(grouping, feature);
    for (size_t k = 0; k < outputs; k++)
      out[k * (grouping.count + 1) + column] += weights[feature * outputs + k] * row->values[i];
  }
}

tk_status tk_explain(tk_context *cx, const tk_model *model, const tk_features *row,
                     tk_grouping grouping, double *out) {
  size_t outputs = model->header.outputs;
  size_t count = outputs * (grouping.count + 1);
  const tk_f64 *intercepts = (const tk_f64 *)model->sections[TK_SECTION_INTERCEPTS].bytes;
  memset(out, 0, count * sizeof *out);
  for (size_t k = 0; k < outputs; k++)
    out[k * (grouping.count + 1) + grouping.count] = intercepts[k];
  if (model->header.kind == TK_MODEL_LINEAR)
    explain_linear(model, row, grouping, out);
  else
    TK_TRY(explain_trees(cx, model, row, grouping, out));
  double divisor = tk_model_divisor(model);
  for (size_t i = 0; i < count; i++)
    out[i] /= divisor;
  return tk_tick(cx, count);
}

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

#include "../base/vector.h"
#include "walk.h"

enum { EXPLAIN_MAX_DEPTH = 1000, SHAP_LANES = 4, SHAP_STEPS_PER_POLL = 1024 };

/* A split on the path from the root, and the side of it that is being visited. */
typedef struct shap_frame {
  tk_subtree at;
  uint32_t feature;
  uint32_t prior; /* the nearest level above with this feature, or 0 */
  int next_side;  /* 0 is left, 1 is right, and 2 is done */
  bool row_goes_right;
  double reach; /* the share of the training rows that come to the split */
  /* o and z, with this side. Once o is 0, z is kept as 1: it is in the product already, and
   * (o − z)/f is −1/(1 − t) whatever it is. */
  double passed, share;
} shap_frame;

/* A level's numbers at SHAP_LANES points of the quadrature. */
typedef struct shap_points {
  tk_f64x4 product;       /* of the path's factors, with this side */
  tk_f64x4 inverse, rate; /* 1/f and (o − z)/f, likewise */
  tk_f64x4 sum,
      credit; /* of the sides that are done: leaves times products, and the feature's part */
} shap_points;

/* The root is at level 1. Level 0 stands for a feature that the path has not tested. */
typedef struct explainer {
  const tk_model *model;
  const tk_features *row;
  tk_grouping grouping;
  size_t depth;
  size_t groups;       /* of SHAP_LANES points */
  tk_f64x4 *nodes;     /* [groups] */
  shap_points *points; /* [depth + 1, groups] */
  shap_frame *frames;  /* [depth + 1] */

  /* Leaf i of the present tree is the stored number first_value + i * stride. */
  size_t first_value, stride;
  double *out;  /* the row of its output */
  size_t level; /* 0 once it is done */
  bool is_damaged;
} explainer;

/* Newton's method on the Legendre polynomial, from its recurrence. */
static void find_quadrature(explainer *e) {
  size_t count = e->groups * SHAP_LANES;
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
    shap_points *top = &e->points[i / SHAP_LANES];
    e->nodes[i / SHAP_LANES][i % SHAP_LANES] = (1 + x) / 2;
    /* The product at the root is 1, so it can carry the weights of the points. */
    top->product[i % SHAP_LANES] = 1 / ((1 - x * x) * slope * slope);
    top->inverse[i % SHAP_LANES] = 1;
  }
}

TK_INLINE bool enter_shap_split(explainer *e, size_t level, tk_subtree at, double reach,
                                size_t groups, bool single) {
  const tk_stored_split *split = tk_model_split(e->model, at.first_split, single);
  uint32_t feature = split->feature;
  if (level > e->depth || feature >= e->model->header.width)
    return false;
  uint32_t prior = 0;
  for (uint32_t above = 1; above < level; above++)
    prior = e->frames[above].feature == feature ? above : prior;
  shap_frame *frame = &e->frames[level];
  frame->at = at;
  frame->feature = feature;
  frame->prior = prior;
  frame->next_side = 0;
  frame->row_goes_right =
      tk_goes_right(e->model, split, tk_feature_value(e->row, feature, single), single);
  frame->reach = reach;
  for (shap_points *here = e->points + level * groups; groups-- > 0; here++)
    here->sum = here->credit = (tk_f64x4){0};
  return true;
}

/* Goes down one side: the feature's factor in the product is replaced. */
TK_INLINE void descend_shap_edge(explainer *e, size_t level, bool right, double side_share,
                                 size_t groups) {
  shap_frame *frame = &e->frames[level];
  const shap_frame *prior = &e->frames[frame->prior];
  double passed = prior->passed * (right == frame->row_goes_right);
  double share = prior->share * side_share;
  double kept = passed * share + (1 - passed);
  frame->passed = passed;
  frame->share = kept;
  for (size_t g = 0; g < groups; g++) {
    shap_points *here = &e->points[level * groups + g];
    tk_f64x4 t = e->nodes[g];
    tk_f64x4 ratio = (share * (1 - t) + passed * t) * e->points[frame->prior * groups + g].inverse;
    here->product = e->points[(level - 1) * groups + g].product * ratio;
    here->inverse = 1 / (kept * (1 - t) + passed * t);
    here->rate = (passed - kept) * here->inverse;
  }
}

/* Comes back up a side, from the split below it or else from a leaf of this value. */
TK_INLINE void ascend_shap_edge(explainer *e, size_t level, bool from_leaf, double value,
                                size_t groups) {
  for (size_t g = 0; g < groups; g++) {
    shap_points *here = &e->points[level * groups + g];
    tk_f64x4 sum = value * here->product;
    if (!from_leaf)
      sum = here[groups].sum;
    here->sum += sum;
    here->credit += sum * (here->rate - e->points[e->frames[level].prior * groups + g].rate);
  }
}

TK_INLINE void credit_shap_split(explainer *e, size_t level, size_t groups) {
  tk_f64x4 credit = e->points[level * groups].credit;
  for (size_t g = 1; g < groups; g++)
    credit += e->points[level * groups + g].credit;
  e->out[tk_grouping_column(e->grouping, e->frames[level].feature)] +=
      (credit[0] + credit[1]) + (credit[2] + credit[3]);
}

TK_INLINE void take_shap_steps(explainer *e, size_t groups, bool single) {
  const char *leaves = e->model->sections[TK_SECTION_LEAVES].bytes;
  const char *shares = e->model->sections[TK_SECTION_SHARES].bytes;
  size_t level = e->level;
  double bias = 0;
  for (int steps = SHAP_STEPS_PER_POLL; steps > 0 && level > 0; steps--) {
    shap_frame *frame = &e->frames[level];
    if (frame->next_side == 2) {
      credit_shap_split(e, level, groups);
      if (--level > 0)
        ascend_shap_edge(e, level, false, 0, groups);
      continue;
    }
    bool right = frame->next_side++;
    size_t position = frame->at.first_split;
    double share = tk_stored_number(shares, 2 * position + right, single);
    tk_subtree child =
        tk_subtree_child(frame->at, tk_model_split(e->model, position, single), right);
    descend_shap_edge(e, level, right, share, groups);
    if (child.splits == 0) {
      double value =
          tk_stored_number(leaves, e->first_value + child.first_leaf * e->stride, single);
      bias += value * frame->reach * share;
      ascend_shap_edge(e, level, true, value, groups);
    } else if (!enter_shap_split(e, ++level, child, frame->reach * share, groups, single)) {
      e->is_damaged = true;
      break;
    }
  }
  e->level = level;
  e->out[e->grouping.count] += bias;
}

/* One group serves trees up to 8 deep, which most are. */
TK_INLINE void advance_shap_loop(explainer *e) {
  bool single = tk_model_is_single(e->model);
  if (e->groups == 1)
    take_shap_steps(e, 1, single);
  else
    take_shap_steps(e, e->groups, single);
}
TK_VECTORIZE(advance_shap, (explainer * e), (e))

static tk_status explain_tree(tk_context *cx, explainer *e, tk_tree tree) {
  bool single = tk_model_is_single(e->model);
  if (tree.split_count == 0) {
    e->out[e->grouping.count] +=
        tk_stored_number(e->model->sections[TK_SECTION_LEAVES].bytes, e->first_value, single);
    return tk_tick(cx, 16);
  }
  tk_subtree root = {tree.first_split, tree.split_count, 0};
  e->level = 1;
  e->is_damaged = !enter_shap_split(e, 1, root, 1, e->groups, single);
  while (e->level > 0 && !e->is_damaged) {
    advance_shap(cx, e);
    TK_TRY(tk_tick(cx, 16 * e->groups * tk_min_size(tree.split_count, SHAP_STEPS_PER_POLL)));
  }
  return e->is_damaged ? tk_fail_damaged_model(cx, "trees") : TK_OK;
}

static tk_status explain_forest(tk_context *cx, explainer *e, tk_array *memory, double *out) {
  size_t levels = e->depth + 1;
  size_t size =
      e->groups * (sizeof *e->nodes + levels * sizeof *e->points) + levels * sizeof *e->frames;
  TK_TRY(tk_array_grow(cx, memory, size));
  e->nodes = memset(memory->data, 0, size);
  e->points = (shap_points *)(e->nodes + e->groups);
  e->frames = (void *)(e->points + levels * e->groups);
  e->frames[0].passed = e->frames[0].share = 1;
  find_quadrature(e);
  for (size_t i = 0; i < tk_model_tree_count(e->model); i++) {
    tk_tree tree = tk_model_tree(e->model, i);
    bool vectors = tree.output == TK_EVERY_OUTPUT;
    e->stride = vectors ? e->model->header.outputs : 1;
    for (size_t k = 0; k < e->stride; k++) {
      e->out = out + (vectors ? k : tree.output) * (e->grouping.count + 1);
      e->first_value = tree.first_leaf + k;
      TK_TRY(explain_tree(cx, e, tree));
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
  size_t path_features = tk_min_size(tk_max_size(depth, 1), model->header.width);
  explainer e = {.model = model,
                 .row = row,
                 .grouping = grouping,
                 .depth = depth,
                 .groups = (path_features - 1) / (2 * (size_t)SHAP_LANES) + 1};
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

/* Even a feature that a sparse row lacks is some way from its mean. The bias takes the margin of
 * the means themselves. */
static void explain_from_means(const tk_model *model, const tk_features *row, tk_grouping grouping,
                               double *out) {
  size_t outputs = model->header.outputs, entry = 0, column = 0;
  const tk_f64 *weights = (const tk_f64 *)model->sections[TK_SECTION_WEIGHTS].bytes;
  const tk_f64 *means = tk_model_means(model);
  for (uint32_t feature = 0; feature < model->header.width; feature++, weights += outputs) {
    bool stored = entry < row->count && (!row->positions || row->positions[entry] == feature);
    double value = stored ? row->values[entry++] : 0;
    double distance = isfinite(value) ? value - means[feature] : 0;
    while (column + 1 < grouping.count &&
           (grouping.ends ? grouping.ends[column] : column + 1) <= feature)
      column++;
    for (size_t k = 0; k < outputs; k++) {
      out[k * (grouping.count + 1) + column] += weights[k] * distance;
      out[k * (grouping.count + 1) + grouping.count] += weights[k] * means[feature];
    }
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
  if (tk_model_means(model))
    explain_from_means(model, row, grouping, out);
  else if (tk_model_has_weights(model))
    explain_linear(model, row, grouping, out);
  if (model->header.kind != TK_MODEL_LINEAR)
    TK_TRY(explain_trees(cx, model, row, grouping, out));
  double divisor = tk_model_divisor(model);
  for (size_t i = 0; i < count; i++)
    out[i] /= divisor;
  return tk_tick(cx, count + model->sections[TK_SECTION_WEIGHTS].size / sizeof(double));
}

/* A task takes a few columns. It fills their part of the smaller child's histogram, subtracts that
 * from the parent's to get the larger child's, and searches both. */
#include "grower.h"

enum { SMALLER_CHILD, LARGER_CHILD, CHILD_COUNT, STEPS_PER_GROWING_JOB = 1 << 24 };

typedef struct tree_growth {
  const tk_context *cx;
  tk_grower *grower;
  const tk_tree_task *task;
  uint64_t random;
  size_t columns, byte_columns; /* These count what the tree has drawn. */
  size_t byte_tasks, tasks, first_task;
  tk_row_span span;
  tk_sums *histograms[CHILD_COUNT];      /* The root has no larger sibling. */
  tk_split_search searches[CHILD_COUNT]; /* That of a leaf which cannot split has no histogram. */
} tree_growth;

static size_t column_task_count(size_t byte_columns) {
  return (byte_columns + TK_COLUMNS_ABREAST - 1) / TK_COLUMNS_ABREAST;
}

tk_status tk_grower_start(tk_context *cx, tk_grower *grower, size_t leaves) {
  const tk_binned *binned = grower->binned;
  size_t rows = binned->rows, columns = binned->column_count;
  TK_TRY(tk_array_resize(cx, &grower->nodes, 2 * leaves, sizeof(tk_grown_node)));
  TK_TRY(tk_array_resize(cx, &grower->leaves, leaves, sizeof(tk_leaf)));
  TK_TRY(tk_array_resize(cx, &grower->sums, rows, sizeof(tk_sums)));
  TK_TRY(tk_array_resize(cx, &grower->histograms, binned->slots, leaves * sizeof(tk_sums)));
  TK_TRY(tk_array_resize(cx, &grower->order, rows, sizeof(uint32_t)));
  TK_TRY(tk_array_resize(cx, &grower->spare_order, rows, sizeof(uint32_t)));
  TK_TRY(tk_array_resize(cx, &grower->spread, rows, columns - binned->byte_columns));
  TK_TRY(
      tk_array_resize(cx, &grower->block_lefts, rows / TK_PARTITION_BLOCK + 1, sizeof(uint32_t)));
  TK_TRY(tk_array_resize(cx, &grower->columns, columns, sizeof(uint32_t)));
  TK_TRY(tk_array_resize(cx, &grower->drawn, columns, CHILD_COUNT * sizeof(bool)));
  return tk_array_resize(cx, &grower->task_splits, column_task_count(columns) + 1,
                         CHILD_COUNT * sizeof(tk_leaf_split));
}

void tk_grower_free(tk_context *cx, tk_grower *grower) {
  tk_array *arrays[] = {&grower->nodes,      &grower->leaves,      &grower->sums,
                        &grower->histograms, &grower->order,       &grower->spare_order,
                        &grower->spread,     &grower->block_lefts, &grower->columns,
                        &grower->drawn,      &grower->task_splits};
  for (size_t i = 0; i < TK_COUNT_OF(arrays); i++)
    tk_array_free(cx, arrays[i]);
}

static tk_sampler column_sampler(tree_growth *growth, size_t columns, double share) {
  return (tk_sampler){(int64_t)ceil(share * (double)columns), (int64_t)columns,
                      tk_random_bits(&growth->random)};
}

/* The sparse column is always drawn, since its features are drawn one by one. */
static void draw_tree_columns(tree_growth *growth) {
  const tk_binned *binned = growth->grower->binned;
  uint32_t *columns = growth->grower->columns.data;
  tk_sampler sampler =
      column_sampler(growth, binned->byte_columns, growth->task->shape->tree_share);
  for (uint32_t c = 0; c < binned->column_count; c++)
    if (c == binned->byte_columns || tk_sampler_takes(&sampler))
      columns[growth->columns++] = c;
  size_t sparse = binned->column_count - binned->byte_columns;
  growth->byte_columns = growth->columns - sparse;
  growth->byte_tasks = column_task_count(growth->byte_columns);
  growth->tasks = growth->byte_tasks + sparse;
}

static tk_sums *histogram_of_leaf(const tk_grower *grower, const tk_leaf *leaf) {
  size_t number = (size_t)(leaf - (const tk_leaf *)grower->leaves.data);
  return (tk_sums *)grower->histograms.data + number * grower->binned->slots;
}

static bool leaf_may_split(const tree_growth *growth, const tk_leaf *leaf) {
  const tk_tree_shape *shape = growth->task->shape;
  return growth->grower->leaf_count < shape->leaves && leaf->depth < shape->depth &&
         leaf->training.count / 2 >= shape->min_rows;
}

static void prepare_leaf_search(tree_growth *growth, int child, const tk_leaf *leaf) {
  const tk_tree_shape *shape = growth->task->shape;
  growth->histograms[child] = leaf ? histogram_of_leaf(growth->grower, leaf) : NULL;
  growth->searches[child].histogram = NULL;
  if (!leaf || !leaf_may_split(growth, leaf))
    return;
  growth->searches[child] =
      (tk_split_search){.cx = growth->cx,
                        .binned = growth->grower->binned,
                        .histogram = growth->histograms[child],
                        .total = leaf->total,
                        .layout = growth->task->layout,
                        .min_rows = shape->min_rows,
                        .l2 = fmin(fmax(shape->l2 * growth->task->curvature_scale, 1), 1e100),
                        .sparse_share = shape->tree_share * shape->column_share,
                        .thresholds = shape->thresholds,
                        .noise = shape->noise,
                        .random = tk_random_bits(&growth->random)};
  bool *drawn = (bool *)growth->grower->drawn.data + (size_t)child * growth->columns;
  tk_sampler sampler = column_sampler(growth, growth->byte_columns, shape->column_share);
  for (size_t c = 0; c < growth->columns; c++)
    drawn[c] = c == growth->byte_columns || tk_sampler_takes(&sampler);
}

static void run_column_task(void *user, size_t task, int worker) {
  const tree_growth *growth = user;
  const tk_grower *grower = growth->grower;
  const uint32_t *columns = grower->columns.data;
  size_t first = growth->byte_columns, end = growth->columns;
  (void)worker;
  task += growth->first_task;
  if (task < growth->byte_tasks) {
    first = (size_t)((uint64_t)task * growth->byte_columns / growth->byte_tasks);
    end = (size_t)((uint64_t)(task + 1) * growth->byte_columns / growth->byte_tasks);
  }
  tk_fill_histogram(grower->binned, columns + first, end - first, growth->span, grower->sums.data,
                    growth->histograms[SMALLER_CHILD], growth->histograms[LARGER_CHILD]);
  for (size_t child = 0; child < CHILD_COUNT; child++) {
    const bool *drawn = (const bool *)grower->drawn.data + child * growth->columns;
    tk_leaf_split best = {0};
    for (size_t c = first; c < end && growth->searches[child].histogram; c++)
      if (drawn[c])
        tk_search_column(&growth->searches[child], columns[c], &best);
    ((tk_leaf_split *)grower->task_splits.data)[task * CHILD_COUNT + child] = best;
  }
}

/* The larger leaf has its parent's histogram, or is NULL. */
static tk_status find_leaf_splits(tk_context *cx, tree_growth *growth, tk_leaf *smaller,
                                  tk_leaf *larger) {
  const tk_grower *grower = growth->grower;
  tk_leaf *leaves[CHILD_COUNT] = {smaller, larger};
  if (!leaf_may_split(growth, larger ? larger : smaller))
    return TK_OK;
  for (int child = 0; child < CHILD_COUNT; child++)
    prepare_leaf_search(growth, child, leaves[child]);
  growth->span = smaller->training;
  size_t steps = 4 * (growth->span.count + grower->binned->slots / tk_max_size(growth->tasks, 1));
  size_t abreast = tk_max_size(STEPS_PER_GROWING_JOB / steps, TK_MAX_WORKERS);
  for (growth->first_task = 0; growth->first_task < growth->tasks; growth->first_task += abreast) {
    size_t count = tk_min_size(growth->tasks - growth->first_task, abreast);
    size_t job_steps = tk_multiply_sizes(count, steps);
    tk_workers_run(tk_grower_workers(grower, job_steps), count, run_column_task, growth);
    TK_TRY(tk_tick(cx, job_steps));
  }
  const tk_leaf_split *splits = grower->task_splits.data;
  for (size_t i = 0; i < growth->tasks * CHILD_COUNT; i++)
    if (leaves[i % CHILD_COUNT] && splits[i].gain > leaves[i % CHILD_COUNT]->split.gain)
      leaves[i % CHILD_COUNT]->split = splits[i];
  return TK_OK;
}

/* Writes a split as the model will test it, and gives the children their nodes. */
static void write_split_node(tk_grower *grower, const tk_leaf *parent, tk_leaf *left,
                             tk_leaf *right) {
  const tk_binned *binned = grower->binned;
  const tk_binned_feature *feature = tk_binned_feature_at(binned, parent->split.feature);
  const tk_binned_column *column = tk_binned_column_at(binned, feature->column);
  tk_grown_node *nodes = grower->nodes.data, *node = &nodes[parent->node];
  *node = (tk_grown_node){.left = (uint32_t)(2 * grower->leaf_count - 1),
                          .position = feature->position,
                          .threshold = ((const float *)binned->thresholds.data)[parent->split.slot],
                          .missing_right = parent->split.missing_right};
  nodes[node->left] = nodes[node->left + 1] = (tk_grown_node){0};
  /* No threshold has every number above it, so there the sides change places. */
  bool swaps = column->form == TK_DENSE_COLUMN && parent->split.slot == feature->first_slot;
  left->node = node->left + swaps;
  right->node = node->left + !swaps;
  if (swaps) {
    node->threshold = INFINITY;
    node->missing_right = true;
  } else if (column->form == TK_DENSE_COLUMN &&
             !histogram_of_leaf(grower, parent)[column->first_slot]) {
    /* With no missing value to learn from, a later one goes with most of the rows. */
    node->missing_right = right->training.count > left->training.count;
  }
}

static tk_status split_leaf(tk_context *cx, tree_growth *growth, tk_leaf *parent) {
  tk_grower *grower = growth->grower;
  tk_leaf left = {.total = parent->total - parent->split.right, .depth = parent->depth + 1};
  tk_leaf right = {.total = parent->split.right, .depth = parent->depth + 1};
  tk_center_split(grower->binned, histogram_of_leaf(grower, parent), &parent->split);
  tk_partition_leaf(grower, parent, &left, &right);
  write_split_node(grower, parent, &left, &right);
  TK_TRY(tk_tick(cx, parent->training.count + parent->held_out.count + 256));
  bool left_is_smaller = left.training.count < right.training.count;
  tk_leaf *added = (tk_leaf *)grower->leaves.data + grower->leaf_count++;
  *added = left_is_smaller ? left : right;
  *parent = left_is_smaller ? right : left;
  return find_leaf_splits(cx, growth, added, parent);
}

tk_status tk_grow_tree(tk_context *cx, tk_grower *grower, const tk_tree_task *task) {
  tree_growth growth = {.cx = cx, .grower = grower, .task = task, .random = task->random};
  tk_leaf *leaves = grower->leaves.data;
  uint32_t *order =
      memcpy(grower->order.data, task->rows, (task->training + task->held_out) * sizeof *order);
  tk_sums total = 0;
  assert(task->shape->leaves <= grower->leaves.size / sizeof *leaves);
  for (size_t i = 0; i < task->training; i++)
    total += ((const tk_sums *)grower->sums.data)[order[i]];
  *leaves = (tk_leaf){.training = {order, task->training},
                      .held_out = {order + task->training, task->held_out},
                      .total = total};
  *(tk_grown_node *)grower->nodes.data = (tk_grown_node){0};
  grower->leaf_count = 1;
  draw_tree_columns(&growth);
  TK_TRY(find_leaf_splits(cx, &growth, leaves, NULL));
  while (grower->leaf_count < task->shape->leaves) {
    tk_leaf *best = leaves;
    for (tk_leaf *leaf = leaves + 1; leaf < leaves + grower->leaf_count; leaf++)
      best = leaf->split.gain > best->split.gain ? leaf : best;
    if (best->split.gain == 0)
      break;
    TK_TRY(split_leaf(cx, &growth, best));
  }
  return TK_OK;
}

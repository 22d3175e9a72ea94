/* Adds up a model's margins: blocks of rows against runs of trees.
 *
 * Each sum starts at the intercept and takes the trees in order, in the library's own precision, so
 * the quantized trees, the walk and the library agree. */
#include "score.h"

#include "walk.h"

enum {
  WALKS_ABREAST = 16, /* walks that advance together, so that their waits for memory overlap */
  QUANTIZED_LEAST_ROWS = 32,  /* Fewer are quicker to walk than a block is to test. */
  QUANTIZED_AFTER_ROWS = 200, /* about as many as could be walked while it is built */
  STEPS_PER_JOB = 4096        /* for each row, between polls */
};

typedef struct scoring {
  const tk_context *cx;
  const tk_model *model;
  const tk_feature_batch *batch;
  const tk_quantized_trees *quantized; /* NULL to walk every tree */
  int8_t *lanes;
  void *sums; /* [outputs, rows], of the model's stored numbers */
  size_t first_tree, end_tree;
} scoring;

TK_INLINE void add_to_sum(void *sums, size_t position, double value, bool single) {
  if (single)
    ((float *)sums)[position] += (float)value;
  else
    ((double *)sums)[position] += value;
}

/* If a feature of a linear leaf is missing, the leaf has its plain value. */
static double linear_leaf_value(const tk_model *model, size_t leaf, const tk_features *row,
                                double plain) {
  const tk_u32 *ends = (const tk_u32 *)model->sections[TK_SECTION_TERM_ENDS].bytes;
  const tk_leaf_term *terms = (const tk_leaf_term *)model->sections[TK_SECTION_TERMS].bytes;
  size_t start = leaf ? ends[leaf - 1] : 0;
  size_t end = ends[leaf];
  if (start >= end || end > tk_section_count(model, TK_SECTION_TERMS, sizeof *terms))
    return plain;
  double sum = terms[start].coefficient;
  for (size_t i = start + 1; i < end; i++) {
    double value = tk_feature_value(row, terms[i].feature, false);
    if (isnan(value))
      return plain;
    sum += terms[i].coefficient * value;
  }
  return sum;
}

TK_INLINE void add_leaf(const scoring *job, tk_tree tree, size_t leaf, const tk_features *features,
                        size_t row, bool single) {
  const tk_model *model = job->model;
  const char *leaves = model->sections[TK_SECTION_LEAVES].bytes;
  size_t rows = job->batch->count;
  if (tree.output == TK_EVERY_OUTPUT) {
    size_t first = tree.first_leaf + leaf * model->header.outputs;
    for (size_t k = 0; k < model->header.outputs; k++)
      add_to_sum(job->sums, k * rows + row, tk_stored_number(leaves, first + k, single), single);
    return;
  }
  double value = tk_stored_number(leaves, tree.first_leaf + leaf, single);
  if (!single && model->sections[TK_SECTION_TERM_ENDS].size)
    value = linear_leaf_value(model, tree.first_leaf + leaf, features, value);
  add_to_sum(job->sums, tree.output * rows + row, value, single);
}

/* Walk i is for rows[i * stride]. Each ends at a leaf. */
TK_INLINE void finish_walks(const tk_model *restrict model, tk_subtree *restrict walks,
                            size_t count, const tk_features *restrict rows, size_t stride,
                            bool single) {
  for (uint32_t unfinished = 1; unfinished;) {
    unfinished = 0;
    for (size_t i = 0; i < count; i++) {
      if (__builtin_expect(walks[i].splits > 0, 1))
        walks[i] = tk_subtree_step(model, walks[i], &rows[i * stride], single);
      unfinished |= walks[i].splits;
    }
  }
}

TK_INLINE void walk_rows(const scoring *job, tk_tree tree, const tk_features *rows, size_t first,
                         size_t count, bool single) {
  for (size_t start = 0; start < count; start += WALKS_ABREAST) {
    tk_subtree walks[WALKS_ABREAST];
    size_t abreast = tk_min_size(count - start, WALKS_ABREAST);
    for (size_t i = 0; i < abreast; i++)
      walks[i] = (tk_subtree){tree.first_split, tree.split_count, 0};
    finish_walks(job->model, walks, abreast, rows + start, 1, single);
    for (size_t i = 0; i < abreast; i++)
      add_leaf(job, tree, walks[i].first_leaf, &rows[start + i], first + start + i, single);
  }
}

/* A row on its own goes down several trees at a time instead. */
TK_INLINE void walk_trees(const scoring *job, const tk_features *features, size_t row,
                          bool single) {
  for (size_t start = job->first_tree; start < job->end_tree; start += WALKS_ABREAST) {
    tk_tree trees[WALKS_ABREAST];
    tk_subtree walks[WALKS_ABREAST];
    size_t abreast = tk_min_size(job->end_tree - start, WALKS_ABREAST);
    for (size_t i = 0; i < abreast; i++) {
      trees[i] = tk_model_tree(job->model, start + i);
      walks[i] = (tk_subtree){trees[i].first_split, trees[i].split_count, 0};
    }
    finish_walks(job->model, walks, abreast, features, 0, single);
    for (size_t i = 0; i < abreast; i++)
      add_leaf(job, trees[i], walks[i].first_leaf, features, row, single);
  }
}

TK_INLINE void add_quantized_leaves(const scoring *job, tk_tree tree, const uint8_t *leaves,
                                    const tk_features *rows, size_t first, size_t count,
                                    bool single) {
  if (tree.output == TK_EVERY_OUTPUT || job->model->sections[TK_SECTION_TERM_ENDS].size) {
    for (size_t i = 0; i < count; i++)
      add_leaf(job, tree, leaves[i], &rows[i], first + i, single);
    return;
  }
  size_t size = tk_stored_number_size(single);
  const char *values = job->model->sections[TK_SECTION_LEAVES].bytes + tree.first_leaf * size;
  void *sums = (char *)job->sums + (tree.output * job->batch->count + first) * size;
#pragma GCC unroll 4
  for (size_t i = 0; i < count; i++)
    add_to_sum(sums, i, tk_stored_number(values, leaves[i], single), single);
}

TK_INLINE void score_block(const scoring *job, size_t block, bool single) {
  tk_features rows[TK_BLOCK_ROWS];
  size_t first = block * TK_BLOCK_ROWS;
  size_t count = tk_min_size(job->batch->count - first, TK_BLOCK_ROWS);
  for (size_t i = 0; i < count; i++)
    rows[i] = tk_feature_batch_row(job->batch, first + i);
  if (count < WALKS_ABREAST) {
    /* A dense row gets a copy of the loop that has no search in it. */
    for (size_t i = 0; i < count; i++)
      if (rows[i].positions)
        walk_trees(job, &rows[i], first + i, single);
      else
        walk_trees(job, &(tk_features){rows[i].count, NULL, rows[i].values}, first + i, single);
    return;
  }
  const tk_quantized_trees *quantized = count >= QUANTIZED_LEAST_ROWS ? job->quantized : NULL;
  int8_t *lanes = quantized ? job->lanes + block * quantized->lane_count * TK_BLOCK_ROWS : NULL;
  if (quantized && job->first_tree == 0)
    tk_quantized_rank(quantized, job->model, rows, count, lanes);
  for (size_t t = job->first_tree; t < job->end_tree; t++) {
    tk_tree tree = tk_model_tree(job->model, t);
    if (quantized && tk_quantized_has_tree(quantized, t)) {
      _Alignas(32) uint8_t leaves[TK_BLOCK_ROWS];
      tk_quantized_leaves(job->cx, quantized, job->model, t, lanes, leaves);
      add_quantized_leaves(job, tree, leaves, rows, first, count, single);
    } else {
      walk_rows(job, tree, rows, first, count, single);
    }
  }
}

static void score_block_task(void *job, size_t block, int worker) {
  (void)worker;
  if (tk_model_is_single(((const scoring *)job)->model))
    score_block(job, block, true);
  else
    score_block(job, block, false);
}

/* Quantizing only saves time, so the trees are walked if it would pass the memory limit. */
static tk_status prepare_quantized(tk_context *cx, tk_scorer *scorer, const tk_model *model,
                                   size_t blocks) {
  tk_status status = TK_OK;
  if (scorer->quantized_state == TK_QUANTIZED_UNTRIED)
    status = tk_quantized_build(cx, model, &scorer->quantized);
  if (status == TK_OK)
    status = tk_array_resize(cx, &scorer->lanes, scorer->quantized.lane_count + 1,
                             blocks * TK_BLOCK_ROWS);
  scorer->quantized_state = status == TK_OK ? TK_QUANTIZED_READY : TK_QUANTIZED_TOO_BIG;
  if (status != TK_MEMORY_LIMIT)
    return status;
  tk_quantized_free(cx, &scorer->quantized);
  tk_array_free(cx, &scorer->lanes);
  return TK_OK;
}

static tk_status run_tree_jobs(tk_context *cx, scoring *job, size_t blocks, tk_workers *workers) {
  const tk_model *model = job->model;
  size_t trees = tk_model_tree_count(model);
  while (job->end_tree < trees) {
    size_t steps = 0;
    job->first_tree = job->end_tree;
    for (; job->end_tree < trees && steps < STEPS_PER_JOB; job->end_tree++) {
      tk_tree tree = tk_model_tree(model, job->end_tree);
      steps += tk_min_size(tree.split_count, model->header.depth);
      steps += tree.output == TK_EVERY_OUTPUT ? model->header.outputs : 1;
    }
    tk_workers_run(workers, blocks, score_block_task, job);
    TK_TRY(tk_tick(cx, tk_min_size(steps, STEPS_PER_JOB) * job->batch->count));
  }
  return TK_OK;
}

static tk_status score_trees(tk_context *cx, tk_scorer *scorer, const tk_model *model,
                             const tk_feature_batch *batch, tk_workers *workers) {
  bool single = tk_model_is_single(model);
  size_t rows = batch->count;
  size_t outputs = model->header.outputs;
  size_t blocks = (rows + TK_BLOCK_ROWS - 1) / TK_BLOCK_ROWS;
  TK_TRY(tk_array_grow(cx, &scorer->sums, scorer->margins.size));
  scoring job = {.cx = cx, .model = model, .batch = batch, .sums = scorer->sums.data};
  scorer->rows_seen = tk_add_sizes(scorer->rows_seen, rows);
  if (rows >= QUANTIZED_LEAST_ROWS && scorer->rows_seen >= QUANTIZED_AFTER_ROWS &&
      scorer->quantized_state != TK_QUANTIZED_TOO_BIG) {
    TK_TRY(prepare_quantized(cx, scorer, model, blocks));
    job.quantized = scorer->quantized_state == TK_QUANTIZED_READY ? &scorer->quantized : NULL;
    job.lanes = scorer->lanes.data;
  }
  const tk_f64 *intercepts = (const tk_f64 *)model->sections[TK_SECTION_INTERCEPTS].bytes;
  memset(job.sums, 0, scorer->margins.size);
  for (size_t k = 0; k < outputs; k++)
    for (size_t i = 0; i < rows; i++)
      add_to_sum(job.sums, k * rows + i, intercepts[k], single);
  TK_TRY(run_tree_jobs(cx, &job, blocks, workers));
  double divisor = tk_model_divisor(model);
  double *margins = scorer->margins.data;
  for (size_t k = 0; k < outputs; k++)
    for (size_t i = 0; i < rows; i++)
      margins[i * outputs + k] = tk_stored_number(job.sums, k * rows + i, single) / divisor;
  return TK_OK;
}

/* Only a blend is given a value that is not finite. */
static double weigh_features(const tk_model *model, tk_features row, size_t output) {
  const tk_f64 *weights = (const tk_f64 *)model->sections[TK_SECTION_WEIGHTS].bytes + output;
  const tk_f64 *means = tk_model_means(model);
  double sum = 0;
  assert(weights);
  for (size_t i = 0; i < row.count; i++) {
    size_t feature = row.positions ? row.positions[i] : i;
    double value = means && !isfinite(row.values[i]) ? means[feature] : row.values[i];
    sum += weights[feature * model->header.outputs] * value;
  }
  return sum;
}

tk_status tk_scorer_run(tk_context *cx, tk_scorer *scorer, const tk_model *model,
                        const tk_feature_batch *batch, tk_workers *workers) {
  size_t outputs = model->header.outputs;
  size_t size = tk_multiply_sizes(batch->count, outputs * sizeof(double));
  TK_TRY(tk_array_grow(cx, &scorer->margins, size));
  scorer->margins.size = size;
  const tk_f64 *intercepts = (const tk_f64 *)model->sections[TK_SECTION_INTERCEPTS].bytes;
  bool linear = model->header.kind == TK_MODEL_LINEAR;
  if (!linear)
    TK_TRY(score_trees(cx, scorer, model, batch, workers));
  for (size_t i = 0; i < batch->count && tk_model_has_weights(model); i++) {
    tk_features row = tk_feature_batch_row(batch, i);
    double *margins = (double *)scorer->margins.data + i * outputs;
    for (size_t k = 0; k < outputs; k++)
      margins[k] = weigh_features(model, row, k) + (linear ? intercepts[k] : margins[k]);
    TK_TRY(tk_tick(cx, row.count * outputs));
  }
  return TK_OK;
}

void tk_scorer_free(tk_context *cx, tk_scorer *scorer) {
  tk_array_free(cx, &scorer->margins);
  tk_array_free(cx, &scorer->sums);
  tk_array_free(cx, &scorer->lanes);
  tk_quantized_free(cx, &scorer->quantized);
}

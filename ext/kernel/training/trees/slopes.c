/* From the margins to the integers that a histogram adds up.
 *
 * The gradients and the curvatures are each scaled by a power of two, so that the sum of them all
 * fits its bits. A large table leaves a row only a few of those, so a value is rounded up or down
 * by chance, which is right on average. Only the choice of splits sees this rounding. */
#include "booster.h"

#include "../../base/vector.h"

typedef struct slope_job {
  const tk_context *cx;
  tk_boosting *boosting;
  const double *margins;
  size_t first_block;
  /* The rest is for packing. */
  size_t output;
  tk_sums_layout layout;
  float gradient_scale, curvature_scale;
  uint32_t random;
} slope_job;

static size_t slope_block_count(const tk_binned *binned) {
  return (binned->rows + TK_SLOPE_BLOCK - 1) / TK_SLOPE_BLOCK;
}

/* Its lanes are fixed, so every processor gives the same bits. */
TK_INLINE void add_magnitudes_loop(const float *values, size_t count, double *sum) {
  float lanes[16] = {0};
  size_t at = 0;
  for (; at + TK_COUNT_OF(lanes) <= count; at += TK_COUNT_OF(lanes))
    for (size_t lane = 0; lane < TK_COUNT_OF(lanes); lane++)
      lanes[lane] += fabsf(values[at + lane]);
  for (; at < count; at++)
    lanes[0] += fabsf(values[at]);
  for (size_t lane = 0; lane < TK_COUNT_OF(lanes); lane++)
    *sum += lanes[lane];
}
TK_VECTORIZE(add_magnitudes, (const float *values, size_t count, double *sum), (values, count, sum))

static void find_block_slopes(void *user, size_t block, int worker) {
  const slope_job *job = user;
  const tk_boosting *boosting = job->boosting;
  const tk_binned *binned = boosting->grower.binned;
  size_t outputs = binned->objective.outputs, first = (block += job->first_block) * TK_SLOPE_BLOCK;
  size_t end = tk_min_size(first + TK_SLOPE_BLOCK, binned->rows);
  float *gradients = boosting->gradients.data, *curvatures = boosting->curvatures.data;
  double *totals = (double *)boosting->block_totals.data + 2 * outputs * block;
  (void)worker;
  for (size_t at = first; at < end; at += TK_MOST_SLOPE_ROWS)
    tk_find_slopes(job->cx, &binned->objective,
                   &(tk_slopes){tk_min_size(end - at, TK_MOST_SLOPE_ROWS), binned->rows,
                                (const double *)binned->targets.data + at,
                                (const float *)binned->weights.data + at, job->margins + at,
                                gradients + at, curvatures + at});
  memset(totals, 0, 2 * outputs * sizeof *totals);
  for (size_t k = 0; k < outputs; k++) {
    add_magnitudes(job->cx, gradients + k * binned->rows + first, end - first, &totals[2 * k]);
    add_magnitudes(job->cx, curvatures + k * binned->rows + first, end - first, &totals[2 * k + 1]);
  }
}

static tk_status run_slope_blocks(tk_context *cx, slope_job *job, size_t row_steps, tk_task task) {
  const tk_grower *grower = &job->boosting->grower;
  size_t blocks = slope_block_count(grower->binned);
  size_t abreast = tk_max_size(1024 / row_steps, TK_MAX_WORKERS);
  size_t steps = tk_min_size(grower->binned->rows, abreast * TK_SLOPE_BLOCK) * row_steps;
  for (; job->first_block < blocks; job->first_block += abreast) {
    tk_workers_run(tk_grower_workers(grower, steps),
                   tk_min_size(blocks - job->first_block, abreast), task, job);
    TK_TRY(tk_tick(cx, steps));
  }
  return TK_OK;
}

tk_status tk_boosting_find_slopes(tk_context *cx, tk_boosting *boosting, const double *margins) {
  slope_job job = {.cx = cx, .boosting = boosting, .margins = margins};
  return run_slope_blocks(cx, &job, 2 * boosting->grower.binned->objective.outputs,
                          find_block_slopes);
}

/* A block has two totals for each output: of the gradients' magnitudes, and of the curvatures. */
static double total_of_blocks(const tk_boosting *boosting, size_t which) {
  const tk_binned *binned = boosting->grower.binned;
  const double *totals = boosting->block_totals.data;
  double sum = 0;
  for (size_t block = 0; block < slope_block_count(binned); block++)
    sum += totals[2 * binned->objective.outputs * block + which];
  return sum;
}

double tk_boosting_curvature(const tk_boosting *boosting, size_t output) {
  return total_of_blocks(boosting, 2 * output + 1);
}

/* A row's chances come from two sequences that spread evenly over the fractions. */
TK_INLINE void pack_rows_loop(const slope_job *job, uint32_t first, uint32_t count) {
  const tk_boosting *boosting = job->boosting;
  size_t at = job->output * boosting->grower.binned->rows + first;
  const float *restrict gradients = (const float *)boosting->gradients.data + at;
  const float *restrict curvatures = (const float *)boosting->curvatures.data + at;
  tk_sums *restrict sums = (tk_sums *)boosting->grower.sums.data + first;
  tk_sums_layout layout = job->layout;
  float gradient_scale = job->gradient_scale, curvature_scale = job->curvature_scale;
  uint32_t start = first + job->random;
  for (uint32_t i = 0; i < count; i++) {
    float one = (float)(int32_t)((start + i) * 0x9e3779b9U >> 20) * 0x1p-12F;
    float other = (float)(int32_t)((start + i) * 0x6a09e667U >> 20) * 0x1p-12F;
    int32_t gradient = (int32_t)(gradients[i] * gradient_scale + copysignf(one, gradients[i]));
    int32_t curvature = (int32_t)(curvatures[i] * curvature_scale + other);
    sums[i] = (tk_sums)(uint32_t)gradient << layout.gradient_shift |
              (tk_sums)(uint32_t)curvature << layout.curvature_shift | 1;
  }
}
TK_VECTORIZE(pack_rows, (const slope_job *job, uint32_t first, uint32_t count), (job, first, count))

static void pack_block_slopes(void *user, size_t block, int worker) {
  const slope_job *job = user;
  size_t first = (job->first_block + block) * TK_SLOPE_BLOCK;
  (void)worker;
  pack_rows(job->cx, job, (uint32_t)first,
            (uint32_t)tk_min_size(job->boosting->grower.binned->rows - first, TK_SLOPE_BLOCK));
}

/* It leaves a tenth of the range for the rounding. */
static float scale_to_fit(double total, unsigned bits) {
  int exponent;
  (void)frexp(fmax(1.1 * total, 0x1p-90), &exponent);
  return ldexpf(1, (int)bits - exponent);
}

static unsigned bits_of_count(size_t count) {
  unsigned bits = 1;
  while (count >>= 1)
    bits++;
  return bits;
}

tk_status tk_boosting_pack_slopes(tk_context *cx, tk_boosting *boosting, size_t output,
                                  tk_tree_task *task) {
  enum { SPARE_COUNT_BITS = 12, FEWEST_COUNT_BITS = 4 };
  const tk_binned *binned = boosting->grower.binned;
  double gradients = total_of_blocks(boosting, 2 * output);
  double curvatures = tk_boosting_curvature(boosting, output);
  if (!isfinite(gradients + curvatures))
    return TK_FAIL(cx, "training diverged; try a lower rate");
  unsigned count_bits =
      (unsigned)tk_min_size(tk_max_size(bits_of_count(binned->rows), FEWEST_COUNT_BITS),
                            bits_of_count(task->shape->min_rows) + SPARE_COUNT_BITS);
  unsigned curvature_bits = (63 - count_bits) / 2;
  task->layout = (tk_sums_layout){count_bits, count_bits + curvature_bits};
  slope_job job = {.cx = cx,
                   .boosting = boosting,
                   .output = output,
                   .layout = task->layout,
                   .gradient_scale = scale_to_fit(gradients, 63 - task->layout.gradient_shift),
                   .curvature_scale = scale_to_fit(curvatures, curvature_bits),
                   .random = (uint32_t)task->random};
  task->curvature_scale = job.curvature_scale;
  return run_slope_blocks(cx, &job, 1, pack_block_slopes);
}

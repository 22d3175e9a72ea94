/* Sends a leaf's rows to its children. Helpers part blocks of the rows, which are then joined. */
#include "grower.h"

typedef struct partition_job {
  const uint8_t *bytes;
  uint8_t goes_right[UINT8_MAX + 1];
  tk_row_span span;
  uint32_t *rights, *block_lefts;
} partition_job;

/* Each row is written to both sides and kept on one, since a branch could not be predicted. */
static void partition_block(void *user, size_t block, int worker) {
  const partition_job *job = user;
  size_t first = block * TK_PARTITION_BLOCK, right_count = 0;
  size_t count = tk_min_size(job->span.count - first, TK_PARTITION_BLOCK);
  const uint8_t *restrict bytes = job->bytes, *restrict goes_right = job->goes_right;
  uint32_t *restrict rows = job->span.rows + first, *restrict rights = job->rights + first;
  (void)worker;
#pragma GCC unroll 4
  for (size_t i = 0; i < count; i++) {
    uint32_t row = rows[i];
    rows[i - right_count] = rights[right_count] = row;
    right_count += goes_right[bytes[row]];
  }
  job->block_lefts[block] = (uint32_t)(count - right_count);
}

static void partition_span(const tk_grower *grower, partition_job *job, tk_row_span span,
                           tk_row_span *left, tk_row_span *right) {
  size_t blocks = (span.count + TK_PARTITION_BLOCK - 1) / TK_PARTITION_BLOCK;
  job->span = span;
  tk_workers_run(tk_grower_workers(grower, span.count), blocks, partition_block, job);
  *left = (tk_row_span){span.rows, blocks ? job->block_lefts[0] : 0};
  for (size_t block = 1; block < blocks; left->count += job->block_lefts[block++])
    memmove(span.rows + left->count, span.rows + block * TK_PARTITION_BLOCK,
            job->block_lefts[block] * sizeof *span.rows);
  *right = (tk_row_span){span.rows + left->count, 0};
  for (size_t block = 0; block < blocks; block++) {
    size_t first = block * TK_PARTITION_BLOCK;
    size_t count = tk_min_size(span.count - first, TK_PARTITION_BLOCK) - job->block_lefts[block];
    memcpy(right->rows + right->count, job->rights + first, count * sizeof *span.rows);
    right->count += count;
  }
}

/* A sparse feature is lent a column, in which the rows that go right are marked. */
static void mark_sparse_rows(const tk_grower *grower, uint32_t slot, uint32_t end, uint8_t mark) {
  const uint32_t *starts = grower->binned->slot_starts.data, *rows = grower->binned->slot_rows.data;
  uint8_t *spread = grower->spread.data;
  for (size_t i = starts[slot], last = starts[end]; i < last; i++)
    spread[rows[i]] = mark;
}

void tk_partition_leaf(tk_grower *grower, const tk_leaf *leaf, tk_leaf *left, tk_leaf *right) {
  const tk_binned_feature *feature = tk_binned_feature_at(grower->binned, leaf->split.feature);
  const tk_binned_column *column = tk_binned_column_at(grower->binned, feature->column);
  uint32_t slot = leaf->split.slot, end = feature->first_slot + feature->bins;
  partition_job job = {.rights = grower->spare_order.data, .block_lefts = grower->block_lefts.data};
  if (column->form == TK_SPARSE_COLUMN) {
    mark_sparse_rows(grower, slot, end, 1);
    job.bytes = grower->spread.data;
    job.goes_right[1] = 1;
  } else {
    job.bytes = tk_binned_bytes(grower->binned, feature->column);
    job.goes_right[0] = leaf->split.missing_right;
    memset(job.goes_right + (slot - column->first_slot), 1, end - slot);
  }
  partition_span(grower, &job, leaf->training, &left->training, &right->training);
  partition_span(grower, &job, leaf->held_out, &left->held_out, &right->held_out);
  if (column->form == TK_SPARSE_COLUMN)
    mark_sparse_rows(grower, slot, end, 0);
}

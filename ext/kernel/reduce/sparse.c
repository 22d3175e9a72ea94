/* Reduces a sparse tensor at a cost that follows its entries, whatever its shape, in one of three
 * ways:
 *
 * - Runs. If the group axes lead, the entries of a group are adjacent already.
 * - Flat. If the groups are few beside the entries, each point of their box has a cell.
 * - Sorted. Otherwise a radix sort makes runs, and moves an entry only among those that share its
 *   leading group coordinates. */
#include "../base/box.h"
#include "reducer.h"

enum {
  SPARSE_CHUNK = 256,       /* This many entries or groups are handled together. */
  SPARSE_LEAST_SORT = 4096, /* The fixed cost of a sort is spread over this many entries. */
  SPARSE_SHORT_RUN = 8,
  SPARSE_CELLS_PER_ENTRY = 2
};

typedef struct {
  const tk_tensor *x;
  const tk_plan *plan;
  const tk_reducer *reducer;
  tk_slots slots;
  size_t written;  /* The result has this many groups so far. */
  tk_box box;      /* If it is flat, this spans the group axes. */
  tk_array cells;  /* If it is flat, each point of the box has one. */
  tk_array counts; /* Each is a uint32_t that counts a group's entries. */
  /* It sorts the entries by group, as uint32_t, and is empty if they are in order. */
  tk_array order;
  tk_array items, copy; /* These are a sort's own memory, and the values in sorted order. */
} sparse_reduction;

static const tk_i64 *sparse_entry(const tk_tensor *x, size_t entry) {
  return x->indices + entry * (size_t)x->rank;
}

static bool share_coordinates(const tk_i64 *a, const tk_i64 *b, const tk_axes *axes) {
  for (int i = 0; i < axes->count; i++)
    if (a[axes->axis[i]] != b[axes->axis[i]])
      return false;
  return true;
}

static tk_status allocate_sparse_groups(tk_context *cx, sparse_reduction *job, size_t groups,
                                        tk_buffer *out) {
  tk_tensor form = job->plan->result;
  form.count = groups;
  return tk_tensor_allocate(cx, &form, out, &job->slots);
}

/* Sets the coordinates of result entry `group` from those of an entry of the operand. */
static void place_sparse_group(sparse_reduction *job, size_t group, const tk_i64 *coordinates) {
  const tk_plan *plan = job->plan;
  if (plan->result.rank == 0)
    return;
  int64_t *to = job->slots.indices + group * (size_t)plan->result.rank;
  for (int i = 0; plan->keep_dims && i < plan->reduced.count; i++)
    to[plan->reduced.axis[i]] = 0;
  for (int i = 0; i < plan->group.count; i++)
    to[plan->result_axis[plan->group.axis[i]]] = coordinates[plan->group.axis[i]];
}

static tk_status fold_sparse_run(tk_context *cx, const tk_reducer *reducer, void *cell,
                                 const void *values, size_t count) {
  return tk_reducer_add(cx, reducer, cell, values,
                        (tk_reducer_block){.width = 1, .depth = count, .runs = true});
}

/* Writes the next groups' values. An absent entry is a zero, which only min and max notice. */
static tk_status finish_sparse_groups(tk_context *cx, sparse_reduction *job, char *cells,
                                      const uint32_t *counts, size_t groups) {
  const tk_reducer *reducer = job->reducer;
  const uint64_t zero = 0;
  if (reducer->op == TK_TENSOR_MIN || reducer->op == TK_TENSOR_MAX)
    for (size_t i = 0; i < groups; i++)
      if (counts[i] < reducer->group_size)
        TK_TRY(fold_sparse_run(cx, reducer, cells + i * reducer->cell_size, &zero, 1));
  assert(job->written + groups <= job->slots.count);
  char *results = job->slots.values;
  results += job->written * tk_dtype_size(job->plan->result.dtype);
  job->written += groups;
  return tk_reducer_finish(cx, reducer, cells, groups, results);
}

/* The coordinates of the entry at `position` in the order of the groups. */
static const tk_i64 *ordered_entry(const sparse_reduction *job, size_t position) {
  const uint32_t *order = job->order.data;
  return sparse_entry(job->x, order ? order[position] : position);
}

/* A result of rank 0 has its one group even without entries. */
static tk_status measure_sparse_runs(tk_context *cx, sparse_reduction *job) {
  const tk_axes *group = &job->plan->group;
  size_t count = job->x->count;
  for (size_t start = 0, end; start < count; start = end) {
    const tk_i64 *first = ordered_entry(job, start);
    end = group->count > 0 ? start + 1 : count;
    while (end < count && share_coordinates(first, ordered_entry(job, end), group))
      end++;
    uint32_t length = (uint32_t)(end - start);
    TK_TRY(tk_array_append(cx, &job->counts, &length, sizeof length));
    TK_TRY(tk_tick(cx, length));
  }
  return job->plan->result.rank == 0 ? tk_array_resize(cx, &job->counts, 1, sizeof(uint32_t))
                                     : TK_OK;
}

/* Folds the runs of `groups` groups, `entries` long in all. Short runs share one call. */
static tk_status fold_sparse_runs(tk_context *cx, const tk_reducer *reducer, char *cells,
                                  const char *values, const uint32_t *counts, size_t groups,
                                  size_t entries) {
  uint32_t targets[SPARSE_CHUNK * SPARSE_SHORT_RUN];
  if (entries <= groups * SPARSE_SHORT_RUN) {
    for (size_t group = 0, at = 0; group < groups; group++)
      for (size_t i = 0; i < counts[group]; i++)
        targets[at++] = (uint32_t)group;
    return tk_reducer_add(cx, reducer, cells, values,
                          (tk_reducer_block){.width = 1, .depth = entries, .targets = targets});
  }
  for (size_t group = 0; group < groups; group++) {
    TK_TRY(fold_sparse_run(cx, reducer, cells + group * reducer->cell_size, values, counts[group]));
    values += counts[group] * tk_dtype_size(reducer->dtype);
  }
  return TK_OK;
}

/* `values` are in the order of the groups. */
static tk_status reduce_sparse_runs(tk_context *cx, sparse_reduction *job, const char *values,
                                    tk_buffer *out) {
  TK_TRY(measure_sparse_runs(cx, job));
  size_t groups = job->counts.size / sizeof(uint32_t);
  TK_TRY(allocate_sparse_groups(cx, job, groups, out));
  for (size_t start = 0, end = 0; job->written < groups; start = end) {
    const uint32_t *counts = (const uint32_t *)job->counts.data + job->written;
    size_t chunk = tk_min_size(groups - job->written, SPARSE_CHUNK);
    for (size_t i = 0; i < chunk; end += counts[i++])
      place_sparse_group(job, job->written + i, ordered_entry(job, end));
    char cells[SPARSE_CHUNK * TK_REDUCER_CELL_SIZE];
    tk_reducer_start(job->reducer, cells, chunk);
    TK_TRY(fold_sparse_runs(cx, job->reducer, cells, values + start * tk_dtype_size(job->x->dtype),
                            counts, chunk, end - start));
    TK_TRY(finish_sparse_groups(cx, job, cells, counts, chunk));
  }
  return TK_OK;
}

/* Fills [start, end) of the order, and of the copy of the values. */
static tk_status sort_sparse_stretch(tk_context *cx, sparse_reduction *job, size_t start,
                                     size_t end) {
  tk_tensor stretch = *job->x;
  stretch.indices = sparse_entry(job->x, start);
  stretch.count = end - start;
  TK_TRY(tk_sort_entries(cx, &stretch, &job->plan->group, &job->items));
  const tk_sort_item *items = job->items.data;
  size_t size = tk_dtype_size(job->x->dtype);
  for (size_t i = start; i < end; i++) {
    size_t entry = start + items[i - start].position;
    ((uint32_t *)job->order.data)[i] = (uint32_t)entry;
    memcpy((char *)job->copy.data + i * size, (const char *)job->x->values + entry * size, size);
    TK_TRY(tk_tick(cx, 8));
  }
  return TK_OK;
}

static tk_status reduce_sparse_sorted(tk_context *cx, sparse_reduction *job, tk_buffer *out) {
  const tk_tensor *x = job->x;
  tk_axes leading = job->plan->group;
  leading.count = job->plan->reduced.axis[0];
  TK_TRY(tk_array_resize(cx, &job->order, x->count, sizeof(uint32_t)));
  TK_TRY(tk_array_resize(cx, &job->copy, x->count, tk_dtype_size(x->dtype)));
  for (size_t start = 0, end; start < x->count; start = end) {
    end = tk_min_size(start + SPARSE_LEAST_SORT, x->count);
    while (end < x->count &&
           share_coordinates(sparse_entry(x, end - 1), sparse_entry(x, end), &leading))
      end++;
    TK_TRY(sort_sparse_stretch(cx, job, start, end));
  }
  tk_array_free(cx, &job->items);
  return reduce_sparse_runs(cx, job, job->copy.data, out);
}

/* Finds the cells of `count` entries from `start` on, and counts the entries there. */
static void find_flat_cells(sparse_reduction *job, size_t start, size_t count,
                            uint32_t *restrict targets) {
  const tk_tensor *x = job->x;
  const tk_i64 *axes[TK_MAX_RANK];
  for (int k = 0; k < job->box.rank; k++)
    axes[k] = sparse_entry(x, start) + job->plan->group.axis[k];
  count = tk_box_number_points(&job->box, axes, (size_t)x->rank, count, targets);
  size_t size = tk_dtype_size(x->dtype);
  size_t ahead = start + tk_min_size(SPARSE_CHUNK, x->count - start - count);
  uint32_t *restrict counts = job->counts.data;
  for (size_t i = 0; i < count; i++) {
    /* The processor's own prefetching stops at each page. */
    __builtin_prefetch(sparse_entry(x, ahead + i));
    __builtin_prefetch((const char *)x->values + (ahead + i) * size);
    counts[targets[i]]++;
  }
}

static tk_status fill_flat_cells(tk_context *cx, sparse_reduction *job) {
  const tk_tensor *x = job->x;
  for (size_t start = 0; start < x->count; start += SPARSE_CHUNK) {
    uint32_t targets[SPARSE_CHUNK];
    size_t count = tk_min_size(x->count - start, SPARSE_CHUNK);
    find_flat_cells(job, start, count, targets);
    TK_TRY(tk_reducer_add(cx, job->reducer, job->cells.data,
                          (const char *)x->values + start * tk_dtype_size(x->dtype),
                          (tk_reducer_block){.width = 1, .depth = count, .targets = targets}));
  }
  return TK_OK;
}

/* Writes the groups among `count` cells from `start` on. `point` follows the cells. */
static tk_status write_flat_groups(tk_context *cx, sparse_reduction *job, size_t start,
                                   size_t count, int64_t *point) {
  const tk_axes *group = &job->plan->group;
  size_t size = job->reducer->cell_size, groups = 0;
  char *cells = (char *)job->cells.data + start * size;
  uint32_t *counts = (uint32_t *)job->counts.data + start;
  for (size_t i = 0; i < count; i++) {
    if (counts[i] > 0) {
      int64_t coordinates[TK_MAX_RANK];
      for (int k = 0; k < group->count; k++)
        coordinates[group->axis[k]] = point[k];
      place_sparse_group(job, job->written + groups, coordinates);
      memmove(cells + groups * size, cells + i * size, size);
      counts[groups++] = counts[i];
    }
    tk_box_next_point(&job->box, point);
  }
  TK_TRY(finish_sparse_groups(cx, job, cells, counts, groups));
  return tk_tick(cx, count);
}

static tk_status reduce_sparse_flat(tk_context *cx, sparse_reduction *job, tk_buffer *out) {
  job->box.rank = job->plan->group.count;
  for (int k = 0; k < job->box.rank; k++)
    job->box.extent[k] = (uint64_t)job->x->shape[job->plan->group.axis[k]];
  size_t cells = tk_box_size(&job->box);
  TK_TRY(tk_array_resize(cx, &job->cells, cells, job->reducer->cell_size));
  TK_TRY(tk_array_resize(cx, &job->counts, cells, sizeof(uint32_t)));
  tk_reducer_start(job->reducer, job->cells.data, cells);
  TK_TRY(fill_flat_cells(cx, job));
  size_t groups = 0;
  for (size_t i = 0; i < cells; i++)
    groups += ((const uint32_t *)job->counts.data)[i] > 0;
  TK_TRY(allocate_sparse_groups(cx, job, groups, out));
  int64_t point[TK_MAX_RANK] = {0};
  for (size_t start = 0; start < cells; start += SPARSE_CHUNK)
    TK_TRY(write_flat_groups(cx, job, start, tk_min_size(cells - start, SPARSE_CHUNK), point));
  return TK_OK;
}

tk_status tk_reduce_sparse(tk_context *cx, const tk_tensor *x, const tk_plan *plan,
                           const tk_reducer *reducer, tk_buffer *out) {
  sparse_reduction job = {.x = x, .plan = plan, .reducer = reducer};
  size_t cells = tk_shape_product(&plan->result);
  tk_status status;
  if (plan->groups_lead || x->count == 0)
    status = reduce_sparse_runs(cx, &job, x->values, out);
  else if (cells / SPARSE_CELLS_PER_ENTRY <= x->count)
    status = reduce_sparse_flat(cx, &job, out);
  else
    status = reduce_sparse_sorted(cx, &job, out);
  tk_array_free(cx, &job.cells);
  tk_array_free(cx, &job.counts);
  tk_array_free(cx, &job.order);
  tk_array_free(cx, &job.items);
  tk_array_free(cx, &job.copy);
  return status;
}

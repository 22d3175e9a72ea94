/* The one mechanism that picks positions along axes, drops axes and reorders them. A dense gather
 * costs by its result, and a sparse one by the stored entries. */
#include "moves.h"

void tk_gather_init(tk_gather *gather, const tk_tensor *x) {
  *gather = (tk_gather){.kept.count = x->rank};
  for (int axis = 0; axis < x->rank; axis++) {
    gather->picks[axis].count = x->shape[axis];
    gather->kept.axis[axis] = axis;
  }
}

static int64_t picked_position(const tk_pick *pick, int64_t slot) {
  return pick->list ? pick->list[slot] : pick->start + slot;
}

/* One gather under way. */
typedef struct {
  const tk_gather *gather;
  const tk_tensor *x;
  tk_tensor form;
  tk_copier copier;
  tk_label_list labels[TK_MAX_RANK];
  /* Dense: the operand's strides. The result's axes from `run_axis` on are copied as one run. */
  size_t strides[TK_MAX_RANK], run_step, run_count;
  int run_axis;
  /* Sparse: the result's axis that has a list, or -1, and the list's slots sorted by position. */
  int listed;
  tk_array slots;
} gathering;

static const tk_pick *result_pick(const gathering *g, int result_axis) {
  return &g->gather->picks[g->gather->kept.axis[result_axis]];
}

static tk_status gather_labels(tk_context *cx, gathering *g, int result_axis) {
  int axis = g->gather->kept.axis[result_axis];
  const tk_pick *pick = &g->gather->picks[axis];
  if (!tk_axis_has_labels(g->x, axis) || (!pick->list && pick->count == g->x->shape[axis]))
    return TK_OK;
  tk_label_list *labels = &g->labels[result_axis];
  for (int64_t slot = 0; slot < pick->count; slot++) {
    TK_TRY(tk_label_list_add(cx, labels, tk_tensor_label(g->x, axis, picked_position(pick, slot))));
    TK_TRY(tk_tick(cx, 16));
  }
  TK_TRY(tk_label_list_finish(cx, labels, &g->form.axes[result_axis].labels));
  return pick->list ? tk_check_distinct_labels(cx, &g->form, result_axis) : TK_OK;
}

static tk_status gather_form(tk_context *cx, gathering *g) {
  const tk_axes *kept = &g->gather->kept;
  g->form.dtype = g->x->dtype;
  g->form.rank = kept->count;
  g->form.sparse = g->x->sparse && kept->count > 0;
  g->form.named = g->x->named && kept->count > 0;
  for (int i = 0; i < kept->count; i++) {
    g->form.shape[i] = result_pick(g, i)->count;
    if (g->form.named)
      g->form.axes[i] = g->x->axes[kept->axis[i]];
    TK_TRY(gather_labels(cx, g, i));
  }
  return TK_OK;
}

/* Takes into the run as many of the result's last axes as lie evenly spaced in the operand. */
static void find_gather_run(gathering *g) {
  g->run_step = g->run_count = 1;
  for (g->run_axis = g->form.rank; g->run_axis > 0; g->run_axis--) {
    const tk_pick *pick = result_pick(g, g->run_axis - 1);
    size_t stride = g->strides[g->gather->kept.axis[g->run_axis - 1]];
    if (pick->list || (g->run_count > 1 && stride != g->run_step * g->run_count))
      return;
    if (g->run_count == 1)
      g->run_step = stride;
    g->run_count *= (size_t)pick->count;
  }
}

static tk_status gather_runs(tk_context *cx, gathering *g, int result_axis, size_t start) {
  if (result_axis == g->run_axis)
    return tk_copier_add(cx, &g->copier, g->x, start, g->run_step, g->run_count);
  const tk_pick *pick = result_pick(g, result_axis);
  size_t stride = g->strides[g->gather->kept.axis[result_axis]];
  for (int64_t slot = 0; slot < pick->count; slot++) {
    size_t offset = (size_t)(picked_position(pick, slot) - pick->start) * stride;
    TK_TRY(gather_runs(cx, g, result_axis + 1, start + offset));
  }
  return TK_OK;
}

static tk_status gather_dense(tk_context *cx, gathering *g, tk_buffer *out) {
  TK_TRY(tk_copier_start(cx, &g->form, out, &g->copier));
  if (tk_shape_product(&g->form) == 0)
    return TK_OK;
  size_t start = 0, stride = 1;
  for (int axis = g->x->rank - 1; axis >= 0; axis--) {
    g->strides[axis] = stride;
    start += (size_t)g->gather->picks[axis].start * stride;
    stride *= (size_t)g->x->shape[axis];
  }
  find_gather_run(g);
  TK_TRY(gather_runs(cx, g, 0, start));
  return tk_copier_finish(cx, &g->copier, 0);
}

static tk_status sort_listed_slots(tk_context *cx, gathering *g) {
  for (int i = 0; i < g->form.rank; i++) {
    const tk_pick *pick = result_pick(g, i);
    if (!pick->list)
      continue;
    tk_tensor list = {.sparse = true, .rank = 1, .count = (size_t)pick->count};
    list.shape[0] = g->x->shape[g->gather->kept.axis[i]];
    list.indices = pick->list;
    g->listed = i;
    return tk_sort_entries(cx, &list, &(tk_axes){1, {0}}, &g->slots);
  }
  return TK_OK;
}

/* How many of the list's positions are below `position`. */
static size_t count_listed_below(const gathering *g, int64_t position) {
  const tk_pick *pick = result_pick(g, g->listed);
  const tk_sort_item *slots = g->slots.data;
  size_t low = 0, high = (size_t)pick->count;
  while (low < high) {
    size_t middle = low + (high - low) / 2;
    if (pick->list[slots[middle].position] < position)
      low = middle + 1;
    else
      high = middle;
  }
  return low;
}

/* How often the entry at `coordinates` is in the result. With a list, its slots start at *first. */
static size_t count_entry_copies(const gathering *g, const tk_i64 *coordinates, size_t *first) {
  *first = 0;
  for (int axis = 0; axis < g->x->rank; axis++) {
    const tk_pick *pick = &g->gather->picks[axis];
    int64_t slot = coordinates[axis] - pick->start;
    if (!pick->list && (slot < 0 || slot >= pick->count))
      return 0;
  }
  if (g->listed < 0)
    return 1;
  int64_t position = coordinates[g->gather->kept.axis[g->listed]];
  *first = count_listed_below(g, position);
  return count_listed_below(g, position + 1) - *first;
}

static tk_status gather_entry(tk_context *cx, gathering *g, size_t entry) {
  const tk_i64 *from = g->x->indices + entry * (size_t)g->x->rank;
  const tk_sort_item *slots = g->slots.data;
  size_t first, copies = count_entry_copies(g, from, &first);
  for (size_t copy = 0; copy < copies; copy++) {
    int64_t to[TK_MAX_RANK];
    for (int i = 0; i < g->form.rank; i++)
      to[i] = from[g->gather->kept.axis[i]] - result_pick(g, i)->start;
    if (slots)
      to[g->listed] = slots[first + copy].position;
    TK_TRY(tk_copier_add_entry(cx, &g->copier, g->x, entry, to));
  }
  return tk_tick(cx, 8);
}

/* The result's last axes need no sorting while they keep their order and have no list. */
static int count_unsorted_axes(const gathering *g) {
  const int *kept = g->gather->kept.axis;
  int axes = g->form.rank;
  while (axes > 0 && axes - 1 != g->listed && (axes == g->form.rank || kept[axes - 1] < kept[axes]))
    axes--;
  return axes;
}

static tk_status gather_sparse(tk_context *cx, gathering *g, tk_buffer *out) {
  const tk_tensor *x = g->x;
  TK_TRY(sort_listed_slots(cx, g));
  for (size_t entry = 0, first; entry < x->count; entry++) {
    size_t copies = count_entry_copies(g, x->indices + entry * (size_t)x->rank, &first);
    g->form.count = tk_add_sizes(g->form.count, copies);
    TK_TRY(tk_tick(cx, 8));
  }
  TK_TRY(tk_copier_start(cx, &g->form, out, &g->copier));
  if (g->form.rank == 0) /* An absent element is zero, or empty text. */
    memset(out->bytes + g->copier.values_at, 0, tk_dtype_size(x->dtype));
  for (size_t entry = 0; g->copier.form.count < g->form.count; entry++)
    TK_TRY(gather_entry(cx, g, entry));
  return tk_copier_finish(cx, &g->copier, count_unsorted_axes(g));
}

tk_status tk_gather_run(tk_context *cx, const tk_gather *gather, const tk_tensor *x,
                        tk_buffer *out) {
  gathering g = {.gather = gather, .x = x, .listed = -1};
  tk_status status = gather_form(cx, &g);
  if (status == TK_OK)
    status = x->sparse ? gather_sparse(cx, &g, out) : gather_dense(cx, &g, out);
  for (int i = 0; i < g.form.rank; i++)
    tk_label_list_free(cx, &g.labels[i]);
  tk_array_free(cx, &g.slots);
  return status;
}

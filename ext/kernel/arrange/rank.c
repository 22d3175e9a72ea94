/* The positions of the greatest and the least elements. Each element becomes a key that is less for
 * a better one, so one loop serves every dtype and both directions. A tie goes to the first. */
#include "moves.h"

typedef struct rank_order {
  const tk_tensor *x;
  uint64_t mask;    /* An ordinal becomes its key by an exclusive or with this. */
  uint64_t nan_key; /* No real number has the least key or the greatest. */
} rank_order;

#define GREATEST_FIRST ((uint64_t)INT64_MAX)
#define LEAST_FIRST ((uint64_t)INT64_MIN)

TK_INLINE uint64_t real_rank_key(const rank_order *by, double real) {
  /* Adding 0.0 makes the two zeros one. */
  return isnan(real) ? by->nan_key : (uint64_t)tk_ordinal_of(real + 0.0) ^ by->mask;
}

TK_INLINE uint64_t rank_key(const rank_order *by, size_t element) {
  const void *values = by->x->values;
  switch (by->x->dtype) {
  case TK_FLOAT32:
    return real_rank_key(by, ((const tk_f32 *)values)[element]);
  case TK_FLOAT64:
    return real_rank_key(by, ((const tk_f64 *)values)[element]);
  case TK_INT32:
    return (uint64_t)(int64_t)((const tk_i32 *)values)[element] ^ by->mask;
  case TK_INT64:
    return (uint64_t)((const tk_i64 *)values)[element] ^ by->mask;
  default:
    return ((const uint8_t *)values)[element] ^ by->mask;
  }
}

/* Which of `count` stored elements from `start` on is the best. There is at least one. */
static tk_status find_best_element(tk_context *cx, const rank_order *by, size_t start, size_t count,
                                   size_t *best) {
  enum { BETWEEN_TICKS = 1 << 14 };
  uint64_t best_key = UINT64_MAX;
  size_t found = 0;
  for (size_t i = 0; i < count;) {
    size_t stretch = tk_min_size(count - i, BETWEEN_TICKS);
    for (size_t end = i + stretch; i < end; i++) {
      uint64_t key = rank_key(by, start + i);
      found = key < best_key ? i : found;
      best_key = key < best_key ? key : best_key;
    }
    TK_TRY(tk_tick(cx, 2 * stretch));
  }
  *best = found;
  return TK_OK;
}

/* The row-major number of a sparse entry among the axes from `first` up to `end`. */
static int64_t number_entry(const tk_tensor *x, size_t entry, int first, int end) {
  int64_t number = 0;
  for (int axis = first; axis < end; axis++)
    number = number * x->shape[axis] + x->indices[entry * (size_t)x->rank + (size_t)axis];
  return number;
}

/* A line without entries is all zeros, so its best position is 0. */
static tk_status search_sparse_lines(tk_context *cx, const rank_order *by, int kept, int64_t length,
                                     const tk_slots *slots) {
  const tk_tensor *x = by->x;
  int64_t *positions = slots->values;
  memset(positions, 0, slots->count * sizeof *positions);
  for (size_t start = 0, end = 0, best; start < x->count; start = end) {
    int64_t line = number_entry(x, start, 0, kept), first_absent = 0;
    for (; end < x->count && number_entry(x, end, 0, kept) == line; end++) {
      first_absent += number_entry(x, end, kept, x->rank) == first_absent;
      TK_TRY(tk_tick(cx, 8));
    }
    TK_TRY(find_best_element(cx, by, start, end - start, &best));
    uint64_t key = rank_key(by, start + best), zero_key = by->mask;
    int64_t stored = number_entry(x, start + best, kept, x->rank);
    bool absent_wins =
        first_absent < length && (zero_key < key || (zero_key == key && first_absent < stored));
    positions[line] = absent_wins ? first_absent : stored;
  }
  return TK_OK;
}

/* A *line* is what one result is found in: the elements that share their first `kept` axes. */
static tk_status measure_line(tk_context *cx, const tk_tensor *x, int kept, int64_t *length) {
  bool overflows = false;
  *length = 1;
  for (int axis = kept; axis < x->rank; axis++) {
    if (x->shape[axis] == 0)
      return TK_FAIL(cx, "expected at least one element, not an empty axis");
    overflows |= __builtin_mul_overflow(*length, x->shape[axis], length);
  }
  if (overflows)
    return TK_FAIL(cx, "integer overflow: a position in all of shape %s does not fit int64",
                   tk_quote_shape(x).text);
  return TK_OK;
}

static tk_status search_lines(tk_context *cx, const rank_order *by, int kept, tk_buffer *out) {
  int64_t length;
  TK_TRY(measure_line(cx, by->x, kept, &length));
  tk_tensor form = *by->x;
  form.dtype = TK_INT64;
  form.rank = kept;
  form.sparse = false;
  form.named &= kept > 0;
  tk_slots slots;
  TK_TRY(tk_tensor_allocate(cx, &form, out, &slots));
  if (by->x->sparse)
    return search_sparse_lines(cx, by, kept, length, &slots);
  for (size_t line = 0, best; line < slots.count; line++) {
    TK_TRY(find_best_element(cx, by, line * (size_t)length, (size_t)length, &best));
    ((int64_t *)slots.values)[line] = (int64_t)best;
  }
  return TK_OK;
}

tk_status tk_tensor_arg_extreme(tk_context *cx, const tk_tensor *x, bool greatest, int axis,
                                tk_buffer *out) {
  TK_TRY(tk_require_numeric(cx, x));
  tk_tensor view = *x;
  rank_order by = {&view, greatest ? GREATEST_FIRST : LEAST_FIRST, .nan_key = 0};
  if (axis < 0)
    return search_lines(cx, &by, 0, out);
  tk_axes order = {.count = x->rank};
  for (int i = 0; i < x->rank; i++)
    order.axis[i] = i == x->rank - 1 ? axis : i + (i >= axis);
  tk_buffer storage = {0};
  tk_status status = tk_transpose_view(cx, &view, &order, &storage);
  if (status == TK_OK)
    status = search_lines(cx, &by, x->rank - 1, out);
  tk_buffer_free(cx, &storage);
  return status;
}

/* The best elements of a line so far. When it is full it is sorted and cut to k, and from then on
 * only what beats the last of those can enter. So the cost follows the line's length, not k. */
typedef struct shortlist {
  rank_order by;
  size_t k, count, room;
  uint32_t *elements;  /* There are `room`, and equal ones are in the order of their positions. */
  tk_sort_item *items; /* There are twice `room`. */
} shortlist;

static bool load_shortlist_keys(const void *keys, tk_sort_item *items, size_t count, size_t depth) {
  const shortlist *list = keys;
  for (size_t i = 0; depth == 0 && i < count; i++)
    items[i].word = rank_key(&list->by, list->elements[items[i].position]);
  return depth == 0;
}

static tk_status cut_shortlist(tk_context *cx, shortlist *list) {
  TK_TRY(tk_sort(cx, list->items, list->count, load_shortlist_keys, list));
  list->count = list->k;
  for (size_t i = 0; i < list->k; i++)
    list->items[i].position = list->elements[list->items[i].position];
  for (size_t i = 0; i < list->k; i++)
    list->elements[i] = list->items[i].position;
  return TK_OK;
}

static tk_status fill_shortlist(tk_context *cx, shortlist *list, size_t start, size_t end) {
  size_t element = start;
  for (list->count = 0; list->count < list->room; element++)
    list->elements[list->count++] = (uint32_t)element;
  do {
    TK_TRY(cut_shortlist(cx, list));
    uint64_t to_beat = rank_key(&list->by, list->elements[list->k - 1]);
    for (; element < end && list->count < list->room; element++) {
      if (rank_key(&list->by, element) < to_beat)
        list->elements[list->count++] = (uint32_t)element;
      TK_TRY(tk_tick(cx, 2));
    }
  } while (list->count > list->k);
  return tk_tick(cx, list->room);
}

static tk_status rank_lines(tk_context *cx, shortlist *list, size_t length, tk_array *memory,
                            int64_t *positions) {
  enum { LEAST_ROOM = 24 };
  const tk_tensor *x = list->by.x;
  list->room = tk_min_size(length, tk_max_size(tk_multiply_sizes(2, list->k), LEAST_ROOM));
  TK_TRY(tk_array_resize(cx, memory, list->room, sizeof(uint32_t) + 2 * sizeof(tk_sort_item)));
  list->elements = memory->data;
  list->items = (tk_sort_item *)(list->elements + list->room);
  for (size_t start = 0; start < x->count; start += length) {
    TK_TRY(fill_shortlist(cx, list, start, start + length));
    for (size_t i = 0; i < list->k; i++)
      *positions++ =
          x->sparse ? x->indices[list->elements[i]] : (int64_t)(list->elements[i] - start);
  }
  return TK_OK;
}

tk_status tk_tensor_topk(tk_context *cx, const tk_tensor *x, int64_t k, tk_buffer *out) {
  TK_TRY(tk_require_numeric(cx, x));
  if (x->rank == 0)
    return TK_FAIL(cx, "expected a tensor with an axis, not a number");
  if (x->rank > 1)
    TK_TRY(tk_require_dense(cx, x));
  int last = x->rank - 1;
  int64_t length = x->sparse ? (int64_t)x->count : x->shape[last];
  tk_tensor form = *x;
  form.dtype = TK_INT64;
  form.sparse = false;
  form.shape[last] = k < length ? k : length;
  form.axes[last].labels = (tk_text){0};
  tk_slots slots;
  TK_TRY(tk_tensor_allocate(cx, &form, out, &slots));
  if (slots.count == 0)
    return TK_OK;
  shortlist list = {{x, GREATEST_FIRST, .nan_key = UINT64_MAX}, .k = (size_t)form.shape[last]};
  tk_array memory = {0};
  tk_status status = rank_lines(cx, &list, (size_t)length, &memory, slots.values);
  tk_array_free(cx, &memory);
  return status;
}

/* Reduces dense vectors by position.
 *
 * A group is *narrow* while all its rows are float32 without a NaN, as embeddings are. Each part
 * is then a plain double for each position, which vector code can add to, and which has more than
 * twice the precision of the rows. Any other row widens the group in place, to the accumulators
 * that numbers have. So a group's result depends on its own rows alone. */
#include "vector_groups.h"

#include "../base/vector.h"
#include "../syntax/syntax.h"

/* The table and a merge of its runs each hold a few groups at the least. */
enum { FEWEST_GROUPS_IN_MEMORY = 8 };
enum { VECTORS_AHEAD = 2 };

/* The parts follow it. It describes them itself, since a merge is given nothing else. */
typedef struct vector_group {
  int64_t rows;
  uint32_t length;
  uint8_t parts;
  uint8_t dtype; /* It is the promoted one of the group's rows. */
  bool is_wide;
} vector_group;

/* Gives where a part starts in a group; past the last part, that is the group's size. */
static size_t vector_part_offset(unsigned parts, size_t length, unsigned part) {
  unsigned before = parts & (part - 1);
  size_t width =
      (before & TK_KEEPS_TOTAL ? sizeof(tk_total) : 0) +
      (size_t)__builtin_popcount(before & ~(unsigned)TK_KEEPS_TOTAL) * sizeof(tk_extreme);
  return tk_add_sizes(sizeof(vector_group), tk_multiply_sizes(width, length));
}

static void *vector_part(const vector_group *group, unsigned part) {
  assert(group->parts & part);
  return (char *)group + vector_part_offset(group->parts, group->length, part);
}

static int direction_of_part(unsigned part) {
  return part == TK_KEEPS_LEAST ? -1 : 1;
}

/* These two read one position of a group that has rows, narrow or wide. */

static tk_total total_at_position(const vector_group *group, size_t position) {
  const void *totals = vector_part(group, TK_KEEPS_TOTAL);
  if (group->is_wide)
    return ((const tk_total *)totals)[position];
  return (tk_total){.sum = ((const tk_f64 *)totals)[position],
                    .mode = TK_TOTAL_REAL,
                    .count = (uint64_t)group->rows & TK_TOTAL_COUNT_MASK};
}

static tk_extreme extreme_at_position(const vector_group *group, unsigned part, size_t position) {
  const void *extremes = vector_part(group, part);
  if (group->is_wide)
    return ((const tk_extreme *)extremes)[position];
  return (tk_extreme){{.real = ((const tk_f64 *)extremes)[position]}, TK_REAL, true};
}

/* It goes from the end, so that no double is overwritten before it is read. */
static void widen_vector_group(vector_group *group) {
  for (size_t i = group->rows > 0 && !group->is_wide ? group->length : 0; i-- > 0;) {
    if (group->parts & TK_KEEPS_TOTAL)
      ((tk_total *)vector_part(group, TK_KEEPS_TOTAL))[i] = total_at_position(group, i);
    for (unsigned part = TK_KEEPS_LEAST; part <= TK_KEEPS_GREATEST; part *= 2)
      if (group->parts & part)
        ((tk_extreme *)vector_part(group, part))[i] = extreme_at_position(group, part, i);
  }
  group->is_wide = true;
}

static void merge_vector_groups(void *payload, const void *later) {
  vector_group *group = payload;
  const vector_group *other = later;
  widen_vector_group(group);
  for (size_t i = 0; group->parts & TK_KEEPS_TOTAL && i < group->length; i++) {
    tk_total total = total_at_position(other, i);
    tk_merge_totals((tk_total *)vector_part(group, TK_KEEPS_TOTAL) + i, &total);
  }
  for (unsigned part = TK_KEEPS_LEAST; part <= TK_KEEPS_GREATEST; part *= 2) {
    for (size_t i = 0; group->parts & part && i < group->length; i++) {
      tk_extreme extreme = extreme_at_position(other, part, i);
      tk_extreme_merge((tk_extreme *)vector_part(group, part) + i, &extreme,
                       direction_of_part(part));
    }
  }
  group->rows += other->rows;
  group->dtype = (uint8_t)tk_dtype_promote((tk_dtype)group->dtype, (tk_dtype)other->dtype);
}

static tk_status read_row_vector(tk_context *cx, tk_vector_folder *folder, tk_value value) {
  const tk_tensor *x = &folder->input.tensor;
  if (value.type == TK_BLOB && !folder->raw && tk_blob_kind_of(value.text) == TK_BLOB_OTHER)
    return TK_FAIL(cx,
                   "expected a number or a vector, not %s; headerless elements need an option such "
                   "as raw=float32, or tensor_from_raw",
                   tk_quote(value).text);
  TK_TRY(tk_input_read_raw(cx, value, folder->raw, &folder->input));
  if (x->rank == 0)
    return TK_FAIL(cx, "expected a vector, not %s", tk_quote(value).text);
  if (x->rank > 1)
    return TK_FAIL(cx, "expected a vector, not shape %s", tk_quote_shape(x).text);
  TK_TRY(tk_require_numeric(cx, x));
  TK_TRY(tk_require_dense(cx, x));
  return tk_row_form_check(cx, &folder->shared, x);
}

tk_status tk_vector_groups_start(tk_context *cx, tk_vector_folder *folder, tk_value first,
                                 tk_keys *groups) {
  TK_TRY(read_row_vector(cx, folder, first));
  size_t size = vector_part_offset(folder->parts, folder->shared.form.count, 2 * TK_KEEPS_GREATEST);
  size_t memory = tk_min_size(cx->memory_limit, TK_MAX_ALLOCATION);
  if (size > tk_max_size(memory / FEWEST_GROUPS_IN_MEMORY, TK_TAPE_BLOCK))
    return tk_fail_memory_limit(cx);
  assert(groups->room == 0);
  groups->payload_size = size;
  groups->merge = merge_vector_groups;
  return TK_OK;
}

TK_INLINE void find_single_nan_loop(const tk_f32 *x, size_t count, bool *found) {
  int32_t any = 0;
  for (size_t i = 0; i < count; i++)
    any |= -(int32_t)(isnan(x[i]) != 0);
  *found = any != 0;
}
TK_VECTORIZE(find_single_nan, (const tk_f32 *x, size_t count, bool *found), (x, count, found))

TK_INLINE void fold_singles_loop(unsigned part, bool is_first, const tk_f32 *restrict x,
                                 size_t count, tk_f64 *restrict to) {
  if (part == TK_KEEPS_TOTAL)
    for (size_t i = 0; i < count; i++)
      to[i] += x[i];
  else if (is_first)
    for (size_t i = 0; i < count; i++)
      to[i] = x[i];
  else if (part == TK_KEEPS_LEAST)
    for (size_t i = 0; i < count; i++)
      to[i] = x[i] < to[i] ? x[i] : to[i];
  else
    for (size_t i = 0; i < count; i++)
      to[i] = x[i] > to[i] ? x[i] : to[i];
}
TK_VECTORIZE(fold_singles,
             (unsigned part, bool is_first, const tk_f32 *x, size_t count, tk_f64 *to),
             (part, is_first, x, count, to))

static void fold_into_wide_part(unsigned part, const tk_tensor *x, void *accumulators) {
  for (size_t i = 0; i < x->count; i++) {
    tk_value number = tk_tensor_element(x, i);
    if (tk_is_nan_value(number))
      continue;
    if (part == TK_KEEPS_TOTAL)
      tk_total_add((tk_total *)accumulators + i, number);
    else
      tk_extreme_add((tk_extreme *)accumulators + i, number, direction_of_part(part));
  }
}

static void fold_row_vector(const tk_context *cx, unsigned parts, const tk_tensor *x,
                            vector_group *group) {
  if (group->rows == 0)
    *group = (vector_group){
        .length = (uint32_t)x->count, .parts = (uint8_t)parts, .dtype = (uint8_t)x->dtype};
  bool needs_wide = group->is_wide || x->dtype != TK_FLOAT32;
  if (!needs_wide)
    find_single_nan(cx, x->values, x->count, &needs_wide);
  if (needs_wide) {
    widen_vector_group(group);
    group->dtype = (uint8_t)tk_dtype_promote((tk_dtype)group->dtype, x->dtype);
  }
  for (unsigned part = TK_KEEPS_TOTAL; part <= TK_KEEPS_GREATEST; part *= 2) {
    if (parts & part && needs_wide)
      fold_into_wide_part(part, x, vector_part(group, part));
    else if (parts & part)
      fold_singles(cx, part, group->rows == 0, x->values, x->count, vector_part(group, part));
  }
  group->rows++;
}

/* The processor's own prefetching stops at the end of each page, and so after a row or two. */
static void prefetch_row_vector(const tk_column *values, size_t row) {
  size_t size = values->types[row] == TK_BLOB ? tk_min_size(values->sizes[row], 4096) : 0;
  for (size_t at = 0; at < size; at += 64)
    __builtin_prefetch(values->data[row].bytes + at);
}

tk_status tk_vector_groups_add(tk_context *cx, tk_vector_folder *folder, const tk_column *values,
                               size_t start, size_t count, void *const *groups, size_t *culprit) {
  for (size_t i = 0; i < count; i++) {
    *culprit = start + i;
    if (i + VECTORS_AHEAD < count)
      prefetch_row_vector(values, start + i + VECTORS_AHEAD);
    TK_TRY(read_row_vector(cx, folder, tk_column_value(values, start + i)));
    fold_row_vector(cx, folder->parts, &folder->input.tensor, groups[i]);
    TK_TRY(tk_tick(cx, folder->input.tensor.count + 16));
  }
  return TK_OK;
}

/* Gives NULL where the position has no number. */
static tk_status vector_position_value(tk_context *cx, const vector_group *group, tk_statistic op,
                                       size_t position, tk_value *value) {
  unsigned part = tk_parts_for_ops(&op, 1);
  if (part != TK_KEEPS_TOTAL) {
    tk_extreme extreme = extreme_at_position(group, part, position);
    *value = tk_extreme_value(&extreme);
    return TK_OK;
  }
  tk_total total = total_at_position(group, position);
  if (op == TK_STATISTIC_SUM && !tk_dtype_is_float((tk_dtype)group->dtype))
    return tk_total_value(cx, &total, value);
  double divisor = op == TK_STATISTIC_SUM ? 1 : (double)total.count;
  *value = total.count > 0 ? tk_real(tk_total_quotient(&total, divisor)) : tk_null();
  return TK_OK;
}

static void write_narrow_result(const tk_context *cx, const vector_group *group, tk_statistic op,
                                float *result) {
  const tk_f64 *part = vector_part(group, tk_parts_for_ops(&op, 1));
  double divisor = op == TK_STATISTIC_MEAN ? (double)group->rows : 1;
  for (size_t i = 0; i < group->length; i++)
    result[i] = (float)(part[i] / divisor);
  tk_unify_nans(cx, TK_FLOAT32, result, result, group->length);
}

tk_status tk_vector_group_value(tk_context *cx, const tk_vector_folder *folder, const void *payload,
                                tk_statistic op, tk_buffer *out, tk_value *value) {
  const vector_group *group = payload;
  *value = tk_integer(group->rows);
  if (op == TK_STATISTIC_SIZE)
    return TK_OK;
  tk_tensor form = folder->shared.form;
  tk_slots slots;
  bool has_number = !group->is_wide && group->length > 0;
  form.dtype = tk_statistic_dtype(op, (tk_dtype)group->dtype);
  TK_TRY(tk_tensor_allocate(cx, &form, out, &slots));
  if (!group->is_wide)
    write_narrow_result(cx, group, op, slots.values);
  for (size_t i = 0; group->is_wide && i < group->length; i++) {
    tk_value number;
    TK_TRY(vector_position_value(cx, group, op, i, &number));
    has_number |= number.type != TK_NULL;
    if (number.type == TK_NULL && op == TK_STATISTIC_SUM)
      number = tk_integer(0);
    TK_TRY(tk_store_number(cx, number, form.dtype, slots.values, i));
  }
  *value = has_number ? tk_blob(tk_buffer_text(out)) : tk_null();
  return tk_tick(cx, 8 * (size_t)group->length);
}

void tk_vector_folder_free(tk_context *cx, tk_vector_folder *folder) {
  tk_array_free(cx, &folder->shared.text);
  tk_input_free(cx, &folder->input);
}

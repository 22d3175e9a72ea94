/* Lays out an operand's elements as the result's are, a block at a time and in the dtype that a
 * loop wants. What already lies that way is read in place. */
#include "operation.h"

static bool strides_are_row_major(const size_t *strides, const tk_tensor *result) {
  size_t stride = 1;
  for (int axis = result->rank - 1; axis >= 0; axis--) {
    if (result->shape[axis] != 1 && strides[axis] != stride)
      return false;
    stride *= (size_t)result->shape[axis];
  }
  return true;
}

void tk_operand_reader_init(tk_operand_reader *reader, const tk_aligned *operand,
                            const tk_tensor *result, tk_dtype dtype) {
  const tk_tensor *x = operand->x;
  reader->x = x;
  reader->result = result;
  reader->dtype = dtype;
  reader->next = 0;
  memset(reader->strides, 0, sizeof reader->strides);
  if (x->sparse) {
    size_t size = x->count * (size_t)x->rank * sizeof(int64_t);
    reader->in_order =
        x->count == result->count && (size == 0 || memcmp(x->indices, result->indices, size) == 0);
  } else {
    size_t stride = 1;
    for (int axis = x->rank - 1; axis >= 0; axis--) {
      reader->strides[operand->axis[axis]] = x->shape[axis] == 1 ? 0 : stride;
      stride *= (size_t)x->shape[axis];
    }
    reader->in_order = !result->sparse && strides_are_row_major(reader->strides, result);
  }
  reader->in_place = reader->in_order && dtype == x->dtype && dtype != TK_TEXT;
}

/* What follows is compiled once for each `size` of element, so that a copy is one instruction. */

TK_INLINE void copy_element(char *restrict to, const tk_tensor *x, size_t position, size_t size) {
  if (size == sizeof(tk_text))
    *(tk_text *)to = tk_tensor_element(x, position).text;
  else
    memcpy(to, (const char *)x->values + position * size, size);
}

TK_INLINE void copy_run(char *restrict to, const tk_tensor *x, size_t position, size_t stride,
                        size_t count, size_t size) {
  if (stride == 1 && size != sizeof(tk_text))
    memcpy(to, (const char *)x->values + position * size, count * size);
  else if (stride == 0)
    for (size_t i = 0; i < count; i++)
      copy_element(to + i * size, x, position, size);
  else
    for (size_t i = 0; i < count; i++)
      copy_element(to + i * size, x, position + i * stride, size);
}

/* A dense operand under a dense result of rank 1 or more: in runs along the last axis. */
TK_INLINE void gather_by_strides(const tk_operand_reader *reader, size_t start, size_t count,
                                 char *restrict to, size_t size) {
  const int64_t *shape = reader->result->shape;
  const size_t *strides = reader->strides;
  assert(reader->result->rank > 0);
  int last = reader->result->rank - 1;
  size_t at[TK_MAX_RANK] = {0}, position = 0;
  for (int axis = last; start > 0; axis--) {
    at[axis] = start % (size_t)shape[axis];
    start /= (size_t)shape[axis];
    position += at[axis] * strides[axis];
  }
  for (size_t done = 0; done < count;) {
    size_t run = tk_min_size(count - done, (size_t)shape[last] - at[last]);
    copy_run(to + done * size, reader->x, position, strides[last], run, size);
    done += run;
    at[last] += run;
    position += run * strides[last];
    for (int axis = last; axis > 0 && at[axis] == (size_t)shape[axis]; axis--) {
      position += strides[axis - 1] - at[axis] * strides[axis];
      at[axis] = 0;
      at[axis - 1]++;
    }
  }
}

/* A dense operand under a sparse result. */
TK_INLINE void gather_by_coordinates(const tk_operand_reader *reader, size_t start, size_t count,
                                     char *restrict to, size_t size) {
  size_t rank = (size_t)reader->result->rank;
  const tk_i64 *coordinates = reader->result->indices + start * rank;
  for (size_t i = 0; i < count; i++, coordinates += rank) {
    size_t position = 0;
    for (size_t axis = 0; axis < rank; axis++)
      position += (size_t)coordinates[axis] * reader->strides[axis];
    copy_element(to + i * size, reader->x, position, size);
  }
}

/* A sparse operand, which may have entries that the result lacks, and lack some that it has. */
TK_INLINE void gather_by_merging(tk_operand_reader *reader, size_t start, size_t count,
                                 char *restrict to, size_t size) {
  const tk_tensor *x = reader->x;
  size_t rank = (size_t)x->rank, next = reader->next;
  const tk_i64 *wanted = reader->result->indices + start * rank;
  for (size_t i = 0; i < count; i++, wanted += rank) {
    int order = 1;
    while (next < x->count &&
           (order = tk_order_coordinates(x->indices + next * rank, wanted, rank)) < 0)
      next++;
    if (order == 0)
      copy_element(to + i * size, x, next++, size);
    else
      memset(to + i * size, 0, size);
  }
  reader->next = next;
}

TK_INLINE void gather_sized(tk_operand_reader *reader, size_t start, size_t count,
                            char *restrict to, size_t size) {
  if (reader->in_order)
    copy_run(to, reader->x, start, 1, count, size);
  else if (reader->x->sparse)
    gather_by_merging(reader, start, count, to, size);
  else if (reader->result->sparse)
    gather_by_coordinates(reader, start, count, to, size);
  else
    gather_by_strides(reader, start, count, to, size);
}

static void gather_elements(tk_operand_reader *reader, size_t start, size_t count, void *to) {
  tk_dtype dtype = reader->x->dtype;
  if (dtype == TK_TEXT)
    gather_sized(reader, start, count, to, sizeof(tk_text));
  else if (tk_dtype_size(dtype) == 8)
    gather_sized(reader, start, count, to, 8);
  else if (tk_dtype_size(dtype) == 4)
    gather_sized(reader, start, count, to, 4);
  else
    gather_sized(reader, start, count, to, 1);
}

static tk_status stage_converted(tk_context *cx, tk_operand_reader *reader, const tk_tensor *x,
                                 size_t start, size_t count) {
  if (reader->dtype != TK_BOOL)
    return tk_convert(cx, x, start, count, reader->dtype, &reader->staged);
  double reals[TK_BLOCK];
  TK_TRY(tk_convert(cx, x, start, count, TK_FLOAT64, reals));
  for (size_t i = 0; i < count; i++)
    reader->staged.truths[i] = reals[i] != 0;
  return TK_OK;
}

tk_status tk_operand_read(tk_context *cx, tk_operand_reader *reader, size_t start, size_t count,
                          const void **elements) {
  const tk_tensor *x = reader->x;
  assert(reader->in_place || count <= TK_BLOCK);
  if (reader->in_place) {
    *elements = (const char *)x->values + start * tk_dtype_size(x->dtype);
    return TK_OK;
  }
  *elements = &reader->staged;
  if (start > 0 && x->count == 1 && !x->sparse)
    return TK_OK; /* The first block's copies of the one element are still there. */
  if (x->dtype == reader->dtype) {
    gather_elements(reader, start, count, &reader->staged);
    return TK_OK;
  }
  if (reader->in_order)
    return stage_converted(cx, reader, x, start, count);
  int64_t values[TK_BLOCK];
  gather_elements(reader, start, count, values);
  tk_tensor gathered = {
      .dtype = x->dtype, .rank = 1, .shape = {(int64_t)count}, .count = count, .values = values};
  return stage_converted(cx, reader, &gathered, 0, count);
}

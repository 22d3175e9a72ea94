/* The kernel's private toolbox: working memory, making tensors, sorting, and sums. */
#ifndef TK_CORE_H
#define TK_CORE_H

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "tkernel.h"

#if __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__
#error "the stored formats are read in place, which takes a little-endian processor"
#endif

#define TK_COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define TK_INLINE static inline __attribute__((always_inline))

__extension__ typedef __int128 tk_int128;

static inline size_t tk_min_size(size_t a, size_t b) {
  return a < b ? a : b;
}

static inline size_t tk_max_size(size_t a, size_t b) {
  return a > b ? a : b;
}

/* Size arithmetic saturates, so that an overflow fails the next check of a limit. */
static inline size_t tk_add_sizes(size_t a, size_t b) {
  size_t sum;
  return __builtin_add_overflow(a, b, &sum) ? SIZE_MAX : sum;
}

static inline size_t tk_multiply_sizes(size_t a, size_t b) {
  size_t product;
  return __builtin_mul_overflow(a, b, &product) ? SIZE_MAX : product;
}

static inline bool tk_is_space(char c) {
  return c == ' ' || (c >= '\t' && c <= '\r');
}

static inline int tk_lower_case(char c) {
  return c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c;
}

static inline bool tk_is_digit(char c) {
  return c >= '0' && c <= '9';
}

/* An INTEGER or a REAL as a double. */
static inline double tk_number_real(tk_value number) {
  return number.type == TK_INTEGER ? (double)number.integer : number.real;
}

static inline bool tk_is_nan_value(tk_value element) {
  return element.type == TK_REAL && isnan(element.real);
}

#define TK_FAIL_SUM_OVERFLOW(cx, sum)                                                              \
  TK_FAIL(cx, "integer overflow: a sum of about %s does not fit int64",                            \
          tk_format_real(sum, false).text)

/* Is `value` an INTEGER, a whole REAL, or text that spells either? Then *integer is that number. */
bool tk_value_is_integer(tk_value value, int64_t *integer);
/* tk_read_number, for a number that is to be stored as `dtype`. For int32 and int64 text is never
 * rounded: it is exactly an INTEGER, or missing, or an error. */
tk_status tk_read_number_as(tk_context *cx, tk_value value, tk_dtype dtype, tk_value *number);
/* tk_tensor_from_json, with each element read straight into `dtype` unless that is TK_ANY_DTYPE. */
tk_status tk_tensor_from_json_as(tk_context *cx, tk_text text, tk_dtype dtype, tk_buffer *out);

/* memory.c */

/* Zeroed memory for an object's own struct, which no limit counts. NULL if there is none, for the
 * caller to answer with TK_NO_MEMORY. */
void *tk_new(tk_context *cx, size_t size);
void tk_delete(tk_context *cx, void *memory);

/* TK_TOO_BIG if a value of `size` bytes would pass value_limit. */
tk_status tk_check_value_size(tk_context *cx, size_t size);

/* Working memory, counted against memory_limit. Start it as {0}. Sizes are in bytes. */
typedef struct tk_array {
  void *data;
  size_t size, capacity;
} tk_array;

/* Makes room for `size` bytes in all, growing geometrically while the limit allows. */
tk_status tk_array_reserve(tk_context *cx, tk_array *array, size_t size);
/* Makes it `count` items long. New bytes are zero. */
tk_status tk_array_resize(tk_context *cx, tk_array *array, size_t count, size_t item_size);
tk_status tk_array_append(tk_context *cx, tk_array *array, const void *bytes, size_t size);
/* Sets the capacity, counted but not refused: for what keeps to the limit by spilling. */
tk_status tk_array_set_capacity(tk_context *cx, tk_array *array, size_t capacity);
/* Makes room for `size` bytes, likewise never refused: for a row or a batch in passing. */
static inline tk_status tk_array_grow(tk_context *cx, tk_array *array, size_t size) {
  if (size <= array->capacity && array->data)
    return TK_OK;
  return tk_array_set_capacity(cx, array, tk_add_sizes(size, tk_min_size(size, 1 << 20) + 64));
}
void tk_array_free(tk_context *cx, tk_array *array);
/* The error for working memory that would pass the limit. */
tk_status tk_fail_memory_limit(tk_context *cx);

/* format.c */

/* The product of the shape, saturated; 0 if any axis is empty. */
size_t tk_shape_product(const tk_tensor *x);
bool tk_same_shape(const tk_tensor *a, const tk_tensor *b);
bool tk_has_tensor_signature(tk_text bytes);

/* String `position` of those that lie one after another in `bytes`, up to their `ends`. */
static inline tk_text tk_stored_string(const tk_u32 *ends, const char *bytes, size_t position) {
  size_t start = position ? ends[position - 1] : 0;
  return (tk_text){bytes + start, ends[position] - start};
}

/* Where the elements of a new tensor go. */
typedef struct tk_slots {
  size_t count;
  int64_t *indices;
  void *values; /* aligned */
} tk_slots;

/* Writes the header and axes of `form`, and leaves its elements for the caller to fill. The count
 * is form->count if it is sparse, else the shape's. Text goes after the slots, by tk_buffer_append.
 * Every stored NaN must be the same NaN: call tk_unify_nans on floats that may hold one. */
tk_status tk_tensor_allocate(tk_context *cx, const tk_tensor *form, tk_buffer *out,
                             tk_slots *slots);
/* Copies `count` elements, giving each NaN the one bit pattern. `to` may equal `from`. */
void tk_unify_nans(const tk_context *cx, tk_dtype dtype, void *to, const void *from, size_t count);

/* axes.c */

/* tk_option_axes, which with `any_case` takes names as SQL takes those of columns. */
tk_status tk_read_axes(tk_context *cx, const tk_tensor *x, tk_value value, bool any_case,
                       tk_axes *axes);

/* labels.c */

/* Collects an axis's labels, INTEGERs and STRINGs. Start it as {0}. */
typedef struct tk_label_list {
  tk_buffer ends, labels;
} tk_label_list;

tk_status tk_label_list_add(tk_context *cx, tk_label_list *list, tk_value label);
/* Gives the bytes for tk_axis.labels, which last until the list is freed. Call it once. */
tk_status tk_label_list_finish(tk_context *cx, tk_label_list *list, tk_text *labels);
void tk_label_list_free(tk_context *cx, tk_label_list *list);
/* Are these the stored bytes of `count` labels? */
bool tk_labels_are_valid(tk_text labels, int64_t count);
/* Fails if a name is empty, padded, has a comma, spells an integer or is used twice. */
tk_status tk_check_axis_names(tk_context *cx, const tk_tensor *x);
/* Fails, naming both sides, unless the two axes have the same size and labels. */
tk_status tk_check_axes_agree(tk_context *cx, const tk_tensor *a, int a_axis, const tk_tensor *b,
                              int b_axis);
/* An axis as a message shows it: its name, or else its position. */
tk_phrase tk_quote_axis(const tk_tensor *x, int axis);
/* All of the names, for a message. */
tk_phrase tk_quote_names(const tk_tensor *x);
/* Fails unless both have names or neither does. */
tk_status tk_check_named_alike(tk_context *cx, const tk_tensor *a, const tk_tensor *b);
/* The axis of this name, or -1. */
int tk_find_axis(const tk_tensor *x, tk_text name);

/* cast.c */

/* Stores an INTEGER, a REAL or NULL (as NaN) at values[position], by the rules of tk_cast. The
 * dtype is not TK_TEXT. */
tk_status tk_store_number(tk_context *cx, tk_value number, tk_dtype dtype, void *values,
                          size_t position);
/* Converts stored elements [start, start + count) of `x` to `dtype` (not TK_TEXT) at `to`, by the
 * rules of tk_cast. Widening is vectorised, and cannot fail. NaNs keep their bits. */
tk_status tk_convert(tk_context *cx, const tk_tensor *x, size_t start, size_t count, tk_dtype dtype,
                     void *to);
/* A number as the text that a cast gives it. */
tk_phrase tk_format_number(tk_value number, bool single);
/* Fails if `x` is a text tensor. */
tk_status tk_require_numeric(tk_context *cx, const tk_tensor *x);
/* Fails, pointing to tensor_dense, if `x` is sparse. */
tk_status tk_require_dense(tk_context *cx, const tk_tensor *x);

/* builder.c */

/* Collects elements one by one, in working memory, when their number or size is not known ahead.
 * Start it as {0} and set form.dtype, form.sparse and form.rank. Shape and axes can wait until the
 * finish. */
typedef struct tk_builder {
  tk_tensor form; /* count is the elements so far */
  tk_array indices, values, text;
} tk_builder;

/* Adds an element, converted by the rules of tk_cast. `coordinates` is read only if sparse. */
tk_status tk_builder_add(tk_context *cx, tk_builder *builder, const tk_i64 *coordinates,
                         tk_value element);
/* Converts the numbers so far to `dtype`, and those to come. */
tk_status tk_builder_retype(tk_context *cx, tk_builder *builder, tk_dtype dtype);
/* The elements so far, until the next change. */
const tk_tensor *tk_builder_view(tk_builder *builder);
/* Sparse entries must have been added in order; for any order, see tk_assemble_sparse. */
tk_status tk_builder_finish(tk_context *cx, tk_builder *builder, tk_buffer *out);
void tk_builder_free(tk_context *cx, tk_builder *builder);

/* entries.c */

/* Fails unless `coordinate` is within `axis` of `form`. */
tk_status tk_check_coordinate(tk_context *cx, const tk_tensor *form, int axis, int64_t coordinate);
/* An integer, a whole REAL or text that spells one, within `axis` of `form`. */
tk_status tk_read_coordinate(tk_context *cx, const tk_tensor *form, int axis, tk_value value,
                             int64_t *coordinate);
/* A sparse tensor from `entries`, whose indices are unchecked, in any order and may repeat: repeats
 * are summed (bools are or-ed; text is an error). At rank 0 the result is dense. */
tk_status tk_assemble_sparse(tk_context *cx, const tk_tensor *entries, tk_buffer *out);
/* The same from indices [n, rank], values [n] and the rank and shape of `form`. */
tk_status tk_assemble_sparse_parts(tk_context *cx, const tk_tensor *indices,
                                   const tk_tensor *values, const tk_tensor *form, bool skip_nan,
                                   tk_buffer *out);

/* row_form.c */

/* The shape, layout and axes that a group's rows share. Start it as {0}. */
typedef struct tk_row_form {
  tk_tensor form; /* the dtype is the rows' promoted one, and TK_ANY_DTYPE before the first */
  tk_array text;  /* of the axes */
} tk_row_form;

/* Keeps the first row's form, and fails if a later row has another. The row is numeric. */
tk_status tk_row_form_check(tk_context *cx, tk_row_form *shared, const tk_tensor *row);

/* sort.c */

typedef struct __attribute__((packed, aligned(4))) tk_sort_item {
  uint64_t word;
  uint32_t position;
} tk_sort_item;

/* Sets each item's word to word number `depth` of the key at its position. False if these keys,
 * which are equal so far, have no such word. */
typedef bool (*tk_word_loader)(const void *keys, tk_sort_item *items, size_t count, size_t depth);

/* A stable radix sort of positions 0 to count - 1 by keys of any length. `items` has room for
 * 2 * count; the order is left in the first half. Sorted input costs one pass. */
tk_status tk_sort(tk_context *cx, tk_sort_item *items, size_t count, tk_word_loader load,
                  const void *keys);
/* Orders the entries of sparse `x` by their coordinates on `by`, stably. `order` then holds
 * x->count tk_sort_items; only their positions mean anything. */
tk_status tk_sort_entries(tk_context *cx, const tk_tensor *x, const tk_axes *by, tk_array *order);

#endif

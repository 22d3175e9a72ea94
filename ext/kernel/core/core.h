/* The tensor format, and the ways to make a tensor. */
#ifndef TK_CORE_H
#define TK_CORE_H

#include "../base/memory.h"
#include "../base/number.h"
#include "../base/signature.h"
#include "../base/sort.h"

/* format.c */

/* The product of the shape, saturated; 0 if any axis is empty. */
size_t tk_shape_product(const tk_tensor *x);
bool tk_same_shape(const tk_tensor *a, const tk_tensor *b);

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

/* plan.c */

bool tk_axes_include(const tk_axes *axes, int axis);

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

/* order.c */

/* Orders the entries of sparse `x` by their coordinates on `by`, stably. `order` then holds
 * x->count tk_sort_items; only their positions mean anything. */
tk_status tk_sort_entries(tk_context *cx, const tk_tensor *x, const tk_axes *by, tk_array *order);

#endif

/* Tensors: their stored bytes, a view of them, their JSON, and their axes.
 *
 * Operations take views (const tk_tensor *) and write stored bytes (tk_buffer *out), which
 * tk_tensor_decode turns into the next view. `out` must not hold one of the operands. */
#ifndef TKERNEL_TENSOR_H
#define TKERNEL_TENSOR_H

#include "base.h"

enum { TK_MAX_RANK = 8 };

/* The numbers are stored. TK_ANY_DTYPE is no tensor's: it asks an operation to choose. */
typedef enum tk_dtype {
  TK_ANY_DTYPE = 0,
  TK_FLOAT32 = 1,
  TK_FLOAT64 = 2,
  TK_INT32 = 3,
  TK_INT64 = 4,
  TK_BOOL = 5,
  TK_TEXT = 6
} tk_dtype;

/* Stored bytes can lie at any address, so elements are read through these types. */
typedef float tk_f32 __attribute__((aligned(1), may_alias));
typedef double tk_f64 __attribute__((aligned(1), may_alias));
typedef int32_t tk_i32 __attribute__((aligned(1), may_alias));
typedef int64_t tk_i64 __attribute__((aligned(1), may_alias));
typedef uint32_t tk_u32 __attribute__((aligned(1), may_alias));
typedef uint64_t tk_u64 __attribute__((aligned(1), may_alias));

typedef struct tk_axis {
  tk_text name;
  /* As stored, one label for each position; bytes is NULL on an axis without labels. Equal labels
   * have equal bytes. */
  tk_text labels;
} tk_axis;

/* A view: it owns nothing. Without its three pointers it is a *form*, which describes a tensor that
 * is yet to be made. */
typedef struct tk_tensor {
  tk_dtype dtype;
  bool sparse; /* It is never set at rank 0. */
  bool named;  /* `axes` means something only if this is set, which it never is at rank 0. */
  int rank;
  size_t count; /* It stores this many elements. */
  const tk_i64
      *indices;       /* If it is sparse, they are [count, rank], in range, sorted and distinct. */
  const void *values; /* A bool is a byte of 0 or 1, and a text is its end, as a tk_u32. */
  const char *text;   /* A text tensor has all its elements' bytes here. */
  int64_t shape[TK_MAX_RANK];
  tk_axis axes[TK_MAX_RANK];
} tk_tensor;

TK_API const char *tk_dtype_name(tk_dtype dtype);
TK_API tk_status tk_option_dtype(tk_context *cx, tk_value value, tk_dtype *dtype);

/* Gives the dtype that NumPy gives two arrays of these. Neither is TK_TEXT. */
TK_API tk_dtype tk_dtype_promote(tk_dtype a, tk_dtype b);

/* Gives the bytes that one element takes in `values`. */
static inline size_t tk_dtype_size(tk_dtype dtype) {
  return dtype == TK_BOOL ? 1 : dtype == TK_FLOAT64 || dtype == TK_INT64 ? 8 : 4;
}

static inline bool tk_dtype_is_float(tk_dtype dtype) {
  return dtype == TK_FLOAT32 || dtype == TK_FLOAT64;
}

/* Checks all of `bytes` and makes *x a view into them. */
TK_API tk_status tk_tensor_decode(tk_context *cx, tk_text bytes, tk_tensor *x);
TK_API tk_status tk_tensor_encode(tk_context *cx, const tk_tensor *x, tk_buffer *out);
/* For bytes that the kernel has just written: is the rank 0? Then *value is the element. */
TK_API bool tk_tensor_unwrap(tk_text bytes, tk_value *value);

/* Gives stored element `position` as an INTEGER (bool too), a REAL (NaN too) or a STRING. */
TK_API tk_value tk_tensor_element(const tk_tensor *x, size_t position);
/* Gives the coordinates of stored element `position`. */
TK_API void tk_tensor_coordinates(const tk_tensor *x, size_t position, int64_t *coordinates);
/* Gives the label at `position` of `axis`, or the position itself where there are no labels. */
TK_API tk_value tk_tensor_label(const tk_tensor *x, int axis, int64_t position);
TK_API tk_phrase tk_quote_shape(const tk_tensor *x);

/* A change to an integer dtype that would change a value is an error. Text is read as numbers, and
 * numbers are written as text. Layout and axes are kept. */
TK_API tk_status tk_cast(tk_context *cx, const tk_tensor *x, tk_dtype dtype, tk_buffer *out);

/* A plain value seen as a tensor. It points into itself and into the value, so it must not move.
 * Set `storage` to {0} first; it can then be read into many times, and is freed once. */
typedef struct tk_input {
  tk_buffer storage;
  bool missing; /* It was NULL, or text that is empty or "nan", and is now a float64 NaN. */
  bool plain;   /* It was a number or literal text, not a BLOB or JSON. */
  union {
    int64_t integer;
    double real;
    uint32_t text_end;
  } scalar;
  tk_tensor tensor;
} tk_input;

/* Where a number or a tensor is wanted: text is a number, true or false, JSON, or an array as
 * PostgreSQL or NumPy prints it. Unicode white space and byte-order marks around it are ignored. */
TK_API tk_status tk_input_read(tk_context *cx, tk_value value, tk_input *input);
/* The same before a cast to `dtype`, which is still the caller's to make. Text goes through no
 * other dtype on its way, so nothing is rounded that `dtype` can hold. */
TK_API tk_status tk_input_read_as(tk_context *cx, tk_value value, tk_dtype dtype, tk_input *input);
/* After tk_input_read of `value`, where integers are wanted but some may be missing. If it was text
 * that became float64, it becomes a text tensor of the numbers as written, which casts exactly. */
TK_API tk_status tk_input_keep_digits(tk_context *cx, tk_value value, tk_input *input);
/* Where a key, a category or a document is wanted: text stands as it is. */
TK_API tk_status tk_input_read_literal(tk_context *cx, tk_value value, tk_input *input);
TK_API void tk_input_free(tk_context *cx, tk_input *input);

/* Does this text start like a JSON tensor? */
TK_API bool tk_looks_like_json(tk_text text);
/* Reads nested arrays, or {"shape", "indices", "values"} for a sparse tensor. */
TK_API tk_status tk_tensor_from_json(tk_context *cx, tk_text text, tk_buffer *out);
TK_API tk_status tk_json_append_tensor(tk_context *cx, tk_buffer *out, const tk_tensor *x);
/* NULL and NaN are null, and infinity is 9e999. A BLOB is an error. */
TK_API tk_status tk_json_append_value(tk_context *cx, tk_buffer *out, tk_value value);
TK_API tk_status tk_json_append_values(tk_context *cx, tk_buffer *out, const tk_value *values,
                                       size_t count);
TK_API tk_status tk_json_append_integers(tk_context *cx, tk_buffer *out, const tk_i64 *integers,
                                         size_t count);

/* Calls `visit` with each item of a list: a JSON array of numbers and strings, a vector,
 * comma-separated text (whose items are trimmed strings), or one number. An item's text lasts for
 * that call only. */
typedef tk_status (*tk_list_visitor)(tk_context *cx, void *user, tk_value item);
TK_API tk_status tk_list_each(tk_context *cx, tk_value list, tk_list_visitor visit, void *user);

/* Sets form->rank and form->shape from a list of sizes, each `least` or more. */
TK_API tk_status tk_option_shape(tk_context *cx, tk_value value, int64_t least, tk_tensor *form);

/* Distinct axes, in the order in which they were given. */
typedef struct tk_axes {
  int count;
  int axis[TK_MAX_RANK];
} tk_axes;

/* Reads a list of positions (negative from the end) and names. NULL is all of them. */
TK_API tk_status tk_option_axes(tk_context *cx, const tk_tensor *x, tk_value value, tk_axes *axes);
/* Reads exactly one axis. */
TK_API tk_status tk_option_axis(tk_context *cx, const tk_tensor *x, tk_value value, int *axis);

/* What a reduction does to a tensor's axes. Dense, sparse and row reductions all follow one. */
typedef struct tk_plan {
  tk_axes group, reduced; /* Both are ascending. */
  bool keep_dims;
  bool groups_lead;             /* The group axes are a prefix, so each group is one run. */
  int result_axis[TK_MAX_RANK]; /* Each axis is here in the result, or is -1 if it is dropped. */
  tk_tensor result;             /* It is a form, with the operand's dtype and layout. */
} tk_plan;

TK_API void tk_plan_reduction(const tk_tensor *x, const tk_axes *reduced, bool keep_dims,
                              tk_plan *plan);

#endif

/* A *point* is a vector, dense or sparse, made ready to be compared: its elements are float32 or
 * float64, and its sum of squares is known.
 *
 * The scores here are the definition that every search must reproduce. They are summed in float64
 * in sixteen lanes, position i in lane i mod 16, so that vector code and plain code give the same
 * bits, and so do the dense and the sparse form of a vector. */
#ifndef TK_POINTS_H
#define TK_POINTS_H

#include "../core/core.h"
#include "../core/raw.h"

/* A view: it owns nothing. */
typedef struct tk_point {
  const void *values;    /* There are `count`, at any address. */
  const tk_i64 *indices; /* They ascend, and are NULL if it is dense. */
  size_t count;
  double squares; /* NaN if an element is; it may have overflowed or underflowed */
  int64_t number; /* Later points of a stream have greater numbers. */
  bool single;    /* The values are float32, and otherwise float64. */
} tk_point;

typedef enum tk_metric { TK_COSINE, TK_DOT, TK_DISTANCE } tk_metric;

TK_INLINE double tk_real_at(const void *values, size_t at, bool single) {
  return single ? ((const tk_f32 *)values)[at] : ((const tk_f64 *)values)[at];
}

static inline double tk_point_value(const tk_point *point, size_t at) {
  return tk_real_at(point->values, at, point->single);
}

static inline size_t tk_point_bytes(const tk_point *point) {
  return point->count * ((point->single ? 4U : 8U) + (point->indices ? 8U : 0U));
}

/* Did a sum of squares keep all of its precision, and would a product of two such? */
static inline bool tk_squares_are_safe(double squares) {
  return squares >= 0x1p-500 && squares <= 0x1p500;
}

/* scores.c. These are safe on a helper thread. Both points are of vectors of one length. */

/* Sets point->squares from the other members. */
void tk_point_measure(const tk_context *cx, tk_point *point);
/* NaN if there is no answer. An absent entry adds nothing to a product, even against NaN. */
double tk_score(const tk_context *cx, tk_metric metric, const tk_point *a, const tk_point *b);
/* The square of TK_DISTANCE, with no guard against overflow. */
double tk_squared_distance(const tk_context *cx, const tk_point *a, const tk_point *b);
/* Do two sparse points both store some position? */
bool tk_points_overlap(const tk_point *a, const tk_point *b);
/* Adds it to a dense vector. */
void tk_point_add_to(const tk_context *cx, const tk_point *point, double *sums);
/* Writes its `count` values scaled to length 1, in its own precision. Zeros stay zeros. */
void tk_point_normalize(const tk_point *point, void *values);

/* points.c */

/* Visits the runs along the last axis of numeric `x`, in order. Up to `rows` of them are numbered
 * from 0, the empty ones of a sparse matrix too; with -1, only those that store something come. */
typedef tk_status (*tk_point_visitor)(tk_context *cx, void *user, tk_point *point);
tk_status tk_each_point(tk_context *cx, const tk_tensor *x, int64_t rows, tk_point_visitor visit,
                        void *user);

/* Reads values as points that can be compared with each other. Start it as {.raw = …}. */
typedef struct tk_point_reader {
  const tk_raw_type *raw; /* BLOBs that are no tensors have this type. NULL refuses them. */
  bool has_length; /* It is false until the first vector, whose length the others must have. */
  int64_t length;
  /* They are from the first vector that has any, and other labels must equal them. */
  tk_array labels;
  tk_input input;
  tk_array converted;
} tk_point_reader;

/* *missing is set for a missing value, and for a vector that holds a NaN. Else the point lasts
 * until the next read, or for as long as `value` if tk_point_is_in_place. */
tk_status tk_point_read(tk_context *cx, tk_point_reader *reader, tk_value value, tk_point *point,
                        bool *missing);
/* Reads a value of any shape into reader->input. */
tk_status tk_point_reader_take(tk_context *cx, tk_point_reader *reader, tk_value value);
/* That value, which is not missing, as a point that is not yet measured. */
tk_status tk_point_reader_view(tk_context *cx, tk_point_reader *reader, tk_point *point);
/* Checks the length and labels of the last axis of `x`, as tk_point_read does. */
tk_status tk_point_reader_check(tk_context *cx, tk_point_reader *reader, const tk_tensor *x);
void tk_point_reader_free(tk_context *cx, tk_point_reader *reader);

static inline bool tk_point_is_in_place(const tk_point *point, tk_value value) {
  return value.type == TK_BLOB &&
         (uintptr_t)point->values - (uintptr_t)value.text.bytes <= value.text.size;
}

/* The score of two values, or NaN if either is missing. */
tk_status tk_score_values(tk_context *cx, tk_metric metric, tk_value a, tk_value b,
                          const tk_raw_type *raw, double *score);
/* Scales each run along the last axis to length 1. The result is float32 if `x` is, else float64.
 */
tk_status tk_tensor_normalize(tk_context *cx, const tk_tensor *x, tk_buffer *out);

#endif

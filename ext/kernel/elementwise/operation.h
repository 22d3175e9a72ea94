/* How an elementwise operation is carried out.
 *
 * align.c finds the result's axes, and pattern.c which entries a sparse result stores. Then
 * operate.c goes through the result a block at a time: reader.c lays each operand's elements side
 * by side in one dtype, and a loop from operations.c computes. So a loop knows nothing of shapes,
 * labels or layouts. */
#ifndef TK_OPERATION_H
#define TK_OPERATION_H

#include "../core/core.h"

/* Elements that are staged at once: few enough for the stack and the first cache. */
enum { TK_BLOCK = 256 };
/* What an element counts for in tk_tick. The slowest take a hundred times the fastest. */
enum { TK_STEPS_PER_ELEMENT = 8 };

/* Why an integer has no result. They are bits, so that a loop needs no branch. */
enum { TK_FAULT_OVERFLOW = 1, TK_FAULT_ZERO_DIVISOR = 2, TK_FAULT_NEGATIVE_POWER = 4 };

typedef struct tk_block {
  size_t count;
  /* They may be at any address. Those past the arity repeat the first. */
  const void *in[TK_MAX_OPERANDS];
  void *out;
  unsigned faults;
} tk_block;

/* It stores only the one NaN, and an element's result depends on that element alone. */
typedef void (*tk_loop)(const tk_context *cx, tk_block *block);

typedef enum {
  TK_FAMILY_ARITHMETIC, /* It gives the promoted dtype. */
  TK_FAMILY_REAL,       /* It gives float32 if that is the promoted dtype, and else float64. */
  TK_FAMILY_COMPARISON, /* It gives bool, and takes text too. */
  TK_FAMILY_LOGIC,      /* It gives bool from its operands' truth. */
  TK_FAMILY_CHOICE      /* The truth of the first operand picks among the others. */
} tk_family;

/* Which operands may be sparse. */
typedef enum {
  TK_SPARSE_NEVER,
  TK_SPARSE_IF_ZERO_STAYS, /* The only operand may be sparse, if f(0) = 0. */
  TK_SPARSE_BOTH,          /* Both may be sparse together. */
  TK_SPARSE_FIRST,         /* The first alone may be sparse, and its absent entries stay absent. */
  TK_SPARSE_EITHER         /* Either alone as above, or both, where 0 absorbs what is finite. */
} tk_sparsity;

struct tk_operation {
  const char *name;
  int arity;
  tk_family family;
  tk_sparsity sparsity;
  tk_dtype of_bools;      /* Arithmetic on bools alone gives this. TK_ANY_DTYPE refuses them. */
  tk_loop loops[TK_TEXT]; /* Each dtype that is computed in has one. */
};

/* An operand, and the axis of the result that each of its own axes is. */
typedef struct tk_aligned {
  const tk_tensor *x;
  int axis[TK_MAX_RANK];
} tk_aligned;

/* align.c */

/* Given each operand's `x`, sets its `axis`, and the rank, shape and axes of `result`. */
tk_status tk_align(tk_context *cx, tk_aligned *operands, int count, tk_tensor *result);

/* pattern.c */

/* Sparse operands that had to be rewritten on the result's axes. Start it as {0}. */
typedef struct tk_rewrites {
  tk_array indices, values;
  tk_buffer bytes[2];
  tk_tensor views[2];
} tk_rewrites;

void tk_rewrites_free(tk_context *cx, tk_rewrites *rewrites);
/* Allocates a sparse `result` and writes its indices, or fails if it would not be sparse. Each
 * sparse operand is left with the result's shape. */
tk_status tk_allocate_pattern(tk_context *cx, tk_sparsity sparsity, tk_aligned *operands,
                              tk_rewrites *rewrites, tk_tensor *result, tk_buffer *out,
                              tk_slots *slots);
/* Allocates a tensor that is `x` but for its dtype and values. */
tk_status tk_allocate_like(tk_context *cx, const tk_tensor *x, tk_dtype dtype, tk_buffer *out,
                           tk_slots *slots);
/* Fails, pointing to tensor_dense, unless what an operation makes of 0 is 0. */
tk_status tk_check_zero_stays(tk_context *cx, tk_value image);

/* Row-major order: below, at or above zero. */
static inline int tk_order_coordinates(const tk_i64 *a, const tk_i64 *b, size_t rank) {
  for (size_t axis = 0; axis < rank; axis++)
    if (a[axis] != b[axis])
      return a[axis] < b[axis] ? -1 : 1;
  return 0;
}

/* reader.c */

/* Gives an operand's element for each stored element of the result. */
typedef struct tk_operand_reader {
  const tk_tensor *x, *result;
  tk_dtype dtype; /* As TK_BOOL a number is its truth, and as TK_TEXT each element is a tk_text. */
  bool in_order;  /* Element i of the operand goes with element i of the result. */
  bool in_place;  /* Nothing is staged, so that a block may be of any length. */
  size_t strides[TK_MAX_RANK]; /* A dense operand has one for each axis of the result. */
  size_t next; /* In a sparse operand, this entry is the first that is still to come. */
  union {
    tk_text texts[TK_BLOCK];
    uint8_t truths[TK_BLOCK];
  } staged;
} tk_operand_reader;

/* `result` has its count and, if it is sparse, its indices. */
void tk_operand_reader_init(tk_operand_reader *reader, const tk_aligned *operand,
                            const tk_tensor *result, tk_dtype dtype);
/* Blocks are read in order, none longer than the first. *elements lasts until the next read. */
tk_status tk_operand_read(tk_context *cx, tk_operand_reader *reader, size_t start, size_t count,
                          const void **elements);

#endif

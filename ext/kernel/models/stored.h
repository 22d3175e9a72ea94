/* The stored form of a model, which docs/model-format.md gives byte by byte.
 *
 * A model is opened again for every row that a scalar function scores, so opening checks only the
 * header and the list of trees. The rest is laid out so that any bytes are safe. A tree holds no
 * pointers: its splits are in preorder, each with the number of splits on its left, and its leaves
 * go from left to right. Cut that number to the splits that remain, and every step goes forward and
 * stays inside the tree. */
#ifndef TK_MODEL_STORED_H
#define TK_MODEL_STORED_H

#include "model.h"
#include "value_list.h"

/* Version 2 adds TK_MODEL_BLEND, the means and TK_MODEL_READS_LABELS. A model with none of them is
 * still written as version 1. */
enum { TK_MODEL_VERSION = 2 };

/* The kind settles how wide a stored number is, and whose rules a row follows. */
typedef enum tk_model_kind {
  TK_MODEL_LINEAR = 0,
  TK_MODEL_TREES32 = 1, /* XGBoost's: float32, left on <, and an absent entry is missing */
  TK_MODEL_TREES64 = 2, /* LightGBM's: float64, left on <=, and an absent entry is 0 */
  TK_MODEL_BLEND =
      3, /* ttrain's: such trees, beside weights that take a missing value as its mean */
  TK_MODEL_KIND_COUNT
} tk_model_kind;

enum {
  TK_MODEL_AVERAGES = 1,     /* the sum of the trees is divided by the number of iterations */
  TK_MODEL_CODES_ONLY = 2,   /* its file names categories, but does not tell of which features */
  TK_MODEL_READS_LABELS = 4, /* A vector's labels are matched to its names. It has no means. */
  TK_MODEL_ALL_FLAGS = 7
};

typedef enum tk_model_section {
  TK_SECTION_ORIGIN,
  TK_SECTION_OBJECTIVE,
  TK_SECTION_CLASSES,        /* a value list */
  TK_SECTION_NAMES,          /* a value list */
  TK_SECTION_CATEGORY_CODES, /* tk_category_code for each of the next, by feature and then name */
  TK_SECTION_CATEGORY_NAMES, /* a value list */
  TK_SECTION_FIT,
  TK_SECTION_INTERCEPTS, /* float64 [outputs] */
  TK_SECTION_WEIGHTS,    /* float64 [width, outputs], and then any means, float64 [width] */
  TK_SECTION_ITERATIONS, /* uint32: the number of trees up to the end of each */
  TK_SECTION_TREES,      /* tk_stored_tree */
  TK_SECTION_SPLITS,     /* tk_stored_split, each followed by its threshold */
  TK_SECTION_LEAVES,     /* numbers */
  TK_SECTION_SETS,       /* uint32: for each set a count, then its codes, ascending */
  TK_SECTION_TERM_ENDS,  /* uint32 for each leaf, if any leaf is linear */
  TK_SECTION_TERMS,      /* tk_leaf_term */
  TK_SECTION_SHARES,     /* two numbers for each split: how its training rows divided */
  TK_SECTION_COUNT
} tk_model_section;

#define TK_MODEL_RECORD struct __attribute__((packed, may_alias))

typedef TK_MODEL_RECORD tk_model_header {
  char signature[4];
  uint8_t version, kind, link, flags;
  uint64_t checksum; /* of every byte after it; only tk_model_verify reads it */
  uint32_t width, outputs;
  uint32_t classes; /* 0 for a regression */
  uint32_t depth;   /* no path from a root has more splits */
  double scale;     /* of the margin, under the logistic link */
  uint32_t ends[TK_SECTION_COUNT];
}
tk_model_header;

/* A tree's splits and leaves start where the previous tree's end. */
typedef TK_MODEL_RECORD tk_stored_tree {
  uint32_t split_end, leaf_end;
  uint32_t output; /* or TK_EVERY_OUTPUT, if each leaf is a vector */
}
tk_stored_tree;

#define TK_EVERY_OUTPUT UINT32_MAX

enum {
  TK_SPLIT_MISSING_LEFT = 1,
  TK_SPLIT_ZERO_IS_MISSING = 2,
  TK_SPLIT_CATEGORIES = 4, /* the threshold's place holds a set's position; its codes go left */
  TK_SPLIT_FLAG_BITS = 3,
  TK_SPLIT_FLAGS = (1 << TK_SPLIT_FLAG_BITS) - 1,
  TK_MAX_TREE_SPLITS = (1 << (32 - TK_SPLIT_FLAG_BITS)) - 1
};

typedef TK_MODEL_RECORD tk_stored_split {
  uint32_t feature;
  uint32_t left_and_flags; /* the splits in its left subtree, above TK_SPLIT_FLAG_BITS of flags */
}
tk_stored_split;

/* A linear leaf's first term is its constant, and the others multiply a feature. */
typedef TK_MODEL_RECORD tk_leaf_term {
  uint32_t feature;
  double coefficient;
}
tk_leaf_term;

typedef TK_MODEL_RECORD tk_category_code {
  uint32_t feature, code;
}
tk_category_code;

/* A view: it owns nothing. */
typedef struct tk_model {
  tk_model_header header;
  tk_text sections[TK_SECTION_COUNT];
} tk_model;

/* Takes time for each tree, but none for the nodes or the fit. */
tk_status tk_model_open(tk_context *cx, tk_text bytes, tk_model *model);
/* Compares all the bytes of a model that opened with its checksum. */
tk_status tk_model_verify(tk_context *cx, tk_text bytes);
/* Fills in the header's signature, version, checksum and ends. */
tk_status tk_model_write(tk_context *cx, const tk_model *model, tk_buffer *out);
tk_status tk_fail_damaged_model(tk_context *cx, const char *part);

static inline size_t tk_section_count(const tk_model *model, tk_model_section section,
                                      size_t item_size) {
  return model->sections[section].size / item_size;
}

static inline bool tk_model_is_single(const tk_model *model) {
  return model->header.kind == TK_MODEL_TREES32;
}

static inline bool tk_model_has_weights(const tk_model *model) {
  return model->sections[TK_SECTION_WEIGHTS].size > 0;
}

/* Gives the features' means among the training rows, or NULL if the model does not know them. */
static inline const tk_f64 *tk_model_means(const tk_model *model) {
  tk_text section = model->sections[TK_SECTION_WEIGHTS];
  uint64_t weights = (uint64_t)model->header.width * model->header.outputs;
  return section.size / sizeof(double) > weights ? (const tk_f64 *)section.bytes + weights : NULL;
}

static inline size_t tk_stored_number_size(bool single) {
  return single ? sizeof(float) : sizeof(double);
}

static inline size_t tk_split_size(bool single) {
  return sizeof(tk_stored_split) + tk_stored_number_size(single);
}

TK_INLINE double tk_stored_number(const void *numbers, size_t position, bool single) {
  return single ? (double)((const tk_f32 *)numbers)[position] : ((const tk_f64 *)numbers)[position];
}

static inline size_t tk_model_tree_count(const tk_model *model) {
  return tk_section_count(model, TK_SECTION_TREES, sizeof(tk_stored_tree));
}

static inline size_t tk_model_iterations(const tk_model *model) {
  return tk_section_count(model, TK_SECTION_ITERATIONS, sizeof(uint32_t));
}

/* What the sum of the trees is divided by. */
static inline double tk_model_divisor(const tk_model *model) {
  bool averages = model->header.flags & TK_MODEL_AVERAGES;
  return averages ? (double)tk_max_size(tk_model_iterations(model), 1) : 1;
}

/* Positions in the model's splits and leaves. A tree has one more leaf than it has splits. */
typedef struct tk_tree {
  uint32_t first_split, split_count, first_leaf, output;
} tk_tree;

TK_INLINE tk_tree tk_model_tree(const tk_model *model, size_t position) {
  const tk_stored_tree *tree = (const tk_stored_tree *)model->sections[TK_SECTION_TREES].bytes;
  tree += position;
  uint32_t first_split = position ? tree[-1].split_end : 0;
  return (tk_tree){first_split, tree->split_end - first_split, position ? tree[-1].leaf_end : 0,
                   tree->output};
}

TK_INLINE const tk_stored_split *tk_model_split(const tk_model *model, size_t position,
                                                bool single) {
  return (const tk_stored_split *)(model->sections[TK_SECTION_SPLITS].bytes +
                                   position * tk_split_size(single));
}

/* The splits to the left of one that heads a subtree of `splits`, whatever the bytes say. */
TK_INLINE uint32_t tk_split_left_count(const tk_stored_split *split, uint32_t splits) {
  uint32_t left = split->left_and_flags >> TK_SPLIT_FLAG_BITS;
  return left < splits - 1 ? left : splits - 1;
}

/* categories.c */

bool tk_model_names_categories(const tk_model *model, uint32_t feature);
/* The number that the trees are to see for a category of such a feature. */
tk_status tk_model_category_code(tk_context *cx, const tk_model *model, uint32_t feature,
                                 tk_value category, double *code);

#endif

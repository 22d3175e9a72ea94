/* A model on its way to the stored form. Each reader fills one, and describes trees in the same
 * plain way, so that the checks of an untrusted tree are written once. */
#ifndef TK_MODEL_DRAFT_H
#define TK_MODEL_DRAFT_H

#include "document.h"
#include "stored.h"

/* Start it as {0}, and set the header's kind, width and outputs before adding a tree. */
typedef struct tk_draft {
  tk_model_header header;
  tk_array sections[TK_SECTION_COUNT];
  size_t best_iterations; /* where its library stops unless told otherwise; 0 for all of them */
  bool lacks_covers;      /* some tree had none, so the model cannot be explained */
  tk_list_builder category_names; /* until tk_draft_end_categories */
  bool doubts_categories;         /* Their names might belong to other features. */
  tk_array scratch;
} tk_draft;

/* Fails unless the counts are within the limits. Every intercept starts as 0. */
tk_status tk_draft_start(tk_context *cx, tk_draft *draft, tk_model_kind kind, int64_t width,
                         int64_t outputs);
/* Several outputs are classes only if they compete; otherwise each is a label of its own. */
void tk_draft_set_link(tk_draft *draft, tk_link link, bool classifies);
tk_status tk_draft_append(tk_context *cx, tk_draft *draft, tk_model_section section, tk_text bytes);
/* Fails unless `names` has none, or one for each feature. */
tk_status tk_draft_set_names(tk_context *cx, tk_draft *draft, const tk_list_builder *names);
/* It lasts until the draft changes. */
tk_model tk_draft_view(const tk_draft *draft);
void tk_draft_free(tk_context *cx, tk_draft *draft);

/* draft_trees.c */

/* A node as a file gives it, unchecked. Numbers are doubles, since that is how they are read. */
typedef struct tk_node {
  bool is_leaf;
  uint8_t flags;      /* TK_SPLIT_… */
  double left, right; /* positions among the tree's nodes */
  double feature;
  double threshold; /* or what tk_draft_add_set gave */
  double cover;     /* the weight of its training rows; NaN if the file does not say */
  /* A leaf has one value, or one for each output. A linear leaf has terms too. */
  const double *values;
  const tk_leaf_term *terms;
  size_t term_count;
} tk_node;

/* Is `number` one of 0 to count - 1? */
static inline bool tk_is_position(double number, size_t count) {
  return number >= 0 && number < (double)count && number == floor(number);
}

/* Node 0 is the root, and nodes that it does not lead to are ignored. `output` may be
 * TK_EVERY_OUTPUT. Each leaf's values are multiplied by `weight`. */
tk_status tk_draft_add_tree(tk_context *cx, tk_draft *draft, const tk_node *nodes, size_t count,
                            uint32_t output, double weight);
/* The trees added since the last call are one iteration. */
tk_status tk_draft_end_iteration(tk_context *cx, tk_draft *draft);
/* Adds a split's categories, in any order. */
tk_status tk_draft_add_set(tk_context *cx, tk_draft *draft, const double *codes, size_t count,
                           double *position);

/* categories.c */

/* Names one of a feature's categories, with a number or text. */
tk_status tk_draft_add_category(tk_context *cx, tk_draft *draft, uint32_t feature, uint32_t code,
                                tk_value name);
/* Names all of them, from an array in the order of their codes. An integer keeps the bits of
 * `mask`, which is -1 for all of them. */
tk_status tk_draft_add_categories(tk_context *cx, tk_draft *draft, uint32_t feature, tk_item names,
                                  int64_t mask);
/* Orders the names for tk_model_category_code. Call it once, after the last of them. */
tk_status tk_draft_end_categories(tk_context *cx, tk_draft *draft);

/* linear.c */

typedef struct tk_linear_model {
  bool is_blend;         /* Trees may then be added to the draft, and it needs no weights. */
  size_t width;          /* This counts the features. */
  size_t outputs;        /* It is 1 for a regression or two classes, and else the classes. */
  const double *weights; /* [outputs, width] */
  const double *means;   /* [width], or NULL if they are not known. A blend's weights need them. */
  const double *intercepts; /* [outputs] */
  tk_link link;             /* It is identity, logistic, softmax or exp. */
  const tk_value *classes;  /* These are the labels, in order: INTEGERs, REALs or STRINGs. */
  size_t class_count;       /* It is 0 if there are no labels. */
  const char *origin;       /* This is what made it, such as "ttrain". */
  const char *objective;    /* NULL stands for "classification" or "regression". */
} tk_linear_model;

/* Starts a draft. It fails if a weight is not finite, or if the classes do not suit the outputs and
 * the link. */
tk_status tk_draft_linear(tk_context *cx, tk_draft *draft, const tk_linear_model *linear);

/* The readers, each in a file of its name. */
tk_status tk_read_xgboost(tk_context *cx, tk_draft *draft, tk_item learner, tk_item version);
tk_status tk_read_lightgbm(tk_context *cx, tk_draft *draft, tk_text file);
tk_status tk_read_linear(tk_context *cx, tk_draft *draft, tk_item document);

#endif

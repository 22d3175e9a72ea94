/* A kind says how one column is learned, stored, applied and described. To add one, write a file in
 * kinds/ that defines a tk_kind, and name it in the list at the end of this file. */
#ifndef TK_KIND_H
#define TK_KIND_H

#include "encoder.h"
#include "fitter.h"

typedef enum { TK_ROLE_INPUT, TK_ROLE_LABEL, TK_ROLE_IGNORED } tk_role;

/* One column that is being fitted. */
typedef struct tk_learner {
  const tk_spec_item *item;
  const tk_options *options; /* These are the item's. */
  const tk_fitter_options *fitting;
  const struct tk_learner *label; /* It is NULL if the spec has none. */
  bool refuses_vast;              /* See tk_fitter_refuse_vast_numbers. */
  tk_fit_column old;              /* in the fit that is fitted again; else its kind is NULL */
  int64_t rows;                   /* before the present chunk or part; at the end, all of them */
  void *state;                    /* the kind's own */
  bool has_old_parts;             /* It has merged parts of different versions. */

  /* What will be stored. Of the record, the kind sets width, entries, variant and buckets. */
  tk_column_record record;
  tk_buffer entries, ends, text, parameters;
  tk_buffer name_ends, names; /* Under nocase, these are the words as people see them. */
  tk_writing writing;         /* It starts as the item's. */
} tk_learner;

/* One column of a chunk, less the rows without a label. */
typedef struct tk_learning_rows {
  const tk_column *values;
  const tk_column *labels; /* NULL if the spec has none */
  const uint32_t *rows;    /* [count] in the chunk; NULL for all */
  size_t count;
  size_t at; /* which of them is being learned, and so is to blame for an error */
} tk_learning_rows;

/* Every kind takes the option missing, whose values the spec collects as the item's markers. */
#define TK_MISSING_OPTION                                                                          \
  { .name = "missing", .repeats = true }
#define TK_KIND_OPTIONS(...) TK_OPTIONS(__VA_ARGS__, TK_MISSING_OPTION)

struct tk_kind {
  const char *name;
  uint8_t code;             /* It is stored. */
  const tk_option *options; /* TK_KIND_OPTIONS makes the list. */
  tk_role role;
  bool is_in_version_1;
  bool sparse;           /* it stores only the positions that a value sets */
  bool takes_categories; /* so markers are compared as text */
  bool gives_integers;   /* its one feature is an INTEGER from tensor_apply_column */
  bool uses_folds;       /* it reads the encoder's training_row */
  bool has_words;        /* each entry has one, and they are indexed */
  bool takes_nocase;     /* Its variant is that option. */
  size_t entry_size;
  size_t parameters_size; /* the least; a fit with fewer is damaged */

  /* Learning. The state starts as zeros. Only `learn` is needed. */
  size_t state_size;
  tk_status (*start)(tk_context *cx, tk_learner *learner); /* reads the options */
  /* Also adds the rows that have a value to record.count. */
  tk_status (*learn)(tk_context *cx, tk_learner *learner, tk_learning_rows *rows);
  tk_status (*finish)(tk_context *cx, tk_learner *learner);
  void (*release)(tk_context *cx, void *state); /* on any state */

  /* Merging; without these a kind with a state does not merge. One appends what its rows gave. The
   * other takes that off the front of `rest`, for a part of `rows` rows, and trusts none of it. */
  tk_status (*write_part)(tk_context *cx, tk_learner *learner, tk_buffer *out);
  tk_status (*read_part)(tk_context *cx, tk_learner *learner, tk_text *rest, int64_t rows);

  /* Using. In constant time, is_valid proves that the others will stay within the column's bytes
   * and its width. An input needs `encode`. */
  bool (*is_valid)(const tk_fit_column *column);
  tk_status (*encode)(tk_context *cx, tk_encoder *encoder, const tk_fit_column *column,
                      const tk_value *value);
  /* Optional: appends to the column's name what tells a position from the others. */
  tk_status (*name_position)(tk_context *cx, const tk_fit_column *column, size_t position,
                             tk_buffer *name);
  /* Optional: appends members to the column's JSON object. */
  tk_status (*describe)(tk_context *cx, const tk_fit_column *column, tk_buffer *out);
};

#define TK_NOCASE_OPTION TK_OPTION("nocase")

TK_INLINE size_t tk_learning_row(const tk_learning_rows *rows) {
  return rows->rows ? rows->rows[rows->at] : rows->at;
}

/* The loop of a `learn`. `add` sets *present unless the value is missing. */
TK_INLINE tk_status tk_learn_each(tk_context *cx, tk_learner *learner, tk_learning_rows *rows,
                                  tk_status (*add)(tk_context *cx, tk_learner *learner,
                                                   const tk_value *value, bool *present)) {
  for (rows->at = 0; rows->at < rows->count; rows->at++) {
    tk_value value = tk_column_value(rows->values, tk_learning_row(rows));
    bool present = false;
    TK_TRY(add(cx, learner, &value, &present));
    learner->record.count += present;
  }
  return TK_OK;
}

/* The column so far, for reading values as it will when it is applied. It has no sections but its
 * markers, writing and parameters. */
static inline tk_fit_column tk_learner_column(const tk_learner *learner) {
  return (tk_fit_column){.record = &learner->record,
                         .kind = learner->item->kind,
                         .rules = learner->fitting->rules,
                         .case_rule = learner->item->case_rule,
                         .markers = tk_buffer_text(&learner->item->markers),
                         .writing = &learner->item->writing,
                         .parameters = tk_buffer_text(&learner->parameters)};
}

/* fitter.c */

/* Sets record.width, or fails if a fit cannot be so wide. */
tk_status tk_learner_set_width(tk_context *cx, tk_learner *learner, uint64_t width);

/* parts.c */

#define TK_FAIL_DAMAGED_PART(cx, what) TK_FAIL(cx, "the part is damaged: bad " what)
/* No sum of counts that a part holds may pass this, so none overflows. */
#define TK_MAX_PART_COUNT (INT64_MAX / 4)

tk_status tk_part_append_count(tk_context *cx, tk_buffer *out, int64_t count);
/* Fails unless it is from 0 to `most`. */
tk_status tk_part_take_count(tk_context *cx, tk_text *rest, int64_t most, int64_t *count);
tk_status tk_part_take_text(tk_context *cx, tk_text *rest, tk_text *text);

/* describe.c: the pieces of a column's JSON. */

tk_status tk_describe_member(tk_context *cx, tk_buffer *out, const char *key, tk_value value);
/* Appends a member for each option that is set. */
tk_status tk_describe_writing(tk_context *cx, tk_buffer *out, const tk_writing *writing);
/* Opens an array as a member. The caller closes it. */
tk_status tk_describe_array(tk_context *cx, tk_buffer *out, const char *key);
/* Puts a comma unless an array has just been opened. */
tk_status tk_describe_separator(tk_context *cx, tk_buffer *out);
tk_status tk_describe_item(tk_context *cx, tk_buffer *out, tk_value item);

/* `count` stored numbers of 8 bytes, `stride` bytes apart. */
typedef struct tk_stored_numbers {
  tk_type type;
  const void *first;
  size_t count, stride;
  bool is_bare; /* there is one, and it is written without brackets */
} tk_stored_numbers;

tk_status tk_describe_numbers(tk_context *cx, tk_buffer *out, const char *key,
                              tk_stored_numbers numbers);
tk_status tk_describe_matrix(tk_context *cx, tk_buffer *out, const char *key, const tk_f64 *values,
                             size_t rows, size_t columns);
/* Writes the whole name of the feature at a position within its column. */
tk_status tk_name_feature(tk_context *cx, const tk_fit_column *column, size_t position,
                          tk_buffer *name);
/* Appends "#position" to a name. */
tk_status tk_name_by_number(tk_context *cx, size_t position, tk_buffer *name);

/* kinds.c */

/* NULL if there is none. */
const tk_kind *tk_kind_of_code(uint8_t code);
tk_status tk_kind_named(tk_context *cx, tk_text name, const tk_kind **kind);

/* Each is tk_kind_NAME, in the order in which a message lists them. */
#define TK_EACH_KIND(X)                                                                            \
  X(number)                                                                                        \
  X(zscore)                                                                                        \
  X(scale01)                                                                                       \
  X(buckets)                                                                                       \
  X(vocab)                                                                                         \
  X(onehot) X(hash) X(tfidf) X(robust) X(date) X(target) X(pca) X(kmeans) X(label) X(ignore)

#define TK_DECLARE_KIND(name) extern const tk_kind tk_kind_##name;
TK_EACH_KIND(TK_DECLARE_KIND)

#endif

/* A fit is a transform of some columns, which is learned from rows, stored, and applied to any row.
 *
 * A fit is passed as its stored bytes (docs/fit-format.md), which are read in place and never
 * trusted. Fit and apply with the same tokenizers. */
#ifndef TKERNEL_FIT_H
#define TKERNEL_FIT_H

#include "chunk.h"
#include "text.h"

enum {
  TK_MAX_FIT_COLUMNS = 1000,
  TK_MAX_FIT_MARKERS = 100, /* One column may have this many. */
  TK_MAX_FIT_WIDTH = INT32_MAX
};

typedef struct tk_fitter tk_fitter;

/* Any of these may be left as zeros. */
typedef struct tk_fitter_options {
  tk_tokenizers tokenizers;
  tk_workers *workers;
  bool makes_part;   /* The fitter then ends in tk_fitter_write_part, not in tk_fitter_finish. */
  tk_text old_fit;   /* Its ids are kept. It has the same spec, and outlasts the fitter. */
  bool needs_record; /* The fit is to refuse values by position, whose order could be mistaken. */
  const struct tk_fit_rules *rules; /* The fitter sets these for itself. */
} tk_fitter_options;

/* The spec is "name kind(option=value, ...), ...", with no star, and is not kept. Free *fitter even
 * if this fails. After any failure, a fitter can only be freed. */
TK_API tk_status tk_fitter_of_spec(tk_context *cx, tk_text spec, const tk_fitter_options *options,
                                   tk_fitter **fitter);
/* The chunk's first columns are the spec's. Rows without a label are left out. A message names its
 * column, so place->column is -1. */
TK_API tk_status tk_fitter_add_chunk(tk_context *cx, tk_fitter *fitter, const tk_chunk *chunk,
                                     tk_place *place);
/* Adds a part. *fitter starts as NULL, and is made from the first part's spec. Such a fitter takes
 * no rows. */
TK_API tk_status tk_fitter_add_part(tk_context *cx, tk_fitter **fitter,
                                    const tk_fitter_options *options, tk_text part);
/* Call one of these two, once. */
TK_API tk_status tk_fitter_finish(tk_context *cx, tk_fitter *fitter, tk_buffer *out);
TK_API tk_status tk_fitter_write_part(tk_context *cx, tk_fitter *fitter, tk_buffer *out);
/* `fitter` may be NULL. */
TK_API void tk_fitter_free(tk_context *cx, tk_fitter *fitter);

/* Writes a row as one float32 vector, which is sparse if the fit has a onehot, hash or tfidf
 * column. The row has a value for each column but the label and the ignored ones. */
TK_API tk_status tk_apply_to_row(tk_context *cx, tk_text fit, tk_tokenizers tokenizers,
                                 const tk_value *row, size_t count, tk_buffer *out);
/* Applies one column alone. If its width is 1 the result is *plain (an INTEGER, a REAL or NULL) and
 * `out` is left as it was; otherwise *plain is NULL and `out` holds a vector. */
TK_API tk_status tk_apply_to_column(tk_context *cx, tk_text fit, tk_tokenizers tokenizers,
                                    tk_text name, const tk_value *value, tk_value *plain,
                                    tk_buffer *out);

/* These append an array with a name for each position, and an object that describes each column. */
TK_API tk_status tk_json_append_feature_names(tk_context *cx, tk_buffer *out, tk_text fit);
TK_API tk_status tk_json_append_fit(tk_context *cx, tk_buffer *out, tk_text fit);

#endif

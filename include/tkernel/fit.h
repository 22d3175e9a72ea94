/* Fits: learn a transform of some columns from rows, store it, and apply it to any row.
 *
 * A fit is passed as its stored bytes (docs/fit-format.md), which are read in place and never
 * trusted. Only tfidf columns call the tokenizer: use the same one to fit and to apply. */
#ifndef TKERNEL_FIT_H
#define TKERNEL_FIT_H

#include "text.h"

enum {
  TK_MAX_FIT_COLUMNS = 1000,
  TK_MAX_FIT_MARKERS = 100, /* in one column */
  TK_MAX_FIT_WIDTH = INT32_MAX
};

typedef struct tk_fitter tk_fitter;

/* Parses a spec, "name kind(option=value, ...), ...", which it does not keep. Free *fitter even if
 * this fails. */
TK_API tk_status tk_fitter_new(tk_context *cx, tk_text spec, tk_fitter **fitter);
/* Adds a row: one value for each column of the spec. After a failure, only free the fitter. */
TK_API tk_status tk_fitter_add(tk_context *cx, tk_fitter *fitter, const tk_tokenizer *tokenizer,
                               const tk_value *row, size_t count);
/* Writes the fit. Call it once. */
TK_API tk_status tk_fitter_finish(tk_context *cx, tk_fitter *fitter, tk_buffer *out);
/* `fitter` may be NULL. */
TK_API void tk_fitter_free(tk_context *cx, tk_fitter *fitter);

/* A row as one float32 vector: sparse if the fit has a onehot, hash or tfidf column. */
TK_API tk_status tk_fit_apply(tk_context *cx, tk_text fit, const tk_tokenizer *tokenizer,
                              const tk_value *row, size_t count, tk_buffer *out);
/* One column alone. If its width is 1 the result is *plain (an INTEGER, a REAL or NULL) and `out`
 * is left as it was; otherwise *plain is NULL and `out` holds a vector. */
TK_API tk_status tk_fit_apply_column(tk_context *cx, tk_text fit, const tk_tokenizer *tokenizer,
                                     tk_text name, const tk_value *value, tk_value *plain,
                                     tk_buffer *out);

/* JSON: an array with a name for each position, and an object that describes each column. */
TK_API tk_status tk_json_append_feature_names(tk_context *cx, tk_buffer *out, tk_text fit);
TK_API tk_status tk_json_append_fit(tk_context *cx, tk_buffer *out, tk_text fit);

#endif

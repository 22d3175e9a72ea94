/* Learning a fit from chunks or from parts. tkernel/fit.h has the public functions over this. */
#ifndef TK_FITTER_H
#define TK_FITTER_H

#include "../base/chunk.h"
#include "../base/workers.h"
#include "spec.h"
#include "versions.h"

typedef struct tk_fitter_options {
  tk_tokenizers tokenizers;
  bool has_callers_tokenizer; /* the spec may then name none, and the fit stores none */
  tk_workers *workers;        /* may be NULL */
  bool makes_part;            /* it ends in tk_fitter_write_part, not tk_fitter_finish */
  tk_text old_fit;            /* to keep its ids; it has this spec, and outlasts the fitter */
  /* The fitter sets these to the present rules, unless it has only parts of an older version. */
  const tk_fit_rules *rules;
} tk_fitter_options;

/* The spec has no star. Free *fitter even if this fails. */
tk_status tk_fitter_of_spec(tk_context *cx, tk_text spec, const tk_fitter_options *options,
                            tk_fitter **fitter);
const tk_spec *tk_fitter_spec(const tk_fitter *fitter);

/* The chunk's first columns are the spec's. Rows without a label are left out. A message names its
 * column, so place->column is -1. */
tk_status tk_fitter_add_chunk(tk_context *cx, tk_fitter *fitter, const tk_chunk *chunk,
                              tk_place *place);
/* A value for each column of the spec, or one record. */
tk_status tk_fitter_add_row(tk_context *cx, tk_fitter *fitter, const tk_value *row, size_t count);
/* Has it been given any row, with a label or without? */
bool tk_fitter_has_rows(const tk_fitter *fitter);

/* parts.c */

tk_status tk_fitter_write_part(tk_context *cx, tk_fitter *fitter, tk_buffer *out);
/* Adds a part. *fitter starts as NULL, and is made from the first part's spec. Such a fitter takes
 * no rows. */
tk_status tk_fitter_add_part(tk_context *cx, tk_fitter **fitter, const tk_fitter_options *options,
                             tk_text part);

#endif

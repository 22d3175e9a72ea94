/* What the kernel and the SQL layer need of a fitter, beyond tkernel/fit.h. */
#ifndef TK_FITTER_H
#define TK_FITTER_H

#include "../base/chunk.h"
#include "../base/workers.h"
#include "spec.h"
#include "versions.h"

/* The row is a value for each column of the spec, or one record. */
tk_status tk_fitter_add_row(tk_context *cx, tk_fitter *fitter, const tk_value *row, size_t count);
/* Has tk_fitter_add_row find out whether a label such as NA is missing or a class. Call this before
 * the first row. */
void tk_fitter_watch_labels(tk_fitter *fitter);
/* Makes finishing fail if a column of numbers has one that tk_vast_number finds. Scaled features no
 * longer show it, so only the fitter can. Call this before the first row. */
void tk_fitter_refuse_vast_numbers(tk_fitter *fitter);
/* Has it kept a label such as NA, which would be missing among numbers? */
bool tk_fitter_met_missing_word(const tk_fitter *fitter);
/* Has it been given any row, with a label or without? */
bool tk_fitter_has_rows(const tk_fitter *fitter);

#endif

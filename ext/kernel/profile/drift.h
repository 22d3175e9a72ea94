/* How far each column of a source has moved from a snapshot of a reference. */
#ifndef TK_DRIFT_H
#define TK_DRIFT_H

#include "../base/chunk.h"

typedef struct tk_drift tk_drift;

/* `names` are those of the source's columns. It keeps neither them nor the snapshot. Free *drift
 * even if this fails. */
tk_status tk_drift_new(tk_context *cx, tk_text snapshot, const tk_text *names, int width,
                       tk_drift **drift);
/* Column c of the chunk is names[c]. No value is invalid. */
tk_status tk_drift_add(tk_context *cx, tk_drift *drift, const tk_chunk *chunk);
/* Call it once, before the rows are read. */
tk_status tk_drift_finish(tk_context *cx, tk_drift *drift);
void tk_drift_free(tk_context *cx, tk_drift *drift);

/* The columns of tdrift, in their order. */
enum {
  TK_DRIFT_NAME,
  TK_DRIFT_MISSING_BEFORE,
  TK_DRIFT_MISSING_NOW,
  TK_DRIFT_PSI,
  TK_DRIFT_UNSEEN,
  TK_DRIFT_VERDICT,
  TK_DRIFT_FIELDS
};

/* There is a row for each column of the reference, and then for each that only the source has. */
int tk_drift_row_count(const tk_drift *drift);
/* Its text lasts as long as `drift`. */
void tk_drift_row(const tk_drift *drift, int position, tk_value row[TK_DRIFT_FIELDS]);

#endif

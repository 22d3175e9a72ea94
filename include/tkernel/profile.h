/* A profile says what each column of some rows holds, and how a fit should prepare it.
 *
 * Its one pass over the rows only counts each distinct value. All else is worked out from those
 * counts, so it is exact, costs by the distinct values, and spills past the memory limit. */
#ifndef TKERNEL_PROFILE_H
#define TKERNEL_PROFILE_H

#include "chunk.h"
#include "text.h"

typedef struct tk_profile tk_profile;

/* Copies the names. `tokenizers` fold case and accents for the notes, and must outlast the profile;
 * they may be NULL if no notes are wanted. Free *profile even if this fails. */
TK_API tk_status tk_profile_new(tk_context *cx, const tk_text *names, int width,
                                const tk_tokenizers *tokenizers, tk_profile **profile);
/* Column c of the chunk is names[c]. No value is invalid. */
TK_API tk_status tk_profile_add(tk_context *cx, tk_profile *profile, const tk_chunk *chunk);
/* Call it once, after the last chunk. */
TK_API tk_status tk_profile_finish(tk_context *cx, tk_profile *profile);
TK_API void tk_profile_free(tk_context *cx, tk_profile *profile);

/* These are the columns of tprofile, in their order. Those after the notes are hidden. */
typedef enum {
  TK_PROFILE_NAME,
  TK_PROFILE_ROWS,
  TK_PROFILE_TYPE,
  TK_PROFILE_MISSING,
  TK_PROFILE_UNIQUES,
  TK_PROFILE_MIN,
  TK_PROFILE_MAX,
  TK_PROFILE_MEAN,
  TK_PROFILE_DEVIATION,
  TK_PROFILE_QUANTILES,
  TK_PROFILE_TOP,
  TK_PROFILE_BARS,
  TK_PROFILE_SPEC,
  TK_PROFILE_NOTES,
  TK_PROFILE_HISTOGRAM,
  TK_PROFILE_CHOICES,
  TK_PROFILE_HEADING_ROW,
  TK_PROFILE_TOTAL_ROW,
  TK_PROFILE_FIELDS
} tk_profile_field;

/* Gives one field of a column of a finished profile. Text may be written to `storage`, whose
 * contents it replaces. */
TK_API tk_status tk_profile_describe(tk_context *cx, const tk_profile *profile, int position,
                                     tk_profile_field field, tk_buffer *storage, tk_value *value);

#endif

/* A profile says what each column of a source holds, and how a fit should prepare it.
 *
 * Its one pass over the rows only counts each distinct value. All else is worked out from those
 * counts, so it is exact, costs by the distinct values, and spills as the key table does. */
#ifndef TK_PROFILE_H
#define TK_PROFILE_H

#include "../base/chunk.h"
#include "../features/categories.h"

typedef struct tk_profile tk_profile;

/* Copies the names. `tokenizers` fold case and accents for the notes, and must outlast the profile;
 * they may be NULL if neither notes nor a snapshot are wanted. Free *profile even if this fails. */
tk_status tk_profile_new(tk_context *cx, const tk_text *names, int width,
                         const tk_tokenizers *tokenizers, tk_profile **profile);
/* Column c of the chunk is names[c]. Any further columns only tell whether a row is blank. No value
 * is invalid. */
tk_status tk_profile_add(tk_context *cx, tk_profile *profile, const tk_chunk *chunk);
/* Call it once, before the functions below. */
tk_status tk_profile_finish(tk_context *cx, tk_profile *profile);
void tk_profile_free(tk_context *cx, tk_profile *profile);

/* Does `*` leave the column out of the vector? */
bool tk_profile_ignores(const tk_profile *profile, int position);
/* Appends the item of a spec that `*` takes for a column. Where only a person can choose, it fails
 * and shows the items to choose from. */
tk_status tk_profile_append_item(tk_context *cx, const tk_profile *profile, int position,
                                 tk_buffer *spec);

/* The columns of tprofile, in their order. */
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
  TK_PROFILE_FIELDS
} tk_profile_field;

/* One field of a column. Text may be written to `storage`, whose contents it replaces. */
tk_status tk_profile_describe(tk_context *cx, const tk_profile *profile, int position,
                              tk_profile_field field, tk_buffer *storage, tk_value *value);

/* Appends the JSON that tk_drift_new takes. */
tk_status tk_profile_append_snapshot(tk_context *cx, tk_profile *profile, tk_buffer *out);

#endif

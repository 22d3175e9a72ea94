/* A profile says what each column of a source holds, and how a fit should prepare it.
 *
 * Its one pass over the rows only counts each distinct value. All else is worked out from those
 * counts, so it is exact, costs by the distinct values, and spills as the key table does. */
#ifndef TK_PROFILE_H
#define TK_PROFILE_H

#include "../base/chunk.h"
#include "../base/written.h"
#include "../features/categories.h"

typedef struct tk_profile tk_profile;

/* So many first rows are enough to show how a file was imported. */
enum { TK_HEAD_ROWS = 24 };

/* Copies the names. `tokenizers` fold case and accents for the notes, and must outlast the profile;
 * they may be NULL if neither notes nor a snapshot are wanted. Free *profile even if this fails. */
tk_status tk_profile_new(tk_context *cx, const tk_text *names, int width,
                         const tk_tokenizers *tokenizers, tk_profile **profile);

typedef enum {
  TK_USE_INPUT,
  TK_USE_LABEL,
  TK_USE_EVIDENCE, /* It only speaks of other columns and of rows, so long values are passed by. */
  TK_USE_NONE      /* It only tells whether a row is blank or a header. */
} tk_column_use;

/* What is known of a column apart from its name and its values. Texts are borrowed. */
typedef struct tk_column_hints {
  tk_column_use use;
  bool is_key; /* It is its table's whole primary key. */
  tk_text markers, format;
  tk_writing writing;
} tk_column_hints;

/* They start as zeros, and may be set before the first row. */
tk_column_hints *tk_profile_hints(tk_profile *profile, int position);
/* Column c of the chunk is names[c]. No value is invalid. */
tk_status tk_profile_add(tk_context *cx, tk_profile *profile, const tk_chunk *chunk);
/* Does the same as a tk_sink. */
tk_status tk_profile_sink(tk_context *cx, void *profile, const tk_chunk *chunk, tk_place *place);
/* Call it once, before the functions below. */
tk_status tk_profile_finish(tk_context *cx, tk_profile *profile);
void tk_profile_free(tk_context *cx, tk_profile *profile);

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

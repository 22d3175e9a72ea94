/* What the star, drift and the SQL layer need of a profile, beyond tkernel/profile.h. */
#ifndef TK_PROFILE_H
#define TK_PROFILE_H

#include "../base/chunk.h"
#include "../base/written.h"
#include "../features/categories.h"

/* So many first rows are enough to show how a file was imported. */
enum { TK_HEAD_ROWS = 24 };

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
/* Lets helpers count and sort the columns. They must outlast tk_profile_finish. */
void tk_profile_use_workers(tk_profile *profile, tk_workers *workers);
/* This is tk_profile_add as a tk_sink. It takes long chunks. */
tk_status tk_profile_sink(tk_context *cx, void *profile, const tk_chunk *chunk, tk_place *place);

/* Appends the JSON that tk_drift_new takes. The profile is finished, and has tokenizers. */
tk_status tk_profile_append_snapshot(tk_context *cx, tk_profile *profile, tk_buffer *out);

#endif

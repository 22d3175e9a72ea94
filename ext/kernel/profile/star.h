/* Writes out the star of a spec, and finds how its label is written. */
#ifndef TK_STAR_H
#define TK_STAR_H

#include "../features/spec.h"
#include "profile.h"

typedef enum {
  TK_LABEL_FITTED, /* It only selects rows, or feeds a target. */
  TK_LABEL_TRAINED,
  TK_LABEL_CLASSES /* The user has said so. */
} tk_label_purpose;

/* In place of a spec's item, a source's column may be the star's, or be left out of it. */
enum { TK_STAR_COLUMN = -1, TK_LEFT_OUT_COLUMN = -2 };

typedef struct tk_star_source {
  int width;
  const tk_text *names;
  const int *items; /* Each column has its item's position in the spec, or one of the above. */
  int key;          /* This column is the primary key, unless it is -1. */
  const char *from; /* This is how advice names the source after FROM. */
  tk_label_purpose label_purpose;
  /* It gives the sink every row, and may be called again. */
  tk_status (*scan)(void *user, tk_sink add, void *state);
  void *user;
} tk_star_source;

/* These rows are no data, and a fit under `*` passes them by. */
typedef struct tk_skipped_rows {
  bool blank, headers;
} tk_skipped_rows;

/* Appends the spec without its star. If it has none, the source need hold only the label. */
tk_status tk_expand_star(tk_context *cx, const tk_spec *spec, const tk_star_source *source,
                         tk_buffer *out, tk_skipped_rows *skipped);

/* Has a profile without rows read each column as this spec's star would. The spec must outlast it.
 */
void tk_profile_read_as_star(tk_profile *profile, const tk_spec *spec);

/* A sink that hands on all but the skipped rows, at their own positions. Free `columns`. */
typedef struct tk_row_filter {
  tk_skipped_rows skipped;
  const tk_text *names; /* There is one for each column of the chunks. */
  tk_sink add;
  void *state;
  tk_array columns;
} tk_row_filter;

tk_status tk_filter_rows(tk_context *cx, void *state, const tk_chunk *chunk, tk_place *place);

/* import_errors.c: each takes a profile that has had its first rows, finished or not. */

/* Says whether the profile has all the rows that those below look at. */
bool tk_profile_has_head(const tk_profile *profile);
/* Adds a cause, if the rows show one, to the message that no column has this name. */
void tk_explain_absent_column(tk_context *cx, const tk_profile *profile, tk_text name);

#endif

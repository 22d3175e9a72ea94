/* What the tables that fit, apply, train and predict share: finding columns by name. */
#ifndef TSQL_FITTING_H
#define TSQL_FITTING_H

#include "../../../kernel/features/kind.h"
#include "../../../kernel/profile/star.h"
#include "../../../kernel/rows/rows.h"
#include "../../host/tokenizer.h"
#include "../../vtab/table.h"

/* Picks a column for each item, in their order. With `lenient`, an ignored one may be absent. */
tk_status tsql_pick_spec_columns(tsql_stream *stream, const tk_spec *spec, bool lenient);

/* Are the spec's inputs, which have been picked, in another order than the source's? After a star,
 * nobody would know to give them so. */
bool tsql_inputs_are_reordered(const tsql_source *source, const tk_spec *spec);

/* Reads the BLOB of an option such as fit: the called form's argument, or what the created form's
 * NAME holds. It is NULL while the columns are being declared. `expected` is for an error. */
tk_status tsql_read_blob_option(const tsql_stream *stream, const char *name, const char *expected,
                                tsql_kept_value *blob);

/* Picks a column unless it is picked already, and gives its place in the row. */
tk_status tsql_pick_once(tsql_source *source, int column, int *place);

/* This says where a fit's columns are in the rows of a source. Start it as {0}. */
typedef struct tsql_fit_places {
  int *inputs;
  int label;        /* It is -1 if the fit or the source has none. */
  tk_value *values; /* This is room for the inputs of one row. */
} tsql_fit_places;

/* Picks the inputs and the label, after whatever is picked already. */
tk_status tsql_pick_fit_columns(tsql_stream *stream, const tk_encoder *encoder,
                                tsql_fit_places *places);
/* Gives the inputs in a row of the picked columns. They last until the next call. */
const tk_value *tsql_picked_inputs(const tk_encoder *encoder, const tsql_fit_places *places,
                                   const tk_value *row);
/* Gives the label of such a row, or NULL if it has none or that is missing. */
tk_value tsql_picked_label(tk_context *cx, const tk_encoder *encoder, const tsql_fit_places *places,
                           const tk_value *row);
void tsql_fit_places_free(tsql_fit_places *places);

/* A replay keeps the rows of a source that is read several times. Start it as {0}. */
typedef struct tsql_replay {
  bool is_spilled;
  tk_row_store *rows; /* It is NULL for an ordinary table, which is simply read again. */
  tk_array row;
} tsql_replay;

/* It works as tsql_scan of the stream's source, but each pass gives the rows of the first, in their
 * order. A query with random() would not, and its rows would then move between folds. The picks
 * must stay.
 */
tk_status tsql_scan_alike(const tsql_stream *stream, tsql_replay *replay, tk_sink add, void *state);
void tsql_replay_free(tk_context *cx, tsql_replay *replay);

/* star.c */

typedef struct tsql_star {
  int left_out[2]; /* The star leaves out these columns, such as the weight. Either may be -1. */
  tk_label_purpose label_purpose;
  tk_skipped_rows skipped; /* Expanding sets this. */
} tsql_star;

/* Writes `spec` with its star written out and its label's way of writing found, which takes a pass
 * over the stream's source. The source is left with nothing picked. */
tk_status tsql_expand_spec(tsql_stream *stream, const tk_spec *spec, tsql_star *star,
                           tk_buffer *out);
/* Scans the picked columns, less the rows that the star skips. `replay` may be NULL. */
tk_status tsql_scan_data(const tsql_stream *stream, const tsql_star *star, tsql_replay *replay,
                         tk_sink add, void *state);

#endif

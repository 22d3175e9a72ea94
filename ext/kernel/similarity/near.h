/* Near duplicates: a row is dropped if its vector has at least some cosine with a kept row's. */
#ifndef TK_NEAR_H
#define TK_NEAR_H

#include "../base/chunk.h"
#include "../base/workers.h"
#include "../core/raw.h"

typedef struct tk_near_dedup tk_near_dedup;

typedef struct tk_near_options {
  tk_dedup_options rows; /* Only rows of one key are compared, and `keep_last` is false. */
  int column;            /* The vectors are in this column. */
  double cosine;
  const tk_raw_type *raw;
  tk_workers *workers;
} tk_near_options;

tk_status tk_near_dedup_new(tk_context *cx, const tk_near_options *options, tk_near_dedup **dedup);
/* The chunk must last until tk_near_dedup_next finds no more rows. */
tk_status tk_near_dedup_add(tk_context *cx, tk_near_dedup *dedup, const tk_chunk *chunk,
                            tk_place *place);
/* Gives the next row that is kept, and its place in the stream, from 1; or 0 if none is left. */
int64_t tk_near_dedup_next(tk_near_dedup *dedup, tk_value *row);
void tk_near_dedup_free(tk_context *cx, tk_near_dedup *dedup);

#endif

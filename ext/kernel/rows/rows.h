/* The states of tkernel/rows.h, fed by chunks. The released functions that add one row are thin
 * wrappers of these. */
#ifndef TK_ROWS_H
#define TK_ROWS_H

#include "../base/chunk.h"

/* Counts the first column, by the weights in the second if the vocabulary is weighted. */
tk_status tk_vocab_add_chunk(tk_context *cx, tk_vocab *vocab, const tk_chunk *chunk,
                             tk_place *place);

/* Adds a chunk of the options' width, which must last until tk_dedup_next finds no more rows. */
tk_status tk_dedup_add_chunk(tk_context *cx, tk_dedup *dedup, const tk_chunk *chunk);

#endif

/* What the kernel and the SQL layer need of the states of tkernel/rows.h, beyond that header. */
#ifndef TK_ROWS_H
#define TK_ROWS_H

#include "../base/chunk.h"
#include "../base/options.h"

/* Their defaults are those of tk_vocab_options. */
#define TK_VOCAB_OPTIONS                                                                           \
  TK_INTEGER_OPTION("top_k", 0, INT64_MAX, -1),                                                    \
      TK_INTEGER_OPTION("frequency_threshold", 0, INT64_MAX, -1)

/* tk_vocab_json, with each value and its count as a pair. */
tk_status tk_vocab_counts_json(tk_context *cx, tk_vocab *vocab, tk_buffer *out);

/* Lifts top_k and frequency_threshold, before the first rewind. */
void tk_vocab_rank_all(tk_vocab *vocab);

/* Makes a new, unweighted vocabulary keep a second tally for each word, which plays no part in the
 * ranking. It then takes only tk_vocab_add_word, which adds to both. The sums must fit int64. */
void tk_vocab_keep_documents(tk_vocab *vocab);
tk_status tk_vocab_add_word(tk_context *cx, tk_vocab *vocab, tk_text word, int64_t count,
                            int64_t documents);
/* The second tally of the word that tk_vocab_next last gave. */
int64_t tk_vocab_documents(const tk_vocab *vocab);

/* Makes a store that reads the rows of `store`, with a place and an index of its own. Neither takes
 * more rows, and `store` must outlast it. */
tk_status tk_row_store_share(tk_context *cx, const tk_row_store *store, tk_row_store **shared);

static inline bool tk_dedup_gains_from_long_chunks(const tk_dedup_options *options) {
  return options->workers && !options->window && !options->keep_last &&
         options->within.type == TK_NULL;
}

#endif

/* What tfit keeps of one column while rows arrive, and how that becomes the column's sections.
 *
 * Start a learner as {0}. After the last row, `plan` sets the fields of the record that size the
 * sections; `write` then fills them in `fit`, whose bytes are zero. */
#ifndef TK_LEARNERS_H
#define TK_LEARNERS_H

#include "../keys/keys.h"
#include "cells.h"
#include "spec.h"

/* learn_numbers.c: number, zscore, scale01 and buckets */

typedef struct tk_number_learner {
  tk_numbers numbers; /* of the present row */
  size_t width;       /* 0 until a value arrives */
  tk_array counts;    /* a uint64_t for each position */
  tk_analyzer *origin, *extent;
  tk_quantiles *quantiles;
} tk_number_learner;

tk_status tk_number_learner_add(tk_context *cx, tk_number_learner *learner,
                                const tk_column_spec *spec, const tk_value *value, bool *present);
tk_status tk_number_learner_plan(tk_context *cx, const tk_number_learner *learner,
                                 const tk_column_spec *spec, tk_column_record *record);
tk_status tk_number_learner_write(tk_context *cx, tk_number_learner *learner,
                                  tk_column_record *record, char *fit);
void tk_number_learner_free(tk_context *cx, tk_number_learner *learner);

/* learn_words.c: vocab, onehot, hash and tfidf */

typedef struct tk_word_learner {
  tk_keys tallies;
  tk_key_batch batch;
  uint64_t rows;                      /* so far, the present one too */
  uint64_t batch_rows[TK_BATCH_KEYS]; /* the row of each waiting word */
  tk_array ranking;                   /* for each id, a uint32_t position in `tallies` */
} tk_word_learner;

tk_status tk_word_learner_add(tk_context *cx, tk_word_learner *learner, const tk_column_spec *spec,
                              const tk_tokenizer *tokenizer, const tk_value *value, bool *present);
tk_status tk_word_learner_plan(tk_context *cx, tk_word_learner *learner, const tk_column_spec *spec,
                               tk_column_record *record);
tk_status tk_word_learner_write(tk_context *cx, const tk_word_learner *learner,
                                tk_column_record *record, char *fit);
void tk_word_learner_free(tk_context *cx, tk_word_learner *learner);

#endif

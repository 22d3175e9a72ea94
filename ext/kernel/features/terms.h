/* From a document to its terms: split into tokens, drop some, and make n-grams of the rest. Fitting
 * and applying both read through here. */
#ifndef TK_TERMS_H
#define TK_TERMS_H

#include "words.h"

enum { TK_LONGEST_TERM = 16 }; /* in tokens or characters */

/* After these come the tokenizer's name, the u32 end of each stop word, and the stop words, sorted.
 * The lengths are less 1, so that zeros mean single tokens. */
typedef struct TK_STORED tk_term_parameters {
  tk_category_parameters categories;
  uint8_t sublinear, of_characters, shortest, longest;
  uint32_t min_length, tokenizer_size, stop_words;
} tk_term_parameters;

static inline const tk_term_parameters *tk_terms_of(const tk_fit_column *column) {
  return (const tk_term_parameters *)column->parameters.bytes;
}

/* Reads the options into the learner's parameters. */
tk_status tk_terms_start(tk_context *cx, tk_learner *learner);
bool tk_terms_are_valid(const tk_fit_column *column);
/* Visits each term of a document, or of a tensor of tokens. `reader` is the column's. */
tk_status tk_each_term(tk_context *cx, const tk_fit_column *column, tk_category_reader *reader,
                       const tk_value *value, tk_token_visitor visit, void *user);
tk_status tk_terms_describe(tk_context *cx, const tk_fit_column *column, tk_buffer *out);

#endif

/* Documents into text vectors. A document is text as it stands, or a number's decimal text. */
#ifndef TKERNEL_TEXT_H
#define TKERNEL_TEXT_H

#include "tensor.h"

enum { TK_MAX_NGRAM = 1024, TK_MAX_SEPARATOR = 1024 };

/* The token lasts for the call only. */
typedef tk_status (*tk_token_visitor)(tk_context *cx, void *user, tk_text token);

/* This is the caller's way to find words. `tokenize` visits each token in order, and stops with the
 * first status that is not TK_OK. */
typedef struct tk_tokenizer {
  tk_status (*tokenize)(tk_context *cx, const void *settings, tk_text document,
                        tk_token_visitor visit, void *user);
  const void *settings;
} tk_tokenizer;

/* New fits split text with this. Marks are part of a word, or Hindi would be cut at each vowel. */
#define TK_DEFAULT_TOKENIZER "unicode61 remove_diacritics 2 categories 'L* N* Co M*'"

/* These are the host's tokenizers. `name` is as FTS5's tokenize=, and an old fit may have an empty
 * one. If `tokenize` is NULL, whatever needs one is an error. */
typedef struct tk_tokenizers {
  tk_status (*tokenize)(tk_context *cx, const void *settings, tk_text name, tk_text document,
                        tk_token_visitor visit, void *user);
  const void *settings;
} tk_tokenizers;

/* In these two, `document` is not NULL. */
TK_API tk_status tk_tokens(tk_context *cx, const tk_tokenizer *tokenizer, tk_value document,
                           tk_buffer *out);
/* Splits at each `separator`, keeping empty parts; or, if it is NULL, at runs of ASCII white space.
 */
TK_API tk_status tk_split(tk_context *cx, tk_value document, tk_value separator, tk_buffer *out);

/* Writes each run of `least` to `most` elements of a dense vector, joined by spaces; ordered by
 * start, then length. 1 <= least <= most; a run longer than TK_MAX_NGRAM is an error. */
TK_API tk_status tk_ngrams(tk_context *cx, const tk_tensor *tokens, int64_t least, int64_t most,
                           tk_buffer *out);

#endif

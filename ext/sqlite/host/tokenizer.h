/* The host's FTS5 tokenizers, as the kernel takes them. */
#ifndef TSQL_TOKENIZER_H
#define TSQL_TOKENIZER_H

#include "host.h"

/* `options` is as FTS5's tokenize=, and is borrowed; NULL is unicode61. Nothing is looked up or
 * checked until a document is tokenized. */
tk_tokenizer tsql_tokenizer(const tk_text *options);

/* Gives the same tokenizers for fits, which choose theirs by name. */
tk_tokenizers tsql_tokenizers(void);

#endif

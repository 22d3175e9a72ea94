/* Options as text, and the lexer that they share with the specs in which they may stand.
 *
 *   options = [option {"," option}]
 *   option  = name "=" word
 *
 * A word is bare, or in double quotes, inside which a quote is doubled. */
#ifndef TK_OPTION_TEXT_H
#define TK_OPTION_TEXT_H

#include "../base/options.h"

/* Sets options from text such as "l2=10, folds=5", or leaves them all if it is NULL. */
tk_status tk_options_parse(tk_context *cx, tk_value text, tk_options *options);

/* The text must hold no zero byte. */
typedef struct tk_lexer {
  tk_text rest;
  const char *whole; /* This is what a message calls the text, such as "spec". */
  tk_text written;   /* This is the last word, with its quotes. */
} tk_lexer;

/* Skips white space, and gives the next character, or '\0' at the end. */
char tk_lex_peek(tk_lexer *lexer);
/* Takes the next character if it is `c`. */
bool tk_lex_accept(tk_lexer *lexer, char c);
/* Says that `wanted` was expected here. */
tk_status tk_lex_fail(tk_context *cx, tk_lexer *lexer, const char *wanted);
/* Takes a word that has no quotes, which ends at white space or at one of `stops`. */
tk_status tk_lex_bare_word(tk_context *cx, tk_lexer *lexer, const char *stops, const char *wanted,
                           tk_text *word);
tk_status tk_lex_word(tk_context *cx, tk_lexer *lexer, const char *wanted, tk_buffer *word);
/* Takes one option, and sets it to its trimmed word. */
tk_status tk_lex_option(tk_context *cx, tk_lexer *lexer, tk_options *options,
                        const tk_option **option);

/* Appends a name or a value, in quotes if it needs them. */
tk_status tk_append_word(tk_context *cx, tk_buffer *out, tk_text word);
/* Takes the first word off a list that white space separates, and the white space after it. */
tk_text tk_take_word(tk_text *rest);

#endif

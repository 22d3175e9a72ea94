/* What can be seen in one piece of text, which is trimmed and not empty. */
#ifndef TK_PROFILE_SPELLING_H
#define TK_PROFILE_SPELLING_H

#include "../features/categories.h"

bool tk_is_digit_run(tk_text text);
/* Is a plain number, whose value is given, shaped like 007, 41E0217 or digits past 64 bits? */
bool tk_has_code_shape(tk_text text, tk_value number);
/* Is it a plain number of no such shape? Then *number is an INTEGER or a REAL other than NaN. */
bool tk_spells_number(tk_text text, tk_value *number);

typedef struct tk_text_measure {
  int64_t characters, letters, words;
  int64_t small_words; /* These follow the first word, and start with no ASCII capital or digit. */
  int64_t unspaced;    /* These are characters of a script that has no spaces. */
  bool is_simple;      /* It is printable ASCII, with single spaces and no point at its end. */
} tk_text_measure;

tk_text_measure tk_measure_text(tk_text text);
/* Words for what shows that the text was damaged on its way, or NULL. */
const char *tk_text_flaw(tk_text text);

/* Appends the text without case, accents, spaces or control characters. Punctuation stays, since
 * it tells A+ from A-. The tokenizer is asked only about what is not ASCII. */
tk_status tk_append_folded(tk_context *cx, const tk_tokenizers *tokenizers, tk_text text,
                           tk_buffer *out);

#endif

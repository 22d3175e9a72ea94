/* What one piece of text could be: a number, a date, a marker of a missing value, or a number as
 * some country or spreadsheet writes it. All text here is trimmed and not empty. */
#ifndef TK_PROFILE_SPELLING_H
#define TK_PROFILE_SPELLING_H

#include "../features/categories.h"

typedef enum {
  TK_SPELLS_OTHER,
  TK_SPELLS_NUMBER,
  TK_SPELLS_MARKER,        /* N/A */
  TK_SPELLS_CODE,          /* 007 */
  TK_SPELLS_DECIMAL_COMMA, /* 12,5 or 1.234,5 */
  TK_SPELLS_THOUSANDS,     /* 1,234.5 or 1'234; also 1,234, which could be either */
  TK_SPELLS_AMOUNT,        /* $12, 12% or 12 kg */
  TK_SPELLINGS
} tk_spelling;

/* Is it a number that is no code? Then *number is an INTEGER or a REAL other than NaN. */
bool tk_spells_number(tk_text text, tk_value *number);
bool tk_spells_marker(tk_text text);
/* Sets *number for TK_SPELLS_NUMBER. */
tk_spelling tk_spelling_of(tk_text text, tk_value *number);

/* The common formats of a date. Number 0 is ISO 8601, whose text is empty. */
enum { TK_DATE_LAYOUTS = 12, TK_DATE_FORMATS = 1 + 3 * TK_DATE_LAYOUTS };
tk_text tk_common_date_format(int format);
/* Bit f is set if format f reads the text. *date_like says that it has a year and a day, and so is
 * meant as a date even if none does. */
uint64_t tk_date_formats_of(tk_text text, bool *date_like);

int64_t tk_count_words(tk_text text);
/* Words for what shows that the text was damaged on its way, or NULL. */
const char *tk_text_flaw(tk_text text);

/* Appends the text without case, accents, spaces or control characters. Punctuation stays, since
 * it tells A+ from A-. The tokenizer is asked only about what is not ASCII. */
tk_status tk_append_folded(tk_context *cx, const tk_tokenizers *tokenizers, tk_text text,
                           tk_buffer *out);

#endif

/* Numbers as people write them, such as $84,835.00 or (1.250,5 €), and the words for a missing one.
 *
 * This is the one reader of such text, so whatever a profile recognises, a fit reads. It guesses
 * nothing: it is told the column's way of writing. */
#ifndef TK_WRITTEN_H
#define TK_WRITTEN_H

#include "options.h"

/* Without a decimal mark, only what tk_parse_data_number reads is a number. */
typedef enum { TK_DECIMAL_NONE, TK_DECIMAL_POINT, TK_DECIMAL_COMMA } tk_decimal_mark;

enum { TK_LONGEST_UNIT = 26, TK_LEAST_PIVOT = 1, TK_GREATEST_PIVOT = 9900 };

/* How a column writes its numbers or dates. Zeros are the plain way. Fits store these bytes. */
typedef struct __attribute__((packed, may_alias)) tk_writing {
  uint8_t decimal;
  uint8_t forgives;        /* A value that cannot be read is missing. */
  uint8_t refuses_numbers; /* A number is no Unix time, because the dates were text. */
  uint8_t unit_size;
  uint16_t pivot; /* This is the first year that two digits can mean, or 0 for the usual one. */
  char unit[TK_LONGEST_UNIT];
} tk_writing;

extern const tk_writing tk_plain_writing;

#define TK_INVALID_OPTION TK_WORD_OPTION("invalid", TK_WORDS("error", "missing"), 0)
#define TK_PIVOT_OPTION TK_INTEGER_OPTION("pivot", TK_LEAST_PIVOT, TK_GREATEST_PIVOT, 0)
#define TK_WRITING_OPTIONS                                                                         \
  TK_WORD_OPTION("decimal", TK_WORDS("point", "comma"), 0), TK_OPTION("unit"), TK_INVALID_OPTION

/* Reads whichever of those options the owner has. */
tk_status tk_writing_of_options(tk_context *cx, const tk_options *options, tk_writing *writing);
/* It gives false, and sets nothing, if no number could have this unit. */
bool tk_writing_set_unit(tk_writing *writing, tk_text unit);
/* Checks stored bytes. */
bool tk_writing_is_valid(const tk_writing *writing);

static inline tk_text tk_writing_unit(const tk_writing *writing) {
  return (tk_text){writing->unit, writing->unit_size};
}

static inline bool tk_writing_is_plain(const tk_writing *writing) {
  return memcmp(writing, &tk_plain_writing, sizeof *writing) == 0;
}

static inline const char *tk_decimal_name(int decimal) {
  return decimal == TK_DECIMAL_COMMA ? "comma" : "point";
}

/* Is trimmed text a word for a missing number or date, such as NA or #DIV/0!? */
bool tk_is_missing_word(tk_text text);
/* Fewer words are missing among classes, where None or NA may well be one. */
bool tk_is_missing_class(tk_text text);

/* Makes *number an INTEGER, a REAL other than NaN, or NULL if the text is missing. It gives false
 * if the text is not written that way. */
bool tk_parse_written(const tk_writing *writing, tk_text text, tk_value *number);
/* Does the same for any value. An error says which options would read it. */
tk_status tk_read_written(tk_context *cx, const tk_writing *writing, tk_value value,
                          tk_value *number);

/* Is it a missing word, or a number in some way of writing? */
bool tk_looks_written(tk_text text);

/* The parts of a written number, which do not depend on its decimal mark. */
typedef struct tk_numeral {
  tk_text digits; /* These include their marks. The accountant's zero has none. */
  tk_text unit;
  bool negative;
  bool unit_leads, unit_touches; /* It stands first, and no space sets it off. */
  char joined[TK_LONGEST_UNIT];  /* A unit on both sides is kept here, so do not copy a numeral. */
} tk_numeral;

/* Splits trimmed text. Whatever stands beside the digits is taken for the unit. A currency before
 * them and a word after them are one unit, so that of $1.5M is $M. */
bool tk_split_numeral(tk_text text, tk_numeral *numeral);
bool tk_numeral_value(const tk_numeral *numeral, tk_decimal_mark decimal, tk_value *number);

typedef enum {
  TK_UNIT_ABSENT,
  TK_UNIT_CURRENCY, /* It has a currency's sign, as in R$. */
  TK_UNIT_SIGN,     /* It is %, a degree, or a rating's scale, as in 4.1/5. */
  TK_UNIT_WORD,     /* It is one or two words, such as km/h or sq ft. */
  TK_UNIT_UNLIKELY
} tk_unit_form;

tk_unit_form tk_unit_form_of(tk_text unit);
/* Drops the s of a plural, so that "1 year" has the unit of "2 years". */
tk_text tk_unit_stem(tk_text unit);

#endif
